"""DigiFit's verbs, for scripts, operators and the command line alike. See docs/api.md.

Call `digifit_addon.register()` first, unless the add-on is enabled. Lengths are in metres.
Input that cannot be used raises DigiFitError, and then nothing has changed.
"""

import os
from collections.abc import Iterable, Mapping
from itertools import combinations
from pathlib import Path

import bpy
from bpy.types import Object

from .core import files, inspection, limits
from .core.errors import DigiFitError
from .core.progress import Progress, Steps, drain
from .export import applied, contact_sheet, models, package
from .scene import (
    baking,
    checking,
    drivers,
    hairline,
    handlers,
    materials,
    realising,
    space,
    stage,
    state,
    upkeep,
    validate,
    wardrobe,
    wiring,
)
from .scene import hair as _hair
from .scene import status as _status
from .scene.baking import BakeResult
from .scene.character import Character, all_layers, layer_key, worn_key
from .scene.checking import CheckResult
from .scene.fingerprint import BAKED, Fingerprints
from .scene.follow import Follower
from .scene.status import Status


def _find(body: Object) -> Character | None:
    validate.an_object(body, "body")
    handlers.repair_if_needed()
    character = Character.find(body)
    if character:
        state.require_readable(body.name, max(body.digifit.version, character.settings.version))
        if not body.digifit.is_body:
            raise DigiFitError(f'"{body.name}" is a garment, not a body.')
    return character


def _character(body: Object) -> Character:
    if character := _find(body):
        return character
    raise DigiFitError(f'"{body.name}" has no garments yet. Add some first.')


def _garments(character: Character, objects: Iterable[Object] | None) -> list[Object]:
    if objects is None:
        return character.garments
    listed = _listed(objects)
    character.require_garments(listed)
    return listed


def _listed(objects: Iterable[Object]) -> list[Object]:
    if isinstance(objects, str) or not isinstance(objects, Iterable):
        raise DigiFitError(f"Garments must be given as a list of objects, not {objects!r}.")
    listed = list(objects)
    for obj in listed:
        validate.an_object(obj, "garment", ("MESH", "CURVES"))
    return listed


def add_garment(body: Object, garment: Object, covers: bool = True) -> None:
    """With covers=False (hair) it is tucked under other things but hides nothing."""
    add_garments(body, [garment], covers)


def add_garments(body: Object, garments: Iterable[Object], covers: bool | None = True) -> None:
    """Add them all, or none if any is refused. With covers=None, all but what looks like hair covers."""
    wardrobe.add_garments(body, _find(body), _listed(garments), covers)
    upkeep.tidy()


def add_body_parts(body: Object, parts: Iterable[Object]) -> None:
    """Make other objects, such as a separate head, part of the body. All garments need a new bake."""
    wardrobe.add_parts(body, _find(body), _listed(parts))


def body_parts(body: Object) -> list[Object]:
    character = Character.find(body)
    return character.parts if character else [body]


def body_of(obj: Object) -> Object | None:
    """The body that a garment, body part or outfit object belongs to."""
    character = Character.find(obj)
    return character.body if character and character.parts else None


def remove_garment(body: Object, garment: Object) -> None:
    """Take a garment out of the wardrobe, leaving it as it was before."""
    _release(_garments(_character(body), [garment]))


def remove_body_part(body: Object, part: Object) -> None:
    character = _character(body)
    if part not in character.parts or len(character.parts) == 1:
        raise DigiFitError(f'"{part.name}" is not an extra part of "{body.name}".')
    _release([part])
    wardrobe.forget_atlas(Character(character.outfit))


def remove(body: Object) -> None:
    """Take DigiFit off a character, leaving its objects and materials as they were."""
    character = _find(body)
    atlas = body.digifit.atlas if state.is_layer(body) else None
    # Layers whose outfit object is gone are known by their atlas.
    layers = filter(state.is_local, all_layers())
    orphans = [obj for obj in layers if not obj.digifit.outfit and obj.digifit.atlas == atlas]
    _release([*(character.members if character else ()), *orphans])


