"""One self-contained HTML page of checked outfits, worst first. It has no scripts."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from itertools import pairwise

import numpy as np

from ...engine.check.pictures import COLOURS, Mark, layer_colour
from ...engine.check.results import AnimationResult, CheckResult, Result
from ...geometry import png

_KEY = {
    "poke": "Poke: a layer shows through what is worn over it",
    "hole": "Hole: a surface in sight was clipped",
    "misfit": "Misfit or dent: the cloth is not where it should be",
}
_CAPTIONS = {"poke": "{} shows through {}", "hole": "{} is cut by {}", "misfit": "Misfit or dent"}
_CLOSE_UPS, _LEAST_CLOSE_UP, _ROOM = 3, 56, 7  # how many; their least width, and the room in a ring, in pixels
_PLOT_TOP, _PLOT_BOTTOM = 24, 170
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>DigiFit check</title>
<style>
body { font: 15px/1.4 system-ui, sans-serif; margin: clamp(.6em, 3vw, 2em); color: #222; background: #f4f4f4 }
body { overflow-wrap: anywhere } h1 { font-size: 1.5em; margin: 0 } h2, h3 { margin: 0; font-size: 1.1em }
main, .frames { display: grid; gap: 1em; grid-template-columns: repeat(auto-fill, minmax(min(26em, 100%), 1fr)) }
article { background: white; padding: 1em; border-top: 4px solid #286 } article.failed { border-color: #c22 }
article.animation { grid-column: 1 / -1 } p { margin: .4em 0 } b.passed { color: #175 } b.failed { color: #c22 }
.fault { padding: .4em .7em; background: #fdf0ee; border-left: 3px solid #c22 }
.key { display: flex; flex-wrap: wrap; gap: .1em 1.2em; margin: .5em 0 1em; padding: 0; list-style: none }
.key i { display: inline-block; width: .9em; height: .9em; margin-right: .35em; border-radius: 3px }
svg { display: block; width: 100% } rect { fill: none; stroke-width: 2.5px; vector-effect: non-scaling-stroke }
.zoom { display: block; width: 100%; padding: 0; border: 0; background: none; cursor: zoom-in }
[popover] { width: 100%; height: 100%; padding: 0; border: 0; background: white } [popover] svg { height: 100% }
[popover] .zoom { height: 100%; cursor: zoom-out } [popover], .close { image-rendering: pixelated }
figure { margin: 0 } figcaption { font-size: .85em }
.close { display: grid; gap: .4em; grid-template-columns: repeat(3, 1fr) } .close svg { border: 1px solid #ccc }
.plot { margin: .5em 1em 1em 4em } .plot svg { height: 205px; overflow: visible; font-size: 12px; fill: #444 }
.plot line { stroke: #ddd } .plot .score { stroke: #345; stroke-width: 2 }
.plot .limit { stroke: #c22; stroke-dasharray: 6 4 } .plot .failed { fill: #c22 } .plot .passed { fill: #345 }
table { width: 100%; margin-top: .5em; border-collapse: collapse } td, th { text-align: left }
td:nth-child(n+3), th:nth-child(n+3) { text-align: right; white-space: nowrap; padding-left: .5em }
details { margin-top: 1em; max-width: 30em }
</style>"""


def render(body: str, results: Mapping[str, Result]) -> str:
    failed = sum(not result.passed for result in results.values())
    ranked = sorted(results.items(), key=lambda item: item[1].severity, reverse=True)
    cards = "\n".join(_card(f"p{number}", *item) for number, item in enumerate(ranked))
    return (
        f"{_HEAD}<h1>{escape(body)}: {failed} of {len(results)} outfits failed</h1>"
        "<p>The worst outfits come first. Figures are wrong pixels per million pixels of the character. "
        "Click a picture to zoom. To close it, click again or press Esc."
        f"</p>{_key((COLOURS[kind], text) for kind, text in _KEY.items())}<main>{cards}</main></html>\n"
    )


def _css(colour: tuple[float, ...]) -> str:
    return "#" + bytes(round(255 * value) for value in colour).hex()


def _key(entries: Iterable[tuple[tuple[float, ...], str]]) -> str:
    items = "".join(f'<li><i style="background:{_css(colour)}"></i>{escape(text)}' for colour, text in entries)
    return f'<ul class="key">{items}</ul>'


def _table(heads: Iterable[str], rows: Iterable[tuple[object, str, int, int]]) -> str:
    cells = "".join(f"<tr><td>{escape(str(a))}<td>{escape(b)}<td>{c:,}<td>{d:,}" for a, b, c, d in rows)
    return f"<table><tr><th>{'<th>'.join(heads)}{cells}</table>" if cells else ""


def _verdict(result: Result) -> str:
    return "passed" if result.passed else "failed"


