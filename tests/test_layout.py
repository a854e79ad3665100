"""The package's shape: which way imports point, and how large a folder may grow."""

import ast
from collections import Counter
from graphlib import TopologicalSorter

from support import ROOT

PACKAGE = ROOT / "digifit_addon"
# A part may import from its own line and those under it.
TIERS = [
    {"__init__", "run"},
    {"cli"},
    {"registration"},
    {"ui", "demo"},
    {"services"},
    {"api"},
    {"properties", "handlers"},
    *({name} for name in "export wardrobe preview store blender engine geometry".split()),  # noqa: SIM905
    {"errors", "limits", "progress"},
]
RANK = {name: rank for rank, names in enumerate(TIERS) for name in names}
THIN = {
    "ui": {"ui", "demo", "services", "api"},
    "cli": {"cli", "registration", "services", "api"},
    "demo": {
        "demo",
        "services",
        "api",
        "blender",
        "engine",
        "geometry",
        "store",
        "progress",
    },  # it models a mannequin
}
# Entry points register the add-on, and load bpy only once they need it.
ENTRY_POINTS = {("__init__",), ("cli", "__init__"), ("demo", "__main__")}
TREES = {
    path.relative_to(PACKAGE).with_suffix("").parts: ast.parse(path.read_text(encoding="utf-8"))
    for path in PACKAGE.rglob("*.py")
}


def imported(module):
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = (*module[: -node.level], *(node.module.split(".") if node.module else ()))
            for alias in node.names:
                choices = (*base, alias.name), (*base, alias.name, "__init__"), base, (*base, "__init__")
                yield next(choice for choice in choices if choice in TREES)


def test_imports_point_down():
    wrong = [
        (module, target)
        for module in TREES
        for target in imported(module)
        if (RANK[target[0]] < RANK[module[0]] or target[0] not in THIN.get(module[0], RANK))
        and not (module == ("demo", "__main__") and target == ("__init__",))
    ]
    assert not wrong


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: set(imported(module)) for module in TREES}
    assert set(TopologicalSorter(graph).static_order()) >= set(graph)


def test_no_import_hides_in_a_function():
    hidden = {
        module
        for module, tree in TREES.items()
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef)
        for node in ast.walk(function)
        if isinstance(node, ast.ImportFrom) and node.level
    }
    assert hidden <= ENTRY_POINTS


def test_the_engine_knows_nothing_of_blender():
    names = {
        (getattr(node, "module", None) or node.names[0].name).partition(".")[0]
        for module, tree in TREES.items()
        if module[0] in {"engine", "geometry"}
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
    }
    assert not names & {"bpy", "bmesh", "mathutils", "gpu"}


def test_no_folder_holds_over_a_quarter_of_the_source():
    lines = Counter()
    for module, tree in TREES.items():
        lines[module[:-1]] += tree.body[-1].end_lineno
    assert lines.most_common(1)[0][1] <= lines.total() / 4, lines


def test_few_parameters_are_of_any_type():
    notes = [node.annotation for tree in TREES.values() for node in ast.walk(tree) if isinstance(node, ast.arg)]
    typed = [{getattr(part, "id", "") for part in ast.walk(note)} for note in notes if note]
    assert sum("Any" in names for names in typed) <= 0.05 * len(typed)
