"""click_through.py BLENDER PICTURES: dress the demo character with the mouse, under Xvfb."""

import sys
import tempfile

from window import Window

BODY = "bpy.context.scene.digifit.body"
WORN = f"[garment.name for garment in api.worn({BODY})]"
SECTIONS = ("garment", "paint", "outfits", "inspect", "refit", "hair", "export", "settings")
HIGHLIGHTED = "properties.active_garment(bpy.context).name"


def browse(window, dressed):
    window.until("len(thumbnails._drawn) == 8")
    window.shot("browse")
    window.click("search", across=0.25)
    window.xdo("type", "skir")
    window.xdo("key", "Return")
    window.click("digifit.toggle_garment", across=0.2)
    assert {*window.ask(WORN)} == {*dressed, "Skirt"}
    assert window.ask("bpy.context.object.name") == "Skirt"
    window.shot("search")
    window.xdo("key", "ctrl+z")
    assert window.ask(WORN) == dressed

    window.click_at(*window.ask("on_screen('Hat')"))
    window.until(f"{HIGHLIGHTED} == 'Hat'", 10)
    window.click("view", across=0.85)
    window.shot("worn")
    window.click("worn_", across=0.12)
    assert window.ask(WORN) == dressed[:-1]
    assert not window.ask("bpy.data.objects['Hat'].visible_get()")
    window.xdo("key", "ctrl+z")
    assert window.ask(WORN) == dressed
    assert window.ask("bpy.data.objects['Hat'].visible_get()")
    window.ask("bpy.context.window_manager.digifit.search = ''\n0")

    window.xdo("mousemove", 500, 400)
    window.xdo("key", "Tab")  # the panel must outlast Edit Mode
    window.shot("edit-mode")
    assert window.ask("bpy.context.mode") == "EDIT_MESH"
    window.xdo("key", "Tab")


def paint(window, top):
    window.click("OUTSIDE", across=0.8, start=top)
    assert window.ask("bpy.context.mode, bpy.context.object.name") == ["PAINT_WEIGHT", window.ask(HIGHLIGHTED)]
    window.shot("painting")
    window.click("digifit.end_painting")
    assert window.ask("bpy.context.mode") == "OBJECT"


def export(window):
    path = window.scratch / "outfit.glb"
    window.ask(f"bpy.ops.digifit.export_outfit(filepath={str(path)!r})\n0")
    assert path.stat().st_size > 100_000


def wear_an_asset(window):
    """From the Asset Browser, onto the demo's other body."""
    library = window.scratch / "library"
    library.mkdir()
    window.ask(f"""api.save_asset({BODY}, bpy.data.objects['Vest'], {str(library / "vest.blend")!r})
bpy.ops.preferences.asset_library_add(directory={str(library)!r})
{BODY}, bpy.context.window_manager.digifit.view = bpy.data.objects['Standard'], 'PICTURES'
api.configure({BODY}, resolution=256)
shelf = next(area for area in bpy.context.screen.areas if area.type == 'PROPERTIES')
shelf.ui_type = 'ASSETS'
bpy.ops.ed.undo_push()
0""")
    window.until("shelf.spaces[0].params")
    window.ask(
        "shelf.spaces[0].params.asset_library_reference, shelf.spaces[0].show_region_toolbar = 'library', False\n0"
    )
    window.until("in_area(shelf, lambda: bpy.ops.file.select_all(action='SELECT') and bpy.context.selected_assets)", 30)
    window.ask("in_area(shelf, lambda: bpy.ops.digifit.wear_asset('INVOKE_DEFAULT', True))\n0")
    window.until(f"api.worn({BODY}) and not base.Job.progress and not bpy.context.window.modal_operators")
    assert window.ask(f"list(api.status({BODY}).states.values())") == ["BAKED"]
    window.shot("asset")
    window.xdo("mousemove", 500, 400)
    window.xdo("key", "ctrl+z")
    assert window.ask(WORN) == []


def walk(window):
    window.ask("bpy.data.batch_remove(list(bpy.data.objects))\n0")
    window.open_sidebar()
    window.shot("empty")
    window.click("digifit.demo")
    window.until(f"{BODY} and not base.Job.progress")
    window.ask("view = area().spaces[0].region_3d\nview.view_location, view.view_distance = (0.4, 0, 0.9), 3.2\n0")
    window.shot("demo")
    dressed = window.ask(WORN)
    assert dressed[-1] == "Hat", dressed

    browse(window, dressed)

    states = f"sorted(set(api.status({BODY}).states.values()))"
    window.ask(f"api.configure({BODY}, resolution=512)\nbpy.ops.ed.undo_push()\n0")
    window.until(f"'STALE' in api.last_status({BODY}.digifit.outfit)[0].states.values()", 20)
    window.shot("out-of-date")
    bake = window.click("digifit.bake", across=0.3)
    window.until("base.Job.progress and base.Job.progress.fraction > 0.1")
    window.xdo("key", "Escape")
    window.until("not base.Job.progress")
    assert window.ask(states) == ["BAKED", "STALE"]  # the hair has no maps
    window.shot("cancelled")
    window.click_at(*bake)
    window.until("base.Job.progress")
    window.shot("baking")
    window.until("not base.Job.progress")
    assert window.ask(states) == ["BAKED"]
    window.xdo("key", "ctrl+z")
    assert window.ask(states) == ["BAKED", "STALE"]
    window.xdo("key", "ctrl+shift+z")
    assert window.ask(states) == ["BAKED"]

    top = window.find('["shrink"]', across=0.3, start=bake[1])[1] + 36
    for section in reversed(SECTIONS):  # each must draw without an error
        window.toggle_section(SECTIONS.index(section), top)
        window.shot(f"section-{section}")
        if section == "inspect":
            for button in ("check", "show_mask", "show_movement"):
                window.click(f"digifit.{button}(", start=top)
                window.until("views.current")
                window.shot(button)
            window.ask("bpy.context.scene.frame_end = 3\n0")
            window.click("digifit.check_animation", start=top)
            window.until("views.animation and not base.Job.progress")
            window.shot("animation")
            window.ask("bpy.ops.digifit.close_view()\n0")
        if section == "garment":
            window.click("firmness", start=top)
            window.xdo("type", "1")
            window.xdo("key", "Return")
            assert window.ask("properties.active_garment(bpy.context).digifit.firmness") == 1
        if section == "paint":
            paint(window, top)
        window.toggle_section(SECTIONS.index(section), top)

    window.ask("bpy.context.preferences.view.language = 'zh_HANS'\n0")
    window.shot("chinese")
    for section in reversed(SECTIONS):
        window.toggle_section(SECTIONS.index(section), top)
        window.shot(f"chinese-{section}")
        window.toggle_section(SECTIONS.index(section), top)
    export(window)
    wear_an_asset(window)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        opened = Window(sys.argv[1], scratch, sys.argv[2])
        try:
            walk(opened)
        finally:
            opened.close()
    print("click-through: 1 passed, 0 failed")