def _release(objects: list[Object]) -> None:
    for obj in objects:
        state.require_local(obj)
    with space.object_mode():
        upkeep.release(objects)
        upkeep.tidy()


def garments(body: Object) -> list[Object]:
    """The wardrobe, innermost first."""
    character = _find(body)
    return character.garments if character else []


def worn(body: Object) -> list[Object]:
    """The outfit, innermost first."""
    character = _find(body)
    return character.worn if character else []


def configure(
    body: Object,
    *,
    method: str | None = None,
    gap: float | None = None,
    slope: float | None = None,
    margin: float | None = None,
    resolution: int | None = None,
) -> None:
    """Change a character's settings. Slope and resolution take effect at the next bake."""
    character = _find(body)
    live: dict[str, float] = {}
    if method is not None:
        live["classic"] = validate.choice("method", method, state.METHODS) == "CLASSIC"
    for name, value in (("gap", gap), ("margin", margin)):
        if value is not None:
            validate.number(name, value, 0, 0.05)
            live[name] = float(value)
    if slope is not None:
        validate.number("slope", slope, 0.1, 5)
    if resolution is not None:
        validate.number("resolution", resolution, limits.MIN_RESOLUTION, limits.MAX_RESOLUTION)
    if not character or slope is not None or resolution is not None:
        validate.layer(body, "body")
    character = character or Character.create(body)
    _require_switchable(character)
    for name, value in live.items():
        state.set_live(character.outfit, name, value)
    if slope is not None:
        character.settings.slope = slope
    if resolution is not None:
        character.settings.resolution = int(resolution)


def configure_garment(
    body: Object, garment: Object, *, rigid: bool | None = None, gap: float | None = None, opacity: str | None = None
) -> None:
    """gap adds to the character's. opacity is AUTO, OPAQUE or SHEER, and takes effect at the next bake."""
    _garments(_character(body), [garment])
    state.require_local(garment)
    if gap is not None:
        validate.number("gap", gap, -0.05, 0.05)
    if opacity is not None:
        garment.digifit.opacity = validate.choice("opacity", opacity, ("AUTO", "OPAQUE", "SHEER"))
    if gap is not None:
        garment.digifit.gap_mm = gap * 1e3
    if rigid is not None:
        garment.digifit.rigid = bool(rigid)


def bake_steps(body: Object, garments: Iterable[Object] | None = None, **options: bool) -> Steps[BakeResult]:
    """`bake` as a generator of progress reports. Closing it early changes nothing."""
    character = _character(body)
    return baking.bake(character, _garments(character, garments), **options)


def bake(
    body: Object, garments: Iterable[Object] | None = None, *, force: bool = False, keep_going: bool = False
) -> BakeResult:
    """Project and bake what is out of date. With keep_going, bad garments are listed, not raised."""
    return drain(bake_steps(body, garments, force=force, keep_going=keep_going))


def project(body: Object, garments: Iterable[Object] | None = None) -> BakeResult:
    """Fill digifit_uv1 and digifit_normal where they are out of date."""
    return drain(bake_steps(body, garments, maps=False))


def rebuild_atlas(body: Object) -> BakeResult:
    """Lay the body out afresh, and bake every garment again."""
    return drain(bake_steps(body, new_atlas=True))


def status(body: Object) -> Status:
    """Each garment's bake state, and what deserves a warning."""
    return _status.compute(_character(body))


def _require_switchable(character: Character) -> None:
    override = character.outfit.override_library
    if character.outfit.library:
        raise DigiFitError(f'"{character.body.name}" is linked. Make a library override of its collection first.')
    if override and override.is_system_override:
        override.is_system_override = False


