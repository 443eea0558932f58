"""MOTChallenge CSV: `frame,id,left,top,width,height,conf,-1,-1,-1`, with frames and pixels counted from 1."""

from collections.abc import Mapping
from dataclasses import dataclass

from fastapa.video import Track

_LEAST_CONFIDENCE = 0.001  # Of a visible target: 0 would say that it is hidden.


@dataclass(frozen=True)
class Start:
    """Where and when a target is first marked."""

    target: int
    frame: int
    box: tuple[float, ...]
    """Left, top, width and height, in pixels counted from 0."""
    source: str
    """Where the user gave it, for messages."""

    def __str__(self) -> str:
        return f"target {self.target} ({self.source})"


def mot_rows(frame: int, tracks: Mapping[int, Track]) -> str:
    rows = []
    for target, track in tracks.items():
        left, top, width, height = track.box
        confidence = round(max(track.confidence, _LEAST_CONFIDENCE), 3) if track.visible else 0
        rows.append(f"{frame},{target},{left + 1:.2f},{top + 1:.2f},{width:.2f},{height:.2f},{confidence:g},-1,-1,-1\n")
    return "".join(rows)
