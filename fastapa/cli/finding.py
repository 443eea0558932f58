"""Starting a track wherever a learnt kind of object appears."""

import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fastapa.attention import Gains, find
from fastapa.io.video_source import Frame
from fastapa.kernels.boxes import area, common_area, iou
from fastapa.video import Track


@dataclass(frozen=True)
class Policy:
    interval: int = 3
    """Frames from one search to the next."""
    same_object: float = 0.3
    """The part of the smaller of two boxes that they must share to be taken for one object."""
    reach: float = 2
    """How far a new object may move between two searches, in its own widths or heights."""
    twin_iou: float = 0.6
    twin_searches: int = 5
    """A found target ends if it overlaps an older one by `twin_iou`, both visible, in so many searches in a row."""
    absent_searches: int = 100
    """A found target ends if it is absent in so many searches in a row. After that it would get a new id."""
    most_targets: int = 200
    """At one time. It bounds the time and memory for a frame."""


POLICY = Policy()


class Finder:
    """Called with each frame and its tracks, returns the boxes to start and the ids to end.

    After the first frame an object must be seen in two searches in a row. That keeps out flickers, and gives the
    tracker time to claim a target that has come back.
    """

    def __init__(self, gains: Path, least: float, threads: int | None) -> None:
        self._gains, self._least, self._threads = Gains.load(gains), least, threads
        self._frames = 0
        self._unclaimed = np.empty((0, 4))
        self._absent: Counter[int] = Counter()
        self._twinned: Counter[int] = Counter()
        self._has_warned = False

    def __call__(
        self, frame: Frame, tracks: Mapping[int, Track], first_found_id: int
    ) -> tuple[list[tuple[float, ...]], list[int]]:
        index, self._frames = self._frames, self._frames + 1
        if index % POLICY.interval:
            return [], []
        boxes, _ = find(frame.image, self._gains, least=self._least, threads=self._threads)
        boxes = boxes[~_meets(boxes, np.array([track.box for track in tracks.values() if track.present]))]
        new = boxes[_meets(boxes, self._unclaimed, POLICY.reach)] if index else boxes
        self._unclaimed = boxes
        self._count_troubles(tracks, first_found_id)
        ended = [target for target, count in self._twinned.items() if count >= POLICY.twin_searches]
        for target, count in self._absent.most_common():
            if count >= POLICY.absent_searches or len(tracks) - len(ended) + len(new) > POLICY.most_targets:
                ended.append(target)
        room = max(POLICY.most_targets - len(tracks) + len(ended), 0)
        if len(new) > room and not self._has_warned:
            self._has_warned = True
            message = f"--find follows at most {POLICY.most_targets} objects at once; frame {frame.number} has more"
            warnings.warn(message, stacklevel=1)
        return [tuple(box) for box in new[:room].tolist()], ended

    def _count_troubles(self, tracks: Mapping[int, Track], first_found_id: int) -> None:
        visible = sorted(target for target, track in tracks.items() if track.visible)
        boxes = np.array([tracks[target].box for target in visible]).reshape(-1, 4)
        on_an_older = np.tril(iou(boxes[:, None], boxes) > POLICY.twin_iou, -1).any(1)
        twins = [visible[index] for index in np.flatnonzero(on_an_older)]
        absent = [target for target, track in tracks.items() if not track.present]
        self._twinned, self._absent = (
            Counter({target: counts[target] + 1 for target in targets if target >= first_found_id})
            for counts, targets in ((self._twinned, twins), (self._absent, absent))
        )


def _meets(boxes: np.ndarray, others: np.ndarray, reach: float = 0) -> np.ndarray:
    """Whether each box is one of the others, which are first grown on each side by `reach` times their size."""
    others = others.reshape(-1, 4)
    others = np.hstack([others[:, :2] - reach * others[:, 2:], (1 + 2 * reach) * others[:, 2:]])
    smaller = np.minimum(area(boxes)[:, None], area(others))
    return (common_area(boxes[:, None], others) > POLICY.same_object * smaller).any(1)
