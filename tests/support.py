"""What the tests share: scenes, measurements and renders."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Vector

from digifit_addon import api
from digifit_addon.blender import arrays, compat, shape_keys, vertex_groups
from digifit_addon.demo import scene as demo
from digifit_addon.demo import wardrobe
from digifit_addon.geometry.mesh import area_vectors, length, transform
from digifit_addon.preview import materials
from digifit_addon.preview.nodes.layer import PUSH

ROOT = Path(__file__).resolve().parent.parent
ASSETS = ROOT.parent / "shared" / "assets"
OUTFIT = ("Trousers", "Boots", "Sweater", "Vest")
BLENDER = bpy.app.binary_path

needs_assets = pytest.mark.skipif(not ASSETS.is_dir(), reason="the shared assets folder is absent")
needs_wheel = pytest.mark.skipif(bool(BLENDER), reason="needs the bpy wheel, not a Blender executable")
needs_executable = pytest.mark.skipif(not BLENDER, reason="needs a Blender executable: make test-blender")


class Scene:
    """The open file's objects by name, which stays true across undo and reopening."""

    def __init__(self, path=None):
        if path:
            bpy.ops.wm.open_mainfile(filepath=str(Path(path).absolute()))

    def __getitem__(self, name):
        return bpy.data.objects[name, None]

    @property
    def body(self):
        return self["Body"]

    def all(self, *names):
        return [self[name] for name in names]

    def dress(self, *names, resolution=512):
        api.configure(self.body, resolution=resolution)
        api.add_garments(self.body, self.all(*names))
        result = api.bake(self.body)
        api.wear(self.body, self.all(*names))
        return result

    def hair(self, mode="CONFORM", source="Bob"):
        api.mark_hairline(self["Standard"], self.hairline)
        return api.fit_hair(self[source], self["Standard"], self.body, mode)

    @property
    def hairline(self):
        points = arrays.positions(self["Standard"].data)
        return wardrobe.hairline(points + np.array([0, 0, 0.012]))

    def morph(self, value):
        self.body.data.shape_keys.key_blocks["Heavier"].value = value

    def save(self, path):
        bpy.ops.wm.save_as_mainfile(filepath=str(Path(path).absolute()), copy=True)
        return path


def evaluated(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get())


def points(obj):
    shown = evaluated(obj)
    return transform(arrays.matrix(shown.matrix_world), arrays.positions(shown.data))


def area(*objects):
    return sum(length(area_vectors(points(o), arrays.triangles(evaluated(o).data))).sum() for o in objects)


def faces(obj):
    return len(evaluated(obj).data.polygons)


def clip_values(obj):
    """Per original vertex, whatever has been culled."""
    with muted(obj, "DigiFit Cull"):
        data = evaluated(obj).data
        return arrays.read(data, "digifit_clip") if "digifit_clip" in data.attributes else np.full(len(points(obj)), -1)


def moves(obj):
    """How DigiFit moves each vertex, in world space."""
    with muted(obj, "DigiFit Cull"):
        after = points(obj)
        with muted(obj, "DigiFit Shrink"):
            return after - points(obj)


@contextmanager
def muted(obj, prefix):
    modifiers = [modifier for modifier in obj.modifiers if modifier.name.startswith(prefix)]
    for modifier in modifiers:
        modifier.show_viewport = False
    yield
    for modifier in modifiers:
        modifier.show_viewport = True


@contextmanager
def editing(obj):
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    mesh.verts.ensure_lookup_table()
    mesh.faces.ensure_lookup_table()
    yield mesh
    mesh.to_mesh(obj.data)
    mesh.free()
    obj.data.update()


def new_object(name, data):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def duplicate(obj, name, own_data=True):
    copy = obj.copy()
    copy.name = name
    if own_data:
        copy.data = obj.data.copy()
    bpy.context.scene.collection.objects.link(copy)
    return copy


def own_rig(garment, extra=None):
    """Put a garment on an unanimated copy of its armature, with extra bones: {name: parent}."""
    own = duplicate(garment.modifiers["Armature"].object, "Own Rig")
    own.animation_data_clear()
    garment.parent = garment.modifiers["Armature"].object = own
    select(own)
    bpy.ops.object.mode_set(mode="EDIT")
    for name, parent in (extra or {}).items():
        bone = own.data.edit_bones.new(name)
        bone.parent = own.data.edit_bones[parent]
        bone.head, bone.tail = (bone.parent.tail + Vector((0, -0.1, drop)) for drop in (0, -0.1))
    bpy.ops.object.mode_set(mode="OBJECT")
    return own


def hang_from_hips(skirt):
    """Give most of its weight to the hips, so that a thigh comes through it."""
    arrays.add_group(skirt, "Hips", arrays.group(skirt, "Hips") + 0.6)


def pushes(garment):
    """How far the push moves each vertex, in world space."""
    with muted(garment, "DigiFit Cull"):
        after = points(garment)
        with muted(garment, PUSH):
            return after - points(garment)


