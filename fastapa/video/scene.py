"""What the whole frame tells: how the camera moved, and the background while it is still."""

import math

import numpy as np
from numba import float32 as f32
from numba import int64 as i64

from fastapa.kernels.background import vote
from fastapa.kernels.jit import lean_kernel
from fastapa.kernels.memory import address_of, view
from fastapa.kernels.registration import best_shift, mismatch, vertex
from fastapa.kernels.window import Window, halve, sample
from fastapa.video.state import PIXELS, clip

_POINTS = 100_000  # The most points in the background.
_TURNS = 6  # Rows of the background take turns, so that each is brought up to date once in this many frames.
_REACH = 6  # The farthest shift that is tried, in pixels of the halved thumbnail.
_STILL = 0.06  # A smaller shift, in pixels of the thumbnail, is noise.
_BLANKED = 0.6  # Of a box's side: how far from its centre a target is left out of the thumbnails.
_MARGIN = 0.15  # Of a box's side: how far beyond it the target may reach.


@lean_kernel
def _camera_shift(
    frame: np.ndarray, places: np.ndarray, thumbnails: np.ndarray, turn: int, work: np.ndarray, shift: np.ndarray
) -> bool:
    """Write how far the picture has moved since the last frame, in pixels, and return whether it is still."""
    height, width, half = frame.shape[0], frame.shape[1], PIXELS // 2
    image, small = view(address_of(work[1]), (3, PIXELS, PIXELS), f32), view(address_of(work[2]), (3, half, half), f32)
    sample(frame, Window(width / 2, height / 2, float(width), float(height), 0.0), work[0], image)
    margin = 2 * _REACH + 2
    before, after, weights = thumbnails[1 - turn], thumbnails[turn], thumbnails[2]
    for y in range(PIXELS):
        for x in range(PIXELS):
            after[y, x], weights[y, x] = (
                (image[0, y, x] + image[1, y, x] + image[2, y, x]) / f32(3),
                margin <= x < PIXELS - margin,
            )
    for place in places:
        if place.width > 0:
            half_x, half_y = _BLANKED * place.width, _BLANKED * place.height
            left, right = (place.x - half_x) / width, (place.x + half_x) / width
            top, bottom = (place.y - half_y) / height, (place.y + half_y) / height
            for y in range(int(clip(top, 0.0, 1.0) * PIXELS), math.ceil(clip(bottom, 0.0, 1.0) * PIXELS)):
                for x in range(int(clip(left, 0.0, 1.0) * PIXELS), math.ceil(clip(right, 0.0, 1.0) * PIXELS)):
                    weights[y, x] = 0
    halve(thumbnails, small)
    x, y = best_shift(small[1 - turn], small[turn], small[2], (i64(0), i64(0)), i64(_REACH), i64(_REACH))
    x, y = best_shift(before, after, weights, (2 * x, 2 * y), i64(1), margin)
    middle = mismatch(before, after, weights, (x, y), margin)
    left, right = (
        mismatch(before, after, weights, (x - 1, y), margin),
        mismatch(before, after, weights, (x + 1, y), margin),
    )
    top, bottom = (
        mismatch(before, after, weights, (x, y - 1), margin),
        mismatch(before, after, weights, (x, y + 1), margin),
    )
    across, down = x + vertex(left**2, middle**2, right**2), y + vertex(top**2, middle**2, bottom**2)
    still = max(abs(across), abs(down)) < _STILL
    shift[0], shift[1] = (0.0, 0.0) if still else (across * width / PIXELS, down * height / PIXELS)
    return still


@lean_kernel
def _update_background(
    frame: np.ndarray, places: np.ndarray, stride: int, first: int, step: int, background: np.ndarray, line: np.ndarray
) -> None:
    """Let every `step`th row vote, but not where a target is."""
    columns = background.shape[1]
    covered = view(address_of(line[1]), (columns,), np.bool_)
    for row in range(first, len(background), step):
        for column in range(columns):
            covered[column] = False
        for place in places:
            if place.width > 0 and abs(row * stride - place.y) < (0.5 + _MARGIN / 2) * place.height:
                reach = (0.5 + _MARGIN) * place.width
                for column in range(
                    int(clip((place.x - reach) / stride, 0.0, float(columns))),
                    int(clip((place.x + reach) / stride + 1, 0.0, float(columns))),
                ):
                    covered[column] = True
        vote(frame, stride, row, covered, background, line[0])


class Scene:
    """Follows the camera from thumbnails, and keeps the background for as long as the camera is still."""

    def __init__(self, frame: np.ndarray, places: np.ndarray, work: np.ndarray) -> None:
        height, width = self.shape = frame.shape[:2]
        self._stride = math.ceil(math.sqrt(height * width / _POINTS))
        self.background = np.zeros((-(-height // self._stride), -(-width // self._stride), 4), np.uint8)
        self.shift = np.zeros(2)
        """How far the picture moved into this frame, in pixels."""
        self._thumbnails = np.zeros((3, PIXELS, PIXELS), np.float32)
        self._line = np.zeros((2, self.background.shape[1]), np.float32)
        self._frames = self._still_for = 0
        self.watch(frame, places, work)

    @property
    def stride(self) -> int:
        """The spacing of the background's points, or 0 while there is no background."""
        return self._stride if self._still_for > 2 else 0

    def watch(self, frame: np.ndarray, places: np.ndarray, work: np.ndarray) -> None:
        """Take the next frame, before any look."""
        still = _camera_shift(frame, places, self._thumbnails, self._frames % 2, work, self.shift)
        if not still and self._still_for >= 2:
            self.background[...] = 0
        self._still_for = self._still_for + 1 if still or not self._frames else 0
        self._frames += 1

    def learn(self, frame: np.ndarray, places: np.ndarray) -> None:
        """Add the frame to the background, once its targets are placed."""
        if self._still_for >= 2:
            first, step = (0, 1) if self._still_for == 2 else (self._frames % _TURNS, _TURNS)
            _update_background(frame, places, self._stride, first, step, self.background, self._line)
