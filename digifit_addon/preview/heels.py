"""While a heeled shoe is worn, constraints tip the feet and raise the root bones. Poses and actions are not touched."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Constraint, Object, PoseBone
from mathutils import Euler, Quaternion, Vector

from ..blender import drivers
from ..store import state
from ..store.character import Character, all_layers, worn_key
from ..store.records import stored
from . import modifiers, visibility
from .nodes.seen import IN_RENDERS

# A custom property of a shoe. "feet" lists bones, each with its side and its own axis to turn about. "up" is a metre
# upwards in the rig's space, "angle" the shoe's own, "rises" the metres for each degree, "high" whether it is a heel.
RECORD, VERSION = "digifit_heel", 1
TIP, RAISE = "DigiFit Heel", "DigiFit Heel Rise"
_KEPT = " Applied"  # ends the name of a constraint that serves an applied copy
_RIVALS = 55  # all that a driver's expression has room for
_TURNING = {"COPY_TRANSFORMS", "COPY_ROTATION", "ARMATURE"}
_CARRYING = {"COPY_TRANSFORMS", "COPY_LOCATION", "ARMATURE", "CHILD_OF"}


class Stance(NamedTuple):
    """What one shoe does to a rig."""

    rig: Object
    turns: dict[str, Quaternion]  # by bone, about its own axes
    rise: Vector  # in the rig's space


def is_wanted(shoe: Object) -> bool:
    return RECORD in shoe and (stored(shoe).heel_choice or bool(shoe[RECORD]["high"])) > 0


def is_measured(shoe: Object) -> bool:
    rig = _rig(Character(stored(shoe).outfit)) if RECORD in shoe and stored(shoe).outfit else None
    return bool(rig) and all(foot["bone"] in rig.data.bones for foot in shoe[RECORD]["feet"])


def angle(shoe: Object) -> float:
    """In degrees."""
    if stored(shoe).heel_degrees >= 0:
        return stored(shoe).heel_degrees
    return float(shoe[RECORD]["angle"]) if RECORD in shoe else 0.0


def rise(shoe: Object) -> float:
    """In metres."""
    rises = list(shoe[RECORD]["rises"])
    return float(np.interp(angle(shoe), range(len(rises)), rises))


def _highest_first(garments: list[Object]) -> list[Object]:
    return sorted(filter(is_wanted, garments), key=lambda shoe: (-rise(shoe), stored(shoe).slot))


def _ours(rig: Object) -> Iterator[tuple[PoseBone, Constraint]]:
    for bone in rig.pose.bones if rig.pose else ():
        yield from [(bone, constraint) for constraint in bone.constraints if constraint.name.startswith(TIP)]


def _of(rig: Object, shoe: Object) -> list[tuple[PoseBone, Constraint]]:
    names = [f"{kind} {stored(shoe).slot}" for kind in (TIP, RAISE)]
    return [(bone, c) for bone, c in _ours(rig) if c.name in names and c.target == stored(shoe).outfit]


def stance(character: Character, shoe: Object) -> Stance | None:
    """From the constraints, which keep up with renamed bones."""
    rig = _rig(character)
    found = _of(rig, shoe) if rig and is_wanted(shoe) else []
    tips = {bone: constraint for bone, constraint in found if constraint.map_to == "ROTATION"}
    turns = {
        bone.name: Euler([getattr(constraint, f"to_min_{axis}_rot") for axis in "xyz"]).to_quaternion()
        for bone, constraint in tips.items()
        if not tips.keys() & bone.parent_recursive
    }
    return Stance(rig, turns, Vector(shoe[RECORD]["up"]) * rise(shoe)) if turns else None


def worn_shoe(character: Character) -> Object | None:
    """Of several heels, the highest counts."""
    return next(iter(_highest_first(visibility.rendered(character))), None)


def worn_stance(character: Character) -> Stance | None:
    shoe = worn_shoe(character)
    return stance(character, shoe) if shoe else None


def _rig(character: Character) -> Object | None:
    return next(filter(None, map(modifiers.rig_of, character.parts)), None)


def _is_led(bone: PoseBone, kinds: set[str]) -> bool:
    """Whether a constraint of the artist's overrules what it gets from its parent."""
    ties = (c for c in bone.constraints if c.type in kinds and c.enabled and c.influence > 0.5)
    return any(
        tie.target == bone.id_data for c in ties if c.owner_space != "LOCAL" for tie in getattr(c, "targets", [c])
    )


