"""The demo character as Blender objects, and its before and after picture."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object, Scene

from .. import api, services
from ..blender import arrays, compat, cutting, images, materials, shape_keys
from ..geometry import atlas, png, raster
from ..geometry.mesh import Array, transform
from ..progress import Progress, Steps
from ..store import files
from . import shapes, wardrobe

COLLECTION = "DigiFit Demo"
STANDARD_PLACE = (-1.5, 0.0, 0.0)
# frame: {bone: rotation about its own X}
POSES = {
    1: {},
    10: {"Thigh.L": -0.5, "Thigh.R": 0.35, "Shin.L": 0.5, "Shin.R": 0.3, "Forearm.R": 0.7, "Neck": 0.3},
    20: {},
}


@dataclass
class Mannequin:
    body: Object
    rig: Object
    garments: dict[str, Object]
    standard: Object
    hair: Object  # made on the standard


def _object(collection: Collection, name: str, mesh: Mesh, colour: tuple[float, ...]) -> Object:
    mesh.name = name
    mesh.shade_smooth()
    mesh.materials.append(materials.new_plain(name, (*colour, 1), 0.7))
    obj = bpy.data.objects.new(name, mesh)
    collection.objects.link(obj)
    return obj


def _unwrap(mesh: Mesh) -> None:
    uv, faces = np.zeros((len(mesh.loops), 2)), arrays.get(mesh.loop_triangle_polygons, "value", dtype=np.int32)
    loops = arrays.triangle_corners(mesh)
    uv[loops] = atlas.generate(arrays.positions(mesh).astype(float), arrays.triangles(mesh), faces)
    arrays.write(mesh, mesh.uv_layers.new(name="UVMap").name, uv, "CORNER")


def piece_mesh(piece: wardrobe.Piece, detail: float = 1.0) -> Mesh:
    (left, front, _), (right, back, _) = wardrobe.BOUNDS
    box = (left, front, piece.heights[0]), (right, back, piece.heights[1])
    points, quads = shapes.surface(piece.field, *box, piece.spacing / detail)
    mesh = arrays.new_mesh("Piece", points, quads)
    cutting.cut(mesh, piece.trim(points))
    _unwrap(mesh)
    return mesh


def _rig(collection: Collection) -> Object:
    rig = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    rig.data.display_type = "STICK"
    collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for name, (limb, parent) in wardrobe.BONES.items():
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = limb.start, limb.end, rig.data.edit_bones.get(parent)
    bpy.ops.object.mode_set(mode="OBJECT")
    for frame, pose in POSES.items():
        for posed in rig.pose.bones:
            posed.rotation_mode, posed.rotation_euler.x = "XYZ", pose.get(posed.name, 0)
            posed.keyframe_insert("rotation_euler", index=0, frame=frame)
    return rig


def skin_to(obj: Object, rig: Object) -> None:
    points: Array = arrays.positions(obj.data)
    for name, weights in wardrobe.weights(points).items():
        if weights.any():
            arrays.add_group(obj, name, weights)
    shape_keys.add(obj, "Heavier", wardrobe.heavier(points))
    obj.parent, obj.modifiers.new("Armature", "ARMATURE").object = rig, rig


def build(detail: float = 1.0) -> Mannequin:
    """Plain objects, as an artist might bring them: nothing is fitted yet."""
    collection = bpy.data.collections.new(COLLECTION)
    bpy.context.scene.collection.children.link(collection)
    rig = _rig(collection)
    points, quads = shapes.surface(wardrobe.BODY, *wardrobe.BOUNDS, 0.014 / detail)
    body = _object(collection, "Body", arrays.new_mesh("Body", points, quads), wardrobe.SKIN_COLOUR)
    _unwrap(body.data)
    skin_to(body, rig)
    garments = {}
    for name, piece in wardrobe.PIECES.items():
        garments[name] = _object(collection, name, piece_mesh(piece, detail), piece.colour)
        skin_to(garments[name], rig)
        shape_keys.tie(shape_keys.blocks(garments[name])[1], shape_keys.blocks(body)[1])

    standard = _object(collection, "Standard", arrays.new_mesh("Standard", points, quads), wardrobe.SKIN_COLOUR)
    hair = _object(collection, "Bob", piece_mesh(wardrobe.HAIR, detail), wardrobe.HAIR.colour)
    for obj in (standard, hair):
        shape_keys.displace(obj, wardrobe.rounder_head(arrays.positions(obj.data)))
        obj.location, obj.hide_render = STANDARD_PLACE, True
    return Mannequin(body, rig, garments, standard, hair)


def dress(mannequin: Mannequin) -> Steps[None]:
    body = mannequin.body
    api.mark_hairline(mannequin.standard, wardrobe.hairline(arrays.positions(body.data)))
    named = {**mannequin.garments, "Hair": api.fit_hair(mannequin.hair, mannequin.standard, body)}
    api.add_garments(body, mannequin.garments.values())
    api.add_garment(body, named["Hair"], covers=False)
    for title, names in reversed(wardrobe.OUTFITS.items()):
        api.wear(body, [named[name] for name in names])
        api.save_outfit(body, title)
    yield from api.bake_steps(body)


def is_second_figure(obj: Object) -> bool:
    return any(collection.name.startswith(COLLECTION) for collection in obj.users_collection)


def _clear_place() -> float:
    """How far along X the two figures must go to stand clear of what is there, such as the default cube."""
    bpy.context.view_layer.update()
    shown = [obj for obj in bpy.context.view_layer.objects if obj.type == "MESH" and obj.visible_get()]
    corners = [transform(arrays.matrix(obj.matrix_world), np.array(obj.bound_box)) for obj in shown]
    low, high = np.array(wardrobe.BOUNDS) + np.array([(STANDARD_PLACE[0] - 1.5, -1, 0.05), (0.5, 1, 0)])
    shift = np.zeros(3)
    for box in sorted(corners, key=lambda box: box[:, 0].min()):
        if (box.min(0) < high + shift).all() and (box.max(0) > low + shift).all():
            shift[0] = box[:, 0].max() - low[0]
    return float(shift[0])


def create() -> Steps[Mannequin]:
    """Build and dress the mannequin. Cancelled, it takes away all it made."""
    yield Progress(0.0, "Preparing")
    kinds = (
        bpy.data.objects,
        bpy.data.collections,
        bpy.data.meshes,
        bpy.data.materials,
        bpy.data.armatures,
        bpy.data.actions,
    )
    before = {block for kind in kinds for block in kind}
    try:
        shift, mannequin = _clear_place(), build()
        for obj in (mannequin.rig, mannequin.standard, mannequin.hair):
            obj.location.x += shift
        yield from dress(mannequin)
    except BaseException:
        bpy.data.batch_remove([block for kind in kinds for block in kind if block not in before])
        services.tidy()
        raise
    return mannequin


def stage_lights(scene: Scene) -> None:
    camera = scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    camera.data.lens, camera.location, camera.rotation_euler = 90, (1.5, -4.6, 1.25), (1.4957, 0, 0.3142)
    sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.data.angle, sun.rotation_euler = 2.2, 0.6, (0.96, 0, -0.4363)
    for obj in (camera, sun):
        scene.collection.objects.link(obj)
    scene.world = bpy.data.worlds.new("World")
    compat.set_uses_nodes(scene.world, True)
    next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND").inputs[0].default_value = (
        0.6,
        0.6,
        0.62,
        1,
    )
    scene.render.engine, scene.view_settings.view_transform, scene.frame_end = "CYCLES", "Standard", max(POSES)
    scene.cycles.samples, scene.cycles.transparent_max_bounces = 12, 32
    scene.render.resolution_x, scene.render.resolution_y = 420, 600


def render() -> Array:
    """The current scene's picture, as floats (H, W, 4)."""
    with tempfile.TemporaryDirectory() as folder:
        path = bpy.context.scene.render.filepath = str(Path(folder) / "view") + bpy.context.scene.render.file_extension
        bpy.ops.render.render(write_still=True)
        image = bpy.data.images.load(path)
        pixels = images.pixels(image)
        bpy.data.images.remove(image)
    return pixels


def before_and_after(body: Object, path: Path) -> None:
    views = []
    for outfit in reversed(api.outfits(body).values()):
        for fitted in (False, True):
            api.wear(body, outfit, shrink=fitted, clip=fitted)
            views.append(render())
    save_row(views, path)


def save_row(views: list[Array], path: Path) -> None:
    files.write(path, png.encode(raster.to_bytes(np.concatenate(views, axis=1)[..., :3])))
