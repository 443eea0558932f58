"""Allocation rules side by side, on the same data and the same seeds."""

import functools
import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fastapa.batch import map_trials
from fastapa.filtering.layout import LEAST_COUNT
from fastapa.plugin import Rule
from fastapa.plugin.registry import resolve
from fastapa.testing import scenes as standard
from fastapa.testing.scenes import Trial

_LEAST_SAVING = 1 / 4
_LEAST_LOSSES = 4  # With losses in fewer of the seeds than this, no saving can be told from luck.
_RESAMPLES = 400
_NEARLY = 0.99  # A saving this near the end of the search counts as reaching it.
_LOST, _ERROR, _SECONDS = range(3)


class Score(NamedTuple):
    """How one rule did on one scene, with so many `particles` for each target."""

    scene: str
    particles: int
    rule: str
    lost: float  #: the share of target-steps in which the estimate was far from the truth
    error: float  #: the median distance from the truth, as the mean over seeds
    seconds: float  #: the mean CPU time of a step of all targets
    saving: float  #: how many times the particles an equal split needs to lose as few. NaN if too few were lost to tell
    saving_range: tuple[float, float]  #: its 90% interval, by a bootstrap over seeds
    most_saving: int  #: the largest saving that was looked for; one that reaches it may be larger


def _measure(runs: Sequence[tuple[Rule, int]], job: tuple[Callable[[int], Trial], int]) -> np.ndarray:
    make, seed = job
    trial, rows = make(seed), []
    for rule, particles in runs:
        tracking = trial.filter(rule, particles, seed)
        first = tracking.run(trial.observations[:1])  # Loads compiled code and lays out memory, which is not timed.
        start = time.thread_time()
        rest = tracking.run(trial.observations[1:])
        seconds = (time.thread_time() - start) / len(rest.mean)
        rows.append((*standard.errors(trial.truth, np.vstack([first.mean, rest.mean]), trial.lost), seconds))
    return np.array(rows)


def particles_for(lost: float, counts: Sequence[int], losses: np.ndarray) -> float:
    """The count at which `losses`, measured at rising `counts`, fall to `lost`; the nearest count if they never do."""
    floor = 1e-9
    falling = np.log(np.minimum.accumulate(losses) + floor) - floor * np.arange(len(counts))
    return float(np.exp(np.interp(-np.log(lost + floor), -falling, np.log(counts))))


def _savings(
    lost: np.ndarray, particles: int, equal: Mapping[int, np.ndarray], most: int
) -> tuple[float, float, float]:
    """The saving, and the ends of its interval, from each seed's lost share under the rule and under equal splits."""
    if np.count_nonzero(lost) < _LEAST_LOSSES:
        return math.nan, math.nan, math.nan
    counts = [count for count in sorted(equal) if _LEAST_SAVING <= count / particles <= most]
    losses = np.array([equal[count] for count in counts])
    picks = [np.arange(len(lost)), *np.random.default_rng(0).integers(len(lost), size=(_RESAMPLES, len(lost)))]
    ratios = [particles_for(lost[pick].mean(), counts, losses[:, pick].mean(1)) / particles for pick in picks]
    low, high = np.quantile(ratios[1:], [0.05, 0.95])
    return ratios[0], float(low), float(high)


