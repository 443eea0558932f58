"""The memory behind a filter, and the calls into its compiled loop."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastapa.filtering import layout, loop
from fastapa.filtering.layout import JOB, LEAST_COUNT, TARGET, Fault
from fastapa.filtering.prior import Prior, scatter
from fastapa.filtering.stages import pilot, top_up
from fastapa.filtering.steering import steer
from fastapa.plugin import calling
from fastapa.plugin.contracts import Likelihood, Motion, Rule
from fastapa.threads import spread

block_bytes = layout.block_bytes.py_func
_WORK_FOR_A_THREAD = 4_000  # Particles in a step, and
_WORK_FOR_A_CALL = 30_000  # in a call, below which another thread costs more than it saves.
_WORK_BETWEEN_PAUSES = 4_000_000  # Particles, after which the loop returns to let Ctrl-C in.
_TARGET_COST = 30  # A target's fixed work in a step, in particles.
_FAULTS = {
    Fault.INFINITE: "the observation is infinite; use NaN for a value that was not seen",
    Fault.WIDTH: "the observation has {given} coordinates, and its likelihood takes {takes}",
    Fault.BACKWARDS: "time must be finite and must not run backwards; got a dt of {dt}",
    Fault.UNEVEN: "its motion model has no dt and needs even steps, but a step of {dt:g} follows one of {last:g}",
    Fault.LIKELIHOOD: "the likelihood returned NaN or +inf{hint}",
    Fault.STATES: "the motion model made a state that is NaN or too large",
    Fault.SHARE: "the allocation rule gave it a share that is negative, NaN or infinite",
}


@dataclass(eq=False)
class Member:
    """A target's models, and its prior until its first step."""

    motion: Motion
    likelihood: Likelihood
    priority: float
    prior: Prior | None


def aligned(size: int) -> np.ndarray:
    """Bytes that start on a cache line. The system backs only the pages that get used."""
    raw = np.empty(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size]


