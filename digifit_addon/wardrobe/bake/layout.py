"""Which atlas a body gets: its own UVs, the stored layout or a new one."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Mesh

from ...blender import arrays
from ...engine.bake.projecting import joined
from ...engine.skin import Skin
from ...errors import DigiFitError
from ...geometry import atlas
from ...geometry.mesh import Array
from ...store import marks, state
from ...store.character import Character
from ...store.records import stored
from ..read.reading import Rest

UNIQUE_ENOUGH = 0.004  # the share of skin that may lack its own place in the artist's UVs


def stored_skin(parts: Sequence[Rest]) -> Skin:
    return Skin.of(*joined(parts), triangle_uvs(parts, stored_atlas(parts, False)[0]))


def has_atlas(character: Character) -> bool:
    if not stored(character.body).atlas:
        return False
    for part in character.parts:
        if state.UV_MAP not in part.data.uv_layers:
            raise DigiFitError(
                '"{}" has lost its UV map {}, which every mask depends on. Use Rebuild Atlas.', part.name, state.UV_MAP
            )
    return True


def fits(parts: Sequence[Rest]) -> bool:
    """False if the stored atlas has no place for a mirrored half, or was made for other halves than these."""
    held = [part for part in parts if part.mirrored or marks.is_mirrored(part.obj.data)]
    return all(marks.is_mirrored(p.obj.data) and len(marks.read_uv(p.obj.data)) == p.corners for p in held)


def triangle_uvs(parts: Sequence[Rest], layout: Sequence[Array]) -> Array:
    return np.concatenate([uv[part.loops] for part, uv in zip(parts, layout, strict=True)])


def _modelled(parts: Sequence[Rest]) -> Array:
    """The triangles that are not copies, which share their UVs."""
    return np.concatenate([part.triangles[:, 0] < part.count for part in parts])


def _faults(parts: Sequence[Rest], layout: Sequence[Array]) -> float:
    points, triangles = joined(parts)
    rows = _modelled(parts)
    return atlas.faulty_share(points, triangles[rows], triangle_uvs(parts, layout)[rows])


def stored_atlas(parts: Sequence[Rest], inspect: bool) -> tuple[list[Array], float]:
    layout = [np.nan_to_num(marks.read_uv(part.obj.data)) for part in parts]
    return layout, _faults(parts, layout) if inspect else 0.0


def new_atlas(parts: Sequence[Rest]) -> tuple[list[Array], float]:
    """UVs for each corner of each part: the artist's own if they will do."""
    own = [artists_uv_map(part.obj.data) for part in parts]
    if all(own) and not any(part.mirrored for part in parts):
        layout = [arrays.read(part.obj.data, name) for part, name in zip(parts, own, strict=True)]
        if (faults := _faults(parts, layout)) <= UNIQUE_ENOUGH:
            return layout, faults
    points, triangles = joined(parts)
    rows = _modelled(parts)
    starts = np.cumsum([0, *(part.corners for part in parts)])
    faces = np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=False)])
    loops = np.concatenate([part.loops + start for part, start in zip(parts, starts, strict=False)])
    uv = np.zeros((starts[-1], 2), np.float32)
    uv[loops[rows]] = atlas.generate(points, triangles[rows], faces[rows])
    return np.split(uv, starts[1:-1]), 0.0


def artists_uv_map(mesh: Mesh) -> str:
    """The name of the UV map that renders, or "" if the artist made none."""
    maps = [layer for layer in mesh.uv_layers if layer.name != state.UV_MAP]
    return str(next((layer for layer in maps if layer.active_render), maps[0]).name) if maps else ""
