"""Cutting a mesh along the line where a per-vertex value crosses zero."""

import bmesh
import numpy as np
from bpy.types import Mesh

from ..core.geometry import Array, unit
from . import arrays

_NORMALS = "digifit_corner_normal"


def cut(mesh: Mesh, values: Array) -> None:
    """Remove where values are positive. New vertices blend shape keys, weights, UVs and normals."""
    if not (values > 0).any():
        return
    custom = mesh.has_custom_normals
    if custom:  # these are stored relative to the faces round a vertex, which are about to change
        arrays.write(mesh, _NORMALS, arrays.get(mesh.corner_normals, "vector", 3), "CORNER")
    edit = bmesh.new()
    edit.from_mesh(mesh)
    value = dict(zip(edit.verts, np.where(values > 0, values, np.minimum(values, -1e-9)).tolist(), strict=True))
    crossing = [edge for edge in edit.edges if value[edge.verts[0]] * value[edge.verts[1]] < 0]
    faces = list(dict.fromkeys(face for edge in crossing for face in edge.link_faces))
    faces = bmesh.ops.triangulate(edit, faces=faces, quad_method="FIXED", ngon_method="EAR_CLIP")["faces"]
    for edge in dict.fromkeys(edge for face in faces for edge in face.edges):
        start, end = edge.verts
        if value[start] * value[end] < 0:
            share = min(max(value[start] / (value[start] - value[end]), 0.001), 0.999)
            value[bmesh.utils.edge_split(edge, start, share)[1]] = 0.0
    for face in faces:
        if len(on_line := [vertex for vertex in face.verts if value[vertex] == 0]) == 2:
            bmesh.utils.face_split(face, *on_line)
    bmesh.ops.delete(edit, geom=[vertex for vertex in edit.verts if value[vertex] > 0], context="VERTS")
    edit.to_mesh(mesh)
    edit.free()
    if custom and mesh.loops:
        mesh.normals_split_custom_set(unit(arrays.read(mesh, _NORMALS)).tolist())
    arrays.discard(mesh, _NORMALS)
