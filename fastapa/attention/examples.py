"""Training images with their targets, checked and handed on one at a time."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy import ndimage

from fastapa.attention.grid import Grid, Shape
from fastapa.attention.scene import sample
from fastapa.kernels.pixels import as_pixels

MOST_BOXES = 100_000
_MISSING = object()


@dataclass(frozen=True, eq=False)
class Region:
    """A part of an image: some boxes, or a mask."""

    shape: Shape
    boxes: np.ndarray
    """Left, top, width and height. For a mask, those of its connected parts."""
    mask: np.ndarray | None = None

    def cover(self, grid: Grid) -> np.ndarray:
        """The share of each cell that the region covers."""
        if self.mask is not None:
            cover = np.empty((3, grid.rows, grid.columns), np.float32)
            sample(as_pixels(self.mask), grid, cover, 1)
            return cover[0].clip(0, 1)
        across, down = (
            _overlaps(centres, step, self.boxes[:, axis], self.boxes[:, axis + 2])
            for axis, (centres, step) in enumerate(
                zip(grid.centres(self.shape), (grid.step_x, grid.step_y), strict=True)
            )
        )
        return np.minimum(down.T @ across, 1)


def _overlaps(centres: np.ndarray, step: float, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    ends = np.minimum(centres + step / 2, (starts + lengths)[:, None])
    return (np.maximum(ends - np.maximum(centres - step / 2, starts[:, None]), 0) / step).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Example:
    pixels: np.ndarray
    target: Region
    distractors: Region | None = None
    """None stands for all that is not the target."""

    def means(self, maps: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
        """The mean of each of `maps[..., rows, columns]` on the target, and on the distractors."""
        target = self.target.cover(grid)
        rest = 1 - target if self.distractors is None else self.distractors.cover(grid) * (1 - target)
        on_target, on_rest = (np.einsum("...ij,ij", maps, cover / (cover.sum() or 1)) for cover in (target, rest))
        return on_target.astype(np.float64), on_rest.astype(np.float64)


def examples(images: Iterable[Any], targets: Iterable[Any], are_masks: bool, distractors: Any) -> Iterator[Example]:
    kind, region = ("masks", _from_mask) if are_masks else ("boxes", _from_boxes)
    columns = [images, targets, *([] if distractors is None else [distractors])]
    for index, row in enumerate(itertools.zip_longest(*columns, fillvalue=_MISSING)):
        for name, value in zip(("images", kind, "distractors"), row, strict=False):
            if value is _MISSING:
                raise ValueError(f"there must be one entry of {kind} for each image, but {name} ends after {index}")
        pixels = as_pixels(row[0], f"images[{index}]")
        names = f"{kind}[{index}]", f"distractors[{index}]"
        yield Example(pixels, *(region(value, pixels.shape, name) for value, name in zip(row[1:], names, strict=False)))


def _from_boxes(value: Any, shape: Shape, name: str) -> Region:
    try:
        boxes = np.array(value, np.float64, ndmin=2)
    except TypeError, ValueError:
        boxes = np.empty((1, 1))
    if boxes.size and (boxes.ndim != 2 or boxes.shape[1] != 4):
        raise ValueError(f"{name} must be rows of four numbers: left, top, width and height (or use masks=)")
    boxes = boxes.reshape(-1, 4)
    _check_number(len(boxes), name)
    if fault := first_fault(boxes, shape):
        raise ValueError(f"{name}[{fault[0]}], {boxes[fault[0]].tolist()}, {fault[1]}")
    corners = np.maximum(boxes[:, :2], 0), np.minimum(boxes[:, :2] + boxes[:, 2:], shape[1::-1])
    return Region(shape, np.hstack([corners[0], corners[1] - corners[0]]))


def first_fault(boxes: np.ndarray, shape: Shape) -> tuple[int, str] | None:
    """The index of a box that cannot be learnt from, and what is wrong with it."""
    outside = (boxes[:, :2] >= shape[1::-1]) | (boxes[:, :2] <= -boxes[:, 2:])
    for bad, problem in (
        (~np.isfinite(boxes), "is not finite"),
        (boxes[:, 2:] <= 0, "must have a positive width and height"),
        (outside, f"is wholly outside its image, which is {shape[1]} × {shape[0]}"),
    ):
        if bad.any():
            return int(bad.any(axis=1).argmax()), problem
    if len(boxes) and boxes.max() <= 1 and boxes[:, 2:].max() < 1:
        return 0, "is smaller than a pixel; boxes are in pixels, not in shares of the image"
    return None


def _from_mask(value: Any, shape: Shape, name: str) -> Region:
    mask = np.asarray(value)
    if mask.shape[:2] != shape[:2] or mask.ndim > 3 or mask.dtype.kind not in "buif":
        raise ValueError(f"{name} must be an array of its image's size, {shape[:2]}; got {mask.shape} of {mask.dtype}")
    mask = mask > (0.5 if mask.dtype.kind == "f" else 0)
    mask = mask if mask.ndim == 2 else mask[..., :3].max(axis=2)
    labels, count = ndimage.label(mask, np.ones((3, 3)))
    _check_number(count, name)
    boxes = [(x.start, y.start, x.stop - x.start, y.stop - y.start) for y, x in ndimage.find_objects(labels)]
    return Region(shape, np.array(boxes, np.float64).reshape(-1, 4), mask)


def _check_number(count: int, name: str) -> None:
    if count > MOST_BOXES:
        raise ValueError(f"{name} has {count:,} objects; the limit is {MOST_BOXES:,} in one image")
