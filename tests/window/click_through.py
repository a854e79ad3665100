"""click_through.py BLENDER PICTURES: dress the demo character with the mouse, under Xvfb."""

import sys
import tempfile
import time

from window import Window

BODY = "bpy.context.scene.digifit.body"
WORN = f"[garment.name for garment in api.worn({BODY})]"
SECTIONS = ("garment", "paint", "outfits", "inspect", "refit", "hair", "export", "settings")
HIGHLIGHTED = "properties.active_garment(bpy.context).name"
STATES = f"sorted(set(api.status({BODY}).states.values()))"
IDLE = "not base.Job.progress and not bpy.context.window.modal_operators"


def create_the_demo(window):
    window.ask("bpy.data.batch_remove(list(bpy.data.objects))\n0")
    window.open_sidebar()
    window.shots("empty")
    window.click("digifit.demo")
    window.until(f"{BODY} and not base.Job.progress")
    window.ask("view = area().spaces[0].region_3d\nview.view_location, view.view_distance = (0.4, 0, 0.9), 3.2\n0")


def browse(window):
    dressed = window.ask(WORN)
    assert dressed[-1] == "Hat", dressed
    window.until("len(thumbnails._drawn) == 8")
    window.shots("browse")
    x, y = window.click("search", across=0.25, start=120)
    window.xdo("type", "skir")
    window.xdo("key", "Return")
    window.click_at(x, y + 55)  # the middle of its picture
    assert {*window.ask(WORN)} == {*dressed, "Skirt"}
    assert window.ask("bpy.context.object.name") == "Skirt"
    window.shot("search")
    window.click_at(x, y + 104)  # its name
    assert window.ask(WORN) == dressed

    window.click_at(*window.ask("on_screen('Hat')"))
    window.until(f"{HIGHLIGHTED} == 'Hat'", 10)
    window.click("view", across=0.85, start=120)
    window.shot("worn")
    window.click("digifit.toggle_garment", across=0.12, start=y)
    assert window.ask(WORN) == dressed[:-1]
    assert not window.ask("bpy.data.objects['Hat'].visible_get()")
    window.xdo("key", "ctrl+z")
    assert window.ask(WORN) == dressed
    assert window.ask("bpy.data.objects['Hat'].visible_get()")
    assert window.ask(HIGHLIGHTED) == "Hat"
    window.ask("bpy.context.window_manager.digifit.search = ''\n0")

    window.xdo("mousemove", 500, 400)
    window.xdo("key", "Tab")  # the panel must outlast Edit Mode
    window.shot("edit-mode")
    assert window.ask("bpy.context.mode") == "EDIT_MESH"
    window.xdo("key", "Tab")


def bake(window):
    """Gives the place of the first section's header."""
    window.ask(f"api.configure({BODY}, resolution=256)\nbpy.ops.ed.undo_push()\n0")
    window.until(f"'STALE' in services.last_status({BODY}.digifit.outfit)[0].states.values()", 20)
    window.shots("out-of-date")
    button = window.click("digifit.bake", across=0.3, start=330)
    window.until("base.Job.progress and base.Job.progress.fraction > 0.1")
    window.xdo("key", "Escape")
    window.until("not base.Job.progress")
    assert window.ask(STATES) == ["BAKED", "STALE"]  # the hair has no maps
    window.shot("cancelled")
    window.click_at(*button)
    window.until("base.Job.progress")
    window.shot("baking")
    window.until("not base.Job.progress")
    assert window.ask(STATES) == ["BAKED"]
    window.xdo("key", "ctrl+z")
    assert window.ask(STATES) == ["BAKED", "STALE"]
    window.xdo("key", "ctrl+shift+z")
    assert window.ask(STATES) == ["BAKED"]
    return window.find('["shrink"]', across=0.3, start=button[1])[1] + 36


def mend_a_warning(window, top):
    window.ask("bpy.data.objects['Boots'].hide_set(True)\n0")
    window.until(f"services.last_status({BODY}.digifit.outfit)[0].warnings", 20)
    window.shots("warning")
    window.click("digifit.reveal", start=top)
    assert window.ask("bpy.data.objects['Boots'].visible_get()")
    window.until(f"not services.last_status({BODY}.digifit.outfit)[0].warnings", 20)


