"""Learning discriminative gains from a stream of examples, one bounded batch at a time."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fastapa.attention import search, selection
from fastapa.attention.examples import Example, Region
from fastapa.attention.gains import Gains
from fastapa.attention.grid import Grid, side_of
from fastapa.attention.models import STANDARD_SIDE
from fastapa.attention.published import decibels
from fastapa.attention.saliency import attend, evidence
from fastapa.attention.scene import Scene, check_finite, sample
from fastapa.attention.search import MOST_CELLS, MOST_SIZES, SPAN, Layout
from fastapa.attention.softmax import Fitting, Sample, fit
from fastapa.kernels.center_surround import SIDE, gather
from fastapa.kernels.pixels import as_pixels
from fastapa.plugin import Channel
from fastapa.threads import spread

CHANNELS = ("hue-bands", "saturation-bands", "intensity-bands", "log-colour", "edges")
MOST_BANDS = 160


@dataclass(frozen=True)
class Training:
    """The constants of learning."""

    batch_images: int = 240
    batch_bytes: int = 300 << 20
    rounds: int = 3
    """Each round looks again for the places that the gains so far mistake for targets, and fits again."""
    places: int = 40_000
    """The places off the targets that a batch is fitted to, if no image then has more than `places_an_image`."""
    places_an_image: int = 1_500
    targets: int = 1_500
    """The most targets of a batch that are fitted to."""
    places_a_target: int = 12
    core: float = 0.25
    """How far from a box's centre a place is on the target, as a share of the box's sides."""
    octaves: float = 0.75
    """How far from a target's size a level's may be."""
    rare: float = 5.0
    """The percentage of targets that may be smaller, or larger, than all the levels."""
    least_cell: float = 2.0
    """In pixels of the training images."""
    uniform: float = 0.25
    """The share of places that are drawn with no regard to the gains so far."""
    sharpness: float = 0.7
    """The power of the odds in proportion to which the others are drawn."""
    margin: float = 0.5
    """Where the threshold lies, from the best false peak below it (0) to the worst true one above it (1)."""
    fitting: Fitting = dataclasses.field(default_factory=Fitting)


def learn(
    examples: Iterable[Example], channels: Mapping[str, Channel], threads: int, training: Training | None = None
) -> Gains | None:
    """Fit each batch, and average the fits. Returns None if no image has a target."""
    training = training or Training()
    bands = [len(channel.bands) for channel in channels.values()]
    if sum(bands) > MOST_BANDS:
        raise ValueError(f"the channels have {sum(bands)} bands; the limit is {MOST_BANDS}")
    layout, mean, fitted, images, reviews = None, np.empty(0), 0, 0, []
    for batch in _batches(examples, training):
        images += len(batch)
        if marked := sum(len(example.target.boxes) > 0 for example in batch):
            if layout is None:
                layout = _layout(batch, training)
                mean = np.zeros(sum(bands) * SIDE**2 + len(layout.sizes))
            vector = mean
            hard = [np.empty(0, np.int64)] * len(batch)
            for turn in range(training.rounds):
                gains = _as_gains(vector, channels, layout)
                draw = functools.partial(_draw, batch=batch, hard=hard, gains=gains, turn=turn, training=training)
                vector = fit(spread(draw, range(len(batch)), threads), bands, vector, training.fitting)
            fitted += marked
            mean = mean + (vector - mean) * marked / fitted
        if layout:
            reviews += spread(functools.partial(_review, gains=_as_gains(mean, channels, layout)), batch, threads)
    if layout is None:
        return None
    gains = _as_gains(mean, channels, layout)
    odds, true, saliences = (np.concatenate(parts) for parts in zip(*reviews, strict=True))
    threshold = _threshold(odds, true, search.blank_odds(gains.size_gains), training.margin)
    before, after = (decibels(*pair) for pair in saliences.mean(axis=0))
    return dataclasses.replace(gains, threshold=threshold, snr_before=before, snr_after=after, images=images)


def _batches(examples: Iterable[Example], training: Training) -> Iterator[list[Example]]:
    """Each list is emptied when the next is asked for."""
    batch: list[Example] = []
    size = 0
    for example in examples:
        if len(batch) == training.batch_images or size > training.batch_bytes:
            yield batch
            batch.clear()
            size = 0
        batch.append(_kept(example))
        size += batch[-1].pixels.nbytes
    yield batch


def _kept(example: Example) -> Example:
    """A copy with boxes only, and with no more pixels than a search for targets of half their size would use."""
    shape, boxes = example.pixels.shape, example.target.boxes
    needed = np.median(boxes[:, 2:].min(axis=1)) / (4 * SPAN) if len(boxes) else 1.0
    step = min(max(needed, side_of(shape) / (2 * MOST_CELLS**0.5)), side_of(shape) / STANDARD_SIDE)
    if step < 2:
        return Example(as_pixels(example.pixels.copy()), Region(shape, boxes))
    grid = Grid.over(shape, step, step)
    image = np.empty((3, grid.rows, grid.columns), np.float32)
    sample(example.pixels, grid, image, 1)
    pixels = as_pixels(np.moveaxis(image, 0, 2))
    return Example(pixels, Region(pixels.shape, boxes / ([grid.step_x, grid.step_y] * 2)))


def _layout(batch: Sequence[Example], training: Training) -> Layout:
    shares = np.concatenate([example.target.boxes[:, 2:] / side_of(example.pixels.shape) for example in batch])
    box = np.median(shares, axis=0)
    smallest, largest = np.percentile(np.log2(shares / box).mean(axis=1), [training.rare, 100 - training.rare]).round()
    side = np.median([side_of(example.pixels.shape) for example in batch])
    least = max(training.least_cell / side, MOST_CELLS**-0.5)
    # No level is finer than the pixels can support. A coarser one costs little, and finds a target that comes near.
    first = int(min(max(smallest, np.ceil(np.log2(least * SPAN / box.max())), -(MOST_SIZES // 2)), 0))
    sizes = tuple(2.0**octave for octave in range(first, int(max(largest, 1)) + 1))[:MOST_SIZES]
    width, height = np.maximum(box * sizes[0] / SPAN, least).tolist()
    return Layout((float(box[0]), float(box[1])), sizes, (width, height))


def _as_gains(vector: np.ndarray, channels: Mapping[str, Channel], layout: Layout) -> Gains:
    squares = vector[: -len(layout.sizes)].astype(np.float32).reshape(-1, SIDE, SIDE)
    parts = np.split(squares, np.cumsum([len(channel.bands) for channel in channels.values()])[:-1])
    size_gains = tuple(vector[-len(layout.sizes) :].tolist())
    band_gains = dict(zip(channels, parts, strict=True))
    return Gains("discriminative", channels, band_gains, 0, 0, 0, layout=layout, size_gains=size_gains)


def _draw(
    index: int, batch: Sequence[Example], hard: list[np.ndarray], gains: Gains, turn: int, training: Training
) -> Sample:
    """Draw one image's places. Those that were sure to be drawn are noted in `hard`, and are drawn from then on."""
    example, layout, random = batch[index], gains.layout, np.random.default_rng([index, turn])
    assert layout
    with layout.scene(example.pixels, None, 1) as scene:
        grids = [scene.grid(level) for level in layout.levels]
        free = np.concatenate([example.target.cover(grid).ravel() < 0.5 for grid in grids])
        chances = np.concatenate([np.full(grid.rows * grid.columns, grid.step_x) for grid in grids]) * free
        chances /= chances.sum() or 1
        if any(gains.size_gains) and free.any():
            scores = search.level_scores(scene, layout, gains.channels, gains.band_gains, gains.size_gains)
            powers = np.where(free, np.concatenate([score.ravel() for score in scores]), -np.inf).astype(np.float64)
            odds = np.exp(training.sharpness * (powers - powers.max()))
            chances = training.uniform * chances + (1 - training.uniform) * odds / odds.sum()
        chances = np.minimum(chances * min(training.places / len(batch), training.places_an_image), 1)
        chances[hard[index]] = 1
        hard[index] = np.flatnonzero(chances == 1)
        off = np.flatnonzero(random.random(len(chances)) < chances)
        boxes = random.permutation(example.target.boxes)[: -(-training.targets // len(batch))]
        on = [random.permutation(_places_on(box, scene, layout, training))[: training.places_a_target] for box in boxes]
        rows = _rows(np.concatenate([off, *on]), scene, gains)
    return Sample(rows, 1 / chances[off], np.array([len(places) for places in on], np.int64))


def _places_on(box: np.ndarray, scene: Scene, layout: Layout, training: Training) -> np.ndarray:
    """The places near a box's centre, on the levels near its size. Places count through the levels' cells in turn."""
    octave = np.log2(box[2:] / side_of(scene.shape) / layout.box).mean() - np.log2(layout.sizes[0])
    places, passed = [], 0
    for index, level in enumerate(layout.levels):
        grid = scene.grid(level)
        if abs(index - np.clip(octave, 0, len(layout.sizes) - 1)) <= training.octaves:
            away = [
                abs(at - box[axis] - box[axis + 2] / 2) / box[axis + 2]
                for axis, at in enumerate(grid.centres(scene.shape))
            ]
            columns, rows = (np.flatnonzero(each <= max(training.core, each.min())) for each in away)
            places.append(passed + (rows[:, None] * grid.columns + columns).ravel())
        passed += grid.rows * grid.columns
    return np.concatenate(places)


def _rows(places: np.ndarray, scene: Scene, gains: Gains) -> np.ndarray:
    layout = gains.layout
    assert layout
    starts = np.cumsum([0] + [scene.grid(level).rows * scene.grid(level).columns for level in layout.levels])
    levels = np.searchsorted(starts, places, "right") - 1
    columns = np.cumsum([0] + [squares.size for squares in gains.band_gains.values()])
    rows = np.zeros((len(places), columns[-1] + len(layout.sizes)), np.float32)
    rows[np.arange(len(places)), columns[-1] + levels] = 1
    for (name, channel), first, last in zip(gains.channels.items(), columns, columns[1:], strict=False):
        for level, planes in enumerate(layout.planes(scene, name, channel)):
            chosen = np.flatnonzero(levels == level)
            gather(planes, places[chosen] - starts[level], chosen, first, rows)
        check_finite(name, rows[:, first:last])
    return rows


def _review(example: Example, gains: Gains) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log odds of an image's best peaks, which of them are targets, and the saliences before and after."""
    boxes, seen = example.target.boxes, evidence(example.pixels, None, gains, 1)
    found, peaks = seen.peaks_above(-np.inf)
    kept = slice(min(2 * len(boxes) + 3, 1_000))
    true = selection.contains(boxes, (found[:, :2] + found[:, 2:] / 2)[kept]).sum(axis=1) > 0
    if not len(boxes):
        return peaks[kept], true, np.empty((0, 2, 2))
    plain = attend(example.pixels, threads=1)
    maps = (plain.cells, plain.grid), (np.exp(seen.odds - seen.odds.max(), dtype=np.float64), seen.grid)
    return peaks[kept], true, np.array([[example.means(cells / (cells.mean() or 1), on) for cells, on in maps]])


def _threshold(odds: np.ndarray, true: np.ndarray, blank: float, margin: float) -> float:
    """The cut between peaks with the best F1 score."""
    order = np.argsort(-odds, kind="stable")
    odds, hits = np.append(odds[order], blank), np.cumsum(true[order])
    if not true.any():
        return float(odds[0]) + 1
    last = np.argmax(hits / (np.arange(1, len(hits) + 1) + hits[-1]))
    return float(odds[last + 1] + margin * (odds[last] - odds[last + 1]))
