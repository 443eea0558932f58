import importlib.util
import pickle
import subprocess
import sys

import numpy as np
import pytest

from bench import switching
from tests.backends.weight_cases import WeightCases, every_scheme, sample_weights, seeded

if not importlib.util.find_spec("particles"):  # One that is installed but cannot be imported must fail.
    pytest.skip("particles is not installed", allow_module_level=True)

from particles import resampling as original

from fastapa.backends import particles


class TestWeights(WeightCases):
    def choose(self, scheme, weights):
        return original.resampling(f"fastapa_{scheme}", weights)


@every_scheme
@pytest.mark.parametrize("count", [None, 1, 7, 5003])
def test_the_same_indices_from_the_same_draws(scheme, count):
    for seed, weights in enumerate(sample_weights()):
        ours, theirs = (seeded(getattr(module, scheme), weights, count, seed=seed) for module in (particles, original))
        np.testing.assert_array_equal(ours[0], theirs[0], strict=True)
        assert ours[1] == theirs[1]


@every_scheme
def test_a_whole_program_is_unchanged(scheme):
    assert original.rs_funcs[scheme] is getattr(original, scheme)
    ours, theirs = (switching.with_particles(300, name) for name in (particles.Scheme[scheme.upper()], scheme))
    np.testing.assert_array_equal(ours, theirs)
    assert switching.error_of(ours) < 1


def test_a_scheme_registers_itself_in_a_worker_process():
    worker = (
        "import pickle, sys, particles; print(particles.resampling.resampling(pickle.load(sys.stdin.buffer), [0, 1]))"
    )
    scheme = pickle.dumps(particles.Scheme.SYSTEMATIC)
    assert subprocess.check_output([sys.executable, "-c", worker], input=scheme).strip() == b"[1 1]"
