"""The trackers that are compared: fastapa, fastapa with a part taken away, and OpenCV's CSRT."""

import functools
import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from bench.tracking.plays import Shot
from fastapa.video import Settings, Track, VideoTracker


class Csrt:
    """One CSRT for each target, on one thread. A failure keeps the last box, which scores better than none."""

    def __init__(self, seed: int = 0) -> None:
        import cv2

        cv2.setNumThreads(1)
        self._cv2, self._trackers, self._boxes = cv2, [], []

    def add(self, frame: np.ndarray, box: np.ndarray) -> int:
        corner = np.rint(box[:2]).clip(0)
        sides = np.minimum(np.rint(box[:2] + box[2:]), frame.shape[1::-1]) - corner
        self._boxes.append(tuple(int(value) for value in (*corner, *sides.clip(4))))
        self._trackers.append(self._cv2.TrackerCSRT.create())
        self._trackers[-1].init(self._cv2.cvtColor(frame, self._cv2.COLOR_RGB2BGR), self._boxes[-1])
        return len(self._trackers) - 1

    def remove(self, target: int) -> None:
        self._trackers[target] = None

    def update(self, frame: np.ndarray) -> dict[int, Track]:
        image, tracks = self._cv2.cvtColor(frame, self._cv2.COLOR_RGB2BGR), {}
        for target, tracker in enumerate(self._trackers):
            if tracker is not None:
                found, box = tracker.update(image)
                self._boxes[target] = box if found else self._boxes[target]
                tracks[target] = Track(self._boxes[target], float(found), found, 1, True)
        return tracks


class Rationed(VideoTracker):
    """A tracker whose budget is a number of looks for each target that is present."""

    def __init__(self, seed: int, each: float, **keywords: Any) -> None:
        super().__init__(seed, threads=1, **keywords)
        self._each, self._absent = each, 0

    def update(self, frame: Any, dt: float = 1.0) -> dict[int, Track]:
        self.budget = max(math.ceil(self._each * (len(self.ids) - self._absent)), 1)
        tracks = super().update(frame, dt)
        self._absent = sum(not track.present for track in tracks.values())
        return tracks


def _evenly(looks: int) -> Callable[[int], Rationed]:
    """Every target is allowed so many looks, in trouble or not. The last is a closer view, taken only if needed."""
    settings = Settings(easy=math.inf, more_looks=looks - 1)
    return functools.partial(Rationed, each=looks, allocation="equal", settings=settings)


_ours = functools.partial(VideoTracker, threads=1)
CONTENDERS: dict[str, Callable[[int], Any]] = {
    "fastapa": _ours,
    "CSRT": Csrt,
    "equal-rule": functools.partial(_ours, allocation="equal"),
    "blind-search": functools.partial(_ours, settings=Settings(search=0)),
    "two-looks-each": _evenly(2),
    "three-looks-each": _evenly(3),
    "one-look-each": functools.partial(Rationed, each=1),
    "half-a-look-each": functools.partial(Rationed, each=0.5),
}


def follow(tracker: Any, shots: Iterable[Shot], last: dict[int, int]) -> Iterator[tuple[Shot, dict[int, Track], float]]:
    """Yield each shot, its tracks under the truth's ids, and the CPU time of the update.

    A target is started once, from its first box. Those in `last` are removed after that shot, counted from 0.
    """
    ids: dict[int, int] = {}
    for index, shot in enumerate(shots):
        began = time.process_time()
        updated = tracker.update(shot.image)
        seconds = time.process_time() - began
        tracks = {target: updated[inner] for target, inner in ids.items() if inner in updated}
        for target, box in shot.truth.items():
            inside = (box[:2] < shot.image.shape[1::-1]).all() and (box[:2] + box[2:] > 0).all()
            if target not in ids and inside:
                ids[target] = tracker.add(shot.image, box)
                tracks[target] = Track(tuple(box), 1.0, True, 0, True)
            if last.get(target) == index and target in ids:
                tracker.remove(ids[target])
        yield shot, tracks, seconds
