import math

import numpy as np
import pytest

from fastapa.plugin import Rule
from fastapa.testing import Trial, compare_rules, score_table
from fastapa.testing.comparison import particles_for
from fastapa.testing.scenes import errors, scene, trial


def test_the_count_for_a_loss_is_exact_on_a_power_law():
    counts = np.array([16, 32, 64, 128])
    assert particles_for(1 / 45, counts, 1 / counts) == pytest.approx(45)
    assert particles_for(0, counts, 1 / counts) == pytest.approx(128)
    assert particles_for(1, counts, 1 / counts) == pytest.approx(16)


def test_scores_are_those_of_plain_runs():
    equal, ess = compare_rules(["ess"], ["burst"], [32], seeds=[3, 4, 5, 6])
    trials = {seed: trial("burst", seed) for seed in (3, 4, 5, 6)}
    plain = [errors(t.truth, t.filter("ess", 32, seed).run(t.observations).mean) for seed, t in trials.items()]
    assert (ess.lost, ess.error) == pytest.approx(np.mean(plain, axis=0))
    assert equal.saving == pytest.approx(1)
    assert 0 < ess.seconds < math.inf


def test_a_rule_that_wastes_half_of_the_budget_saves_a_half():
    def with_decoys(seed):
        truth, seen = scene("burst", seed, targets=64)
        truth[:, 32:] = seen[:, 32:] = 0
        return Trial(truth, seen)

    def share(targets, parameters, shares):
        shares[:32], shares[32:] = 1, 3

    _, wasteful = compare_rules({"wasteful": Rule(share)}, {"decoys": with_decoys}, seeds=6)
    assert wasteful.saving == pytest.approx(0.5, rel=0.2)
    assert wasteful.saving_range[0] < wasteful.saving < wasteful.saving_range[1] < 1


def test_a_saving_beyond_the_first_counts_is_followed_up():
    def one_hard(seed):
        truth, seen = scene("burst", seed, targets=32)
        truth[:, 4:] = seen[:, 4:] = 0
        return Trial(truth, seen)

    def share(targets, parameters, shares):
        shares[:4], shares[4:] = 7, 1

    _, wise = compare_rules({"wise": Rule(share)}, {"few hard": one_hard}, seeds=12)
    assert wise.saving == pytest.approx(4, rel=0.3)
    scores = compare_rules({"wise": Rule(share)}, {"few hard": one_hard}, seeds=6, most_saving=2)
    assert "≥128, ≥2.00×" in score_table(scores)


def test_no_saving_is_claimed_where_nothing_is_lost():
    scores = compare_rules("ess", "calm", [1024], seeds=4)
    assert all(math.isnan(score.saving) for score in scores)
    assert score_table(scores).count("too few lost to tell") == 2


def test_processes_give_the_same_scores():
    alone, shared = (compare_rules(["kld"], ["burst"], seeds=2, workers=workers) for workers in (1, 2))
    assert [score[:5] for score in alone] == [score[:5] for score in shared]
