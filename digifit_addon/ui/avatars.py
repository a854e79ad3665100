"""Taking a dressed avatar apart: the guess at its pieces, for the artist to correct and confirm."""

import colorsys
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import bpy
import numpy as np
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Context, Event, Object, UILayout

from .. import api, services
from ..api import DigiFitError, Piece, Progress, Steps
from . import views
from .base import Action, Job, Result, Wait, has_body, has_character, is_local, named, redraw
from .properties import body_of, picks
from .widgets import Section, labelled, next_step, note

_KINDS = [
    ("SKIN", "Skin", "A part of the body"),
    ("FACE", "Face Part", "Eyes, teeth, lashes and whatever else is never taken off"),
    ("HAIR", "Hair", "Worn like a garment, but it hides nothing"),
    ("CLOTHES", "Clothes", "A garment, or a part of one"),
]
_CODE = re.compile(r"^[A-Z]\d\d(_\d+)+_")  # how the names of VRoid's materials begin
_BODY_COLOURS = {"SKIN": (0.85, 0.72, 0.62), "FACE": (1.0, 1.0, 1.0)}


def _changed(_owner: object, context: Context) -> None:
    if (rows := list(_guess(context).rows)) and "faces" in rows[-1] and context.mode == "OBJECT":
        try:
            views.show_pieces(_pieces(rows), [_colour(row, rows) for row in rows])
        except DigiFitError:  # Separate will say what is wrong
            views.close()


def _show_again() -> None:
    _changed(None, bpy.context)
    if views.current:
        redraw()


class DigiFitPiece(bpy.types.PropertyGroup):
    """Its faces are in the custom property "faces"."""

    if TYPE_CHECKING:
        source: str
        face_count: int
        kind: str
        garment: str
    else:
        source: StringProperty()  # a pointer would keep a deleted mesh in the file
        face_count: IntProperty()  # of the whole source, which tells if that was edited
        kind: EnumProperty(name="Kind", items=_KINDS, update=_changed, options=set(), translation_context="DigiFit")
        garment: StringProperty(
            name="Garment", description="Give pieces the same name to make them one garment", update=_changed
        )


class DigiFitAvatar(bpy.types.PropertyGroup):
    if TYPE_CHECKING:
        rows: bpy.types.bpy_prop_collection_idprop[DigiFitPiece]
        row: int
        fill: bool
        standard: Object | None
    else:
        rows: CollectionProperty(type=DigiFitPiece)
        row: IntProperty(name="Piece", options=set(), update=_changed)
        fill: BoolProperty(
            name="Fill In Missing Skin", description="Add skin where the clothes hide none", default=True, options=set()
        )
        standard: PointerProperty(
            name="Shaped Like",
            description="Pick a whole body for the new skin to follow. Leave it empty for a plain shape",
            type=Object,
            poll=lambda _self, obj: obj.type == "MESH" and not services.is_helper(obj),
        )


def _guess(context: Context) -> DigiFitAvatar:
    return context.scene.digifit_avatar  # type: ignore[attr-defined]


def _title(row: DigiFitPiece) -> str:
    return row.garment.strip() or row.name


def _colour(row: DigiFitPiece, rows: Sequence[DigiFitPiece]) -> tuple[float, ...]:
    """One for each garment. The highlighted piece's is paler."""
    titles = list(dict.fromkeys(_title(each) for each in rows if each.kind not in _BODY_COLOURS))
    if row.kind in _BODY_COLOURS:
        return _BODY_COLOURS[row.kind]
    highlighted = rows.index(row) == _guess(bpy.context).row
    return colorsys.hsv_to_rgb((0.58 + 0.382 * titles.index(_title(row))) % 1, 0.45 if highlighted else 0.8, 0.95)


def _pieces(rows: Sequence[DigiFitPiece]) -> list[Piece]:
    for row in rows:
        if (source := named(row.source)).type != "MESH" or len(source.data.polygons) != row.face_count:
            raise DigiFitError('"{}" was edited since its pieces were listed. Press Find Pieces again.', row.source)
    return [Piece(row.name, row.kind, row.garment, named(row.source), np.array(row["faces"], int)) for row in rows]


def _list(context: Context, pieces: Sequence[Piece], highlighted: int = 0) -> None:
    guess = _guess(context)
    guess.rows.clear()
    for piece in pieces:
        row = guess.rows.add()
        row.name, row.source, row.face_count = piece.name, piece.source.name, len(piece.source.data.polygons)
        row.kind, row.garment = piece.kind, piece.garment
    for row, piece in zip(guess.rows, pieces, strict=True):
        row["faces"] = piece.faces.tolist()
    guess.row = highlighted


