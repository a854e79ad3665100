"""One self-contained HTML page of checked outfits, worst first."""

from base64 import b64encode
from collections.abc import Mapping
from html import escape

from ..core import png
from .checking import CheckResult

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>DigiFit check</title>
<style>
body { font: 15px system-ui, sans-serif; margin: 2em; color: #222; background: #f4f4f4 }
main { display: grid; gap: 1em; grid-template-columns: repeat(auto-fill, minmax(min(26em, 100%), 1fr)) }
article { background: white; padding: 1em; border-top: 4px solid #3a6; overflow-wrap: anywhere }
article.failed { border-color: #d33 } h2 { margin: 0; font-size: 1.1em } img, table { width: 100% }
td, th { text-align: left } td:nth-child(n+3), th:nth-child(n+3) { text-align: right }
</style>"""


def _card(title: str, result: CheckResult) -> str:
    rows = "".join(
        f"<tr><td>{escape(pair.inner)}<td>{escape(pair.outer)}<td>{pair.poke:,}<td>{pair.holes:,}"
        for pair in result.pairs
    )
    table = f"<table><tr><th>Inner<th>Outer<th>Poke<th>Holes{rows}</table>" if rows else ""
    verdict = "passed" if result.passed else "failed"
    return (
        f'<article class="{verdict}"><h2>{escape(title)}</h2><p>{result.wrong:,} wrong: {verdict}</p>'
        f'<img alt="The front and the two worst views" src="data:image/png;base64,'
        f'{b64encode(png.encode(result.picture)).decode()}">{table}</article>'
    )


def render(body: str, results: Mapping[str, CheckResult]) -> str:
    failed = sum(not result.passed for result in results.values())
    cards = "\n".join(_card(*item) for item in sorted(results.items(), key=lambda item: -item[1].wrong))
    return (
        f"{_HEAD}<h1>{escape(body)}: {failed} of {len(results)} outfits failed</h1>"
        f"<p>Figures are pixels per million. Pokes are red and holes are magenta.</p><main>{cards}</main></html>\n"
    )
