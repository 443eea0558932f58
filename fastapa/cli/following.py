"""The tracker under the user's own ids, with targets that start at any frame."""

from collections import deque
from collections.abc import Iterable

from fastapa.io.mot import Start
from fastapa.io.video_source import Frame
from fastapa.video import Track, VideoTracker
lazy from fastapa.cli.finding import Finder

Tracks = dict[int, Track]


class Follower:
    """Called with each frame in turn, returns the tracks of the targets that are present, in the order of ids."""

    def __init__(self, tracker: VideoTracker, starts: Iterable[Start], finder: Finder | None = None) -> None:
        self.waiting = deque(sorted(starts, key=lambda start: (start.frame, start.target)))
        self.started = 0
        self._tracker, self._finder = tracker, finder
        self._inner_ids: dict[int, int] = {}
        self._first_found_id = self._next_id = max((start.target for start in self.waiting), default=0) + 1

    def __call__(self, frame: Frame) -> Tracks:
        updated = self._tracker.update(frame.image, frame.dt) if self.started else {}
        tracks = {target: updated[inner] for target, inner in self._inner_ids.items()}
        while self.waiting and self.waiting[0].frame <= frame.number:
            self._start(self.waiting.popleft(), frame, tracks)
        if self._finder:
            boxes, ended = self._finder(frame, tracks, self._first_found_id)
            for target in ended:
                self._tracker.remove(self._inner_ids.pop(target))
                del tracks[target]
            for box in boxes:
                self._start(Start(self._next_id, frame.number, box, f"found in frame {frame.number}"), frame, tracks)
                self._next_id += 1
        return {target: tracks[target] for target in sorted(tracks) if tracks[target].present}

    def _start(self, start: Start, frame: Frame, tracks: Tracks) -> None:
        try:
            self._inner_ids[start.target] = self._tracker.add(frame.image, start.box)
        except ValueError as error:
            raise ValueError(f"{start}: {error}") from None
        left, top, width, height = start.box
        tracks[start.target] = Track((left, top, width, height), confidence=1.0, visible=True, looks=0, present=True)
        self.started += 1
