import numpy as np
import pytest
from PIL import Image

from fastapa.io.images import list_images, read_image, write_image

PICTURE = np.random.default_rng(0).integers(0, 6, (6, 8, 3)).astype(np.uint8) * 51


@pytest.mark.parametrize(("mode", "name"), [("RGB", "a.png"), ("RGBA", "a.png"), ("P", "a.png"), ("CMYK", "a.tif")])
def test_any_mode_reads_as_rgb(tmp_path, mode, name):
    Image.fromarray(PICTURE).convert(mode).save(tmp_path / name)
    assert np.array_equal(read_image(tmp_path / name), PICTURE)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
def test_sixteen_bits(tmp_path, name):
    Image.fromarray(PICTURE[..., 0].astype(np.uint16) * 257).save(tmp_path / name)
    assert np.array_equal(read_image(tmp_path / name), PICTURE[..., [0, 0, 0]])


def test_a_phone_photo_is_read_upright(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(PICTURE)).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read_image(tmp_path / "a.png"), PICTURE)


def test_bad_files_are_named(tmp_path):
    write_image(tmp_path / "사 진.png", PICTURE)
    assert np.array_equal(read_image(tmp_path / "사 진.png"), PICTURE)
    (tmp_path / "cut.png").write_bytes((tmp_path / "사 진.png").read_bytes()[:80])
    (tmp_path / "script.jpg").write_text("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 10 10\n")
    with pytest.raises(ValueError, match=r"cut\.png is damaged"):
        read_image(tmp_path / "cut.png")
    with pytest.raises(ValueError, match=r"script\.jpg is not an image"):
        read_image(tmp_path / "script.jpg")


def test_a_folder_is_listed_in_natural_order(tmp_path):
    with pytest.raises(ValueError, match="no images"):
        list_images(tmp_path)
    for name in ("10.jpg", "2.JPG", "1.jpg", "Thumbs.db", "._1.jpg"):
        (tmp_path / name).touch()
    assert [path.name for path in list_images(tmp_path)] == ["1.jpg", "2.JPG", "10.jpg"]
