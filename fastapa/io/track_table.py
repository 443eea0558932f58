"""Tracks as a tidy table, for spreadsheets and statistics."""

import math
from collections.abc import Mapping

from fastapa.io.video_source import Frame
from fastapa.video import Track

HEADER = "frame,time,target,x,y,width,height,vx,vy,speed,confidence,visible,looks\n"


def centre(track: Track) -> tuple[float, float]:
    left, top, width, height = track.box
    return left + width / 2, top + height / 2


class TrackTable:
    """Makes the table's text, frame by frame. Velocities are from the frame before, in pixels a second."""

    def __init__(self) -> None:
        self._time: float | None = None
        self._centres: dict[int, tuple[float, float]] = {}

    def rows(self, frame: Frame, tracks: Mapping[int, Track]) -> str:
        rows = [HEADER] if self._time is None else []
        centres = {target: centre(track) for target, track in tracks.items()}
        for target, track in tracks.items():
            (x, y), motion = centres[target], ",,"
            if self._time is not None and target in self._centres:
                (last_x, last_y), elapsed = self._centres[target], frame.time - self._time
                vx, vy = (x - last_x) / elapsed, (y - last_y) / elapsed
                motion = f"{vx:.5g},{vy:.5g},{math.hypot(vx, vy):.5g}"
            rows.append(
                f"{frame.number},{frame.time:.6f},{target},{x:.2f},{y:.2f},{track.box[2]:.2f},{track.box[3]:.2f},"
                f"{motion},{track.confidence:.3f},{track.visible:d},{track.looks}\n"
            )
        self._time, self._centres = frame.time, centres
        return "".join(rows)
