"""python -m bench.tracking FOLDER"""

from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy import stats
from tqdm import tqdm

from bench.tracking.contenders import CONTENDERS
from bench.tracking.measures import measure
from bench.tracking.plays import PLAYS, find_sequences, read_sequence

_SUMS = ["seconds", "looks", "target-frames"]
_KEYS = ["contender", "sequence", "play", "seed", "many"]


def interval(values: pd.Series) -> str:
    """The mean of one value for each sequence, and its 95% interval. Runs of one sequence are not independent."""
    values = values.dropna()
    if values.nunique() < 2:
        return f"{values.mean():.3f}"
    low, high = stats.bootstrap([values], np.mean, method="percentile", random_state=0).confidence_interval
    return f"{values.mean():.3f} ({low:.3f} to {high:.3f})"


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """A column for each contender. Differences from the first are paired by sequence."""
    means = runs.groupby(["contender", "sequence"]).mean(numeric_only=True)
    first, columns = means.loc[runs["contender"].iloc[0]], {}
    for contender, own in runs.groupby("contender", sort=False):
        each, total = means.loc[contender], own[_SUMS].sum()
        columns[contender] = {
            **{name: interval(each[name]) for name in runs.columns.drop(_KEYS + _SUMS)},
            "IoU, many targets": interval(each["IoU"][each["many"] > 0]),
            "IoU less the first's": interval(each["IoU"] - first["IoU"]),
            "looks a target-frame": f"{total['looks'] / total['target-frames']:.2f}",
            "CPU ms a target-frame": f"{1000 * total['seconds'] / total['target-frames']:.3f}",
        }
    return pd.DataFrame(columns)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--contender", "-c", "contenders", type=click.Choice(CONTENDERS), multiple=True, default=["fastapa"])
@click.option("--play", "-p", "plays", type=click.Choice(PLAYS), multiple=True, default=list(PLAYS))
@click.option("--seeds", type=click.IntRange(1), default=3, show_default=True, help="CSRT draws nothing, and has one.")
@click.option("--output", "-o", type=click.Path(path_type=Path), help="Write every run to this CSV file.")
def main(folder: Path, contenders: list[str], plays: list[str], seeds: int, output: Path | None) -> None:
    """Score trackers on each folder in FOLDER that holds video.mp4 and gt.txt (MOTChallenge CSV)."""
    if not (sequences := find_sequences(folder)):
        raise click.UsageError(f"{folder} holds no folder with a gt.txt")
    rows = []
    for sequence in tqdm(sequences, disable=None):
        shots = read_sequence(sequence)
        many = len({target for shot in shots for target in shot.truth}) > 1
        for contender in contenders:
            measure(CONTENDERS[contender](0), PLAYS["forward"], shots[:5])  # Loading is not timed.
            for play in plays:
                for seed in range(1 if contender == "CSRT" else seeds):
                    keys = dict(zip(_KEYS, (contender, sequence.name, play, seed, many), strict=True))
                    rows.append(keys | measure(CONTENDERS[contender](seed), PLAYS[play], shots))
    runs = pd.DataFrame(rows)
    if output:
        runs.to_csv(output, index=False)
    table = runs.pivot_table("IoU", "sequence", ["contender", "play"], sort=False, margins=False)
    table.loc["mean"], table.loc["many targets"] = (
        table.mean(),
        table.loc[runs["sequence"][runs["many"]].unique()].mean(),
    )
    click.echo(f"{table.round(3).to_string()}\n\n{summarise(runs).to_string()}")


if __name__ == "__main__":
    main()
