"""Writing video that any player shows."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from fastapa.files import PathLike, replacing
from fastapa.threads import thread_count

_H264 = ("libx264", {"preset": "superfast", "tune": "zerolatency", "crf": "21"})
_CODECS = {
    ".mp4": _H264,
    ".mov": _H264,
    ".mkv": _H264,
    ".avi": _H264,
    ".webm": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "crf": "30", "b": "0"}),
}
# An MP4 file needs its index, which comes last. These have one for each second until they are complete.
_CONTAINER_OPTIONS = {
    suffix: {"movflags": "hybrid_fragmented", "frag_duration": "1000000"} for suffix in (".mp4", ".mov")
}
_TICKS_A_FRAME = 100  # Fine enough for uneven time stamps.


def check_video_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in _CODECS:
        raise ValueError(f"cannot write a video named {path}: end the name with one of {', '.join(_CODECS)}")


@contextlib.contextmanager
def writing_video(path: PathLike, rate: float, threads: int | None = None) -> Iterator[VideoWriter]:
    """Yield a writer. The video takes the place of `path` when the block ends, unless it ends with an exception."""
    check_video_name(path)
    with replacing(path) as draft, growing_video(draft, rate, threads) as writer:
        yield writer


@contextlib.contextmanager
def growing_video(path: Path, rate: float, threads: int | None = None) -> Iterator[VideoWriter]:
    """Yield a writer straight to `path`, which plays up to nearly its end whenever the writing stops.

    With more than one thread, a frame is encoded while the caller makes the next. The file is the same either way.
    """
    check_video_name(path)
    suffix = path.suffix.lower()
    options = {"flush_packets": "1"} | _CONTAINER_OPTIONS.get(suffix, {})
    with ThreadPoolExecutor(1, thread_name_prefix="fastapa-encode") as pool:
        # The absolute path, since FFmpeg takes what precedes a colon in a relative one for a protocol.
        container = av.open(path.absolute(), "w", container_options=options)
        writer = VideoWriter(container, suffix, rate, pool if thread_count(threads) > 1 else None)
        try:
            yield writer
            writer.finish()
            container.close()
        except BaseException as error:
            pool.shutdown()
            with contextlib.suppress(av.FFmpegError):
                container.close()
            if not isinstance(error, av.FFmpegError):
                raise
            if isinstance(error, OSError):
                raise OSError(error.errno, error.strerror, str(path)) from None
            raise ValueError(f"cannot write the video: {error.strerror}") from None


class VideoWriter:
    def __init__(self, container: Any, suffix: str, rate: float, pool: ThreadPoolExecutor | None) -> None:
        codec, options = _CODECS[suffix]
        exact_rate = Fraction(rate).limit_denominator(1001) or 1 / Fraction(round(1 / rate))
        self._container, self._pool, self._rate = container, pool, rate
        self._stream = container.add_stream(codec, rate=exact_rate, options=options)
        self._ticks = 1 if suffix == ".avi" else _TICKS_A_FRAME  # AVI stores an empty frame for each idle tick.
        context = self._stream.codec_context
        context.time_base = 1 / (exact_rate * self._ticks)
        context.pix_fmt, context.thread_count = "yuv420p", 1
        context.colorspace, context.color_range = Colorspace.ITU709, ColorRange.MPEG
        self._reformatter = VideoReformatter()
        self._encoding: Future | None = None
        self._first_time: float | None = None
        self._stamp = -self._ticks

    @property
    def is_empty(self) -> bool:
        return self._stamp < 0

    def write(self, image: np.ndarray, time: float | None = None) -> None:
        """Add a uint8 (height, width, 3) RGB frame, shown at `time` seconds or one interval after the last.

        Players need even sides, so an odd one gets its last row or column twice.
        """
        height, width = image.shape[:2]
        if height % 2 or width % 2:
            image = np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        context = self._stream.codec_context
        if self.is_empty:
            context.height, context.width = image.shape[:2]
            self._first_time = time
        if time is None or self._first_time is None:
            self._stamp += self._ticks
        else:
            self._stamp = max(round((time - self._first_time) * self._rate * self._ticks), self._stamp + 1)
        picture = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(image), "rgb24"),
            context.width,
            context.height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        picture.pts, picture.duration, picture.time_base = self._stamp, self._ticks, context.time_base
        self._submit(picture)

    def finish(self) -> None:
        if self.is_empty:
            raise ValueError("there is no frame to write as a video")
        self._submit(None)
        if self._encoding:
            self._encoding.result()

    def _submit(self, picture: Any) -> None:
        if self._encoding:
            self._encoding.result()
        if self._pool:
            self._encoding = self._pool.submit(self._encode, picture)
        else:
            self._encode(picture)

    def _encode(self, picture: Any) -> None:
        self._container.mux(self._stream.encode(picture))
