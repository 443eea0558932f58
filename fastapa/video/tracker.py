"""`VideoTracker`: many marked objects under one budget of looks."""

import math
import numbers
import random
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fastapa.filtering.allocator import Allocator
from fastapa.filtering.filter import ParticleFilter
from fastapa.kernels.pixels import as_pixels
from fastapa.plugin import Channel, Rule
from fastapa.threads import thread_count
from fastapa.video import deciding, dynamics, planning
from fastapa.video.crew import Crew
from fastapa.video.roster import Store, checked_box
from fastapa.video.scene import Scene
from fastapa.video.serving import LEARN, LOOK
from fastapa.video.settings import Settings
from fastapa.video.state import IDLE, Picture

MOST_TARGETS = 2000
_LOOKS_EACH, _LOOKS_MORE = 2, 4  # The default budget.
_PARTICLES_EACH = 256
_FIRST_SD = np.array([0.03, 0.03, 0.1, 0.1])  # Of position and velocity, in sizes.
_LONGEST_STEP = 100.0  # After a longer gap, a prediction is no better for going on.
_SHARE_STEPS = 1000  # Rules round their shares, so they are asked to divide this much for each target.
_STATE = ["x", "y", "velocity_x", "velocity_y", "width", "height"]


class Track(NamedTuple):
    """One target in one frame."""

    box: tuple[float, float, float, float]
    """Left, top, width and height, in pixels from 0. A hidden target has its predicted box."""
    confidence: float
    """About the chance that the box is on the target. 0 when it is hidden."""
    visible: bool
    looks: int
    """The looks that it took in this frame."""
    present: bool
    """False once it has left the frame or has long been lost, until it is found again."""


