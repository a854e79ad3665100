"""click_through.py BLENDER PICTURES: dress the demo character with the mouse, under Xvfb."""

import sys
import tempfile
import time

from window import Window

BODY = "bpy.context.scene.digifit.body"
WORN = f"[garment.name for garment in api.worn({BODY})]"
HIGHLIGHTED = "properties.active_garment(bpy.context).name"
STATES = f"sorted(set(api.status({BODY}).states.values()))"
IDLE = "not base.Job.progress and not bpy.context.window.modal_operators"


def create_the_demo(window):
    window.ask("coarsen_the_demo()")
    window.open_sidebar()
    window.shots("empty")
    window.click("digifit.demo", start=170)
    window.until(f"{BODY} and {IDLE}")
    left, _, width, _ = window.ask("box('WINDOW', 'VIEW_3D')")
    places = [window.ask(f"on_screen({name!r})")[0] for name in ("Cube", "Standard", "Body")]
    assert places[0] < left < places[1] < places[2] < left + width - window.ask("region().width")


def browse(window):
    dressed = window.ask(WORN)
    assert dressed[-1] == "Hat", dressed
    window.until("len(thumbnails._drawn) == 8 and offers._file.result.bodies")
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
    tuck(window, dressed)

    window.xdo("mousemove", 200, 400)
    window.xdo("key", "Tab")  # the panel must outlast Edit Mode
    window.shot("edit-mode")
    assert window.ask("bpy.context.mode") == "EDIT_MESH"
    window.xdo("key", "Tab")


def tuck(window, dressed):
    sweater = "bpy.data.objects['Sweater']"
    window.ask(f"properties.highlight(bpy.context, {sweater})\nbpy.ops.ed.undo_push()\n0")
    window.until(f"{sweater}.session_uid in offers._file.result.partners")
    window.click('digifit.tuck_into(other="Trousers")', start=410)
    tucked = window.ask(WORN)
    assert tucked.index("Sweater") < tucked.index("Trousers"), tucked
    window.shots("tucked")
    window.xdo("key", "ctrl+z")
    assert window.ask(WORN) == dressed


def bake(window):
    window.ask("""for name in ('Trousers', 'Boots', 'Vest'): bpy.data.objects[name].digifit.opacity = 'OPAQUE'
bpy.ops.ed.undo_push()
0""")
    window.until(f"'STALE' in services.last_status({BODY}.digifit.outfit)[0].states.values()", 20)
    window.shots("out-of-date")
    button = window.click("digifit.bake", across=0.3, start=330)
    window.until("base.Job.progress and base.Job.progress.fraction > 0.1")
    window.xdo("key", "Escape")
    window.until("not base.Job.progress")
    assert window.ask(STATES) == ["BAKED", "STALE"]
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
    return button[1] + 40


def mend_a_warning(window, top):
    window.ask("bpy.data.objects['Boots'].hide_set(True)\n0")
    window.until(f"services.last_status({BODY}.digifit.outfit)[0].warnings", 20)
    window.shots("warning")
    window.click("digifit.reveal", start=top)
    assert window.ask("bpy.data.objects['Boots'].visible_get()")
    window.until(f"not services.last_status({BODY}.digifit.outfit)[0].warnings", 20)


def inspect(window, top):
    window.ask(f"api.wear({BODY}, api.worn({BODY}), shrink=False, clip=False)")
    window.click("digifit.check(", start=top)
    window.until(f"views.current and {IDLE}")
    assert not window.ask("views.current.check.passed")
    window.shots("check")
    view = "tuple(area().spaces[0].region_3d.view_location)"
    before, (_, y) = window.ask(view), window.click("digifit.show_blemish", start=top + 200)
    assert window.ask(view) != before
    window.click("digifit.mend", start=y)
    window.until(f"{BODY}.digifit.outfit['clip'] and views.current and {IDLE}", 30)  # it has checked again
    assert "UNFITTED" not in window.ask("[fault.kind for fault in views.current.check.faults]")
    window.ask(f"framing.frame_objects(bpy.context, [{BODY}])")
    window.shots("mended")
    for button in ("show_mask", "show_movement"):
        window.click(f"digifit.{button}(", start=top + 50)
        window.until("views.current and views.current.surface")
        window.shots(button)
    window.ask("bpy.context.scene.frame_end = 1\n0")
    window.click("digifit.check_animation", start=top + 36)
    window.until("views.animation and not base.Job.progress")
    assert window.ask("list(views.animation.frames)") == [1]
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
    """Make the sweater firm, and save it as an asset."""
    before = window.ask("surface('Vest')")
    window.click("firmness", start=top)
    window.xdo("type", "1")
    window.xdo("key", "Return")
    assert window.ask("bpy.data.objects['Sweater'].digifit.firmness") == 1
    assert window.ask("surface('Vest')") > 1.03 * before
    window.shot("firm")
    (window.scratch / "library").mkdir()
    window.click("digifit.save_asset", start=top + 150)
    window.accept_dialog("save-asset", window.scratch / "library")
    assert (window.scratch / "library" / "Sweater.blend").is_file()


def export(window, top):
    window.click("target='NONE'", start=top)
    window.accept_dialog("export-outfit", window.scratch)
    assert (window.scratch / "Body.glb").stat().st_size > 100_000


def wear_an_asset(window):
    """From the Asset Browser, onto the demo's other body. Then a hat of the first, from its picture."""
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
    while window.ask("selected_assets()") != ["Sweater"]:  # the library is read in the background
        assert time.time() < deadline
        time.sleep(0.5)  # or it would be a double click
        window.click_at(left + 50, top + 50)
    window.click_along("digifit.wear_asset", "HEADER", "ASSETS", start=200)
    window.until(f"api.worn({BODY}) and {IDLE}")
    assert window.ask(STATES) == ["BAKED"]
    window.shots("asset")
    window.xdo("mousemove", 200, 400)
    window.xdo("key", "ctrl+z")
    assert window.ask(WORN) == []
    window.ask("bpy.context.window_manager.digifit.search = 'hat'\n0")
    window.until("offers._file.result.garments")
    window.click('digifit.put_on(garment="Hat")', across=0.2, start=150)
    window.until(f"api.worn({BODY}) and {IDLE}")
    assert (window.ask(WORN), window.ask(STATES)) == (["Hat on Standard"], ["BAKED"])


def walk(window):
    create_the_demo(window)
    browse(window)
    mend_a_warning(window, bake(window))
    window.speak("zh_HANS")  # in which Blender also names new data
    tasks = {"Garment": garment, "Paint": paint, "Inspect": inspect, "Export": export}
    names = window.ask("sections()")
    assert set(names) > set(tasks)
    for name in names:  # each must draw without an error
        window.toggle(header := window.section(name))
        if name not in ("Paint", "Inspect"):  # which are pictured in use
            window.shots(f"section-{name}")
        if name in tasks:
            tasks[name](window, header[1])
        window.toggle(header)
    wear_an_asset(window)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        opened = Window(sys.argv[1], scratch, sys.argv[2])
        try:
            walk(opened)
        finally:
            opened.close()
    print("click-through: 1 passed, 0 failed")
