"""Resampling schemes for `particles`: the same indices under the same `np.random.seed`.

Importing this module registers them beside the library's own, for `particles.SMC(resampling=Scheme.SYSTEMATIC)`.
"""

import enum

import numpy as np
from numpy.typing import ArrayLike
from particles.resampling import rs_funcs

from fastapa.filtering import resampling
from fastapa.kernels.resampling import cumulate

__all__ = ["Scheme", "multinomial", "residual", "stratified", "systematic"]


class Scheme(enum.StrEnum):
    """The registered names. Unlike plain strings, these also register the schemes in `multiSMC`'s worker processes."""

    SYSTEMATIC = "fastapa_systematic"
    STRATIFIED = "fastapa_stratified"
    MULTINOMIAL = "fastapa_multinomial"
    RESIDUAL = "fastapa_residual"


def _ascending_uniforms(count: int) -> np.ndarray:
    """Sorted uniform numbers, from exponential spacings."""
    spacings = np.random.random(count + 1)
    cumulate(np.log(spacings, spacings))
    return spacings[:-1]


def systematic(W: ArrayLike, M: int | None = None) -> np.ndarray:
    """`M` int64 indices from evenly spaced positions."""
    return resampling.systematic(W, M, np.random.random)


def stratified(W: ArrayLike, M: int | None = None) -> np.ndarray:
    """`M` int64 indices from one position in each stratum."""
    return resampling.stratified(W, M, np.random.random)


def multinomial(W: ArrayLike, M: int | None = None) -> np.ndarray:
    """`M` int64 indices, independent and then sorted."""
    return resampling.multinomial(W, M, _ascending_uniforms)


def residual(W: ArrayLike, M: int | None = None) -> np.ndarray:
    """`M` int64 indices: the whole offspring, then multinomial ones."""
    return resampling.residual(W, M, _ascending_uniforms)


# The library's decorator fills this same table, but by a function's own name, which would replace its schemes.
rs_funcs.update(zip(Scheme, (systematic, stratified, multinomial, residual), strict=True))
