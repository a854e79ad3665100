"""Dressed avatars laid out as VRoid's and Ready Player Me's are, made from the mannequin."""

import bmesh
import bpy
import numpy as np
from mathutils import Vector
from support import duplicate, editing, keep_only, new_object

from digifit_addon.blender import arrays, materials, shape_keys, space
from digifit_addon.blender.bvh import Bvh
from digifit_addon.demo import scene as demo
from digifit_addon.geometry import raster
from digifit_addon.geometry.mesh import join, length, vertex_normals

TONE = (0.93, 0.76, 0.66)  # as stored in a texture
SIDE = 128
MOUTH = (0, -0.075, 1.575)


def O(name):  # noqa: E743
    return bpy.data.objects[name]


def image(name, pixels):
    made = bpy.data.images.new(name, *pixels.shape[1::-1], alpha=True)
    made.pixels.foreach_set(pixels.astype(np.float32).ravel())
    made.pack()
    return made


def plain_pixels(colour, side=SIDE):
    grain = 1 + 0.03 * np.random.default_rng(0).uniform(-1, 1, (side, side, 1))
    return np.concatenate([grain * colour, np.ones((side, side, 1))], axis=2).clip(0, 1)


def textured(name, pixels):
    material = materials.new_plain(name, (0.8, 0.8, 0.8, 1))
    tree = material.node_tree
    node, shader = tree.nodes.new("ShaderNodeTexImage"), next(n for n in tree.nodes if n.type == "BSDF_PRINCIPLED")
    node.image = image(name, pixels)
    tree.links.new(node.outputs["Color"], shader.inputs["Base Color"])
    tree.links.new(node.outputs["Alpha"], shader.inputs["Alpha"])
    return material


def paint(obj, name, colour):
    obj.data.materials.clear()
    obj.data.materials.append(textured(name, plain_pixels(colour)))
    return obj


def joined(name, *objects):
    with bpy.context.temp_override(active_object=objects[0], selected_editable_objects=objects):
        bpy.ops.object.join()
    objects[0].name = name
    return objects[0]


def split_at_seams(obj):
    """As glTF has it: triangles, a vertex for each place in the UV map, and custom normals."""
    smooth = vertex_normals(points := arrays.positions(obj.data), arrays.triangles(obj.data))
    with editing(obj) as mesh:
        uv = mesh.loops.layers.uv.active
        bmesh.ops.triangulate(mesh, faces=mesh.faces[:])
        pairs = [edge for edge in mesh.edges if len(edge.link_loops) == 2]
        seams = [e for e in pairs if e.link_loops[0][uv].uv != e.link_loops[1].link_loop_next[uv].uv]
        bmesh.ops.split_edges(mesh, edges=seams)
    normals = dict(zip(map(tuple, points.tolist()), smooth.tolist(), strict=True))
    obj.data.normals_split_custom_set_from_vertices([normals[tuple(p)] for p in arrays.positions(obj.data).tolist()])
    return obj


def covered(body, garments):
    """Whether cloth lies over each vertex."""
    points = arrays.positions(body.data).astype(float)
    normals = vertex_normals(points, arrays.triangles(body.data))
    cloth = Bvh(*join([(arrays.positions(obj.data), arrays.triangles(obj.data)) for obj in garments]))
    return np.isin(np.arange(len(points)), cloth.cast(points - 0.006 * normals, normals, 0.06)[0])


def delete_covered(body, garments):
    """Returns the places of the vertices that are gone."""
    hidden, triangles = covered(body, garments), arrays.triangles(body.data)
    hidden[triangles[~hidden[triangles].all(1)]] = False
    lost = arrays.positions(body.data)[hidden]
    with editing(body) as mesh:
        bmesh.ops.delete(mesh, geom=[mesh.verts[index] for index in np.flatnonzero(hidden)])
    return lost


def blob(name, middle, radii, bone="Head"):
    """An ellipsoid on one bone."""
    obj = new_object(name, bpy.data.meshes.new(name))
    with editing(obj) as mesh:
        mesh.loops.layers.uv.new("UVMap")
        bmesh.ops.create_uvsphere(mesh, u_segments=8, v_segments=6, radius=1, calc_uvs=True)
    arrays.set_positions(obj.data, arrays.positions(obj.data) * radii + middle)
    arrays.add_group(obj, bone, np.ones(len(obj.data.vertices)))
    obj.parent, obj.modifiers.new("Armature", "ARMATURE").object = O("Rig"), O("Rig")
    return obj