def reach(scene, place, side="L"):
    """Point a straight arm at a place."""
    bones = scene["Rig"].pose.bones
    arm, hand = bones[f"Forearm.{side}"].parent.bone, bones[f"Forearm.{side}"].bone.tail_local
    turn = (hand - arm.head_local).rotation_difference(Vector(place) - arm.head_local).to_matrix()
    axes = arm.matrix_local.to_3x3()
    bones[arm.name].matrix_basis = (axes.inverted() @ turn @ axes).to_4x4()
    bpy.context.view_layer.update()


def stride(scene, angle=0.8):
    for name, turn in (("Thigh.L", -angle), ("Thigh.R", angle / 2)):
        scene["Rig"].pose.bones[name].rotation_euler.x = turn


def keep_only(obj, wanted):
    """Delete the faces whose centres fail the test."""
    with editing(obj) as mesh:
        bmesh.ops.delete(mesh, geom=[f for f in mesh.faces if not wanted(f.calc_center_median())], context="FACES")


def select(*objects):
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0] if objects else None


def snapshot():
    """Everything of the artist's that DigiFit could harm, and the name of every data-block."""
    kinds = ("objects", "meshes", "materials", "images", "node_groups", "scenes", "collections", "actions")
    found = {kind: sorted(block.name for block in getattr(bpy.data, kind)) for kind in kinds}
    found |= {
        ("object", obj.name): describe(obj) for obj in bpy.data.objects if obj.type == "MESH" and obj.name[0] != "."
    }
    return found | {("material", m.name): describe_material(m) for m in bpy.data.materials}


def describe(obj):
    mesh = obj.data
    return {
        "points": arrays.positions(mesh).tobytes(),
        "corners": arrays.corner_vertices(mesh).tobytes(),
        "attributes": sorted(a.name for a in mesh.attributes if not a.name.startswith(".")),
        "uv": [(m.name, m.active, m.active_render, arrays.read(mesh, m.name).tobytes()) for m in mesh.uv_layers],
        "colours": (mesh.attributes.active_color_name, mesh.attributes.default_color_name),
        "keys": [(key.name, shape_keys.points(key).tobytes()) for key in shape_keys.blocks(obj)],
        "groups": (obj.vertex_groups.keys(), vertex_groups.read(obj).dense().tobytes()),
        "modifiers": [(m.name, m.type, getattr(getattr(m, "target", None), "name", "")) for m in obj.modifiers],
        "materials": [slot.name for slot in obj.material_slots],
        "hidden": (obj.hide_viewport, obj.hide_render),
        "extras": (sorted(obj.keys()), obj.is_property_set("digifit"), bool(obj.animation_data)),
    }


def describe_material(material):
    settings = compat.uses_nodes(material), material.use_transparent_shadow, sorted(material.keys())
    if not settings[0]:
        return settings
    tree = material.node_tree
    return settings, sorted(tree.nodes.keys()), sorted((k.from_node.name, k.to_node.name) for k in tree.links)


def flat_colour(obj, colour):
    material = materials.new_plain(f"{obj.name} Flat", (0, 0, 0, 1))
    shader = material.node_tree.nodes["Principled BSDF"]
    shader.inputs["Emission Color"].default_value, shader.inputs["Emission Strength"].default_value = (*colour, 1), 1
    shader.inputs["Specular IOR Level"].default_value = 0
    obj.data.materials.clear()
    obj.data.materials.append(material)
    return material


def render(only=None, engine="CYCLES", size=200, azimuth=0.0, elevation=0.0, centre=(0, 0, 0.9), span=1.9, samples=1):
    """Unfiltered linear pixels from an orthographic camera. `only` limits what the camera sees."""
    scene = bpy.context.scene
    camera = scene.camera = bpy.data.objects.get("Test Camera") or new_object(
        "Test Camera", bpy.data.cameras.new("Test")
    )
    camera.data.type, camera.data.ortho_scale = "ORTHO", span
    a, e = np.radians([azimuth, elevation])
    back = Vector((np.sin(a) * np.cos(e), -np.cos(a) * np.cos(e), np.sin(e)))
    camera.location, camera.rotation_euler = Vector(centre) + 4 * back, back.to_track_quat("Z", "Y").to_euler()
    for obj in scene.objects:
        obj.visible_camera = only is None or obj in only
    scene.render.engine, scene.render.film_transparent, scene.render.filter_size = engine, True, 0.0
    scene.render.resolution_x = scene.render.resolution_y = size
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.cycles.samples, scene.cycles.filter_width, scene.cycles.use_denoising = samples, 0.01, False
    scene.cycles.max_bounces, scene.cycles.transparent_max_bounces, scene.eevee.taa_render_samples = 0, 64, 1
    return demo.render()


def blender_script(source, *arguments, env=None):
    """Run Python in a fresh Blender of the same version, without the add-on."""
    source += "\nimport os, sys; sys.stdout.flush(); os._exit(0)"
    command = [BLENDER, "-b", "-Y", "--python-exit-code", "1", "--python-expr", source, "--"]
    return run([*(command if BLENDER else [sys.executable, "-c", source]), *arguments], env=env)


def run(command, code=0, env=None, cwd=None):
    clean = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    done = subprocess.run(
        [str(part) for part in command], capture_output=True, text=True, timeout=500, env=clean | (env or {}), cwd=cwd
    )
    assert done.returncode == code, done.stdout[-3000:] + done.stderr[-3000:]
    return done
