"""Saliency maps, search and learning beside OpenCV, and the two commands beside a script that uses it."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bench import score
from bench.comparison import Comparison, Contenders
from bench.speed.commands import _python, _script

SIZES = {"160 × 120": (160, 120), "640 × 480": (640, 480), "1920 × 1080": (1920, 1080), "50 megapixels": (8160, 6120)}
TARGETS = {"platelets": ("bccd", "Platelets"), "cherries": ("cherry", "cherry")}
_CROP, _TRAINING_IMAGES, _PHOTOGRAPHS, _STREET_FRAMES = 41, 30, 100, 71

_OPENCV_PROGRAM = """
import pathlib, sys, cv2
model, out = cv2.saliency.StaticSaliencyFineGrained_create(), pathlib.Path("opencv")
out.mkdir(exist_ok=True)

def results(image):
    levels = (255 * model.computeSaliency(image)[1]).astype("uint8")
    heat = cv2.addWeighted(image, 0.5, cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), 0.5, 0)
    print(cv2.minMaxLoc(levels)[3])
    return levels, heat

if (source := pathlib.Path(sys.argv[1])).suffix == ".mp4":
    capture = cv2.VideoCapture(str(source))
    size, code = (int(capture.get(3)), int(capture.get(4))), cv2.VideoWriter.fourcc(*"mp4v")
    writers = [cv2.VideoWriter(str(out / f"{colour}.mp4"), code, 25, size, colour) for colour in (False, True)]
    while (frame := capture.read()[1]) is not None:
        for writer, picture in zip(writers, results(frame)):
            writer.write(picture)
else:
    for path in source.iterdir() if source.is_dir() else [source]:
        for ending, picture in zip((".png", ".jpg"), results(cv2.imread(str(path)))):
            cv2.imwrite(str(out / (path.stem + ending)), picture)
"""


def _calls(size: str) -> int:
    return max(3_000_000 // int(np.prod(SIZES[size])), 1) if size != "160 × 120" else 20


def _over(size: str, paths: list[Path], mappers: dict[str, Callable]) -> Contenders:
    """Each call has an image of its own, as in real use, where none is in the processor's cache."""
    import cv2

    from fastapa.io.images import read_image
    from fastapa.threads import thread_count

    cv2.setNumThreads(thread_count(None))
    images = [cv2.resize(read_image(path), SIZES[size]) for path in paths[: _calls(size)]]

    def run(mapper: Callable) -> None:
        for image in images:
            mapper(image)

    return {name: functools.partial(run, mapper) for name, mapper in mappers.items()}


def _photographs(data: Path) -> list[Path]:
    return sorted((data.resolve() / "osie" / "images").iterdir())


def _bottom_up(size: str, function: str, how: dict, data: Path) -> Contenders:
    import fastapa
    from bench import saliency_peers as peers

    mappers = {
        "fastapa": functools.partial(getattr(fastapa, function), **how),
        "OpenCV fine-grained": peers.fine_grained(),
        "OpenCV spectral residual": peers.spectral_residual(),
    }
    if size == "50 megapixels":
        del mappers["OpenCV fine-grained"]  # It takes a minute.
    return _over(size, _photographs(data), mappers)


def _examples(target: str, data: Path) -> tuple[list[np.ndarray], list[np.ndarray], list[Path]]:
    from fastapa.io.images import read_image

    folder, label = TARGETS[target]
    boxes = score.read_boxes(data / folder / "train", label)
    paths = list(boxes)[:_TRAINING_IMAGES]
    return [*map(read_image, paths)], [boxes[path] for path in paths], paths


def _with_gains(size: str, target: str, method: str, data: Path) -> Contenders:
    import cv2

    from bench import saliency_peers as peers
    from fastapa import learn_gains, saliency_map

    images, boxes, paths = _examples(target, data)
    left, top = boxes[0][0, :2].clip(0, min(images[0].shape[:2]) - _CROP).astype(int)
    crop = images[0][top : top + _CROP, left : left + _CROP].copy()
    mappers = {
        "fastapa": functools.partial(saliency_map, gains=learn_gains(images, boxes, method=method)),
        "OpenCV matchTemplate": lambda image: cv2.matchTemplate(image, crop, cv2.TM_CCOEFF_NORMED),
        "OpenCV back-projection": peers.back_projection(images, boxes, 3),
    }
    return _over(size, paths, mappers)