def mannequin(*worn, detail=0.5):
    """The body with hands and feet, these garments, and a Blink key on the face and two eyes."""
    bpy.ops.wm.read_homefile(use_empty=True)
    made = demo.build(detail=detail)
    made.rig.animation_data_clear()
    for bone in made.rig.pose.bones:
        bone.rotation_euler = 0, 0, 0
    bpy.data.batch_remove([made.standard, made.hair, *(g for name, g in made.garments.items() if name not in worn)])
    eyes = joined("Eyes", *(blob("Eye", (x, -0.078, 1.645), (0.012, 0.008, 0.008)) for x in (-0.028, 0.028)))
    for obj in (made.body, eyes):
        near = length(np.abs(arrays.positions(obj.data)) - (0.028, 0.078, 1.645)) < 0.03
        shape_keys.add(obj, "Blink", np.outer(near, (0, 0, -0.005)))
    return made.body, eyes


def strands():
    """Sixteen locks of hair round the back of the head."""
    turns = np.linspace(-2.1, 2.1, 16)
    return joined(
        "Hair", *(blob("Lock", (0.088 * np.sin(t), 0.1 * np.cos(t), 1.64), (0.02, 0.02, 0.11)) for t in turns)
    )


def vroid(named=True, masked=False, mouth=False):
    """Face, Body and Hair. The clothes are materials of Body, whose skin is deleted or made transparent under them."""
    body, eyes = mannequin("Sweater", "Skirt", "Boots")
    worn = [O("Sweater"), O("Skirt"), O("Boots")]
    bow = blob("Bow", (0, -0.128, 1.33), (0.04, 0.015, 0.02), "Chest")
    hem = duplicate(O("Skirt"), "Hem")
    keep_only(hem, lambda p: p.z < 0.7)
    keep_only(O("Skirt"), lambda p: p.z >= 0.7)
    looks = {
        body: ("N00_000_00_Body_00_SKIN", TONE),
        eyes: ("N00_000_00_EyeIris_00_EYE", (0.1, 0.3, 0.7)),
        worn[0]: ("N00_005_01_Tops_01_CLOTH_01", (0.95, 0.95, 0.95)),
        bow: ("N00_007_01_Accessory_Tie_01_CLOTH", (0.7, 0.05, 0.1)),
        worn[1]: ("N00_001_03_Bottoms_01_CLOTH_01", (0.1, 0.1, 0.3)),
        hem: ("N00_001_03_Bottoms_01_CLOTH_02", (0.9, 0.7, 0.1)),
        worn[2]: ("N00_004_01_Shoes_01_CLOTH", (0.3, 0.15, 0.05)),
        (hair := strands()): ("N00_000_Hair_00_HAIR_01", (0.95, 0.8, 0.6)),
        (face := duplicate(body, "Face")): ("N00_000_00_Face_00_SKIN", TONE),
    }
    for number, (obj, (name, colour)) in enumerate(looks.items()):
        paint(obj, f"{name} (Instance)" if named else f"Material {number}", colour)
    keep_only(face, lambda p: p.z > 1.55 and p.y < 0.01 and not (mouth and (p - Vector(MOUTH)).length < 0.022))
    keep_only(body, lambda p: not (p.z > 1.55 and p.y < 0.01))
    if masked:
        hidden, pixels = covered(body, worn), plain_pixels(TONE, 512)
        uv = arrays.read(body.data, "UVMap")[arrays.triangle_corners(body.data)]
        texels = raster.Texels.of(uv, 512)
        pixels.reshape(-1, 4)[texels.index[hidden[arrays.triangles(body.data)].all(1)[texels.triangle]]] = 0
        body.data.materials[0] = textured("Masked", pixels)
        lost = arrays.positions(body.data)[hidden]
    else:
        lost = delete_covered(body, worn)
    for obj in (*worn, hem):
        obj.data.shape_keys.animation_data_clear()
    for obj in (joined("Face", face, eyes), joined("Body", body, *worn, bow, hem), hair):
        split_at_seams(obj)
    return lost


