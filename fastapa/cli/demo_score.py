"""Tracking the demo's scene, and measuring how well that went."""

import time

import numpy as np

from fastapa.cli.demo_scene import Scene
from fastapa.cli.following import Follower, Tracks
from fastapa.io.mot import Start
from fastapa.io.video_source import Frame
from fastapa.kernels.boxes import iou
from fastapa.video import VideoTracker

_HELD_IOU = 0.3


class Examiner:
    """Follows the scene with a default tracker, which is told the first boxes and nothing more of the truth."""

    def __init__(self, scene: Scene) -> None:
        self._truth = scene.boxes
        starts = [Start(target, 1, tuple(box), "the demo") for target, box in enumerate(scene.boxes[0].tolist(), 1)]
        self._follower = Follower(VideoTracker(seed=0), starts)
        self._boxes = np.zeros(scene.boxes.shape)  # A target with no row scores 0.
        self._seconds: list[float] = []

    def __call__(self, frame: Frame) -> Tracks:
        began = time.perf_counter()
        tracks = self._follower(frame)
        self._seconds.append(time.perf_counter() - began)
        for target, track in tracks.items():
            self._boxes[frame.number - 1, target - 1] = track.box
        return tracks

    @property
    def mean_iou(self) -> float:
        """Over every box but the first ones, hidden or not."""
        return float(iou(self._boxes[1:], self._truth[1:]).mean())

    @property
    def held(self) -> int:
        return int((iou(self._boxes[-1], self._truth[-1]) > _HELD_IOU).sum())

    @property
    def frame_rate(self) -> float:
        """From the median frame, so that compiling does not count."""
        return 1 / float(np.median(self._seconds))
