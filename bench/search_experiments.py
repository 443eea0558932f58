"""The experiments of Navalpakkam and Itti (2006), on our own search arrays.

python -m bench.search_experiments [--picture docs/images/search-arrays.png]
"""

import functools
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import click
import numpy as np
from PIL import Image, ImageDraw

from bench import score
from bench.search_scenes import KINDS, LEVELS, Array, Search, among_levels, draw
from fastapa import Gains, learn_gains
from fastapa.attention import published
from fastapa.attention.examples import examples
from fastapa.attention.gains import KNOWLEDGE
from fastapa.attention.models import snr_model
from fastapa.attention.results import Salience
from fastapa.batch import map_trials

PUBLISHED = {
    "a": (1.3, 7.7, 7.7, 7.7),
    "b": (-0.4, 7.7, 7.7, 7.7),
    "c": (-4.6, -3.0, -5.2, -2.6),
    "d": (-5.8, -5.0, -5.5, -4.9),
    "e": (7.1, 7.6, 7.7, 7.7),
    "f": (-2.5, 5.6, 3.8, 6.0),
    "g": (-1.2, 1.9, 4.5, 5.9),
    "h": (-1.0, 3.5, 1.2, 4.8),
    "i": (0.1, 0.5, 1.0, 3.0),
}
"""The SNR in dB, for each of `KNOWLEDGE`."""
NOISE = 0.1
"""The standard deviation of the neural noise in each cell of each map. It equals the baseline salience."""
MOST_FIXATIONS = 200
Weights = dict[str, np.ndarray]


def _learn(arrays: list[Array], knowledge: str) -> Gains:
    images, targets, distractors, _ = zip(*arrays, strict=True)
    return learn_gains(images, targets, distractors=distractors, method="snr", knowledge=knowledge, threads=1)


def _weights(gains: Gains) -> Weights:
    """What each map is multiplied by, in a saliency map that is the mean of the channels."""
    return {
        name: gains.channel_gains[name] * bands / bands.size / len(gains.channels)
        for name, bands in gains.band_gains.items()
    }


def by_knowledge(arrays: list[Array]) -> tuple[Gains, list[Weights]]:
    learnt = [_learn(arrays, knowledge) for knowledge in KNOWLEDGE]
    return learnt[0], [*map(_weights, learnt)]


def by_grain(arrays: list[Array]) -> tuple[Gains, list[Weights]]:
    """No gains; coarse ones, which are one for each channel; and fine ones, for each band and scale too."""
    none, fine = _learn(arrays, "T0D0"), _learn(arrays, "T1D1")
    means = []
    for example in _examples(arrays):
        stacks, grid = published.weighed_maps(example.pixels, none.channels, 1)
        means.append(example.means(np.array([stack.mean(axis=(0, 1)) for stack in stacks.values()]), grid))
    snr = published.ratio(*np.mean(means, axis=0))
    coarse = {name: its * gain for (name, its), gain in zip(_weights(none).items(), snr / snr.mean(), strict=True)}
    return none, [_weights(none), coarse, _weights(fine)]


def _examples(arrays: list[Array]) -> Iterable:
    images, targets, distractors, _ = zip(*arrays, strict=True)
    return examples(images, targets, False, distractors)


def experiment(job: tuple[Search, Callable], train: int = 50, test: int = 100, seed: int = 0) -> np.ndarray:
    """The SNR in dB and the number of fixations to the target, as (test arrays, conditions, 2)."""
    search, conditions = job
    random = np.random.default_rng(seed)
    gains, all_weights = conditions([draw(search, random) for _ in range(train)])
    results = np.empty((test, len(all_weights), 2))
    for trial in range(test):
        array = draw(search, random)
        (example,) = _examples([array])
        stacks, grid = published.weighed_maps(example.pixels, gains.channels, 1)
        noise = NOISE * random.standard_normal(grid[:2])
        for index, weights in enumerate(all_weights):
            # The weighted sum of each map's own normal noise is one normal noise.
            spread = np.sqrt(sum((its**2).sum() for its in weights.values()))
            cells = sum(np.tensordot(weights[name], stack) for name, stack in stacks.items()) + spread * noise
            seen = Salience(cells.astype(np.float32), snr_model(gains.channels), grid, array.image.shape, 1)
            hits = np.append(score.hits(seen.fixations(MOST_FIXATIONS - 1), array.cell), True)
            results[trial, index] = published.decibels(*example.means(cells, grid)), hits.argmax() + 1
    return results


