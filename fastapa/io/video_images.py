"""Still images as a video: a folder of them, or the pages of one TIFF file."""

import contextlib
from collections.abc import Callable, Generator, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from fastapa.io.images import list_images, read_image
from fastapa.io.video_depth import DEPTH_SAMPLES, GreyScale
from fastapa.io.video_source import USUAL_RATE, CutShort, Frame, Part, Video
from fastapa.kernels.pixels import as_pixels

_DEEP_FORMATS = ("PNG", "TIFF", "PPM")
_DEEP_GREY = ("F", "I", "I;16", "I;16B", "I;16L", "I;16N")


class ImageSequence(Video):
    length: int

    def __init__(self, path: Path, rate: float | None = None) -> None:
        self.path, self.rate = path, rate or USUAL_RATE
        self._files = list_images(path) if path.is_dir() else []
        self.length = len(self._files) or _page_count(path)
        with self._pages() as page:
            spread = np.unique(np.linspace(0, self.length - 1, DEPTH_SAMPLES).astype(int)).tolist()
            self._levels = GreyScale(grey for index in spread if (grey := _deep_grey(page, index)) is not None)

    @contextlib.contextmanager
    def _pages(self) -> Iterator[Callable[[int], contextlib.AbstractContextManager[Image.Image]]]:
        """Yield a function that opens the image with an index."""
        if self._files:
            yield lambda index: Image.open(self._files[index], formats=_DEEP_FORMATS)
            return
        with Image.open(self.path, formats=["TIFF"]) as stack:

            def page(index: int) -> contextlib.AbstractContextManager[Image.Image]:
                stack.seek(index)
                return contextlib.nullcontext(stack)

            yield page

    def _read(self, part: Part, threads: int) -> Generator[Frame | None]:
        shape = None
        with self._pages() as page:
            for index in range(self.length):
                number, time = index + 1, index / self.rate
                if part.is_behind(number, time):
                    return
                if part.is_ahead_of(number, time):
                    continue
                try:
                    image = self._image(page, index)
                    if image.shape != (shape := shape or image.shape):
                        raise ValueError(
                            f"{self._files[index] if self._files else 'the next page'} is {image.shape[1]} × "
                            f"{image.shape[0]}, but the images before it are {shape[1]} × {shape[0]}"
                        )
                except (ValueError, OSError, EOFError) as error:
                    if shape is None:
                        raise
                    raise CutShort(f"{self.path} cannot be read after frame {index}: {error}") from None
                yield Frame(number, time, 1.0, image)

    def _image(self, page: Callable, index: int) -> np.ndarray:
        grey = _deep_grey(page, index)
        if grey is not None:
            return as_pixels(self._levels(grey))
        if self._files:
            return read_image(self._files[index])
        with page(index) as image:
            return as_pixels(image, f"page {index + 1}")


def _page_count(path: Path) -> int:
    try:
        with Image.open(path, formats=["TIFF"]) as stack:
            return getattr(stack, "n_frames", 1)
    except (OSError, ValueError, TypeError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path} is not a TIFF file that can be read: {error}") from None


def _deep_grey(page: Callable, index: int) -> np.ndarray | None:
    """The values of a deep grey image. None for any other, also a damaged one: the usual reader reports that."""
    with contextlib.suppress(OSError, ValueError, SyntaxError, Image.DecompressionBombError), page(index) as image:
        if image.mode in _DEEP_GREY:
            return np.asarray(image)
    return None
