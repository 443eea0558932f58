"""What `fastapa saliency` does with one image or one video."""

import contextlib
import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
lazy from tqdm import tqdm

from fastapa.attention import Gains, attend
from fastapa.files import replacing
from fastapa.io.heat import overlay
from fastapa.io.images import read_image, write_image
lazy from fastapa.io.tables import write_table
lazy from fastapa.io.video import open_video
lazy from fastapa.io.video_source import CutShort
lazy from fastapa.io.video_writer import writing_video

IMAGE, VIDEO = ("map.png", "overlay.jpg"), ("map.mp4", "overlay.mp4")
COLUMNS = {"fixations.csv": "fixation,x,y,salience", "found.csv": "left,top,width,height,score"}
_WHOLE_NUMBERS = ("fixation", "x", "y")


class View(NamedTuple):
    levels: np.ndarray
    """The map, from 0 to 255."""
    overlay: Image.Image
    rows: tuple[list[str], list[str]]
    """The lines of each table of `COLUMNS`."""


@functools.lru_cache(maxsize=1)
def _loaded(path: Path, *state: int) -> Gains:
    return Gains.load(path)


@dataclass(frozen=True)
class Settings:
    gains: Path | None
    model: str | None
    channels: tuple[str, ...]
    count: int

    def _gains(self) -> Gains | None:
        if self.gains is None:
            return None
        status = self.gains.stat()
        return _loaded(self.gains, status.st_ino, status.st_size, status.st_mtime_ns)

    def tables(self) -> list[str]:
        """The tables that these settings give. A bad setting fails here, and not once for each input."""
        gains = self._gains()
        attend(np.zeros((1, 1)), gains, model=self.model, channels=self.channels or None, threads=1)
        return list(COLUMNS)[: 2 if gains and gains.layout else 1]

    def view(self, image: np.ndarray, previous: np.ndarray | None, threads: int) -> View:
        gains, channels = self._gains(), self.channels or None
        seen = attend(image, gains, model=self.model, channels=channels, previous=previous, threads=threads)
        salience, points = seen.map(), seen.fixations(self.count)
        boxes, scores = seen.boxes() if gains and gains.layout else (np.empty((0, 4)), np.empty(0))
        fixated = [f"{number},{x},{y},{salience[y, x]:.4g}\n" for number, (x, y) in enumerate(points.tolist(), 1)]
        found = ["{:.1f},{:.1f},{:.1f},{:.1f},{:.4g}\n".format(*row) for row in np.column_stack([boxes, scores])]
        salience *= 255
        levels = np.rint(salience, out=salience).astype(np.uint8)
        return View(levels, overlay(image, levels, points, boxes), (fixated, found))


@contextlib.contextmanager
def _tables(paths: Sequence[Path], before: str = "") -> Iterator[list[Any]]:
    """Open each table, to which rows of numbers are added as they come."""
    with contextlib.ExitStack() as stack:
        drafts = [stack.enter_context(replacing(path)) for path in paths]
        files = [stack.enter_context(draft.open("w", encoding="utf-8", newline="")) for draft in drafts]
        for file, columns in zip(files, COLUMNS.values(), strict=False):
            file.write(f"{before}{columns}\n")
        yield files


def for_image(path: Path, settings: Settings, outputs: Sequence[Path], *, threads: int) -> None:
    view = settings.view(read_image(path), None, threads)
    write_image(outputs[0], view.levels)
    write_image(outputs[1], view.overlay)
    with _tables(outputs[2:]) as files:
        for file, rows in zip(files, view.rows, strict=False):
            file.writelines(rows)


def for_video(path: Path, settings: Settings, outputs: Sequence[Path], *, threads: int) -> None:
    """If the video is cut off or the user interrupts, the results so far are kept."""
    video, previous, stop = open_video(path), None, None
    with contextlib.ExitStack() as stack:
        maps, overlays = (stack.enter_context(writing_video(out, video.rate, threads)) for out in outputs[:2])
        files = stack.enter_context(_tables(outputs[2:], "frame,time,"))
        frames = stack.enter_context(contextlib.closing(video.frames(threads=threads)))
        try:
            for frame in tqdm(frames, total=video.length, unit="frame", disable=threads == 1 or None, leave=False):
                view = settings.view(frame.image, frame.image if previous is None else previous, threads)
                maps.write(np.asarray(Image.fromarray(view.levels).convert("RGB")), frame.time)
                overlays.write(np.asarray(view.overlay), frame.time)
                for file, rows in zip(files, view.rows, strict=False):
                    file.write("".join(f"{frame.number},{round(frame.time, 6)},{row}" for row in rows))
                previous = frame.image
        except (CutShort, KeyboardInterrupt) as error:
            if previous is None:
                raise
            stop = error
    if stop:
        raise stop


def check_is_ours(table: Path) -> None:
    """People keep their own fixations under the same name."""
    header = f"image,{COLUMNS[table.name]}".encode()
    if table.exists():
        with table.open("rb") as file:
            if file.readline(len(header) + 2).rstrip() != header:
                raise ValueError(f"{table} holds other data, and would be overwritten; choose another folder")


def join_tables(parts: Mapping[str, Path], table: Path) -> None:
    """Write each image's rows as one table."""
    names = COLUMNS[table.name].split(",")
    rows = {image: part.read_text("utf-8").splitlines()[1:] for image, part in parts.items()}
    numbers = np.array([row.split(",") for row in itertools.chain(*rows.values())], float).reshape(-1, len(names))
    columns = {
        name: its.astype(int if name in _WHOLE_NUMBERS else float) for name, its in zip(names, numbers.T, strict=True)
    }
    write_table(table, {"image": [image for image, its in rows.items() for _ in its], **columns})
