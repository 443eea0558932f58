from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from bench.score import hits
from bench.search_scenes import KINDS, draw, singleton
from fastapa import fixations, saliency_map
from fastapa.attention import MODELS, Feature, Model, attend, feature_maps
from fastapa.plugin import Channel
from tests.pictures import RED, blobs, disc

each_model = pytest.mark.parametrize("model", MODELS)


@each_model
@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (127, 127, 127), (201, 33, 77), (0, 0, 255), (3, 1, 0)])
def test_a_flat_image_has_an_all_zero_map(model, colour):
    for shape in ((480, 640), (37, 211)):
        assert not saliency_map(np.full((*shape, 3), colour, np.uint8), model=model).any()


def test_every_kind_of_image_is_the_same_picture():
    rgb = blobs((60, 80)) // 51 * 51
    picture, grey = Image.fromarray(rgb), rgb[..., 0]
    kinds = [picture.convert(mode) for mode in ("RGBA", "P", "CMYK")]
    for image in (*kinds, rgb / 255, rgb.astype(">u2") * 257, np.asfortranarray(rgb), rgb.tolist()):
        assert np.array_equal(saliency_map(image), saliency_map(rgb))
    assert np.array_equal(saliency_map(grey), saliency_map(np.dstack([grey] * 3)))


@each_model
@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (32, 32), (200, 200), (50, 2000), (2000, 50), (333, 471)])
def test_any_size_and_its_mirror_image(model, shape):
    image = blobs(shape)
    salience = saliency_map(image, model=model)
    assert salience.shape == shape and salience.dtype == np.float32
    assert 0 <= salience.min() <= salience.max() <= 1
    for axis in (0, 1):
        np.testing.assert_allclose(np.flip(saliency_map(np.flip(image, axis), model=model), axis), salience, atol=2e-3)
    points = fixations(image, count=300, model=model)
    assert points.shape == (300, 2) and (points >= 0).all() and (points < shape[::-1]).all()


@each_model
@pytest.mark.parametrize("colour", [(255, 0, 0), (0, 255, 0), (0, 0, 255), (127, 128, 0)])
def test_the_peak_is_on_a_disc_of_equal_intensity(model, colour):
    for centre in ((160, 120), (40, 50), (270, 200)):
        image = disc(colour, centre)
        peak = np.unravel_index(saliency_map(image, model=model).argmax(), image.shape[:2])[::-1]
        assert np.hypot(*np.subtract(peak, centre)) < 8
        assert np.hypot(*(fixations(image, model=model)[0] - centre)) < 5


@each_model
@pytest.mark.parametrize("radius", [8, 30, 45])
def test_the_peak_is_inside_a_disc_of_any_size(model, radius):
    for colour in ((255, 0, 0), (0, 255, 0), (0, 0, 255), (127, 128, 0)):
        for centre in ((160, 120), (316 - radius, radius + 4)):
            assert np.hypot(*(fixations(disc(colour, centre, radius), model=model)[0] - centre)) < radius


@pytest.mark.parametrize("scale", [0.1, 1, 12])
def test_the_same_share_is_found_at_any_size(scale):
    image = Image.fromarray(disc(RED)).resize((round(320 * scale), round(240 * scale)), Image.Resampling.BOX)
    assert np.hypot(*((fixations(image)[0] + 0.5) / scale - (200, 70))) < 8


@pytest.mark.parametrize("dimension", ["colour", "orientation"])
def test_an_odd_item_pops_out(dimension):
    random = np.random.default_rng(5)
    arrays = [draw(singleton(dimension, random), random) for _ in range(40)]
    assert sum(hits(fixations(array.image, count=1), array.cell)[0] for array in arrays) >= 39


def test_fixations_go_from_the_strongest_down_and_do_not_return():
    centres = (60, 60), (250, 170), (200, 60)
    image = np.max([disc((level,) * 3, at) for level, at in zip((250, 190, 130), centres, strict=True)], axis=0)
    np.testing.assert_allclose(fixations(image, count=3), centres, atol=10)


def test_what_moves_wins_in_video():
    still = disc((250, 250, 250), (80, 160))
    before, now = (np.maximum(still, disc((170, 170, 170), (x, 70))) for x in (196, 200))
    assert np.hypot(*(fixations(now)[0] - (80, 160))) < 14
    assert np.hypot(*(fixations(now, previous=before)[0] - (200, 70))) < 20


def test_the_1998_model_has_42_maps_in_three_groups():
    image = draw(KINDS["b"], np.random.default_rng(0)).image[:480, :480].repeat(4, 1)[:, ::3]
    maps = feature_maps(image, model="itti1998")
    assert len(maps.features) == 42 and list(maps.conspicuity) == ["intensity", "colour", "orientation"]
    assert {key[2:] for key in maps.features} == {(2, 5), (2, 6), (3, 6), (3, 7), (4, 7), (4, 8)}
    total = sum(maps.conspicuity.values())
    assert total.shape == (30, 40)
    np.testing.assert_allclose(attend(image, model="itti1998").cells, (total - total.min()) / np.ptp(total), atol=1e-5)


def test_threads_change_nothing():
    images = [blobs((1500, 1700), seed) for seed in range(2)] + [blobs((90, 120), seed) for seed in range(6)]
    alone = [saliency_map(image, threads=1) for image in images]
    with ThreadPoolExecutor(3) as pool:
        together = pool.map(lambda image: saliency_map(image, threads=2), images)
        assert all(map(np.array_equal, alone, together, strict=True))


def test_a_numpy_channel():
    def blueness(image, previous, parameters, planes):
        planes[0] = image[2]

    image = np.maximum(disc((255, 255, 85), (60, 60)), disc((85, 85, 130)))
    channel = Channel(blueness, bands=("blue",))
    for how in ({"channels": [channel]}, {"model": Model((Feature(channel),))}):
        np.testing.assert_allclose(fixations(image, **how)[0], (200, 70), atol=4)
    assert "blueness" in feature_maps(image, channels=["default", channel]).conspicuity
    with pytest.raises(ValueError, match="did not fill"):
        saliency_map(image, channels=[Channel(lambda *_: None, bands=("none",))])


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"model": "itti"}, "one of default"),
        ({"channels": ["heat"]}, "no feature channel named 'heat'"),
        ({"previous": np.zeros((3, 3))}, "previous frame must have"),
        ({"count": -1}, "count must be"),
        ({"threads": 0}, "threads must be"),
        ({"gains": "gains.json"}, "Gains.load"),
        ({"image": np.broadcast_to(np.uint8(0), (30_000, 30_000))}, "the limit is"),
    ],
)
def test_bad_arguments(how, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fixations(**{"image": disc(RED)} | how)
