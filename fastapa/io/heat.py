"""A saliency map drawn over its image, with the scan path."""

import functools
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_HEAT = [(0, 0, 20, 90), (90, 20, 130, 110), (220, 50, 50, 135), (255, 160, 0, 155), (255, 255, 170, 170)]  # RGBA
_PALETTE = np.column_stack(
    [np.interp(range(256), np.linspace(0, 255, len(_HEAT)), part) for part in np.transpose(_HEAT)]
)
_RADIUS, _LEAST_RADIUS = 0.025, 6  # Of a fixation's ring: a share of the image's side, and pixels.
_FIRST, _LATER, _FOUND = "#00ffff", "white", "#40ff40"


@functools.lru_cache(maxsize=1024)
def _numeral(number: int, size: int) -> Image.Image:
    font: Any = ImageFont.load_default(size)
    left, top, right, bottom = font.getbbox(str(number), stroke_width=1)
    picture = Image.new("RGBA", (right - left, bottom - top))
    ImageDraw.Draw(picture).text((-left, -top), str(number), "white", font, stroke_width=1, stroke_fill="black")
    return picture


def overlay(image: np.ndarray, levels: np.ndarray, points: np.ndarray, boxes: np.ndarray) -> Image.Image:
    """Tint an RGB image by uint8 `levels` of salience, number the fixations at `points`, and outline the boxes."""
    canvas, heat = Image.fromarray(image), Image.fromarray(levels)
    heat.putpalette(_PALETTE.astype(np.uint8).tobytes(), "RGBA")
    heat = heat.convert("RGBA")
    canvas.paste(heat, mask=heat)
    pen, radius = ImageDraw.Draw(canvas), max(round(_RADIUS * levels.size**0.5), _LEAST_RADIUS)
    line = max(radius // 7, 1)
    for left, top, width, height in boxes.tolist():
        pen.rectangle((left, top, left + width, top + height), outline=_FOUND, width=line)
    pen.line(points.ravel().tolist(), _LATER, max(line // 2, 1))
    for number, (x, y) in enumerate(points.tolist(), 1):
        ring = x - radius, y - radius, x + radius, y + radius
        pen.ellipse(ring, outline=_FIRST if number == 1 else _LATER, width=line)
        numeral = _numeral(number, round(1.2 * radius))
        left = x + radius if x + radius + numeral.width < canvas.width else x - radius - numeral.width
        canvas.paste(numeral, (left, max(y - radius - numeral.height // 2, 0)), numeral)
    return canvas
