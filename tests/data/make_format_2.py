"""How format-2.blend was made: run once, in a checkout of 0c89f84, with bpy 4.2. Never save that file again."""

import json
import os
import sys

import bpy
import numpy as np

import digifit_addon
from digifit_addon import api
from digifit_addon.demo import scene as demo
from digifit_addon.demo import wardrobe

digifit_addon.register()
bpy.ops.wm.read_homefile(use_empty=True)
made = demo.build(detail=0.35)
body, garments = made.body, [made.garments.pop(name) for name in ("Trousers", "Boots", "T-Shirt", "Vest", "Skirt")]
bpy.data.batch_remove(list(made.garments.values()))
trousers, boots, shirt, vest, skirt = garments
body.data.shape_keys.key_blocks["Heavier"].value = 0.25
skirt.vertex_groups["Hips"].add(range(len(skirt.data.vertices)), 0.6, "ADD")  # so that a thigh comes through it
bmesh = __import__("bmesh")  # it is there only once bpy has loaded
half = bmesh.new()
half.from_mesh(boots.data)
bmesh.ops.delete(half, geom=[vertex for vertex in half.verts if vertex.co.x < 0])
half.to_mesh(boots.data)
boots.modifiers.new("Mirror", "MIRROR")
boots.modifiers.move(1, 0)

api.mark_hairline(made.standard, wardrobe.hairline(np.array([vertex.co for vertex in body.data.vertices])))
hair = api.fit_hair(made.hair, made.standard, body)
api.configure(body, resolution=256)
api.add_garments(body, garments)
api.add_garment(body, hair, covers=False)
api.configure_garment(body, skirt, push=True)
api.configure_garment(body, shirt, firmness=0.8)
bpy.context.view_layer.update()
api.bake(body)
for frame, worn in ((10, [boots, skirt, shirt]), (1, [trousers, boots, shirt, vest, hair])):
    api.wear(body, worn)
    api.keyframe_outfit(body, frame)
    api.save_outfit(body, f"Frame {frame}")

shown = {}
for frame in (10, 1):
    bpy.context.scene.frame_set(frame)
    graph = bpy.context.evaluated_depsgraph_get()
    meshes = {obj.name: obj.evaluated_get(graph).data for obj in (body, *api.worn(body))}
    shown[frame] = {name: [len(m.polygons), [v.co[:] for v in m.vertices][::25]] for name, m in meshes.items()}
bpy.data.texts.new("Shown").write(json.dumps(shown))
assert set(api.status(body).states.values()) == {"BAKED"}
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[-1], compress=True)
os._exit(0)
