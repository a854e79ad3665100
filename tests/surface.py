"""All that scripts can reach, as plain data. Run in a release's checkout, it writes that release's record:

python tests/surface.py tests/data/surface-<version>.json

Of `api`, only the names in that release's manual are recorded.
"""

import argparse
import dataclasses
import inspect
import json
import os
import re
import sys
from pathlib import Path

import bpy

import digifit_addon
from digifit_addon import api
from digifit_addon.cli.arguments import parser


def _members(cls):
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    return {name: {} for name in (*fields, *vars(cls)) if not name.startswith("_")}


def _arguments(function):
    found = {}
    for place, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        found[name] = {"required": parameter.default is parameter.empty and "VAR" not in parameter.kind.name}
        found[name] |= {"place": place} if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else {}
        found[name] |= {} if parameter.default in (parameter.empty, None) else {"default": repr(parameter.default)}
    return found


def _api():
    names = {name: value for name, value in vars(api).items() if not name.startswith("_")}
    verbs = {name: v for name, v in names.items() if inspect.isfunction(v) and v.__module__.startswith(api.__name__)}
    classes = "BakeResult", "CheckResult", "DigiFitError", "Progress", "Status"
    return {name: _arguments(verb) for name, verb in verbs.items()} | {name: _members(names[name]) for name in classes}


def _properties(rna):
    found = {}
    for prop in rna.properties:
        if prop.identifier != "rna_type":
            entry = found[prop.identifier] = {"type": prop.type}
            if prop.type == "ENUM":  # files store the numbers
                entry["items"] = {item.identifier: item.value for item in prop.enum_items}
            if prop.type in {"BOOLEAN", "INT", "FLOAT", "ENUM"} and not getattr(prop, "is_array", False):
                entry["default"] = round(prop.default, 5) if prop.type == "FLOAT" else prop.default
            elif prop.type in {"POINTER", "COLLECTION"} and prop.fixed_type.identifier.startswith("DigiFit"):
                entry["fields"] = _properties(prop.fixed_type)
    return found


def _flags(command):
    found = {}
    for action in command._actions:
        if isinstance(action, argparse._SubParsersAction):
            found |= {name: _flags(verb) for name, verb in action.choices.items()}
            continue
        entry = {"required": action.required, "takes a value": action.nargs != 0}
        entry |= {"choices": {str(choice): {} for choice in action.choices}} if action.choices else {}
        found |= dict.fromkeys(action.option_strings or [f"argument {sum(k[0] != '-' for k in found)}"], entry)
    return found


def surface():
    groups = (bpy.types.Object, "digifit"), (bpy.types.Object, "digifit_outfit"), (bpy.types.Scene, "digifit")
    parts = {
        "api": _api(),
        "operator": {n: _properties(getattr(bpy.ops.digifit, n).get_rna_type()) for n in dir(bpy.ops.digifit)},
        "property": {f"{t.__name__}.{n}": _properties(t.bl_rna.properties[n].fixed_type) for t, n in groups},
        "command": _flags(parser()),
    }
    return {f"{part} {name}": value for part, named in parts.items() for name, value in named.items()}


if __name__ == "__main__":
    digifit_addon.register()
    manual = " ".join(page.read_text(encoding="utf-8") for page in Path("docs").glob("*.md"))
    kept = {
        k: v for k, v in surface().items() if k[:4] != "api " or k[4].isupper() or re.search(rf"[`.]{k[4:]}\b", manual)
    }
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in kept.items())
    Path(sys.argv[-1]).write_text("{\n" + ",\n".join(lines) + "\n}\n")
    os._exit(0)
