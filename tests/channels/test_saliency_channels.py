import colorsys

import numpy as np
import pytest
from scipy import ndimage

from fastapa.plugin import Channel
from fastapa.plugin.registry import resolve

IMAGE = np.random.default_rng(0).uniform(0.1, 1, (3, 21, 35)).astype(np.float32)


def planes_of(name, image=IMAGE, previous=None):
    channel = resolve(Channel, name)
    planes = np.full((len(channel.bands), *image.shape[1:]), np.nan, np.float32)
    channel.function(image, image if previous is None else previous, channel.parameters, planes)
    return planes


def strongest(name, image, previous=None):
    return resolve(Channel, name).bands[planes_of(name, image, previous).sum(axis=(1, 2)).argmax()]


def stripes(degrees, shift=0.0):
    y, x = np.indices((40, 40))
    phase = y * np.cos(np.radians(degrees)) + x * np.sin(np.radians(degrees)) - shift
    return np.array([0.5 + 0.4 * np.sin(phase * np.pi / 2.5)] * 3, np.float32)


def test_colours_follow_their_formulas():
    r, g, b = IMAGE
    intensity, logs = IMAGE.mean(axis=0), np.log(IMAGE + 0.04)
    broad = np.clip([r - (g + b) / 2, g - (r + b) / 2, b - (r + g) / 2, (r + g) / 2 - abs(r - g) / 2 - b], 0, None)
    expected = {
        "intensity": [intensity],
        "red-green": [r - g],
        "blue-yellow": [b - (r + g) / 2],
        "primaries": [intensity, *broad],
        "opponency": (broad[::2] - broad[1::2]) / intensity,
        "log-colour": [logs.mean(axis=0), logs[0] - logs[1], logs[2] - logs[:2].mean(axis=0)],
    }
    for name, planes in expected.items():
        np.testing.assert_allclose(planes_of(name), planes, atol=1e-5, err_msg=name)


def test_bands_are_gaussians():
    hue, saturation, _ = np.vectorize(colorsys.rgb_to_hsv)(*IMAGE)
    index = np.arange(6)[:, None, None]
    for name, away, strength in (
        ("hue-bands", (6 * hue - index + 3) % 6 - 3, (np.ptp(IMAGE, axis=0) / 0.1).clip(max=1)),
        ("saturation-bands", 6 * saturation - index - 0.5, 1),
        ("intensity-bands", 6 * IMAGE.mean(axis=0) - index - 0.5, 1),
    ):
        np.testing.assert_allclose(planes_of(name), strength * np.exp(-2 * away**2), atol=1e-4, err_msg=name)


def test_the_dark_has_no_colour():
    image = np.zeros_like(IMAGE)
    assert not planes_of("hue-bands", image).any()
    image[0], image[:, 0, 0] = 0.05, 1
    assert not planes_of("opponency", image).any()


@pytest.mark.parametrize("degrees", [0, 45, 90, 135])
def test_orientation_is_anticlockwise_from_flat(degrees):
    assert strongest("orientation", stripes(degrees)) == f"{degrees}°"
    assert strongest("orientation-bands", stripes(degrees + 22.5)) == f"{degrees + 22.5}°"


def test_corners_answer_less_to_straight_lines():
    assert planes_of("corners", stripes(0) * stripes(90)).mean() > 2.5 * planes_of("corners", stripes(0)).mean()


def test_edges():
    lightness = np.pad(np.sqrt(IMAGE.mean(axis=0)), 1, "edge")
    slope = lightness[1:-1, 2:] - lightness[1:-1, :-2] + 1j * (lightness[:-2, 1:-1] - lightness[2:, 1:-1])
    strength = abs(slope) / (ndimage.gaussian_filter(abs(slope), 2.5, mode="nearest", radius=7) + 0.01)
    along = np.cos(np.angle(slope) - np.arange(8)[:, None, None] * np.pi / 4)
    np.testing.assert_allclose(planes_of("edges"), strength * along.clip(0) ** 4, atol=1e-3)


@pytest.mark.parametrize(("degrees", "direction"), [(90, "right"), (180, "up"), (270, "left"), (0, "down")])
def test_motion(degrees, direction):
    assert strongest("motion", stripes(degrees, 0.7), stripes(degrees)) == direction


def test_flicker_and_a_still_image():
    np.testing.assert_allclose(planes_of("flicker", IMAGE, 0.75 * IMAGE)[0], IMAGE.mean(axis=0) / 4, atol=1e-6)
    assert not planes_of("flicker").any() and not planes_of("motion").any()
