import numpy as np
import pytest
from click.testing import CliRunner
from scipy import linalg

from bench.paper import capacity, experiments
from bench.paper.__main__ import main


def test_the_oscillator_is_the_exact_one():
    exact = linalg.expm(0.05 * np.array([[0, 1], [-((2 * np.pi) ** 2), 0]]))
    np.testing.assert_allclose(experiments.OSCILLATING, exact)


def test_every_filter_starts_at_rest_on_its_target():
    unseen = np.full((2, 2, 1), np.nan)
    for model in experiments.CASES.values():
        history = experiments.track(unseen, [experiments.TRUE[0], model], 20_000, "equal", 0)
        np.testing.assert_allclose(history.mean[..., 0], [[0, 1], [0, 1]], atol=0.08)


def test_the_crowd_that_is_held_is_where_the_loss_crosses_the_limit():
    lost = capacity.HELD * capacity.CROWDS / np.array([[20], [50]])  # Two agilities, of which the second is better.
    assert capacity.held(lost[None]) == pytest.approx(50, rel=0.01)
    assert capacity.held(np.ones_like(lost)[None]) == 0


def test_one_command_makes_every_table_and_figure(tmp_path, monkeypatch):
    monkeypatch.setattr(capacity, "STEPS", 5)
    monkeypatch.setattr(capacity, "CROWDS", np.array([16, 32]))
    result = CliRunner().invoke(main, ["--trials", "30", "--seeds", "1", "--workers", "1", "-o", tmp_path])
    assert result.exit_code == 0, result.exception
    assert "| target 2, in the paper | 1.46 | 1.20 | 1.01 | 0.935 | 4.45 | 0.975 |" in result.stdout
    assert {path.stem for path in tmp_path.iterdir()} == {f"paper-{name}" for name in (1, 2, 4, 5, "capacity")}
