"""A plot of where the targets went."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
lazy from matplotlib.figure import Figure

from fastapa.files import replacing
from fastapa.io.rendering import colour_of
from fastapa.io.track_table import centre
from fastapa.io.video_source import Frame
from fastapa.video import Track

_SUFFIXES = (".png", ".jpg", ".jpeg", ".pdf", ".svg")
_MOST_POINTS = 100_000
_MOST_LABELS = 100
_INCHES = 9
_DIMMING = 0.45


def check_plot_name(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"cannot write a plot named {path}: end the name with one of {', '.join(_SUFFIXES)}")


class PathPlot:
    """Gathers centres in a fixed amount of memory: whenever that is full, it drops every second frame."""

    def __init__(self) -> None:
        self._points = np.empty((_MOST_POINTS, 5))  # The frame's index, target, x, y and whether visible.
        self._count, self._stride, self._frames = 0, 1, 0

    def add(self, frame: Frame, tracks: Mapping[int, Track]) -> None:
        if self._frames == 0:
            self._first = frame
        index, self._frames, self._last = self._frames, self._frames + 1, frame.number
        while index % self._stride == 0 and self._count + len(tracks) > len(self._points):
            self._stride *= 2
            kept = self._points[: self._count][self._points[: self._count, 0] % self._stride == 0]
            self._points[: len(kept)], self._count = kept, len(kept)
        if index % self._stride == 0:
            for target, track in tracks.items():
                self._points[self._count] = index, target, *centre(track), track.visible
                self._count += 1

    def save(self, path: Path) -> None:
        height, width = self._first.image.shape[:2]
        inches = _INCHES / max(height, width)
        figure = Figure((width * inches + 1, height * inches + 1), layout="constrained")
        axes = figure.add_subplot(xlabel="x (pixels)", ylabel="y (pixels)", xlim=(0, width), ylim=(height, 0))
        axes.set_title(f"Frames {self._first.number} to {self._last}", loc="left")
        axes.set_title("○ start    ── visible    ··· hidden", loc="right", fontsize="small")
        axes.imshow((self._first.image * np.float32(_DIMMING)).astype(np.uint8), extent=(0, width, height, 0))
        points = self._points[: self._count]
        points = points[np.argsort(points[:, 1], kind="stable")]
        targets, firsts = np.unique(points[:, 1], return_index=True)
        for target, own in zip(targets.astype(int).tolist(), np.split(points, firsts[1:]), strict=False):
            colour = tuple(part / 255 for part in colour_of(target))
            absences = np.flatnonzero(np.diff(own[:, 0]) > self._stride) + 1
            x, y, visible = np.insert(own[:, 2:], absences, np.nan, axis=0).T
            axes.plot(x, y, ":", color=colour, linewidth=1)
            axes.plot(np.where(visible == 1, x, np.nan), y, color=colour, linewidth=1.6)
            axes.plot(x[0], y[0], "o", color=colour, markerfacecolor="none", markersize=7)
            if len(targets) <= _MOST_LABELS:
                tag = {"facecolor": colour, "edgecolor": "none", "boxstyle": "round,pad=0.2"}
                end = np.clip(x[-1], 0, width), np.clip(y[-1], 0, height)
                axes.text(*end, str(target), fontsize="small", ha="center", va="center", bbox=tag)
        with replacing(path) as draft:
            figure.savefig(draft, dpi=130)
