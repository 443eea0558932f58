import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.score import hits
from bench.search_experiments import by_grain, by_knowledge, experiment
from bench.search_scenes import KINDS, among_levels
from fastapa import Gains, fixations, learn_gains, saliency_map
from fastapa.attention import discriminative, find, published
from fastapa.attention.examples import examples
from fastapa.attention.models import choose
from fastapa.kernels.boxes import iou
from fastapa.plugin import Channel
from tests.pictures import fruit, orchard

METHODS = ("discriminative", "snr")
STORED = {
    "discriminative": Path(__file__).parents[1] / "stored" / "gains-1.json",
    "snr": Path(__file__).parents[1] / "stored" / "gains-snr-1.json",
}


@pytest.fixture(scope="module")
def learnt():
    return {method: learn_gains(*orchard(5), method=method, threads=1) for method in METHODS}


def first_hits(gains, count=6, **how):
    return sum(
        hits(fixations(image, gains), boxes)[0] for image, boxes in zip(*orchard(count, 100, **how), strict=True)
    )


@pytest.mark.parametrize("method", METHODS)
def test_gains_find_what_does_not_stand_out(learnt, method):
    gains = learnt[method]
    assert first_hits(None) <= 2 and first_hits(gains) == 6
    assert gains.snr_after > gains.snr_before + 3
    assert first_hits(gains, 2, scale=0.4) == first_hits(gains, 2, scale=10) == 2
    assert not saliency_map(np.full((90, 70, 3), (170, 110, 50), np.uint8), gains).any()
    assert saliency_map(np.ones((1, 1)), gains).shape == (1, 1)


def test_find_gives_each_target_once_and_nothing_else(learnt):
    gains = learnt["discriminative"]
    for count in (0, 1, 3):
        image, true = fruit(50, targets=count)
        boxes, scores = find(image, gains)
        assert len(boxes) == count and (iou(boxes[:, None], true).max(axis=0, initial=0) > 0.6).all()
        assert scores.tolist() == sorted(scores, reverse=True) and (scores > 0.5).all()
    assert not len(find(np.zeros((50, 50)), gains, least=0.001)[0])
    with pytest.raises(ValueError, match="discriminative"):
        find(image, learnt["snr"])


@pytest.mark.parametrize("method", METHODS)
def test_masks_and_one_image_will_do(method):
    image, _ = fruit(0)
    mask = abs(image - np.array([170, 110, 50])).max(axis=2) < 10
    assert first_hits(learn_gains([image], masks=[mask], method=method)) == 6


def test_threads_change_nothing(learnt):
    gains, alone = learn_gains(*orchard(5), threads=2), learnt["discriminative"]
    assert all(np.array_equal(gains.band_gains[name], its) for name, its in alone.band_gains.items())
    image = fruit(9, 9)[0]
    assert np.array_equal(saliency_map(image, gains, threads=2), saliency_map(image, alone, threads=1))


def test_memory_does_not_grow_with_the_images():
    training = discriminative.Training(batch_images=4, rounds=1, places=800)

    def peak(count):
        images, boxes = (fruit(seed)[0] for seed in range(count)), (fruit(seed)[1] for seed in range(count))
        tracemalloc.start()
        gains = discriminative.learn(examples(images, boxes, False, None), choose("hue-bands", ()), 1, training)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert gains.images == count and first_hits(gains) == 6
        return most

    assert peak(8) * 1.3 > peak(60)


def test_the_published_formula():
    (image,), (boxes,) = orchard(1)
    (example,) = examples([image], [boxes], False, None)
    stacks, grid = published.weighed_maps(example.pixels, choose("hue-bands", ()), 1)
    target, rest = (mean + 0.1 for mean in example.means(stacks["hue-bands"], grid))
    for knowledge, snr in {"T0D0": rest / rest, "T1D0": target, "T0D1": 1 / rest, "T1D1": target / rest}.items():
        gains = learn_gains([image], [boxes], method="snr", knowledge=knowledge, channels=["hue-bands"])
        np.testing.assert_allclose(gains.band_gains["hue-bands"], snr / snr.mean(), rtol=1e-4)


def test_knowledge_and_fine_gains_speed_a_search():
    none, target, distractors, both = experiment((KINDS["b"], by_knowledge), train=2, test=3).mean(axis=0)
    assert none[0] + 1 < min(target[0], distractors[0]) < both[0] and both[1] == 1 < none[1]
    _, coarse, fine = experiment((among_levels("intensity", 1), by_grain), train=2, test=3).mean(axis=0)
    assert fine[0] > coarse[0] + 3 and fine[1] == 1


@pytest.mark.parametrize("method", METHODS)
def test_saved_gains_give_the_same_map(learnt, method, tmp_path):
    learnt[method].save(tmp_path / "gains.json")
    image = fruit(7)[0]
    assert np.array_equal(saliency_map(image, Gains.load(tmp_path / "gains.json")), saliency_map(image, learnt[method]))


@pytest.mark.parametrize("method", METHODS)
def test_version_1_still_opens(method):
    assert first_hits(Gains.load(STORED[method])) == 6


def test_a_missing_channel_names_its_plugin(tmp_path):
    def warmth(image, previous, parameters, planes):
        planes[0] = image[0] - image[2]

    channel, path = Channel(warmth, bands=("warm",)), tmp_path / "gains.json"
    learn_gains(*orchard(2), channels=[channel, "intensity"]).save(path)
    assert list(Gains.load(path, channels=[channel]).channels) == ["warmth", "intensity"]
    with pytest.raises(ValueError, match=r"'warmth'.*channels="):
        Gains.load(path)
    path.write_text(path.read_text().replace('"package": null', '"package": "fastapa-warmth"'))
    with pytest.raises(ValueError, match="install the plugin package 'fastapa-warmth'"):
        Gains.load(path)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.data(), st.sampled_from(METHODS), st.sampled_from([None, "x", -1, 0, 1e30, 1e-30, [], {}, [1, 2], [[1]], 2]))
def test_a_damaged_file_is_refused_or_works(tmp_path_factory, data, method, value):
    part = record = json.loads(STORED[method].read_text("utf-8"))
    while True:
        key = data.draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
        if not (isinstance(part[key], dict | list) and part[key] and data.draw(st.booleans())):
            break
        part = part[key]
    part[key] = value
    (path := tmp_path_factory.getbasetemp() / "damaged.json").write_text(json.dumps(record))
    try:
        gains = Gains.load(path)
    except ValueError as error:
        assert "damaged.json" in str(error)
    else:
        assert np.isfinite(saliency_map(fruit(0)[0], gains)).all()


@pytest.mark.parametrize(
    ("boxes", "message"),
    [
        ([[[5, 5, 0, 9]]], r"boxes\[0\]\[0\].*positive"),
        ([[[500, 5, 9, 9]]], "wholly outside"),
        ([[[0.1, 0.1, 0.2, 0.2]]], "in pixels"),
        ([[[1, 2, 3]]], "four numbers"),
        ([[[np.nan, 2, 3, 4]]], "not finite"),
        ([[]], "no image has a target"),
        ([], "ends after 0"),
        (None, "either as boxes or as masks"),
    ],
)
def test_bad_boxes(boxes, message):
    with pytest.raises(ValueError, match=message):
        learn_gains([fruit(0)[0]], boxes)
