"""`ParticleFilter`: many targets under one budget."""

import numbers
import secrets
import threading
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from fastapa.files import PathLike
from fastapa.filtering import inputs
from fastapa.filtering.engine import Engine, Member
from fastapa.filtering.inputs import EVERYONE, NO_CONTROL
from fastapa.filtering.layout import LEAST_COUNT, MOMENTS
from fastapa.filtering.prior import Prior, make_prior
from fastapa.filtering.results import Estimate
from fastapa.plugin.contracts import Likelihood, Motion, Plugin, Rule
from fastapa.plugin.registry import resolve
from fastapa.threads import thread_count
lazy from fastapa.filtering import checkpoint
lazy from fastapa.filtering.trace import LAG, run_traced

MOST_PARTICLES = 100_000_000
MOST_TARGETS = 1_000_000


class ParticleFilter:
    """A particle filter for each target, all drawing on one budget.

    Args:
        motion: how targets move, as a `Motion` or the name of an installed one.
        likelihood: how they are observed, likewise.
        budget: the number of likelihood evaluations in a step, over all targets.
        seed: fixes every draw, however the steps are split into calls and among threads.
        allocation: the rule that shares the budget, as a `Rule` or a name.
        resample_below: resample a target when its ESS falls under this part of its count. 1 is every step.
        threads: the most threads to use. None is one for each core.
    """

    def __init__(
        self,
        motion: Motion | str,
        likelihood: Likelihood | str,
        budget: int = 2048,
        *,
        seed: int | None = None,
        allocation: Rule | str = "surprise",
        resample_below: float = 0.5,
        threads: int | None = None,
    ) -> None:
        if not 0 <= resample_below <= 1:
            raise ValueError(f"resample_below is a share of the count, from 0 to 1; got {resample_below!r}")
        self._motion, self._likelihood = resolve(Motion, motion), resolve(Likelihood, likelihood)
        self._engine = Engine(resolve(Rule, allocation), resample_below, thread_count(threads))
        self._lock = threading.RLock()
        self._next_id = 0
        self.budget, self.seed = budget, secrets.randbits(63) if seed is None else seed

    @property
    def motion(self) -> Motion:
        """The motion model of targets that have none of their own."""
        return self._motion

    @property
    def likelihood(self) -> Likelihood:
        """The likelihood of targets that have none of their own."""
        return self._likelihood

    @property
    def seed(self) -> int:
        """The seed in use, also where none was given."""
        return int(self._engine.job["seed"]) % 2**64

    @seed.setter
    def seed(self, seed: int) -> None:
        if not (isinstance(seed, numbers.Integral) and 0 <= seed < 2**64):
            raise ValueError(f"seed must be None or a whole number from 0 to 2**64 - 1; got {seed!r}")
        self._engine.job["seed"] = np.uint64(seed).astype(np.int64)

    @property
    def budget(self) -> int:
        """The number of likelihood evaluations in a step, over all targets. It may be changed between steps."""
        return int(self._engine.job["budget"])

    @budget.setter
    def budget(self, budget: int) -> None:
        if not (isinstance(budget, numbers.Real) and 1 <= budget <= MOST_PARTICLES and budget == int(budget)):
            raise ValueError(f"budget must be a whole number from 1 to {MOST_PARTICLES:,}; got {budget!r}")
        with self._lock:
            if budget != self.budget:
                self._engine.job["budget"], self._engine.ready = budget, False

    @property
    def ids(self) -> list[int]:
        """The targets, in the order of adding, which is the order of rows."""
        return list(self._engine.members)

    def _member(self, target: int) -> Member:
        if target not in self._engine.members:
            raise ValueError(f"there is no target {target!r} in this filter")
        return self._engine.members[target]

    def _prior(self, target: int, size: int, state: Any, sd: Any, covariance: Any, weights: Any) -> Prior:
        if callable(state):
            state = state(np.random.default_rng([self.seed, target]), self.budget)
        return make_prior(size, state, sd, covariance, weights)

    def _put(self, target: int, member: Member) -> None:
        self._engine.members[target] = member
        self._engine.waiting.add(target)
        self._engine.ready = False

    def add(
        self,
        state: Any,
        sd: Any = None,
        *,
        covariance: Any = None,
        weights: Any = None,
        motion: Motion | str | None = None,
        likelihood: Likelihood | str | None = None,
        priority: float = 1.0,
    ) -> int:
        """Add a target, and return its id. The prior describes it at its first step: nothing moves before that.

        Args:
            state: the prior's mean; or samples (n, state); or a function `draw(rng, n)` that returns samples.
            sd: the prior's standard deviation: one number, or one for each component.
            covariance: the prior's covariance, in place of `sd`.
            weights: the samples' weights, if they differ.
            motion: this target's own motion model.
            likelihood: this target's own likelihood.
            priority: the target's share of the budget is multiplied by this.
        """
        if not (isinstance(priority, numbers.Real) and 1e-9 <= priority <= 1e9):
            raise ValueError(f"priority must be a number from 1e-9 to 1e9; got {priority!r}")
        moves = self.motion if motion is None else resolve(Motion, motion)
        weighs = self.likelihood if likelihood is None else resolve(Likelihood, likelihood)
        if weighs.reads > moves.size:
            raise ValueError(f"the likelihood reads {weighs.reads} components, but the motion's state has {moves.size}")
        with self._lock:
            if len(self._engine.members) >= MOST_TARGETS:
                raise ValueError(f"a filter holds at most {MOST_TARGETS:,} targets")
            target = self._next_id
            prior = self._prior(target, moves.size, state, sd, covariance, weights)
            self._put(target, Member(moves, weighs, priority, prior))
            self._next_id += 1
        return target

    def reset(self, target: int, state: Any, sd: Any = None, *, covariance: Any = None, weights: Any = None) -> None:
        """Give a target a new prior for its next step, as in `add`. It keeps its id and its row."""
        with self._lock:
            member = self._member(target)
            member.prior = self._prior(target, member.motion.size, state, sd, covariance, weights)
            self._put(target, member)

    def remove(self, target: int) -> None:
        """Drop a target, and free its share of the budget."""
        with self._lock:
            self._member(target)
            del self._engine.members[target]
            self._engine.ready = False

    def _prepared(self) -> Engine:
        engine = self._engine
        if not engine.ready:
            if self.budget < (least := LEAST_COUNT * len(engine.members)):
                raise ValueError(
                    f"a budget of {self.budget} is too small for {len(engine.members)} targets; the least is {least}"
                )
            engine.prepare()
        return engine

    def step(self, observation: Any, dt: Any = 1.0, *, control: Any = None, ids: Any = None) -> Estimate:
        """Move every target by `dt`, and weigh it by its row of `observation` (targets, coordinates).

        NaN is a coordinate that was not seen. `dt` and the `control` vector are one for all, or one for each target.
        With `ids`, only those targets take the step, on their part of the budget; the others cost nothing.
        """
        with self._lock:
            engine = self._prepared()
            starts = slots = EVERYONE
            if ids is None:
                ids = engine.ids
            else:
                slots = inputs.slots_of(ids, engine.targets["id"])
                starts, ids = np.array([0, len(slots)]), tuple(map(int, ids))
                if len(set(ids)) < len(ids):
                    raise ValueError("a target may appear only once in a step's ids")
            n = len(ids)
            results = np.empty((n, MOMENTS + 2 * engine.widest))
            if n:
                seen = inputs.observation_rows(observation, (n,), "({} targets, coordinates)")
                timing = inputs.per_row(dt, "dt", (n,), vector=False)
                controls = NO_CONTROL if control is None else inputs.per_row(control, "control", (n,), vector=True)
                engine.advance((starts, slots, seen, timing, controls, results), False, 0, 1)
            return Estimate(results, ids)

    def run(
        self,
        observations: Any,
        times: Any = None,
        *,
        dt: Any = None,
        controls: Any = None,
        ids: Any = None,
        smooth: bool | int = False,
        covariance: bool = False,
        quantiles: Any = None,
    ) -> Estimate:
        """Take a step for each of `observations` (steps, targets, coordinates). If it fails, nothing has changed.

        Args:
            observations: with `ids`, a long table (rows, coordinates) instead. The result then has the same rows.
            times: the time of each step, or of each step and target, or of each row. Dates count as seconds.
            dt: the intervals, in place of `times`. The default is 1.
            controls: the control vector of each step, or of each step and target, or of each row.
            ids: the target of each row of a long table, whose rows may come in any order if there are `times`.
            smooth: estimate each step from later observations too. A number is the most steps to look ahead.
            covariance: also return each estimate's covariance.
            quantiles: also return these quantiles, each from 0 to 1.
        """
        if not (isinstance(smooth, (int, np.integer, np.bool_)) and smooth >= 0):
            raise ValueError(f"smooth must be True, False or a number of steps; got {smooth!r}")
        levels = None if quantiles is None else inputs.levels(quantiles)
        with self._lock:
            engine = self._prepared()
            plan = inputs.schedule(engine.targets["id"], observations, ids, times, dt, controls)
            table = np.empty((len(plan.observations), MOMENTS + 2 * engine.widest))
            undo, covariances, points = engine.snapshot(), None, None
            try:
                if len(table) and (smooth or covariance or levels is not None):
                    lag = LAG if smooth is True or smooth is np.True_ else int(smooth)
                    covariances, points = run_traced(engine, plan, times is not None, table, lag, covariance, levels)
                elif len(table):
                    engine.advance((*plan[:5], table), times is not None, 0, plan.steps)
            except BaseException:
                undo()
                raise
            history = Estimate(plan.arrange(table), engine.ids if ids is None else np.array(ids))
        history.times = None if times is None else np.array(times)
        history.covariance = None if covariances is None else plan.arrange(covariances)
        history.quantiles = None if points is None else plan.arrange(points).swapaxes(-1, -2)
        return history

    def predict(self, dt: Any = 1.0, *, steps: int | None = None, control: Any = None) -> Estimate:
        """The estimate `dt` from now, or with `steps`, at each of that many steps of `dt`. The filter is unchanged."""
        if not (steps is None or (isinstance(steps, numbers.Integral) and steps > 0)):
            raise ValueError(f"steps must be a whole number above 0; got {steps!r}")
        with self._lock:
            engine = self._prepared()
            unseen = np.full((len(engine.ids), engine.targets["observed"].max(initial=1)), np.nan)
            undo = engine.snapshot()
            try:
                ahead = [self.step(unseen, dt, control=control) for _ in range(steps or 1)]
            finally:
                undo()
            return Estimate(np.array([each._table for each in ahead]), engine.ids) if steps else ahead[0]

    def particles(self, target: int) -> tuple[np.ndarray, np.ndarray]:
        """Copies of a target's states (count, state), and of its weights (count,), which sum to 1."""
        with self._lock:
            member, engine = self._member(target), self._prepared()
            record = engine.targets[engine.targets["id"].searchsorted(target)]
            if record["fresh"] and member.prior:
                return member.prior.sample(np.random.default_rng([self.seed, target]), self.budget // len(engine.ids))
            states, weights = engine.particles(record)
            return states.T.copy(), weights / weights.sum(dtype=np.float64)

    def covariance(self, target: int) -> np.ndarray:
        """The covariance of a target's state now."""
        states, weights = self.particles(target)
        return np.atleast_2d(np.cov(states.T, aweights=weights, ddof=0))

    def quantiles(self, target: int, levels: Any) -> np.ndarray:
        """Quantiles (levels, state) of each component of a target's state now."""
        states, weights = self.particles(target)
        return np.quantile(states, inputs.levels(levels), axis=0, weights=weights, method="inverted_cdf")

    def save(self, path: PathLike) -> None:
        """Write a checkpoint, from which `load` goes on with identical results. It holds no pickle."""
        checkpoint.write(self.__getstate__(), path)

    @classmethod
    def load(cls, path: PathLike, plugins: Iterable[Plugin] = (), *, threads: int | None = None) -> Self:
        """Read a checkpoint. A file holds no code, so models and rules that are not installed go in `plugins`."""
        loaded = cls.__new__(cls)
        loaded.__setstate__(checkpoint.read(path, plugins) | {"threads": threads})
        return loaded

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            settings = {"motion": self.motion, "likelihood": self.likelihood, "budget": self.budget, "seed": self.seed}
            return settings | self._engine.state() | {"next_id": self._next_id}

    def __setstate__(self, state: dict[str, Any]) -> None:
        settings = "motion", "likelihood", "budget", "seed", "allocation", "resample_below", "threads"
        ParticleFilter.__init__(self, **{name: state[name] for name in settings})
        self._next_id = state["next_id"]
        self._engine.restore(state)
