"""What the file and the asset libraries offer the picked body. A timer finds it, a slice at a time."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

import bpy
from bpy.app.handlers import persistent
from bpy.types import Context, Depsgraph, Scene

from .. import services
from ..api import DigiFitError, Steps
from ..services import Offers, Shelved
from .base import redraw_panel
from .properties import active_garment, picks
from .widgets import is_occupied

T = TypeVar("T")
_SLICE = 0.05  # seconds of work at a time, and between them
_QUIET = 0.3  # seconds to wait while the artist is busy
_FRESH = 5.0  # the least seconds for which a look at the libraries holds


class _Search(Generic[T]):
    """Its last result stands until a new one is whole."""

    def __init__(self, nothing: T) -> None:
        self.nothing = self.result = nothing
        self.steps: Steps[T] | None = None
        self.asked: object = None  # what the steps, or else the result, answer
        self.seconds = 0.0

    def stop(self) -> None:
        self.steps = self.asked = None

    def advance(self, question: object, start: Callable[[], Steps[T]], seconds: float) -> bool:
        """True once it is done."""
        if question != self.asked:
            self.steps, self.asked, self.seconds = start(), question, 0.0
        begun = time.monotonic()
        while (steps := self.steps) and time.monotonic() - begun < seconds:
            self.steps = None  # if it fails, the same question is not asked again
            try:
                next(steps)
            except StopIteration as stop:
                if self.result != stop.value:
                    redraw_panel()
                self.result = stop.value
            except DigiFitError:  # the verb says so, when it is used
                self.result = self.nothing
            else:
                self.steps = steps if self.asked == question else None
        self.seconds += time.monotonic() - begun
        return not self.steps and self.asked == question


_file, _library = _Search(Offers()), _Search[list[Shelved]]([])
_state = {"body": 0.0, "looked": -1e9}  # the session_uid that the file's result is for; when the libraries were read


def _question(context: Context) -> tuple[int, ...]:
    asked = context.scene, picks(context).body, active_garment(context)
    return tuple(block.session_uid if block else 0 for block in asked)


def _is_stale() -> bool:
    return time.monotonic() - _state["looked"] > max(_FRESH, 50 * _library.seconds)


def _schedule() -> None:
    if not bpy.app.timers.is_registered(refresh):
        bpy.app.timers.register(refresh)


def in_file(context: Context) -> Offers:
    """As last found. Cheap enough for a panel."""
    question = _question(context)
    if question != _file.asked or _file.steps:
        _schedule()
    return _file.result if _state["body"] == question[1] else Offers(_file.result.bodies)


def in_libraries() -> list[Shelved]:
    if _is_stale():
        _schedule()
    return _library.result


def refresh(seconds: float = _SLICE) -> float | None:
    if is_occupied() or bpy.context.mode.startswith(("EDIT", "SCULPT")):
        return _QUIET
    with bpy.context.temp_override(window=next(iter(bpy.context.window_manager.windows), None)):
        context = bpy.context
        question = _question(context)
        if not _file.advance(
            question, lambda: services.offers_steps(picks(context).body, active_garment(context)), seconds
        ):
            return _SLICE
        if _state["body"] != question[1]:
            _state["body"] = question[1]
            redraw_panel()
    if _is_stale():
        if not _library.advance(_state["looked"], services.library_steps, seconds):
            return _SLICE
        _state["looked"] = time.monotonic()
    return None


def reread_libraries() -> None:
    _state["looked"] = -1e9
    _library.stop()


@persistent
def _updated(_scene: Scene, depsgraph: Depsgraph) -> None:
    kinds = bpy.types.Object, bpy.types.Collection, bpy.types.Scene
    if not services.is_busy() and any(isinstance(update.id, kinds) for update in depsgraph.updates):
        _file.stop()


@persistent
def _replaced(*_: object) -> None:
    _file.stop()


HANDLERS = {"depsgraph_update_post": _updated, "load_post": _replaced, "undo_post": _replaced, "redo_post": _replaced}


def unregister() -> None:
    if bpy.app.timers.is_registered(refresh):
        bpy.app.timers.unregister(refresh)
    _file.stop()
    reread_libraries()
