"""`fastapa saliency`."""

import dataclasses
import functools
from pathlib import Path

import click

from fastapa.batch import Job
from fastapa.batch.jobs import is_complete
from fastapa.cli.batches import Batch, batch_options, output_names
from fastapa.files import refuse_overwriting
lazy from fastapa.cli import saliency_run as run
lazy from fastapa.io.images import is_image, list_images

_PATH = click.Path(path_type=Path, readable=False)
_MOST_FIXATIONS = 1_000
_IMAGES_WORTH_WORKERS, _BYTES_WORTH_WORKERS = 100, 10 << 20  # Less is done before a new process has started.


@click.command("saliency", short_help="Map what stands out in images or a video.")
@click.argument("inputs", metavar="IMAGE...", nargs=-1, required=True, type=_PATH)
@click.option("-o", "--output", type=_PATH, required=True, metavar="FOLDER", help="Where the results go.")
@click.option("--gains", type=_PATH, help="Look for the target that `fastapa learn` wrote to this file.")
@click.option("--model", metavar="NAME", help="default, video, itti1998 or iterative.")
@click.option(
    "--channel", "channels", multiple=True, metavar="NAME", help='A feature channel, or "default". Repeatable.'
)
@click.option(
    "--count", type=click.IntRange(1, _MOST_FIXATIONS), default=5, metavar="N", help="Fixations in each. [default: 5]"
)
@batch_options
def command(
    inputs: tuple[Path, ...],
    output: Path,
    gains: Path | None,
    model: str | None,
    channels: tuple[str, ...],
    count: int,
    batch: Batch,
) -> None:
    """Write a saliency map, a heat overlay with the scan path, and a table of fixations for each IMAGE.

    Each may also be a folder of images, or a video. The fixations of all the images go to fixations.csv.
    """
    if output.exists() and not output.is_dir():
        raise click.UsageError(f"the output must be a folder, but {output} is a file")
    files = list(dict.fromkeys(file for path in inputs for file in _files_of(path, output)))
    settings = run.Settings(gains, model, channels, count)
    kinds = settings.tables()
    jobs, stills = [], []
    for file, name in zip(files, output_names(files), strict=True):
        work, endings = (run.for_image, run.IMAGE) if is_image(file.name.lstrip(".")) else (run.for_video, run.VIDEO)
        paths = [output / f"{name}-{ending}" for ending in (*endings, *kinds)]
        reads = [file, gains] if gains else [file]
        jobs.append(Job(str(file), functools.partial(work, file, settings, paths), reads, paths))
        stills += jobs[-1:] if work is run.for_image else []
    tables = [output / kind for kind in kinds if stills]
    refuse_overwriting([*files, gains], tables)
    for table in tables:
        run.check_is_ours(table)
    if batch.workers is None and batch.cluster is None and len(stills) == len(jobs) and _are_few(files):
        batch = dataclasses.replace(batch, workers=1)
    try:
        batch.run(jobs)
    finally:
        if done := list(filter(is_complete, stills)):
            for index, table in enumerate(tables, -len(tables)):
                run.join_tables({job.name: job.outputs[index] for job in done}, table)
    click.echo(f"Maps, overlays and fixations are in {output}")


def _files_of(path: Path, output: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if output.exists() and output.samefile(path):
        raise ValueError(f"the results would become images of the input {path}; choose another folder for them")
    return list_images(path)


def _are_few(files: list[Path]) -> bool:
    sizes = (file.stat().st_size for file in files if file.exists())
    return len(files) < _IMAGES_WORTH_WORKERS and sum(sizes) < _BYTES_WORTH_WORKERS