def _settings(rig: Object, shoe: Object) -> Iterator[tuple[PoseBone, str, dict[str, object]]]:
    """A Transformation constraint whose ranges are empty gives their lower ends, wherever its target is."""

    def constant(values: Vector, ending: str = "") -> dict[str, object]:
        return {f"to_{end}_{axis}{ending}": values[k] for end in ("min", "max") for k, axis in enumerate("xyz")}

    bones, slot = rig.pose.bones, stored(shoe).slot
    feet = {bones[foot["bone"]]: Vector(foot["axis"]) for foot in shoe[RECORD]["feet"]}
    for bone, axis in feet.items():
        if bone.parent not in feet or _is_led(bone, _TURNING):
            turn = constant(Vector(Quaternion(axis, np.radians(angle(shoe))).to_euler()), "_rot")
            more = {"map_to": "ROTATION", "to_euler_order": "XYZ", "mix_mode_rot": "AFTER", "owner_space": "LOCAL"}
            yield bone, f"{TIP} {slot}", turn | more
    for bone in bones:
        if not (bone.parent or _is_led(bone, _CARRYING)):
            yield bone, f"{RAISE} {slot}", constant(Vector(shoe[RECORD]["up"]) * rise(shoe)) | {"owner_space": "POSE"}


def _put(owner: object, values: Mapping[str, object]) -> None:
    for name, value in values.items():
        if getattr(owner, name) != value:
            setattr(owner, name, value)


def _drive(constraint: Constraint, shoe: Object, higher: list[Object]) -> None:
    """On while the shoe is worn and seen, unless a higher one is worn."""
    outfit, rivals = stored(shoe).outfit, {f"r{number}": worn_key(each) for number, each in enumerate(higher[:_RIVALS])}
    keys = {"worn": worn_key(shoe), "hidden": visibility.hidden_key(shoe), **rivals}
    paths = {name: drivers.custom(key) for name, key in keys.items()}
    curve = drivers.find(constraint.id_data, constraint.path_from_id("influence"))
    if not curve or [(t.id, t.data_path) for t in drivers.targets(curve)] != [(outfit, p) for p in paths.values()]:
        seen = f"fmod(hidden, {2 * IN_RENDERS}) < {IN_RENDERS}"
        drivers.drive(constraint, "influence", outfit, f"worn and {seen} and not {'+'.join(rivals) or 0}", **paths)


def _remove(bone: PoseBone, constraint: Constraint) -> None:
    drivers.remove(bone.id_data, constraint.path_from_id("influence"))
    bone.constraints.remove(constraint)


def wire_all() -> None:
    """Safe to repeat. Constraints of shoes and characters that are gone are removed."""
    shoes = [obj for obj in all_layers() if RECORD in obj and stored(obj).outfit and obj.users]
    characters = [*map(Character, dict.fromkeys(stored(shoe).outfit for shoe in shoes))]
    for rig in [obj for obj in bpy.data.objects if obj.type == "ARMATURE" and obj.pose and state.is_local(obj)]:
        wanted = [c for _, c in _ours(rig) if c.name.endswith(_KEPT) and c.target]
        for character in [each for each in characters if _rig(each) == rig and not wanted][:1]:
            order = _highest_first([shoe for shoe in shoes if stored(shoe).outfit == character.outfit])
            for place, shoe in enumerate(order):
                wanted += (own := _install(rig, shoe))
                for constraint in own:
                    _drive(constraint, shoe, order[:place])
        for bone, constraint in _ours(rig):
            if constraint not in wanted:
                _remove(bone, constraint)


def _install(rig: Object, shoe: Object) -> list[Constraint]:
    if not is_measured(shoe):  # a bone was renamed since the bake
        return [constraint for _, constraint in _of(rig, shoe)]
    made = []
    for bone, name, values in _settings(rig, shoe):
        made.append(constraint := bone.constraints.get(name) or bone.constraints.new("TRANSFORM"))
        _put(constraint, {"name": name, "target": stored(shoe).outfit, "show_expanded": False, **values})
    return made


def take_off(rig: Object) -> None:
    """For a copy of a rig."""
    for bone, constraint in _ours(rig):
        _remove(bone, constraint)


def keep(character: Character, copy: Object) -> None:
    """Leave the rig on the heels that are worn, for as long as this applied copy exists."""
    shoe, rig = worn_shoe(character), _rig(character)
    for _, constraint in _of(rig, shoe) if shoe and rig and state.is_local(rig) else ():
        drivers.remove(rig, constraint.path_from_id("influence"))
        _put(constraint, {"name": constraint.name + _KEPT, "target": copy, "influence": 1.0})
