"""What rides on a character or hangs on a garment, whatever kind of object it is."""

import json

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from support import duplicate, new_object, points, snapshot

from digifit_addon import api, services
from digifit_addon.blender import arrays, materials
from digifit_addon.blender.builder import build
from digifit_addon.export import meshing
from digifit_addon.geometry.mesh import length, transform
from tools.engines import read_glb, surfaces

AT_HEAD = (0.2, 0, 1.6)


def chip(name, place=AT_HEAD):
    obj = new_object(name, arrays.new_mesh(name, np.eye(3) * 0.02, np.array([[0, 1, 2]])))
    obj.location = place
    obj.data.materials.append(materials.new_plain(f"{name} Paint", (1, 0, 0, 1)))
    return obj


def on_head(scene, obj):
    obj.parent, obj.parent_type, obj.parent_bone, obj.location = scene["Rig"], "BONE", "Head", (0.2, 0, 0)
    return obj


def curve(scene):
    data = bpy.data.curves.new("Thing", "CURVE")
    data.dimensions, data.bevel_depth = "3D", 0.01
    data.splines.new("POLY").points.add(1)
    data.splines[0].points[1].co = (0.1, 0, 0.1, 1)
    return on_head(scene, new_object("Thing", data))


def text(scene):
    data = bpy.data.curves.new("Thing", "FONT")
    data.body, data.size = "i", 0.1
    return on_head(scene, new_object("Thing", data))


def collection(scene):
    holder, parts = on_head(scene, new_object("Thing", None)), bpy.data.collections.new("Parts")
    holder.instance_type, holder.instance_collection = "COLLECTION", parts
    for number in (1, -1):
        parts.objects.link(part := chip("Part", (0, 0.1 * number, 0)))
        part.scale.x = number
        bpy.context.scene.collection.objects.unlink(part)
    return holder


def on_faces(scene):
    holder = on_head(scene, chip("Thing"))
    holder.instance_type, chip("Stud", (0, 0, 0.05)).parent = "FACES", holder
    return holder


def by_nodes(scene):
    def studded(t):
        geometry = t.input("Geometry", "Geometry")
        cubes = t.node("GeometryNodeInstanceOnPoints", geometry, None, t.node("GeometryNodeMeshCube", (0.01,) * 3)[0])
        t.output("Geometry", "Geometry", t.join(geometry, cubes[0]))

    holder, group = on_head(scene, chip("Thing")), bpy.data.node_groups.new("Studs", "GeometryNodeTree")
    build(group, studded)
    for key in list(group.keys()):
        del group[key]
    holder.modifiers.new("Studs", "NODES").node_group = group
    return holder


def copying(scene):
    tie = (obj := chip("Thing")).constraints.new("COPY_TRANSFORMS")
    tie.target, tie.subtarget = scene["Rig"], "Head"
    return obj


def by_armature(scene):
    ties = (obj := chip("Thing")).constraints.new("ARMATURE").targets
    for bone, weight in (("Head", 0.7), ("Neck", 0.3)):
        tie = ties.new()
        tie.target, tie.subtarget, tie.weight = scene["Rig"], bone, weight
    return obj


def by_an_empty(scene):
    (obj := chip("Thing")).constraints.new("CHILD_OF").target = on_head(scene, new_object("Socket", None))
    obj.constraints[0].inverse_matrix, obj.constraints[0].set_inverse_pending = Matrix(), False
    obj.location = (0.05, 0, 0)
    return obj


def on_a_vertex(scene):
    obj = chip("Thing", (0, 0, 0.01))
    obj.parent, obj.parent_type = scene.body, "VERTEX"
    obj.parent_vertices[0] = arrays.positions(scene.body.data)[:, 2].argmax()
    scene.body.modifiers["DigiFit Cull"].show_viewport = False
    return obj


def rendered(obj):
    """Every vertex that Blender shows for it."""
    found = [
        transform(arrays.matrix(each.matrix_world), arrays.positions(each.object.data))
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.object.type == "MESH" and (each.parent or each.object).original == obj
    ]
    return np.concatenate(found)


def apart(some, others):
    distances = length(some[:, None] - others)
    return max(distances.min(0).max(), distances.min(1).max())


def turn_head(scene):
    scene["Rig"].animation_data_clear()
    scene["Rig"].pose.bones["Head"].rotation_euler = (0.4, 0.3, 0)


@pytest.mark.parametrize(
    "make", [curve, text, collection, on_faces, by_nodes, copying, by_armature, by_an_empty, on_a_vertex]
)
@pytest.mark.versions
def test_its_copy_is_a_mesh_that_moves_as_it_does(small, make):
    api.wear(small.body, [])
    thing = make(small)
    turn_head(small)
    copies = api.apply(small.body)[1:]
    assert {copy.type for copy in copies} == {"MESH"}
    small["Rig"].pose.bones["Head"].rotation_euler = (-0.3, 0, 0.5)
    found = np.concatenate([points(copy) for copy in copies])
    assert apart(found, rendered(thing)) < (0.02 if make is on_a_vertex else 1e-4)  # a vertex parent does not turn


def test_a_model_file_holds_them_at_rest(small, tmp_path):
    things = [make(small) for make in (curve, collection, by_nodes, copying)]
    turn_head(small)
    before, report = snapshot(), api.export_applied(small.body, tmp_path / "a.glb")
    assert (snapshot(), report.warnings) == (before, [])
    small["Rig"].data.pose_position, found = "REST", surfaces(tmp_path / "a.glb")
    for thing in things:
        own = np.concatenate([p for name, p, _ in found if name in (thing.name, f"{thing.name} Instances")])
        assert apart(own[:, [0, 2, 1]] * (1, -1, 1), rendered(thing)) < 1e-4
    tree = read_glb(tmp_path / "a.glb")[0]
    assert all("skin" in node for node in tree["nodes"] if "mesh" in node)
    assert {"Part Paint", "Part Paint.001"} < {material["name"] for material in tree["materials"]}