def _cells(values: np.ndarray) -> list[str]:
    errors = values.std(axis=0, ddof=1) / np.sqrt(len(values))
    return [f"{mean:.1f} ± {error:.2f}" for mean, error in zip(values.mean(axis=0), errors, strict=True)]


def print_table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    names = list(header)
    for row in (names, ["---"] * len(names), *rows):
        print("| " + re.sub(r"-(?=\d)", "−", " | ".join(row)) + " |")
    print()


def _picture(path: Path) -> None:
    searches = KINDS | {f"MID {dimension}": among_levels(dimension, 1) for dimension in LEVELS}
    side, columns = 288, 4
    sheet = Image.new("RGB", ((side + 4) * columns, (side + 24) * len(searches) // columns), "white")
    for index, (name, search) in enumerate(searches.items()):
        array = draw(search, np.random.default_rng(index))
        image, (left, top, width, height) = Image.fromarray(array.image), array.cell[0]
        ImageDraw.Draw(image).ellipse((left, top, left + width, top + height), outline="orange", width=4)
        x, y = index % columns * (side + 4), index // columns * (side + 24)
        sheet.paste(image.resize((side, side), Image.Resampling.BOX), (x, y + 22))
        ImageDraw.Draw(sheet).text((x + 2, y + 2), name, "black", font_size=16)
    sheet.quantize(128, Image.Quantize.FASTOCTREE).save(path, optimize=True)


@click.command(help=__doc__)
@click.option("--train", default=50, show_default=True, help="Arrays to learn from.")
@click.option("--test", default=100, show_default=True, help="Arrays to search.")
@click.option("--seed", default=0, show_default=True)
@click.option("--picture", type=Path, help="Also draw one array of each kind.")
@click.option("--workers", type=int, help="Local processes.")
@click.option("--cluster", help="A Dask scheduler's address.")
def main(train: int, test: int, seed: int, picture: Path | None, workers: int | None, cluster: str | None) -> None:
    from bench import search_experiments as this  # Workers cannot import from __main__.

    if picture:
        _picture(picture)
    targets = {
        f"{level} {dimension}": among_levels(dimension, index)
        for dimension in LEVELS
        for index, level in enumerate(("LOW", "MID", "HIGH"))
    }
    jobs = [(search, this.by_knowledge) for search in KINDS.values()] + [(s, this.by_grain) for s in targets.values()]
    trial = functools.partial(this.experiment, train=train, test=test, seed=seed)
    results = dict(zip([*KINDS, *targets], map_trials(trial, jobs, workers, cluster), strict=True))
    beside = (
        [kind, *(f"{ours} ({its})" for ours, its in zip(_cells(results[kind][..., 0]), PUBLISHED[kind], strict=True))]
        for kind in KINDS
    )
    print_table(["SNR in dB (published)", *KNOWLEDGE], beside)
    print_table(["Fixations", *KNOWLEDGE], ([kind, *_cells(results[kind][..., 1])] for kind in KINDS))
    header = [f"{what}, {grain}" for what in ("SNR", "Fixations") for grain in ("no gains", "coarse", "fine")]
    rows = ([name, *_cells(results[name][..., 0]), *_cells(results[name][..., 1])] for name in targets)
    print_table(["Target", *header], rows)


if __name__ == "__main__":
    main()