def _learning(target: str, data: Path) -> Contenders:
    from bench import saliency_peers as peers
    from fastapa import learn_gains

    images, boxes, _ = _examples(target, data)
    return {
        "fastapa": functools.partial(learn_gains, images, boxes),
        "OpenCV back-projection": functools.partial(peers.back_projection, images, boxes, 3),
    }


def _threads(data: Path) -> Contenders:
    from fastapa import saliency_map

    mappers = {name: functools.partial(saliency_map, threads=n) for name, n in (("two threads", 2), ("one thread", 1))}
    return _over("50 megapixels", _photographs(data), mappers)


def _redness(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    for y in range(planes.shape[1]):
        for x in range(planes.shape[2]):
            planes[0, y, x] = image[0, y, x] - image[1, y, x]


def _numpy_redness(image: np.ndarray, previous: np.ndarray, parameters: np.ndarray, planes: np.ndarray) -> None:
    planes[0] = image[0] - image[1]


def _plugin(jitted: bool, data: Path) -> Contenders:
    from fastapa import saliency_map
    from fastapa.plugin import Channel, kernel

    function = kernel(_redness) if jitted else _numpy_redness
    choices = {"fastapa": Channel(function, bands=("red",)), "the same channel, built in": "red-green"}
    mappers = {name: functools.partial(saliency_map, channels=["default", its]) for name, its in choices.items()}
    return _over("640 × 480", _photographs(data), mappers)


def _command(source: str, data: Path) -> Contenders:
    path = _photographs(data)[0] if source == "one" else data.resolve() / source
    return {
        "fastapa": _python("-m", "fastapa", "saliency", path, "-o", "maps", "--redo"),
        "OpenCV fine-grained": _script("fine_grained", _OPENCV_PROGRAM, path),
    }


def _learn_command(data: Path) -> Contenders:
    folder = data.resolve() / "bccd" / "val"
    options = "--boxes", folder / "boxes.csv", "--label", "Platelets", "-o", "platelets.json"
    return {"fastapa": _python("-m", "fastapa", "learn", folder, *options)}


def _row(feature: str, size: str, prepare: Callable, *arguments: object, interface: str = "Python") -> Comparison:
    return Comparison(feature, interface, size, functools.partial(prepare, *arguments), _calls(size), "image", True)


_USUAL = "640 × 480"
COMPARISONS = [
    *(_row("saliency", size, _bottom_up, size, "saliency_map", {}) for size in SIZES),
    _row("fixations", _USUAL, _bottom_up, _USUAL, "fixations", {}),
    _row("saliency, 1998 preset", _USUAL, _bottom_up, _USUAL, "saliency_map", {"model": "itti1998"}),
    _row("saliency, iterative preset", _USUAL, _bottom_up, _USUAL, "saliency_map", {"model": "iterative"}),
    *(
        _row(f"search for {target}", size, _with_gains, size, target, "discriminative")
        for target in TARGETS
        for size in (_USUAL, "1920 × 1080")
    ),
    _row("search with the published gains", _USUAL, _with_gains, _USUAL, "platelets", "snr"),
    _row("saliency", _USUAL, _plugin, True, interface="jitted plugin"),
    _row("saliency", _USUAL, _plugin, False, interface="NumPy plugin"),
    Comparison("saliency", "Python", "50 megapixels, threads", _threads, 1, "image", True, cores=2),
    *(
        Comparison("learn", "Python", target, functools.partial(_learning, target), _TRAINING_IMAGES, "image", True, 2)
        for target in TARGETS
    ),
    Comparison("learn", "command", "87 blood smears", _learn_command, needs_data=True, cores=2),
    *(
        Comparison("saliency", "command", size, functools.partial(_command, source), units, unit, True, cores=2)
        for size, source, units, unit in (
            ("one photograph", "one", 1, "image"),
            ("100 photographs", "osie/images", _PHOTOGRAPHS, "image"),
            ("640 × 480 video", "video/TUD-Campus/video.mp4", _STREET_FRAMES, "frame"),
        )
    ),
]
