"""Small pictures for the tests of saliency."""

import numpy as np
from PIL import Image, ImageDraw

RED, GREEN, BLUE = (210, 40, 40), (40, 190, 40), (40, 60, 220)


def disc(colour, centre=(200, 70), radius=14, shape=(240, 320), background=(85, 85, 85)):
    rows, columns = np.indices(shape[:2]) + 0.5
    inside = np.hypot(columns - centre[0], rows - centre[1]) < radius
    return np.where(inside[..., None], colour, background).astype(np.uint8)


def blobs(shape, seed=0):
    """Smooth random colours."""
    coarse = np.random.default_rng(seed).integers(0, 256, (9, 11, 3), np.uint8)
    return np.asarray(Image.fromarray(coarse).resize(shape[::-1], Image.Resampling.BICUBIC))


def fruit(seed, scale=1, targets=1):
    """Dull orange discs among brighter things of other colours, and their boxes."""
    random = np.random.default_rng(seed)
    image = Image.new("RGB", (round(200 * scale), round(160 * scale)), (70, 90, 70))
    places = random.permutation(np.indices((5, 4)).reshape(2, -1).T)[:10] * 40 + random.uniform(4, 16, (10, 2))
    boxes = np.hstack([places, np.full((10, 2), 20)]) * scale
    for index, (left, top, width, height) in enumerate(boxes):
        colour = (170, 110, 50) if index < targets else (RED, GREEN, BLUE, (250, 250, 250))[index % 4]
        fill = tuple(np.add(colour, random.integers(-5, 6, 3)).tolist())
        ImageDraw.Draw(image).ellipse((left, top, left + width, top + height), fill)
    return np.asarray(image), boxes[:targets]


def orchard(count, first=0, **how):
    """The images, and the boxes."""
    return zip(*(fruit(seed, **how) for seed in range(first, first + count)), strict=True)
