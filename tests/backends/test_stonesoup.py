import numpy as np
import pytest
from stonesoup.resampler import particle as original
from stonesoup.types.array import StateVectors
from stonesoup.types.particle import Particle
from stonesoup.types.state import ParticleState

from bench import switching
from fastapa.backends import stonesoup
from tests.backends.weight_cases import WeightCases, every_scheme, sample_weights, seeded

pytestmark = pytest.mark.filterwarnings("ignore:divide by zero")


def numbered(weights):
    return ParticleState(StateVectors([np.arange(len(weights))]), log_weight=np.log(np.asarray(weights, float)))


class TestWeights(WeightCases):
    def choose(self, scheme, weights):
        resampler = getattr(stonesoup, f"{scheme.title()}Resampler")()
        return np.asarray(resampler.resample(numbered(weights)).state_vector, int)[0]

    @every_scheme
    @pytest.mark.parametrize(("value", "message"), [(np.nan, "1 is NaN"), (np.inf, "1 is infinite"), (0, "all zero")])
    def test_bad_weights_are_named(self, scheme, value, message):
        super().test_bad_weights_are_named(scheme, value, message)  # A log weight is never a negative weight.


@pytest.mark.parametrize(
    ("name", "settings", "count"),
    [(name, {}, count) for name in ("Systematic", "Stratified", "Multinomial", "ESS") for count in (None, 7, 3001)]
    + [("Residual", {"residual_method": method}, None) for method in original.ResidualMethod],
)
def test_the_same_particles_from_the_same_draws(name, settings, count):
    for seed, weights in enumerate(sample_weights()):
        (ours, after_ours), (theirs, after_theirs) = (
            seeded(getattr(module, f"{name}Resampler")(**settings).resample, numbered(weights), count, seed=seed)
            for module in (stonesoup, original)
        )
        np.testing.assert_array_equal(ours.state_vector, theirs.state_vector)
        np.testing.assert_array_equal(ours.log_weight, theirs.log_weight)
        assert after_ours == after_theirs


def test_a_list_of_particles():
    particles = [Particle([[value]], weight) for value, weight in [(5, 0.0), (7, 1.0)]]
    assert stonesoup.SystematicResampler().resample(particles).state_vector.tolist() == [[7, 7]]


def test_a_whole_program_is_unchanged():
    ours, theirs = (switching.with_stonesoup(300, module.ESSResampler()) for module in (stonesoup, original))
    np.testing.assert_array_equal(ours, theirs)
    assert switching.error_of(ours) < 1
