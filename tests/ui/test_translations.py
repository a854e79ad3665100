import ast
import pickle
import re
from string import Formatter

import bpy
import pytest
from support import ROOT, faces

from digifit_addon import api, registration, services
from digifit_addon.ui import browser, widgets
from digifit_addon.ui.zh_hans import TEXTS


def trees(*patterns):
    for pattern in patterns:
        for path in (ROOT / "digifit_addon").glob(pattern):
            if not {"zh_hans", "cli"} & {part.name for part in path.parents[:2]}:
                yield ast.parse(path.read_text(encoding="utf-8"))


def test_every_text_in_the_interface_is_translated():
    classes = [cls for module in registration._MODULES for cls in module.CLASSES]
    shown = {cls.__doc__ for cls in classes if issubclass(cls, bpy.types.Operator)} | set(services.WARNINGS.values())
    shown |= {*services.CATEGORIES, *services.PARTS.values()}
    for tree in trees("ui/*.py", "properties.py"):
        unseen = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}  # docstrings
        unseen |= {part for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for part in node.values}
        texts = [n.value for n in ast.walk(tree) if isinstance(n, ast.Constant) and n not in unseen]
        shown |= {text for text in texts if isinstance(text, str) and re.match(r"[A-Z][a-z]|{\w+}", text)}
    assert shown - set(TEXTS) <= {"DigiFit", "Object", "Operator", "Scene", "WindowManager"}


def test_every_error_is_a_translated_template():
    for node in (node for tree in trees("**/*.py") for node in ast.walk(tree)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "DigiFitError":
            template, *values = node.args
            assert isinstance(template, ast.Constant), ast.unparse(node)
            assert template.value in TEXTS
            assert template.value.count("{}") == len(values), template.value


def fields(text):
    names = [name for _, name, _, _ in Formatter().parse(text) if name is not None]
    return sorted(name or str(place) for place, name in enumerate(names))


def test_translations_keep_every_value():
    assert [english for english, chinese in TEXTS.items() if fields(english) != fields(chinese)] == []


@pytest.mark.parametrize("width", [20, 29, 33])
def test_wrapped_texts_are_whole_fill_their_lines_and_keep_their_stops(width):
    for text in (*TEXTS, *TEXTS.values(), "Unbroken" * 9):
        lines = list(widgets.wrapped(text, width))
        assert "".join(lines).replace(" ", "") == text.replace(" ", "")
        assert all(len(line) <= width and line[0] not in "\u3002\uff0c" for line in lines), lines
    advice = TEXTS["Paint where {name} is always hidden under clothes."].format(name="Vest")
    assert not next(widgets.wrapped(advice, width)).endswith("Vest")


def test_no_translation_is_left_over():
    used = {node.value for tree in trees("**/*.py") for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    assert set(TEXTS) - used == set()


def test_errors_keep_their_names_in_chinese():
    error = api.DigiFitError('"{}" is {} m away from "{}". Move and scale it onto the body.', "A {b}", "3.00", "Body")
    assert str(pickle.loads(pickle.dumps(error))).startswith('"A {b}" is 3.00 m away')
    assert (
        api.DigiFitError('"{}": {}', "f", error).translated(TEXTS.get).startswith("“f”\uff1a“A {b}”距离“Body”3.00 米")
    )


@pytest.mark.skipif("zh_HANS" not in bpy.app.translations.locales, reason="this Blender has no language files")
def test_blender_finds_the_catalogue(monkeypatch):
    monkeypatch.setattr(bpy.context.preferences.view, "language", "zh_HANS")
    assert bpy.app.translations.pgettext_tip("An outfit needs a name.") == TEXTS["An outfit needs a name."]
    assert browser.state_label(api.UNBAKED)[0] == TEXTS["New"]


@pytest.mark.skipif("zh_HANS" not in bpy.app.translations.locales, reason="this Blender has no language files")
def test_dressing_when_blender_names_new_data_in_chinese(plain, monkeypatch):
    monkeypatch.setattr(bpy.context.preferences.view, "language", "zh_HANS")
    monkeypatch.setattr(bpy.context.preferences.view, "use_translate_new_dataname", True)
    plain.dress("Skirt", "Vest", resolution=128)
    assert faces(plain.body) < len(plain.body.data.polygons)
