"""Made format-2-fits.blend, in a checkout of 0c89f84: python make_format_2_fits.py FILE. It is never made again."""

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
demo.build(detail=0.4)
objects = bpy.data.objects
body, standard = objects["Body"], objects["Standard"]
api.mark_hairline(
    standard, wardrobe.hairline(digifit_addon.blender.arrays.positions(standard.data) + np.array([0, 0, 0.012]))
)
api.fit_hair(objects["Bob"], standard, body)
hat, vest, _ = (api.fit_garment(objects[name], body, body) for name in ("Hat", "Vest", "Boots"))
vest.data.shape_keys.key_blocks[0].data[0].co.z += 0.01
variant = hat.copy()
variant.name, variant.data = "Another Hat", hat.data.copy()
bpy.context.scene.collection.objects.link(variant)
api.add_garments(body, [hat, vest, variant])
objects["Hat"].name = "Cap"
objects["Boots"].data.name = objects["Boots"].name = "Other Boots"
bpy.data.batch_remove([objects[name] for name in ("Trousers", "Sweater", "T-Shirt", "Skirt")])
api.save_blend(sys.argv[1])
os._exit(0)
