"""Project and bake: read everything, compute everything, and only then write."""

import uuid
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, field

import numpy as np
from bpy.types import Image, Mesh, Object

from ..blender import arrays, images, space
from ..blender.projector import Projector
from ..blender.stage import open_stage
from ..core import atlas
from ..core.digest import digest
from ..core.errors import DigiFitError
from ..core.fields import FineSkin
from ..core.geometry import Array, unit
from ..core.maps import Maps, Painter
from ..core.progress import Progress, Steps
from ..core.skin import Skin
from ..preview import upkeep, wiring
from ..read import validate
from ..read.reading import Reader, Rest, nearest_to_body
from ..read.rig import Joints
from ..store import marks, migrations, state
from ..store.character import Character, all_layers
from ..store.records import stored
from . import marking, projection
from .fingerprint import BAKED, Fingerprints
from .projection import Projection

UNIQUE_ENOUGH = 0.004  # the share of skin that may lack its own place in the artist's UVs


@dataclass
class BakeResult:
    """Garments by name."""

    baked: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


@dataclass
class _Done:
    projection: Projection
    maps: Future[Maps] | None


def bake(
    character: Character,
    garments: Sequence[Object],
    *,
    maps: bool = True,
    force: bool = False,
    new_atlas: bool = False,
    keep_going: bool = False,
) -> Steps[BakeResult]:
    result = BakeResult()
    done: list[_Done] = []

    def refuse(garment: Object, error: DigiFitError) -> None:
        if not keep_going:
            raise error
        result.failed[garment.name] = str(error)

    def is_current(garment: Object, prints: Fingerprints) -> bool:
        if current := not force and (prints.state(garment) == BAKED if maps else prints.is_projected(garment)):
            result.unchanged.append(garment.name)
        return current

    with space.object_mode():
        migrations.migrate()  # of meshes that were in Edit Mode until now
        for part in character.parts:
            validate.layer(part, "body")
        force, new_atlas = force or new_atlas, new_atlas or not _has_atlas(character)
        prints, todo = Fingerprints(character), []
        for garment in garments:
            try:
                validate.layer(garment, "garment")
            except DigiFitError as error:
                refuse(garment, error)
                continue
            if new_atlas or not is_current(garment, prints):
                todo.append(garment)
        body_current = not new_atlas and all(map(prints.is_projected, character.parts))
        if body_current and not todo:
            upkeep.tidy()
            return result

        yield Progress(0.0, "Reading", character.body.name)
        with open_stage() as stage, ExitStack() as stack:
            reader = Reader(stage, character.body)
            parts = [reader.read(part, as_body=True) for part in character.parts]
            points, triangles = projection.joined(parts)
            rests = []
            for garment in todo:
                try:
                    rest = reader.read(garment)
                    nearest_to_body(rest, points, character.body.name)
                    rests.append(rest)
                except DigiFitError as error:
                    refuse(garment, error)

            yield Progress(0.02, "Preparing", character.body.name)
            layout, faults = _new_atlas(parts) if new_atlas else _stored_atlas(parts, not body_current)
            if new_atlas:  # an appended garment may have been baked for just this one
                prints = Fingerprints(character, prints.shapes, layout)
                rests = [rest for rest in rests if not is_current(rest.obj, prints)]
            skin = Skin.of(points, triangles, _triangle_uvs(parts, layout))
            body = None if body_current else projection.of_body(stage, skin, parts)
            projector, painter, joints = Projector(skin), None, Joints.of(parts, reader.from_world)
            thread = stack.enter_context(ThreadPoolExecutor(1))
            for number, rest in enumerate(rests):
                yield Progress((number + 1) / (len(rests) + 1), "Baking" if maps else "Projecting", rest.obj.name)
                projected, painted = projection.of_garment(stage, projector, rest), None
                if maps and stored(rest.obj).covers:
                    if painter is None:
                        target = stack.enter_context(stage.target(skin.points, skin.triangles))
                        painter = Painter(FineSkin(skin, stage, target), character.settings.resolution)
                    fields = painter.fine.measure(
                        projection.cloth_of(stage, rest, projected, joints), character.settings.slope
                    )
                    wait([item.maps for item in done[-3:-2] if item.maps])  # bounds what is waiting to be drawn
                    painted = thread.submit(painter.paint, fields)
                done.append(_Done(projected, painted))

        drawn = {item.projection.rests[0].obj: item.maps.result() for item in done if item.maps}
        _write(
            character,
            layout if new_atlas else None,
            [*filter(None, [body]), *(item.projection for item in done)],
            drawn,
        )
        if body:
            character.settings.atlas_faults = faults
    result.baked = [rest.obj.name for rest in rests]
    return result


def stored_skin(parts: Sequence[Rest]) -> Skin:
    return Skin.of(*projection.joined(parts), _triangle_uvs(parts, _stored_atlas(parts, False)[0]))


def kept_maps() -> dict[str, Maps]:
    """Every garment's maps in the open file, by fingerprint."""
    return {
        data.baked: Maps(images.contents(data.mask), images.contents(data.normal_map), tuple(data.bounds))
        for data in (stored(obj) for obj in all_layers())
        if images.is_present(data.mask) and images.is_present(data.normal_map)
    }


