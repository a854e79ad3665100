"""Every runtime's fit against the vectors: as it is, and with each of its terms broken in turn."""

import re
import shutil
import sys
from typing import NamedTuple
from unittest import mock

import conformance
import numpy as np
import pytest
from runtime import hair_and_keys, needs

from digifit_addon.engine import encoding
from digifit_addon.engine import fit as reference
from tools import engines

pytestmark = pytest.mark.slow
HLSL = engines.RUNTIME / "unity" / "Shaders" / "DigiFit.hlsl"
# What is no formula: comments, indices, loops' headers. Then a choice of the least or most, and a term of a sum.
BREAKABLE = re.compile(
    r"(?P<other>(?://|#|/\*\*).*|\[(?:[^\[\]\n]|\[[^\]]*\])*\]|\bfor \(.*?;.*?;.*?\)"
    r"|\b(?:slice|Skip)\(.*?\)|\bin range\(.*"
    r"|\b(?:var|let|int) (?:at|width) :?=.*)|(?:Math\.)?\b(?P<choice>[Mm]in|[Mm]ax)f?\(|(?P<term> [+-]=? )"
)


class Breakable(NamedTuple):
    source: str  # calls on(n), least(n, a, b) and most(n, a, b), which go wrong when the harness breaks number n
    places: list[str]


def breakable(path, first, last=None):
    """The formulas are between the first of these words and the last, or the end."""
    text, places = path.read_text(encoding="utf-8"), []
    start, end = text.index(first), text.index(last) if last else len(text)

    def switched(found):
        if found["other"]:
            return found[0]
        before, after = text[: start + found.start()].split("\n"), text[start + found.start() :].split("\n")
        places.append(f"{path.name}:{len(before)}: {before[-1].strip()} >>>{after[0]}")
        if found["term"]:
            return f"{found[0]}on({len(places)}) * "
        return f"{'least' if found['choice'].lower() == 'min' else 'most'}({len(places)}, "

    return Breakable(text[:start] + BREAKABLE.sub(switched, text[start:end]) + text[end:], places)


def javascript(folder, job):
    shutil.copytree(engines.RUNTIME / "web", folder, dirs_exist_ok=True)
    fit = breakable(folder / "fit.js", "export function fit(")
    (folder / "fit.js").write_text(fit.source)
    return fit, engines.ask(engines.node("conformance.mjs"), job | {"fit": folder / "fit.js", "terms": len(fit.places)})


def csharp(folder, job):
    original = next(path for path in engines.CORE_SOURCES if path.name == "Fit.cs")
    fit = breakable(original, "static float Decode(")
    (folder / "Fit.cs").write_text("using static Conformance;\n" + fit.source)
    sources = [*set(engines.CORE_SOURCES) - {original}, folder / "Fit.cs", engines.HARNESS / "dotnet/Conformance.cs"]
    return fit, engines.ask(engines.dotnet(folder, sources), job | {"terms": len(fit.places)})


def gdscript(folder, job):
    shutil.copytree(engines.RUNTIME / "godot", folder, dirs_exist_ok=True)
    fit = breakable(folder / "addons/digifit/fit.gd", "func solve(")
    (folder / "addons/digifit/fit.gd").write_text(fit.source + (engines.HARNESS / "godot/breaking.txt").read_text())
    return fit, engines.ask(engines.godot(folder, "conformance.gd"), job | {"terms": len(fit.places)})


def extras(case):
    """For each layer, the depth that probes and rays add: what a game hands to the shader at each change."""
    with mock.patch.object(reference, "_with_probes", wraps=reference._with_probes) as spy:
        reference.fit(case.layers, case.settings._replace(classic=False), conformance.first_hits)
    for place, (points, wanted) in enumerate(call.args for call in reversed(spy.call_args_list)):
        own = np.maximum(-reference.headroom(case.layers, place, case.settings.gap), 0) * (1 - encoding.KEPT_EXCESS)
        yield (reference._with_probes(points, wanted) - own[: points.count]).tolist()


def hlsl(folder, job):
    more = [
        conformance.Case("", reference.Settings(**case["settings"]), layers)
        for layers, case in hair_and_keys.cases(True)
    ]
    for case, listed in zip((*conformance.cases(), *more), job["cases"], strict=True):
        for layer, extra in zip(listed["layers"], extras(case), strict=True):
            layer["extra"] = extra
    fit, harness = breakable(HLSL, "DigiFitState DigiFitBegin(", "float3 DigiFitHairOffset("), engines.HARNESS / "hlsl"
    (folder / "DigiFit.hlsl").write_text(fit.source)
    options = ["-D", "-V", "-S", "comp", "-e", "main", "--auto-map-bindings", f"-I{folder}", "-o", "fit.spv"]
    engines.run("glslangValidator", *options, harness / "conformance.hlsl", cwd=folder)
    inherit = "--combined-samplers-inherit-bindings"
    shader = engines.run("spirv-cross", "--version", 430, "--no-es", inherit, folder / "fit.spv")
    return fit, engines.ask([sys.executable, harness / "run.py"], job | {"shader": shader, "terms": len(fit.places)})


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(javascript, marks=needs.node),
        pytest.param(csharp, marks=needs.dotnet),
        pytest.param(gdscript, marks=needs.godot),
        pytest.param(hlsl, marks=needs.hlsl),
    ],
)
def errors(request, tmp_path_factory):
    """The worst error in each case: with nothing broken, then by the place that was."""
    vectors = conformance.to_json()
    vectors["cases"] += [case for _, case in hair_and_keys.cases(for_a_shader=request.param is hlsl)]
    fit, (whole, *broken) = request.param(tmp_path_factory.mktemp("conformance"), vectors)
    names = [case["name"] for case in vectors["cases"]]
    return dict(zip(names, whole, strict=True)), dict(zip(fit.places, broken, strict=True))


def test_the_runtime_reproduces_the_vectors(errors):
    assert {name: error for name, error in errors[0].items() if error > conformance.TOLERANCE} == {}


def test_the_vectors_catch_each_broken_term(errors):
    assert max(errors[0].values()) <= conformance.TOLERANCE, "it is wrong with nothing broken"
    print(len(errors[1]), "terms")
    assert len(errors[1]) > 30
    missed = [place for place, found in errors[1].items() if max(found) <= conformance.TOLERANCE]
    assert not missed, "\n".join(missed)


def test_hlsl_constants_are_the_products():
    found = re.findall(r"static const \w+ DIGIFIT_(\w+) = (?:float2)?(.*);", HLSL.read_text())
    assert len(found) > 20
    for name, value in found:
        assert eval(value) == getattr(encoding, name)
