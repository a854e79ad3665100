"""Operators for the wardrobe and its bake."""

from collections.abc import Iterable
from itertools import compress
from pathlib import Path

import bpy
from bpy.props import BoolProperty, CollectionProperty, StringProperty
from bpy.types import (
    Context,
    Event,
    Object,
)

from .. import api, services
from ..api import DigiFitError, Steps, stored
from ..demo import scene as demo
from . import framing, wearing
from .base import Action, Job, Result, Wait, has_active, has_body, has_character, has_garments, is_local, named
from .properties import active_garment, body_of, character_of, picks


def _candidates(context: Context, objects: Iterable[Object]) -> list[Object]:
    character = character_of(context)
    members = {picks(context).body, *(character.members if character else ())}
    return [
        obj for obj in objects if obj.type in {"MESH", "CURVES"} and obj not in members and not services.is_helper(obj)
    ]


def _has_selection(context: Context) -> str:
    return (
        ""
        if _candidates(context, context.selected_objects)
        else "Select the objects to add, in the viewport or Outliner"
    )


def _in_object_mode(context: Context) -> str:
    return "" if context.mode == "OBJECT" else "Switch to Object Mode first"


def _add(action: Action, context: Context, objects: list[Object]) -> None:
    body = picks(context).body
    api.add_garments(body, objects, covers=None)
    picks(context).slot = stored(objects[-1]).slot
    action.say("Added {count} to the wardrobe", count=len(objects))


class DIGIFIT_OT_use_active(Action):
    """Make the active object the body"""

    bl_idname, bl_label = "digifit.use_active", "Use Active Object"
    needs = (
        lambda context: "" if getattr(context.object, "type", "") == "MESH" else "Click the body in the viewport first",
    )

    def act(self, context: Context) -> None:
        owner = api.body_of(context.object)
        picks(context).body = owner or context.object


class DIGIFIT_OT_demo(Job):
    """Add a mannequin with clashing garments and hair, and fit them"""

    bl_idname, bl_label = "digifit.demo", "Create Demo Character"
    needs = (_in_object_mode,)

    def steps(self, context: Context) -> Steps[None]:
        mannequin = yield from demo.create()
        settings = picks(context)
        settings.body, settings.hair, settings.standard = mannequin.body, mannequin.hair, mannequin.standard
        framing.frame_objects(context, [mannequin.body, mannequin.standard])


class DIGIFIT_OT_add_selected(Job):
    """Add the selected objects to the wardrobe. Those of other bodies are copied, fitted and baked"""

    bl_idname, bl_label = "digifit.add_selected", "Add Selected"
    needs = (is_local, _has_selection)

    def steps(self, context: Context) -> Steps[None]:
        body, objects = body_of(context), _candidates(context, context.selected_objects)
        others = [*compress(objects, services.is_elsewhere(body, objects))]
        if others:
            yield from wearing.put_on(self, context, others)
        if own := [obj for obj in objects if obj not in others]:
            _add(self, context, own)


class DIGIFIT_OT_add_collection(Wait):
    """Add every mesh in a collection to the wardrobe"""

    bl_idname, bl_label = "digifit.add_collection", "Add Collection"
    needs = (is_local,)
    collection: StringProperty(name="Collection", options={"SKIP_SAVE"})

    def work(self, context: Context) -> None:
        collection = bpy.data.collections.get(self.collection) if self.collection else context.scene.collection
        if not (objects := _candidates(context, collection.all_objects if collection else ())):
            raise DigiFitError('"{}" has no new garments in it.', collection.name if collection else self.collection)
        _add(self, context, objects)


class DIGIFIT_MT_collections(bpy.types.Menu):
    """Add every mesh in a collection to the wardrobe"""

    bl_label = "Add Collection"

    def draw(self, context: Context) -> None:
        root = context.scene.collection
        for collection in (root, *root.children_recursive):
            text = f"{collection.name} ({len(_candidates(context, collection.all_objects))})"
            button = self.layout.operator(
                "digifit.add_collection", text=text, icon="OUTLINER_COLLECTION", translate=False
            )
            button.collection = "" if collection == root else collection.name


class DIGIFIT_OT_add_files(Wait):
    """Import glTF, FBX or OBJ files as garments. Choose no file to add the whole folder"""

    bl_idname, bl_label = "digifit.add_files", "Add Files"
    needs = (is_local, _in_object_mode)
    directory: StringProperty(subtype="DIR_PATH", options={"HIDDEN"})
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: StringProperty(
        default=";".join(f"*{ending}" for ending in services.GARMENT_ENDINGS), options={"HIDDEN"}
    )

    def invoke(self, context: Context, _event: Event) -> Result:
        return self.browse(context)

    def work(self, context: Context) -> None:
        chosen = [Path(bpy.path.abspath(self.directory), file.name) for file in self.files if file.name]
        added, errors = api.import_garments(body_of(context), chosen or services.garment_files(self.directory))
        self.warn(errors)
        picks(context).slot = stored(added[-1]).slot
        self.say("Added {count} to the wardrobe", count=len(added))


