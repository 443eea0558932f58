"""The paper's figures, drawn from our trials."""

import numpy as np
from matplotlib.figure import Figure

from bench.paper import RULES, capacity
from bench.paper.experiments import ALONE, ALONE_COUNTS, BUDGETS, CASES, PAPER_TRIALS, TRUE, Results, data, track
from fastapa.filtering.allocator import Allocator

_COLOURS = "grey", "C1", "C0"


def _panels(rows: int, columns: int, size: tuple[float, float], **options: object) -> tuple[Figure, np.ndarray]:
    figure = Figure(size, layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def _both_sizes(errors: np.ndarray) -> list[np.ndarray]:
    return [errors[:PAPER_TRIALS], errors]


def figure_1(results: Results) -> Figure:
    figure, panels = _panels(1, 2, (9, 3.2), sharey=True)
    for panel, errors in zip(panels, _both_sizes(results.alone), strict=True):
        panel.semilogy(ALONE_COUNTS, np.median(errors, axis=0).T, ".-", label=list(ALONE))
        panel.set(title=f"{len(errors):,} trials", xlabel="particles")
    panels[0].set_ylabel("median error")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def figure_2() -> Figure:
    figure, (published, ours) = _panels(1, 2, (9, 2.8), sharey=True)
    levels, budget = np.linspace(0, 1, 21), 10_000
    shares = [Allocator("variance").counts([0, 1], budget, variance=[u, 1 - u])[0] / budget for u in levels]
    published.plot(levels, shares, _COLOURS[1])
    published.set(title=RULES["variance"], xlabel="unreliability U", ylabel="share, of two targets", ylim=(0, 1))
    levels, pilot = np.linspace(0, 15, 61), Allocator("surprise").rule.pilot
    shares = [Allocator("surprise").counts([0, 1], budget, surprise=[s, 0])[0] / budget for s in levels]
    ours.plot(levels, pilot / 2 + (1 - pilot) * np.array(shares), _COLOURS[2])
    ours.set(title=RULES["surprise"], xlabel="a first surprise in nats, while the other target has none")
    return figure


def figure_4() -> Figure:
    figure, panels = _panels(4, 2, (9, 6.5), sharex=True, sharey="row")
    truth, seen = data(0)
    for column, rule in zip(panels.T, list(RULES)[1:], strict=True):
        history = track(seen, [TRUE[0], CASES["transition"]], BUDGETS[-1], rule, 0)
        for target, colour in enumerate(("C2", "C3")):
            column[target].plot(truth[:, target, 0], "k--", linewidth=0.8, label="truth")
            column[target].plot(history.mean[:, target, 0], colour, linewidth=1, label=f"target {target + 1}")
            column[2].semilogy(history.variance[:, target, 0].clip(1e-5), colour, linewidth=1)
            column[3].plot(history.counts[:, target] / BUDGETS[-1], colour, linewidth=1)
        column[0].set_title(RULES[rule])
        column[3].set(xlabel="step", ylim=(0, 1))
    for panel, label in zip(panels[:, 0], ("target 1", "target 2", "variance", "share"), strict=True):
        panel.set_ylabel(label)
    figure.legend([*panels[0, 0].lines, panels[1, 0].lines[1]], ["truth", "target 1", "target 2"], loc="outside right")
    return figure


def figure_5(results: Results) -> Figure:
    figure, panels = _panels(2, 2, (9, 5), sharex=True, sharey=True)
    for row, errors in zip(panels, _both_sizes(results.pairs[:, 0]), strict=True):
        for target, panel in enumerate(row):
            boxes = [
                panel.boxplot(
                    errors[:, :, rule, target],
                    positions=np.array(BUDGETS) + 2.6 * (rule - 1),
                    widths=2.2,
                    whis=(5, 95),
                    showfliers=False,
                    manage_ticks=False,
                    patch_artist=True,
                    boxprops={"facecolor": colour},
                    medianprops={"color": "black"},
                )["boxes"][0]
                for rule, colour in enumerate(_COLOURS)
            ]
            panel.set(title=f"target {target + 1}, {len(errors):,} trials", yscale="log")
        row[0].set_ylabel("error")
    figure.supxlabel("particles for both targets", fontsize="medium")
    figure.legend(boxes, RULES.values(), loc="outside upper center", ncols=3)
    return figure


def figure_capacity(lost: np.ndarray) -> Figure:
    figure = Figure((5.5, 3.4), layout="constrained")
    panel, counts, (low, high) = figure.add_subplot(), capacity.held(lost), capacity.held_range(lost)
    for rule, (label, colour) in enumerate(zip(RULES.values(), _COLOURS, strict=True)):
        panel.semilogx(capacity.SPEEDS, counts[:, rule], ".-", color=colour, label=label)
        panel.fill_between(capacity.SPEEDS, low[:, rule], high[:, rule], color=colour, alpha=0.2, linewidth=0)
    panel.set(xlabel="speed, in sensor deviations a step", ylabel=f"targets held by {capacity.BUDGET:,} particles")
    panel.set_xticks(capacity.SPEEDS, map(str, capacity.SPEEDS))
    panel.set_xticks([], minor=True)
    panel.set_ylim(0)
    panel.legend()
    return figure
