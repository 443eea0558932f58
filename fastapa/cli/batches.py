"""What the commands that take many inputs share: their options, the names of outputs, and the report."""

import contextlib
import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import click
lazy from tqdm import tqdm

from fastapa.batch import Job, Outcome, run_jobs
from fastapa.cli.interrupting import reporting_ctrl_c
from fastapa.threads import MOST_THREADS

_COUNT = click.IntRange(1, MOST_THREADS)
_OPTIONS = (
    click.option("--threads", type=_COUNT, metavar="N", help="Threads for each input. [default: fill the cores]"),
    click.option("--workers", type=_COUNT, metavar="N", help="Processes for many inputs. [default: fill the cores]"),
    click.option("--cluster", metavar="ADDRESS", help="Use the Dask cluster with this scheduler, not local processes."),
    click.option("--redo", is_flag=True, help="With many inputs, also do those that an earlier run completed."),
)


@dataclass(frozen=True)
class Batch:
    """The values of `batch_options`."""

    threads: int | None = None
    workers: int | None = None
    cluster: str | None = None
    redo: bool = False

    def run(self, jobs: Sequence[Job]) -> list[Outcome]:
        """Do the jobs and report on each, with its value if that is text. At the end, fail if any job did."""
        outcomes = []
        bar = tqdm(total=len(jobs), unit="input", disable=None, leave=False)
        with bar, contextlib.closing(run_jobs(jobs, **asdict(self))) as running:
            try:
                for outcome in running:
                    outcomes.append(outcome)
                    with bar.external_write_mode():
                        _report(jobs[outcome.index], outcome)
                    bar.update()
            except KeyboardInterrupt:
                raise KeyboardInterrupt(
                    f"interrupted: {_tally(outcomes, jobs)}; the same command does the rest"
                ) from None
        if any(outcome.error for outcome in outcomes):
            raise click.ClickException(_tally(outcomes, jobs))
        if len(jobs) > 1 or any(outcome.skipped for outcome in outcomes):
            click.echo(_tally(outcomes, jobs))
        return sorted(outcomes, key=lambda outcome: outcome.index)


def batch_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command --threads, --workers, --cluster and --redo, which it receives as `batch: Batch`."""

    @functools.wraps(command)
    def gathered(threads: int | None, workers: int | None, cluster: str | None, redo: bool, **others: Any) -> None:
        with reporting_ctrl_c():
            command(batch=Batch(threads, workers, cluster, redo), **others)

    return functools.reduce(lambda function, option: option(function), reversed(_OPTIONS), gathered)


def output_names(inputs: Sequence[Path]) -> list[str]:
    """A different name for each input: its stem, or if those clash, its path from the folder that they share."""
    paths = [Path(os.path.normpath(path.absolute())) for path in inputs]
    shared = os.path.commonpath([path.parent for path in paths])
    within = [path.relative_to(shared) for path in paths]
    stems = [path.name if path.is_dir() else path.stem for path in paths]
    for names in (
        stems,
        ["-".join((*path.parent.parts, stem)) for path, stem in zip(within, stems, strict=True)],
        ["-".join(path.parts) for path in within],
    ):
        if len({name.casefold() for name in names}) == len(names):
            return names
    raise ValueError("two inputs would give outputs of one name; give each input once, or rename one")


def _report(job: Job, outcome: Outcome) -> None:
    for message in outcome.warnings:
        click.echo(f"Warning: {message}", err=True)
    if outcome.error:
        click.echo(
            f"Failed: {outcome.error if job.name in outcome.error else f'{job.name}: {outcome.error}'}", err=True
        )
    elif isinstance(outcome.value, str):
        click.echo(outcome.value)


def _tally(outcomes: list[Outcome], jobs: Sequence[Job]) -> str:
    failed, skipped = sum(bool(outcome.error) for outcome in outcomes), sum(outcome.skipped for outcome in outcomes)
    counts = {"skipped as already complete": skipped, "failed": failed, "not finished": len(jobs) - len(outcomes)}
    notes = "".join(f", {count} {what}" for what, count in counts.items() if count)
    return f"{len(outcomes) - failed - skipped} of {len(jobs)} done{notes}"
