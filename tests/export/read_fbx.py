"""Prints what ufbx makes of an FBX file, as read_glb.mjs does for three.js. Y is up, and lengths are in metres."""

import json
import os
import sys

import numpy as np
import ufbx

alive = []


def get(owner, *names):
    """The binding crashes if one of its objects is freed, so every one is kept."""
    for name in names:
        alive.append(owner := getattr(owner, name))
    return owner


def each(owner, *names):
    alive.append(items := list(get(owner, *names)))
    return items


def points(state):
    alive.append(state)
    found = []
    for mesh in each(state, "meshes"):
        (node,) = each(mesh, "instances")
        for point in each(mesh, "skinned_position", "values"):
            world = np.r_[point, 1] @ np.array(node.geometry_to_world) if mesh.skinned_is_local else np.array(point)
            found.append((world * get(scene, "settings").unit_meters).tolist())
    return found


scene = ufbx.load_file(sys.argv[1], evaluate_skinning=True)
assert get(scene, "settings", "axes").up == ufbx.CoordinateAxis.POSITIVE_Y
nodes = each(scene, "nodes")
children = {node.name: [child.name for child in each(node, "children")] for node in nodes}
bones = {node.name for node in nodes if get(node, "bone")}
result = {
    "unit": round(get(scene, "settings").unit_meters, 6),
    "roots": {name: own for name, own in children.items() if name not in bones and bones & {*own}},
    "groups": [children[node.name] for node in nodes if node.attrib_type == ufbx.ElementType.LOD_GROUP],
    "scales": [[*get(node, "local_transform").scale] for node in nodes],
    "sizes": [mesh.num_vertices for mesh in each(scene, "meshes")],
    "meshes": [node.name for node in each(scene, "nodes") if get(node, "mesh")],
    "materials": [material.name for material in each(scene, "materials")],
    "textures": {video.relative_filename: len(video.content) for video in each(scene, "videos")},
    "keys": list({channel.name for channel in each(scene, "blend_channels")}),
    "rest": points(scene),
    "clips": {
        stack.name: points(ufbx.evaluate_scene(scene, get(stack, "anim"), float(sys.argv[2]), evaluate_skinning=True))
        for stack in each(scene, "anim_stacks")
    },
}
print(json.dumps(result), flush=True)
os._exit(0)
