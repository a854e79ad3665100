"""How format-1-edited.blend was made: run once, in a checkout of a0b2689, with bpy 4.2. Never save that file again."""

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
made = demo.build(detail=0.4)
body, garments = made.body, [made.garments.pop(name) for name in ("Trousers", "T-Shirt", "Vest", "Hat")]
bpy.data.batch_remove(list(made.garments.values()))
trousers, shirt, vest, hat = garments
body.data.shape_keys.key_blocks["Heavier"].value = 0.25
vest.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.002
for mesh in (trousers.data, vest.data):
    mesh.uv_layers.remove(mesh.uv_layers[0])
tree = shirt.data.materials[0].node_tree
texture = tree.nodes.new("ShaderNodeTexImage")
texture.image = bpy.data.images.new("Weave", 4, 4, alpha=True)
texture.image.pixels[0] = 0.5
texture.image.pack()
tree.links.new(texture.outputs["Alpha"], tree.nodes["Principled BSDF"].inputs["Alpha"])

api.mark_hairline(made.standard, wardrobe.hairline(np.array([vertex.co for vertex in body.data.vertices])))
hair = api.fit_hair(made.hair, made.standard, body)
for frame, hair.modifiers[0]["Socket_1"] in ((20, 0.01), (1, 0.002)):
    hair.keyframe_insert('modifiers["DigiFit Hair"]["Socket_1"]', frame=frame)
api.configure(body, resolution=256, gap=0.003)
api.add_garments(body, garments)
api.add_garment(body, hair, covers=False)
bpy.context.view_layer.update()
api.bake(body)
trousers.data.uv_layers[0].data.foreach_set("uv", np.linspace(0, 1, 2 * len(trousers.data.loops)))  # an unwrap
for frame, worn in ((20, [vest, shirt, hair]), (1, [trousers, shirt, vest, hair, hat])):
    api.wear(body, worn)
    api.keyframe_outfit(body, frame)
    api.save_outfit(body, f"Frame {frame}")

shown = {}
for frame in (20, 1):
    bpy.context.scene.frame_set(frame)
    graph = bpy.context.evaluated_depsgraph_get()
    meshes = {obj.name: obj.evaluated_get(graph).data for obj in (body, *api.worn(body))}
    shown[frame] = {name: [len(m.polygons), [v.co[:] for v in m.vertices][::25]] for name, m in meshes.items()}
bpy.data.texts.new("Shown").write(json.dumps(shown))
assert set(api.status(body).states.values()) == {"BAKED"}
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[-1], compress=True)
os._exit(0)
