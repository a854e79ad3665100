"""Meshes of what renders without being one: curves, text, instances, hair curves and particle hair."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import bmesh
import bpy
import numpy as np
from bpy.types import Curves, Material, Mesh, Object

from ..blender import arrays, materials, resting
from ..blender.stage import Stage
from ..engine.encoding import UNCLIPPED
from ..geometry.mesh import Array, expand, perpendiculars, transform, unit
from ..preview import modifiers

CLIP = "digifit_cut"  # an attribute that is positive where the mesh is to be cut away
_MOST_SEGMENTS = 20_000  # of one object's strands. More are thinned out, and the rest made as much thicker
_SIDES, _DEFAULT_RADIUS, _UV_MAP = 3, 0.005, "UVMap"


class _Strands(NamedTuple):
    points: Array
    sizes: Array  # how many points each strand has
    radii: Array
    clip: Array


def has_instances(obj: Object) -> bool:
    """Whether a mesh may render more than its own faces."""
    kinds = {modifier.type for modifier in modifiers.artists(obj) if modifier.show_render}
    return obj.type == "MESH" and bool(kinds & {"NODES", "PARTICLE_SYSTEM"} or obj.instance_type != "NONE")


def mesh_of(stage: Stage, obj: Object) -> Mesh:
    """What it renders at rest, in its own space, apart from a mesh object's own faces."""
    joined, result = bmesh.new(), stage.adopt(bpy.data.meshes.new(obj.name))
    slots: list[Material | None] = []
    with resting.copy(stage, obj, {m.name for m in modifiers.artists(obj) if m.show_render}) as rested:
        children = [*map(stage.copy, obj.children)] if obj.instance_type in {"VERTS", "FACES"} else []
        for child in children:
            inverse, child.parent = child.matrix_parent_inverse.copy(), rested
            child.matrix_parent_inverse = inverse
        to_own = np.linalg.inv(arrays.matrix(stage.evaluated(rested).matrix_world))
        parts = [*_instances(stage, rested), *_particle_hair(stage.evaluated(rested))]
        for mesh, own, matrices in parts:
            slots += [material for material in dict.fromkeys(own) if material not in slots]
            _append(joined, mesh, [*map(slots.index, own)], [to_own @ matrix for matrix in matrices])
        stage.remove(*children, *(part.mesh for part in parts))
    for layer in joined.verts.layers.deform.values():  # of other objects' groups
        joined.verts.layers.deform.remove(layer)
    joined.to_mesh(result)
    joined.free()
    for material in slots:
        result.materials.append(material)
    return result


class _Part(NamedTuple):
    mesh: Mesh
    materials: list[Material | None]
    matrices: list[Array]  # to the world, one for each time that it is shown


def _materials(obj: Object) -> list[Material | None]:
    return [slot.material and slot.material.original for slot in obj.material_slots] or [None]


def _instances(stage: Stage, rested: Object) -> list[_Part]:
    """Blender lists the faces of curves and text among the instances too."""
    parts: dict[tuple[int, str], _Part] = {}
    for instance in stage.view_layer.depsgraph.object_instances:
        shown = instance.object
        if (instance.parent or shown).original != rested or shown.original.hide_render:
            continue
        if shown.type == "CURVES" or (shown.type == "MESH" and instance.is_instance):
            if (key := (shown.data.as_pointer(), shown.name)) not in parts:
                mesh = bpy.data.meshes.new_from_object(shown) if shown.type == "MESH" else _tubes(_strands(shown.data))
                parts[key] = _Part(mesh, _materials(shown), [])
            parts[key].matrices.append(arrays.matrix(instance.matrix_world))
    return list(parts.values())


def _append(joined: bmesh.types.BMesh, mesh: Mesh, slots: Sequence[int], matrices: Sequence[Array]) -> None:
    numbers = arrays.get(mesh.polygons, "material_index", dtype=np.int32).clip(max=len(slots) - 1)
    arrays.put(mesh.polygons, "material_index", np.array(slots)[numbers], np.int32)
    for layer in [layer for layer in mesh.uv_layers if layer.active_render]:
        layer.name = _UV_MAP  # maps are joined by name
    points, mirrored = arrays.positions(mesh), False
    for matrix in matrices if mesh.polygons else ():
        arrays.set_positions(mesh, transform(matrix, points))
        if mirrored != (mirrored := bool(np.linalg.det(matrix) < 0)):
            mesh.flip_normals()
        joined.from_mesh(mesh)


