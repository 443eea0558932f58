"""Checkpoints that releases wrote. These files are never written again: a new format needs a migration."""

from pathlib import Path

import numpy as np
import pytest

from fastapa import ParticleFilter

STORED = Path(__file__).parents[1] / "stored"


def test_version_1_opens_whole():
    """It has two targets after five steps, one with models of its own, a gap in the ids, and a third at its prior."""
    with np.load(STORED / "filter-1.npz") as raw:
        states, weights, counts = raw["states"], raw["weights"], raw["count"]
    pf = ParticleFilter.load(STORED / "filter-1.npz")
    assert (pf.ids, pf.budget, pf.seed) == ([0, 2, 3], 384, 7)
    first, chances = pf.particles(0)
    assert (first.T.ravel() == states[: first.size]).all()
    assert chances == pytest.approx(weights[: counts[0]] / weights[: counts[0]].sum())
    estimate = pf.step([[5, 0], [9, 9], [-20, 20]])
    assert estimate.mean[:, :2] == pytest.approx(np.array([[5, 0], [9, 9], [-20, 20]]), abs=0.6)
    assert estimate.mean[0, 2:] == pytest.approx([1, 0], abs=0.4)
    assert estimate.counts == pytest.approx([96, 192, 96], abs=16)
    assert pf.add([0, 0, 0, 0]) == 4