def _chosen(context: Context) -> list[Object]:
    """What is selected, or else the Body."""
    found = [obj for obj in context.selected_objects if obj.type in {"MESH", "ARMATURE"}]
    return found or [*filter(None, [picks(context).body])]


def _has_avatar(context: Context) -> str:
    return "" if _chosen(context) else "Click the avatar's meshes or its armature first"


def _has_pieces(context: Context) -> str:
    return "" if _guess(context).rows else "Click Find Pieces first"


def _was_separated(context: Context) -> str:
    return has_body(context) or ("" if services.is_separated(body_of(context)) else "This body was not separated")


class DIGIFIT_OT_import_avatar(Job):
    """Import a dressed avatar from a VRM, glTF or FBX file, and list its pieces"""

    bl_idname, bl_label = "digifit.import_avatar", "Import Avatar"
    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: StringProperty(
        default=";".join(f"*{ending}" for ending in services.AVATAR_ENDINGS), options={"HIDDEN"}
    )

    def invoke(self, context: Context, _event: Event) -> Result:
        return self.browse(context)

    def steps(self, context: Context) -> Steps[None]:
        yield Progress(0.2, "Importing")
        meshes = api.load_avatar(self.filepath)
        _list(context, api.avatar_pieces(meshes))
        self.say("Look over the pieces, then press Separate")
        self.warn(api.import_warnings(meshes[0]))


class DIGIFIT_OT_find_pieces(Wait):
    """List the skin, face parts, hair and clothes of the selected meshes, or of all on the selected armature"""

    bl_idname, bl_label = "digifit.find_pieces", "Find Pieces"
    needs = (_has_avatar,)

    def work(self, context: Context) -> None:
        _list(context, api.avatar_pieces(_chosen(context)))
        self.say("Look over the pieces, then press Separate")


class DIGIFIT_OT_split_piece(Action):
    """Make the faces that are selected in Edit Mode a piece of their own"""

    bl_idname, bl_label = "digifit.split_piece", "Selected Faces to Piece"
    needs = (_has_pieces,)

    def act(self, context: Context) -> None:
        pieces, new = _pieces(list(_guess(context).rows)), []
        for source in (obj for obj in dict.fromkeys(piece.source for piece in pieces) if obj.mode == "EDIT"):
            if len(faces := services.selected_faces(source)):
                new.append(Piece(source.name, "CLOTHES", f"{source.name} {len(pieces)}", source, faces))
                for piece in (piece for piece in pieces if piece.source == source):
                    piece.faces = np.setdiff1d(piece.faces, faces)
        if not new:
            raise DigiFitError("Select some of the avatar's faces in Edit Mode first.")
        pieces = [piece for piece in pieces if len(piece.faces)]
        _list(context, [*pieces, *new], len(pieces))


class DIGIFIT_OT_separate(Job):
    """Make a body and garments of these pieces. The avatar's own meshes are hidden, and stay as they are"""

    bl_idname, bl_label = "digifit.separate", "Separate"
    needs = (_has_pieces,)

    def steps(self, context: Context) -> Steps[None]:
        guess = _guess(context)
        pieces = _pieces(list(guess.rows))
        meshes = dict.fromkeys(piece.source for piece in pieces)
        if context.mode != "OBJECT":  # the mesh that is being edited is about to be hidden
            bpy.ops.object.mode_set(mode="OBJECT")
        body, garments = yield from api.separate_steps(meshes, pieces, guess.fill, guess.standard)
        guess.rows.clear()
        views.close()
        picks(context).body = body
        self.say("Separated {count} garments. Bake them next", count=len(garments))


class DIGIFIT_OT_forget_pieces(Action):
    """Close the list, and leave the avatar as it is"""

    bl_idname, bl_label = "digifit.forget_pieces", "Cancel"
    needs = (_has_pieces,)

    def act(self, context: Context) -> None:
        _guess(context).rows.clear()
        views.close()


class DIGIFIT_OT_fill_skin(Wait):
    """Give the body the skin that it lacks under what it wears, in place of any that was filled in before"""

    bl_idname, bl_label = "digifit.fill_skin", "Fill In Skin"
    needs = (has_character, is_local)
    verb = "Filling In Skin"

    def work(self, context: Context) -> None:
        if api.fill_skin(body_of(context), _guess(context).standard):
            self.say("The skin is filled in. Bake next")
        else:
            self.say("No skin had to be added")


