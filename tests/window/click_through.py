"""click_through.py BLENDER PICTURES: dress the demo character with the mouse, under Xvfb."""

import sys
import tempfile

from window import Window

BODY = "bpy.context.scene.digifit.body"
WORN = f"[garment.name for garment in api.worn({BODY})]"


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

    window.click("worn_", across=0.12)
    assert window.ask(WORN) == dressed[:-1]
    assert not window.ask("bpy.data.objects['Hat'].visible_get()")
    window.xdo("key", "ctrl+z")
    assert window.ask(WORN) == dressed
    assert window.ask("bpy.data.objects['Hat'].visible_get()")

    states = f"sorted(set(api.status({BODY}).states.values()))"
    window.ask(f"api.configure({BODY}, resolution=512)\nbpy.ops.ed.undo_push()\n0")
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

    top = window.find('["shrink"]', across=0.3)[1] + 36
    for section in (5, 4, 3, 2, 1, 0):  # each must draw without an error
        window.toggle_section(section, top)
        window.shot(f"section-{section}")
        if section == 2:
            for button in ("check", "show_mask", "show_movement"):
                window.click(f"digifit.{button}", start=top)
                window.until("views.current")
                window.shot(button)
        window.toggle_section(section, top)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        opened = Window(sys.argv[1], scratch, sys.argv[2])
        try:
            walk(opened)
        finally:
            opened.close()
    print("click-through: 1 passed, 0 failed")
