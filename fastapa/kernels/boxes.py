"""Boxes, as left, top, width and height along the last axis. Other axes broadcast."""

import numpy as np


def area(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2] * boxes[..., 3]


def common_area(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    return sides.clip(0).prod(-1)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union."""
    common = common_area(a, b)
    return common / (area(a) + area(b) - common)
