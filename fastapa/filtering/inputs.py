"""From the arrays that users pass to the rows that the loop takes."""

import datetime
from typing import Any, NamedTuple

import numpy as np

from fastapa.plugin.arrays import floats, numbers

EVERYONE = np.empty(0, np.int64)
NO_CONTROL = np.empty((1, 0))


class Schedule(NamedTuple):
    """The rows of a run, grouped into steps."""

    starts: np.ndarray
    slots: np.ndarray
    observations: np.ndarray
    timing: np.ndarray
    controls: np.ndarray
    steps: int
    shape: tuple[int, ...]
    """(steps, targets), or (rows,) for a long table."""
    order: np.ndarray | None
    """For a long table, which of its rows each of these is."""

    def arrange(self, results: np.ndarray) -> np.ndarray:
        """Give results, one for each row, the shape and order of the user's observations."""
        if self.order is None:
            return results.reshape(*self.shape, *results.shape[1:])
        arranged = np.empty_like(results)
        arranged[self.order] = results
        return arranged


def slots_of(ids: Any, known: np.ndarray) -> np.ndarray:
    """The places of targets in the table whose ascending ids are `known`."""
    wanted = np.asarray(ids)
    if wanted.ndim != 1 or (wanted.size and wanted.dtype.kind not in "iu"):
        raise ValueError(f"ids must be a list of the ids that `add` returned; got {ids!r}")
    slots = known.searchsorted(wanted.astype(np.int64))
    absent = known.take(slots, mode="clip") != wanted if known.size else np.ones(wanted.size, bool)
    if absent.any():
        raise ValueError(f"there is no target {wanted[absent][0]} in this filter")
    return slots.astype(np.int64)


def observation_rows(value: Any, lead: tuple[int | None, ...], layout: str) -> np.ndarray:
    """Observations of shape `(*lead, coordinates)`. An axis of one target, or of one coordinate, may be left out."""
    if hasattr(value, "isna"):  # pandas, whose NA is no number.
        value = value.astype(float)
    array = given = floats(value, "the observations")
    if array.shape[:-1] == lead and array.size:
        return array
    if array.ndim < len(lead) and lead[-1] == 1:
        array = array[..., None]
    if array.ndim == len(lead):
        array = array[..., None, :] if lead[-1] == 1 else array[..., None]
    fits = array.ndim == len(lead) + 1 and all(
        want in (None, got) for want, got in zip(lead, array.shape, strict=False)
    )
    if not fits or not array.shape[-1]:
        raise ValueError(f"the observations must have shape {layout.format(lead[-1])}; got {given.shape}")
    return np.ascontiguousarray(array)


def per_row(value: Any, what: str, lead: tuple[int, ...], vector: bool, by_step: bool = False) -> np.ndarray:
    """One time (or with `vector`, one vector) for each row of shape `lead`, or a single one that stands for all.

    The leading axes given are the first of `lead`, so one value for each step serves all of that step's targets.
    """
    if type(value) is float and not vector and abs(value) < np.inf:
        return np.array([value])
    array = given = numbers(value if vector else seconds(value), what)
    if vector and (array.ndim == 0 or (array.ndim == 1 and by_step)):
        array = array[..., None]
    axes = array.ndim - vector
    tail = array.shape[axes:]
    if axes == 0:
        return array.reshape(1, *tail)
    if array.shape[:axes] != lead[:axes]:
        shapes = " or ".join(str((*lead[:count], *["inputs"] * vector)) for count in range(1, len(lead) + 1))
        raise ValueError(f"{what} must be one value, or have shape {shapes}; got {given.shape}".replace("'", ""))
    spaced = array.reshape(*lead[:axes], *[1] * (len(lead) - axes), *tail)
    return np.broadcast_to(spaced, (*lead, *tail)).copy().reshape(int(np.prod(lead)), *tail)


def levels(value: Any) -> np.ndarray:
    """The levels of quantiles."""
    array = numbers(value, "the levels of quantiles", least=0).ravel()
    if (array > 1).any():
        raise ValueError(f"the levels of quantiles run from 0 to 1; got {array.max():g}")
    return array


def _plain(time: Any) -> Any:
    """A `datetime` object as NumPy's. One with no time zone is taken for UTC."""
    if isinstance(time, datetime.datetime) and time.tzinfo:
        time = time.astimezone(datetime.UTC).replace(tzinfo=None)
    if isinstance(time, datetime.timedelta):
        return np.timedelta64(time, "us")
    return np.datetime64(time if time == time else None, "us") if isinstance(time, datetime.date) else time


def seconds(times: Any) -> Any:
    """Dates and durations as seconds; other times as they are."""
    array = np.asarray(times)
    if array.dtype == object:
        array = np.reshape([_plain(time) for time in array.flat], array.shape)
    if array.dtype.kind not in "Mm":
        return times
    return (array - np.datetime64(0, "s") if array.dtype.kind == "M" else array) / np.timedelta64(1, "s")


def schedule(known: np.ndarray, observations: Any, ids: Any, times: Any, dt: Any, controls: Any) -> Schedule:
    """Lay out a run. With `ids` the input is a long table, and step k takes each target's k-th row in time."""
    if times is not None and dt is not None:
        raise ValueError("give times or dt, not both")
    if ids is None:
        seen = observation_rows(observations, (None, len(known)), "(steps, {} targets, coordinates)")
    else:
        slots = slots_of(ids, known)
        seen = observation_rows(observations, (len(slots),), "({} rows, coordinates)")
    lead = seen.shape[:-1]
    if times is None:
        timing = per_row(1.0 if dt is None else dt, "dt", lead, vector=False)
    elif np.ndim(times):
        timing = per_row(times, "times", lead, vector=False)
    else:
        raise ValueError(f"times must have one value for each of the {lead[0]} steps or rows; got {times!r}")
    inputs = NO_CONTROL if controls is None else per_row(controls, "controls", lead, vector=True, by_step=True)
    if ids is None:
        return Schedule(EVERYONE, EVERYONE, seen.reshape(-1, seen.shape[-1]), timing, inputs, len(seen), lead, None)

    order = slots.argsort(kind="stable") if times is None else np.lexsort((timing, slots))
    rank = np.arange(len(order)) - slots[order].searchsorted(slots[order])
    order = order[rank.argsort(kind="stable")]
    starts = np.concatenate(([0], np.bincount(rank).cumsum())).astype(np.int64)
    timing, inputs = (array[order] if len(array) > 1 else array for array in (timing, inputs))
    return Schedule(starts, slots[order], seen[order], timing, inputs, len(starts) - 1, lead, order)
