"""A real Blender window with the built zip installed, driven by xdotool."""

import json
import os
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))
from digifit_addon.geometry import png  # noqa: E402

LANGUAGES = {"en_US": "", "zh_HANS": "chinese-"}  # and how their screenshots' names begin


class Window:
    def __init__(self, blender, scratch, pictures, size=(900, 1000)):
        self.size, self.clicks = size, 0
        self.scratch, self.pictures, self.log = Path(scratch), Path(pictures), Path(scratch) / "log"
        self.pictures.mkdir(parents=True, exist_ok=True)
        env = os.environ | {"BLENDER_USER_RESOURCES": str(self.scratch / "profile"), "PYTHONUNBUFFERED": "1"}
        env |= {"LP_NUM_THREADS": "0", "OPENBLAS_NUM_THREADS": "1"}  # idle threads only cost time
        (self.scratch / "profile").mkdir(exist_ok=True)
        archive = max((ROOT / "dist").glob("digifit-*.zip"))
        install = ["-c", "extension", "install-file", "-r", "user_default", "-e", archive]
        subprocess.run([blender, *install], env=env, check=True, stdout=subprocess.DEVNULL)
        command = [
            blender,
            "-p",
            "0",
            "0",
            *map(str, size),
            "-P",
            Path(__file__).with_name("inside.py"),
            "--",
            scratch,
        ]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, env=env, stdout=log, stderr=log)
        self.ask(
            "from bl_ext.user_default.digifit import api, services\n"
            "from bl_ext.user_default.digifit.ui import base, framing, offers, properties, thumbnails, views\nquieten()"
        )
        self.language = "en_US"

    def ask(self, source):
        """Run statements in Blender, and give the value of the last line."""
        answer, deadline = self.scratch / "answer", time.time() + 120
        (self.scratch / "asking").write_text(source)
        (self.scratch / "asking").rename(self.scratch / "request")
        while not answer.exists():
            assert self.process.poll() is None, self.log.read_text()
            assert time.time() < deadline, source
            time.sleep(0.005)
        result = json.loads(answer.read_text())
        answer.unlink()
        assert "error" not in result, result["error"]
        return result["value"]

    def until(self, condition, seconds=120):
        deadline = time.time() + seconds
        while not self.ask(f"bool({condition})"):
            if time.time() > deadline:
                self.shot("failure")
                raise AssertionError(condition)
            time.sleep(0.1)

    def xdo(self, *words, settle=3):
        subprocess.run(["xdotool", *map(str, words)], check=True)
        for _ in range(settle):
            self.ask("0")

    def press(self):
        """As a hand does it: the window is redrawn while the button is down."""
        self.clicks += 1
        self.xdo("mousedown", 1)
        self.xdo("mouseup", 1)

    def click_at(self, x, y):
        self.xdo("mousemove", x - 1, y, "mousemove", x, y)
        self.press()

    def find(self, wanted, across=0.5, start=50):
        """Move down the sidebar until the pointer is over a button whose command or path has this text."""
        left, width = self.ask("region().x, region().width")
        x = int(left + across * (width - 22))
        for y in range(start, self.size[1] - 30, 18):
            self.xdo("mousemove", x, y, settle=2)
            if wanted in self.ask("hovered()"):
                return x, y
        self.shot("failure")
        raise AssertionError(f"no button {wanted}")

    def click(self, wanted, across=0.5, start=50):
        place = self.find(wanted, across, start)
        self.press()
        return place

    def click_along(self, wanted, kind, editor, start=0):
        """Move along a header or a dialog's foot, from its left or, with a negative start, from its right."""
        left, top, width, height = self.ask(f"box({kind!r}, {editor!r})")
        for x in range(left + start % width, left + width, 30):
            self.xdo("mousemove", x, top + height // 2, settle=2)
            if wanted in self.ask(f"hovered({kind!r}, {editor!r})"):
                self.press()
                return
        self.shot("failure")
        raise AssertionError(f"no button {wanted}")

    def accept_dialog(self, name, folder):
        """Go to this folder in the file dialog, and press its button."""
        self.until("area().ui_type == 'FILES' and area().spaces[0].params", 30)
        self.ask(f"area().spaces[0].params.directory = {bytes(folder) + b'/'!r}\n0")
        self.shots(name)
        self.click_along("file.execute", "EXECUTE", "FILES", start=-70)
        self.until("area().ui_type == 'VIEW_3D' and not bpy.context.window.modal_operators")

    def open_sidebar(self):
        self.xdo("mousemove", 200, 400)
        self.xdo("key", "n")
        self.until("region().width > 1")
        time.sleep(0.5)
        self.ask("region().active_panel_category = 'DigiFit'\narea().tag_redraw()")

    def screen(self):
        """Rows from the top."""
        self.ask("0")
        time.sleep(0.3)
        dump = subprocess.run(["xwd", "-root", "-silent"], check=True, capture_output=True).stdout
        header = struct.unpack(">25I", dump[:100])
        pixels = np.frombuffer(dump, np.uint8, offset=header[0] + 12 * header[19])
        return pixels.reshape(header[5], -1, 4)[..., 2::-1]

    def section(self, name):
        """The place of a sub-panel's header, counted back from the last one's arrow. Those below it must be closed."""
        (left, top, _, height), names = self.ask("box('UI', 'VIEW_3D'), sections()")
        last = top + np.flatnonzero(self.screen()[top : top + height - 8, left + 22 : left + 34].max((1, 2)) > 150)[-1]
        return left + 70, int(last) - 4 - 26 * names[::-1].index(name)

    def toggle(self, header):
        self.click_at(*header)
        time.sleep(0.5)

    def save(self, name, pixels):
        (self.pictures / f"{name}.png").write_bytes(png.encode(np.ascontiguousarray(pixels[::-1])))

    def shot(self, name):
        """Only a failure is pictured, unless DIGIFIT_PICTURES is set."""
        self.ask("0")
        if name == "failure" or os.environ.get("DIGIFIT_PICTURES"):
            self.save(name, self.screen())

    def speak(self, language):
        self.language = language
        self.ask(f"bpy.context.preferences.view.language = {language!r}\n0")
        self.ask("0")
        self.ask("area().tag_redraw()")  # sub-panels move only at the second redraw

    def shots(self, name):
        """A screenshot in each language."""
        for language in sorted(LANGUAGES, key=self.language.__eq__):  # the present one last
            if os.environ.get("DIGIFIT_PICTURES"):
                self.speak(language)
            self.shot(LANGUAGES[language] + name)

    def close(self):
        self.process.kill()
        self.process.wait()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()
