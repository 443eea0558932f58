"""Small videos for the tests, written with PyAV alone."""

from fractions import Fraction

import av
import numpy as np


def numbered(count, height=48, width=64):
    """Noisy frames whose top strip tells their number."""
    rng = np.random.default_rng(0)
    frames = rng.integers(0, 255, (height, width, 3), np.uint8) // 2 + rng.integers(
        0, 30, (count, height, width, 3), np.uint8
    )
    for index, frame in enumerate(frames):
        for bit in range(8):
            frame[:16, 8 * bit : 8 * bit + 8] = 255 * ((index + 1) >> bit & 1)
    return frames


def number_of(image):
    return sum((image[4:12, 8 * bit + 2 : 8 * bit + 6].mean() > 128) << bit for bit in range(8))


def write_clip(path, frames, codec="libx264", *, rate=25, milliseconds=None, turn=None, pixels="yuv420p", **options):
    """`turn` is the degrees and flips of the display matrix; `options` go to the container, or else the codec."""
    for_container = {name: options.pop(name) for name in ["movflags"] if name in options}
    with av.open(path, "w", container_options=for_container) as container:
        stream = container.add_stream(codec, rate=rate, options=options)
        context = stream.codec_context
        context.pix_fmt, context.gop_size, context.thread_count = pixels, 10, 1
        if milliseconds is not None:
            context.time_base = Fraction(1, 1000)
        if turn:
            stream.set_display_rotation(*turn)
        for index, frame in enumerate(frames):
            if index == 0:
                context.height, context.width = frame.shape[:2]
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24" if frame.ndim == 3 else pixels)
            picture.pts = index if milliseconds is None else milliseconds[index]
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


def moving_squares(count, height=120, width=160):
    """Two patterned squares on a textured ground. Returns the frames, and the boxes (frames, 2, 4) from 0."""
    rng = np.random.default_rng(1)
    ground = rng.integers(60, 130, (height // 4 + 1, width // 4 + 1, 1), np.uint8).repeat(4, 0).repeat(4, 1)
    frames = np.tile(ground[:height, :width], (count, 1, 1, 3))
    there_and_back = 40 - np.abs(np.arange(count) % 80 - 40)
    boxes = np.array(
        [[(20 + 2 * step, 15, 24, 24), (120 - 2 * step, 70 + step // 4, 24, 24)] for step in there_and_back]
    )
    patterns = rng.uniform(0.4, 1, (2, 4, 4, 1)).repeat(6, 1).repeat(6, 2) * [[[(255, 60, 40)]], [[(60, 120, 255)]]]
    for frame, both in zip(frames, boxes, strict=True):
        for (left, top, *_), pattern in zip(both, patterns, strict=True):
            frame[top : top + 24, left : left + 24] = pattern
    return frames, boxes
