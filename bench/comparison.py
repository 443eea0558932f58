"""One row of the table that drives the benchmarks and the figures in the docs."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from bench import speed

Contenders = dict[str, Callable[[], object]]


@dataclass(frozen=True)
class Comparison:
    """One job, done by fastapa and by its peers."""

    feature: str
    interface: str
    """Python, command, drop-in, jitted plugin or NumPy plugin."""
    size: str
    prepare: Callable[[Path | None], Contenders]
    """Given the data folder, returns `{name: run}`, ours first. Only the runs are timed, and each may be repeated."""
    units: int = 1
    """How many units of work one run does. Times are reported for one unit."""
    unit: str = "call"
    needs_data: bool = False
    cores: int = 1
    """The row's process is confined to this many cores."""

    @property
    def name(self) -> str:
        return f"{self.feature}, {self.interface}, {self.size}"


def all_comparisons() -> list[tuple[str, Comparison]]:
    """Every row, with the name of its area: a module of `bench.speed`."""
    areas = [module.name for module in pkgutil.iter_modules(speed.__path__)]
    return [(area, row) for area in areas for row in import_module(f"bench.speed.{area}").COMPARISONS]
