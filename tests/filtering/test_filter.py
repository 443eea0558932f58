"""What `ParticleFilter` promises beside its numbers: one seed, one budget, clear errors, and nothing half done."""

import datetime
import multiprocessing
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastapa import ParticleFilter
from fastapa.likelihood import Gaussian, RangeBearing
from fastapa.motion import ConstantVelocity, LinearGaussian, RandomWalk
from fastapa.plugin import Likelihood, Motion
from tests.filters import START, assert_identical, both_rules, planar, scene

seeded = settings(max_examples=25)
SEEN = scene()


@both_rules
def test_one_seed_gives_one_result_however_it_is_run(rule):
    np.random.seed(0)
    seen, times = scene(8), np.arange(20) ** 2 / 16
    seen[3:9, 2] = seen[5, :, 0] = np.nan
    one, two, stepped, split, long = (planar(8, 40_000, threads=count, **rule) for count in (1, 2, 2, 1, 2))
    whole = one.run(seen, times)
    assert_identical(two.run(seen, times), whole=whole)
    assert_identical(*map(stepped.step, seen, np.diff(times, prepend=0), strict=True), whole=whole)
    assert_identical(split.run(seen[:7], times[:7]), split.run(seen[7:], times[7:], covariance=True), whole=whole)
    assert_identical(long.run(seen.reshape(-1, 2), times.repeat(8), ids=np.tile(long.ids, 20)), whole=whole)
    assert np.random.random() == np.random.RandomState(0).random()


def test_seeds_and_targets_draw_differently_and_a_chosen_seed_can_be_read():
    unseeded = planar(seed=None)
    assert_identical(planar(seed=unseeded.seed).run(SEEN), whole=unseeded.run(SEEN))
    means = [planar(seed=seed).run(SEEN[:, [0, 0, 0]]).mean[-1, :, 0] for seed in (0, 1, 2**64 - 1, None)]
    assert len(np.unique(means)) == 12


@both_rules
def test_looking_changes_nothing(rule):
    pf, parts = planar(**rule), []
    for observation in SEEN:
        pf.predict(3.0, steps=2), pf.covariance(0), pf.quantiles(1, [0.5]), pf.particles(2)[0].fill(np.nan)
        parts.append(pf.step(observation))
    assert_identical(*parts, whole=planar(**rule).run(SEEN))


@both_rules
def test_smoothing_leaves_the_filter_where_filtering_would(rule):
    pf = planar(**rule)
    pf.run(SEEN[:10], smooth=True)
    np.testing.assert_array_equal(pf.run(SEEN[10:]).mean, planar(**rule).run(SEEN).mean[10:])


@pytest.mark.parametrize("rule", [{}, {"allocation": "equal"}, {"allocation": "variance"}])
@seeded
@given(st.lists(st.floats(0.01, 100), min_size=1, max_size=6), st.integers(200, 999), st.integers(0, 999))
def test_the_likelihood_is_never_asked_more_than_the_budget(rule, priorities, budget, seed):
    asked = Counter()

    def counted(states, observation, step, parameters, out):
        asked[step.time] += len(out)
        out[:] = -((states[0] - observation[0]) ** 2) / 2

    pf = ParticleFilter(RandomWalk(1), Likelihood(counted), budget, seed=seed, **rule)
    for priority in priorities:
        pf.add(0, sd=1, priority=priority)
    history = pf.run(np.random.default_rng(seed).standard_cauchy((10, len(priorities))))
    assert list(asked.values()) == history.counts.sum(1).tolist() and history.counts.min() > 0
    assert 0 < max(asked.values()) <= budget
    assert ((history.ess >= 1 - 1e-6) & (history.ess <= history.counts * (1 + 1e-6))).all()


@both_rules
def test_a_small_budget_names_the_least_that_works(rule):
    with pytest.raises(ValueError, match=r"too small for 3 targets; the least is \d+") as caught:
        planar(3, 2, **rule).run(SEEN)
    least = int(str(caught.value).split()[-1])
    assert np.isfinite(planar(3, least, **rule).run(SEEN).mean).all()
    with pytest.raises(ValueError, match="too small"):
        planar(3, least - 1, **rule).run(SEEN)


WHOLE = SEEN.round()
HOLED = np.where(WHOLE % 5 == 0, np.nan, WHOLE)


@pytest.mark.parametrize(
    "observations",
    [
        HOLED.tolist(),
        np.where(np.isnan(HOLED), None, HOLED).tolist(),
        np.ma.masked_where(WHOLE % 5 == 0, WHOLE.astype(int)),
        list(np.ma.masked_where(WHOLE % 5 == 0, WHOLE)),
        HOLED.astype(np.float32),
        HOLED.astype(">f8"),
        np.asfortranarray(HOLED),
        HOLED.repeat(2, 0)[::2],
        np.broadcast_to(HOLED, HOLED.shape),
    ],
    ids=["list", "None", "masked", "masked rows", "float32", "big-endian", "Fortran", "strided", "read-only"],
)
def test_any_kind_of_array(observations):
    assert_identical(planar().run(observations), whole=planar().run(HOLED))


