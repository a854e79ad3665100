"""Project and bake: read everything, compute everything, and only then write."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from bpy.types import Object

from ...blender import space
from ...blender.stage import open_stage
from ...errors import DigiFitError
from ...preview import pushing, upkeep
from ...progress import Progress, Steps
from ...store import migrations
from ...store.character import Character
from ...store.records import stored
from ..read import validate
from ..read.reading import Reader, nearest_to_body
from ..read.rig import Drifts, Joints
from . import layout, projection, writing
from .computing import Inputs, Piece, compute
from .fingerprint import BAKE_FORMAT, BAKED, Fingerprints, bake_format
from .loose import Finder
from .morphs import Morphs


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
            parts = [reader.read(part, as_body=True) for part in character.parts]
            points, rests = projection.joined(parts)[0], []
            for garment in todo:
                try:
                    rest = reader.read(garment)
                    nearest_to_body(rest, points, character.body.name)
                    rests.append(rest)
                except DigiFitError as error:
                    refuse(garment, error)

            yield Progress(0.02, "Preparing", character.body.name)
            uvs, faults = layout.new_atlas(parts) if new_atlas else layout.stored_atlas(parts, not body_current)
            if new_atlas:  # an appended garment may have been baked for just this one
                prints = Fingerprints(character, prints.shapes, uvs)
                rests = [rest for rest in rests if not is_current(rest.obj, prints)]
            drifts = Drifts(Joints.of(parts, reader.from_world), rests)
            inputs = Inputs(
                parts,
                layout.triangle_uvs(parts, uvs),
                # An older projection of the body cannot be tucked under new cloth.
                not body_current or bake_format(character.body) < BAKE_FORMAT,
                [
                    Piece(rest.obj.name, rest, stored(rest.obj).covers, maps and stored(rest.obj).covers)
                    for rest in rests
                ],
                drifts,
                Finder(stage, parts, rests, drifts, reader.up),
                character.settings.resolution,
                character.settings.slope,
            )
            done = yield from compute(stage, inputs, "Baking" if maps else "Projecting")
            morphs = Morphs(parts)
            for projected, _ in done[len(done) - len(rests) :]:
                projected.rises = morphs.rises(stage, projected)

        drawn = {projected.rests[0].obj: made for projected, made in done if made}
        write(character, uvs if new_atlas else None, [projected for projected, _ in done], drawn)
        if not body_current:
            character.settings.atlas_faults = faults
        if _find_loose_cloth(character, [garment for garment in garments if garment.name in result.unchanged]):
            upkeep.tidy()
    result.baked = [rest.obj.name for rest in rests]
    return result


def _find_loose_cloth(character: Character, unchanged: Sequence[Object]) -> bool:
    """Bakes of format 1 stay good, but have no proxy. The next bake adds it. False if there are none."""
    older = [g for g in unchanged if bake_format(g) == 1 and pushing.PROXY not in stored(g).projection]
    if not older:
        return False
    with open_stage() as stage:
        reader = Reader(stage, character.body)
        parts, rests = [reader.read(part, as_body=True) for part in character.parts], [*map(reader.read, older)]
        finder = Finder(stage, parts, rests, Drifts(Joints.of(parts, reader.from_world), rests), reader.up)
        skin = layout.stored_skin(parts)
        with stage.target(skin.points, skin.triangles) as body:
            proxies = [finder.proxy(number, skin, body) for number in range(len(rests))]
    for garment, proxy in zip(older, proxies, strict=True):
        stored(garment).projection[pushing.PROXY] = proxy.to_mesh() if proxy else 0
    return True
