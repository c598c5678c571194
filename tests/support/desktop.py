"""A private X server, and kudzu's window on it, worked with real key and mouse events."""

import os
import subprocess
import time

import numpy as np
from PIL import ImageGrab

WIDTH, HEIGHT = 1280, 800
PATIENCE = 30  # seconds


class Desktop:
    """Xvfb, as large as the window, which therefore lies at 0, 0."""

    def __init__(self):
        self.server = subprocess.Popen(
            f"Xvfb -displayfd 1 -screen 0 {WIDTH}x{HEIGHT}x24 -nolisten tcp -noreset".split(),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self.display = ":" + str(int(self.server.stdout.readline()))
        self.env = os.environ | {"DISPLAY": self.display, "SDL_VIDEODRIVER": "x11"}

    def close(self):
        self.server.terminate()
        self.server.communicate()

    def xdotool(self, *arguments):
        return subprocess.run(
            ["xdotool", *map(str, arguments)],
            env=self.env,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        ).stdout.strip()


class Window:
    """A kudzu command that has opened its window."""

    def __init__(self, desktop, kudzu, arguments):
        self.desktop = desktop
        self.send = desktop.xdotool
        self.park_pointer()
        self.process = subprocess.Popen(
            [kudzu.binary, *map(str, arguments)],
            cwd=kudzu.folder,
            env=desktop.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def find(self):
        self.id = self.until(lambda: self.send("search", "--name", "^kudzu: "), "a window")
        self.send("windowfocus", "--sync", self.id)

    def until(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            assert self.process.poll() is None, (
                f"exited before {what}: {self.process.stderr.read()}"
            )
            assert time.monotonic() < deadline, f"never saw {what}"
            time.sleep(0.02)
        return found

    def title(self):
        return self.send("getwindowname", self.id)

    def wait_title(self, ending):
        self.until(lambda: self.title().endswith(ending), f'a title that ends in "{ending}"')

    def pixels(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.desktop.display).convert("RGB"))

    def wait_pixels(self, condition, what):
        """The first picture that meets the condition."""
        return self.until(lambda: condition(seen := self.pixels()) and [seen], what)[0]

    def key(self, *keys):
        self.send("key", *keys)

    def point(self, x, y):
        self.send("mousemove", x, y)

    def park_pointer(self):
        self.point(WIDTH - 5, 5)

    def click(self, x, y, button=1):
        self.send("mousemove", x, y, "click", button)

    def drag(self, start, end):
        self.send("mousemove", *start, "mousedown", 1, "mousemove", *end, "mouseup", 1)

    def exit_status(self):
        self.output, self.messages = self.process.communicate(timeout=PATIENCE)
        print(self.messages)  # shown if the test fails
        return self.process.returncode

    def kill(self):
        if self.process.returncode is None:
            self.process.kill()
            self.process.communicate()
