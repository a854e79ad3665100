"""Scripts written against a release keep working: its names, arguments, operators, properties and flags."""

import json

import pytest
from support import ROOT
from surface import surface

# Changed on purpose, with an upgrade step in the changelog: a package for Unity is FBX unless a format is given.
CHANGED = {
    (name, "file_format", "default")
    for name in ("api export_wardrobe", "api export_wardrobe_steps", "operator export_wardrobe")
}


def breaks(old, new, path=()):
    for name, was in old.items():
        if name not in new:
            yield *path, name, "is gone"
        elif isinstance(was, dict):
            yield from breaks(was, new[name], (*path, name))
        elif was != new[name] and (name, was) != ("required", True):
            yield *path, name, f"was {was}"
    for name in new.keys() - old.keys() if path else ():
        if isinstance(new[name], dict) and new[name].get("required") is True:
            yield *path, name, "is new, and required"


@pytest.mark.parametrize("record", sorted((ROOT / "tests" / "data").glob("surface-*.json")), ids=lambda path: path.stem)
def test_everything_that_was_released_is_still_there(record):
    assert [found for found in breaks(json.loads(record.read_text()), surface()) if found[:3] not in CHANGED] == []


def test_each_kind_of_break_is_noticed():
    old = {"gone": {}, "verb": {"a": {"place": 0, "required": True}, "b": {"required": False}}}
    new = {"verb": {"a": {"place": 1, "required": False}, "b": {"required": True}, "c": {"required": True}}}
    assert [found[:-1] for found in breaks(old, new)] == [
        ("gone",),
        ("verb", "a", "place"),
        ("verb", "b", "required"),
        ("verb", "c"),
    ]
