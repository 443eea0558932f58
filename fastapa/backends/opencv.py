"""The surface of OpenCV's trackers, on `VideoTracker`: BGR frames in, `(ok, box)` out. OpenCV itself is not needed."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from fastapa.kernels.jit import kernel
from fastapa.kernels.pixels import as_pixels
from fastapa.video import Track, VideoTracker

__all__ = ["MultiTracker", "MultiTracker_create", "Tracker", "TrackerCSRT", "TrackerCSRT_create"]


class MultiTracker:
    """As `cv2.legacy.MultiTracker`, with one budget for all targets. The keywords are those of `VideoTracker`."""

    def __init__(self, *, seed: int | None = 0, **settings: Any) -> None:
        self._tracker = VideoTracker(seed=seed, **settings)
        self._boxes: list[Sequence[float]] = []
        self.tracks: list[Track] = []
        """Each target's result from the last `update`, which tells which of them made `ok` false."""

    @classmethod
    def create(cls, **settings: Any) -> Self:
        return cls(**settings)

    def add(self, newTracker: object, image: Any, boundingBox: Sequence[float]) -> bool:
        """Start a target. `newTracker` is not used, and may be None or one of OpenCV's own."""
        self._tracker.add(_rgb(image), boundingBox)
        self._boxes.append(tuple(boundingBox))
        return True

    def update(self, image: Any) -> tuple[bool, Any]:
        """Return whether all targets are visible, and their boxes, in the order of adding."""
        self.tracks = list(self._tracker.update(_rgb(image)).values())
        self._boxes = [track.box for track in self.tracks]
        return all(track.visible for track in self.tracks), self.getObjects()

    def getObjects(self) -> Any:
        """The latest boxes, as float64 (targets, 4). With no target, an empty tuple, as in OpenCV."""
        return np.array(self._boxes, float) if self._boxes else ()


class Tracker:
    """As `cv2.TrackerCSRT`. The keywords are those of `VideoTracker`."""

    def __init__(self, **settings: Any) -> None:
        self._settings = settings
        self._one: MultiTracker | None = None

    @classmethod
    def create(cls, parameters: object = None, **settings: Any) -> Self:
        """`parameters` is not used: CSRT's have no counterparts here."""
        return cls(**settings)

    def init(self, image: Any, boundingBox: Sequence[float]) -> bool:
        """Start afresh on this box. Returns True, which programs for OpenCV's legacy interface check."""
        one = MultiTracker(**self._settings)
        one.add(None, image, boundingBox)
        self._one = one
        return True

    def update(self, image: Any) -> tuple[bool, tuple[int, ...]]:
        """Return whether the target is visible, and its box. Unlike CSRT's, a hidden target's is its prediction."""
        if self._one is None:
            raise ValueError("call init(frame, box) before update(frame)")
        ok, boxes = self._one.update(image)
        left, top, width, height = boxes[0].tolist()
        columns, rows = max(round(width), 1), max(round(height), 1)
        return ok, (round(left + (width - columns) / 2), round(top + (height - rows) / 2), columns, rows)

    def getTrackingScore(self) -> float:
        """The last update's confidence, from 0 to 1; before any, -1."""
        return self._one.tracks[0].confidence if self._one and self._one.tracks else -1.0


TrackerCSRT = Tracker
TrackerCSRT_create = Tracker.create
MultiTracker_create = MultiTracker.create


def _rgb(image: Any) -> np.ndarray:
    if image is None:
        raise ValueError("the frame is None, as `read` gives after a video's end")
    pixels = as_pixels(image.get() if type(image).__name__ == "UMat" else image, "the frame")
    swapped = np.empty_like(pixels)
    _swap_red_and_blue(pixels.reshape(-1), swapped.reshape(-1))
    return swapped


@kernel
def _swap_red_and_blue(source: np.ndarray, out: np.ndarray) -> None:
    """On flat arrays. NumPy's copy of a reversed view would take longer than the tracking."""
    for pixel in range(len(source) // 3):
        out[3 * pixel], out[3 * pixel + 1], out[3 * pixel + 2] = (
            source[3 * pixel + 2],
            source[3 * pixel + 1],
            source[3 * pixel],
        )
