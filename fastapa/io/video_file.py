"""Decoding a video file, with PyAV."""

import contextlib
import itertools
import math
import statistics
import struct
import warnings
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import av
import av.filter
import numpy as np
from av.video.reformatter import VideoReformatter

from fastapa.io.video_depth import DEPTH_SAMPLES, GreyScale
from fastapa.io.video_source import USUAL_RATE, CutShort, Frame, Part, Video
from fastapa.kernels.pixels import as_pixels

MOST_PIXELS = 16384 * 8192
_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would draw these files' letters as a video.
_MOST_DECODER_THREADS = 8  # Each holds frames of its own.
_PACKETS_AT_ONCE = 64  # While skipping, between chances to be stopped.
_RATE_SAMPLE = 24  # Frames.
_RATE_TOLERANCE = 0.05
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67\x01"  # The element's id, and the mark of a 7-byte size.


class VideoFile(Video):
    def __init__(self, path: Path, rate: float | None = None) -> None:
        self.path = path
        with self._open() as (container, stream):
            if stream.codec_context.width * stream.codec_context.height > MOST_PIXELS:
                raise ValueError(f"the frames of {path} are too large; the limit is {MOST_PIXELS:,} pixels")
            self.playing_rate = _usual_rate(container, stream)
            self.rate = rate or self.playing_rate
            self.length = stream.frames or round((container.duration or 0) / av.time_base * self.playing_rate) or None
            self._lacks_its_end = _promised_size(path, stream) > path.stat().st_size
            deep = (stream.codec_context.pix_fmt or "").startswith("gray1")
            self._levels = GreyScale(_grey_samples(container, stream)) if deep else None

    @contextlib.contextmanager
    def _open(self, threads: int = 1) -> Iterator[tuple[Any, Any]]:
        # FFmpeg gets an open file and no protocol at all, so a playlist can lead it to no other file or host.
        with self.path.open("rb", buffering=0) as file:
            try:
                container = av.open(file, "r", container_options={"protocol_whitelist": "none"})
            except av.FFmpegError, OSError:
                raise ValueError(
                    f"{self.path} is not a video that can be read: it is another kind of file, or is cut off "
                    "before its index"
                ) from None
            with container:
                stream = container.streams.best("video")
                if stream is None or stream.codec_context is None or container.format.name in _TEXT_FORMATS:
                    raise ValueError(f"{self.path} holds no video that can be read")
                stream.codec_context.thread_type = "AUTO"
                stream.codec_context.thread_count = min(threads, _MOST_DECODER_THREADS)
                yield container, stream

    def _read(self, part: Part, threads: int) -> Generator[Frame | None]:
        skipped, number = yield from self._shortcut(part)
        with self._open(threads) as (container, stream):
            packets = container.demux(stream)
            for _ in itertools.islice(packets, 0, skipped, _PACKETS_AT_ONCE):
                yield None
            decoder, clock = _Decoder(packets, stream), _Clock(self.playing_rate * float(stream.time_base), number)
            convert, uncounted = None, 0
            for picture, lost in decoder:
                stamp = _stamp(picture, container)
                dt = clock.tick(stamp)
                if decoder.draining and (decoder.ends_badly or self._lacks_its_end) and (stamp is None or dt > 1.5):
                    break  # This one may have been stored ahead of frames that are gone.
                uncounted += lost
                gap = min(uncounted, max(round(dt) - 1, 0))
                number, uncounted = number + 1 + gap, uncounted - gap
                time = clock.elapsed / self.rate
                if part.is_behind(number, time):
                    return
                if gap:
                    warnings.warn(f"{self.path} is damaged from frame {number - gap} to {number - 1}", stacklevel=1)
                convert = convert or _converter(picture, self._levels)
                yield None if part.is_ahead_of(number, time) else Frame(number, time, dt, convert(picture))
        if convert is None:
            raise ValueError(f"{self.path} has no frame that can be read")
        if (decoder.ends_badly or self._lacks_its_end) and not part.is_behind(number + 1, clock.elapsed / self.rate):
            raise CutShort(f"{self.path} is cut off or damaged after frame {number}")

    def _shortcut(self, part: Part) -> Generator[None, None, tuple[int, int]]:
        """Find a late key frame before the part, without decoding.

        Returns how many packets and how many frames precede it. A key frame is trusted only if counting packets
        and reading its stamp give the same number, and the next packet is not shown before it.
        """
        found = (0, 0)
        if not part.is_ahead_of(1, 0):
            return found
        with self._open() as (container, stream), contextlib.suppress(av.FFmpegError):
            origin, count = None, 0
            for index, (packet, following) in enumerate(itertools.pairwise(container.demux(stream))):
                if None in (packet.pts, following.pts) or not part.is_ahead_of(count, (count - 1) / self.rate):
                    break
                if packet.is_discard:
                    continue
                if origin is None and not packet.is_keyframe:
                    break
                origin = packet.pts if origin is None else origin
                stamped = (packet.pts - origin) * float(stream.time_base) * self.playing_rate
                if count and packet.is_keyframe and following.pts > packet.pts and abs(stamped - count) < 0.25:
                    found = (index, count)
                count += 1
                if count % _PACKETS_AT_ONCE == 0:
                    yield None
        return found


