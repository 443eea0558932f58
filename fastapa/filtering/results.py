"""What a filter returns."""

import numpy as np

from fastapa.filtering.layout import COUNT, ESS, LOG_LIKELIHOOD, MOMENTS, SURPRISE


class Estimate:
    """Each target's estimate. From `step` its arrays lead with (targets,); from `run`, with (steps, targets).

    Where targets' states differ in size, the shorter ones end in NaN.
    """

    times: np.ndarray | None = None
    """The `times=` that `run` was given."""
    covariance: np.ndarray | None = None
    """(..., state, state), if `run` was asked for it."""
    quantiles: np.ndarray | None = None
    """(..., levels, state), if `run` was asked for them."""

    def __init__(self, table: np.ndarray, ids: tuple[int, ...] | np.ndarray) -> None:
        self._table = table
        self.ids = ids
        """The target of each row."""

    @property
    def mean(self) -> np.ndarray:
        """(..., state)."""
        return self._table[..., MOMENTS : (self._table.shape[-1] + MOMENTS) // 2]

    @property
    def variance(self) -> np.ndarray:
        """(..., state)."""
        return self._table[..., (self._table.shape[-1] + MOMENTS) // 2 :]

    @property
    def counts(self) -> np.ndarray:
        """The number of particles."""
        return self._table[..., COUNT].astype(np.int64)

    @property
    def ess(self) -> np.ndarray:
        """The effective sample size."""
        return self._table[..., ESS]

    @property
    def log_likelihood(self) -> np.ndarray:
        """The log density of this step's observation, given those before. 0 where there was none."""
        return self._table[..., LOG_LIKELIHOOD]

    @property
    def surprise(self) -> np.ndarray:
        """How far `log_likelihood` fell below what is usual for the target. Above 10 is an outlier or a lost track."""
        return self._table[..., SURPRISE]

    def __repr__(self) -> str:
        return f"Estimate(mean={np.array2string(self.mean, precision=4, threshold=24, prefix=' ' * 14)})"