def compare_rules(
    rules: Iterable[str] | Mapping[str, Rule | str],
    scenes: Iterable[str] | Mapping[str, Callable[[int], Trial]] = standard.NAMES,
    particles: Iterable[int] = (64,),
    seeds: int | Iterable[int] = 16,
    *,
    most_saving: int = 32,
    workers: int | None = 1,
    cluster: str | None = None,
) -> list[Score]:
    """Score each rule on each scene, at each number of particles for a target. "equal" is always among the rules.

    Args:
        rules: the names of installed rules, or `{label: rule}`.
        scenes: names from `fastapa.testing.scenes`, or `{label: make}`, where `make(seed)` returns a `Trial`.
        particles: the budgets, divided by the number of targets.
        seeds: how many to use, or which. Each makes new data.
        most_saving: an equal split is tried with up to this many times a rule's particles. A power of 2.
        workers: the number of local processes; None fills the cores. With more than 1, times are rougher, and rules
            and scenes must be importable.
        cluster: the address of a Dask scheduler, to use instead.
    """
    if not isinstance(rules, Mapping):
        rules = {name: name for name in ([rules] if isinstance(rules, str) else rules)}
    if not isinstance(scenes, Mapping):
        names = [scenes] if isinstance(scenes, str) else scenes
        scenes = {name: functools.partial(standard.trial, name) for name in names}
    equal = resolve(Rule, "equal")
    made = {"equal": equal} | {label: resolve(Rule, rule) for label, rule in rules.items()}
    budgets, chosen = sorted(set(particles)), list(range(seeds) if isinstance(seeds, int) else seeds)
    if not (chosen and budgets and budgets[0] >= LEAST_COUNT):
        raise ValueError(f"give at least one seed, and at least {LEAST_COUNT} particles for each target")
    if most_saving < 2 or most_saving & (most_saving - 1):
        raise ValueError(f"the most saving to look for must be 2, 4, 8 or a higher power of 2; got {most_saving}")

    def run(make: Callable[[int], Trial], runs: list[tuple[Rule, int]]) -> np.ndarray:
        """(runs, seeds, measures)"""
        jobs, measure = [(make, seed) for seed in chosen], functools.partial(_measure, runs)
        if workers == 1 and cluster is None:  # A rule's own exception then reaches its author as it is.
            return np.stack([measure(job) for job in jobs], axis=1)
        return np.stack(map_trials(measure, jobs, None if cluster else workers, cluster), axis=1)

    scores = []
    rows = [(count, label) for count in budgets for label in made]
    fewer = sorted({max(count // part, LEAST_COUNT) for count in budgets for part in (2, 4)})
    for scene, make in scenes.items():
        results = run(make, [(made[label], count) for count, label in rows] + [(equal, count) for count in fewer])
        measured = dict(zip(rows, results, strict=False))
        ladder = dict(zip(fewer, results[len(rows) :, :, _LOST], strict=True))
        ladder |= {count: measured[count, "equal"][:, _LOST] for count in budgets}
        for (count, label), result in measured.items():
            lost, reach = result[:, _LOST], count
            savings = functools.partial(_savings, lost, count, ladder, most_saving)
            # An equal split gets more particles until it is clearly the better one.
            while (saving := savings())[2] * count > _NEARLY * reach and reach < most_saving * count:
                reach *= 2
                if reach not in ladder:
                    ladder[reach] = run(make, [(equal, reach)])[0, :, _LOST]
            means = float(lost.mean()), float(result[:, _ERROR].mean()), float(result[:, _SECONDS].mean())
            scores.append(Score(scene, count, label, *means, saving[0], saving[1:], most_saving))
    return scores


def _needs(score: Score) -> str:
    if math.isnan(score.saving):
        return "too few lost to tell"
    if score.rule == "equal":
        return str(score.particles)

    def bound(saving: float) -> str:
        return "≥" if saving > _NEARLY * score.most_saving else "≤" if _NEARLY * saving < _LEAST_SAVING else ""

    middle, low, high = (f"{bound(saving)}{saving:#.3g}" for saving in (score.saving, *score.saving_range))
    text = f"{bound(score.saving)}{score.saving * score.particles:.0f}, {middle.rstrip('.')}×"
    return text if low == high else f"{text} ({low.rstrip('.')} to {high.rstrip('.')})"


def score_table(scores: Iterable[Score]) -> str:
    """Scores as a Markdown table, with its columns lined up."""
    rows = [("scene", "particles", "rule", "lost", "median error", "µs a step", "equal needs (90% interval)")]
    for each in scores:
        figures = f"{each.lost:.2%}", f"{each.error:#.4g}", f"{each.seconds * 1e6:.1f}"
        rows.append((each.scene, str(each.particles), each.rule, *figures, _needs(each)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        map(str.ljust, row, widths, strict=True) for row in [rows[0], ["-" * width for width in widths], *rows[1:]]
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