@pytest.mark.parametrize("kind", ["float64", "Float64"])
def test_a_data_frame_with_missing_values(kind):
    frame = pd.DataFrame(HOLED[:, 0]).astype(kind)
    assert_identical(planar(1).run(frame), whole=planar(1).run(HOLED[:, :1]))


SECONDS = np.arange(20) ** 2 // 9
DATES = np.datetime64("2024-03-31T00:59:50") + SECONDS


@pytest.mark.parametrize(
    "times",
    [
        DATES,
        DATES.astype("M8[ns]"),
        DATES - DATES[0],
        DATES.tolist(),
        (DATES - DATES[0]).tolist(),
        pd.Series(DATES),
        pd.Series(DATES).dt.tz_localize("UTC").dt.tz_convert(datetime.timezone(datetime.timedelta(hours=2))),
    ],
    ids=["dates", "nanoseconds", "durations", "datetime", "timedelta", "series", "zoned"],
)
def test_dates_count_as_seconds(times):
    assert_identical(planar().run(SEEN, times), whole=planar().run(SEEN, SECONDS))


@pytest.mark.parametrize("dt", [np.timedelta64(500, "ms"), datetime.timedelta(seconds=0.5)])
def test_an_interval_may_be_a_duration(dt):
    whole, pf = planar().run(SEEN, dt=0.5), planar()
    assert_identical(planar().run(SEEN, dt=dt), whole=whole)
    assert_identical(*(pf.step(observation, dt) for observation in SEEN), whole=whole)


def test_nothing_to_do():
    assert planar().run(np.empty((0, 3, 2)), smooth=True).mean.shape == (0, 3, 4)
    assert planar().run(np.empty((0, 2)), [], ids=[]).mean.shape == (0, 4)
    assert len(planar(0).step([]).mean) == 0 and planar(0).run(np.empty((5, 0, 2))).ess.shape == (5, 0)


def test_results_are_not_overwritten_by_later_steps():
    pf = planar()
    first = pf.step(SEEN[0])
    pf.run(SEEN[1:])
    assert_identical(first, whole=planar().run(SEEN[:1]))


def _with(index, value):
    seen = SEEN.copy()
    seen[index] = value
    return seen


