"""Resampling from n particles to m, given uniform numbers from any generator.

Each scheme takes `(weights, total)` as `checked` returns them, and writes the indices of the chosen particles to
`out[m]`, int32 or int64. A particle of weight 0 is never chosen, however the sums round.
"""

from typing import Any

import numpy as np
from numba import uint64 as u64

from fastapa.kernels.jit import exact_kernel, inline, kernel

MOST_PARTICLES = 2**31 - 1
_FLOAT = np.dtype(np.float64)
_LEAST_TOTAL, _MOST_TOTAL = 1e-290, 1e290  # Between these, the total can be divided into any count.
_MARGIN = 1e-10  # Wider than the rounding of a sum, so that 49 weights of 1/49 have exactly one offspring each.


@kernel
def _total(weights: np.ndarray) -> float:
    """The sum of the weights, or -1 if any is negative."""
    total, negative = 0.0, False
    for j in range(len(weights)):
        total += weights[j]
        negative |= weights[j] < 0
    return -1.0 if negative else total


def checked(weights: Any) -> tuple[np.ndarray, float]:
    """Return weights on any positive scale as a plain float64 vector, and their sum. Masked weights count as 0."""
    if not (type(weights) is np.ndarray and weights.dtype is _FLOAT and weights.flags.carray):
        weights = np.array(weights.filled(0) if isinstance(weights, np.ma.MaskedArray) else weights, _FLOAT, order="C")
    if weights.ndim != 1:
        if weights.ndim == 0 or weights.size != len(weights):
            raise ValueError(f"the weights must be one number for each particle; got the shape {weights.shape}")
        weights = weights.ravel()
    total = _total(weights)
    if _LEAST_TOTAL < total < _MOST_TOTAL or not len(weights):
        return weights, total
    for fault, test in (("NaN", np.isnan), ("infinite", np.isinf), ("negative", lambda values: values < 0)):
        if (faulty := test(weights)).any():
            raise ValueError(f"weight {faulty.argmax()} is {fault}; weights must be finite and not negative")
    if not weights.any():
        raise ValueError("the weights are all zero; at least one must be positive")
    return checked(weights / weights.max())


@inline
def _last_positive(weights: np.ndarray) -> int:
    last = len(weights) - 1
    while last > 0 and weights[last] == 0:
        last -= 1
    return last


# Offspring are written in two passes with no branch that depends on the weights. First each particle marks the
# slot where its offspring end. Then a slot's particle is the number of marks up to it. A running maximum of indices
# would do as well, but LLVM turns it into a branch, which takes four times as long.
@inline
def _clear(out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = 0


@inline
def _mark(out: np.ndarray, slot: int) -> None:
    if u64(slot) < u64(len(out)):
        out[u64(slot)] += 1


@inline
def _spread(out: np.ndarray) -> None:
    particle = 0
    for i in range(len(out)):
        particle += out[i]
        out[i] = particle


@exact_kernel
def systematic(weights: np.ndarray, total: float, uniform: float, out: np.ndarray) -> None:
    """Choose the particles at the positions `(uniform + i) / m` of the cumulative weights."""
    _clear(out)
    shift = 1 - min(max(uniform, _MARGIN), 1 - _MARGIN)
    scale, running = len(out) / total, 0.0
    for j in range(_last_positive(weights)):
        running += weights[u64(j)]
        _mark(out, int(running * scale + shift))
    _spread(out)


@exact_kernel
def stratified(weights: np.ndarray, total: float, uniforms: np.ndarray, out: np.ndarray) -> None:
    """Choose the particles at the positions `(uniforms[i] + i) / m` of the cumulative weights."""
    _clear(out)
    scale, running = len(out) / total, 0.0
    for j in range(_last_positive(weights) if len(out) else 0):
        running += weights[u64(j)]
        stratum = min(int(running * scale), len(out) - 1)
        _mark(out, stratum + (uniforms[u64(stratum)] < running * scale - stratum))
    _spread(out)


@exact_kernel
def multinomial(weights: np.ndarray, total: float, uniforms: np.ndarray, out: np.ndarray) -> None:
    """Choose the particles at the positions `uniforms[i]` of the cumulative weights, which may come in any order.

    A guide table (Chen and Asau) starts each search within a step or two of its end.
    """
    if len(out) == 0:
        return
    last = _last_positive(weights)
    guide, ends = np.zeros(min(len(out), last + 1), np.int32), np.empty(last + 1)
    scale, running = len(guide) / total, 0.0
    for j in range(last):
        running += weights[u64(j)]
        ends[u64(j)] = running * scale
        _mark(guide, int(running * scale) + 1)
    ends[last] = np.inf
    _spread(guide)
    for i in range(len(out)):
        position = uniforms[i] * len(guide)
        found = u64(guide[u64(min(int(position), len(guide) - 1))])
        found += u64(ends[found] <= position)  # Most searches end within two steps, which need no branch.
        found += u64(ends[found] <= position)
        while ends[found] <= position:
            found += u64(1)
        out[i] = found


@exact_kernel
def residual(weights: np.ndarray, total: float, out: np.ndarray, fractions: np.ndarray) -> int:
    """Begin `out` with the whole part of each particle's expected offspring, and return how many those are.

    What is left of each expectation goes to `fractions[n]`, for another scheme to fill the rest of `out` from.
    """
    _clear(out)
    scale, filled = len(out) / total, 0
    for j in range(len(weights)):
        expected = weights[j] * scale
        copies = int(expected * (1 + _MARGIN))
        fractions[j] = max(expected - copies, 0.0)
        filled += copies
        _mark(out, filled)
    _spread(out)
    return filled


@exact_kernel
def cumulate(values: np.ndarray) -> None:
    """Replace values of one sign by their running sums, scaled to end at 1."""
    running = 0.0
    for i in range(len(values)):
        running += values[i]
        values[i] = running
    scale = 1 / running
    for i in range(len(values)):
        values[i] *= scale


@kernel
def stabilise(values: np.ndarray, order: np.ndarray) -> None:
    """Turn any sorting `order` of the values into the stable one. NumPy's unstable sort is several times as fast."""
    tied = False
    for k in range(1, len(order)):
        tied |= values[u64(order[k])] == values[u64(order[k - 1])]
    if not tied:
        return
    run_of, free = np.empty(len(order), np.int64), np.empty(len(order), np.int64)
    run = 0
    for k in range(len(order)):
        run = run if values[order[k]] == values[order[run]] else k
        run_of[order[k]], free[k] = run, k
    for j in range(len(order)):
        order[free[run_of[j]]] = j
        free[run_of[j]] += 1