class VideoTracker:
    """Follows marked objects from frame to frame, and spends its looks on those in trouble.

    Args:
        seed: fixes every draw. The results do not depend on the number of threads.
        budget: the most looks in a frame, over all targets. None is two for each target, and four more.
            With fewer looks than targets, they take turns.
        allocation: the rule that shares looks and particles, as a `Rule` or a name.
        channels: the features, as `Channel`s or names. "default" stands for the usual ones.
        threads: the most threads to use. None is one for each core.
        settings: the constants, for experiments.
    """

    def __init__(
        self,
        seed: int | None = None,
        budget: int | None = None,
        allocation: Rule | str = "surprise",
        threads: int | None = None,
        channels: Sequence[Channel | str] = ("default",),
        *,
        settings: Settings | None = None,
    ) -> None:
        self.budget, self._settings = budget, settings or Settings()
        self._constants = self._settings.constants()
        self._filter = ParticleFilter(dynamics.MOTION, dynamics.LIKELIHOOD, seed=seed, allocation=allocation, threads=1)
        self._allocator = Allocator(allocation)
        self._crew = Crew(channels, thread_count(threads), self._settings)
        self._store = Store(self._crew.bands)
        self._random = random.Random(self._filter.seed)
        self._scene: Scene | None = None
        self._previous: np.ndarray | None = None
        self._lock = threading.RLock()
        self._added = 0
        self._fresh: list[int] = []

    @property
    def budget(self) -> int | None:
        """The most looks in a frame, or None for the default. It may be changed between frames."""
        return self._budget

    @budget.setter
    def budget(self, budget: int | None) -> None:
        if not (budget is None or (isinstance(budget, numbers.Integral) and budget >= 1)):
            raise ValueError(f"budget is the number of looks in a frame, at least 1; got {budget!r}")
        self._budget = None if budget is None else int(budget)

    @property
    def ids(self) -> list[int]:
        """The targets, in the order of adding."""
        return sorted(self._store.roster.targets["id"].tolist())

    def _pixels(self, frame: Any) -> tuple[np.ndarray, Scene]:
        """The frame as kernels take it, and the scene that it belongs to."""
        pixels = as_pixels(frame, "the frame")
        height, width = pixels.shape[:2]
        if min(height, width) < 2:
            raise ValueError(f"a frame must be at least 2 × 2 pixels; got {width} × {height}")
        if self._scene and self._scene.shape != (height, width) and self.ids:
            first = " × ".join(map(str, self._scene.shape[::-1]))
            raise ValueError(f"the frame is {width} × {height}, but those before it were {first}")
        if not self._scene or self._scene.shape != (height, width):
            self._scene, self._previous = Scene(pixels, self._store.roster.places, self._crew.work[0]), None
        return pixels, self._scene

    def _picture(self, pixels: np.ndarray, scene: Scene) -> Picture:
        return Picture(pixels, pixels if self._previous is None else self._previous, scene.background, scene.stride)

    def add(self, frame: Any, box: Any) -> int:
        """Start a target at `box` (left, top, width, height) in the first frame or the latest, and return its id."""
        with self._lock:
            if len(self._store.roster.targets) >= MOST_TARGETS:
                raise ValueError(f"a tracker holds at most {MOST_TARGETS:,} targets; remove those that have left")
            pixels, scene = self._pixels(frame)
            x, y, width, height = checked = checked_box(box, pixels.shape, f"target {self._added}")
            if self._crew.needs_previous and self._previous is None:
                self._previous = as_pixels(pixels.copy())
            self._store.append(self._added, checked, pixels.shape, self._settings)
            roster = self._store.roster
            try:
                self._crew.lead(self._picture(pixels, scene), roster, 1, lambda: self._crew.run(LEARN))
            except BaseException:
                self._store.delete(len(roster.targets) - 1)
                raise
            self._added += 1
            self._filter.budget = _PARTICLES_EACH * len(roster.targets)
            self._fresh.append(self._filter.add([x, y, 0, 0], _FIRST_SD * math.sqrt(width * height)))
            return self._added - 1

    def remove(self, target: int) -> None:
        """Drop a target, and free its share of the budget."""
        with self._lock:
            if target not in (ids := self._store.roster.targets["id"].tolist()):
                raise ValueError(f"there is no target {target!r} in this tracker")
            self._store.delete(ids.index(target))
            self._filter.remove(self._filter.ids[ids.index(target)])
            self._filter.budget = _PARTICLES_EACH * max(len(ids) - 1, 1)

    def update(self, frame: Any, dt: float = 1.0) -> dict[int, Track]:
        """Find each target in the next frame, which comes `dt` usual frame intervals after the last."""
        if not (isinstance(dt, (float, numbers.Real)) and 0 <= dt < math.inf):
            raise ValueError(f"dt is the time since the last frame, in frames, and not negative; got {dt!r}")
        with self._lock:
            pixels, scene = self._pixels(frame)
            scene.watch(pixels, self._store.roster.places, self._crew.work[0])
            tracks = self._follow(self._picture(pixels, scene), scene, min(float(dt), _LONGEST_STEP))
            if self._crew.needs_previous:
                self._previous = as_pixels(pixels.copy())
            return tracks

    def _follow(self, picture: Picture, scene: Scene, dt: float) -> dict[int, Track]:
        roster, ids = self._store.roster, self._filter.ids
        if not (n := len(ids)):
            scene.learn(picture.frame, roster.places)
            return {}
        budget = self._budget or _LOOKS_EACH * n + _LOOKS_MORE
        looks = planning.expect(roster, scene.shift, self._random.random(), dt, self._constants)
        if budget < n:
            looks = self._take_turns(ids, budget)
        rows = self._crew.lead(picture, roster, looks, lambda: self._attend(picture, scene, ids, dt, budget - looks))
        return {
            int(target): Track((left, top, width, height), confidence, visible > 0, int(looks), present > 0)
            for target, left, top, width, height, confidence, visible, looks, present in sorted(rows.tolist())
        }

    def _attend(self, picture: Picture, scene: Scene, ids: list[int], dt: float, spare: int) -> np.ndarray:
        """Take a first look at each target, share the `spare` looks, choose, and learn."""
        roster, crew, constants, n = self._store.roster, self._crew, self._constants, len(ids)
        crew.run(LOOK)
        if (wanted := planning.assess(roster, picture.stride > 0, constants)) and spare:
            planning.grant(roster, self._shares(ids), min(spare, wanted))
            crew.run(LOOK)

        seen, control, rows = np.empty((n, 3)), np.empty((n, 4)), np.empty((n, 9))
        restarting, looking = deciding.decide(picture, roster, scene.shift, dt, constants, (seen, control))
        if restarting or self._fresh:
            self._restart_particles(ids)

        # The filter steps while the targets learn. So does the background, unless a last look is to read it.
        crew.start(LEARN)
        estimate = self._filter.step(seen, dt, control=control)
        if not looking:
            scene.learn(picture.frame, roster.places)
        crew.finish()
        if looking:
            scene.learn(picture.frame, roster.places)
        deciding.report(roster, estimate.mean, estimate.variance, picture.frame.shape[:2], constants, rows)
        return rows

    def _restart_particles(self, ids: list[int]) -> None:
        """Bring new targets' particles to the last frame, and draw them anew for those that have jumped."""
        if self._fresh and (fresh := sorted(set(self._fresh).intersection(ids))):
            # A prior describes a target at its first step, and that was the frame in which it was added.
            self._filter.step(np.full((len(fresh), 3), np.nan), control=np.zeros(4), ids=fresh)
        self._fresh.clear()
        targets = self._store.roster.targets
        for index in targets["restart"].nonzero()[0]:
            *state, width, height = targets[_STATE][index].item()
            self._filter.reset(ids[index], state, _FIRST_SD * math.sqrt(width * height))

    def _shares(self, ids: list[int]) -> np.ndarray:
        targets = self._store.roster.targets
        variance, surprise = 2 * targets["spread"] ** 2, targets["surprise"]
        return self._allocator.counts(ids, _SHARE_STEPS * len(ids), surprise=surprise, variance=variance)

    def _take_turns(self, ids: list[int], budget: int) -> int:
        """With too few looks for all, give them to those whose shares have gone unmet for longest, and count them."""
        roster = self._store.roster
        targets, claims = roster.targets, (self._shares(ids) + 1) * roster.targets["present"]
        targets["credit"] += claims / max(claims.sum(), 1) * budget
        targets["credit"] += ~targets["present"] / self._settings.patience
        order = np.argsort(-targets["credit"], kind="stable")
        targets["credit"][order[:budget]] = 0
        roster.duties[order[budget:]], targets["skipped"][order[budget:]] = IDLE, True
        return int(np.count_nonzero(roster.duties))
