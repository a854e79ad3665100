"""Expressions and first-person settings point at meshes and materials. Copies of those need bindings of their own."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, cast

from bpy.types import ID, Object

from .. import shape_keys
from . import addon
from .addon import Settings


class _List(NamedTuple):
    binds: Settings
    target: str  # the field that holds the mesh or the material
    key: str  # the field that tells two binds of one target apart, if any
    values: tuple[str, ...]


def _lists(found: Settings) -> Iterator[_List]:
    for group in found.vrm0.blend_shape_master.blend_shape_groups:
        yield _List(group.binds, "mesh", "index", ("weight",))
        yield _List(group.material_values, "material", "property_name", ("target_value",))
    for expression in found.vrm1.expressions.all_name_to_expression_dict().values():
        yield _List(expression.morph_target_binds, "node", "index", ("weight",))
        yield _List(expression.material_color_binds, "material", "type", ("target_value",))
        yield _List(expression.texture_transform_binds, "material", "", ("scale", "offset"))
    yield _List(found.vrm0.first_person.mesh_annotations, "mesh", "", ("first_person_flag",))
    yield _List(found.vrm1.first_person.mesh_annotations, "node", "", ("type",))


def _target(bind: Settings, field: str) -> ID | None:
    return cast(ID, bind.material if field == "material" else getattr(bind, field).bpy_object)


def _key(bind: Settings, listed: _List) -> str:
    return str(getattr(bind, listed.key)) if listed.key else ""


def _add(listed: _List, number: int, target: ID) -> None:
    new = listed.binds.add()
    old = list(listed.binds)[number]  # adding may have moved it
    if listed.target == "material":
        new.material = target
    else:
        getattr(new, listed.target).bpy_object = target
    for field in filter(None, (listed.key, *listed.values)):
        if hasattr(value := getattr(old, field), "add"):
            for item in value:
                getattr(new, field).add().value = item.value
        else:
            setattr(new, field, value)


def carry(rig: Object | None, copies: Mapping[ID, Sequence[ID]], only: bool = False) -> None:
    """Bind the copies of meshes and materials as their originals are. With only, all other bindings go."""
    if not (found := addon.of_rig(rig)) or rig.data.library or rig.data.override_library:
        return
    kept = {copy for made in copies.values() for copy in made}
    for listed in _lists(found):
        have = [(_target(bind, listed.target), _key(bind, listed)) for bind in listed.binds]
        for number, (original, key) in enumerate(list(have)):
            for copy in copies.get(original, ()):
                lacks = listed.key == "index" and key not in (k.name for k in shape_keys.sliders(cast(Object, copy)))
                if (copy, key) not in have and not lacks:
                    _add(listed, number, copy)
                    have.append((copy, key))
        for number in reversed([number for number, (target, _) in enumerate(have) if only and target not in kept]):
            listed.binds.remove(number)


def forget(rig: Object | None, blocks: Sequence[ID]) -> None:
    """Drop the bindings of meshes and materials that are about to be deleted."""
    found = addon.of_rig(rig)
    for listed in _lists(found) if found else ():
        for number, bind in reversed(list(enumerate(listed.binds))):
            if _target(bind, listed.target) in blocks:
                listed.binds.remove(number)


def bound_keys(rig: Object | None) -> set[str]:
    """The names of the shape keys that expressions move."""
    found = addon.of_rig(rig)
    lists = [listed for listed in _lists(found) if listed.key == "index"] if found else []
    return {str(bind.index) for listed in lists for bind in listed.binds}


def bound_materials(rig: Object | None) -> set[ID | None]:
    """Those whose colour or texture an expression changes."""
    found = addon.of_rig(rig)
    lists = [listed for listed in _lists(found) if listed.target == "material"] if found else []
    return {_target(bind, "material") for listed in lists for bind in listed.binds}
