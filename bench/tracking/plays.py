"""Labelled sequences, and the different ways to play each."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.score import read_mot
from fastapa.io.video import open_video

_COVERED_FRAMES = 12
_COVER_MARGIN = 0.25  # Of a box's side.


class Shot(NamedTuple):
    image: np.ndarray
    truth: dict[int, np.ndarray]
    """Each target's box, in pixels from 0."""
    painted: int | None = None
    """The target that has been painted over."""


def find_sequences(folder: Path) -> list[Path]:
    """The folder itself, or those in it, if they hold `video.mp4` and `gt.txt`."""
    return [path for path in (folder, *sorted(folder.iterdir())) if (path / "gt.txt").is_file()]


def read_sequence(folder: Path, frames: int | None = None) -> list[Shot]:
    shots = [Shot(frame.image, {}) for frame in open_video(folder / "video.mp4").frames(end=frames, threads=1)]
    for (frame, target), box in read_mot(folder / "gt.txt").items():
        if frame <= len(shots):
            shots[frame - 1].truth[target] = box - [1, 1, 0, 0]
    return shots


@dataclass(frozen=True)
class Play:
    skip: float = 0.0
    """The share of the frames that is left out at the start."""
    step: int = 1
    mirrored: bool = False
    covered: bool = False
    """Whether the longest-lived target is painted over for a while, half-way through its life."""

    def __call__(self, shots: list[Shot]) -> Iterator[Shot]:
        shots = shots[:: self.step]
        shots = shots[int(self.skip * len(shots)) :]
        targets, lives = np.unique([target for shot in shots for target in shot.truth], return_counts=True)
        longest = int(targets[lives.argmax()])
        life = [index for index, shot in enumerate(shots) if longest in shot.truth]
        painted = life[len(life) // 2 :][: _COVERED_FRAMES * self.covered]
        for index, shot in enumerate(shots):
            shot = _paint(shot, longest, shots[0].image) if index in painted else shot
            yield _mirror(shot) if self.mirrored else shot


def _mirror(shot: Shot) -> Shot:
    width = shot.image.shape[1]
    truth = {target: np.array([width - box[0] - box[2], *box[1:]]) for target, box in shot.truth.items()}
    return Shot(np.ascontiguousarray(shot.image[:, ::-1]), truth, shot.painted)


def _paint(shot: Shot, target: int, scenery: np.ndarray) -> Shot:
    """Cover the target with a corner of the scenery, upside down."""
    corner, sides = shot.truth[target].reshape(2, 2)
    left, top = (corner - _COVER_MARGIN * sides).clip(0).astype(int)
    right, bottom = (corner + (1 + _COVER_MARGIN) * sides).clip(0).astype(int)
    image = shot.image.copy()
    patch = image[top:bottom, left:right]
    patch[...] = scenery[::-1, ::-1][: patch.shape[0], : patch.shape[1]]
    return Shot(image, shot.truth, target)


PLAYS = {
    "forward": Play(),
    "later": Play(skip=0.2),
    "latest": Play(skip=0.45),
    "reversed": Play(step=-1),
    "mirrored": Play(mirrored=True),
    "half-rate": Play(step=2),
    "covered": Play(covered=True),
}
