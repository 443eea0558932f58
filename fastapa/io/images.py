"""Reading and writing still images."""

import os
import re
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from fastapa.files import PathLike, replacing
from fastapa.kernels.pixels import as_pixels

_SUFFIX = re.compile(r"\.(avif|bmp|gif|jfif|jp2|jpe?g|p[bgnp]m|png|tga|tiff?|webp)", re.IGNORECASE)
# Not all that Pillow knows: it would hand a PostScript file to an interpreter.
_FORMATS = ("AVIF", "BMP", "GIF", "JPEG", "JPEG2000", "PNG", "PPM", "TIFF", "WEBP", "TGA")


def is_image(path: PathLike) -> bool:
    """Whether a file is named like an image. Hidden files, such as the `._1.jpg` that macOS leaves, are not."""
    return bool(_SUFFIX.fullmatch(Path(path).suffix)) and not Path(path).name.startswith(".")


def list_images(folder: PathLike) -> list[Path]:
    """The images in a folder, in natural order (`2.jpg` before `10.jpg`). Other files are skipped."""
    paths = [path for path in Path(folder).iterdir() if is_image(path) and path.is_file()]
    if not paths:
        raise ValueError(f"the folder {folder} has no images (such as .jpg, .png or .tif files)")
    return sorted(paths, key=_natural_order)


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def read_image(path: PathLike) -> np.ndarray:
    """Read an image upright, as a viewer shows it: read-only uint8 (height, width, 3) RGB."""
    Image.init()
    with Path(path).open("rb") as file:
        try:
            image = Image.open(file, formats=[name for name in _FORMATS if name in Image.OPEN])
            ImageOps.exif_transpose(image, in_place=True)
            image.load()
        except Image.UnidentifiedImageError:
            raise ValueError(f"{path} is not an image that can be read (such as JPEG, PNG or TIFF)") from None
        except Image.DecompressionBombError as error:
            raise ValueError(f"{path} is too large: {error}") from None
        except (OSError, SyntaxError, ValueError, EOFError) as error:
            raise ValueError(f"{path} is damaged or cut off: {error}") from None
    return as_pixels(image, os.fspath(path))


def write_image(path: PathLike, image: np.ndarray | Image.Image) -> None:
    """Write uint8 grey or RGB, in the format that the suffix names. A failure leaves any older file as it was."""
    with replacing(path) as draft:
        (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(draft, compress_level=1, quality=92)
