import numpy as np
import pytest
from PIL import Image

from fastapa.kernels.pixels import as_pixels

PICTURE = np.random.default_rng(0).integers(0, 256, (70, 9, 3), np.uint8)
FORMS = {
    "list": PICTURE.tolist(),
    "float": PICTURE / 255,
    "half float": (PICTURE / 255).astype(np.float16),
    "float to 255": PICTURE.astype(np.float32),
    "16-bit": PICTURE.astype(np.uint16) * 257,
    "big-endian": (PICTURE.astype(np.uint16) * 257).astype(">u2"),
    "strided": np.asfortranarray(PICTURE),
    "RGBA": np.dstack([PICTURE, np.full((70, 9), 255, np.uint8)]),
    "padded": np.dstack([PICTURE, np.zeros((70, 9), np.uint8)]),
    "Pillow": Image.fromarray(PICTURE).convert("CMYK"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pixels(form):
    pixels = as_pixels(FORMS[form])
    assert np.array_equal(pixels, PICTURE)
    assert (pixels.dtype, pixels.flags.c_contiguous, pixels.flags.writeable) == (np.uint8, True, False)


def test_a_clean_image_is_neither_copied_nor_frozen():
    assert np.shares_memory(as_pixels(PICTURE), PICTURE)
    assert PICTURE.flags.writeable


def test_grey_and_transparency():
    assert np.array_equal(as_pixels(PICTURE[..., 1]), PICTURE[..., [1, 1, 1]])
    assert as_pixels(np.uint8([[[9, 0], [9, 255], [0, 51]]]))[0, :, 0].tolist() == [255, 9, 204]


@pytest.mark.parametrize(
    ("image", "message"),
    [
        ("a.png", "array of numbers"),
        (np.zeros((3, 8, 8)), "shape"),
        (np.zeros((0, 8)), "shape"),
        (np.full((2, 2), np.nan), "NaN"),
        (np.array([[-1.0, 1.0]]), "values from -1 to 1"),
        (np.array([[0, 1e4]]), "values from 0 to 10000"),
        (np.broadcast_to(np.uint8(0), (30_000, 30_000)), "limit"),
    ],
)
def test_bad_images_are_refused(image, message):
    with pytest.raises(ValueError, match=message):
        as_pixels(image)
