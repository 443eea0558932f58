"""`fastapa filter` on whole files, beside the script that a user of pandas and filterpy would write."""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from bench.comparison import Comparison, Contenders
from fastapa.io.tables import write_table
from fastapa.testing import scenes

# It is told the true noise levels, which the command has to estimate.
_SCRIPT = f"""
import sys, numpy as np, pandas as pd
from filterpy.kalman import KalmanFilter

table = pd.read_csv(sys.argv[1]).sort_values(["target", "time"])
estimates = []
for _, track in table.groupby("target"):
    kalman, seen = KalmanFilter(4, 2), track[["x", "y"]].to_numpy()
    kalman.x, kalman.P, kalman.H = np.r_[seen[0], 0, 0], 100 * np.eye(4), np.eye(2, 4)
    kalman.F, kalman.R = np.eye(4) + np.eye(4, k=2), {scenes.SENSOR_NOISE}**2 * np.eye(2)
    kalman.Q = {scenes.MOTION_NOISE}**2 * np.kron([[1 / 3, 1 / 2], [1 / 2, 1]], np.eye(2))
    means, covariances, *_ = kalman.batch_filter(seen)
    estimates.append(np.hstack([means, np.sqrt(covariances.diagonal(axis1=1, axis2=2))]))
table[["x", "y", "vx", "vy", "x_sd", "y_sd", "vx_sd", "vy_sd"]] = np.vstack(estimates)
table.sort_index().to_csv(sys.argv[2], index=False)
"""


def write_scene(path: Path, targets: int, steps: int) -> None:
    """A table of the calm scene, with its rows shuffled."""
    seen = scenes.scene("calm", 0, targets, steps)[1].reshape(-1, 2).round(4)
    order = np.random.default_rng(0).permutation(len(seen))
    names = np.array([f"animal {target}" for target in range(targets)], object)
    columns = {"time": order // targets, "target": names[order % targets], "x": seen[order, 0], "y": seen[order, 1]}
    write_table(path, columns)


def _prepare(targets: int, steps: int, options: tuple[str, ...], peer: bool, _: Path | None) -> Contenders:
    folder = tempfile.TemporaryDirectory()  # It lasts as long as the runs that name it.
    write_scene(Path(folder.name, "in.csv"), targets, steps)

    def run(*arguments: str) -> None:
        subprocess.run([sys.executable, *arguments], cwd=folder.name, check=True, capture_output=True)

    ours = {"fastapa": functools.partial(run, "-m", "fastapa", "filter", "in.csv", "-o", "out.csv", *options)}
    return ours | ({"pandas and filterpy": functools.partial(run, "-c", _SCRIPT, "in.csv", "out.csv")} if peer else {})


COMPARISONS = [
    Comparison(
        " ".join(("fastapa filter", *options)),
        "command",
        f"{targets * steps:,} rows of {targets:,} targets",
        functools.partial(_prepare, targets, steps, options, peer),
        unit="table",
        cores=2,
    )
    for targets, steps, options, peer in (
        (10, 100, (), True),
        (1000, 100, (), True),
        (1000, 1000, (), False),
        (1000, 100, ("--likelihood", "student-t"), False),
    )
]
