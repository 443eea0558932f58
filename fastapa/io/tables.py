"""Reading and writing CSV, through DuckDB.

    table = read_table("boxes.csv", ["image", "left"])  # or header=False, to name the columns by position
    images, lefts = table.text("image"), table.numbers("left")
    raise table.error(7, "left", "is outside the image")  # boxes.csv, row 9, column left: '-5' is outside the image

Rows are numbered as a spreadsheet shows them. DuckDB sees only a private copy of the one file.
"""

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import charset_normalizer
import duckdb
import numpy as np

from fastapa.files import PathLike, replacing
from fastapa.io.cells import FORMULA, Table, key_of

MOST_BYTES = 2**30
MOST_COLUMNS = 2_000
MOST_TITLE_ROWS = 200
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # What spreadsheets save, the surest first.
_SEPARATORS = ",;\t|"
_END = "\x03"  # A last row of our own. DuckDB silently drops all that follows an open quotation mark.


def _connect(only: Path) -> duckdb.DuckDBPyConnection:
    """A database in memory that can touch one file and nothing else."""
    database = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    database.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'; SET temp_directory = ''")
    database.execute(f"SET allowed_paths = [{_literal(only)}]; SET enable_external_access = false")
    return database


def _literal(text: object) -> str:
    # DuckDB imports pandas, if it is installed, to bind a parameter. That takes longer than reading a table.
    return "'" + str(text).replace("'", "''") + "'"


def _decoded(path: PathLike) -> str:
    """A file's text, with Unix line ends."""
    with Path(path).open("rb") as file:
        data = b"" if (large := Path(path).stat().st_size > MOST_BYTES) else file.read(MOST_BYTES + 1)
    if large or len(data) > MOST_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MOST_BYTES >> 20} MB; split it")
    readings = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    reading = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if reading is None or "\0" in (text := str(reading))[:100].partition("\n")[0]:
        raise ValueError(f"{path} is not a text table; save it as CSV, in UTF-8")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").rstrip("\x1a")


def _first_row(path: PathLike, lines: list[str], names: Sequence[str], header: bool) -> int:
    """The index of the line that has our column names or, with no header, of the first line of numbers."""
    if not header:
        words = (re.findall(rf'[^\s"{_SEPARATORS}]+', line) for line in lines)
        numeric = ([bool(re.fullmatch(r"[-+.\deE]+", word)) for word in line] for line in words)
        index = next((index for index, line in enumerate(numeric) if 2 * sum(line) > len(line)), None)
        if index is None:
            raise ValueError(f"{path} has no rows of numbers; each should be {','.join(names)}")
        return index
    cells = [[*re.split(f"[{_SEPARATORS}]", line), *re.split("[;\t]", line), *line.split('"')] for line in lines]
    keys = [{key_of(cell, unit) for cell in line for unit in (True, False)} for line in cells]
    found = [(sum(key_of(name) in line for name in names), len(line) > 3) for line in keys]
    return found.index(max(found))