def _card(anchor: str, title: str, result: Result) -> str:
    head = f"<h2>{escape(title)}</h2>"
    if isinstance(result, CheckResult):
        return f'<article class="{_verdict(result)}">{head}{_still(anchor, result)}</article>'
    frames = result.frames
    pictured = sorted((f for f in frames if frames[f].picture is not None), key=lambda f: frames[f].severity)[::-1]
    stills = "".join(
        f"<section><h3>Frame {frame}</h3>{_still(f'{anchor}i{frame}', frames[frame])}</section>" for frame in pictured
    )
    rows = ((frame, _verdict(each), each.poke, each.holes) for frame, each in frames.items())
    spans = f" ({result.failed_spans()})" if result.failed_frames else ""
    return (
        f'<article class="{_verdict(result)} animation">{head}<p><b class="{_verdict(result)}">'
        f"{len(result.failed_frames)} of {len(frames)} frames failed</b>{spans}. "
        f'The worst is frame {result.worst_frame}.</p><div class="plot">'
        '<svg role="img" aria-label="Wrong pixels per million, by frame">'
        f'{"".join(_plot(result))}</svg></div><div class="frames">{stills}</div>'
        f"<details><summary>Every frame</summary>{_table(('Frame', 'Verdict', 'Poke', 'Holes'), rows)}</details>"
        "</article>"
    )


def _still(anchor: str, result: CheckResult) -> str:
    return (
        f'<p><b class="{_verdict(result)}">{_verdict(result).title()}</b>: {result.wrong:,} wrong, threshold '
        f"{result.threshold:,.0f}.<br>{escape(str(result.pose))}.</p>"
        + "".join('<p class="fault"><b>{}</b> {}</p>'.format(*map(escape, fault.words())) for fault in result.faults)
        + _picture(anchor, result)
        + _table(("Inner", "Outer", "Poke", "Holes"), result.pairs)
    )


def _picture(anchor: str, result: CheckResult) -> str:
    if result.picture is None:
        return ""
    height, width, _ = result.picture.shape
    rings = "".join(
        f'<rect x="{mark.x - _ROOM}" y="{mark.y - _ROOM}" width="{mark.width + 2 * _ROOM}" rx="{_ROOM}" '
        f'height="{mark.height + 2 * _ROOM}" stroke="{_css(COLOURS[mark.kind])}"/>'
        for mark in result.marks
    )
    names = dict(zip(result.numbers, ["Skin", *result.outfit], strict=True))
    view = f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="The front and the two worst views">'
    button = f'<button class="zoom" popovertarget="{anchor}z">{view}'
    return (
        f'{button}<g id="{anchor}"><image width="{width}" height="{height}" '
        f'href="data:image/png;base64,{b64encode(png.encode(result.picture)).decode()}"/>{rings}</g></svg></button>'
        f'<div id="{anchor}z" popover>{button}<use href="#{anchor}"/></svg></button></div>'
        f'<div class="close">{"".join(_close_up(anchor, mark, names) for mark in result.marks[:_CLOSE_UPS])}</div>'
        + _key((layer_colour(number), name) for number, name in names.items())
    )


def _close_up(anchor: str, mark: Mark, names: Mapping[int, str]) -> str:
    side = max(mark.width + 4 * _ROOM, mark.height + 4 * _ROOM, _LEAST_CLOSE_UP)
    caption = _CAPTIONS[mark.kind].format(*(names.get(number, "the outfit") for number in mark.layers))
    return (
        f'<figure><svg viewBox="{mark.x + (mark.width - side) / 2} {mark.y + (mark.height - side) / 2} {side} {side}" '
        f'role="img" aria-label="A {mark.kind}, close up"><use href="#{anchor}"/></svg>'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )


def _plot(result: AnimationResult) -> Iterator[str]:
    """The score by frame, on a scale that is logarithmic above 100. Widths are percentages, so text keeps its size."""
    frames, threshold = result.frames, result.worst.threshold
    first, last = min(frames), max(frames)
    most = 1.5 * max(threshold, 100, *(each.wrong for each in frames.values()))

    def x(frame: int) -> str:
        return f"{100 * (frame - first) / (last - first) if last > first else 50:.2f}%"

    def y(wrong: float) -> int:
        return round(_PLOT_BOTTOM - (_PLOT_BOTTOM - _PLOT_TOP) * np.log1p(wrong / 100) / np.log1p(most / 100))

    for level in (0, *(10**power for power in range(2, 7) if 10**power <= most)):
        yield f'<line x2="100%" y1="{y(level)}" y2="{y(level)}"/>'
        yield f'<text x="-10" y="{y(level) + 4}" text-anchor="end">{level:,}</text>'
    for frame in sorted({round(value) for value in np.linspace(first, last, 5)}):
        yield f'<text x="{x(frame)}" y="{_PLOT_BOTTOM + 18}" text-anchor="middle">{frame}</text>'
    yield f'<text x="50%" y="{_PLOT_BOTTOM + 34}" text-anchor="middle">Frame. Dashed: threshold {threshold:,.0f}</text>'
    yield f'<line class="limit" x2="100%" y1="{y(threshold)}" y2="{y(threshold)}"/>'
    for (a, one), (b, other) in pairwise(frames.items()):
        yield f'<line class="score" x1="{x(a)}" y1="{y(one.wrong)}" x2="{x(b)}" y2="{y(other.wrong)}"/>'
    for frame, each in frames.items():
        yield f'<circle class="{_verdict(each)}" cx="{x(frame)}" cy="{y(each.wrong)}" r="{2 if each.passed else 3.5}">'
        yield f"<title>Frame {frame}: {each.wrong:,}</title></circle>"
    worst = result.worst_frame
    yield f'<text x="{x(worst)}" y="{y(result.wrong) - 9}" text-anchor="middle">{worst}</text>'