class DIGIFIT_MT_add(bpy.types.Menu):
    bl_label = "Add Garments"

    def draw(self, _context: Context) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        self.layout.operator("digifit.add_selected", icon="RESTRICT_SELECT_OFF")
        self.layout.operator("digifit.add_found", icon="USER")
        self.layout.menu("DIGIFIT_MT_collections", icon="OUTLINER_COLLECTION")
        self.layout.operator("digifit.add_files", icon="FILE_FOLDER")


class DIGIFIT_OT_remove_garment(Action):
    """Take the highlighted garment out of the wardrobe. Its object stays in the scene"""

    bl_idname, bl_label = "digifit.remove_garment", "Remove Garment"
    needs = (has_active, is_local)

    def act(self, context: Context) -> None:
        api.remove_garment(body_of(context), active_garment(context))


class DIGIFIT_OT_move_garment(Action):
    """Move the highlighted garment over (up) or under (down) the next that it touches. Shift counts only worn ones"""

    bl_idname, bl_label = "digifit.move_garment", "Move Garment"
    needs = (has_active,)
    outwards: BoolProperty(name="Outwards", default=True)
    past_worn: BoolProperty(name="Past Worn", options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> Result:
        self.past_worn |= event.shift
        return self.execute(context)

    def act(self, context: Context) -> None:
        character, garment = character_of(context), active_garment(context)
        assert character
        if other := services.next_touching(character, garment, self.outwards, self.past_worn):
            order = [each for each in character.garments if each != garment]
            order.insert(order.index(other) + self.outwards, garment)
            api.reorder(character.body, order)
        else:
            self.say("Nothing further that way touches {name}", name=garment.name)


class DIGIFIT_OT_project(Job):
    """Store the body's UV and normal on each garment. Bake does this too"""

    bl_idname, bl_label = "digifit.project", "Project"
    needs = (has_garments, is_local)

    def steps(self, context: Context) -> Steps[None]:
        result = yield from api.bake_steps(body_of(context), maps=False)
        self.say("Projected {done}; {rest} up to date", done=len(result.baked), rest=len(result.unchanged))


class DIGIFIT_OT_bake(Job):
    """Bake the garments that are new or out of date"""

    bl_idname, bl_label = "digifit.bake", "Bake"
    needs = (has_garments, is_local)
    force: BoolProperty(name="Everything", description="Bake even what is up to date", options={"SKIP_SAVE"})

    def steps(self, context: Context) -> Steps[None]:
        result = yield from api.bake_steps(body_of(context), force=self.force)
        self.say("Baked {done}; {rest} up to date", done=len(result.baked), rest=len(result.unchanged))


class DIGIFIT_OT_rebuild_atlas(Job):
    """Lay the body out afresh and bake every garment again"""

    bl_idname, bl_label = "digifit.rebuild_atlas", "Rebuild Atlas"
    needs = (has_garments, is_local)

    def steps(self, context: Context) -> Steps[None]:
        yield from api.bake_steps(body_of(context), new_atlas=True)


class DIGIFIT_OT_add_body_parts(Action):
    """Make the selected objects, such as a separate head, part of the body"""

    bl_idname, bl_label = "digifit.add_body_parts", "Add Selected to Body"
    needs = (is_local, _has_selection)

    def act(self, context: Context) -> None:
        api.add_body_parts(body_of(context), _candidates(context, context.selected_objects))


class DIGIFIT_OT_remove_body_part(Action):
    """Take this object out of the body"""

    bl_idname, bl_label = "digifit.remove_body_part", "Remove from Body"
    needs = (has_character, is_local)
    part: StringProperty(options={"HIDDEN"})

    def act(self, context: Context) -> None:
        api.remove_body_part(body_of(context), named(self.part))


class DIGIFIT_OT_remove(Action):
    """Take DigiFit off this character, leaving its objects and materials as they were"""

    bl_idname, bl_label = "digifit.remove", "Remove DigiFit"
    needs = (
        has_body,
        lambda context: "" if services.is_layer(body_of(context)) else "There is nothing to remove",
        is_local,
    )

    def invoke(self, context: Context, event: Event) -> Result:
        return set(context.window_manager.invoke_confirm(self, event))

    def act(self, context: Context) -> None:
        api.remove(body_of(context))


CLASSES = (
    DIGIFIT_OT_use_active,
    DIGIFIT_OT_demo,
    DIGIFIT_OT_add_selected,
    DIGIFIT_OT_add_collection,
    DIGIFIT_OT_add_files,
    DIGIFIT_MT_collections,
    DIGIFIT_MT_add,
    DIGIFIT_OT_remove_garment,
    DIGIFIT_OT_move_garment,
    DIGIFIT_OT_project,
    DIGIFIT_OT_bake,
    DIGIFIT_OT_rebuild_atlas,
    DIGIFIT_OT_add_body_parts,
    DIGIFIT_OT_remove_body_part,
    DIGIFIT_OT_remove,
)
