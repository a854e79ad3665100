"""Gives loose garments the push: its modifier, and the two hidden objects that feed it."""

import numpy as np
from bpy.types import Object

from ..blender import arrays, compat, drivers, shape_keys
from ..store import proxies
from ..store.bakes import proxy_of
from ..store.character import Character, worn_key
from ..store.helpers import new_helper
from ..store.records import stored
from . import modifiers, stand_ins
from .nodes import push
from .nodes.layer import PUSH


def is_possible(garment: Object) -> bool:
    data = stored(garment)
    return bool(proxy_of(garment) and data.covers and not data.rigid and modifiers.can_push(garment))


def is_wanted(garment: Object) -> bool:
    choice, proxy = stored(garment).push_choice, proxy_of(garment)
    return choice > 0 if choice else bool(proxy and proxy[proxies.NEEDED])


def is_on(garment: Object) -> bool:
    return is_wanted(garment) and is_possible(garment)


def has_loose_cloth(garment: Object) -> bool:
    """Whether limbs push it. Baggy cloth is only squeezed, whatever lies beneath."""
    return is_on(garment) and not proxies.is_baggy(proxy_of(garment))


def wire(character: Character, garment: Object, row: int) -> None:
    modifier = modifiers.find(garment, PUSH)
    if not is_on(garment):
        if modifier:
            garment.modifiers.remove(modifier)
        return
    modifier = modifier or modifiers.add(garment, PUSH, push.push())
    modifiers.move(garment, modifier, modifiers.push_place(garment))
    if modifier.show_viewport != character.settings.push_in_viewport:
        modifier.show_viewport = character.settings.push_in_viewport

    layers = list(enumerate((garment, *character.parts), start=proxies.GARMENT))[not has_loose_cloth(garment) :]
    sources = {number: stand_ins.of(obj, stand_ins.RIGGED) for number, obj in layers}
    posed = compat.get_input(modifier, "Proxy")
    if not _is_current(posed, character, garment, len(sources)):
        posed = _new_posed(character, garment, len(sources))
    for gather, (number, source) in zip(posed.modifiers[1:], sources.items(), strict=True):
        compat.set_inputs(gather, {"Source": source, "Number": number})
    inputs = {"Fit": character.settings.switches, "Row": row, "Vertices": stored(garment).vertices}
    for settle in _settled(posed).modifiers:
        compat.set_inputs(settle, inputs)
    compat.set_inputs(modifier, {"Proxy": posed})


def settled_of(garment: Object) -> Object:
    """The hidden object that holds a pushed garment's proxy at rest."""
    return _settled(compat.get_input(modifiers.find(garment, PUSH), "Proxy"))


def _settled(posed: Object) -> Object:
    settled: Object = compat.get_input(posed.modifiers[0], "Proxy")
    return settled


def _is_current(posed: Object | None, character: Character, garment: Object, sources: int) -> bool:
    """Not so after a bake, or on a duplicate, which still reads the original's."""
    if not (posed and posed.parent == garment and len(posed.modifiers) == 1 + sources):
        return False
    switch = drivers.target_of(posed.data.shape_keys.animation_data.drivers[0])
    is_own = switch == (character.outfit, drivers.custom(worn_key(garment)))
    return is_own and _settled(posed).data == proxy_of(garment)


def _new_posed(character: Character, garment: Object, sources: int) -> Object:
    settled = new_helper(f".{garment.name} Proxy", proxy_of(garment))
    if has_loose_cloth(garment):
        modifiers.add(settled, push.SETTLE, push.settle())
    name = f".{garment.name} Posed Proxy"
    posed = new_helper(name, arrays.new_mesh(name, np.zeros((1, 3))))
    posed.parent = garment  # so that it reads the body in the garment's space
    paths = {"worn": worn_key(garment), "push": "push", "shrink": "shrink", "classic": "classic"}
    paths = {variable: drivers.custom(key) for variable, key in paths.items()}
    switch = shape_keys.add(posed, "On", np.array([(1.0, 0, 0)]))
    drivers.drive(switch, "value", character.outfit, "worn * push * shrink * (not classic)", **paths)
    compat.set_inputs(modifiers.add(posed, push.FETCH, push.fetch()), {"Proxy": settled})
    for _ in range(sources):
        modifiers.add(posed, push.GATHER, push.gather())
    return posed
