"""Drawn scenes for the tracker's tests."""

import numpy as np
from PIL import Image
from scipy import ndimage

from fastapa import VideoTracker
from fastapa.kernels.boxes import iou

RED, BLUE, GREY, YELLOW = (190, 70, 60), (60, 80, 190), (120, 125, 115), (200, 190, 60)


def texture(height, width, colour=GREY, seed=0, contrast=250):
    rng = np.random.default_rng(seed)
    shade = ndimage.gaussian_filter(rng.normal(0, contrast, (height, width, 1)), (2, 2, 0))
    return (colour + shade + rng.normal(0, 3, (height, width, 3))).clip(0, 255).astype(np.uint8)


GROUND = texture(180, 280, contrast=120)
SPRITES = [texture(40, 30, colour, seed) for seed, colour in enumerate((RED, BLUE, YELLOW), 1)]


def draw(boxes, sprites=SPRITES, ground=GROUND):
    """Later boxes are in front. A box of None is not drawn."""
    image = Image.fromarray(ground)
    for box, sprite in zip(boxes, sprites, strict=False):
        if box is not None:
            left, top, width, height = map(round, box)
            image.paste(Image.fromarray(sprite).resize((width, height)), (left, top))
    return np.array(image)


def walk(*corners, frames, size=(30, 40)):
    """Boxes whose corners go evenly from each of `corners` to the next."""
    times, corners = np.linspace(0, len(corners) - 1, frames), np.array(corners)
    return np.array([[*(np.interp(t, range(len(corners)), axis) for axis in corners.T), *size] for t in times])


def run(frames, boxes, **keywords):
    """The tracks of every frame but the first, in which the targets start at `boxes`."""
    tracker = VideoTracker(**{"seed": 0, "threads": 1} | keywords)
    for box in boxes:
        tracker.add(frames[0], box)
    return [tracker.update(frame) for frame in frames[1:]]


def overlaps(history, path, target=0):
    return iou(np.array([tracks[target].box for tracks in history]), np.asarray(path, float)[1:])
