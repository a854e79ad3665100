"""What all operators share: reasons for being greyed out, errors as reports, and progress."""

from collections.abc import Callable, Iterable
from typing import ClassVar, Literal

import bpy
from bpy.app.translations import pgettext_iface, pgettext_tip
from bpy.types import (
    Context,
    Event,
    Object,
)

from .. import services
from ..api import DigiFitError, Progress, Steps, drain
from .properties import active_garment, body_of, character_of, picks

Need = Callable[[Context], str]  # gives the reason why not, or ""
Result = set[Literal["RUNNING_MODAL", "CANCELLED", "FINISHED", "PASS_THROUGH", "INTERFACE"]]


def has_body(context: Context) -> str:
    return "" if picks(context).body else "Pick the body first"


def has_character(context: Context) -> str:
    return has_body(context) or ("" if character_of(context) else "Add some garments first")


def has_garments(context: Context) -> str:
    return has_body(context) or ("" if services.has_garments(body_of(context)) else "Add some garments first")


def has_active(context: Context) -> str:
    return has_garments(context) or ("" if active_garment(context) else "Click a garment in the list first")


def is_baked(context: Context) -> str:
    character = character_of(context)
    return has_garments(context) or ("" if character and character.is_projected(character.body) else "Bake first")


def is_local(context: Context) -> str:
    return has_body(context) or ("" if services.is_local(body_of(context)) else "The body is linked from another file")


def _viewports() -> list[bpy.types.Area]:
    areas = (area for window in bpy.context.window_manager.windows for area in window.screen.areas)
    return [area for area in areas if area.type == "VIEW_3D"]


def sidebars() -> list[bpy.types.Region]:
    return [region for area in _viewports() for region in area.regions if region.type == "UI" and region.width > 1]


def redraw() -> None:
    for area in _viewports():
        area.tag_redraw()


def redraw_panel() -> None:
    """Without the scene behind it, which may be slow to draw."""
    for region in sidebars():
        region.tag_redraw()


class Action(bpy.types.Operator):
    """An operator sets `needs` and defines `act`."""

    bl_options = {"UNDO"}
    needs: ClassVar[tuple[Need, ...]] = ()

    @classmethod
    def poll(cls, context: Context) -> bool:
        for need in cls.needs:
            if reason := need(context):
                cls.poll_message_set(pgettext_tip(reason))
                return False
        return True

    def act(self, context: Context) -> None:
        raise NotImplementedError

    def say(self, text: str, **values: object) -> None:
        self.report({"INFO"}, pgettext_tip(text).format(**values))

    def warn(self, warnings: Iterable[DigiFitError]) -> None:
        for warning in warnings:
            self.report({"WARNING"}, warning.translated(pgettext_tip))

    def refuse(self, error: DigiFitError) -> Result:
        self.report({"ERROR"}, error.translated(pgettext_tip))
        return {"CANCELLED"}

    def execute(self, context: Context) -> Result:
        try:
            self.act(context)
        except DigiFitError as error:
            return self.refuse(error)
        redraw()
        return {"FINISHED"}


class Job(Action):
    """Long work, defined by `steps`. From a button it shows progress, and Esc cancels."""

    progress: ClassVar[Progress | None] = None

    def steps(self, context: Context) -> Steps[None]:
        raise NotImplementedError

    def afterwards(self, context: Context) -> None:
        """What follows success. It may start another job."""

    def act(self, context: Context) -> None:
        drain(self.steps(context))
        self.afterwards(context)

    def invoke(self, context: Context, _event: Event) -> Result:
        return self.start(context)

    def browse(self, context: Context) -> Result:
        """For `invoke`: open the file dialog, whose button then starts the work."""
        self._browsing = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> Result:
        return self.start(context) if getattr(self, "_browsing", False) else super().execute(context)

    def start(self, context: Context) -> Result:
        if bpy.app.background:
            return Action.execute(self, context)
        self._steps = self.steps(bpy.context)
        self._timer = context.window_manager.event_timer_add(0.02, window=context.window)
        context.window_manager.modal_handler_add(self)
        self._show(context, Progress(0.0, "Preparing"))
        return {"RUNNING_MODAL"}

    def _show(self, context: Context, progress: Progress) -> None:
        Job.progress = progress
        context.workspace.status_text_set(f"{progress_text(progress)}    {pgettext_iface('Esc to cancel')}")
        redraw_panel()

    def modal(self, context: Context, event: Event) -> Result:
        if event.type == "ESC":
            self.cancel(context)
            self.say("Cancelled: nothing was changed")
            return {"CANCELLED"}
        if event.type != "TIMER":  # swallowed: an edit or an undo now would pull data from under the work
            return {"RUNNING_MODAL"}
        try:
            progress = next(self._steps)
        except BaseException as stop:
            self.cancel(context)
            if isinstance(stop, StopIteration):
                self.afterwards(context)
                return {"FINISHED"}
            if isinstance(stop, DigiFitError):
                return self.refuse(stop)
            raise
        self._show(context, progress)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        Job.progress = None
        self._steps.close()
        redraw()


class Wait(Job):
    """Work of a second or more that has no steps, defined by `work`. The panel first says that it has begun."""

    verb: ClassVar[str] = "Preparing"

    def work(self, context: Context) -> None:
        raise NotImplementedError

    def steps(self, context: Context) -> Steps[None]:
        yield Progress(0.3, self.verb)
        self.work(context)


def progress_text(progress: Progress) -> str:
    return f"{pgettext_iface(progress.verb)} {progress.subject}"


def named(name: str) -> Object:
    if name not in bpy.data.objects:
        raise DigiFitError('There is no object "{}".', name)
    return bpy.data.objects[name]
