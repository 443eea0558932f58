"""One image's pyramids: of its colours, and of each channel's planes."""

import math
from collections import deque
from collections.abc import Callable, Hashable

import numpy as np

from fastapa.attention.grid import Grid, Shape, strips
from fastapa.kernels.pyramid import halve
from fastapa.kernels.resize import enlarge, resample, separate, taps
from fastapa.kernels.vectors import aligned
from fastapa.plugin import Channel
from fastapa.threads import spread

_MOST_BYTES_KEPT = 1 << 27
# Fresh memory costs more in page faults than the work that is done in it, so a finished scene leaves its arrays here.
_idle: deque[dict[Hashable, np.ndarray]] = deque(maxlen=8)


class Scene:
    """Makes each array when it is first asked for. Level `first` is on `grid`, and each later one is half the size.

    Use it in a `with` block: afterwards its arrays belong to the next scene. Threads may work on different channels.
    """

    def __init__(self, pixels: np.ndarray, previous: np.ndarray | None, grid: Grid, first: int, threads: int) -> None:
        self.shape, self.threads = pixels.shape, threads
        self._frames = [pixels] if previous is None else [pixels, previous]
        self._first, self._grids = first, {first: grid}
        self._made: dict[Hashable, np.ndarray] = {}
        self._arrays: dict[Hashable, np.ndarray] = {}

    def __enter__(self) -> Scene:
        try:
            self._spare = _idle.pop()
        except IndexError:
            self._spare = {}
        return self

    def __exit__(self, *_: object) -> None:
        if sum([array.size for array in self._arrays.values()]) * 4 <= _MOST_BYTES_KEPT:
            _idle.append(self._arrays)

    def array(self, key: Hashable, shape: Shape) -> np.ndarray:
        """Float32 memory with any contents. The same key and shape give the same memory."""
        key = key, shape
        if (array := self._arrays.get(key)) is None:
            array = self._spare.get(key)
            array = self._arrays[key] = aligned(math.prod(shape)).reshape(shape) if array is None else array
        return array

    def grid(self, level: int) -> Grid:
        if level not in self._grids:
            self._grids[level] = self.grid(level - 1).halved()
        return self._grids[level]

    def image(self, level: int, cell: int = 1, frame: int = 0) -> np.ndarray:
        """Red, green and blue, with `cell` × `cell` values for each cell of a level. Frame 1 is the previous one."""
        grid = self.grid(level) if cell == 1 else self.grid(level).finer(cell)
        if (image := self._made.get((frame, grid))) is None:
            for finer in range(self._first + 1, level + 1):
                if self.grid(finer) == grid:
                    image = self.halved((frame, finer), self.image(finer - 1, 1, frame))
            if image is None:
                image = self.array((frame, level, cell), (3, grid.rows, grid.columns))
                sample(self._frames[frame], grid, image, self.threads)
            self._made[frame, grid] = image
        return image

    def prepare(self, level: int) -> None:
        """Make the images down to a level, before threads come to share them."""
        for frame in range(len(self._frames)):
            self.image(level, 1, frame)

    def planes(self, name: str, channel: Channel, level: int, source: int) -> np.ndarray:
        """A channel's planes at a level, halved from those that it gives for the image at the level `source`."""
        key = name, level, source
        if (planes := self._made.get(key)) is None:
            if level > source:
                planes = self.halved(key, self.planes(name, channel, level - 1, source))
            else:
                planes = self._extract(name, channel, level)
            self._made[key] = planes
        return planes

    def halved(self, key: Hashable, planes: np.ndarray) -> np.ndarray:
        count, rows, columns = planes.shape
        out = self.array(key, (count, (rows + 1) // 2, (columns + 1) // 2))
        halve(planes, out)
        return out

    def enlarged(self, key: Hashable, planes: np.ndarray, level: int, finer: int) -> np.ndarray:
        """Planes of one level, interpolated to a finer one."""
        rows, columns, _, _ = self.grid(finer)
        out, step = self.array(key, (len(planes), rows, columns)), 0.5 ** (level - finer)
        enlarge(planes, step, step, 0, rows, out)
        return out

    def _extract(self, name: str, channel: Channel, level: int) -> np.ndarray:
        image = self.image(level, channel.cell)
        previous = self.image(level, channel.cell, 1) if len(self._frames) > 1 else image
        planes = self.array((name, level), (len(channel.bands), *self.grid(level)[:2]))
        planes[0, 0, 0] = planes[-1, -1, -1] = np.nan  # So that a function that writes nothing is noticed.
        function: Callable[..., object] = channel.function
        result = function(image, previous, channel.parameters, planes)
        if result is not None and result is not planes:
            raise TypeError(f"the channel {name!r} returned a value; it must write in place, as `planes[0] = ...`")
        return planes


def check_finite(name: str, values: np.ndarray) -> None:
    """Check values that all of a channel's planes have gone into."""
    if not math.isfinite(values.sum()):
        raise ValueError(f"the channel {name!r} gave NaN or infinite values, or did not fill its planes")


def sample(pixels: np.ndarray, grid: Grid, out: np.ndarray, threads: int) -> None:
    """Average uint8 `pixels[height, width, 3]` over the cells of a grid, into `out[3, rows, columns]`, from 0 to 1."""
    height, width, _ = pixels.shape
    lines = pixels.reshape(height, 3 * width)
    if grid == (height, width, 1, 1):
        separate(lines, out)
    else:
        down, across = taps(height, grid.rows, grid.step_y), taps(width, grid.columns, grid.step_x)
        spread(lambda rows: resample(lines, down, across, *rows, out), strips(grid.rows, height * width), threads)
