"""What `fastapa track` is asked to do with one video. Quick to import, so that a batch's workers start at once."""

import contextlib
import math
import time
import warnings
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import click

from fastapa.files import refuse_overwriting
lazy from fastapa.cli.compiling import easing_a_first_run
lazy from fastapa.cli.finding import Finder
lazy from fastapa.cli.following import Follower
lazy from fastapa.cli.recording import record, working_outputs
lazy from fastapa.cli.selecting import select_boxes
lazy from fastapa.io.images import is_image, list_images
lazy from fastapa.io.mot import Start
lazy from fastapa.io.starts import read_starts
lazy from fastapa.io.video import open_video
lazy from fastapa.io.video_images import ImageSequence
lazy from fastapa.io.video_source import Frame, Video
lazy from fastapa.video import VideoTracker


@dataclass(frozen=True)
class Outputs:
    tracks: Path
    table: Path | None = None
    render: Path | None = None
    plot: Path | None = None

    def paths(self) -> list[Path]:
        return [path for path in vars(self).values() if path]


@dataclass(frozen=True)
class Request:
    """The fields are the command's options."""

    video: Path
    outputs: Outputs
    boxes: Path | None
    box: tuple[tuple[float, ...], ...]
    find: Path | None
    find_above: float
    start: int | timedelta  # `Moment`, spelt out: a dataclass would import it at once.
    end: int | timedelta | None
    fps: float | None
    budget: int | None
    allocation: str | None
    channels: tuple[str, ...]
    seed: int

    def inputs(self) -> list[Path]:
        return [path for path in (self.video, self.boxes, self.find) if path]


def track_request(request: Request, *, threads: int | None, progress: bool = False) -> str:
    """Track one video, write its outputs, and return a line that says so."""
    began = time.perf_counter()
    video, first = _open(request)
    starts = _starts(request, first)
    chosen = {name: value for name in ("budget", "allocation", "channels") if (value := getattr(request, name))}
    finder = None
    if request.find:
        finder = Finder(request.find, request.find_above, threads)
    with easing_a_first_run(threads) if progress else contextlib.nullcontext():
        follower = Follower(VideoTracker(seed=request.seed, threads=threads, **chosen), starts, finder)
        last = record(video, first.number, request.end, follower, request.outputs, threads, progress)
    if follower.waiting:
        late = _some([start.target for start in follower.waiting])
        warnings.warn(f"{request.video}: not tracked, since they start after frame {last}: {late}", stacklevel=1)
    work = f"{_counted(follower.started, 'target')} through {_counted(last - first.number + 1, 'frame')}"
    return f"Tracked {work} in {time.perf_counter() - began:.1f} s: {', '.join(map(str, request.outputs.paths()))}"


def with_selection(request: Request) -> Request:
    """Add the boxes that the user draws on the first frame."""
    _, first = _open(request)
    next_id = max((start.target for start in _starts(request, first)), default=0) + 1
    boxes = select_boxes(first.image, f"{request.video}, frame {first.number}", next_id)
    options = " ".join("--box {:g},{:g},{:g},{:g}".format(*box) for box in boxes)
    click.echo(f"Selected in {request.video}: {options}", err=True)
    return replace(request, box=(*request.box, *boxes))


def _open(request: Request) -> tuple[Video, Frame]:
    """Check the request's files, and return its video with the first frame to track."""
    outputs = request.outputs.paths()
    inputs = request.inputs() + (list_images(request.video) if request.video.is_dir() else [])
    refuse_overwriting(inputs, outputs)
    refuse_overwriting(inputs + outputs, set(working_outputs(request.outputs).paths()) - set(outputs))
    for path in filter(is_image, outputs):
        if path.parent.resolve() == request.video.resolve():
            raise ValueError(f"the output {path} would become a frame of {request.video}; choose another folder")
    video = open_video(request.video, request.fps)
    timed = request.outputs.table or not isinstance(request.start, int) or not isinstance(request.end, int | None)
    if isinstance(video, ImageSequence) and timed and not request.fps:
        warnings.warn(
            f"{video.path} has no clock: times assume {video.rate:g} frames a second; see --fps", stacklevel=1
        )
    with contextlib.closing(video.frames(request.start, request.end, threads=1)) as frames:
        first = next(frames, None)
    if first is None:
        about = f"; it has about {video.length} frames, at {video.rate:g} a second" if video.length else ""
        raise ValueError(f"{video.path} has no frame from --start to --end{about}")
    return video, first


def _starts(request: Request, first: Frame) -> list[Start]:
    """The marked targets. All are checked now, even one that starts an hour into the video."""
    starts: list[Start] = []
    if request.boxes:
        starts, early = read_starts(request.boxes, first.number)
        if early:
            message = f"{request.boxes} has no box from frame {first.number} on for these targets: {_some(early)}"
            if not (starts or request.box or request.find):
                raise ValueError(f"{message}; its frames are counted from the start of the whole video")
            warnings.warn(message, stacklevel=1)
    next_id = max((start.target for start in starts), default=0) + 1
    starts += [Start(target, first.number, box, "--box") for target, box in enumerate(request.box, next_id)]
    rows, columns = first.image.shape[:2]
    for start in starts:
        left, top, width, height = start.box
        if not all(map(math.isfinite, start.box)):
            raise ValueError(f"{start}: its box must be four finite numbers")
        if width <= 0 or height <= 0:
            raise ValueError(f"{start}: its box is {width:g} × {height:g}; width and height must be positive")
        if not (-width < left < columns and -height < top < rows):
            raise ValueError(f"{start}: its box is wholly outside the frame, which is {columns} × {rows}")
    return starts


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def _some(ids: list[int], most: int = 10) -> str:
    return ", ".join(map(str, ids[:most])) + (f" and {len(ids) - most} more" if len(ids) > most else "")