class _Decoder:
    """Yields each picture that can be decoded, with the number of packets that were lost just before it."""

    def __init__(self, packets: Iterator[Any], stream: Any) -> None:
        self._packets, self._stream = packets, stream
        self.draining = False
        self.ends_badly = False

    def __iter__(self) -> Iterator[tuple[Any, int]]:
        lost = 0
        for packet in self._then_flush():
            try:
                pictures = self._stream.decode(packet)
            except av.FFmpegError:
                pictures = None
            if pictures is None or not self.draining:
                self.ends_badly = pictures is None
            lost += pictures is None
            for picture in pictures or ():
                self.ends_badly |= self.draining and picture.is_corrupt
                yield picture, lost
                lost = 0

    def _then_flush(self) -> Iterator[Any]:
        held: list[Any] = []  # A torn packet is worth decoding, unless it is the last.
        try:
            for packet in self._packets:
                if packet.size:
                    yield from held
                    held = [packet] if packet.is_corrupt else []
                    if not held:
                        yield packet
        except av.FFmpegError, OSError:
            self.ends_badly = True
        self.ends_badly |= bool(held)
        self.draining = True
        yield None


class _Clock:
    """Turns time stamps, which may be rounded, missing or out of order, into a time that only advances."""

    def __init__(self, step: float, frames_before: int) -> None:
        self._step = step  # Frame intervals in one unit of the stamps.
        self._stamp: int | None = None
        self._drift = 0.0
        self.elapsed = frames_before - 1.0
        """Frame intervals since the first frame."""

    def tick(self, stamp: int | None) -> float:
        """Advance to the next frame, and return the intervals since the last one."""
        dt = 1.0
        if stamp is not None and self._stamp is not None and stamp > self._stamp:
            dt = (stamp - self._stamp) * self._step + self._drift
            # Stamps in whole milliseconds must not make an even rate uneven.
            whole = max(round(dt), 1)
            dt, self._drift = (float(whole), dt - whole) if abs(dt - whole) <= min(self._step, 0.25) else (dt, 0.0)
        self._stamp = stamp
        dt = dt if dt > 0 else 1.0
        self.elapsed += dt
        return dt


def _stamp(picture: Any, container: Any) -> Any:
    # AVI stores only the time of decoding, and FFmpeg's guess at the time of showing is out of order.
    return picture.dts if container.format.name == "avi" else picture.best_effort_timestamp


def _usual_rate(container: Any, stream: Any) -> float:
    """The header's rate where its two figures agree. Otherwise, the rate of most of the first frames."""
    claimed = [float(rate) for rate in (stream.guessed_rate, stream.average_rate) if rate]
    if len(claimed) == 2 and math.isclose(*claimed, rel_tol=_RATE_TOLERANCE):
        return claimed[0]
    pictures = itertools.islice(_Decoder(container.demux(stream), stream), _RATE_SAMPLE)
    stamps = sorted({_stamp(picture, container) for picture, _ in pictures} - {None})
    if len(stamps) < 2:
        return claimed[0] if claimed else USUAL_RATE
    measured = 1 / (statistics.median_low(np.diff(stamps).tolist()) * float(stream.time_base))
    return next((rate for rate in claimed if math.isclose(rate, measured, rel_tol=_RATE_TOLERANCE)), measured)


def _promised_size(path: Path, stream: Any) -> int:
    """The least size in bytes of the whole file. FFmpeg takes a cut between two packets for a proper end."""
    with path.open("rb") as file:
        head = file.read(128)
    if head.startswith(b"RIFF"):
        size = int.from_bytes(head[4:8], "little")
        return 0 if size == 2**32 - 1 else size  # All ones stands for a size that was not known.
    if _MATROSKA_SEGMENT in head:
        size = int.from_bytes(head.partition(_MATROSKA_SEGMENT)[2][:7], "big")
        return 0 if size == 2**56 - 1 else size
    return stream.index_entries[-1].pos + 1 if len(stream.index_entries) else 0


def _grey_samples(container: Any, stream: Any) -> Iterator[np.ndarray]:
    for sample in range(DEPTH_SAMPLES):
        with contextlib.suppress(av.FFmpegError, StopIteration):
            container.seek((container.duration or 0) * sample // (DEPTH_SAMPLES - 1))
            yield next(container.decode(stream)).to_ndarray(format="gray16le", threads=1)


def _converter(first: Any, levels: GreyScale | None) -> Callable[[Any], np.ndarray]:
    """Return the function that turns a picture into upright RGB. As in a player, the first sets the size."""
    resizer, size_and_format = VideoReformatter(), (first.width, first.height, first.format.name)
    # A filter graph reuses its buffers. `reformat` maps fresh memory for each frame, at four times the cost.
    graph = av.filter.Graph()
    graph.threads = 1
    source = "video_size={}x{}:pix_fmt={}:time_base=1".format(*size_and_format)
    filters = [
        ("buffer", f"{source}:colorspace={first.colorspace}:range={first.color_range}"),
        *_turns(first),  # Before conversion, while a picture is half the size.
        ("format", "rgb24" if levels is None else "gray16le"),
        ("buffersink",),
    ]
    graph.link_nodes(*(graph.add(*arguments) for arguments in filters)).configure()

    def convert(picture: Any) -> np.ndarray:
        graph.push(resizer.reformat(picture, *size_and_format, threads=1))
        image = graph.vpull().to_ndarray()
        return as_pixels(image if levels is None else levels(image))

    return convert


def _turns(picture: Any) -> list[tuple[str, ...]]:
    """The filters that do what a picture's display matrix asks of a player: quarter turns and mirroring."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return []
    x_to_x, x_to_y, _, y_to_x, y_to_y = struct.unpack_from("5i", bytes(matrix))
    transposed = abs(x_to_y) > abs(x_to_x)
    across, down = (y_to_x, x_to_y) if transposed else (x_to_x, y_to_y)
    turns = {("transpose", "cclock_flip"): transposed, ("hflip",): across < 0, ("vflip",): down < 0}
    return [turn for turn, needed in turns.items() if needed]