def inspect(window, top):
    for button in ("check", "show_mask", "show_movement"):
        window.click(f"digifit.{button}(", start=top)
        window.until("views.current")
        window.shots(button)
    window.ask("bpy.context.scene.frame_end = 3\n0")
    window.click("digifit.check_animation", start=top)
    window.until("views.animation and not base.Job.progress")
    assert window.ask("list(views.animation.frames), views.animation.passed") == [[1, 2, 3], True]
    window.shots("animation")
    window.click_at(window.ask("region().x + region().width") - 53, top)  # the cross in the section's header
    assert window.ask("views.animation is None")


def paint(window, top):
    window.click("OUTSIDE", across=0.8, start=top)
    assert window.ask("bpy.context.mode, bpy.context.object.name") == ["PAINT_WEIGHT", window.ask(HIGHLIGHTED)]
    x, y = window.ask("take_a_brush()\non_screen(bpy.context.object.name)")
    window.xdo("mousemove", x, y - 10, "mousedown", 1)
    window.xdo("mousemove", x, y + 10)
    window.xdo("mouseup", 1)
    assert window.ask("painted(bpy.context.object, services.OUTSIDE_GROUP)") > 0
    window.shots("painting")
    window.xdo("key", "ctrl+z")
    assert window.ask("painted(bpy.context.object, services.OUTSIDE_GROUP)") == 0
    window.click("digifit.end_painting", start=120)
    assert window.ask("bpy.context.mode") == "OBJECT"


def garment(window, top):
    """Make the sweater firm, and save the vest over it as an asset."""
    window.ask("properties.highlight(bpy.context, bpy.data.objects['Sweater'])\n0")
    before = window.ask("surface('Vest')")
    window.click("firmness", start=top)
    window.xdo("type", "1")
    window.xdo("key", "Return")
    assert window.ask("bpy.data.objects['Sweater'].digifit.firmness") == 1
    assert window.ask("surface('Vest')") > 1.03 * before
    window.shot("firm")
    window.ask("properties.highlight(bpy.context, bpy.data.objects['Vest'])\n0")
    (window.scratch / "library").mkdir()
    window.click("digifit.save_asset", start=top + 150)
    window.accept_dialog("save-asset", window.scratch / "library")
    assert (window.scratch / "library" / "Vest.blend").is_file()


def export(window, top):
    window.click("target='NONE'", start=top)
    window.accept_dialog("export-outfit", window.scratch)
    assert (window.scratch / "Body.glb").stat().st_size > 100_000


def wear_an_asset(window):
    """From the Asset Browser, onto the demo's other body."""
    window.ask(f"""bpy.ops.preferences.asset_library_add(directory={str(window.scratch / "library")!r})
{BODY}, bpy.context.window_manager.digifit.view = bpy.data.objects['Standard'], 'PICTURES'
api.configure({BODY}, resolution=128)
bpy.ops.screen.area_split(direction='HORIZONTAL', factor=0.22)
0""")
    window.ask("""halves = [each for each in bpy.context.screen.areas if each.type == 'VIEW_3D']
min(halves, key=lambda half: half.y).ui_type = 'ASSETS'
bpy.ops.ed.undo_push()
0""")
    window.until("area('ASSETS').spaces[0].params")
    window.ask("area('ASSETS').spaces[0].params.asset_library_reference = 'library'\n0")
    left, top, _, _ = window.ask("box('WINDOW', 'ASSETS')")
    deadline = time.time() + 30
    while window.ask("selected_assets()") != ["Vest"]:  # the library is read in the background
        assert time.time() < deadline
        time.sleep(0.5)  # or it would be a double click
        window.click_at(left + 50, top + 50)
    window.click_along("digifit.wear_asset", "HEADER", "ASSETS", start=200)
    window.until(f"api.worn({BODY}) and {IDLE}")
    assert window.ask(STATES) == ["BAKED"]
    window.shots("asset")
    window.xdo("mousemove", 500, 400)
    window.xdo("key", "ctrl+z")
    assert window.ask(WORN) == []


def walk(window):
    create_the_demo(window)
    browse(window)
    top = bake(window)
    mend_a_warning(window, top)
    tasks = {"garment": garment, "paint": paint, "inspect": inspect, "export": export}
    for number, section in enumerate(SECTIONS):  # each must draw without an error
        window.toggle_section(number, top)
        if section not in ("paint", "inspect"):  # which are pictured in use
            window.shots(f"section-{section}")
        if section in tasks:
            tasks[section](window, top + 26 * number)
        window.toggle_section(number, top)
    window.speak("zh_HANS")  # in which Blender also names new data
    wear_an_asset(window)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        opened = Window(sys.argv[1], scratch, sys.argv[2])
        try:
            walk(opened)
        finally:
            opened.close()
    print("click-through: 1 passed, 0 failed")
