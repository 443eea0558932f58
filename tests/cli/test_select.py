"""`--select`, in a real window on a virtual screen, with a real pointer."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import ImageGrab

from fastapa.io.rendering import colour_of
from tests.clips import moving_squares, write_clip
from tests.clusters import wait_for

needs_screen = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool") and find_spec("_tkinter")),
    reason="needs Xvfb, xdotool and Tk",
)
BORDER = (255, 0, 255)


@pytest.fixture
def command(tmp_path):
    frames = moving_squares(5)[0]
    frames[:, [0, -1]] = frames[:, :, [0, -1]] = BORDER  # Shows where on the screen the frame is.
    video = write_clip(tmp_path / "a.mov", frames, "png", pixels="rgb24")
    return [sys.executable, "-m", "fastapa", "track", video, "--select", "-o", tmp_path / "t.txt"]


class Window:
    def __init__(self, command, display):
        self.display, self.environment = display, os.environ | {"DISPLAY": display, "MPLBACKEND": "TkAgg"}
        self.process = subprocess.Popen(command, env=self.environment, stderr=subprocess.PIPE, text=True)

    def places_of(self, colour):
        return np.argwhere((np.asarray(ImageGrab.grab(xdisplay=self.display).convert("RGB")) == colour).all(-1))[
            :, ::-1
        ]

    def send(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self.environment, check=True)

    def drag(self, start, end):
        """From one pixel of the frame to another."""
        border = self.places_of(BORDER)
        start, end = (border.min(0) + np.array([start, end]) / (160, 120) * np.ptp(border, axis=0)).round().astype(int)
        self.send("mousemove", *start, "sleep", 0.1, "mousedown", 1, "mousemove", *(start + end) // 2, "sleep", 0.1)
        self.send("mousemove", *end, "sleep", 0.1, "mouseup", 1)

    def wait_for_box(self, target, shown=True):
        wait_for(lambda: (len(self.places_of(colour_of(target))) > 0) == shown, 30)


@pytest.fixture
def window(command):
    """Without -noreset the screen restarts after each screenshot, and refuses a window that opens just then."""
    arguments = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as screen:
        window = Window(command, f":{screen.stdout.readline().strip()}")
        try:
            wait_for(lambda: window.process.poll() is not None or len(window.places_of(BORDER)) > 1000)
            assert window.process.poll() is None, window.process.stderr.read()
            time.sleep(0.3)
            yield window
        finally:
            window.process.kill()
            window.process.communicate()
            screen.terminate()


@needs_screen
def test_boxes_are_drawn_either_way_and_undone(window, tmp_path):
    window.drag((20, 15), (44, 39))
    window.wait_for_box(1)
    window.drag((60, 60), (60, 60))  # A click is no box.
    window.drag((70, 50), (90, 90))
    window.wait_for_box(2)
    window.send("key", "BackSpace")
    window.wait_for_box(2, shown=False)
    window.drag((144, 94), (120, 70))
    window.wait_for_box(2)
    window.send("key", "Return")
    message = window.process.communicate(timeout=300)[1]
    assert window.process.returncode == 0, message
    rows = np.loadtxt(tmp_path / "t.txt", delimiter=",")
    np.testing.assert_allclose(rows[:2, 2:6], [(21, 16, 24, 24), (121, 71, 24, 24)], atol=0.6)
    assert len(rows) == 10 and len(re.findall(r"--box [\d.,]+", message)) == 2


@needs_screen
@pytest.mark.parametrize("how", ["Escape", "Ctrl-C"])
def test_a_cancelled_selection_writes_nothing(window, tmp_path, how):
    window.drag((20, 15), (44, 39))
    window.wait_for_box(1)
    window.send("key", how) if how == "Escape" else window.process.send_signal(signal.SIGINT)
    message = window.process.communicate(timeout=30)[1]
    assert window.process.returncode != 0 and len(message.splitlines()) == 1, message
    assert not (tmp_path / "t.txt").exists()


def test_with_no_screen_the_message_says_what_to_do(command):
    result = subprocess.run(
        command, env=os.environ | {"MPLBACKEND": "Agg"}, capture_output=True, text=True, check=False
    )
    assert result.returncode == 1 and "--box" in result.stderr and len(result.stderr.splitlines()) == 1
