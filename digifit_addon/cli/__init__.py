"""The command line: `digifit`, `blender -c digifit` and `blender -b -P run.py --`. See docs/batch.md."""

import ctypes
import importlib
import io
import json
import logging
import os
import sys
import traceback
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import pairwise
from pathlib import Path

from . import jobs
from .arguments import parser
from .outcome import BAD_INPUT, INTERNAL_ERROR, Outcome


@contextmanager
def _chatter_to_stderr() -> Iterator[None]:
    """Blender and its exporters print as they go; standard output is kept for the result."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        (ctypes.CDLL("ucrtbase") if os.name == "nt" else ctypes.CDLL(None)).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)


@contextmanager
def _cautions() -> Iterator[list[str]]:
    """Warnings about a save are shown before it happens, and kept for --json."""
    said: list[str] = []

    def show(record: logging.LogRecord) -> bool:
        said.append(record.getMessage())
        print(f"Warning: {said[-1]}", file=sys.stderr, flush=True)
        return False

    logger = logging.getLogger("digifit.saving")
    logger.addFilter(show)
    try:
        yield said
    finally:
        logger.removeFilter(show)


def _run(args: Namespace) -> Outcome:
    from .. import registration  # these bring in bpy, which --help does not need
    from .common import locate, noting

    registration.register(main)
    logging.getLogger("digifit").setLevel(logging.INFO if vars(args).pop("verbose", False) else logging.WARNING)
    failed: dict[str, str] = {}
    with noting(failed, args.verb), _cautions() as cautions:
        locate(args)
        outcome: Outcome = importlib.import_module(f".{args.verb.replace('-', '_')}", __name__).run(args)
        if cautions:
            outcome.data["warnings"] = [*outcome.data.get("warnings", ()), *cautions]
        return outcome
    return Outcome(BAD_INPUT, errors=[*failed.values()])


def _empty_arguments(words: Sequence[str]) -> list[str]:
    """As an unset shell variable leaves them. As a path, one would mean the current folder."""
    spelled = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    return [f'The argument after "{before}" is empty.' for before, word in pairwise(spelled) if not word]


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # its encoding may lack the letters of a name
            stream.reconfigure(errors="backslashreplace")
    words = sys.argv[1:] if argv is None else argv
    try:
        is_job = len(words) == 2 and words[0] == jobs.VERB  # not for people, so not among the verbs
        args = Namespace(verb=jobs.VERB, file=Path(words[1]), json=False) if is_job else parser().parse_args(words)
    except SystemExit as stop:
        return int(stop.code or 0)
    with _chatter_to_stderr():
        try:
            outcome = Outcome(BAD_INPUT, errors=empty) if (empty := _empty_arguments(words)) else _run(args)
        except Exception as error:
            traceback.print_exc()
            outcome = Outcome(INTERNAL_ERROR, errors=[f"Unexpected {type(error).__name__}: {error}"])
    for message in outcome.errors:
        print(f"digifit: {message}", file=sys.stderr)
    if args.json:
        print(json.dumps({"verb": args.verb, "exit": outcome.code, "errors": outcome.errors, **outcome.data}))
    elif outcome.lines:
        print("\n".join(outcome.lines))
    sys.stdout.flush()
    return outcome.code


def script() -> None:
    """The entry point of the installed `digifit` command."""
    code = main()
    sys.stderr.flush()
    os._exit(code)  # the bpy wheel prints to standard output while it shuts down, and 4.2's can crash
