"""The results as Markdown."""

from collections.abc import Iterable, Iterator

import numpy as np

from bench.paper import RULES, capacity
from bench.paper.experiments import BUDGETS, CASES, PAPER_TRIALS, PUBLISHED, Results, ratio_range, ratios


def markdown(head: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    titles = list(head)
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [titles, ["---"] * len(titles), *rows])


def _short(value: float) -> str:
    return f"{value:.2f}" if value < 9.995 else f"{value:.0f}"


def _with_range(values: np.ndarray, low: np.ndarray, high: np.ndarray, form=_short) -> list[str]:
    return [f"{form(value)} ({form(a)}–{form(b)})" for value, a, b in zip(values, low, high, strict=True)]


def report(results: Results, lost: np.ndarray) -> Iterator[str]:
    pairs, (published, ours) = results.pairs, (1, 2)
    few, many, interval = ratios(pairs[:PAPER_TRIALS]), ratios(pairs), ratio_range(pairs, len(pairs), 0.95)
    for case, name in enumerate(CASES):
        rows = [["target 2, in the paper", *(f"{value:#.3g}" for value in PUBLISHED[case])]]
        for rule in (published, ours):
            label = list(RULES.values())[rule]
            rows.append([f"target 2, {label}, {PAPER_TRIALS} trials", *map(_short, few[case, :, rule, 1])])
            for target in (1, 0):
                cells = _with_range(many[case, :, rule, target], *interval[:, case, :, rule, target])
                rows.append([f"target {target + 1}, {label}", *cells])
        yield markdown([f"Case {case + 1}: {name}", *(f"N = {budget}" for budget in BUDGETS)], rows)

    low, high = ratio_range(pairs, PAPER_TRIALS, 0.9)[..., published, 1]
    inside = (low <= PUBLISHED) & (high >= PUBLISHED)
    yield f"The published rule's ratio for target 2 in 90% of sets of {PAPER_TRIALS} trials; * lacks the paper's value:"
    cells = np.vectorize(lambda a, b, holds: f"{_short(a)}–{_short(b)}{'' if holds else ' *'}")(low, high, inside)
    yield markdown(["N", *BUDGETS], ([f"case {case + 1}", *row] for case, row in enumerate(cells)))

    yield "Target 2's mean share:"
    shares = results.shares.mean((0, 2))
    rows = [[f"case {case + 1}", *(f"{share:.0%}" for share in row)] for case, row in enumerate(shares)]
    yield markdown(["", *RULES.values()], rows)

    yield f"Targets held by {capacity.BUDGET:,} particles:"
    counts, ends = capacity.held(lost).T, capacity.held_range(lost).T
    rows = [
        [label, *_with_range(counts[rule], *ends[rule].T, "{:.0f}".format)] for rule, label in enumerate(RULES.values())
    ]
    yield markdown(["Speed", *capacity.SPEEDS], rows)
