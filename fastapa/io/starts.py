"""Reading where targets start, from a MOTChallenge file."""

import numpy as np

from fastapa.files import PathLike
from fastapa.io.cells import Table
from fastapa.io.mot import Start
from fastapa.io.tables import read_table

_COLUMNS = {
    "frame": ("frame", "frame_id", "frame_number"),
    "id": ("id", "target", "track_id", "object_id"),
    **{
        name: tuple(prefix + word for word in (name, short) for prefix in ("", "bb_", "bbox_"))
        for name, short in (("left", "x"), ("top", "y"), ("width", "w"), ("height", "h"))
    },
}
"""The columns in their usual order, each with the names that a header may give it."""
_LARGEST_WHOLE = 2**53


def read_starts(path: PathLike, first_frame: int = 1) -> tuple[list[Start], list[int]]:
    """Return each id's earliest box from `first_frame` on, and the ids that have none so late."""
    table, (frame_name, id_name, *box_names) = _read(path)
    frames, ids = table.numbers(frame_name), table.numbers(id_name)
    table.refuse((frames < 1) | ~_is_whole(frames), frame_name, "must be a whole number; frames are counted from 1")
    table.refuse(~_is_whole(ids), id_name, "must be a whole number")
    order = np.lexsort((frames, ids))
    order = order[frames[order] >= first_frame]
    _, places, inverse = np.unique(ids[order], return_index=True, return_inverse=True)
    firsts = order[places]
    boxes = np.column_stack([table.numbers(name, empty=True) for name in box_names])
    for name, column in zip(box_names, boxes.T, strict=True):
        if (empty := np.isnan(column[firsts])).any():
            row = firsts[empty.argmax()]
            raise table.error(row, name, f"must be a number, since target {ids[row]:.0f} starts here")
    its_first = firsts[inverse]
    if (twice := (frames[order] == frames[its_first]) & (boxes[order] != boxes[its_first]).any(1)).any():
        row = order[twice.argmax()]
        raise table.error(row, id_name, f"has two boxes in frame {frames[row]:.0f}; give each target an id of its own")
    starts = [
        Start(
            int(ids[row]),
            int(frames[row]),
            tuple((boxes[row] - (1, 1, 0, 0)).tolist()),
            f"{path}, row {table.rows[row]}",
        )
        for row in firsts
    ]
    return starts, np.setdiff1d(ids, ids[firsts]).astype(int).tolist()


def _read(path: PathLike) -> tuple[Table, list[str]]:
    """The table, and its names for the columns. A header, if there is one, says which column is which."""
    table = read_table(path, list(_COLUMNS), header=False)
    if table.rows[0] > 1:
        for frame_name in _COLUMNS["frame"]:
            try:
                named = read_table(path, [frame_name])
            except ValueError:
                continue
            if "vx" in named:
                raise ValueError(f"{path} has centres, as --table writes them; give a file of boxes")
            found = {usual: next((name for name in names if name in named), "") for usual, names in _COLUMNS.items()}
            if missing := [usual for usual, name in found.items() if not name]:
                raise ValueError(f"{path} has no column named {missing[0]}; the columns are {','.join(_COLUMNS)}")
            return named, list(found.values())
    return table, list(_COLUMNS)


def _is_whole(values: np.ndarray) -> np.ndarray:
    return (values == np.rint(values)) & (np.abs(values) < _LARGEST_WHOLE)
