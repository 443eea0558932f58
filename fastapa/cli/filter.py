"""`fastapa filter`."""

import ast
import functools
import math
from pathlib import Path
from typing import Any

import click

from fastapa.batch import Job
from fastapa.cli.batches import Batch, batch_options, output_names
from fastapa.files import refuse_overwriting
lazy from fastapa.cli.filter_run import filter_file

PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_ROLES = ("motion", "likelihood", "allocation")
_BESIDE = "\0"  # --plot with no file name.


def _numbers(_: click.Context, option: click.Parameter, text: str | None) -> tuple[float, ...]:
    least = -math.inf if option.name == "start" else 0
    try:
        values = tuple(map(float, text.split(","))) if text is not None else ()
    except ValueError:
        values = (math.nan,)
    if not all(least <= value and abs(value) < 1e40 for value in values):
        raise click.BadParameter(
            f"{text!r} should be numbers with commas between them{'' if least else ', none below 0'}"
        )
    return values


def _settings(_: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    settings: dict[str, dict[str, Any]] = {}
    for text in texts:
        key, equals, value = text.partition("=")
        role, _dot, name = key.partition(".")
        if not (equals and name and role in _ROLES):
            raise click.BadParameter(f"{text!r} should be like motion.omega=3, for one of {', '.join(_ROLES)}")
        try:
            settings.setdefault(role, {})[name] = ast.literal_eval(value)
        except ValueError, SyntaxError:
            settings[role][name] = value
    return settings


def _plot_path(plot: str | None, output: Path, many: bool) -> Path | None:
    if plot is None or plot == _BESIDE:
        return output.with_suffix(".png") if plot else None
    if many or Path(plot).suffix.lower() not in PICTURES:
        raise ValueError(
            f"--plot {plot}: "
            + ("with several tables" if many else f"name a file that ends in {', '.join(PICTURES)}, or")
            + " put --plot last with no name, for a PNG beside the estimates"
        )
    return Path(plot)


@click.command("filter")
@click.argument("tables", nargs=-1, required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option("-o", "--output", required=True, type=Path, help="The table of estimates; for several tables, a folder.")
@click.option("--smooth", is_flag=True, help="Estimate each row from later rows too.")
@click.option("--plot", is_flag=False, flag_value=_BESIDE, metavar="[FILE]", help="Draw the readings and estimates.")
@click.option("--time", default="time", metavar="NAME", help="The column of times or dates. [default: time]")
@click.option("--target", metavar="NAME", help="The column that names the targets. [default: target]")
@click.option("--one-target", is_flag=True, help="All rows are of one target.")
@click.option("--columns", metavar="NAMES", help="The measured columns, with commas between. [default: x,y,z]")
@click.option("--date-format", metavar="FORMAT", help="Such as %d/%m/%Y, where the dates leave it open.")
@click.option("--decimal", type=click.Choice(".,"), help="The decimal mark, where the numbers leave it open.")
@click.option("--noise", callback=_numbers, metavar="SD,...", help="The sensor's noise. [default: estimated]")
@click.option("--motion-noise", callback=_numbers, metavar="SD,...", help="The motion's noise. [default: estimated]")
@click.option("--keep-outliers", is_flag=True, help="Use every reading, and never restart a track at a jump.")
@click.option("--motion", default="constant-velocity", show_default=True, metavar="NAME", help="A motion model.")
@click.option("--likelihood", default="gaussian", show_default=True, metavar="NAME", help="A likelihood.")
@click.option("--allocation", metavar="NAME", help="An allocation rule. `fastapa plugins` lists all three kinds.")
@click.option(
    "--set", "settings", multiple=True, callback=_settings, metavar="KIND.KEY=VALUE", help="A plugin's setting."
)
@click.option("--particles", type=click.IntRange(16, 10**7), metavar="N", help="Particles for each target.")
@click.option("--start", callback=_numbers, metavar="X,...", help="The first state. [default: from the readings]")
@click.option("--start-sd", callback=_numbers, metavar="SD,...", help="Its standard deviations.")
@click.option(
    "--seed", type=click.IntRange(0, 2**63 - 1), default=0, metavar="N", help="Seeds the particles. [default: 0]"
)
@batch_options
def command(
    tables: tuple[Path, ...],
    output: Path,
    plot: str | None,
    target: str | None,
    one_target: bool,
    columns: str | None,
    batch: Batch,
    **options: Any,
) -> None:
    """Estimate where targets are, from a CSV table of noisy measurements.

    A table with the columns time,target,x,y needs no options. With a Gaussian likelihood, at constant velocity or on
    a random walk, the estimates are exact. Other plugins, or --particles, run the particle filter.
    """
    if target and one_target:
        raise ValueError("give --target or --one-target, not both")
    layout = {key: options.pop(key) for key in ("time", "date_format", "decimal")} | {
        "target": "" if one_target else target,
        "columns": tuple(filter(None, map(str.strip, (columns or "").split(",")))),
    }
    many = len(tables) > 1
    outputs = (
        [output / f"{name}-estimates.csv" for name in output_names(tables)] if many or output.is_dir() else [output]
    )
    jobs = []
    for table, estimates in zip(tables, outputs, strict=True):
        picture = _plot_path(plot, estimates, many)
        call = functools.partial(_work, table, estimates, picture, layout, options)
        jobs.append(Job(str(table), call, [table], [estimates, *filter(None, [picture])]))
    if many or batch.cluster:
        batch.run(jobs)
    else:
        refuse_overwriting(tables, jobs[0].outputs)
        report = jobs[0].call(threads=batch.threads)
        click.echo(report, err=not outputs[0].is_file() or outputs[0].is_relative_to("/dev"))


def _work(*arguments: Any, threads: int | None) -> str:
    """Naming `filter_file` imports it, and a batch's parent process need not."""
    return filter_file(*arguments, threads=threads)  # type: ignore[misc]