def strands(scene):
    """The demo's hair, as a strand for each few of its vertices."""
    roots = arrays.positions(scene["Bob"].data)[::8]
    data = bpy.data.hair_curves.new("Fur")
    data.add_curves([3] * len(roots))
    arrays.set_positions(data, (roots[:, None] + np.outer([0, 0.01, 0.02], (0, 0, 1))).reshape(-1, 3))
    arrays.write(data, "radius", np.full(3 * len(roots), 0.001))
    data.materials.append(material := materials.new_plain("Fur", (1, 1, 1, 1)))
    shader = material.node_tree.nodes.new("ShaderNodeBsdfHairPrincipled")
    shader.parametrization = "MELANIN"
    material.node_tree.links.new(shader.outputs[0], material.node_tree.nodes["Material Output"].inputs[0])
    new_object("Fur", data).matrix_world = scene["Bob"].matrix_world
    scene["Fur"].hide_render = True
    return scene.hair(source="Fur")


@pytest.mark.versions
def test_hair_curves_become_tubes_that_follow_the_head(small, tmp_path, monkeypatch):
    fur = strands(small)
    api.add_garment(small.body, fur, covers=False)
    api.bake(small.body)
    api.wear(small.body, [fur])
    copy = api.apply(small.body)[1]
    turn_head(small)
    assert np.abs(points(copy).reshape(-1, 3, 3).mean(1) - points(fur)).max() < 0.02
    monkeypatch.setattr(meshing, "_MOST_SEGMENTS", len(fur.data.curves))
    manifest = json.loads(api.export_wardrobe(small.body, tmp_path, viewer=False).read_bytes())
    (entry,) = [entry for entry in manifest["garments"] if entry["objects"] == [fur.name]]
    assert entry["meshes"][0]["count"] == pytest.approx(len(copy.data.vertices) / 2, abs=9)
    (shader,) = [m for m in read_glb(tmp_path / "wardrobe.glb")[0]["materials"] if m["name"] == "Fur"]
    red, green, blue, _ = shader["pbrMetallicRoughness"]["baseColorFactor"]
    assert 0.1 > red > green > blue


@pytest.mark.versions
def test_particle_hair_becomes_tubes(small):
    holder = on_head(small, chip("Tuft"))
    settings = holder.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
    settings.type, settings.count, settings.hair_length = "HAIR", 5, 0.1
    tubes = api.apply(small.body)[-1]
    assert len(tubes.data.polygons) == 5 * 3 * 2**settings.display_step
    assert length(points(tubes) - points(holder).mean(0)).max() == pytest.approx(0.1, abs=0.02)


def test_what_hangs_on_a_garment_comes_and_goes_with_it(small, tmp_path):
    chip("Button").parent = small["Vest"]
    feather = chip("Feather")
    feather.parent, feather.modifiers.new("Armature", "ARMATURE").object = small["Hat"], small["Rig"]
    assert [copy.name.split()[0] for copy in api.apply(small.body)] == ["Body", "Boots", "Vest", "Button"]
    api.export_applied(small.body, tmp_path / "a.glb", toggles=True)
    assert [name for name, _, _ in surfaces(tmp_path / "a.glb")].count("Vest") == 2  # one mesh, with two materials
    assert "Button" not in [name for name, _, _ in surfaces(tmp_path / "a.glb")]
    manifest = json.loads(api.export_wardrobe(small.body, tmp_path, viewer=False).read_bytes())
    found = {entry["name"]: entry["attached"] for entry in manifest["garments"]}
    assert found == {"Boots": [], "Vest": ["Button"], "Hat": ["Feather"]}


def test_clothes_that_were_never_added_stay_out_of_a_package_but_hair_does_not(small, tmp_path):
    api.remove_garment(small.body, small["Boots"])
    chip("Buckle").parent = small["Boots"]
    wig = duplicate(small["Bob"], "Wig")
    wig.parent, wig.location, wig.hide_render = small["Rig"], (0, 0, 0), False
    api.export_wardrobe(small.body, tmp_path, viewer=False)
    assert {name for name, _, _ in surfaces(tmp_path / "wardrobe.glb")} == {"Body", "Vest", "Hat", "Wig"}
    assert str(*api.wardrobe_warnings(small.body)).endswith("not in the wardrobe: Boots.")
    assert "Boots Applied" in [copy.name for copy in api.apply(small.body)]  # it renders, and nothing else is there


@pytest.mark.versions
def test_applied_originals_stay_hidden_on_every_frame(small):
    eyes = on_head(small, chip("Eyes"))
    eyes.keyframe_insert("hide_render", frame=1)
    api.keyframe_outfit(small.body, 1)
    api.wear(small.body, small.all("Hat"))
    api.keyframe_outfit(small.body, 5)
    bpy.context.scene.frame_set(1)
    copies = api.apply_in_place(small.body)
    for frame in (2, 6):
        bpy.context.scene.frame_set(frame)
        assert {obj for obj in bpy.context.scene.objects if obj.type == "MESH" and not obj.hide_render} == set(copies)
    assert services.character_of(small.body).outfit.animation_data.nla_tracks[0].strips[0].action.frame_range[:] == (
        1,
        5,
    )