class Engine:
    """Holds every array that the loop knows by address. Changes to targets wait until `prepare`."""

    def __init__(self, rule: Rule, resample_below: float, threads: int) -> None:
        self.rule, self.threads = rule, threads
        self.members: dict[int, Member] = {}
        self.waiting: set[int] = set()
        """Targets whose record must be made again from their member."""
        self.ids: tuple[int, ...] = ()
        self.widest = 0
        self.ready = False
        self.targets, self.memory = np.zeros(0, TARGET), np.zeros((0, rule.memory))
        self.spaces: list[np.ndarray] = []
        self._handles: dict[tuple[int, int], calling.Handle] = {}
        self._jobs = np.zeros(1, JOB)
        self.job = self._jobs[0]
        self.job["resample_below"] = resample_below
        stages = (("pilot", pilot, layout.STAGE), ("steer", steer, layout.STEER)) if rule.pilot else ()
        for name, stage, signature in (("top_up", top_up, layout.STAGE), *stages):
            self.job[f"run_{name}"] = calling.address(stage, signature)
        self.job["pilot"], self.job["clock"] = rule.pilot, np.nan
        self.job["rule"] = self._call(rule.function, calling.SHARE, rule.parameters)
        if rule.measure:
            self.job["measure"] = self._call(rule.measure, calling.MEASURE, rule.parameters)

    def _call(
        self, function: Callable[..., Any], signature: tuple[Any, ...], parameters: np.ndarray
    ) -> tuple[int, ...]:
        key = id(function), id(signature)
        if key not in self._handles:
            self._handles[key] = calling.Handle(function, signature)
        return *self._handles[key].key, parameters.ctypes.data, parameters.size

    def _enrol(self, target: Any, member: Member) -> None:
        """Fill in what a record says of the user's models."""
        motion, likelihood = member.motion, member.likelihood
        target["size"], target["noises"], target["even_steps"] = motion.size, motion.noises, motion.even_steps
        target["observed"], target["priority"] = likelihood.size or 0, member.priority
        target["motion"] = self._call(motion.function, calling.MOVE, motion.parameters)
        target["likelihood"] = self._call(likelihood.function, calling.WEIGH, likelihood.parameters)
        if member.prior:
            target["prior"] = self._call(scatter, calling.MOVE, member.prior.spread)
            target["prior_noises"] = member.prior.spread.shape[1]

    def block(self, target: Any) -> np.ndarray:
        """The bytes of a target's particles."""
        address, size = int(target["block"]), block_bytes(int(target["size"]), int(target["count"]))
        space = next(space for space in self.spaces if 0 <= address - space.ctypes.data < space.size)
        return space[address - space.ctypes.data :][:size]

    def particles(self, target: Any) -> tuple[np.ndarray, np.ndarray]:
        """Views of a target's states (size, count) and weights (count,)."""
        block, size, count = self.block(target), int(target["size"]), int(target["count"])
        states, weights = block[: 8 * size * count], block[8 * size * count :][: 4 * count]
        return states.view(np.float64).reshape(size, count), weights.view(np.float32)

    def prepare(self) -> None:
        """Bring the table of targets up to date, and pack their particles into new spaces of the right size."""
        ids = np.fromiter(self.members, np.int64, len(self.members))
        targets, memory = np.zeros(len(ids), TARGET), np.zeros((len(ids), self.rule.memory))
        stays = np.isin(self.targets["id"], ids)
        slots = ids.searchsorted(self.targets["id"][stays])
        targets[slots], memory[slots] = self.targets[stays], self.memory[stays]
        targets["id"] = ids
        starting = {}
        for slot in ids.searchsorted([target for target in self.waiting if target in self.members]):
            target, member = targets[slot], self.members[int(ids[slot])]
            self._enrol(target, member)
            if prior := member.prior:
                starting[slot] = prior
                target["count"], target["fresh"], target["surprise"] = len(prior.weights), True, 0
                target["total"], target["ess"] = prior.weights.sum(dtype=np.float64), 0
                target["variance"] = prior.variance()[: member.likelihood.size or member.motion.dims].sum()

        budget, n = int(self.job["budget"]), len(ids)
        self.widest = int(targets["size"].max(initial=0))
        noises = int(max(targets["noises"].max(initial=0), targets["prior_noises"].max(initial=0)))
        sizes = block_bytes(targets["size"], targets["count"])
        space = 2 * int(sizes.sum()) + 2 * block_bytes(self.widest, budget) + 256 * n
        spaces, blocks = [aligned(space), aligned(space)], np.cumsum(sizes) - sizes
        blocks += spaces[0].ctypes.data
        old = targets["block"].copy()
        old[list(starting)] = 0
        loop.move_blocks(old, blocks, sizes)
        targets["block"] = blocks
        self.targets, self.memory, self.spaces, self.ids = targets, memory, spaces, tuple(self.members)
        for slot, prior in starting.items():
            states, weights = self.particles(targets[slot])
            states[:], weights[:] = prior.states, prior.weights
        self.waiting.clear()

        # A NumPy plugin holds the GIL, so more threads would only queue for it.
        plain = targets["motion"][:, 1].any() or targets["likelihood"][:, 1].any() or self.job["measure"][1]
        self.workers = 1 if plain else max(min(self.threads, n, budget // _WORK_FOR_A_THREAD), 1)
        self.step_work = (budget + _TARGET_COST * n) * (1 + self.widest // 4) * (20 if plain else 1)
        draft = layout.draft_bytes.py_func(self.widest, noises, budget)
        scratch = layout.scratch_bytes(self.widest, noises, budget)
        self._work = aligned(self.workers * scratch), aligned(draft + 512 * n)
        job = self.job
        job["scratch"], job["scratch_bytes"], job["pilots"] = (
            self._work[0].ctypes.data,
            scratch,
            self._work[1].ctypes.data,
        )
        job["top"], job["end"] = spaces[0].ctypes.data + sizes.sum(), spaces[0].ctypes.data + space
        job["spare"], job["space"], job["priorities"] = spaces[1].ctypes.data, space, targets["priority"].sum()
        self._drafts, self._counters = np.zeros(n, TARGET), np.zeros(loop.COUNTERS, np.int64)
        ledger = np.zeros(n * (loop.FACTS + self.rule.memory))
        self._arrays = self._jobs, self.targets, self.memory, self._drafts, ledger, self._counters
        self.ready = budget >= LEAST_COUNT * n

    def state(self) -> dict[str, Any]:
        """All that `restore` needs, with no address in it."""
        if not self.ready:
            self.prepare()
        particles = [self.particles(target) for target in self.targets]
        return {
            "allocation": self.rule,
            "resample_below": float(self.job["resample_below"]),
            "threads": self.threads,
            "clock": float(self.job["clock"]),
            "members": [
                replace(member, prior=member.prior if fresh else None)
                for member, fresh in zip(self.members.values(), self.targets["fresh"], strict=True)
            ],
            "records": {name: self.targets[name].copy() for name in ("id", *layout.HISTORY_FIELDS)},
            "memory": self.memory.copy(),
            "states": [states.copy() for states, _ in particles],
            "weights": [weights.copy() for _, weights in particles],
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Take up a `state` in a new engine."""
        self.members = dict(zip(map(int, state["records"]["id"]), state["members"], strict=True))
        self.targets, self.memory = np.zeros(len(self.members), TARGET), state["memory"]
        for name, values in state["records"].items():
            self.targets[name] = values
        for target, member in zip(self.targets, state["members"], strict=True):
            self._enrol(target, member)
        self.job["clock"] = state["clock"]
        self.prepare()
        for target, *saved in zip(self.targets, state["states"], state["weights"], strict=True):
            states, weights = self.particles(target)
            states[:], weights[:] = saved

    def keep_steps_in(self, space: np.ndarray) -> None:
        """Until the next `prepare`, put each new block after the last in `space`, and overwrite none."""
        self.job["top"], self.job["end"], self.job["spare"] = space.ctypes.data, space.ctypes.data + space.size, 0

    def snapshot(self) -> Callable[[], None]:
        """Return a function that undoes every step taken from now on."""
        job = self.job
        space = next(space for space in self.spaces if space.ctypes.data + space.size == job["end"])
        arrays = self._jobs, self.targets, self.memory, space[: job["top"] - space.ctypes.data]
        attributes, copies = vars(self).copy(), [array.view(np.uint8).copy() for array in arrays]

        def undo() -> None:
            vars(self).update(attributes)
            for array, copy in zip(arrays, copies, strict=True):
                array.view(np.uint8)[...] = copy

        return undo

    def _together(self, arguments: tuple[Any, ...], thread: int) -> int:
        try:
            return loop.advance(*self._arrays, *arguments, thread, self.workers)
        finally:
            self._counters[loop.CLOSED] = 1

    def _advance(self, rows: tuple[np.ndarray, ...], absolute: bool, steps: tuple[int, int]) -> int:
        if self.workers == 1 or (steps[1] - steps[0]) * self.step_work < _WORK_FOR_A_CALL:
            return loop.advance(*self._arrays, rows, absolute, steps, 0, 1)
        try:
            together = functools.partial(self._together, (rows, absolute, steps))
            return spread(together, range(self.workers), self.workers)[0]
        finally:
            self._counters[:] = 0

    def advance(self, rows: tuple[np.ndarray, ...], absolute: bool, start: int, stop: int) -> None:
        """Take the steps `range(start, stop)` of `loop.Rows(*rows)`."""
        try:
            while start < stop:
                pause = min(stop, start + 1 + _WORK_BETWEEN_PAUSES // self.step_work)
                fault = self._advance(rows, absolute, (start, pause))
                if fault == Fault.NO_ROOM:
                    pause = int(self.job["step"])
                    self.prepare()
                elif fault:
                    raise ValueError(self._explain(Fault(fault), rows[2].shape[1]))
                start = pause
        except BaseException:
            self.ready = False  # The particles are whole, but may lie in the space that the next step would overwrite.
            raise

    def _explain(self, fault: Fault, given: int) -> str:
        draft = self._drafts[self.job["culprit"]]
        before = self.targets[self.targets["id"].searchsorted(draft["id"])]
        takes = draft["observed"] or f"at most the {draft['size']} of the state"
        partial = draft["seen"] < (draft["observed"] or min(given, draft["size"]))
        hint = "; it must leave out the coordinates of the observation that are NaN" if partial else ""
        reason = _FAULTS[fault].format(given=given, takes=takes, dt=draft["dt"], last=before["dt"], hint=hint)
        return f"target {draft['id']} at step {before['steps']}: {reason}"
