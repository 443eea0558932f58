"""A filter that is saved, pickled or copied goes on exactly as the original."""

import copy
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastapa import ParticleFilter
from fastapa.likelihood import LinearSensor, RangeBearing, StudentT
from fastapa.motion import LinearGaussian, Oscillator, RandomWalk
from fastapa.plugin import Motion
from tests.filters import START, assert_identical, both_rules, planar, scene

seeded = settings(max_examples=40)
SEEN = scene()
ACTIONS = {
    "step": lambda pf: pf.step(np.ones((len(pf.ids), 2)), 0.5),
    "step some": lambda pf: pf.step(np.full((len(pf.ids[::2]), 2), 9), 0.5, ids=pf.ids[::2]),
    "miss": lambda pf: pf.step(np.full((len(pf.ids), 2), np.nan), 0.5),
    "add": lambda pf: pf.add(START, sd=2, priority=3, likelihood=StudentT([1, 2], degrees=np.int64(3))),
    "add samples": lambda pf: pf.add(np.eye(2), weights=[1, 2], motion=RandomWalk(2, np.float32(0.1))),
    "add linear": lambda pf: pf.add(
        [1, 1], covariance=np.eye(2), motion=LinearGaussian(np.eye(2)), likelihood=LinearSensor(np.eye(2))
    ),
    "add drawn": lambda pf: pf.add(
        lambda rng, n: rng.normal(size=(n, 4)), motion=Oscillator(2), likelihood=RangeBearing((1, 1))
    ),
    "remove": lambda pf: pf.ids and pf.remove(pf.ids[0]),
    "reset": lambda pf: 1 in pf.ids and pf.reset(1, START, sd=1),
    "budget": lambda pf: setattr(pf, "budget", pf.budget + 77),
}
actions = st.lists(st.sampled_from(list(ACTIONS)), max_size=6)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("saved") / "필터 1.state"


@both_rules
@pytest.mark.parametrize("way", ["file", "pickle", "copy"])
@seeded
@given(actions, actions, st.sampled_from([0, 2**64 - 1]))
def test_a_filter_resumes_after_any_history(path, rule, way, before, after, seed):
    original, untouched = (planar(2, seed=seed, resample_below=0.3, **rule) for _ in range(2))
    for name in before:
        ACTIONS[name](original), ACTIONS[name](untouched)
    if way == "file":
        original.save(path)
        resumed = ParticleFilter.load(path)
    else:
        resumed = pickle.loads(pickle.dumps(original)) if way == "pickle" else copy.deepcopy(original)
    histories = []
    for pf in (untouched, original, resumed):
        for name in [*after, "add"]:
            ACTIONS[name](pf)
        histories.append(pf.run(np.ones((3, len(pf.ids), 2)), dt=0.5))
        assert pf.ids == untouched.ids
        assert_identical(histories[-1], whole=histories[0])


def test_another_process_resumes_in_time(path):
    pf, times = planar(), 1000 + np.arange(20) ** 1.2
    first = pf.run(SEEN[:10], times[:10])
    pf.save(path)
    worker = """if True:
        import fastapa, pickle, sys
        pf, *rest = pickle.load(sys.stdin.buffer)
        pickle.dump([each.run(*rest) for each in (pf, fastapa.ParticleFilter.load(sys.argv[1]))], sys.stdout.buffer)
    """
    answer = subprocess.check_output(
        [sys.executable, "-c", worker, path], input=pickle.dumps((pf, SEEN[10:], times[10:]))
    )
    for rest in pickle.loads(answer):
        assert_identical(first, rest, whole=planar().run(SEEN, times))


def drift(states, noise, step, parameters):
    states += parameters * noise


def test_a_users_own_model_is_passed_to_load(path):
    pf = planar(motion=Motion(drift, size=4, noises=4, parameters=0.7))
    pf.run(SEEN[:5])
    pf.save(path)
    with pytest.raises(ValueError, match=r"drift; pass it as load\(path, plugins="):
        ParticleFilter.load(path)
    resumed = ParticleFilter.load(path, [Motion(drift, size=4, noises=4, parameters=1)])
    assert_identical(resumed.run(SEEN[5:]), whole=pf.run(SEEN[5:]))


def saved_arrays(path):
    pf = planar()
    pf.run(SEEN[:5])
    pf.save(path)
    with np.load(path, allow_pickle=False) as arrays:
        return dict(arrays), pf


def rewrite(path, arrays):
    with path.open("wb") as file:
        np.savez(file, **arrays)


def test_a_cut_or_corrupted_file_is_refused_or_harmless(path):
    whole = saved_arrays(path)[1].run(SEEN[5:])
    data, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    places = [*rng.integers(len(data), size=60), *range(100), *range(len(data) - 200, len(data))]
    flipped = [data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :] for at in places]
    for damaged in [*flipped, *(data[:at] for at in places[::10]), b"time,x\n"]:
        path.write_bytes(damaged)
        try:
            resumed = ParticleFilter.load(path)
        except ValueError as error:
            refused += str(path) in str(error)
        else:
            assert_identical(resumed.run(SEEN[5:]), whole=whole)
    assert refused > 90


@pytest.mark.parametrize(
    "change",
    [
        lambda a: a.ravel()[:-1],
        lambda a: a[None],
        lambda a: -a.astype(float) - 1,
        lambda a: a * np.nan,
        lambda a: a + 1e12,
    ],
    ids=["short", "shape", "negative", "NaN", "huge"],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_arrays_that_disagree_end_in_an_error_or_in_finite_estimates(path, change):
    arrays, _ = saved_arrays(path)
    for name, array in arrays.items():
        rewrite(path, arrays | {name: change(array)})
        try:
            history = ParticleFilter.load(path).run(SEEN[5:])
        except ValueError:
            continue
        assert np.isfinite(history.mean).all() and name not in ("weights", "count", "models"), name


def test_a_later_version_asks_for_an_upgrade(path):
    arrays, _ = saved_arrays(path)
    header = json.loads(arrays["header"].tobytes()) | {"version": 999}
    rewrite(path, arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(ValueError, match=r"version 999.*upgrade"):
        ParticleFilter.load(path)


class Marker:
    def __reduce__(self):
        return pytest.fail, ("loading ran code",)


def test_loading_unpickles_nothing(path):
    rewrite(path, saved_arrays(path)[0] | {"states": np.array([Marker()])})
    for data in (path.read_bytes(), pickle.dumps(Marker())):
        path.write_bytes(data)
        with pytest.raises(ValueError, match="cannot load"):
            ParticleFilter.load(path)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "state").write_text("precious")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        planar().save(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["precious"]