def wear(body: Object, garments: Iterable[Object], shrink: bool = True, clip: bool = True) -> None:
    """Put on these garments, innermost first, and hide the character's others."""
    character = _character(body)
    chosen = _garments(character, _listed(garments))
    _require_switchable(character)
    character.wear(chosen)
    state.set_live(character.outfit, "shrink", bool(shrink))
    state.set_live(character.outfit, "clip", bool(clip))
    wiring.show(character)
    for obj in (*character.parts, *chosen):
        if state.is_local(obj) and character.is_projected(obj) and not materials.all_patched(obj):
            wiring.wire_layers([obj])
    for garment in chosen:
        if garment.hide_get():
            garment.hide_set(False)


def reorder(body: Object, garments: Iterable[Object]) -> None:
    """Order these garments among themselves, innermost first, without changing what is worn."""
    character = _character(body)
    chosen = _garments(character, _listed(garments))
    _require_switchable(character)
    character.set_order(chosen)


def keyframe_outfit(body: Object, frame: float | None = None) -> None:
    """Keyframe what is worn and its order, at this frame or the current one."""
    character = _character(body)
    _require_switchable(character)
    frame = bpy.context.scene.frame_current if frame is None else frame
    for garment in character.garments:
        for key in (worn_key, layer_key):
            character.outfit.keyframe_insert(drivers.custom(key(garment)), frame=frame, group=garment.name)
    wiring.hold_keys(character)
    wiring.show(character)


def save_outfit(body: Object, name: str) -> None:
    """Remember what is worn, replacing any outfit of that name."""
    character = _character(body)
    if not isinstance(name, str) or not name.strip():
        raise DigiFitError("An outfit needs a name.")
    _require_switchable(character)
    saved = character.settings.saved.get(name) or character.settings.saved.add()
    saved.name, saved.slots = name, " ".join(str(garment.digifit.slot) for garment in character.worn)


def outfits(body: Object) -> dict[str, list[Object]]:
    """The saved outfits, by name."""
    character = _character(body)
    return {saved.name: character.saved_garments(saved) for saved in character.settings.saved}


def _saved_index(character: Character, name: str) -> int:
    if (index := int(character.settings.saved.find(name))) < 0:
        raise DigiFitError(f'"{character.body.name}" has no saved outfit "{name}".')
    return index


def wear_outfit(body: Object, name: str) -> None:
    character = _character(body)
    saved = character.settings.saved[_saved_index(character, name)]
    wear(body, character.saved_garments(saved), character.outfit["shrink"], character.outfit["clip"])


def delete_outfit(body: Object, name: str) -> None:
    character = _character(body)
    index = _saved_index(character, name)
    state.require_local(character.outfit)
    character.settings.saved.remove(index)


def follow_body(body: Object, garment: Object) -> None:
    """Give a garment the body's weights and shape keys, where it has none of its own."""
    character = _character(body)
    _garments(character, [garment])
    with space.object_mode():
        was_baked = Fingerprints(character).state(garment) == BAKED
        project(body, [garment])
        Follower(character).give(garment)
        (bake if was_baked else project)(body, [garment])


def _path(path: str | os.PathLike[str]) -> Path:
    """Blender's // stands for the folder of the open file."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in os.fspath(path):
        raise DigiFitError(f"{path!r} is not a file path.")
    return Path(bpy.path.abspath(os.fspath(path))).absolute()


def mark_hairline(obj: Object, vertex_indices: Iterable[int]) -> None:
    """Make these vertices the hairline of a head, or of hair that was made on another head."""
    hairline.mark(obj, vertex_indices)


def clear_hairline(obj: Object) -> None:
    hairline.clear(obj)


def save_hairline(obj: Object, path: str | os.PathLike[str]) -> None:
    hairline.save(obj, _path(path))


def load_hairline(obj: Object, path: str | os.PathLike[str]) -> None:
    hairline.load(obj, _path(path))


def fit_hair(hair: Object, standard: Object, character: Object, mode: str = "CONFORM") -> Object:
    """A new object: the hair, live on the character's head. mode is CONFORM, OFFSET or SCALP."""
    return _hair.fit(hair, standard, character, mode)


