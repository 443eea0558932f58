"""Reading the boxes that mark objects in a folder's images: a CSV table, or COCO JSON."""

import json
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from fastapa.attention.examples import first_fault
from fastapa.io.images import read_image
from fastapa.io.tables import MOST_BYTES, read_table

_SIDES = ("left", "top", "width", "height")
_LABELS_SHOWN = 20


@dataclass(frozen=True, eq=False)
class Marked:
    """One image, and the boxes of the chosen labels in it."""

    path: Path
    boxes: np.ndarray
    places: Sequence[str]
    """Where each box is written, for messages."""
    size: tuple[Any, Any] | None
    """The width and height that the image had when it was marked, if the file says."""

    def read(self) -> np.ndarray:
        """The image, if the boxes fit it."""
        image = read_image(self.path)
        height, width, _ = image.shape
        if self.size not in (None, (width, height)):
            cause = "turned, perhaps by its EXIF tag" if self.size == (height, width) else "resized"
            was = " × ".join(map(str, self.size or ()))
            raise ValueError(
                f"{self.path} is {width} × {height}, but was {was} when it was marked; it has been {cause}"
            )
        if fault := first_fault(self.boxes, image.shape):
            raise ValueError(f"{self.places[fault[0]]}: the box in {self.path.name} {fault[1]}")
        return image


@dataclass(frozen=True)
class _Entries:
    """A file's contents. `images`, `labels` and `boxes` have one entry for each box."""

    sizes: dict[str, tuple[Any, Any] | None]
    """Every image that is named, also one with no box."""
    images: Sequence[str]
    labels: Sequence[str]
    boxes: np.ndarray
    place: Callable[[int], str]


def read_labels(path: Path, folder: Path, wanted: Sequence[str] = ()) -> list[Marked]:
    """Each image that the file names, in order of name, with the boxes that have one of the `wanted` labels.

    A file with one label needs none to be named. Labels and names of files match in any letter case.
    """
    if not folder.is_dir():
        raise ValueError(f"there is no folder {folder}")
    entries = _from_coco(path) if path.suffix.lower() == ".json" else _from_table(path)
    chosen = _choose(path, Counter(entries.labels), wanted)
    files = _locate(path, list(entries.sizes), folder)
    rows: dict[Path, list[int]] = {file: [] for file in sorted(files.values())}
    for index, (image, label) in enumerate(zip(entries.images, entries.labels, strict=True)):
        if label in chosen:
            rows[files[image]].append(index)
    sizes = {files[name]: size for name, size in entries.sizes.items()}
    return [Marked(file, entries.boxes[its], [*map(entries.place, its)], sizes[file]) for file, its in rows.items()]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()


def _choose(path: Path, counts: Counter[str], wanted: Sequence[str]) -> set[str]:
    if not counts:
        raise ValueError(f"{path} has no boxes")
    key_of = {label: _folded(label).rstrip(" .") for label in (*counts, *wanted)}
    present, keys = ({key_of[label] for label in labels} for labels in (counts, wanted))
    if keys <= present and (keys or len(present) == 1):
        return {label for label in counts if key_of[label] in (keys or present)}
    listed = ", ".join(f"{label or 'no label'} ({count})" for label, count in counts.most_common(_LABELS_SHOWN))
    missing = [label for label in wanted if key_of[label] not in present]
    problem = f"has no box labelled {missing[0]!r}" if missing else "has several labels"
    raise ValueError(f"{path} {problem}; choose with --label from: {listed}")


def _locate(path: Path, names: list[str], folder: Path) -> dict[str, Path]:
    """Labelling tools write the path that an image had on their machine, so the longest ending that fits is taken."""
    by_name = defaultdict(list)
    for file in folder.rglob("*"):
        by_name[_folded(file.name)].append(file)
    files, owners = {}, dict[Path, list[str]]()
    for name in names:
        parts = [*map(_folded, PureWindowsPath(name).parts)]
        ranks = {file: _rank(file.relative_to(folder), name, parts) for file in by_name["".join(parts[-1:])]}
        best = [file for file, rank in ranks.items() if rank == max(ranks.values())]
        if len(best) != 1:
            problem = f"could be {best[0]} or {best[1]}" if best else f"is not in the folder {folder}"
            raise ValueError(f"{path} names the image {name!r}, which {problem}")
        if (other := owners.setdefault(best[0], parts)) != parts:
            raise ValueError(f"{path} names both {'/'.join(other)} and {name}, but there is only {best[0]}")
        files[name] = best[0]
    return files


def _rank(file: Path, name: str, parts: list[str]) -> tuple[int, int, bool]:
    """How well a file fits a name: by the folders that they share, then by being near the top, then by letter case."""
    same = [_folded(its) == part for its, part in zip(file.parts[::-1], parts[::-1], strict=False)]
    return [*same, False].index(False), -len(file.parts), name.endswith(file.name)


def _from_table(path: Path) -> _Entries:
    table = read_table(path, ["image", *_SIDES])
    images = table.text("image")
    boxes = np.column_stack([table.numbers(side, empty=True) for side in _SIDES])
    labels = table.text("label", empty=True) if "label" in table else np.full(len(table), "", object)
    marked = ~np.isnan(boxes).all(axis=1)  # A row with no box names an image that has no target.
    for column, side in enumerate(_SIDES):
        table.refuse(marked & np.isnan(boxes[:, column]), side, "needs a number")
    if any(labels[marked]):
        table.refuse(marked & (labels == ""), "label", "needs a label")
    rows = table.rows[marked]
    place = lambda index: f"{path}, row {rows[index]}"  # noqa: E731
    return _Entries(dict.fromkeys(images), images[marked].tolist(), labels[marked].tolist(), boxes[marked], place)


def _from_coco(path: Path) -> _Entries:
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MOST_BYTES >> 20} MB; split it")
    try:
        record = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not JSON, or is cut off: {error}") from None
    names, kinds, sizes = dict[str, str](), dict[str, str](), dict[str, tuple[Any, Any] | None]()
    images, labels, boxes, indices = [], [], [], []
    try:
        for where, known, key in (("images", names, "file_name"), ("categories", kinds, "name")):
            for entry in record[where]:
                if known.setdefault(str(entry["id"]), str(entry[key])) != str(entry[key]):
                    raise ValueError(f"two have the id {entry['id']}")
                if known is names:
                    size = [round(float(entry.get(side) or 0)) for side in ("width", "height")]
                    sizes[str(entry[key])] = (size[0], size[1]) if min(size) > 0 else None
        where = "annotations"
        for index, entry in enumerate(record[where]):
            where = f"annotations[{index}]"
            if entry.get("iscrowd") not in (1, "1"):  # One box about a crowd shows no one object.
                if not isinstance(entry["bbox"], list) or len(entry["bbox"]) != len(_SIDES):
                    raise ValueError("its bbox must be four numbers")
                boxes.append([*map(float, entry["bbox"])])
                images.append(names[str(entry["image_id"])])
                labels.append(kinds[str(entry["category_id"])])
                indices.append(index)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"there is no {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is not COCO JSON that can be read; in {where}, {cause}") from None
    return _Entries(sizes, images, labels, np.reshape(boxes, (-1, 4)), lambda i: f"{path}, annotations[{indices[i]}]")
