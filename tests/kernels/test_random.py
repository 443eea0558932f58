import numpy as np
import pytest
from scipy import stats

from fastapa.kernels.random import BATCH, mirror, normals, threefry, uniform
from tests.compiled import reach


def draw(count, seed=0, target=0, step=0, stream=0):
    out = np.zeros(count + BATCH, np.float32)
    reach(normals)(seed, target, step, stream, count, out)
    return out[:count].astype(float)


@pytest.mark.parametrize(
    ("counter", "key", "expected"),
    [  # The known answers of Random123, for Threefry-4x32 with 13 rounds.
        ("0 0 0 0", "0 0 0 0", "531c7e4f 39491ee5 2c855a92 3d6abf9a"),
        ("ffffffff " * 4, "ffffffff " * 4, "c4189358 1c9cc83a d5881c67 6a0a89e0"),
        (
            "243f6a88 85a308d3 13198a2e 03707344",
            "a4093822 299f31d0 082efa98 ec4e6c89",
            "4aa71d8f 734738c2 431fc6a8 ae6debf1",
        ),
    ],
)
def test_known_answers(counter, key, expected):
    def words(text):
        return tuple(np.uint32(int(word, 16)) for word in text.split())

    assert reach(threefry)(words(counter), words(key)) == words(expected)


def test_normals_are_box_muller():
    key = tuple(np.uint32([7, 0, 3, 0]))
    words = np.array([reach(threefry)(tuple(np.uint32([i, 1, 5, 0])), key) for i in range(256)], np.uint32)
    first, second = words.T.reshape(2, -1).view(np.int32)
    radius, angle = np.sqrt(-2 * np.log(((first & 0x7FFFFFFF) + 0.5) / 2**31)), second * (np.pi / 2**31)
    assert draw(1024, 7, 3, 5, 1) == pytest.approx(np.r_[radius * np.sin(angle), radius * np.cos(angle)], abs=5e-5)


def test_normals_have_the_right_shape_and_tails():
    values = draw(4_000_000)
    edges = [-np.inf, -4.5, -4, *np.linspace(-3.5, 3.5, 57), 4, 4.5, np.inf]
    assert stats.chisquare(np.histogram(values, edges)[0], np.diff(stats.norm.cdf(edges)) * values.size).pvalue > 1e-3
    for power, mean, variance in (1, 0, 1), (2, 1, 2), (3, 0, 15), (4, 3, 96):
        assert abs(np.mean(values**power) - mean) < 4 * np.sqrt(variance / values.size)


@pytest.mark.parametrize("power", [1, 2])
def test_normals_are_independent(power):
    count = 2**18
    others = [{"seed": 1}, {"seed": 2**32}, {"target": 1}, {"step": 1}, {"step": 2**32}, {"stream": 1}]
    lagged = [np.roll(draw(count), lag) for lag in (0, 1, 2, count // 4, count // 2)]
    correlation = np.corrcoef(np.array([*lagged, *(draw(count, **other) for other in others)]) ** power)
    assert np.abs(np.triu(correlation, 1)).max() < 4.5 * np.sqrt(2 / count)


def test_uniforms():
    values = [reach(uniform)(0, 0, step, 2) for step in range(20_000)]
    assert stats.kstest(values, "uniform").pvalue > 1e-3
    assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 0.03


def test_mirror():
    out = np.empty(6, np.float32)
    reach(mirror)(np.float32([1, -2, 3.5]), out)
    assert out.tolist() == [1, -1, -2, 2, 3.5, -3.5]
