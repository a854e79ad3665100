"""Keeping the chatter of Blender's exporters and of Cycles out of standard output."""

import ctypes
import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress


def _flush() -> None:
    sys.stdout.flush()
    (ctypes.CDLL("ucrtbase") if os.name == "nt" else ctypes.CDLL(None)).fflush(None)


@contextmanager
def quiet() -> Iterator[None]:
    """Unless the logger "digifit" asks for INFO, as --verbose makes it. Errors still reach standard error."""
    with ExitStack() as undo:
        if not logging.getLogger("digifit").isEnabledFor(logging.INFO):
            with suppress(OSError):  # a window may have no standard output
                _flush()
                undo.callback(os.close, kept := os.dup(1))
                undo.callback(os.dup2, kept, 1)
                undo.callback(_flush)
                os.dup2(undo.enter_context(open(os.devnull, "wb")).fileno(), 1)  # noqa: PTH123
            undo.enter_context(redirect_stdout(io.StringIO()))
        yield