def reuse_maps(character: Character, garments: Sequence[Object], kept: dict[str, Maps]) -> None:
    """Give projected garments the maps that another file holds for just such a garment and body."""
    prints = Fingerprints(character)
    for garment in garments:
        if prints.is_projected(garment) and prints.state(garment) != BAKED and prints.maps(garment) in kept:
            _give_maps(garment, _pack(kept[prints.maps(garment)]), prints)
    upkeep.tidy()


def _pack(maps: Maps) -> tuple[Image, Image, tuple[float, ...]]:
    return _image(maps.mask), _image(maps.normal), maps.bounds


def _image(png: bytes) -> Image:
    image = images.pack(state.UNNAMED, png)
    image[state.HELPER] = uuid.uuid4().hex  # tells it from the image it replaces
    return image


def _give_maps(garment: Object, packed: tuple[Image, Image, Sequence[float]], prints: Fingerprints) -> None:
    stored(garment).mask, stored(garment).normal_map, stored(garment).bounds = packed
    stored(garment).baked = prints.maps(garment)


def _has_atlas(character: Character) -> bool:
    if not stored(character.body).atlas:
        return False
    for part in character.parts:
        if state.UV_MAP not in part.data.uv_layers:
            raise DigiFitError(
                '"{}" has lost its UV map {}, which every mask depends on. Use Rebuild Atlas.', part.name, state.UV_MAP
            )
    return True


def _triangle_uvs(parts: Sequence[Rest], layout: Sequence[Array]) -> Array:
    return np.concatenate([uv[part.loops] for part, uv in zip(parts, layout, strict=True)])


def _modelled(parts: Sequence[Rest]) -> Array:
    """The triangles that are not a Mirror modifier's copies."""
    return np.concatenate([part.triangles[:, 0] < part.count for part in parts])


def _faults(parts: Sequence[Rest], layout: Sequence[Array]) -> float:
    points, triangles = projection.joined(parts)
    rows = _modelled(parts)
    return atlas.faulty_share(points, triangles[rows], _triangle_uvs(parts, layout)[rows])


def _stored_atlas(parts: Sequence[Rest], inspect: bool) -> tuple[list[Array], float]:
    layout = [np.nan_to_num(arrays.read(part.obj.data, state.UV_MAP)) for part in parts]
    return layout, _faults(parts, layout) if inspect else 0.0


def _new_atlas(parts: Sequence[Rest]) -> tuple[list[Array], float]:
    """UVs for each corner of each part: the artist's own if they will do."""
    own = [artists_uv_map(part.obj.data) for part in parts]
    if all(own):
        layout = [arrays.read(part.obj.data, name) for part, name in zip(parts, own, strict=True)]
        if (faults := _faults(parts, layout)) <= UNIQUE_ENOUGH:
            return layout, faults
    points, triangles = projection.joined(parts)
    rows = _modelled(parts)
    starts = np.cumsum([0, *(len(part.obj.data.loops) for part in parts)])
    faces = np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=False)])
    loops = np.concatenate([part.loops + start for part, start in zip(parts, starts, strict=False)])
    uv = np.zeros((starts[-1], 2), np.float32)
    uv[loops[rows]] = atlas.generate(points, triangles[rows], faces[rows])
    return np.split(uv, starts[1:-1]), 0.0


def artists_uv_map(mesh: Mesh) -> str:
    """The name of the UV map that renders, or "" if the artist made none."""
    maps = [layer for layer in mesh.uv_layers if layer.name != state.UV_MAP]
    return str(next((layer for layer in maps if layer.active_render), maps[0]).name) if maps else ""


def _write(
    character: Character, layout: Sequence[Array] | None, projections: list[Projection], drawn: dict[Object, Maps]
) -> None:
    # New data first: if any of it cannot be made, the old bake is still in place.
    try:
        holders = [wiring.new_helper(state.UNNAMED, projected.to_mesh(state.UNNAMED)) for projected in projections]
        packed = {garment: _pack(maps) for garment, maps in drawn.items()}

        if layout:
            for part, uv in zip(character.parts, layout, strict=True):
                marks.write_uv(part.data, uv)
                stored(part).atlas = digest(layout)
        prints = Fingerprints(character)
        for projected, holder in zip(projections, holders, strict=True):
            first = 0
            for rest in projected.rests:
                data = stored(rest.obj)
                if not data.is_body:
                    if rest.obj.type == "MESH":
                        normals = unit(projected.normals[: rest.count] @ rest.matrix[:3, :3])
                        marking.mark(rest.obj.data, projected.on_points["uv"], normals)
                    if data.atlas != stored(character.body).atlas:
                        upkeep.forget_maps(rest.obj)
                    data.atlas = stored(character.body).atlas
                data.projection, data.first_point, data.vertices = holder, first, rest.count
                data.version, data.sag, data.projected = state.FORMAT, projected.sag, prints.projection(rest.obj)
                first += len(rest.points)
        for garment, pair in packed.items():
            _give_maps(garment, pair, prints)
    finally:
        upkeep.tidy()
