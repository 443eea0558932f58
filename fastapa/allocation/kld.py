"""KLD sampling (Fox, 2003), scaled to a budget."""

import numbers
from statistics import NormalDist

import numpy as np

from fastapa.allocation.blending import blend, checked_alpha
from fastapa.kernels.jit import kernel, lean_kernel
from fastapa.plugin import Rule, Targets

_ALPHA, _QUANTILE, _DIMS, _CELL, _BINS = range(5)
_MOST_RATIO = 32.0  # How many times more bins than the typical target's a cloud may count for.
_FARTHEST_BIN = 2.0**62
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@lean_kernel
def particles_needed(bins: float, epsilon: float, quantile: float) -> float:
    """Fox's count, which keeps the divergence over so many `bins` under `epsilon`. `quantile` is the normal 1 - δ."""
    freedom = max(bins - 1, 1.0)
    spread = 2 / (9 * freedom)
    return freedom / (2 * epsilon) * (1 - spread + np.sqrt(spread) * quantile) ** 3


@kernel
def _occupied(states: np.ndarray, weights: np.ndarray, parameters: np.ndarray, out: np.ndarray) -> None:
    """The number of bins that hold a particle. With no fixed cell, their volume, on a grid of one deviation.

    As in Fox's method, the particles count as they were drawn, whatever their weights.
    """
    count, cell, volume, places = states.shape[1], parameters[_CELL], 1.0, 2
    while places < 2 * count:
        places *= 2
    work = np.zeros(count + places, np.uint64)
    keys, table = work[:count], work[count:]
    for k in range(min(int(parameters[_DIMS]), len(states))):
        origin, side = 0.0, cell
        if not cell:
            first, total, squares = states[k, 0], 0.0, 0.0
            for i in range(count):
                total, squares = total + (states[k, i] - first), squares + (states[k, i] - first) ** 2
            origin, side = first + total / count, np.sqrt(max(squares / count - (total / count) ** 2, 0.0))
            volume *= side if side > 0 else 1.0
        for i in range(count if side > 0 else 0):
            index = min(max(np.floor((states[k, i] - origin) / side), -_FARTHEST_BIN), _FARTHEST_BIN)
            key = (keys[i] + np.uint64(np.int64(index))) * _MIXER
            keys[i] = (key ^ (key >> np.uint64(29))) * _MIXER
    bins = 0
    for i in range(count):
        key, place = keys[i] | np.uint64(1), np.int64(keys[i] >> np.uint64(33)) & (places - 1)
        while table[place] and table[place] != key:
            place = (place + 1) & (places - 1)
        bins += table[place] == 0
        table[place] = key
    out[0] = bins * volume if cell or bins > 1 else 0.0


@lean_kernel
def _kld(targets: Targets, parameters: np.ndarray, shares: np.ndarray) -> None:
    logs, known = 0.0, 0
    for i in range(shares.size):
        if 0 < targets.measure[i] < np.inf:
            logs, known = logs + np.log(targets.measure[i]), known + 1
    typical = np.exp(logs / max(known, 1))
    for i in range(shares.size):
        ratio = min(targets.measure[i] / typical, _MOST_RATIO) if targets.measure[i] > 0 else 1.0
        bins = ratio * (typical if parameters[_CELL] else parameters[_BINS])
        shares[i] = particles_needed(bins, 1.0, parameters[_QUANTILE])  # Scaling to the budget cancels epsilon.
    blend(shares, parameters[_ALPHA])


class KLD(Rule):
    """A part `alpha` of the budget follows the count that KLD sampling asks for, at the confidence 1 - `delta`.

    The grid lies over the first `dims` components. Its `cell` is in their units. By default it has no units: it is
    as fine as makes the typical target's particles occupy `bins` bins.
    """

    def __init__(
        self, alpha: float = 0.5, bins: float = 20.0, delta: float = 0.01, dims: int = 2, cell: float | None = None
    ) -> None:
        if not (2 <= bins <= 1e9 and 1e-12 <= delta <= 0.5):
            raise ValueError(f"bins must be from 2 to 1e9, and delta from 1e-12 to 0.5; got {bins!r} and {delta!r}")
        if not (isinstance(dims, numbers.Integral) and dims > 0 and (cell is None or 0 < cell < np.inf)):
            raise ValueError(f"dims must be a whole number above 0, and cell above 0; got {dims!r} and {cell!r}")
        parameters = [checked_alpha(alpha), NormalDist().inv_cdf(1 - delta), dims, cell or 0.0, bins]
        super().__init__(_kld, parameters=parameters, measure=_occupied)
