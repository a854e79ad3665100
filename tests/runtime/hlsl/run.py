"""run.py JOB ANSWER: the worst error of conformance.hlsl in each case, on OpenGL, for each term that is broken."""

import json
import sys
from pathlib import Path

import moderngl
import numpy as np

ROLES, SLOTS, FIRST_TEXTURE = ("GARMENT", "BODY", "HAIR"), 4, 5
job = json.loads(Path(sys.argv[1]).read_bytes())
context = moderngl.create_context(430, standalone=True, backend="egl")
shader, variants = context.compute_shader(job["shader"]), job["terms"] + 1


def bind(number, values):
    buffer = context.buffer(np.asarray(values, "f4").tobytes())
    buffer.bind_to_storage_buffer(number)
    return buffer


def bind_maps(layers):
    assert len(layers) <= SLOTS + 1
    for kind, name in enumerate(("mask", "normal_map", "drape")):
        for slot, image in enumerate(layer[name] for layer in layers[1:]):
            if image:
                texels = (np.array(image["bytes"]) / 255).astype("f4").tobytes()
                texture = context.texture((image["width"], image["height"]), 3, texels, dtype="f4")
                texture.repeat_x = texture.repeat_y = False
                texture.use(FIRST_TEXTURE + SLOTS * kind + slot)


def dispatch(layer):
    """(variants, vertices, 4). Other points need only the columns that they have."""
    points, count = np.zeros((len(layer["height"]), 40)), len(layer["twin"])
    vectors = np.hstack([np.reshape(layer[name], (count, -1, 3)) for name in ("frames", "way", "retreat")])
    points[:count, :20] = np.pad(vectors, ((0, 0), (0, 0), (0, 1))).reshape(count, -1)
    points[:, 20:24] = np.c_[np.reshape(layer["uv"], (-1, 2)), layer["height"], layer["beneath"]]
    points[:count, 24:29] = np.transpose([layer[name] for name in ("extra", "web", "keep", "hide", "outside")])
    if "offset" in layer:
        points[:, 29], points[:count, 32:] = layer["offset"], np.reshape(layer["slides"], (-1, 8))
    bind(2, points)
    results = bind(3, np.zeros((variants, count, 4)))
    shader.run(count, variants)
    context.memory_barrier()
    return np.frombuffer(results.read(), "f4").reshape(variants, count, 4)


def errors(settings, layers):
    bind_maps(layers)
    flags = ("rigid", "mask", "drape")
    bind(1, [(settings["gap"] + g["gap"], g["firmness"], *(bool(g[name]) for name in flags)) for g in layers])
    for place, layer in enumerate(layers):
        role = ROLES.index(layer["role"])
        bind(0, [place, len(layers), role, settings["classic"], settings["margin"], len(layer["twin"])])
        found = dispatch(layer)
        # A shader that is not to shrink or clip leaves out that call.
        if settings["shrink"] and not layer["rigid"]:
            yield np.abs(found[..., :3].reshape(variants, -1) - layer["expected"]["offsets"]).max(1)
        if settings["clip"] and any(other["mask"] for other in layers[place + 1 :]):
            yield np.abs(found[..., 3] - layer["expected"]["clip"]).max(1)


worst = [np.max([*errors(case["settings"], case["layers"])], axis=0) for case in job["cases"]]
Path(sys.argv[2]).write_text(json.dumps(np.nan_to_num(worst, nan=1).T.tolist()))
