"""`VideoTracker`: many marked objects under one budget of looks."""

import math
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fastapa.filtering.filter import ParticleFilter
from fastapa.kernels.fourier import AREA, SIDE
from fastapa.kernels.pixels import as_pixels
from fastapa.plugin import Channel, Rule
from fastapa.plugin.calling import EXTRACT, Handle
from fastapa.plugin.registry import resolve
from fastapa.threads import thread_count
from fastapa.video import deciding, dynamics
from fastapa.video.learning import adapt
from fastapa.video.looking import CHANNEL, look
from fastapa.video.scene import Scene
from fastapa.video.searching import aim
from fastapa.video.settings import Settings
from fastapa.video.state import LAYERS, PIXELS, SIGHT, TARGET, aligned_zeros

CHANNELS = ("gradients", "intensity", "red-green", "blue-yellow")


class Track(NamedTuple):
    """One target in one frame."""

    box: tuple[float, float, float, float]
    confidence: float
    visible: bool
    looks: int
    present: bool


class VideoTracker:
    def __init__(
        self,
        *,
        seed: int | None = None,
        budget: int | None = None,
        allocation: Rule | str = "equal",
        channels: Sequence[Channel | str] = CHANNELS,
        threads: int | None = None,
        settings: Settings | None = None,
    ) -> None:
        self.settings = settings or Settings()
        self._settings = self.settings.record()
        self.budget = budget
        self._threads = thread_count(threads)
        self._filter = ParticleFilter(dynamics.MOTION, dynamics.LIKELIHOOD, seed=seed, allocation=allocation, threads=1)
        self._random = np.random.default_rng(self._filter.seed)
        self._plugins = [resolve(Channel, channel) for channel in channels]
        self._handles = [Handle(channel.function, EXTRACT) for channel in self._plugins]
        rows = [
            (*handle.key, c.parameters.ctypes.data, c.parameters.size, len(c.bands), c.cell)
            for handle, c in zip(self._handles, self._plugins, strict=True)
        ]
        self._channels = np.array(rows, CHANNEL)
        self._count = 0
        self._targets = np.zeros(0, TARGET)
        self._sights = np.zeros(0, SIGHT)
        self._models = np.zeros((0, LAYERS, self._channels["bands"].sum(), AREA), np.float32)
        self._work = [aligned_zeros((7, 3 * PIXELS * PIXELS), np.float32) for _ in range(self._threads)]
        edge = np.minimum((SIDE / 2 - abs(np.arange(SIDE) - (SIDE - 1) / 2)) / (SIDE / 2 * self.settings.taper), 1)
        self._taper = np.outer(*[np.sin(edge * np.pi / 2) ** 2] * 2).astype(np.float32).ravel()
        self._scene: Scene | None = None
        self._lock = threading.RLock()
        self._centres = np.zeros((0, 2))
        self._fresh: list[int] = []

    def _grow(self) -> None:
        for name in ("_targets", "_sights", "_models"):
            old = getattr(self, name)
            new = aligned_zeros((2 * len(old) + 1, *old.shape[1:]), old.dtype)
            new[: len(old)] = old
            setattr(self, name, new)

    def _look(self, frame: np.ndarray, chosen: np.ndarray, work: np.ndarray) -> None:
        scene = self._scene
        look(
            frame,
            scene.background,
            scene.stride,
            self._targets[: self._count],
            self._sights,
            self._models,
            chosen,
            self._channels,
            self._taper,
            self._settings,
            work,
        )

    def _adapt(self, frame: np.ndarray, chosen: np.ndarray, work: np.ndarray) -> None:
        self._look(frame, chosen, work)
        adapt(frame, self._scene.stride, self._targets, self._sights, self._models, chosen, self._settings, work)

    def add(self, frame: Any, box: Any) -> int:
        frame = as_pixels(frame, "the frame")
        left, top, width, height = map(float, box)
        if self._scene is None:
            self._scene = Scene(frame)
            self._scene.watch(frame, self._targets[:0], self._work[0])
        if self._count == len(self._targets):
            self._grow()
        index, size, settings = self._count, math.sqrt(width * height), self.settings
        for array in (self._targets, self._sights, self._models):
            array[index : index + 1].view(np.uint8)[...] = 0
        target = self._targets[index]
        x, y = left + width / 2, top + height / 2
        self._count += 1
        self._filter.budget = 256 * self._count
        target["id"] = self._filter.add([x, y, 0, 0], sd=np.array([0.03, 0.03, 0.1, 0.1]) * size)
        self._filter.step([[np.nan] * 3], ids=[int(target["id"])], control=np.zeros((1, 4)))
        halves = [SIDE / 2 * side / (side + settings.padding * size) for side in (width, height)]
        values = {
            "x": x,
            "y": y,
            "aim_x": x,
            "aim_y": y,
            "width": width,
            "height": height,
            "first_width": width,
            "first_height": height,
            "half_x": halves[0],
            "half_y": halves[1],
            "usual": 0.6,
            "quality": 1,
            "aimed": True,
            "visible": True,
            "present": True,
            "agility": 0.1 * size,
            "trust": 0.3,
            "usual_moving": 0.5,
        }
        for name, value in values.items():
            target[name] = value
        cells = abs(np.arange(SIDE) - (SIDE - 1) / 2)
        across, down = (
            np.clip((half * settings.support - cells) / settings.support_edge + 0.5, 0, 1) for half in halves
        )
        self._sights[index]["support"] = np.outer(down, across).ravel()
        self._adapt(frame, np.array([index]), self._work[0])
        self._centres = np.vstack([self._centres, [x, y]])
        return int(target["id"])

    def remove(self, target: int) -> None:
        index = self._filter.ids.index(target)
        self._filter.remove(target)
        self._count -= 1
        for array in (self._targets, self._sights, self._models):
            array[index : self._count] = array[index + 1 : self._count + 1]
        self._centres = np.delete(self._centres, index, 0)

    def update(self, frame: Any, dt: float = 1.0) -> dict[int, Track]:
        frame = as_pixels(frame, "the frame")
        if self._scene is None:
            self._scene = Scene(frame)
        n, scene, settings, work = self._count, self._scene, self._settings, self._work[0]
        targets = self._targets[:n]
        scene.watch(frame, targets, work)
        if not n:
            scene.learn(frame, targets)
            return {}
        control = np.zeros((n, 4))
        control[:, 0], control[:, 1] = targets["x"], targets["y"]
        everyone = np.arange(n)
        deciding.expect(frame, targets, scene.shift * self.settings.camera, float(dt), settings)
        self._look(frame, everyone, work)
        surprise, seen = np.empty(n), np.empty((n, 3))
        deciding.assess(targets, scene.stride, settings, surprise)
        targets["allowed"] = 1 + targets["wanted"]
        chance = self._random.random(n)
        while aim(frame, scene.background, scene.stride, targets, self._sights, everyone, chance, settings, work):
            self._look(frame, everyone, work)
        deciding.decide(frame, targets, scene.stride, float(dt), settings, seen, control)
        self._adapt(frame, everyone, work)
        scene.learn(frame, targets)
        estimate = self._filter.step(seen, float(dt), control=control)
        mean = estimate.mean
        targets["velocity_x"], targets["velocity_y"] = mean[:, 2], mean[:, 3]
        targets["spread"] = np.sqrt(estimate.variance[:, :2].mean(1))
        tracks = {}
        for t, m in zip(targets, mean, strict=False):
            if not t["visible"]:
                t["x"], t["y"] = m[:2]
            cos, sin = math.cos(t["angle"]), math.sin(t["angle"])
            w, h = math.hypot(t["width"] * cos, t["height"] * sin), math.hypot(t["width"] * sin, t["height"] * cos)
            tracks[int(t["id"])] = Track(
                (float(t["x"] - w / 2), float(t["y"] - h / 2), w, h),
                float(t["confidence"]),
                bool(t["visible"]),
                int(t["looks"]),
                bool(t["present"]),
            )
        return tracks