def _strands(curves: Curves) -> _Strands:
    def on_points(name: str, default: float) -> Array:
        found = curves.attributes.get(name)
        return arrays.read(curves, name) if found and found.domain == "POINT" else np.full(len(curves.points), default)

    sizes = arrays.get(curves.curves, "points_length", dtype=np.int32)
    points = arrays.positions(curves) if len(sizes) else np.zeros((0, 3))
    return _Strands(points, sizes, on_points("radius", _DEFAULT_RADIUS), on_points(CLIP, UNCLIPPED))


def _particle_hair(shown: Object) -> Iterator[_Part]:
    for system in shown.particle_systems:
        settings, own = system.settings, _materials(shown)
        if settings.type == "HAIR" and settings.render_type == "PATH" and system.particles:
            count, size = len(system.particles) + len(system.child_particles), 2**settings.display_step + 1
            numbers = range(0, count, every := -(-count * size // _MOST_SEGMENTS))
            points = np.array([[system.co_hair(shown, particle_no=n, step=s) for s in range(size)] for n in numbers])
            points = points[points.any(2).all(1)]  # strands that are not shown are all zeros
            radii = np.linspace(settings.root_radius, settings.tip_radius, size) * settings.radius_scale * every / 2
            sizes, radii = np.full(len(points), size), np.tile(radii, len(points))
            mesh = _tubes(_Strands(points.reshape(-1, 3), sizes, radii, np.full(len(radii), UNCLIPPED)))
            yield _Part(mesh, [own[min(settings.material, len(own)) - 1]], [np.eye(4)])


def _tubes(strands: _Strands) -> Mesh:
    """u runs round each strand, and v from its root to its tip."""
    strand, step = expand(strands.sizes)
    every = max(-(-(len(strand) - len(strands.sizes)) // _MOST_SEGMENTS), 1)
    rows = np.flatnonzero(np.random.default_rng(0).permutation(len(strands.sizes))[strand] % every == 0)
    step, last, here = step[rows], strands.sizes[strand[rows]] - 1, np.arange(len(rows))
    points, turns = strands.points[rows], np.arange(_SIDES) * 2 * np.pi / _SIDES
    along = unit(points[here + (step < last)] - points[here - (step > 0)])
    across = perpendiculars(along)[0]
    for number in range(1, step.max(initial=0) + 1):  # carried from the root, so that no tube twists
        at = np.flatnonzero(step == number)
        across[at] = unit(np.cross(along[at], np.cross(across[at - 1], along[at])))
    ring = across[:, None] * np.cos(turns)[:, None] + np.cross(along, across)[:, None] * np.sin(turns)[:, None]
    vertices = points[:, None] + ring * (strands.radii[rows] * every)[:, None, None]
    point = np.repeat(here[step < last], _SIDES)[:, None] + (0, 0, 1, 1)
    side = (np.arange(len(point)) % _SIDES)[:, None] + (0, 1, 1, 0)
    mesh = arrays.new_mesh("Strands", vertices.reshape(-1, 3), point * _SIDES + side % _SIDES)
    arrays.write(mesh, _UV_MAP, np.c_[side.ravel() / _SIDES, step[point.ravel()] / last[point.ravel()]], "CORNER")
    arrays.write(mesh, CLIP, np.repeat(strands.clip[rows], _SIDES))
    mesh.shade_smooth()
    return mesh


def plain_hair_shader(material: Material) -> None:
    """Model files have no hair shader, so a copy's material gets a plain one of the same colour."""
    tree = material.node_tree
    for node in [node for node in tree.nodes if node.type.startswith("BSDF_HAIR")] if tree else ():
        given = {socket.identifier: getattr(socket, "default_value", None) for socket in node.inputs}
        colour, kind = np.array(given["Color"][:3]), getattr(node, "parametrization", "COLOR")
        if kind != "COLOR":  # Cycles' formulas, at its default roughness
            melanin, red = -np.log(max(1 - given["Melanin"], 1e-4)), given["Melanin Redness"]
            pigment = melanin * np.array([(0.506, 0.841, 1.653), (0.343, 0.733, 1.924)]).T @ (1 - red, red)
            colour = np.exp(-5.89 * np.sqrt(pigment if kind == "MELANIN" else given["Absorption Coefficient"][:]))
        material.diffuse_color = (*colour, 1)
        materials.match_viewport(plain := tree.nodes.new("ShaderNodeBsdfPrincipled"), material)
        for link in node.inputs["Color"].links if kind == "COLOR" else ():
            tree.links.new(link.from_socket, plain.inputs["Base Color"])
        for link in node.outputs[0].links:
            tree.links.new(plain.outputs[0], link.to_socket)
        tree.nodes.remove(node)
