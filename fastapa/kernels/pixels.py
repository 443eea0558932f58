"""The one form of image that kernels take, so that each is compiled once."""

from typing import Any

import numpy as np

MOST_PIXELS = 600_000_000
_OVERSHOOT = 0.5  # How far outside its range a resized or sharpened float image may stray.
_ROWS_AT_ONCE = 64  # Conversion goes by strips, so that a large image is never held in floats.
_PLAIN_MODES = ("1", "L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16B", "I;16L", "I;16N")


def as_pixels(image: Any, name: str = "the image") -> np.ndarray:
    """Return any image as read-only, C-contiguous uint8 (height, width, 3) RGB, with no copy if it is that already.

    Takes a Pillow image, or an array of grey, grey and alpha, RGB or RGBA: 8-bit, 16-bit (white is 65535),
    boolean, or float (white is 1, or 255 if values go well past 1). Transparent parts are shown on white.
    """
    array = _as_array(image, name)
    if array.dtype != np.uint8:
        array = _to_bytes(array, _white_of(array, name))
    if array.shape[2] != 3:
        array = _to_rgb(array)
    pixels = np.ascontiguousarray(array).view()
    pixels.flags.writeable = False
    return pixels


def _as_array(image: Any, name: str) -> np.ndarray:
    if hasattr(image, "getbands") and (image.mode not in _PLAIN_MODES or _has_colour_key(image)):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    array = np.asarray(image.filled(0) if isinstance(image, np.ma.MaskedArray) else image)
    if array.dtype.kind not in "buif":
        raise ValueError(f"{name} must be an array of numbers or a Pillow image; got {type(image).__name__}")
    if not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)) or array.size == 0:
        raise ValueError(f"{name} must have the shape (height, width) or (height, width, 3 or 4); got {array.shape}")
    if array.shape[0] * array.shape[1] > MOST_PIXELS:
        raise ValueError(f"{name} is {array.shape[1]} × {array.shape[0]}; the limit is {MOST_PIXELS:,} pixels")
    return array if array.ndim == 3 else array[:, :, None]


def _has_colour_key(image: Any) -> bool:
    return image.mode in ("L", "RGB") and "transparency" in image.info


def _white_of(array: np.ndarray, name: str) -> int:
    """The value that stands for white: set by the type where that tells, and otherwise by the range."""
    if array.dtype.kind == "b":
        return 1
    if array.dtype.kind == "u" and array.itemsize == 2:
        return 65535
    low, high = float(array.min()), float(array.max())
    if not np.isfinite([low, high]).all():
        raise ValueError(f"{name} holds NaN or infinite values; replace them, as with numpy.nan_to_num")
    whites, slack = ((1, 255), _OVERSHOOT) if array.dtype.kind == "f" else ((255, 65535), 0)
    for white in whites:
        if -slack * white <= low and high <= (1 + slack) * white and (white == whites[0] or high > whites[0] + slack):
            return white
    raise ValueError(f"{name} has values from {low:g} to {high:g}; scale them to 0–1 floats, or to 8 or 16 bits")


def _to_bytes(array: np.ndarray, white: int) -> np.ndarray:
    out = np.empty(array.shape, np.uint8)
    for top in range(0, len(array), _ROWS_AT_ONCE):
        strip = np.multiply(array[top : top + _ROWS_AT_ONCE], np.float32(255 / white), dtype=np.float32)
        out[top : top + _ROWS_AT_ONCE] = np.rint(strip, out=strip).clip(0, 255, out=strip)
    return out


def _to_rgb(array: np.ndarray) -> np.ndarray:
    out = np.empty((*array.shape[:2], 3), np.uint8)
    for colour in range(3):
        out[:, :, colour] = array[:, :, colour if array.shape[2] == 4 else 0]
    alpha = array[:, :, -1:]
    # An alpha of zero throughout is padding, as screen grabbers write it.
    if array.shape[2] > 1 and alpha.min() < 255 and alpha.max() > 0:
        for top in range(0, len(out), _ROWS_AT_ONCE):
            rows = slice(top, top + _ROWS_AT_ONCE)
            out[rows] = 255 - ((255 - out[rows]).astype(np.uint16) * alpha[rows] + 127) // 255
    return out
