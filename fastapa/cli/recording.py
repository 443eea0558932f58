"""The run through a video: each frame is tracked and written out at once, and whatever stops it, the work is kept."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from tqdm import tqdm

from fastapa.cli.following import Tracks
from fastapa.cli.track_request import Outputs
from fastapa.io.mot import mot_rows
from fastapa.io.path_plot import PathPlot, check_plot_name
from fastapa.io.rendering import Renderer
from fastapa.io.streams import growing, put_in_place, working_path
from fastapa.io.track_table import TrackTable
from fastapa.io.video_source import CutShort, Frame, Moment, Video
from fastapa.io.video_writer import check_video_name, growing_video


class _Bar(tqdm):
    monitor_interval = 0  # No thread of its own.


def working_outputs(outputs: Outputs) -> Outputs:
    """Check that the outputs can be written, and return where they are kept until they are complete."""
    if outputs.render:
        check_video_name(outputs.render)
    if outputs.plot:
        check_plot_name(outputs.plot)
    return Outputs(**{kind: working_path(path) for kind, path in vars(outputs).items() if path})


def record(
    video: Video,
    start: int,
    end: Moment | None,
    follow: Callable[[Frame], Tracks],
    outputs: Outputs,
    threads: int | None,
    progress: bool,
) -> int:
    """Write the outputs for a part of a video, and return the number of its last frame.

    An earlier result is replaced only when all that can be read has been tracked.
    """
    working, last, stop = working_outputs(outputs), 0, None
    table, renderer, plot = TrackTable(), Renderer(), PathPlot()
    try:
        with contextlib.ExitStack() as stack:
            tracks_file = stack.enter_context(growing(working.tracks))
            table_file = working.table and stack.enter_context(growing(working.table))
            writer = working.render and stack.enter_context(growing_video(working.render, video.playing_rate, threads))
            frames = stack.enter_context(contextlib.closing(video.frames(start, end, threads)))
            total = video.expected_frames(start, end)
            bar = stack.enter_context(_Bar(total=total, unit="frame", disable=None if progress else True, leave=False))
            try:
                for frame in frames:
                    tracks = follow(frame)
                    tracks_file.add(mot_rows(frame.number, tracks))
                    last = frame.number
                    if table_file:
                        table_file.add(table.rows(frame, tracks))
                    if writer:
                        writer.write(renderer.draw(frame.image, tracks), frame.time * video.rate / video.playing_rate)
                    if working.plot:
                        plot.add(frame, tracks)
                    bar.update()
            except (CutShort, KeyboardInterrupt) as error:  # The video so far is worth finishing.
                if not last or (writer and writer.is_empty):
                    raise
                stop = error
        if isinstance(stop, KeyboardInterrupt):
            raise stop
        if working.plot:
            plot.save(working.plot)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"interrupted{_kept(last, working.tracks)}") from None
    except (ValueError, OSError) as error:
        if not last or isinstance(error, BrokenPipeError):
            raise
        raise (OSError if isinstance(error, OSError) else ValueError)(
            f"{error}{_kept(last, working.tracks)}"
        ) from error
    for draft, path in zip(working.paths(), outputs.paths(), strict=True):
        put_in_place(draft, path)
    if stop:
        raise CutShort(f"{stop}{_kept(last, outputs.tracks)}")
    return last


def _kept(last: int, path: Path) -> str:
    return f"; the tracks up to frame {last} are in {path}" if last else ""
