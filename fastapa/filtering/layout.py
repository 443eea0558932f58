"""The records and blocks of memory that Python and the compiled loop share."""

import struct
from enum import IntEnum
from typing import Any

import numba
import numpy as np

from fastapa.kernels.jit import inline
from fastapa.kernels.memory import view
from fastapa.kernels.random import BATCH
from fastapa.plugin.calling import VECTOR, call_motion, caller
from fastapa.plugin.contracts import Step

LEAST_COUNT = 2
"""No target ever has fewer particles."""
_CALL = np.int64, (4,)  # A handle's address and ticket, then the address and number of its parameters.

TARGET = np.dtype(
    [
        # What the user gave.
        ("id", np.int64),
        ("priority", np.float64),
        ("size", np.int64),  # components in a state
        ("noises", np.int64),
        ("inputs", np.int64),  # values in a control; -1 for any number
        ("observed", np.int64),  # coordinates in an observation; 0 for any number up to `size`
        ("even_steps", np.int64),
        ("motion", *_CALL),
        ("likelihood", *_CALL),
        ("prior", *_CALL),  # takes the place of `motion` in the first step
        ("prior_noises", np.int64),
        # What the last step left.
        ("block", np.int64),  # the address of the particles
        ("count", np.int64),
        ("fresh", np.int64),  # whether the particles are still the prior's
        ("total", np.float64),  # the sum of the weights
        ("ess", np.float64),
        ("variance", np.float64),
        ("surprise", np.float64),
        ("steps", np.int64),
        ("time", np.float64),
        ("dt", np.float64),
        ("usual_fit", np.float64),  # the typical log-likelihood of one observed coordinate
        ("fits", np.int64),  # how many observations went into that
        ("measure", np.float64),
        # The step under way. It works on a copy of the record, so a step that fails changes nothing.
        ("seen", np.int64),  # coordinates of the observation that are not NaN
        ("pilot_block", np.int64),
        ("pilot_count", np.int64),
        ("next_block", np.int64),
        ("next_count", np.int64),
        ("widen", np.float64),
        ("shift", np.float64),  # the mean of a steered top-up's noise along its direction,
        ("width", np.float64),  # and its deviation; 0 if it is not steered
        ("fault", np.int64),
    ]
)
HEAD = struct.Struct("=qd21q4d")
"""A record up to `surprise`: all that a new prior sets. Packing it is many times quicker than setting its fields."""
HISTORY_FIELDS = TARGET.names[TARGET.names.index("count") : TARGET.names.index("seen")]  # type: ignore[union-attr, index]

JOB = np.dtype(
    [
        ("seed", np.int64),
        ("budget", np.int64),
        ("resample_below", np.float64),
        ("pilot", np.float64),
        # The stages are called by address, like plugins. So each is compiled once, and not again in its caller.
        ("run_pilot", np.int64),
        ("run_top_up", np.int64),
        ("run_steer", np.int64),
        ("rule", *_CALL),
        ("measure", *_CALL),
        ("priorities", np.float64),  # summed over all targets
        ("clock", np.float64),  # the latest time of any target; NaN before the first step
        # New blocks go at `top`. When it nears `end`, those still in use move to the `spare` space.
        ("top", np.int64),
        ("end", np.int64),
        ("spare", np.int64),
        ("space", np.int64),  # bytes in either space
        ("pilots", np.int64),  # the address of room for every pilot
        ("scratch", np.int64),  # the address of each thread's working memory
        ("scratch_bytes", np.int64),
        ("step", np.int64),  # the step under way, within this call
        ("culprit", np.int64),  # the row that a fault is in
    ]
)

_TARGET, _JOB, _FLOATS = numba.from_dtype(TARGET), numba.from_dtype(JOB), numba.float32[::1]
STAGE = _TARGET, _JOB, numba.int64, numba.types.UniTuple(VECTOR, 2), VECTOR
STEER = _TARGET, VECTOR, numba.float32[:, ::1], _FLOATS, numba.int64
call_stage, call_steer = caller(STAGE), caller(STEER)

COUNT, ESS, LOG_LIKELIHOOD, SURPRISE, BLOCK, MOMENTS = range(6)
"""The columns of a row of results. From `MOMENTS` on come the means, then as many variances."""


class Fault(IntEnum):
    """Why the loop stopped early."""

    NONE = 0
    NO_ROOM = 1
    INFINITE = 2
    WIDTH = 3
    BACKWARDS = 4
    UNEVEN = 5
    LIKELIHOOD = 6
    STATES = 7
    SHARE = 8
    CONTROL = 9
    ABANDONED = 10


@inline
def block_bytes(size: int, count: int) -> int:
    """A block holds states, weights and parents. Whole cache lines keep threads out of each other's way."""
    return (8 * (size + 1) * count + 4 + 63) & -64


@inline
def states_in(block: int, size: int, count: int) -> np.ndarray:
    return view(block, (size, count), np.float64)


@inline
def weights_in(block: int, size: int, count: int) -> np.ndarray:
    return view(block + 8 * size * count, (count,), np.float32)


@inline
def parents_in(block: int, size: int, count: int) -> np.ndarray:
    """Each particle's parent in the target's previous block, and one spare element."""
    return view(block + (8 * size + 4) * count, (count + 1,), np.uint32)


@inline
def draft_bytes(size: int, noises: int, count: int) -> int:
    """A draft is a block, then the log-likelihoods and the noise of its particles."""
    return (8 * (size + 2) * count + 4 * (noises * count + BATCH) + 4 + 3 * 63) & -64


@inline
def log_likelihoods_in(draft: int, size: int, count: int) -> np.ndarray:
    return view(draft + block_bytes(size, count), (count,), np.float64)


@inline
def noises_of(target: Any) -> int:
    return target.prior_noises if target.fresh else target.noises


@inline
def noise_in(draft: int, target: Any, count: int) -> np.ndarray:
    return view(
        draft + block_bytes(target.size, count) + ((8 * count + 63) & -64), (noises_of(target), count), np.float32
    )


def scratch_bytes(size: int, noises: int, count: int) -> int:
    """A thread's working memory: log-weights, ratios and noise, then room to steer in."""
    return (
        2 * block_bytes.py_func(0, count)
        + draft_bytes.py_func(0, noises, count)
        + draft_bytes.py_func(size, noises, count + 2)
    )


@inline
def favour_in(room: int, count: int) -> np.ndarray:
    """How many times its due a steered top-up gives each parent."""
    return view(room, (count,), np.float32)


@inline
def chances_in(room: int, count: int) -> np.ndarray:
    """Each parent's weight, times its favour."""
    return view(room + 4 * count, (count,), np.float32)


@inline
def parameters_of(call: Any) -> np.ndarray:
    return view(call[2], (call[3],), np.float64)


@inline
def step_of(target: Any, control: np.ndarray) -> Step:
    return Step(target.dt, target.time, control, target.id)


@inline
def move(target: Any, states: np.ndarray, noise: np.ndarray, control: np.ndarray) -> None:
    motion = target.prior if target.fresh else target.motion
    call_motion(motion[0], motion[1], (states, noise, step_of(target, control), parameters_of(motion)))
