"""What the analysis of one image leaves: enough for its map, its fixations and its boxes."""

import numbers

import numpy as np

from fastapa.attention import search, selection
from fastapa.attention.gains import Gains
from fastapa.attention.grid import Grid, Shape
from fastapa.attention.models import STANDARD_SIDE, Model

MOST_FIXATIONS = 100_000
FLAT = 2e-3
"""A map that varies by less has only rounding in it."""
_FAINTEST = -60.0  # Log odds.


class Attention:
    """What `attend` made of one image. The map and the fixations come from it with no second analysis."""

    cells: np.ndarray
    """The map at the model's own resolution, from 0 to 1."""

    def __init__(self, grid: Grid, shape: Shape, threads: int) -> None:
        self.grid, self.shape, self._threads = grid, shape, threads

    def map(self) -> np.ndarray:
        """The saliency map: float32 (height, width), from 0 to 1."""
        return self.grid.to_pixels(self.cells, self.shape, self._threads)

    def fixations(self, count: int = 5) -> np.ndarray:
        """The x and y of the pixels that are fixated in turn: integers (count, 2)."""
        if not isinstance(count, numbers.Integral) or not 0 <= count <= MOST_FIXATIONS:
            raise ValueError(f"count must be a whole number from 0 to {MOST_FIXATIONS:,}; got {count!r}")
        points = selection.centres_of(self._scan_path(int(count)), self.cells, self.grid, self.shape)
        return points.clip(0, (self.shape[1] - 1, self.shape[0] - 1)).astype(np.int64)

    def boxes(self, least: float = 0.5) -> tuple[np.ndarray, np.ndarray]:
        """What `find` returns."""
        raise ValueError("to find boxes, give gains that were learnt by the discriminative method")

    def _scan_path(self, count: int) -> np.ndarray:
        raise NotImplementedError


class Salience(Attention):
    """From a model, with or without the published gains. The peak is 1, unless the image is flat."""

    def __init__(self, cells: np.ndarray, model: Model, grid: Grid, shape: Shape, threads: int) -> None:
        super().__init__(grid, shape, threads)
        peak = cells.max()
        self.cells, self._model = (cells / peak if peak > FLAT else np.zeros_like(cells)), model

    def _scan_path(self, count: int) -> np.ndarray:
        radius = self._model.focus * STANDARD_SIDE / 2**self._model.level
        return selection.scan_path(self.cells, np.full(self.cells.shape, radius), count, self._model.peaks_only)


class Evidence(Attention):
    """From discriminative gains. Scores are on one scale for all images."""

    def __init__(self, odds: np.ndarray, sizes: np.ndarray, gains: Gains, grid: Grid, shape: Shape, threads: int):
        super().__init__(grid, shape, threads)
        assert gains.layout
        self.odds, self._sizes, self._gains, self._layout = odds, sizes, gains, gains.layout
        self.cells = _as_scores(odds - np.float32(gains.threshold))
        self.cells -= self.cells.min() if np.ptp(odds) > FLAT else self.cells

    def _scan_path(self, count: int) -> np.ndarray:
        return selection.scan_path(self.cells, selection.target_radii(self._layout, self._sizes), count, True)

    def boxes(self, least: float = 0.5) -> tuple[np.ndarray, np.ndarray]:
        if not 0 < least < 1:
            raise ValueError(f"least must be between 0 and 1; got {least!r}")
        boxes, odds = self.peaks_above(self._gains.threshold + _as_odds(least))
        return boxes, _as_scores(odds.astype(np.float64) - self._gains.threshold)

    def peaks_above(self, odds: float) -> tuple[np.ndarray, np.ndarray]:
        """The boxes of the peaks above these log odds, and above those of a flat image, with their own."""
        least = max(odds, search.blank_odds(self._gains.size_gains) + FLAT)
        return selection.boxes_above(least, self.odds, self._sizes, self._layout, self.grid, self.shape)


def _as_scores(odds: np.ndarray) -> np.ndarray:
    """0.5 at even odds. It nears 1 more slowly than a probability, whose best values would all round to 1."""
    faint = np.exp(np.maximum(-np.abs(odds), _FAINTEST))
    # This is `log1p(faint)`, which NumPy vectorises on few processors. The last term makes up for the rounding.
    rounded = 1 + faint
    nats = np.maximum(odds, 0) + (np.log(rounded) + (faint - (rounded - 1)) / rounded)
    return nats / (odds.dtype.type(np.log(2)) + nats)


def _as_odds(score: float) -> float:
    nats = np.log(2) * score / (1 - score)
    return float(nats + np.log(-np.expm1(-nats)))
