"""Smooth lines on an image."""

import math

import numpy as np

from fastapa.kernels.jit import kernel


@kernel
def draw_lines(image: np.ndarray, lines: np.ndarray) -> None:
    """Blend anti-aliased lines with round ends into a uint8 (height, width, 3) image.

    Each row of `lines` is x0, y0, x1, y1, thickness, red, green, blue and opacity. Pixel (0, 0) spans 0 to 1.
    """
    height, width, _ = image.shape
    for line in range(len(lines)):
        x0, y0 = lines[line, 0] - 0.5, lines[line, 1] - 0.5
        dx, dy = lines[line, 2] - lines[line, 0], lines[line, 3] - lines[line, 1]
        reach, per_length = lines[line, 4] / 2 + 0.5, 1 / max(dx * dx + dy * dy, 1e-12)
        top, bottom = min(y0, y0 + dy) - reach, max(y0, y0 + dy) + reach
        left, right = min(x0, x0 + dx) - reach, max(x0, x0 + dx) + reach
        for y in range(int(min(max(top + 1, 0.0), height)), int(min(max(bottom + 1, 0.0), height))):
            for x in range(int(min(max(left + 1, 0.0), width)), int(min(max(right + 1, 0.0), width))):
                along = min(max(((x - x0) * dx + (y - y0) * dy) * per_length, 0.0), 1.0)
                cover = reach - math.sqrt((x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2)
                if cover > 0:
                    opacity = min(cover, 1.0) * lines[line, 8]
                    for colour in range(3):
                        old = image[y, x, colour]
                        image[y, x, colour] = int(old + (lines[line, 5 + colour] - old) * opacity + 0.5)
