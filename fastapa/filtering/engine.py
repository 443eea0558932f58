"""The memory behind a filter, and the calls into its compiled loop."""

import functools
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from fastapa.filtering import layout, loop
from fastapa.filtering.layout import JOB, LEAST_COUNT, TARGET, Fault
from fastapa.filtering.prior import Prior, scatter
from fastapa.filtering.stages import pilot, top_up
from fastapa.filtering.steering import steer
from fastapa.plugin import calling
from fastapa.plugin.arrays import data_address
from fastapa.plugin.contracts import Likelihood, Motion, Rule
from fastapa.threads import spread

block_bytes = layout.block_bytes.py_func
_WORK_FOR_A_THREAD = 4_000  # Particles in a step, and
_WORK_FOR_A_CALL = 30_000  # in a call, below which another thread costs more than it saves.
_WORK_BETWEEN_PAUSES = 4_000_000  # Particles, after which the loop returns to let Ctrl-C in.
_TARGET_COST = 30  # A target's fixed work in a step, in particles.
_BYTES = np.dtype((np.void, TARGET.itemsize))
_FAULTS = {
    Fault.INFINITE: "the observation is infinite; use NaN for a value that was not seen",
    Fault.WIDTH: "the observation has {given} coordinates, and its likelihood takes {takes}",
    Fault.BACKWARDS: "time must be finite and must not run backwards; got a dt of {dt}",
    Fault.UNEVEN: "its motion model has no dt and needs even steps, but a step of {dt:g} follows one of {last:g}",
    Fault.LIKELIHOOD: "the likelihood returned NaN or +inf{hint}",
    Fault.STATES: "the motion model made a state that is NaN or too large",
    Fault.CONTROL: "the control has {controls} values, and its motion model takes {inputs}",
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
    return raw[-data_address(raw) % 64 :][:size]


@functools.cache
def _stages(piloted: bool) -> tuple[int, int, int]:
    """The addresses of `top_up`, `pilot` and `steer`. A rule with no pilot compiles only the first."""
    rest = (calling.address(pilot, layout.STAGE), calling.address(steer, layout.STEER)) if piloted else (0, 0)
    return calling.address(top_up, layout.STAGE), *rest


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
        return *self._handles[key].key, data_address(parameters), parameters.size

    def _enrol(self, table: np.ndarray, slot: int, target: int, states: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Write the head of a target's record in the bytes of `table`, and return its copy of the particles."""
        member = self.members[target]
        motion, likelihood, prior = member.motion, member.likelihood, member.prior
        inputs = -1 if motion.inputs is None else motion.inputs
        held = np.frombuffer(bytearray(states.tobytes() + weights.tobytes()), np.uint8)
        layout.HEAD.pack_into(
            table.data,
            slot * TARGET.itemsize,
            *(target, member.priority, motion.size, motion.noises, inputs, likelihood.size or 0, motion.even_steps),
            *self._call(motion.function, calling.MOVE, motion.parameters),
            *self._call(likelihood.function, calling.WEIGH, likelihood.parameters),
            *((*self._call(scatter, calling.MOVE, prior.spread), prior.spread.shape[1]) if prior else [0] * 5),
            *(data_address(held), len(weights), True, weights.sum(dtype=np.float64), 0),
            *(prior.variance(likelihood.size or motion.dims) if prior else 0, 0),
        )
        return held

    def block(self, target: Any) -> np.ndarray:
        """The bytes of a target's particles."""
        address, size = int(target["block"]), block_bytes(int(target["size"]), int(target["count"]))
        space = next(space for space in self.spaces if 0 <= address - data_address(space) < space.size)
        return space[address - data_address(space) :][:size]

    def particles(self, target: Any) -> tuple[np.ndarray, np.ndarray]:
        """Views of a target's states (size, count) and weights (count,)."""
        block, size, count = self.block(target), int(target["size"]), int(target["count"])
        states, weights = block[: 8 * size * count], block[8 * size * count :][: 4 * count]
        return states.view(np.float64).reshape(size, count), weights.view(np.float32)

    def _update_table(self) -> list[np.ndarray]:
        """Make the records follow the members. Returns the particles of new priors, to which they point."""
        ids = tuple(self.members)
        targets, memory = np.zeros(len(ids), TARGET), np.zeros((len(ids), self.rule.memory))
        if stays := [slot for slot, target in enumerate(self.ids) if target in self.members]:
            # Ids ascend, so those that stay come first. As bytes, records copy many times faster.
            targets.view(_BYTES)[: len(stays)], memory[: len(stays)] = (
                self.targets.view(_BYTES)[stays],
                self.memory[stays],
            )
        priors = {target: cast(Prior, self.members[target].prior) for target in self.waiting if target in self.members}
        table = targets.view(np.uint8)
        held = [
            self._enrol(table, bisect_left(ids, target), target, each.states, each.weights)
            for target, each in priors.items()
        ]
        self.targets, self.memory, self.ids = targets, memory, ids
        self.waiting.clear()
        return held

    def prepare(self) -> None:
        """Bring the table of targets up to date, and pack their particles into new spaces of the right size."""
        self.spaces = [*self.spaces, *self._update_table()]
        job, targets = self.job, self.targets
        budget, n = int(job["budget"]), len(targets)
        self.widest, noises, held, job["priorities"] = loop.survey(targets)
        space = 2 * held + 2 * block_bytes(self.widest, budget) + 256 * n
        both = aligned(2 * space)
        start = data_address(both)
        job["top"], job["end"], job["spare"], job["space"] = (
            loop.pack(targets, start),
            start + space,
            start + space,
            space,
        )
        self.spaces = [both[:space], both[space:]]

        # A NumPy plugin holds the GIL, so more threads would only queue for it.
        plain = any(handle.key[1] for (_, kind), handle in self._handles.items() if kind != id(calling.SHARE))
        self.workers = 1 if plain else max(min(self.threads, n, budget // _WORK_FOR_A_THREAD), 1)
        self.step_work = (budget + _TARGET_COST * n) * (1 + self.widest // 4) * (20 if plain else 1)
        scratch = layout.scratch_bytes(self.widest, noises, budget)
        pilots = layout.draft_bytes.py_func(self.widest, noises, budget) + 512 * n
        self._work = aligned(pilots + self.workers * scratch)
        job["pilots"], job["scratch_bytes"] = data_address(self._work), scratch
        job["scratch"] = job["pilots"] + pilots
        self._drafts, self._counters = np.zeros(n, TARGET), np.zeros(loop.COUNTERS, np.int64)
        ledger = np.zeros(n * (loop.FACTS + self.rule.memory))
        arrays = self._jobs, self.targets, self.memory, self._drafts, ledger, self._counters
        job["run_top_up"], job["run_pilot"], job["run_steer"] = _stages(self.rule.pilot > 0)
        self._loop = functools.partial(loop.entry(), *arrays)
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
        self.ids, table = tuple(self.members), self.targets.view(np.uint8)
        saved = zip(self.ids, state["states"], state["weights"], strict=True)
        self.spaces = [self._enrol(table, slot, *target) for slot, target in enumerate(saved)]
        for name, values in state["records"].items():
            self.targets[name] = values
        self.job["clock"] = state["clock"]
        self.prepare()

    def keep_steps_in(self, space: np.ndarray) -> None:
        """Until the next `prepare`, put each new block after the last in `space`, and overwrite none."""
        self.job["top"], self.job["end"], self.job["spare"] = data_address(space), data_address(space) + space.size, 0

    def snapshot(self) -> Callable[[], None]:
        """Return a function that undoes every step taken from now on."""
        top, start = int(self.job["top"]), int(self.job["end"] - self.job["space"])
        space = self.spaces[start != data_address(self.spaces[0])]
        arrays = [array.view(np.uint8) for array in (self._jobs, self.targets, self.memory, space[: top - start])]
        attributes, copies = vars(self).copy(), [array.copy() for array in arrays]

        def undo() -> None:
            vars(self).update(attributes)
            for array, copy in zip(arrays, copies, strict=True):
                array[...] = copy

        return undo

    def _together(self, arguments: tuple[Any, ...], thread: int) -> int:
        try:
            return self._loop(*arguments, thread, self.workers)
        finally:
            self._counters[loop.CLOSED] = 1

    def _in_threads(self, rows: tuple[np.ndarray, ...], absolute: bool, steps: tuple[int, int]) -> int:
        self._counters[:] = 0
        return spread(functools.partial(self._together, (rows, absolute, steps)), range(self.workers), self.workers)[0]

    def advance(self, rows: tuple[np.ndarray, ...], absolute: bool, start: int, stop: int) -> None:
        """Take the steps `range(start, stop)` of `loop.Rows(*rows)`."""
        try:
            while start < stop:
                pause = min(stop, start + 1 + _WORK_BETWEEN_PAUSES // self.step_work)
                if self.workers == 1 or (pause - start) * self.step_work < _WORK_FOR_A_CALL:
                    fault = self._loop(rows, absolute, (start, pause), 0, 1)
                else:
                    fault = self._in_threads(rows, absolute, (start, pause))
                if not fault:
                    start = pause
                elif fault == Fault.NO_ROOM:
                    start = int(self.job["step"])
                    self.prepare()
                else:
                    raise ValueError(self._explain(Fault(fault), rows[2].shape[1], rows[4].shape[1]))
        except BaseException:
            self.ready = False  # The particles are whole, but may lie in the space that the next step would overwrite.
            raise

    def _explain(self, fault: Fault, given: int, controls: int) -> str:
        draft = self._drafts[self.job["culprit"]]
        before = self.targets[self.targets["id"].searchsorted(draft["id"])]
        takes = draft["observed"] or f"at most the {draft['size']} of the state"
        partial = draft["seen"] < (draft["observed"] or min(given, draft["size"]))
        hint = "; it must leave out the coordinates of the observation that are NaN" if partial else ""
        reason = _FAULTS[fault].format(
            given=given,
            takes=takes,
            dt=draft["dt"],
            last=before["dt"],
            hint=hint,
            controls=controls,
            inputs=draft["inputs"],
        )
        return f"target {draft['id']} at step {before['steps']}: {reason}"