def refit_hair(hair: Object, standard: Object, character: Object, mode: str = "CONFORM") -> Object:
    """As fit_hair, but the result replaces any earlier fit of this hair on this character."""
    fitted = fit_hair(hair, standard, character, mode)
    for old in _hair.earlier_fits(fitted):
        name = old.name
        if wearer := Character.find(old):
            add_garment(wearer.body, fitted, covers=old.digifit.covers)
            wearer.hand_over(old, fitted)
        remove_hair(old)
        fitted.name = name
    return fitted


def remove_hair(fitted: Object) -> None:
    _hair.remove(fitted)


def apply_mirror(obj: Object) -> None:
    """Apply an object's Mirror modifiers, keeping its shape keys, so that each half fits by itself."""
    validate.layer(obj, "mirrored object")
    if not (names := [modifier.name for modifier in obj.modifiers if modifier.type == "MIRROR"]):
        raise DigiFitError(f'"{obj.name}" has no Mirror modifier.')
    with space.object_mode(), stage.open_stage() as opened:
        realising.realise(opened, obj, names, replace=True)
    if (character := Character.find(obj)) and obj.digifit.is_body:
        wardrobe.forget_atlas(character)


def check(body: Object, threshold: float = inspection.DEFAULT_THRESHOLD) -> CheckResult:
    """Measure the pokes and holes that can be seen on the outfit as it stands, in pixels per million."""
    validate.number("threshold", threshold, 0, 1e6)
    return checking.check(_character(body), threshold)


def pairs(body: Object) -> dict[str, list[Object]]:
    """Every two garments as an outfit, in wardrobe order."""
    return {f"{inner.name} + {outer.name}": [inner, outer] for inner, outer in combinations(garments(body), 2)}


def check_outfits_steps(
    body: Object, named: Mapping[str, Iterable[Object]], threshold: float = inspection.DEFAULT_THRESHOLD
) -> Steps[dict[str, CheckResult]]:
    """Check each of these outfits, such as `outfits(body)` or `pairs(body)`, then dress as before."""
    character, results = _character(body), {}
    order, was_worn, switches = character.garments, character.worn, [character.outfit[k] for k in ("shrink", "clip")]
    try:
        for number, (title, outfit) in enumerate(named.items()):
            yield Progress(number / len(named), "Checking", title)
            wear(body, outfit, *switches)
            results[title] = check(body, threshold)
    finally:
        reorder(body, order)
        wear(body, was_worn, *switches)
    return results


def check_outfits(
    body: Object, named: Mapping[str, Iterable[Object]], threshold: float = inspection.DEFAULT_THRESHOLD
) -> dict[str, CheckResult]:
    return drain(check_outfits_steps(body, named, threshold))


def write_contact_sheet(body: Object, results: Mapping[str, CheckResult], path: str | os.PathLike[str]) -> None:
    files.write(_path(path), contact_sheet.render(body.name, results).encode())


def apply(body: Object) -> list[Object]:
    """Plain copies of the outfit, body first, in a new collection. The originals stay as they are."""
    return applied.apply(_character(body))


def export_applied(body: Object, path: str | os.PathLike[str]) -> None:
    """Write the applied outfit as a .glb or .fbx file."""
    target = _path(path)
    kind = validate.choice(f'The ending of "{target.name}"', target.suffix[1:], models.FORMATS)
    applied.export(_character(body), target, kind)


def export_wardrobe_steps(body: Object, folder: str | os.PathLike[str], file_format: str = "GLB") -> Steps[Path]:
    return package.export(_character(body), _path(folder), validate.choice("format", file_format, models.FORMATS))


def export_wardrobe(body: Object, folder: str | os.PathLike[str], file_format: str = "GLB") -> Path:
    """Write a package for engines that swap clothes at run time. Returns the manifest's path."""
    return drain(export_wardrobe_steps(body, folder, file_format))
