"""Matching two bodies, and fitting garments along the match."""

import json
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import bmesh
import bpy
import numpy as np
from bpy.types import Object

import digifit_addon
from digifit_addon import api
from digifit_addon.blender import arrays

from . import scenes
from .timing import Row, cycles_seconds, once


def _stranger(body: Object) -> Object:
    """A stouter copy that shares no vertex numbers, faces or UVs with the body, so only its rig and shape can tell."""
    other, mesh = body.copy(), bmesh.new()
    other.data = body.data.copy()
    bpy.context.scene.collection.objects.link(other)
    other.shape_key_clear()
    mesh.from_mesh(other.data)
    bmesh.ops.triangulate(mesh, faces=list(mesh.faces))
    mesh.verts.sort(key=lambda vertex: -vertex.index)
    mesh.to_mesh(other.data)
    while other.data.uv_layers:
        other.data.uv_layers.remove(other.data.uv_layers[0])
    arrays.set_positions(other.data, arrays.positions(other.data) * np.array([1.15, 1.25, 1.05]))
    return other


def _measure(dense: bool) -> tuple[float, list[float], float]:
    """Seconds to match, seconds for each garment, and the process's peak memory in GB."""
    digifit_addon.register()
    body, garments = scenes.character()
    chosen = [garments[name] for name in scenes.FIVE]
    for obj in (body, *chosen) if dense else ():
        scenes.tenfold(obj)
    other = _stranger(body)
    matching = once(lambda: api.match_bodies(body, other))
    fits = [once(lambda garment=garment: api.fit_garment(garment, body, other)) for garment in chosen]  # type: ignore[misc]
    return (
        matching,
        fits,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6),
    )


def _measure_apart(dense: bool) -> tuple[float, list[float], float]:
    """In a new process, which knows no match and whose memory is its own."""
    script = f"import bpy, json, os, {__name__} as m; print(json.dumps(m._measure({dense})), flush=True); os._exit(0)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, text=True, check=True
    )
    matching, fits, peak = json.loads(next(line for line in done.stdout.splitlines() if line.startswith("[")))
    return matching, fits, peak


def refit() -> Iterator[Row]:
    (matching, fits, _), (dense_matching, dense_fits, peak) = map(_measure_apart, (False, True))
    cycles = cycles_seconds()
    yield Row("Match two bodies by shape, against Cycles", matching, cycles, "s", 0.5)
    yield Row("Fit the slowest of five garments, against Cycles", max(fits), cycles, "s", 0.13)
    yield Row("Match ten times the triangles", dense_matching, matching, "s", 12)
    yield Row("Fit five garments of ten times the triangles", sum(dense_fits), sum(fits), "s", 12)
    yield Row("Peak memory of that, against 2 GB", peak, 2, "GB", 1)


WORKS = (refit,)
