"""Whole programs, timed from outside: the track command, a batch, starting up, and a CSRT program."""

import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bench.comparison import Comparison, Contenders

_SCENE_FRAMES, _STREET_FRAMES, _CAMPUS_FRAMES, _CROSSING_FRAMES = 300, 150, 71, 120
_TARGETS = 50

_DECODE = """
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].codec_context.thread_type = "AUTO"
    for frame in container.decode(video=0):
        frame.to_ndarray(format="rgb24")
"""
_CSRT = """
import sys, cv2, numpy as np
starts = {row[1]: row for row in np.loadtxt(sys.argv[2], delimiter=",")[::-1]}
capture, trackers, number = cv2.VideoCapture(sys.argv[1]), {}, 0
with open("csrt.txt", "w") as file:
    while (frame := capture.read()[1]) is not None:
        number += 1
        for target, tracker in trackers.items():
            print(number, target, *tracker.update(frame)[1], sep=",", file=file)
        for target, row in starts.items():
            if row[0] == number:
                trackers[target] = cv2.TrackerCSRT.create()
                trackers[target].init(frame, (row[2:6] - (1, 1, 0, 0)).round().astype(int).tolist())
"""
_ONE_CACHED_FUNCTION = """
import numba, numpy as np
@numba.njit(cache=True)
def total(values):
    return values.sum()
total(np.ones(10))
"""
_FIRST_RESULTS = {
    "filter": """
from fastapa import ParticleFilter
from fastapa.likelihood import Gaussian
from fastapa.motion import RandomWalk
pf = ParticleFilter(RandomWalk(1, 1.0), Gaussian(1.0), budget=64, seed=0)
pf.add([0.0], sd=[1.0])
pf.step([[0.5]])
""",
    "saliency": """
import numpy as np
from fastapa import saliency_map
saliency_map(np.arange(64 * 64 * 3).astype(np.uint8).reshape(64, 64, 3))
""",
    "tracker": """
import numpy as np
from fastapa import VideoTracker
frame = np.arange(64 * 64 * 3).astype(np.uint8).reshape(64, 64, 3)
tracker = VideoTracker(seed=0)
tracker.add(frame, (20, 20, 16, 16))
tracker.update(frame)
""",
}


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="fastapa-bench-")


def _python(*arguments: object) -> Callable[..., object]:
    command = [sys.executable, *map(str, arguments)]
    return functools.partial(subprocess.run, command, cwd=_scratch().name, capture_output=True, check=True)


def _script(name: str, text: str, *arguments: object) -> Callable[[], object]:
    Path(_scratch().name, f"{name}.py").write_text(text)
    return _python(f"{name}.py", *arguments)


def _track(*arguments: object) -> Callable[[], object]:
    return _python("-m", "fastapa", "track", *arguments)


def _beside_decoding(video: Path, boxes: np.ndarray, *more: str) -> Contenders:
    options = ["--box={},{},{},{}".format(*box) for box in boxes]
    return {"fastapa": _track(video, *options, *more), "PyAV, decoding alone": _script("decode", _DECODE, video)}


def _ladybirds(data: Path | None, more: tuple[str, ...] = ()) -> Contenders:
    """Every target moves, and most are crossed or hidden several times."""
    from fastapa.cli.demo_scene import Layout, Scene
    from fastapa.io.video_writer import writing_video

    scene = Scene(0, Layout(width=1920, height=1080, frames=_SCENE_FRAMES, ladybirds=_TARGETS, plank=(928, 992)))
    video = Path(_scratch().name, "ladybirds.mp4")
    with writing_video(video, scene.rate) as writer:
        for frame in scene.frames():
            writer.write(frame.image)
    return _beside_decoding(video, scene.boxes[0], *more)


def _rendered(data: Path | None) -> Contenders:
    return _ladybirds(data, ("--render", "rendered.mp4"))


