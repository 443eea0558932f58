"""Rounding shares to whole counts."""

import numpy as np

from fastapa.kernels.jit import lean_kernel


@lean_kernel
def round_shares(shares: np.ndarray, budget: int, least: int, counts: np.ndarray) -> int:
    """Write `counts[n]` that sum to `budget`, are at least `least`, and otherwise follow `shares[n]` to within 1.

    Shares that are all 0 count as equal. Returns the index of a share that is negative or not finite, else -1.
    """
    n, top = shares.size, 0.0
    for i in range(n):
        if not 0 <= shares[i] < np.inf:
            return i
        top = max(top, shares[i])
    for i in range(n):
        shares[i] = shares[i] / top if top > 1e-300 else 1.0
    # Those below the floor are held at it, which leaves less for the rest, and may sink more of them.
    scale, held = np.inf, -1
    while True:
        free, sunk = 0.0, 0
        for i in range(n):
            if shares[i] * scale > least:
                free += shares[i]
            else:
                sunk += 1
        if sunk <= held or sunk == n:
            break
        scale, held = (budget - least * sunk) / free, sunk
    spare, edge, given = budget - least * n, 0.5, 0
    for i in range(n):
        edge += max(shares[i] * scale - least, 0.0)
        reached = min(int(edge), spare) if i < n - 1 else spare
        counts[i], given = least + reached - given, reached
    return -1