class DIGIFIT_OT_remove_filled_skin(Action):
    """Leave the body with the skin that it came with"""

    bl_idname, bl_label = "digifit.remove_filled_skin", "Remove Filled Skin"
    needs = (has_character, is_local)

    def act(self, context: Context) -> None:
        api.remove_filled_skin(body_of(context))


class DIGIFIT_OT_restore_avatar(Action):
    """Delete the body and the garments that Separate made, and show the avatar's own meshes again"""

    bl_idname, bl_label = "digifit.restore_avatar", "Restore Avatar"
    needs = (_was_separated, is_local)

    def invoke(self, context: Context, event: Event) -> Result:
        return context.window_manager.invoke_confirm(self, event)

    def act(self, context: Context) -> None:
        api.restore_avatar(body_of(context))


class DIGIFIT_UL_pieces(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self,
        _context: Context,
        layout: UILayout,
        guess: DigiFitAvatar,
        row: DigiFitPiece,
        _icon: int,
        _owner: object,
        _name: str,
    ) -> None:
        line = layout.row(align=True)
        dot = line.row()
        dot.ui_units_x = 1
        dot.template_node_socket(color=(*_colour(row, list(guess.rows)), 1.0))
        split = line.split(factor=0.56, align=True)
        in_atlas = any(other.name == row.name and other.kind != row.kind for other in guess.rows)
        name = row.source if in_atlas else _CODE.sub("", row.name)
        split.label(text=name if row.kind in _BODY_COLOURS else _title(row), translate=False)
        split.prop(row, "kind", text="")


class DIGIFIT_PT_avatar(Section):
    bl_label = "Dressed Avatar"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not Job.progress and not _guess(context).rows

    def draw(self, context: Context) -> None:
        layout, body = self.layout, picks(context).body
        note(layout, "Take a character that came with its clothes on apart into a body and garments.")
        layout.operator("digifit.import_avatar", icon="IMPORT")
        layout.operator("digifit.find_pieces", icon="VIEWZOOM")
        if body and services.has_garments(body):
            box = layout.box()
            labelled(box, _guess(context), "standard", "Shaped Like")
            box.operator("digifit.fill_skin", icon="MOD_SKIN")
            box.operator("digifit.remove_filled_skin", icon="X")
        if body and services.is_separated(body):
            layout.operator("digifit.restore_avatar", icon="LOOP_BACK")


def draw_pieces(layout: UILayout, context: Context) -> bool:
    """While there is a guess to confirm, it is all that the panel shows."""
    if not (guess := _guess(context)).rows:
        return False
    if not (views.current or bpy.app.timers.is_registered(_show_again)):  # any change to a mesh closes the colours
        bpy.app.timers.register(_show_again, first_interval=0.2)
    note(layout, "Each colour becomes one garment. Correct what is wrong, then press Separate.")
    layout.template_list("DIGIFIT_UL_pieces", "", guess, "rows", guess, "row", rows=min(len(guess.rows), 12))
    if 0 <= guess.row < len(guess.rows):
        box, row = layout.box(), guess.rows[guess.row]
        note(box, "{name}, in {source}", name=row.name, source=row.source)
        if row.kind not in _BODY_COLOURS:
            labelled(box, row, "garment", "Garment")
    layout.operator("digifit.split_piece", icon="FACESEL")
    layout.prop(guess, "fill")
    if guess.fill:
        labelled(layout, guess, "standard", "Shaped Like")
    next_step(layout, True).operator("digifit.separate", icon="CHECKMARK")
    layout.operator("digifit.forget_pieces")
    return True


CLASSES = (
    DigiFitPiece,
    DigiFitAvatar,
    DIGIFIT_OT_import_avatar,
    DIGIFIT_OT_find_pieces,
    DIGIFIT_OT_split_piece,
    DIGIFIT_OT_separate,
    DIGIFIT_OT_forget_pieces,
    DIGIFIT_OT_fill_skin,
    DIGIFIT_OT_remove_filled_skin,
    DIGIFIT_OT_restore_avatar,
    DIGIFIT_UL_pieces,
    DIGIFIT_PT_avatar,
)
POINTERS = (("Scene", "digifit_avatar", DigiFitAvatar),)
