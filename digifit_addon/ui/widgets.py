"""Pieces that panels share."""

import re
import unicodedata
from collections.abc import Iterator

import blf
import bpy
from bpy.app.translations import pgettext_iface
from bpy.types import Context, UILayout

from .. import services
from ..api import Status
from ..services import Character
from .base import Job, has_garments, redraw_panel
from .properties import character_of

_QUIET = 0.3  # seconds between a change and the look at what it outdated
_SLICE = 0.05  # seconds of work at a time, and between them
# A Chinese character or a run of other letters, with the brackets, stops and spaces that must stay on its line.
_WORD = r"[\uff08\u201c]?(?:[^\s\u2e80-\uffef\u201c]{{1,{most}}}|.)[\u3001\u3002\uff09\uff0c\uff1a\uff1b\u201d]*\s*"
_NAME_WORD = r".[^\s_\-A-Z]*[\s_\-]*(?:(?<=[A-Z])[A-Z]+(?![a-z])[\s_\-]*)?"  # in Snake_Case or CamelCase too


class Tab(bpy.types.Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "DigiFit"


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def wrapped(text: str, width: float) -> Iterator[str]:
    """Lines of about this many letters. A Chinese character is two wide, and needs no space."""
    line = ""
    for word in re.findall(_WORD.format(most=int(width)), text):
        if line and _width(line + word.rstrip()) > width:
            yield line.rstrip()
            line = ""
        line += word
    yield line


def note(layout: UILayout, text: str, icon: str = "NONE", **values: object) -> None:
    """Translated text that wraps. Names go in as values, so they are neither translated nor formatted."""
    context = bpy.context
    room = context.region.width / (context.preferences.system.ui_scale or 1) - (62 if icon == "NONE" else 86)
    column = layout.column(align=True)
    column.scale_y = 0.85
    for number, line in enumerate(wrapped(pgettext_iface(text).format(**values), max(room / 6.1, 10))):
        column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon, translate=False)


def legend(layout: UILayout, colour: tuple[float, ...], text: str) -> None:
    row = layout.row(align=True)
    dot = row.row()
    dot.ui_units_x = 1
    dot.template_node_socket(color=(*colour, 1.0))
    row.label(text=text)


def pixels(text: str) -> float:
    """Its width on a button, at an interface scale of 1."""
    blf.size(0, bpy.context.preferences.ui_styles[0].widget.points)
    return float(blf.dimensions(0, text)[0])


def caption(name: str, room: float, most: int = 3) -> list[str]:
    """A name in lines of this many pixels. One that is too long loses its start, which names in a set share."""
    lines = [""]
    for word in re.findall(_NAME_WORD, name):
        for piece in [word] if pixels(word.rstrip(" _")) <= room else word:
            if lines[-1] and pixels((lines[-1] + piece).rstrip(" _")) > room:
                lines.append("")
            lines[-1] += piece
    return [line.strip(" _") or line for line in (["…", *lines[1 - most :]] if len(lines) > most else lines)]


def button_room() -> float:
    """The pixels for the text of a button that has an icon and fills a box."""
    return float(bpy.context.region.width / (bpy.context.preferences.system.ui_scale or 1) - 85)


def with_name(template: str, name: str) -> str:
    """A button's translated text, with as much of the name's end as there is room for."""
    texts = (pgettext_iface(template).format(name="…" * bool(cut) + name[cut:]) for cut in range(len(name)))
    return next((text for text in texts if pixels(text) <= button_room()), pgettext_iface(template).format(name=name))


def next_step(layout: UILayout, is_next: bool) -> UILayout:
    """A row whose buttons are large if they are the thing to do now."""
    row = layout.row(align=True)
    row.scale_y = 1.5 if is_next else 1.0
    return row


def status_of(character: Character) -> Status | None:
    """The last known status. A fresh one is made later by a timer, never while drawing."""
    known, current = services.last_status(character.outfit)
    if not current and not bpy.app.timers.is_registered(refresh_status):
        bpy.app.timers.register(refresh_status, first_interval=_QUIET if known else 0)
    return known


def is_occupied() -> bool:
    """Whether work that can wait would now be felt."""
    windows = bpy.context.window_manager.windows
    is_working = Job.progress or services.is_busy() or bpy.app.is_job_running("RENDER")
    return bool(is_working or any(w.screen.is_animation_playing or w.modal_operators for w in windows))


def refresh_status() -> float | None:
    if is_occupied():
        return _QUIET
    for window in bpy.context.window_manager.windows:
        with bpy.context.temp_override(window=window):
            if (character := character_of(bpy.context)) and not services.refresh_status(character, _SLICE):
                return _SLICE
    redraw_panel()
    return None


def unregister() -> None:
    if bpy.app.timers.is_registered(refresh_status):
        bpy.app.timers.unregister(refresh_status)


class Section(Tab):
    bl_parent_id = "DIGIFIT_PT_main"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not has_garments(context)


def labelled(layout: UILayout, owner: object, name: str, text: str) -> None:
    split = layout.split(factor=0.36)
    split.label(text=text, text_ctxt="DigiFit")
    split.prop(owner, name, text="")
