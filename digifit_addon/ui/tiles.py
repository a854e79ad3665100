"""What Browse shows: the body's own garments, those of the file's other bodies, and the asset libraries'."""

from typing import NamedTuple

import bpy
from bpy.types import Context, Object, UILayout

from .. import api, services
from ..services import Character, Shelved, short_name
from . import offers, thumbnails
from .widgets import caption

_HEIGHT = 3.3  # of a picture, in rows of buttons


class Tile(NamedTuple):
    name: str
    category: str
    garment: Object | None = None
    is_own: bool = False
    asset: Shelved | None = None


def everything(context: Context, character: Character | None, others: bool) -> dict[str, list[Tile]]:
    """By category, then by name, so that a tile keeps its place when it is first worn."""
    own = [obj for obj in character.members if not api.stored(obj).is_body] if character else []
    tiles = [Tile(short_name(obj), api.category_of(obj), obj, True) for obj in own]
    if others:
        offered, had = offers.in_file(context).garments, set(own)
        objects = (obj for obj in bpy.data.objects if obj.session_uid in offered and obj not in had)
        tiles += [Tile(short_name(obj), offered[obj.session_uid].category, obj) for obj in objects]
        names = {tile.name for tile in tiles}
        tiles += [
            Tile(each.name, each.category, asset=each) for each in offers.in_libraries() if each.name not in names
        ]
    filed: dict[str, list[Tile]] = {name: [] for name in services.CATEGORIES}
    for tile in sorted(tiles, key=lambda tile: tile.name.casefold()):
        filed.setdefault(tile.category, []).append(tile)
    return {name: some for name, some in filed.items() if some}


def _button(layout: UILayout, tile: Tile, text: str, emboss: bool = True, depress: bool = False) -> None:
    operator = "digifit.wear_asset" if tile.asset else "digifit.toggle_garment" if tile.is_own else "digifit.put_on"
    button = layout.operator(operator, text=text, emboss=emboss, depress=depress, translate=False)
    if tile.asset:
        button.filepath = tile.asset.file
    else:
        button.garment = tile.garment.name


def _no_height(layout: UILayout) -> UILayout:
    """What is put in it hangs over what follows."""
    column = layout.column()
    column.ui_units_y = 0.001
    return column


def draw(grid: UILayout, tiles: list[tuple[Tile, str, bool]], width: float) -> None:
    """Each with the icon for its corner, and whether it is worn."""
    captions = [caption(tile.name, width - 11) for tile, _, _ in tiles]
    rows = max(map(len, captions), default=1)
    for (tile, corner, is_worn), lines in zip(tiles, captions, strict=True):
        cell = grid.column(align=True)
        over = _no_height(cell).row()  # a button cannot show a large icon, so an unseen one hangs over the picture
        over.scale_y = _HEIGHT + 0.4  # with the box's margins
        _button(over, tile, " ", emboss=False)
        box = cell.box().column(align=True)
        _no_height(box).label(text="", icon=corner)
        box.template_icon(
            thumbnails.asset_icon(tile.asset) if tile.asset else thumbnails.icon(tile.garment), scale=_HEIGHT
        )
        column = cell.column(align=True)
        column.scale_y = 1 if rows == 1 else 0.8
        for line in [*lines, *" " * rows][:rows]:  # Blender joins neighbouring buttons wrongly unless they line up
            _button(column, tile, line, depress=is_worn)