def read_table(path: PathLike, names: Sequence[str], *, header: bool = True, hint: str = "") -> Table:
    """Read a table that has the columns `names`, and perhaps others. Title rows and empty rows are left out.

    Names match in any letter case, with any spaces or underscores, and with or without a unit in brackets.
    With `header=False` they name the first columns, and further ones are ignored.
    `hint` ends the message about a missing column.
    """
    text = _decoded(path)
    if not text.strip():
        raise ValueError(f"{path} is empty; it should have the columns {','.join(names)}")
    *lines, rest = (text + "\n").split("\n", MOST_TITLE_ROWS)
    first = _first_row(path, lines, names, header)
    # DuckDB drops empty lines but keeps a line of one space, and so the rows keep their numbers.
    text = "\n".join([*lines[first:], rest + _END]).replace("\n\n", "\n \n").replace("\n\n", "\n \n")
    with tempfile.TemporaryDirectory(prefix="fastapa-") as folder:
        copy = Path(folder, "table.csv")
        database = _connect(copy)
        try:
            # From this line alone, since decimal commas further down would pass for separators.
            copy.write_text(lines[first], "utf-8", newline="")
            sniffed = database.sql(f"SELECT Delimiter FROM sniff_csv({_literal(copy)}, ignore_errors = true)")
            separator = sniffed.fetchall()[0][0]
            if not header and separator not in lines[first]:
                separator, text = " ", re.sub(r"(?m)^ +(?=\S)|(?<= ) +", "", text)
            width = max(lines[first].count(separator) + 2, len(names))
            if width > MOST_COLUMNS:
                raise ValueError(f"{path} has more than the limit of {MOST_COLUMNS} columns")
            copy.write_text(text, "utf-8", newline="")
            del text, rest
            _load(database, copy, separator, width if header else 2 * width, first)
        except duckdb.Error as error:
            line = re.search(r"on Line: (\d+)", str(error))
            where = f"{path}, row {first + int(line[1])}" if line else str(path)
            if "Expected Number of Columns" in str(error):
                raise _too_long(where, first) from error
            cause = "a quotation mark is not matched" if "quote" in str(error) else str(error).splitlines()[0]
            raise ValueError(f"{where} cannot be read as CSV: {cause}") from error
    if not database.execute(f"DELETE FROM cells WHERE c0 = '{_END}'").fetchall()[0][0]:
        last = database.sql("SELECT max(number) FROM cells").fetchall()[0][0] or 1
        raise ValueError(f"{path} cannot be read from row {last} on: a quotation mark is not matched")
    table = Table(database, str(path), separator, None if header else names)
    if missing := [name for name in names if name not in table]:
        present = ", ".join(filter(None, table.names))[:200]
        problem = f"{path} has no column named {' or '.join(missing)}; row {first + 1} has: {present}"
        raise ValueError(f"{problem}; {hint}" if hint else problem)
    if header and (long := database.sql(f"SELECT min(number) FROM cells WHERE c{width - 1} NOT NULL").fetchall()[0][0]):
        raise _too_long(f"{path}, row {long}", first)
    return table


def _too_long(where: str, first: int) -> ValueError:
    return ValueError(f"{where} has more cells than row {first + 1}; a cell that holds the separator needs quotes")


def _load(database: duckdb.DuckDBPyConnection, copy: Path, separator: str, width: int, skipped: int) -> None:
    """Make the table `cells`: a row's `number`, then its trimmed text in `c0`, `c1` and so on, NULL where empty."""
    columns = [f"c{index}" for index in range(width)]
    database.execute(f"""
        CREATE TABLE cells AS FROM (
            SELECT row_number() OVER () + {skipped} AS number, nullif(trim(COLUMNS(*), ' \t\xa0'), '')
            FROM read_csv(
                {_literal(copy)}, columns = {dict.fromkeys(columns, "VARCHAR")}, delim = '{separator}', quote = '"',
                escape = '"', header = false, auto_detect = false, null_padding = true, parallel = false
            )
        ) WHERE coalesce({", ".join(columns)}) IS NOT NULL
    """)


def write_table(path: PathLike, columns: Mapping[str, np.ndarray | Sequence[object]]) -> None:
    """Write columns of numbers or text as plain UTF-8 CSV, whole or not at all. NaN becomes an empty cell.

    Text that a spreadsheet would run as a formula gets an apostrophe before it, which `read_table` takes off.
    """
    arrays, selected = {}, []
    for index, (name, values) in enumerate(columns.items()):
        array, column = np.asarray(values), f"c{index}"
        if array.dtype.kind in "biuf":
            arrays[column] = np.ascontiguousarray(array, np.int8 if array.dtype == bool else None)
            cell = f"nullif({column}, 'NaN')" if array.dtype.kind == "f" else column
        else:
            arrays[column] = array.astype(object, copy=False)
            cell = _as_text(f"nullif({column}::VARCHAR, '')")
        name = "'" + name if re.match(FORMULA, name) else name
        selected.append(f'''{cell} AS "{name.replace('"', '""')}"''')
    with replacing(path) as draft, _connect(draft) as database:
        database.register("arrays", arrays)
        try:
            database.execute(f"""
                COPY (SELECT {", ".join(selected)} FROM arrays) TO {_literal(draft)}
                (FORMAT csv, COMPRESSION none, USE_TMP_FILE false)
            """)
        except duckdb.IOException as error:
            cause = str(error).rpartition(": ")[2].partition('"')[0]
            raise OSError(f"cannot write {path}: {cause}") from error


def _as_text(cell: str) -> str:
    runs = f"regexp_matches({cell}, '^{FORMULA}') AND NOT coalesce(isfinite(try_cast({cell} AS DOUBLE)), false)"
    return f"CASE WHEN {runs} THEN '''' || {cell} ELSE {cell} END"
