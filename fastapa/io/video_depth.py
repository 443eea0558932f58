"""One scale to 8 bits for a whole video of deep grey frames, as scientific and thermal cameras make them."""

from collections.abc import Iterable

import numpy as np

DEPTH_SAMPLES = 8
"""How many frames, spread over the video, set the scale."""
_SENSOR_BITS = (8, 10, 12, 14, 16)
_NARROW = 0.25  # Values that span less than this part of the brightest are a narrow band.


class GreyScale:
    """Black is 0, and white the top of the fewest bits that hold the samples, or 1 for floats that it holds.

    Values in a narrow band far from 0 are spread over the middle half of the levels instead.
    """

    def __init__(self, samples: Iterable[np.ndarray]) -> None:
        darkest, brightest, least_span = np.inf, 0.0, 255.0
        for sample in samples:
            sample = np.nan_to_num(sample, posinf=0, neginf=0)
            if min(sample.shape) > 1:  # No lone dead or hot pixel sets the scale.
                corners = np.array([sample[1:, 1:], sample[1:, :-1], sample[:-1, 1:], sample[:-1, :-1]])
            else:
                corners = sample[None]
            darkest = min(darkest, float(corners.max(0).min()))
            brightest = max(brightest, float(corners.min(0).max()))
            least_span = 0 if sample.dtype.kind == "f" else least_span
        span = brightest - darkest
        if 0 < span < _NARROW * brightest:
            self._span = max(2 * span, least_span)
            self._black = max((darkest + brightest - self._span) / 2, 0)
        else:
            whites = [1] * (not least_span) + [2**bits - 1 for bits in _SENSOR_BITS]
            self._black = 0
            self._span = next((white for white in whites if brightest <= white), brightest) if brightest else 2**16 - 1
        self._table = self._levels(np.arange(2**16))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self._table[values] if values.dtype == np.uint16 else self._levels(values)

    def _levels(self, values: np.ndarray) -> np.ndarray:
        return np.rint(np.nan_to_num(((values - float(self._black)) / self._span).clip(0, 1)) * 255).astype(np.uint8)
