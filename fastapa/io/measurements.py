"""A table of measurements in, and a table of estimates out."""

import contextlib
import re
import unicodedata
import warnings
from dataclasses import dataclass

import numpy as np

from fastapa.files import PathLike
from fastapa.filtering.offline.job import Estimates, Readings
from fastapa.io.cells import Table
from fastapa.io.tables import read_table, write_table

MOST_ROWS = 20_000_000
LARGEST = 1e40
_USUAL_COLUMNS = ("x", "y", "z")


@dataclass(frozen=True)
class Layout:
    """Where a table keeps what, and how it is spelt."""

    time: str = "time"
    target: str | None = None
    """None is the column `target`, which a table with no unused column may leave out. Empty is no column."""
    columns: tuple[str, ...] = ()
    """By default x, and y and z if they are there."""
    date_format: str | None = None
    decimal: str | None = None


@dataclass(frozen=True, eq=False)
class Measurements:
    readings: Readings
    keys: dict[str, np.ndarray]
    """The time and target columns, as they are to be written."""
    labels: np.ndarray
    """The name of each target."""
    rows: np.ndarray
    """The number of each row in the file."""
    dated: bool
    """Whether the times were dates, which count as seconds from the earliest."""


def _times(table: Table, layout: Layout) -> tuple[np.ndarray, np.ndarray, bool]:
    """The times as numbers and as they are to be written, and whether they are dates."""
    text = table.text(layout.time)
    if layout.date_format or table.has_dates(layout.time):
        dates = table.dates(layout.time, layout.date_format)
        return (dates - dates.min()) / np.timedelta64(1, "s"), text, True
    times = _numbers(table, layout.time, layout, empty=False)
    with contextlib.suppress(ValueError):
        if np.array_equal(text.astype(float), times):
            return times, text, False
    return times, times, False


def _numbers(table: Table, name: str, layout: Layout, empty: bool) -> np.ndarray:
    values = table.numbers(name, empty=empty, decimal=layout.decimal)
    table.refuse(np.abs(values) > LARGEST, name, f"is beyond the limit of {LARGEST:g}; leave a missing value empty")
    return values


def _warn_of_twins(path: PathLike, labels: np.ndarray) -> None:
    seen: dict[str, str] = {}
    for label in labels:
        twin = seen.setdefault(re.sub(r"\.0*$", "", unicodedata.normalize("NFKC", label).casefold()), label)
        if twin != label:
            warnings.warn(f"{path}: {twin!r} and {label!r} are taken for different targets", stacklevel=3)
            return


def read_measurements(path: PathLike, layout: Layout) -> Measurements:
    wanted = [layout.time, *filter(None, [layout.target]), *(layout.columns or _USUAL_COLUMNS[:1])]
    table = read_table(path, wanted, hint="name other columns with --time, --target and --columns")
    if not 0 < len(table) <= MOST_ROWS:
        raise ValueError(f"{path} has {len(table):,} rows of data; it should have from 1 to {MOST_ROWS:,}")
    names = layout.columns or [name for name in _USUAL_COLUMNS if name in table]
    target = "target" if layout.target is None and "target" in table else layout.target
    used = [table.position(name) for name in (layout.time, *filter(None, [target]), *names)]
    if len(set(used)) < len(used):
        raise ValueError(f"the time, the target and each measured column of {path} must be different columns")
    if target is None and (unused := [name for at, name in enumerate(table.names) if name and at not in used]):
        raise ValueError(
            f"{path} has no column named target; name it with --target (there are {', '.join(unused)[:200]}), "
            "or give --one-target"
        )

    times, written, dated = _times(table, layout)
    if target is None and len(np.unique(times)) <= len(times) / 2:
        raise ValueError(
            f"the times of {path} repeat, but it has no column named target; add one, or give --one-target"
        )
    keys = {layout.time: written}
    labels, targets = table.labels(target) if target else (np.array([""], object), np.zeros(len(table), np.int64))
    if target:
        keys[target] = labels[targets]
        _warn_of_twins(path, labels)
    columns = {name: _numbers(table, name, layout, empty=True) for name in names}
    if empty := [name for name, values in columns.items() if np.isnan(values).all()]:
        warnings.warn(f"{path} has no numbers under {', '.join(empty)}", stacklevel=2)
    return Measurements(Readings(times, targets, columns), keys, labels, table.rows, dated)


def write_estimates(path: PathLike, measurements: Measurements, estimates: Estimates) -> None:
    """One row for each row of measurements: positions and their deviations, other components and theirs, a mark."""
    columns, names = list(measurements.keys.items()), list(estimates.means)
    for part in (names[: estimates.dims], names[estimates.dims :]):
        columns += [(name, estimates.means[name]) for name in part]
        columns += [(f"{name}_sd", estimates.sds[name]) for name in part]
    columns.append(("outlier", estimates.outliers))
    if len({name.casefold() for name, _ in columns}) < len(columns):
        raise ValueError(f"two of the estimates' columns would have one name: {', '.join(name for name, _ in columns)}")
    write_table(path, dict(columns))
