"""pictures.py BLENDER ASSETS PICTURES: the manual's screenshots, from real characters, on a screen of 1060 x 1400.

On the way it counts the clicks that dress the Brawler of strangers.blend and export him for Godot.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from click_through import BODY, IDLE, STATES, WORN
from window import Window

SETTLED = f"{IDLE} and not (thumbnails._wanted or offers._file.steps) and offers._file.asked"
BROWSER = "bpy.context.window_manager.digifit"


def load(window, path):
    window.ask(f"open_later({str(path)!r})")
    window.until(f"bpy.data.filepath == {str(path)!r}")
    window.ask("O = bpy.data.objects\narea().spaces[0].shading.color_type = 'TEXTURE'\n0")


def grab(window, height, top=0, sidebar=True):
    """The viewport, from this far below its header."""
    left, upper, width, _ = window.ask("box('UI', 'VIEW_3D')")
    window.xdo("mousemove", 30, 300)
    window.until(SETTLED)
    time.sleep(1)
    window.until(SETTLED)
    return window.screen()[upper + top : upper + top + height, 20 : left + (width - 30) * sidebar]


def look(window, height, centre, span, top=0, towards=(0.2, -1, 0.05)):
    """Have these metres of the scene fill the part that `grab` takes."""
    full, upper = window.ask("region('WINDOW').height, box('UI', 'VIEW_3D')[1] - box('WINDOW', 'VIEW_3D')[1]")
    drop = (full / 2 - upper - top - height / 2) * span / height
    middle = (*centre[:2], centre[2] - drop)
    size = 0, span * 0.88 * full / height
    window.ask(f"area().spaces[0].lens = 200\nframing.frame(bpy.context, {middle}, {size}, {towards})")


def dress_the_brawler(window):
    window.until("offers._file.result.bodies")
    look(window, 400, (4.6, 0, 1), 7.8)
    window.save("bodies", grab(window, 400))
    window.click('body="Brawler"', start=100)
    for name, across in (("Suit", 0.8), ("Shoes", 0.2), ("Ponytail", 0.5)):
        window.until(SETTLED)
        window.click(f'put_on(garment="{name}")', across, start=130)
        window.until(f"'{name} on Brawler' in {WORN} and {IDLE}", 300)
    assert window.ask(STATES) == ["BAKED"]
    print(f"dressed in {window.clicks} clicks, and one on the tab")
    assert window.clicks + 1 <= 6
    look(window, 780, (3, 0, 0.92), 2.75)
    window.save("browse", grab(window, 780))

    window.clicks, folder = 0, window.scratch / "game"
    folder.mkdir()
    window.toggle(header := window.section("Export"))
    window.click("target='GODOT'", across=0.25, start=header[1] + 40)
    window.accept_dialog("export-dialog", folder)
    window.until(IDLE, 300)
    print(f"exported in {window.clicks} clicks:", [path.name for path in folder.iterdir()])
    assert window.clicks <= 3
    assert (folder / "Brawler.glb").is_file()
    top = header[1] - window.ask("box('UI', 'VIEW_3D')[1]") - 16
    look(window, 470, (3, 0, 0.92), 1.95, top)
    window.save("export", grab(window, 470, top))
    window.toggle(header)


def layer(window):
    window.ask(f"""api.undress({BODY})
api.put_on({BODY}, [O[name] for name in ('Jeans', 'Boots', 'Tank', 'Ponytail')])
{BROWSER}.view = 'WORN'
properties.highlight(bpy.context, O['Tank on Brawler'])""")
    look(window, 520, (3, 0, 1.2), 1.0)
    before = grab(window, 520)
    window.click('tuck_into(other="Jeans on Brawler")', start=380)
    window.save("tuck", np.hstack([before[:, 130:], grab(window, 520, sidebar=False)[:, 130:-110]]))

    window.toggle(header := window.section("Garment"))
    look(window, 800, (3, 0, 0.92), 2.85)
    window.save("worn", grab(window, 800))
    window.toggle(header)


def inspect(window):
    window.toggle(header := window.section("Inspect"))
    top = header[1] - window.ask("box('UI', 'VIEW_3D')[1]") - 16
    look(window, 520, (3, 0, 0.92), 1.95, top)
    window.click("show_mask", start=header[1] + 50)
    window.save("mask", grab(window, 520, top))
    for name, fitted in (("check-passed", True), ("check", False)):
        window.ask(f"views.close()\napi.wear({BODY}, api.worn({BODY}), {fitted}, {fitted})")
        window.click("digifit.check(", start=header[1] + 20)
        window.until(f"views.current and {IDLE}")
        look(window, 560, (3, 0, 0.92), 2.05, top)
        window.save(name, grab(window, 560, top))
    window.ask(f"views.close()\napi.wear({BODY}, api.worn({BODY}))")
    window.toggle(header)


def use_the_library(window):
    (library := window.scratch / "library").mkdir()
    window.ask(f"""api.put_on(O['Standard'], [O['Hat']])
api.save_asset(O['Standard'], O['Hat'], {str(library / "Hat.blend")!r})
O.remove(O['Hat'])
bpy.ops.preferences.asset_library_add(directory={str(library)!r})
offers.reread_libraries()
{BROWSER}.view, {BROWSER}.category = 'PICTURES', 'Headwear'
0""")
    window.until("offers._library.result")
    look(window, 330, (3, 0, 1.68), 0.5)
    before = grab(window, 330)
    window.click("wear_asset", across=0.2, start=150)
    window.until(f"'Hat' in {WORN} and {IDLE}")
    window.save("asset", np.hstack([before[:, 130:], grab(window, 330, sidebar=False)[:, 130:-110]]))


def fit_hair(window):
    window.ask(f"""area().spaces[0].shading.color_type = 'MATERIAL'
for obj in O: obj.hide_set(obj.name not in ('Standard', 'Man', 'Bob'))
O['Man'].location = O['Standard'].location + Vector((0.3, 0.1, -0.13))
{BODY}, bpy.context.scene.digifit.hair, {BROWSER}.category = O['Man'], O['Bob'], ''
bpy.context.view_layer.objects.active = None
0""")
    crown = window.ask("max((O['Standard'].matrix_world @ Vector(c))[2] for c in O['Standard'].bound_box)")
    centre = window.ask("O['Standard'].location.x") + 0.15, 0, crown - 0.15
    window.until(SETTLED)
    window.toggle(header := window.section("Hair"))
    top = header[1] - window.ask("box('UI', 'VIEW_3D')[1]") - 16
    look(window, 380, centre, 0.46, top)
    window.click("digifit.fit_hair", start=header[1] + 60)
    window.until(f"api.fitted_hair({BODY}) and {IDLE}")
    window.save("hair", grab(window, 380, top))
    window.ask("""api.mark_hairline_group(O['Standard'], 'Forehead Edge')
O['Bob'].hide_set(True)
bpy.context.view_layer.objects.active = O['Standard']
bpy.ops.object.mode_set(mode='EDIT')
bpy.ops.digifit.select_hairline()
0""")
    time.sleep(3)
    left, upper, width, _ = window.ask("box('UI', 'VIEW_3D')")
    window.save("hairline", window.screen()[upper + top :][:380, 20 : left + width - 30])


def walk(window, assets):
    window.open_sidebar()
    load(window, assets / "strangers.blend")
    for step in (dress_the_brawler, layer, inspect, use_the_library):
        step(window)
    load(window, assets / "heads.blend")
    fit_hair(window)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        opened = Window(sys.argv[1], scratch, sys.argv[3], (1060, 1400))
        try:
            walk(opened, Path(sys.argv[2]).absolute())
        finally:
            opened.close()