def ready_player_me(atlas=False):
    """A mesh for each thing, with the skin of the forearms in the top's. Or else one mesh with one material."""
    body, eyes = mannequin("T-Shirt", "Trousers", "Boots", "Hat")
    top, bottom, boots, hat = worn = [O(name) for name in ("T-Shirt", "Trousers", "Boots", "Hat")]
    shape_keys.displace(top, 0.02 * vertex_normals(arrays.positions(top.data), arrays.triangles(top.data)))
    lost, head, arms = delete_covered(body, worn[:3]), duplicate(body, "Head"), duplicate(body, "Arms")
    keep_only(head, lambda p: p.z > 1.3 and abs(p.x) < 0.15)
    keep_only(arms, lambda p: not (p.z > 1.3 and abs(p.x) < 0.15) and abs(p.x) <= 0.5)
    keep_only(body, lambda p: abs(p.x) > 0.5)
    teeth = blob("Teeth", (0, -0.05, 1.585), (0.018, 0.012, 0.006))
    colours = {head: TONE, body: TONE, arms: TONE, eyes: (0.3, 0.2, 0.1), teeth: (1, 1, 0.95), top: (0.2, 0.5, 0.7)}
    colours |= {bottom: (0.76, 0.69, 0.57), boots: (0.1, 0.1, 0.1), hat: (0.7, 0.1, 0.1), strands(): (0.2, 0.1, 0.05)}
    pixels = np.concatenate([plain_pixels(colour, 32) for colour in colours.values()], axis=1)
    for number, obj in enumerate(colours):
        uv = arrays.read(obj.data, "UVMap") * 0.8 + 0.1
        arrays.write(obj.data, "UVMap", (uv + np.array([number, 0])) / (len(colours), 1), "CORNER")
        if obj.data.shape_keys:
            obj.data.shape_keys.animation_data_clear()
    joined("Top", top, arms)
    names = {"Head": "Skin", "Body": "Body", "Eyes": "Eye", "Teeth": "Teeth", "Hair": "Hair", "Hat": "Headwear"}
    names |= {"Top": "Outfit_Top", "Trousers": "Outfit_Bottom", "Boots": "Outfit_Footwear"}
    objects, shared = [O(name) for name in names], textured("Wolf3D_Avatar", pixels)
    for obj, name in zip(objects, names.values(), strict=True):
        obj.data.materials.clear()
        obj.data.materials.append(shared if atlas else textured(f"Wolf3D_{name}", pixels))
        obj.name = "Wolf3D_" + name.replace("Skin", "Head")
    for obj in [joined("Wolf3D_Avatar", *objects)] if atlas else objects:
        split_at_seams(obj)
    return lost


def add_skirt_bones(skirt, rig):
    """Four chains of two, which carry all that hangs under the hips."""
    points = arrays.positions(skirt.data)
    with space.editing(rig.data):
        for number, way in enumerate([(1, 0), (0, 1), (-1, 0), (0, -1)]):
            parent = rig.data.edit_bones["Hips"]
            for link, (out, level) in enumerate([(0.14, 0.95), (0.17, 0.8)]):
                bone = rig.data.edit_bones.new(f"Skirt_{number}_{link}")
                bone.head, bone.parent = (out * way[0], 0.75 * out * way[1], level), parent
                bone.tail, parent = ((out + 0.03) * way[0], 0.75 * (out + 0.03) * way[1], level - 0.15), bone
    quarter = np.rint(np.arctan2(points[:, 1], points[:, 0]) / (np.pi / 2)) % 4
    skirt.vertex_groups.clear()
    arrays.add_group(skirt, "Hips", (points[:, 2] >= 0.95) * 1.0)
    for number in range(4):
        for link, (low, high) in enumerate([(0.8, 0.95), (0, 0.8)]):
            rows = (quarter == number) & (points[:, 2] >= low) & (points[:, 2] < high)
            arrays.add_group(skirt, f"Skirt_{number}_{link}", rows * 1.0)
