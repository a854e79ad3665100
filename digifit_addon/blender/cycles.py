"""Baking with Cycles, on a stage that is a scene of its own."""

import bpy
from bpy.types import Image, Object

from . import compat
from .addons import enable
from .quiet import quiet
from .stage import NAME, Stage


def canvas(stage: Stage, size: int) -> Image:
    """Its alpha says which pixels have been baked."""
    image = stage.adopt(bpy.data.images.new(NAME, size, size, alpha=True, float_buffer=True, is_data=True))
    image.generated_color, image.alpha_mode = (0, 0, 0, 0), "CHANNEL_PACKED"
    return image


def bake(stage: Stage, obj: Object, image: Image, normals: bool, samples: int) -> None:
    """Add its emission, or its normals, to the image, through its active UV map. Its materials get a node for that."""
    enable("cycles")
    scene = stage.scene
    scene.render.engine, scene.cycles.samples, scene.cycles.max_bounces = "CYCLES", samples, 0
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    for material in obj.data.materials:
        compat.set_uses_nodes(material, True)
        material.cycles.emission_sampling = "NONE"  # type: ignore[attr-defined]
        nodes = material.node_tree.nodes
        nodes.active = nodes.new("ShaderNodeTexImage")
        nodes.active.image, nodes.active.select = image, True
    stage.collection.objects.link(obj)
    try:
        stage.view_layer.update()
        with (
            quiet(),
            bpy.context.temp_override(
                scene=scene, view_layer=stage.view_layer, active_object=obj, object=obj, selected_objects=[obj]
            ),
        ):
            bpy.ops.object.bake(type="NORMAL" if normals else "EMIT", margin=0, use_clear=False)
    finally:
        stage.collection.objects.unlink(obj)