MISTAKES = {
    "target 1 at step 7: the observation is infinite": lambda pf: pf.run(_with((7, 1, 0), np.inf)),
    r"shape \(steps, 3 targets, coordinates\); got \(3, 20, 2\)": lambda pf: pf.run(SEEN.swapaxes(0, 1)),
    r"shape \(3 targets, coordinates\); got \(2, 2\)": lambda pf: pf.step(SEEN[0, :2]),
    "the control has 3 values, and its motion model takes 2": lambda pf: pf.step(SEEN[0], control=[1, 2, 3]),
    "the control has 1 values": lambda pf: pf.step(SEEN[0], control=[1]),
    "5 coordinates": lambda pf: pf.step(np.ones((3, 5))),
    "must be an array of real numbers": lambda pf: pf.step([["a", "b"]] * 3),
    "real numbers": lambda pf: pf.step(SEEN[0] + 1j),
    "at step 11: time must be finite and must not run backwards": lambda pf: pf.run(SEEN, -abs(np.arange(20) - 10)),
    "backwards": lambda pf: pf.step(SEEN[0], dt=-1),
    "dt must be finite": lambda pf: pf.step(SEEN[0], dt=np.nan),
    "times must be finite": lambda pf: pf.run(SEEN, np.where(SECONDS == 9, np.datetime64("NaT", "s"), DATES)),
    r"times must .* shape \(20,\)": lambda pf: pf.run(SEEN, np.arange(19)),
    "times or dt": lambda pf: pf.run(SEEN, np.arange(20), dt=1),
    r"controls must .* \(20, inputs\)": lambda pf: pf.run(SEEN, controls=np.ones((19, 2))),
    r"controls must .*; got \(19,\)": lambda pf: pf.run(SEEN, controls=np.ones(19)),
    r"sd must .*; got shape \(2, 2\)": lambda pf: pf.add(START, np.eye(2)),
    "no target 7": lambda pf: pf.run(SEEN[0], ids=[0, 7, 1]),
    "no target 9": lambda pf: pf.remove(9),
    "no target -1": lambda pf: pf.particles(-1),
    "ids that `add` returned": lambda pf: pf.run(SEEN[0], ids=["a", "b", "c"]),
    "only once": lambda pf: pf.step(SEEN[0], ids=[0, 1, 1]),
    "smooth must be": lambda pf: pf.run(SEEN, smooth=-1),
    "from 0 to 1": lambda pf: pf.run(SEEN, quantiles=[5, 95]),
    "steps must be": lambda pf: pf.predict(steps=0),
    "has 4 components": lambda pf: pf.add([0, 0], sd=1),
    "state must be finite": lambda pf: pf.add([0, 0, np.nan, 0]),
    "sd must be finite and at least 0": lambda pf: pf.reset(0, START, sd=-1),
    "sd must be one number, or 4": lambda pf: pf.add(START, sd=[1, 1]),
    "an sd or a covariance": lambda pf: pf.add(START, sd=1, covariance=np.eye(4)),
    "positive semi-definite": lambda pf: pf.add(START, covariance=-np.eye(4)),
    "not all 0": lambda pf: pf.add([START, START], weights=[0, 0]),
    "priority must be": lambda pf: pf.add(START, priority=0),
    "reads 2 components": lambda pf: pf.add(0, motion=RandomWalk(1), likelihood=RangeBearing()),
    "choose from .*random-walk": lambda pf: pf.add(START, motion="walk"),
    "budget must be": lambda pf: setattr(pf, "budget", 10**12),
    "seed must be": lambda pf: setattr(pf, "seed", -1),
    "threads must be": lambda pf: planar(threads=0),
    "resample_below is a share": lambda pf: planar(resample_below=50),
    "no allocation rule named 'best'": lambda pf: planar(allocation="best"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named_and_changes_nothing(message):
    pf = planar()
    with pytest.raises(ValueError, match=message):
        MISTAKES[message](pf)
    assert_identical(pf.run(SEEN), whole=planar().run(SEEN))


def test_a_model_with_no_dt_refuses_uneven_steps():
    assert len(planar(motion=LinearGaussian(np.eye(4))).run(SEEN, 1.7e9 + np.arange(20) / 10).mean) == 20
    with pytest.raises(ValueError, match="needs even steps"):
        planar(motion=LinearGaussian(np.eye(4))).run(SEEN, np.arange(20) ** 2)


@both_rules
@pytest.mark.parametrize(
    ("part", "fault", "error", "message"),
    [
        ("out", np.nan, ValueError, "target 2 at step 17: the likelihood returned NaN"),
        ("out", np.inf, ValueError, "target 2 at step 17: the likelihood returned"),
        ("states", np.nan, ValueError, "target 2 at step 17: the motion model made"),
        ("raise", None, ZeroDivisionError, "division"),
    ],
)
def test_a_model_that_fails_loses_nothing(rule, part, fault, error, message):
    broken, motion, sensor = [True], ConstantVelocity(2, 0.3), Gaussian(1.0)

    def move(states, noise, step, parameters):
        motion.function(states, noise, step, motion.parameters)
        if broken and (step.target, step.time, part) == (2, 17, "states"):
            states[3, -1] = fault

    def weigh(states, observation, step, parameters, out):
        sensor.function(states, observation, step, sensor.parameters, out)
        if broken and (step.target, step.time) == (2, 17) and part != "states":
            out[-1] = 1 / 0 if part == "raise" else fault

    models = {"motion": Motion(move, size=4, noises=4, dims=2), "likelihood": Likelihood(weigh)}
    pf = planar(**models, **rule)
    with pytest.raises(error, match=message):
        pf.run(SEEN)
    parts = [pf.step(observation) for observation in SEEN[:17]]
    with pytest.raises(error, match=message):
        pf.step(SEEN[17])
    broken.clear()
    assert_identical(*parts, pf.run(SEEN[17:]), whole=planar(**models, **rule).run(SEEN))


def threaded(seed):
    return planar(4, 20_000, seed=seed, threads=2).run(scene(4))


def test_filters_in_several_python_threads():
    with ThreadPoolExecutor(4) as pool:
        for seed, history in enumerate(list(pool.map(threaded, range(8)))):
            assert_identical(history, whole=threaded(seed))


def test_one_filter_shared_by_python_threads():
    shared, alone = planar(), planar()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(shared.step, [SEEN[0]] * 200))
    alone.run([SEEN[0]] * 200)
    assert_identical(shared.run(SEEN), whole=alone.run(SEEN))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_after_threads_were_used():
    whole = threaded(0)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_identical(pool.apply_async(threaded, [0]).get(120), whole=whole)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_long_run_and_undoes_it(threads):
    pf, other = (planar(3, 300_000, threads=threads) for _ in range(2))
    pf.step(SEEN[0]), other.step(SEEN[0])
    timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            pf.run(np.zeros((100_000, 3, 2)))  # Minutes of work. Were it finished, it would not be undone.
    finally:
        timer.cancel()
    assert_identical(pf.run(SEEN[1:4]), whole=other.run(SEEN[1:4]))
