"""What every kind of video has in common: numbered frames, a choice of part, and decoding ahead of their use."""

import contextlib
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from fastapa.threads import thread_count

Moment = int | timedelta
"""A frame's number, counted from 1, or a time after the first frame."""
USUAL_RATE = 25.0
"""Frames a second of a video that has no clock of its own."""
_FRAMES_AHEAD = 3
_SAME_TIME = 1e-4  # Seconds.


class CutShort(ValueError):
    """The video could not be read to its end. The frames before this error were good."""


@dataclass(frozen=True)
class Frame:
    number: int
    """Counted from 1, at the start of the whole video."""
    time: float
    """Seconds after the video's first frame."""
    dt: float
    """The time since the frame before, in usual frame intervals."""
    image: np.ndarray
    """Read-only uint8 (height, width, 3) RGB, upright."""


@dataclass(frozen=True)
class Part:
    """A stretch of video, with both of its ends."""

    start: Moment = 1
    end: Moment | None = None

    def is_ahead_of(self, number: int, time: float) -> bool:
        """Whether the part starts after this frame."""
        if isinstance(self.start, timedelta):
            return time + _SAME_TIME < self.start.total_seconds()
        return number < self.start

    def is_behind(self, number: int, time: float) -> bool:
        """Whether the part ends before this frame."""
        if isinstance(self.end, timedelta):
            return time - _SAME_TIME > self.end.total_seconds()
        return self.end is not None and number > self.end


class Video(ABC):
    """A source of frames. It holds nothing open, and may be read any number of times."""

    path: Path
    rate: float
    """The usual number of frames a second."""
    playing_rate: float = USUAL_RATE
    """The frames that a player shows in a second. In slow motion or a time lapse it differs from `rate`."""
    length: int | None
    """The number of frames that the video claims to have: good for a progress bar and nothing else."""

    def frames(self, start: Moment = 1, end: Moment | None = None, threads: int | None = None) -> Generator[Frame]:
        """Yield the frames from `start` to `end`. With more than one thread they are decoded ahead of their use.

        Raises `CutShort` after the last good frame of a damaged video. Close the generator to stop early.
        """
        threads = thread_count(threads)
        with contextlib.ExitStack() as stack:
            frames = stack.enter_context(contextlib.closing(self._read(Part(start, end), threads)))
            if threads > 1:
                frames = stack.enter_context(contextlib.closing(_ahead(frames)))
            yield from filter(None, frames)

    def expected_frames(self, start: Moment = 1, end: Moment | None = None) -> int | None:
        """About how many frames `frames` will yield."""
        first, last = (
            round(moment.total_seconds() * self.rate) + 1 if isinstance(moment, timedelta) else moment
            for moment in (start, end)
        )
        last = min(filter(None, (last, self.length)), default=None)
        return max(last - first + 1, 0) if last and first else None

    @abstractmethod
    def _read(self, part: Part, threads: int) -> Generator[Frame | None]:
        """Yield the part's frames. While skipping to its start, yield None often, so that the reader can be stopped."""


def _ahead(items: Iterator[Any]) -> Generator[Any]:
    """Yield the items, while another thread makes the next few."""
    end = object()
    pool = ThreadPoolExecutor(1, thread_name_prefix="fastapa-decode")
    try:
        coming = deque(pool.submit(next, items, end) for _ in range(_FRAMES_AHEAD))
        while (item := coming.popleft().result()) is not end:
            coming.append(pool.submit(next, items, end))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)
