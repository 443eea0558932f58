"""Adding targets to the roster, and taking them off it."""

import math
from typing import Any

import numpy as np

from fastapa.kernels.fourier import AREA, SIDE
from fastapa.video.settings import Settings
from fastapa.video.state import LAYERS, MOST_PEAKS, PEAK, PLACE, SIGHT, TARGET, TO_LOOK, Roster
from fastapa.video.work import aligned_zeros

MOST_SIDE = 100  # A box may be this many times as wide or as high as the frame.
_LEAST_SIDE = 1.0  # In pixels. A smaller box is widened.
_LEAST_CELLS = 1.0  # Half of a thin box's side.
_FIRST = {
    "usual_score": 0.6,
    "usual_likeness": 0.7,
    "usual_moving": 0.5,
    "trust": 0.3,
    "depth": 1,
    "quality": 1,
    "likeness": 1,
    "tenure": 2,
    "alone": 1e9,
}
_AT_THE_EDGE = 0.1  # In sizes. A box so near the edge may hold only a part of its target.
_FIRST_AGILITY = 0.1  # In sizes.


def checked_box(box: Any, shape: tuple[int, ...], name: str) -> tuple[float, float, float, float]:
    """The centre and sides of a user's box."""
    try:
        left, top, width, height = np.array(box, np.float64).reshape(4).tolist()
    except TypeError, ValueError:
        raise ValueError(f"{name}: a box is four numbers (left, top, width, height); got {box!r:.80}") from None
    shown = f"({left:g}, {top:g}, {width:g}, {height:g})"
    if not all(map(math.isfinite, (left, top, width, height))):
        raise ValueError(f"{name}: the box {shown} holds NaN or an infinite number")
    if width <= 0 or height <= 0:
        raise ValueError(f"{name}: the box {shown} needs a positive width and height")
    if left >= shape[1] or top >= shape[0] or left + width <= 0 or top + height <= 0:
        raise ValueError(f"{name}: the box {shown} is outside the {shape[1]} × {shape[0]} frame")
    if width > MOST_SIDE * shape[1] or height > MOST_SIDE * shape[0]:
        raise ValueError(f"{name}: the box {shown} is over {MOST_SIDE} times the {shape[1]} × {shape[0]} frame")
    return left + width / 2, top + height / 2, max(width, _LEAST_SIDE), max(height, _LEAST_SIDE)


class Store:
    """Holds a `Roster`, with room to grow."""

    def __init__(self, bands: int) -> None:
        rows = (TARGET, ()), (PLACE, ()), (PEAK, (MOST_PEAKS,)), (SIGHT, ()), (np.float32, (LAYERS, bands, AREA))
        self._room = [np.zeros((0, *shape), dtype) for dtype, shape in (*rows, (np.int64, ()))]
        self._resize(0)

    def _resize(self, count: int) -> None:
        if count > len(self._room[0]):
            larger = [aligned_zeros((2 * count, *old.shape[1:]), old.dtype) for old in self._room]
            for new, old in zip(larger, self._room, strict=True):
                new[: len(old)] = old
            self._room = larger
        self.roster = Roster(*(array[:count] for array in self._room))

    def append(
        self, number: int, box: tuple[float, float, float, float], shape: tuple[int, ...], settings: Settings
    ) -> None:
        """Add a target by its centre and sides. Its duty is a first look, and the others have none."""
        self._resize(len(self.roster.targets) + 1)
        self.roster.duties[:] = 0
        for array in self.roster:
            array[-1:].view(np.uint8)[...] = 0
        (x, y, width, height), target = box, self.roster.targets[-1]
        size = math.sqrt(width * height)
        halves = [max(SIDE / 2 * side / (side + settings.padding * size), _LEAST_CELLS) for side in (width, height)]
        target["id"] = number
        target["x"] = target["aim_x"] = x
        target["y"] = target["aim_y"] = y
        target["width"] = target["first_width"] = width
        target["height"] = target["first_height"] = height
        target["cut"] = min(min(x, shape[1] - x) - width / 2, min(y, shape[0] - y) - height / 2) < _AT_THE_EDGE * size
        target["half_x"], target["half_y"] = halves
        target["aimed"] = target["visible"] = target["present"] = target["allowed"] = True
        target["agility"], target["drawn"], target["confidence"] = _FIRST_AGILITY * size, settings.outline_reach, 1
        for name, value in _FIRST.items():
            target[name] = value
        cells = abs(np.arange(SIDE) - (SIDE - 1) / 2)
        across, down = (np.clip(half * settings.support - cells + 0.5, 0, 1) for half in halves)
        self.roster.sights[-1]["support"] = np.outer(down, across).ravel()
        self.roster.places[-1], self.roster.duties[-1] = (x, y, width, height, 1), TO_LOOK

    def delete(self, index: int) -> None:
        for array in self.roster:
            array[index:-1] = array[index + 1 :]
        self._resize(len(self.roster.targets) - 1)
