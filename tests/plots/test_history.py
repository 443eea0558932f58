import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.collections import EllipseCollection

from fastapa import ParticleFilter
from fastapa.motion import RandomWalk
from fastapa.plots import plot_shares, plot_tracks
from fastapa.testing.scenes import Trial, scene

AWKWARD = ["$5 and $6", r"$\frac$", "_first", "<b>&"]


def history_of(targets, steps=20, **options):
    trial = Trial(*scene("burst", 0, targets, steps))
    return trial.filter("ess", 100).run(trial.observations, **options), trial


def texts(figure):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(buffer := io.BytesIO(), format="svg")
    return {element.text for element in ElementTree.fromstring(buffer.getvalue()).iter()}


def test_tracks_show_the_means_their_bands_and_the_data():
    history, trial = history_of(1, times=np.arange(20) / 2)
    _, panel, plane = plot_tracks(history, trial.observations, trial.truth).axes
    for line, values in zip(panel.lines, (trial.observations, trial.truth, history.mean), strict=True):
        np.testing.assert_array_equal(line.get_xydata(), np.column_stack([history.times, values[:, 0, 1]]))
    band = panel.collections[0].get_paths()[0].vertices
    mean, sd = history.mean[6, 0, 1], np.sqrt(history.variance[6, 0, 1])
    assert sorted(band[band[:, 0] == 3, 1]) == pytest.approx([mean - 2 * sd, mean + 2 * sd])
    np.testing.assert_array_equal(plane.lines[2].get_xydata(), history.mean[:, 0, :2])


def test_ellipses_follow_the_covariance():
    tracking = ParticleFilter("random-walk", "gaussian", 50_000, seed=0)
    tracking.add([0, 0], covariance=[[5, -4], [-4, 5]])
    plane = plot_tracks(tracking.run(np.full((1, 1, 2), np.nan), covariance=True)).axes[-1]
    (ellipses,) = (each for each in plane.collections if isinstance(each, EllipseCollection))
    assert [*ellipses.get_widths(), *ellipses.get_heights(), *ellipses.get_angles()] == pytest.approx(
        [12, 4, -45], 0.03
    )


def test_shares_are_counts_over_the_budget():
    history, _ = history_of(3)
    lines = plot_shares(history, targets=[2, 0]).axes[0].lines
    np.testing.assert_allclose([line.get_ydata() for line in lines[:2]], history.counts.T[[2, 0]] / 300)


def test_many_targets_become_a_map_and_a_stated_selection():
    history, _ = history_of(40)
    np.testing.assert_allclose(2 ** plot_shares(history).axes[0].collections[0].get_array(), history.counts.T / 100)
    assert plot_tracks(history).legends[0].get_title().get_text() == "10 of 40 targets"


def test_a_long_table_with_dates_in_any_order():
    tracking = ParticleFilter(RandomWalk(1, 0.01), "gaussian", 200, seed=0)
    ids = [tracking.add([0], sd=1), tracking.add([5], sd=1)] * 2
    times, seen = np.datetime64("2020-01-01") + np.array([3, 2, 1, 0]), [[0.0], [5], [1], [6]]
    history = tracking.run(seen, times, ids=ids)
    figure = plot_tracks(history, seen, labels={1: "second"})
    np.testing.assert_array_equal(figure.axes[0].lines[3].get_ydata(), history.mean[[3, 1], 0])
    assert {"target 0", "second"} <= texts(figure)
    assert "an equal split" in texts(plot_shares(history))


@pytest.mark.parametrize(("plot", "targets"), [(plot_tracks, 4), (plot_shares, 4), (plot_shares, 12)])
def test_labels_stay_text(plot, targets):
    assert set(AWKWARD) <= texts(plot(history_of(targets)[0], labels=AWKWARD * (targets // 4)))


def test_names_stay_text():
    assert set(AWKWARD) <= texts(plot_tracks(history_of(1)[0], names=AWKWARD))


def test_mistakes_are_explained():
    history, trial = history_of(3)
    for message, options in {
        "3 targets, but 1 labels": {"labels": ["a"]},
        "some of the history's ids": {"targets": [7]},
        "truth must have the history's shape": {"truth": trial.truth[1:]},
    }.items():
        with pytest.raises(ValueError, match=message):
            plot_tracks(history, **options)
    with pytest.raises(ValueError, match="the history that `run` returns"):
        plot_shares(trial.filter("equal", 10).step(trial.observations[0]))
