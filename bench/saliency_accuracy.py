"""How well saliency predicts gaze, finds an odd item, and finds a learnt target, beside OpenCV.

python -m bench.saliency_accuracy DATA [gaze] [popout] [search] [folds]

DATA has osie/, bccd/ and cherry/. Each peer is shown at whichever of its settings scores best on the test images.
"""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import click
import cv2
import numpy as np

from bench import saliency_peers as peers
from bench import score
from bench.search_experiments import print_table
from bench.search_scenes import draw, singleton
from fastapa import fixations, learn_gains, saliency_map
from fastapa.attention import find
from fastapa.io.images import read_image
from fastapa.kernels.boxes import iou

TARGETS = {"bccd": "Platelets", "cherry": "cherry"}
MODELS = ("default", "itti1998", "iterative")
PEERS = {"OpenCV spectral residual": peers.spectral_residual, "OpenCV fine-grained": peers.fine_grained}
_BLURS = (0, 8, 16, 24, 32, 48)  # Sigmas, in pixels.
_ARRAYS, _FIXATIONS, _FOLDS, _FEW, _FEW_DRAWS = 500, 5, 5, 5, 10


def _blurred(salience: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(salience, (0, 0), sigma) if sigma else salience


def _bgr(mapper: peers.Mapper) -> peers.Mapper:
    return lambda image: mapper(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))


def gaze(data: Path) -> None:
    fixated = score.read_gaze(data / "osie")
    ours = {f"`{model}`": (functools.partial(saliency_map, model=model), [0]) for model in MODELS}
    rows = []
    for name, (mapper, blurs) in (ours | {name: (_bgr(make()), _BLURS) for name, make in PEERS.items()}).items():
        scores = []
        for path, points in fixated.items():
            elsewhere = np.concatenate([its for other, its in fixated.items() if other != path])
            salience = mapper(read_image(path))
            scores.append([score.gaze_scores(_blurred(salience, sigma), points, elsewhere) for sigma in blurs])
        rows.append([name, *(f"{value:.3f}" for value in np.mean(scores, axis=0).max(axis=0))])
    print_table([f"Gaze, {len(fixated)} images", "AUC", "NSS", "Shuffled AUC"], rows)


def popout(_: Path) -> None:
    finders: dict[str, Callable] = {f"`{model}`": functools.partial(fixations, model=model) for model in MODELS}
    for name, make in PEERS.items():
        finders[name] = lambda image, count, mapper=_bgr(make()): peers.scan(_blurred(mapper(image), 8), 1, count)  # noqa: B008
    hits = np.zeros((len(finders), 2))
    for column, dimension in enumerate(("colour", "orientation")):
        random = np.random.default_rng(0)
        for _trial in range(_ARRAYS):
            array = draw(singleton(dimension, random), random)
            hits[:, column] += [score.hits(first(array.image, count=1), array.cell)[0] for first in finders.values()]
    rows = ([name, *(f"{count / _ARRAYS:.1%}" for count in its)] for name, its in zip(finders, hits, strict=True))
    print_table([f"First fixation, {_ARRAYS} arrays", "Odd colour", "Odd orientation"], rows)


def _split(data: Path, name: str, split: str) -> tuple[list[np.ndarray], list[np.ndarray], list[Path]]:
    boxes = score.read_boxes(data / name / split, TARGETS[name])
    return [*map(read_image, boxes)], [*boxes.values()], [*boxes]


def _hits(look: Callable, images: Sequence[np.ndarray], boxes: Sequence[np.ndarray]) -> np.ndarray:
    """For each image, whether a target is hit at the first fixation, and within five."""
    hits = np.array([score.hits(look(image), its) for image, its in zip(images, boxes, strict=True)])
    return np.column_stack([hits[:, 0], hits.any(axis=1)])


def _ours(images: Sequence[np.ndarray], boxes: Sequence[np.ndarray], **how: str) -> Callable:
    return functools.partial(fixations, gains=learn_gains(images, boxes, **how), count=_FIXATIONS)


def _percent(hits: np.ndarray) -> str:
    return "{:.0%} / {:.0%}".format(*hits.mean(axis=0))


def _found(gains, images: Sequence[np.ndarray], boxes: Sequence[np.ndarray]) -> str:
    """Precision and recall. A box and a target match if each is the other's best, with an IoU above 0.3."""
    matched = found = 0
    for image, true in zip(images, boxes, strict=True):
        overlaps = iou(find(image, gains)[0][:, None], true)
        best = (overlaps == overlaps.max(axis=0, initial=0)) & (overlaps == overlaps.max(axis=1, keepdims=True))
        matched, found = matched + (best & (overlaps > 0.3)).sum(), found + len(overlaps)
    return f"{matched / max(found, 1):.0%} / {matched / sum(map(len, boxes)):.0%}"


def search(data: Path) -> None:
    columns = {}
    for name in TARGETS:
        images, boxes, _ = _split(data, name, "train")
        test, gains = _split(data, name, "val")[:2], learn_gains(images, boxes)
        few = np.random.default_rng(0).permutation(len(images))[: _FEW * _FEW_DRAWS].reshape(-1, _FEW)
        from_few = [_hits(_ours([images[i] for i in its], [boxes[i] for i in its]), *test) for its in few]
        cells = {
            "default gains": _percent(_hits(functools.partial(fixations, gains=gains), *test)),
            f"the same from {_FEW} images, mean of {_FEW_DRAWS} draws": _percent(np.concatenate(from_few)),
            "published gains, T1D1": _percent(_hits(_ours(images, boxes, method="snr"), *test)),
            "no gains": _percent(_hits(fixations, *test)),
        }
        radius = max(peers.typical_size(boxes))
        for peer, settings in peers.search_peers(images, boxes).items():
            looks = (lambda image, its=its, r=radius: peers.scan(its(image), r, _FIXATIONS) for its in settings)
            cells[peer] = _percent(max((_hits(look, *test) for look in looks), key=lambda hits: [*hits.sum(axis=0)]))
        columns[f"{name}, {len(test[0])} images"] = cells | {"`find`: precision / recall": _found(gains, *test)}
    rows = ([row, *(cells[row] for cells in columns.values())] for row in next(iter(columns.values())))
    print_table([f"First fixation / within {_FIXATIONS}", *columns], rows)


def folds(data: Path) -> None:
    """Cross-validation over both splits. Cherry tiles that were cut from one photograph stay in one fold."""
    rows = []
    for name in TARGETS:
        images, boxes, paths = (a + b for a, b in zip(*(_split(data, name, s) for s in ("train", "val")), strict=True))
        sources = [path.stem.partition("_")[0] if name == "cherry" else path.stem for path in paths]
        fold_of, hits = np.unique(sources, return_inverse=True)[1] % _FOLDS, []
        for fold in range(_FOLDS):
            train, test = (
                [[column[index] for index in np.flatnonzero(chosen)] for column in (images, boxes)]
                for chosen in (fold_of != fold, fold_of == fold)
            )
            hits.append(_hits(_ours(*train), *test))
        rows.append([name, str(len(images)), _percent(np.concatenate(hits))])
    print_table([f"{_FOLDS} folds", "Images", f"First fixation / within {_FIXATIONS}"], rows)


SUITES = {suite.__name__: suite for suite in (gaze, popout, search, folds)}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("suites", nargs=-1, type=click.Choice(list(SUITES)))
def main(data: Path, suites: tuple[str, ...]) -> None:
    for name in suites or SUITES:
        SUITES[name](data)


if __name__ == "__main__":
    main()
