"""`digifit check`."""

import hashlib
from argparse import Namespace
from collections.abc import Iterator, Mapping
from itertools import chain, count
from pathlib import Path

from bpy.types import Object

from .. import api, services
from ..api import AnimationResult, DigiFitError, drain
from ..services import Result
from .common import dress, open_character, report
from .farm import Farm, open_farm, state_of
from .outcome import BAD_INPUT, FAILED_CHECK, SUCCESS, Outcome


def _seal(page: bytes) -> bytes:
    return f"<!-- {hashlib.sha256(page).hexdigest()} -->\n".encode()


def _default_sheet(file: Path) -> Path:
    """Nobody named it, so it replaces only a sheet that is still as it was written."""

    def is_free(path: Path) -> bool:
        page, size = path.read_bytes() if path.is_file() else b"", len(_seal(b""))
        return not path.exists() or page[-size:] == _seal(page[:-size])

    endings = chain([""], (f"-{number}" for number in count(2)))
    return next(filter(is_free, (file.with_name(f"{file.stem}-check{ending}.html") for ending in endings)))


def run(args: Namespace) -> Outcome:
    sheet = args.output or (_default_sheet(args.file) if args.all else None)
    if sheet and sheet.suffix.lower() not in (".html", ".htm"):
        raise DigiFitError('The contact sheet "{}" must be an .html file.', sheet)
    body = open_character(args)
    if args.frame is not None:
        services.go_to_frame(args.frame)
    dress(body, args, fitted=not args.unfitted)
    outfits = {" + ".join(garment.name for garment in api.worn(body)) or body.name: api.worn(body)}
    if args.all and not (outfits := api.pairs(body) if args.all == "pairs" else api.outfits(body)):
        raise DigiFitError(
            '"{}" has no {} to check.', body.name, "saved outfits" if args.all == "outfits" else "two garments"
        )
    failed: dict[str, str] = {}
    with open_farm(args, sheet or args.file) as farm:
        results = _check(body, outfits, args, farm, failed)
    ranked = sorted(results.items(), key=lambda item: item[1].severity, reverse=True)
    lines = [line for title, result in ranked for line in described(title, result)]
    if sheet and results:
        api.write_contact_sheet(body, results, sheet)
        with sheet.open("ab") as file:
            file.write(_seal(sheet.read_bytes()))
        lines.append(f"Wrote {sheet}")
    passed = not failed and all(result.passed for result in results.values())
    checks = [{"title": title, **result.to_json()} for title, result in ranked]
    data = {"passed": passed, "checks": checks, "output": sheet and str(sheet)}
    return Outcome(BAD_INPUT if failed else SUCCESS if passed else FAILED_CHECK, lines, data, [*failed.values()])


def _check(
    body: Object, outfits: dict[str, list[Object]], args: Namespace, farm: Farm | None, failed: dict[str, str]
) -> Mapping[str, Result]:
    threshold = services.DEFAULT_THRESHOLD if args.threshold is None else args.threshold
    if args.frames is None and args.action is None and args.step is None:
        if farm is None:
            return drain(api.check_outfits_steps(body, outfits, threshold), report)
        state = state_of(args)
        items = {title: ([garment.name for garment in outfit], state) for title, outfit in outfits.items()}
        return farm.run("check", {"body": body.name, "threshold": threshold}, items, failed)
    spans = args.frames if args.frame is None else [[args.frame]]
    named = args.all or args.outfit is not None or args.saved is not None  # else the outfit's keyframes decide
    results = {}
    step = 1 if args.step is None else args.step
    for title, outfit in outfits.items():
        found: dict[int, api.CheckResult] = {}
        if farm:
            options = {"body": body.name, "action": args.action, "threshold": threshold, "step": step}
            options["spans"] = [(span[0], span[-1] + 1) for span in spans or ()]
            options["outfit"] = [garment.name for garment in outfit] if named else None
            parts, state = 2 * farm.workers, state_of(args)
            blocks = {f"{title}, part {k + 1}": ((k, parts), state) for k in range(parts)}
            for frames in farm.run("frames", options, blocks, failed).values():
                found |= frames
            if failed:
                break
        steps = api.check_animation_steps(
            body,
            chain(*spans) if spans else None,
            args.action,
            threshold,
            step=step,
            found=found,
            outfit=outfit if named else None,
        )
        results[title] = drain(steps, report)
    return results


def described(title: str, result: Result) -> Iterator[str]:
    def verdict(each: Result) -> str:
        return "passed" if each.passed else "FAILED"

    if isinstance(result, AnimationResult):
        spans = f" ({result.failed_spans()})" if result.failed_frames else ""
        yield f"{verdict(result)}  {title}: {len(result.failed_frames)} of {len(result.frames)} frames failed{spans}"
        yield from (f"    frame {frame}: {each.wrong}, {verdict(each)}" for frame, each in result.frames.items())
        title, result = f"the worst, frame {result.worst_frame}", result.worst
    yield f"{verdict(result)}  {title}: {result.wrong} wrong pixels per million"
    yield from (f"    {p.inner} under {p.outer}: poke {p.poke}, holes {p.holes}" for p in result.pairs)
    yield from (f"    {fault}" for fault in result.faults)
