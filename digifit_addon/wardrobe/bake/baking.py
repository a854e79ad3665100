"""Project and bake: read everything, compute everything, and only then write."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from bpy.types import Object

from ...blender import space
from ...blender.bvh import Bvh
from ...blender.stage import Stage, open_stage
from ...engine.bake.baker import Baker, Rig
from ...engine.bake.projecting import joined
from ...engine.bake.projector import Projector
from ...engine.skin import Skin
from ...engine.survey import surveyed
from ...errors import DigiFitError
from ...geometry.mesh import Array
from ...preview import upkeep
from ...progress import Progress, Steps
from ...store import bakes, migrations, proxies
from ...store.character import Character
from ...store.records import stored
from ..read import validate
from ..read.reading import Reader, Rest, nearest_to_body
from ..read.rig import Joints
from . import layout, skinning, writing
from .fingerprint import BAKE_FORMAT, BAKED, Fingerprints, bake_format
from .morphs import Morphs
from .writing import Baked


@dataclass
class BakeResult:
    """Garments by name."""

    baked: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


def bake(
    character: Character,
    garments: Sequence[Object],
    write: Callable[..., None] = writing.write,
    /,
    *,
    maps: bool = True,
    force: bool = False,
    new_atlas: bool = False,
    keep_going: bool = False,
) -> Steps[BakeResult]:
    result = BakeResult()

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
        force, new_atlas = force or new_atlas, new_atlas or not layout.has_atlas(character)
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
            _find_loose_cloth(character, [garment for garment in garments if garment.name in result.unchanged])
            upkeep.tidy()
            return result

        yield Progress(0.0, "Reading", character.body.name)
        with open_stage() as stage:
            reader = Reader(stage, character.body)
            parts = [*map(reader.layer, character.parts)]
            new_atlas = new_atlas or not layout.fits(parts)
            points, rests = joined(parts)[0], []
            for garment in todo:
                try:
                    rest = reader.layer(garment)
                    nearest_to_body(rest, points, character.body.name)
                    rests.append(rest)
                except DigiFitError as error:
                    refuse(garment, error)

            yield Progress(0.02, "Preparing", character.body.name)
            uvs, faults = layout.new_atlas(parts) if new_atlas else layout.stored_atlas(parts, not body_current)
            if new_atlas:  # an appended garment may have been baked for just this one
                prints = Fingerprints(character, prints.shapes, uvs)
                rests = [rest for rest in rests if not is_current(rest.obj, prints)]
            done = []
            with _baker(stage, character, parts, layout.triangle_uvs(parts, uvs), reader) as (baker, joints):
                # An older projection of the body cannot be tucked under new cloth.
                if not body_current or bake_format(character.body) < BAKE_FORMAT:
                    done.append(Baked(parts, baker.body(parts)))
                morphs = Morphs(parts)
                baked = baker.garments((skinning.garment(stage, joints, rest) for rest in rests), maps)
                for number, rest in enumerate(rests, start=1):
                    yield Progress(number / (len(rests) + 1), "Baking" if maps else "Projecting", rest.obj.name)
                    made = next(baked)
                    made.rises = morphs.rises(stage, rest, made.projection)
                    done.append(Baked([rest], made))
                next(baked, None)  # draws the last maps

        write(character, uvs if new_atlas else None, done)
        if not body_current:
            character.settings.atlas_faults = faults
        if _find_loose_cloth(character, [garment for garment in garments if garment.name in result.unchanged]):
            upkeep.tidy()
    result.baked = [rest.obj.name for rest in rests]
    return result


@contextmanager
def _baker(
    stage: Stage, character: Character, parts: Sequence[Rest], uv: Array, reader: Reader
) -> Iterator[tuple[Baker, Joints | None]]:
    skin, joints, settings = Skin.of(*joined(parts), uv), Joints.of(parts, reader.from_world), character.settings
    rig = Rig(joints.heads, joints.body, reader.up, lambda: skinning.body(stage, joints, parts)) if joints else None
    with surveyed(stage, skin.points, skin.triangles) as survey:
        yield Baker(Projector(skin, Bvh), stage, survey, rig, settings.resolution, settings.slope), joints


def _find_loose_cloth(character: Character, unchanged: Sequence[Object]) -> bool:
    """Bakes of format 1 stay good, but have no proxy. The next bake adds it. False if there are none."""
    older = [g for g in unchanged if bake_format(g) == 1 and bakes.PROXY not in stored(g).projection]
    if not older:
        return False
    with open_stage() as stage:
        reader = Reader(stage, character.body)
        parts = [reader.read(part, as_body=True) for part in character.parts]
        uv = layout.triangle_uvs(parts, layout.stored_atlas(parts, False)[0])
        with _baker(stage, character, parts, uv, reader) as (baker, joints):
            for rest in map(reader.read, older):
                skinned = skinning.garment(stage, joints, rest).skinned
                proxy = skinned and baker.planner.plan(skinned)
                stored(rest.obj).projection[bakes.PROXY] = proxies.to_mesh(proxy, rest.matrix) if proxy else 0
    return True
