import numpy as np
import pytest

from fastapa import simulate, tune
from fastapa.likelihood import Gaussian
from fastapa.motion import RandomWalk
from fastapa.plugin import Rule, kernel
from fastapa.testing import Trial


@kernel
def _tilt(targets, parameters, shares):
    for i in range(shares.size):
        shares[i] = parameters[0] if i % 2 else 1.0


def tilted(ratio=0.1):
    return Rule(_tilt, parameters=ratio)


def alike(scale=1.0):
    """Targets that are all alike, so that the best ratio is 1."""
    model = RandomWalk(2, scale), Gaussian(0.5 * scale)
    return Trial(*simulate(*model, np.zeros((8, 2)), 100, seed=0), *model, sd=scale)


def tuned(rule, trial, truth, **options):
    return tune(rule, lambda made: trial.filter(made, 24), trial.observations, truth, **options)


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize("scale", [1.0, 1e6])
def test_finds_the_known_optimum(recorded, scale):
    trial = alike(scale)
    result = tuned(tilted, trial, None if recorded else trial.truth)
    assert 0.6 < result.parameters["ratio"] < 1.6
    assert result.rule.parameters[0] == result.parameters["ratio"]
    assert result.loss < result.start_loss - 0.05


def test_minimises_a_loss_of_the_users():
    result = tuned(tilted, alike(), None, loss=lambda history: (history.counts[0, 1] - 36) ** 2, repeats=1)
    assert result.parameters["ratio"] == pytest.approx(3, rel=0.1)


def test_is_repeatable_and_skips_unknown_truth():
    trial = alike()
    truth = trial.truth.copy()
    truth[::2] = np.nan
    first, second = (tuned(tilted, trial, truth, repeats=1) for _ in range(2))
    assert first[1:] == second[1:]
    assert first.loss < first.start_loss


def test_stays_in_the_range_that_the_rule_accepts():
    def limited(ratio=0.05):
        if ratio > 0.3:
            raise ValueError("too high")
        return tilted(ratio)

    trial = alike()
    assert 0.2 < tuned(limited, trial, trial.truth).parameters["ratio"] <= 0.3


def test_keeps_the_start_where_nothing_is_gained():
    trial = alike()
    result = tuned(lambda idle=2.0: tilted(1), trial, trial.truth, repeats=1)
    assert (result.parameters, result.loss) == ({"idle": 2.0}, result.start_loss)


def test_takes_a_name_and_the_settings_to_tune():
    trial = alike()
    result = tuned("ess", trial, trial.truth, start={"alpha": 1.0}, repeats=1)
    assert list(result.parameters) == ["alpha"] and result.parameters["alpha"] < 1


def test_mistakes_are_explained():
    trial = alike()
    with pytest.raises(ValueError, match="no setting"):
        tuned("equal", trial, None)
    with pytest.raises(ValueError, match="truth must have the estimates' shape"):
        tuned("ess", trial, trial.truth[1:])
    with pytest.raises(ValueError, match="nothing to tune to"):
        tuned("ess", trial, np.nan * trial.truth)
    with pytest.raises(ValueError, match="must be a finite number"):
        tuned("ess", trial, None, loss=lambda history: np.nan)
    with pytest.raises(TypeError, match="as a name, or as a factory"):
        tuned(tilted(), trial, None)
    with pytest.raises(TypeError, match="must pass the rule"):
        tune("ess", lambda rule: trial.filter("equal", 24), trial.observations)
