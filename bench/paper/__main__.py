"""Run the experiments, print their tables, and draw their figures."""

from pathlib import Path

import click
import numpy as np

from bench.paper import capacity, figures
from bench.paper.experiments import PAPER_TRIALS, Results, run_trials
from bench.paper.tables import report
from fastapa.batch import map_trials

_TRIALS_IN_A_JOB = 25


@click.command(context_settings={"show_default": True})
@click.option("--trials", default=1000, type=click.IntRange(PAPER_TRIALS), help="The first 30 stand for the paper's.")
@click.option("--seeds", default=10, type=click.IntRange(1), help="Runs of the experiment on speed.")
@click.option("-o", "--output", default="results", type=Path, help="The folder for the figures.")
@click.option("--workers", type=int, help="Local processes. By default, one for each core.")
@click.option("--cluster", metavar="ADDRESS", help="Use the Dask cluster with this scheduler instead.")
def main(trials: int, seeds: int, output: Path, workers: int | None, cluster: str | None) -> None:
    """Reproduce Figures 1, 2, 4 and 5 and Table 1, and find how many targets one budget holds at each speed."""
    output.mkdir(parents=True, exist_ok=True)
    jobs = [range(trials)[first : first + _TRIALS_IN_A_JOB] for first in range(0, trials, _TRIALS_IN_A_JOB)]
    results = Results(*map(np.concatenate, zip(*map_trials(run_trials, jobs, workers, cluster), strict=True)))
    lost = np.array(map_trials(capacity.lost_shares, range(seeds), workers, cluster))
    click.echo("\n\n".join(report(results, lost)))
    drawn = {
        "1": figures.figure_1(results),
        "2": figures.figure_2(),
        "4": figures.figure_4(),
        "5": figures.figure_5(results),
        "capacity": figures.figure_capacity(lost),
    }
    for name, figure in drawn.items():
        figure.savefig(output / f"paper-{name}.png", dpi=80)


if __name__ == "__main__":
    main()
