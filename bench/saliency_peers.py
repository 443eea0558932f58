"""OpenCV's ways to find what stands out, and to look for a marked kind of object. Each gives a map of an RGB image."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

Mapper = Callable[[np.ndarray], np.ndarray]
_HSV_BINS, _HSV_RANGES = [30, 16, 8], [0, 180, 0, 256, 0, 256]


def spectral_residual() -> Mapper:
    model = cv2.saliency.StaticSaliencySpectralResidual_create()
    return lambda image: model.computeSaliency(image)[1]


def fine_grained() -> Mapper:
    model = cv2.saliency.StaticSaliencyFineGrained_create()
    return lambda image: model.computeSaliency(image)[1]


def typical_size(boxes: Sequence[np.ndarray]) -> tuple[int, int]:
    width, height = np.median(np.concatenate(boxes)[:, 2:], axis=0).round().astype(int).tolist()
    return width, height


def _crops(image: np.ndarray, boxes: np.ndarray) -> list[np.ndarray]:
    return [image[top : top + height, left : left + width] for left, top, width, height in boxes.clip(0).astype(int)]


def back_projection(images: Sequence[np.ndarray], boxes: Sequence[np.ndarray], dimensions: int) -> Mapper:
    """The share of each bin of HS or HSV that lies in targets, averaged over a target's size."""
    axes, ranges, size = list(range(dimensions)), _HSV_RANGES[: 2 * dimensions], typical_size(boxes)

    def counts(parts: Sequence[np.ndarray]) -> np.ndarray:
        colours = (cv2.cvtColor(part, cv2.COLOR_RGB2HSV) for part in parts)
        return sum(cv2.calcHist([each], axes, None, _HSV_BINS[:dimensions], ranges) for each in colours)

    shares = counts([crop for pair in zip(images, boxes, strict=True) for crop in _crops(*pair)]) / (
        counts(images) + 10
    )
    table = cv2.Mat((255 * shares / shares.max()).astype(np.float32), wrap_channels=False)
    return lambda image: cv2.boxFilter(
        cv2.calcBackProject([cv2.cvtColor(image, cv2.COLOR_RGB2HSV)], axes, table, ranges, 1), cv2.CV_32F, size
    )


def matching(template: np.ndarray, method: int = cv2.TM_CCOEFF_NORMED) -> Mapper:
    height, width = template.shape[:2]
    margins = height // 2, (height - 1) // 2, width // 2, (width - 1) // 2
    return lambda image: cv2.copyMakeBorder(
        cv2.matchTemplate(image, template, method), *margins, cv2.BORDER_CONSTANT, value=-1e30
    )


def search_peers(images: Sequence[np.ndarray], boxes: Sequence[np.ndarray]) -> dict[str, list[Mapper]]:
    """Each peer, in each of its settings."""
    size = typical_size(boxes)
    crops = np.array([cv2.resize(crop, size) for pair in zip(images, boxes, strict=True) for crop in _crops(*pair)])
    mean = crops.mean(axis=0)
    nearest = crops[((crops - mean) ** 2).sum(axis=(1, 2, 3)).argmin()]
    return {
        "OpenCV back-projection": [back_projection(images, boxes, dimensions) for dimensions in (2, 3)],
        "OpenCV `matchTemplate`": [
            matching(template, method)
            for template in (mean.round().astype(np.uint8), nearest)
            for method in (cv2.TM_CCOEFF_NORMED, cv2.TM_CCOEFF)
        ],
    }


def scan(salience: np.ndarray, radius: float, count: int) -> np.ndarray:
    """Take the maximum, and inhibit a disc about it, in turn."""
    salience, points = salience.astype(np.float32), []
    for _ in range(count):
        points.append(cv2.minMaxLoc(salience)[3])
        cv2.circle(salience, points[-1], round(radius), -1e30, -1)
    return np.array(points)