def _street(data: Path) -> Contenders:
    """Real footage. The people of its first frame, then boxes of a distant person's size strewn over the street."""
    folder = data.resolve() / "video" / "ADL-Rundle-6"
    truth = np.loadtxt(folder / "gt.txt", delimiter=",")
    people = truth[truth[:, 0] == 1, 2:6] - (1, 1, 0, 0)
    others = np.random.default_rng(0).uniform((0, 200, 50, 120), (1800, 800, 110, 260), (_TARGETS - len(people), 4))
    return _beside_decoding(folder / "video.mp4", np.vstack([people, others]))


def _beside_csrt(data: Path) -> Contenders:
    video, truth = (data.resolve() / "video" / "TUD-Campus" / name for name in ("video.mp4", "gt.txt"))
    return {"fastapa": _track(video, "--boxes", truth), "OpenCV CSRT": _script("csrt", _CSRT, video, truth)}


def _batch(data: Path) -> Contenders:
    videos = [Path(_scratch().name, f"copy{index}.mp4") for index in range(8)]
    folder = data.resolve() / "video" / "PETS09-S2L1-a"
    for video in videos:
        video.write_bytes((folder / "video.mp4").read_bytes())
    arguments = (*videos, "--boxes", folder / "gt.txt", "-o", "out", "--threads", 1, "--redo", "--workers")
    return {"two workers": _track(*arguments, 2), "one worker": _track(*arguments, 1)}


def _first_result(part: str, data: Path | None) -> Contenders:
    ours = _script(f"first_{part}", _FIRST_RESULTS[part])
    return {"fastapa": ours, "one cached Numba function": _script("cached", _ONE_CACHED_FUNCTION)}


def _first_demo(data: Path | None) -> Contenders:
    def cold() -> None:
        with tempfile.TemporaryDirectory() as cache:
            _python("-m", "fastapa", "demo")(env=os.environ | {"NUMBA_CACHE_DIR": cache})

    return {"fastapa": cold}


def _help(data: Path | None) -> Contenders:
    return {"fastapa": _python("-m", "fastapa", "--help"), "Python alone": _python("-c", "pass")}


def _drop_in(data: Path) -> Contenders:
    import cv2

    from fastapa.backends import opencv
    from fastapa.io.video import open_video

    folder = data / "video" / "otb-Crossing"
    first, *frames = (frame.image[..., ::-1].copy() for frame in open_video(folder / "video.mp4").frames())
    box = (np.loadtxt(folder / "gt.txt", delimiter=",")[0, 2:6] - (1, 1, 0, 0)).astype(int).tolist()

    def program(library: object) -> list:
        tracker = library.TrackerCSRT.create()
        tracker.init(first, box)
        return [tracker.update(frame) for frame in frames]

    return {"fastapa": functools.partial(program, opencv), "OpenCV CSRT": functools.partial(program, cv2)}


COMPARISONS = [
    Comparison("track", "command", "1080p, 50 ladybirds", _ladybirds, _SCENE_FRAMES, "frame", cores=2),
    Comparison("track", "command", "1080p, 50 ladybirds, rendered", _rendered, _SCENE_FRAMES, "frame", cores=2),
    Comparison("track", "command", "1080p, 50 boxes on a street", _street, _STREET_FRAMES, "frame", True, cores=2),
    Comparison("track", "command", "640 × 480, 8 people", _beside_csrt, _CAMPUS_FRAMES, "frame", True, cores=2),
    Comparison("track", "command", "a batch of 8 videos", _batch, 8, "video", True, cores=2),
    Comparison("track", "drop-in", "360 × 240, 1 person", _drop_in, _CROSSING_FRAMES, "frame", True),
    Comparison("start", "command", "a first demo, with compiling", _first_demo, cores=2),
    Comparison("start", "command", "--help", _help),
    *(
        Comparison("start", "Python", f"a first {part} result", functools.partial(_first_result, part))
        for part in _FIRST_RESULTS
    ),
]
