"""Cutting a mesh along the line where a per-vertex value crosses zero."""

import bmesh
import numpy as np
from bpy.types import Mesh, Object

from ..geometry.mesh import Array, area_vectors, length, twins, unit
from . import arrays

_NORMALS = "digifit_corner_normal"
_SNAP_SHARE = 0.35  # of an edge
_LEAST_AREA = 2e-8  # square metres


def snapped(points: Array, triangles: Array, values: Array, reach: float) -> Array:
    """Values with zeros where the cut would pass close by, so that it runs through vertices and along edges.

    In metres. The cut moves by about reach at most, except to spare a triangle that is too small to divide.
    """
    twin = twins(points)
    values, triangles = values[twin].astype(float), twin[triangles]
    triangles = triangles[(values[triangles].max(1) > 0) & (values[triangles].min(1) <= 0)]
    start, end = triangles, np.roll(triangles, -1, axis=1)
    lengths, areas = length(points[start] - points[end]), length(area_vectors(points, triangles))
    # With this share of each edge left on both sides, every piece has the least area.
    least = np.sqrt(_LEAST_AREA / np.maximum(areas, 1e-20))[:, None]
    limit = np.maximum(np.minimum(_SNAP_SHARE, reach / np.maximum(lengths, 1e-9)), least)
    crossing = values[start] * values[end] < 0
    start, end, limit = start[crossing], end[crossing], limit[crossing]
    share = values[start] / (values[start] - values[end])
    nearer, distance = np.where(share < 0.5, start, end), np.minimum(share, 1 - share)
    values[nearer[distance <= limit]] = 0
    return values[twin]


def cut(mesh: Mesh, values: Array) -> None:
    """Remove where values are positive, up to the zeros. New vertices blend shape keys, weights, UVs and normals."""
    if not (mesh.polygons and (values > 0).any()):
        return
    custom = mesh.has_custom_normals
    if custom:  # these are stored relative to the faces round a vertex, which are about to change
        arrays.write(mesh, _NORMALS, arrays.get(mesh.corner_normals, "vector", 3), "CORNER")
    edit = bmesh.new()
    edit.from_mesh(mesh)
    value = dict(zip(edit.verts, values.tolist(), strict=True))
    starts, at_corners = arrays.get(mesh.polygons, "loop_start", dtype=np.int32), values[arrays.corner_vertices(mesh)]
    crossed = (np.maximum.reduceat(at_corners, starts) > 0) & (np.minimum.reduceat(at_corners, starts) <= 0)
    faces = [face for face, is_crossed in zip(edit.faces, crossed.tolist(), strict=True) if is_crossed]
    faces = bmesh.ops.triangulate(edit, faces=faces, quad_method="FIXED", ngon_method="EAR_CLIP")["faces"]
    for edge in dict.fromkeys(edge for face in faces for edge in face.edges):
        start, end = edge.verts
        if value[start] * value[end] < 0:
            share = min(max(value[start] / (value[start] - value[end]), 0.001), 0.999)
            value[bmesh.utils.edge_split(edge, start, share)[1]] = 0.0
    for face in faces:
        if len(face.verts) > 3 and len(on_line := [vertex for vertex in face.verts if value[vertex] == 0]) == 2:
            bmesh.utils.face_split(face, *on_line)
    bmesh.ops.delete(edit, geom=[face for face in edit.faces if any(value[v] > 0 for v in face.verts)], context="FACES")
    bmesh.ops.delete(edit, geom=[v for v in edit.verts if value[v] > 0], context="VERTS")
    edit.to_mesh(mesh)
    edit.free()
    if custom and mesh.loops:
        mesh.normals_split_custom_set(unit(arrays.read(mesh, _NORMALS)).tolist())
    arrays.discard(mesh, _NORMALS)


def keep_faces(obj: Object, kept: Array) -> None:
    """Delete the other faces, and what only they used. What is left is shaded as before."""
    if kept.all():
        return
    mesh = obj.data
    at_corners = np.repeat(kept, arrays.get(mesh.polygons, "loop_total", dtype=np.int32))
    vertices, normals = arrays.corner_vertices(mesh), arrays.get(mesh.corner_normals, "vector", 3)
    custom = mesh.has_custom_normals or np.isin(vertices[at_corners], vertices[~at_corners]).any()
    arrays.write(mesh, _NORMALS, normals, "CORNER")
    edit = bmesh.new()
    edit.from_mesh(mesh)
    bmesh.ops.delete(
        edit, geom=[f for f, keep in zip(edit.faces, kept.tolist(), strict=True) if not keep], context="FACES"
    )
    bmesh.ops.delete(edit, geom=[vertex for vertex in edit.verts if not vertex.link_faces], context="VERTS")
    edit.to_mesh(mesh)
    edit.free()
    if custom:
        mesh.normals_split_custom_set(arrays.read(mesh, _NORMALS).tolist())
    arrays.discard(mesh, _NORMALS)
    used = np.unique(arrays.get(mesh.polygons, "material_index", dtype=np.int32).clip(max=len(mesh.materials) - 1))
    own = [(slot.link, slot.material) for slot in obj.material_slots]
    for index in reversed(np.setdiff1d(np.arange(len(own)), used).tolist()):
        mesh.materials.pop(index=index)
    for slot, index in zip(obj.material_slots, used, strict=False):
        slot.link, slot.material = own[index]
