"""What all operators share: reasons for being greyed out, errors as reports, and progress."""

from collections.abc import Callable
from typing import Any, ClassVar

import bpy
from bpy.app.translations import pgettext_iface, pgettext_tip

from .. import api
from ..api import (
    DigiFitError,
    Progress,
    Steps,
    drain,
)
from .properties import active_garment, character_of

Need = Callable[[Any], str]  # gives the reason why not, or ""


def has_body(context: Any) -> str:
    return "" if context.scene.digifit.body else "Pick the body first"


def has_character(context: Any) -> str:
    return has_body(context) or ("" if character_of(context) else "Add some garments first")


def has_garments(context: Any) -> str:
    character = character_of(context)
    return has_body(context) or ("" if character and character.garments else "Add some garments first")


def has_active(context: Any) -> str:
    return has_garments(context) or ("" if active_garment(context) else "Click a garment in the list first")


def is_baked(context: Any) -> str:
    character = character_of(context)
    return has_garments(context) or ("" if character and character.is_projected(character.body) else "Bake first")


def is_local(context: Any) -> str:
    return has_body(context) or (
        "" if api.is_local(context.scene.digifit.body) else "The body is linked from another file"
    )


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


class Action:
    """Mixed into an operator, which sets `needs` and defines `act`."""

    bl_options: ClassVar[set[str]] = {"UNDO"}
    needs: ClassVar[tuple[Need, ...]] = ()
    report: Callable[[set[str], str], None]

    @classmethod
    def poll(cls, context: Any) -> bool:
        for need in cls.needs:
            if reason := need(context):
                cls.poll_message_set(pgettext_tip(reason))  # type: ignore[attr-defined]
                return False
        return True

    def act(self, context: Any) -> None:
        raise NotImplementedError

    def say(self, text: str, **values: Any) -> None:
        self.report({"INFO"}, pgettext_tip(text).format(**values))

    def refuse(self, error: DigiFitError) -> set[str]:
        self.report({"ERROR"}, error.translated(pgettext_tip))
        return {"CANCELLED"}

    def execute(self, context: Any) -> set[str]:
        try:
            self.act(context)
        except DigiFitError as error:
            return self.refuse(error)
        redraw()
        return {"FINISHED"}


class Job(Action):
    """Long work, defined by `steps`. From a button it shows progress, and Esc cancels."""

    progress: ClassVar[Progress | None] = None

    def steps(self, context: Any) -> Steps[None]:
        raise NotImplementedError

    def act(self, context: Any) -> None:
        drain(self.steps(context))

    def invoke(self, context: Any, _event: Any) -> set[str]:
        return self.start(context)

    def start(self, context: Any) -> set[str]:
        if bpy.app.background:
            return Action.execute(self, context)
        self._steps = self.steps(bpy.context)
        self._timer = context.window_manager.event_timer_add(0.02, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type == "ESC":
            self.cancel(context)
            self.say("Cancelled: nothing was changed")
            return {"CANCELLED"}
        if event.type != "TIMER":  # swallowed: an edit or an undo now would pull data from under the work
            return {"RUNNING_MODAL"}
        try:
            Job.progress = next(self._steps)
        except BaseException as stop:
            self.cancel(context)
            if isinstance(stop, StopIteration):
                return {"FINISHED"}
            if isinstance(stop, DigiFitError):
                return self.refuse(stop)
            raise
        context.workspace.status_text_set(f"{progress_text(Job.progress)}    {pgettext_iface('Esc to cancel')}")
        redraw()
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        Job.progress = None
        self._steps.close()
        redraw()


def progress_text(progress: Progress) -> str:
    return f"{pgettext_iface(progress.verb)} {progress.subject}"


def named(name: str) -> Any:
    if name not in bpy.data.objects:
        raise DigiFitError('There is no object "{}".', name)
    return bpy.data.objects[name]
