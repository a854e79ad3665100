"""The command line: `digifit`, `blender -c digifit` and `blender -b -P run.py --`. See docs/batch.md."""

import ctypes
import importlib
import json
import os
import sys
import traceback
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .arguments import parser
from .outcome import BAD_INPUT, INTERNAL_ERROR, Outcome


@contextmanager
def _chatter_to_stderr() -> Iterator[None]:
    """Blender and its exporters print as they go; standard output is kept for the result."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        (ctypes.CDLL("ucrtbase") if os.name == "nt" else ctypes.CDLL(None)).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)


def _run(args: Namespace) -> Outcome:
    from .. import api, register  # these bring in bpy, which --help does not need

    register()
    try:
        outcome: Outcome = importlib.import_module(f".{args.verb.replace('-', '_')}", __name__).run(args)
    except api.DigiFitError as error:
        return Outcome(BAD_INPUT, errors=[str(error)])
    return outcome


def main(argv: Sequence[str] | None = None) -> int:
    try:
        args = parser().parse_args(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    with _chatter_to_stderr():
        try:
            outcome = _run(args)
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
