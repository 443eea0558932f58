"""The default rule and its two halves beside an equal split. Run `python -m bench.allocation`."""

import functools
from pathlib import Path

import click
import numpy as np

from bench.score import read_mot
from fastapa.allocation import Surprise
from fastapa.likelihood import Gaussian, RangeBearing
from fastapa.motion import ConstantVelocity
from fastapa.testing import Trial, compare_rules, scenes, score_table

TARGETS, STEPS = 32, 200
_MANOEUVRES = {  # Accelerations as complex numbers, step by step. None of these was used in choosing constants.
    "weave": 1.3 * np.cos(0.5 * np.arange(14)),
    "dash and stop": np.repeat([1.2, 0, -1.2], [3, 6, 3]),
    "spiral": np.linspace(0.3, 1.2, 16) * np.exp(0.4j * np.arange(16)),
}
_PIECE, _PIXEL_NOISE, _PIXEL_ACCELERATION = 60, 2.0, 1.0


def manoeuvring(name: str, seed: int) -> Trial:
    """As `burst`, with another manoeuvre."""
    rng, push = np.random.default_rng(seed), np.zeros((STEPS, TARGETS), complex)
    for step, target in np.argwhere(rng.random(push.shape) < 1 / 80):
        move = _MANOEUVRES[name][: STEPS - step]
        push[step : step + len(move), target] = move * np.exp(2j * np.pi * rng.random())
    noise = np.full((TARGETS, 1), scenes.MOTION_NOISE)
    return Trial(*scenes.drive(rng, noise, np.stack([push.real, push.imag], axis=-1)))


def by_radar(name: str, seed: int) -> Trial:
    """A standard scene, seen from the origin in range and bearing."""
    truth, noise = scenes.scene(name, seed)[0], (1.0, 0.005)
    place = truth[..., 0] + 1j * truth[..., 1]
    seen = np.random.default_rng([seed, 1]).normal(np.stack([abs(place), np.angle(place)], axis=-1), noise)
    return Trial(truth, seen, likelihood=RangeBearing(noise), lost=10)


@functools.cache
def _pieces(folder: Path) -> np.ndarray:
    """Every stretch of labelled box centres, (pieces, steps, 2)."""
    pieces = []
    for path in sorted(folder.glob("*/gt.txt")):
        boxes = read_mot(path)
        for frame, target in boxes:
            keys = [(frame + step, target) for step in range(_PIECE)]
            if frame % 10 == 1 and all(key in boxes for key in keys):
                pieces.append([boxes[key][:2] + boxes[key][2:] / 2 for key in keys])
    return np.array(pieces)


def real_motion(folder: Path, seed: int) -> Trial:
    """Stretches of real tracks, with added noise."""
    rng = np.random.default_rng(seed)
    places = rng.choice(_pieces(folder), TARGETS, replace=False).swapaxes(0, 1)
    truth = np.concatenate([places, np.gradient(places, axis=0)], axis=-1)
    model = ConstantVelocity(2, _PIXEL_ACCELERATION), Gaussian(_PIXEL_NOISE)
    return Trial(truth, rng.normal(places, _PIXEL_NOISE), *model, sd=_PIXEL_NOISE, lost=5 * _PIXEL_NOISE)


@click.command()
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="The folder of real data.")
@click.option("--seeds", default=16, type=click.IntRange(4))
@click.option("--workers", type=int, help="Local processes. By default, one for each core.")
@click.option("--cluster", metavar="ADDRESS", help="Use the Dask cluster with this scheduler instead.")
def main(data: Path | None, seeds: int, workers: int | None, cluster: str | None) -> None:
    """Print each rule's lost share, its median error, and the particles that an equal split needs to match it."""
    halves = {"allocation alone": Surprise(threshold=10), "proposal alone": Surprise(gain=0)}
    others = {name: functools.partial(manoeuvring, name) for name in _MANOEUVRES}
    others |= {f"{name}, range and bearing": functools.partial(by_radar, name) for name in ("calm", "burst")}
    others |= {"real motion": functools.partial(real_motion, data / "video")} if data else {}
    default, fresh = {"surprise": "surprise"}, range(1000, 1000 + seeds)
    for rules, where, particles in (
        (default | halves | {"always steered": Surprise(threshold=0)}, ["burst"], (64, 128)),
        (default, ["calm"], (32, 64, 256, 1024)),
        (default, ["mixed"], (64,)),
        (default, others, (64,)),
    ):
        scores = compare_rules(rules, where, particles, fresh, most_saving=128, workers=workers, cluster=cluster)
        print(score_table(scores), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
