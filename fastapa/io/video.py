"""Reading video: a file, a folder of images, or a TIFF stack."""

import math
from pathlib import Path

from fastapa.files import PathLike
from fastapa.io.video_file import VideoFile
from fastapa.io.video_images import ImageSequence
from fastapa.io.video_source import Video


def open_video(path: PathLike, rate: float | None = None) -> Video:
    """Check that `path` is a video on this computer, and return it, ready for `frames()`.

    `rate` is the true number of frames a second: for images, which have no clock, or for slow motion.
    """
    if rate is not None and not 0 < rate < math.inf:
        raise ValueError(f"the frame rate must be a positive number; got {rate}")
    path = Path(path)
    if not path.exists():
        raise FileNotFoundError(f"there is no file or folder {path}")
    if not (path.is_file() or path.is_dir()):
        raise ValueError(f"{path} is a pipe or a device; a video must be a file or a folder of images")
    return (ImageSequence if path.is_dir() or path.suffix.lower() in (".tif", ".tiff") else VideoFile)(path, rate)
