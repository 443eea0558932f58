"""`fastapa track`."""

import functools
import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from fastapa.batch import Job
from fastapa.cli.batches import Batch, batch_options, output_names
from fastapa.cli.track_request import Outputs, Request, track_request, with_selection

_PATH = click.Path(path_type=Path, readable=False)
_PLACE = click.Path(readable=False)  # As text, which keeps a trailing slash.
_SCORE = click.FloatRange(0, 1, min_open=True, max_open=True)
_SUFFIXES = {"tracks": ".txt", "table": ".csv", "render": ".mp4", "plot": ".png"}
_FILE_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{1,3}", re.IGNORECASE)
_SECONDS = r"\d{1,9}(?:\.\d*)?|\.\d+"


def _box(text: str) -> tuple[float, ...]:
    try:
        left, top, width, height = map(float, re.split(r"[\s,;]+", text.strip("()[] ")))
    except ValueError:
        raise ValueError(f"{text!r} is not four numbers LEFT,TOP,WIDTH,HEIGHT, such as 498,157,31,75") from None
    return left, top, width, height


def _moment(text: str) -> int | timedelta:
    if text.isdecimal() and int(text) >= 1:
        return int(text)
    if text == "0":
        raise ValueError("frames are counted from 1; for a time, write 0s")
    if clock := re.fullmatch(rf"(?:(\d{{1,4}}):)?(\d{{1,4}}):({_SECONDS})|({_SECONDS})s", text):
        hours, minutes, *seconds = (float(part or 0) for part in clock.groups())
        return timedelta(hours=hours, minutes=minutes, seconds=sum(seconds))
    raise ValueError(f"{text!r} is neither a frame number, such as 250, nor a time, such as 12.5s or 1:30")


@click.command("track", short_help="Track marked objects through a video.")
@click.argument("videos", metavar="VIDEO...", nargs=-1, required=True, type=_PATH)
@click.option("--boxes", metavar="FILE", help="MOTChallenge CSV, in which each id starts at its first row.")
@click.option("--box", type=_box, multiple=True, metavar="L,T,W,H", help="A first box, in pixels from 0. Repeatable.")
@click.option("--select", is_flag=True, help="Draw the first boxes with the mouse.")
@click.option("--find", type=_PATH, metavar="GAINS", help="Start a track wherever this learnt kind of object appears.")
@click.option("--find-above", type=_SCORE, default=0.5, metavar="SCORE", help="Lower finds more. [default: 0.5]")
@click.option(
    "-o", "--output", "tracks", type=_PLACE, help="The tracks, as MOTChallenge CSV. [default: NAME-tracks.txt]"
)
@click.option("--table", type=_PLACE, help="Also write a CSV table of times, centres, speeds and visibility.")
@click.option("--render", type=_PLACE, help="Also write the video, with ids, trails and shares of the budget.")
@click.option("--plot", type=_PLACE, help="Also plot the paths.")
@click.option("--start", type=_moment, default="1", metavar="WHEN", help="The first frame: 250, 12.5s or 1:30.")
@click.option("--end", type=_moment, metavar="WHEN", help="The last frame.")
@click.option("--fps", type=click.FloatRange(1e-6, 1e6), metavar="RATE", help="The true frame rate, as of images.")
@click.option("--budget", type=click.IntRange(1), metavar="N", help="Looks in a frame; fewer is faster.")
@click.option("--allocation", metavar="RULE", help="The rule that shares the budget; see `fastapa plugins`.")
@click.option("--channel", "channels", multiple=True, metavar="NAME", help="A feature channel to use. Repeatable.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="The same seed gives the same tracks.")
@batch_options
def command(videos: tuple[Path, ...], boxes: str | None, select: bool, batch: Batch, **options: Any) -> None:
    """Track marked objects through VIDEO, which is a file or a folder of images.

    Mark them with --boxes, --box, --select or --find.

    With several videos each output is a folder, and --boxes may hold {folder} and {stem}, which stand for those
    of each video: --boxes "{folder}/{stem}.txt".
    """
    if not (boxes or options["box"] or select or options["find"]):
        raise click.UsageError("say what to track, with --boxes, --box, --select or --find")
    start, end = options["start"], options["end"]
    if type(start) is type(end) and end < start:
        raise click.UsageError("--end is before --start")
    places = {kind: options.pop(kind) for kind in _SUFFIXES}
    requests = [
        Request(video, _outputs(places, name, len(videos) > 1), _boxes_for(boxes, video), **options)
        for video, name in zip(videos, output_names(videos), strict=True)
    ]
    for text in filter(None, places.values()):
        if len(videos) > 1 or text.endswith(("/", os.sep)):
            Path(text).mkdir(parents=True, exist_ok=True)
    if select:
        requests = [with_selection(request) for request in requests]
    if len(requests) == 1 and not batch.cluster:
        click.echo(track_request(requests[0], threads=batch.threads, progress=True), err=True)
        return
    batch.run([Job(str(r.video), functools.partial(track_request, r), r.inputs(), r.outputs.paths()) for r in requests])


def _boxes_for(pattern: str | None, video: Path) -> Path | None:
    stem = video.absolute().name if video.is_dir() else video.stem
    parts = {"{folder}": str(video.parent), "{stem}": stem}
    return Path(re.sub(r"\{folder\}|\{stem\}", lambda found: parts[found[0]], pattern)) if pattern else None


def _outputs(places: dict[str, str | None], name: str, many: bool) -> Outputs:
    """A place that is a folder, or ends with a slash, gets a file named after the video."""
    paths = {"tracks": Path(f"{name}-tracks.txt")}
    for kind, text in places.items():
        if text is None:
            continue
        place = Path(text)
        is_folder = place.is_dir() or text.endswith(("/", os.sep))
        if many and not is_folder and (place.exists() or text == "-" or _FILE_SUFFIX.fullmatch(place.suffix)):
            raise click.UsageError(f"with several videos each output must be a folder, but {place} names a file")
        paths[kind] = place / f"{name}{_SUFFIXES[kind]}" if many or is_folder else place
    return Outputs(**{kind: Path("/dev/stdout") if path == Path("-") else path for kind, path in paths.items()})
