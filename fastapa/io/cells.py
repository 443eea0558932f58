"""A table's cells as text, numbers or times."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import duckdb
import numpy as np

FORMULA = r"[=+@\t\r-]"
"""What makes a spreadsheet take a cell for a formula, if it comes first."""

_MISSING = "('nan', '-nan', 'na', 'n/a', '#n/a', 'null', 'none', '-', '–', '—')"
_SHORT = r"[+-]?[1-9]\d{{0,2}}{mark}\d{{3}}"  # 1,234 or 1.234: a fraction, or a thousand and more?
_NUMBER = r"[+-]?(\d*|[1-9]\d{{0,2}}([{group} \x{{a0}}\x{{202f}}’'']\d{{3}})+)({mark}\d*)?([eE][+-]?\d+)?"
_DATES = (
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%d.%m.%y", "%Y.%m.%d"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%Y-%m-%d", "%Y-%m"),
)
_CLOCKS = ("", " %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p", ", %H:%M:%S", ", %I:%M:%S %p")
_YEAR_1000 = "TIMESTAMP '1000-01-01'"  # %Y also takes two digits, for a year in antiquity.


def key_of(name: str, unit: bool = True) -> str:
    """What the spellings of a column's name have in common, with or without a unit in brackets."""
    name = unicodedata.normalize("NFKC", name).casefold().strip('"# \t')
    return re.sub(r"[\s_-]", "", name if unit else re.split(r"(?<=.)[(\[]", name, maxsplit=1)[0])


def _fits(cell: str, pattern: str, mark: str) -> str:
    return f"regexp_full_match({cell}, '{pattern.format(mark=f'[{mark}]', group='.,'.replace(mark, ''))}')"


def _only(cell: str, mark: str) -> str:
    """SQL: whether a cell can only be read with this decimal mark."""
    cell, other = f"replace({cell}, '−', '-')", ".,".replace(mark, "")
    return f"(contains({cell}, '{mark}') AND {_fits(cell, _NUMBER, mark)} AND NOT {_fits(cell, _NUMBER, other)})"


class Table:
    """What `read_table` returns. Each column comes as an array with one value for each row of data."""

    def __init__(
        self, database: duckdb.DuckDBPyConnection, path: str, separator: str, names: Sequence[str] | None
    ) -> None:
        self.path, self._database, self._separator = path, database, separator
        if names is None:
            [(number, *top)] = database.sql("FROM cells ORDER BY number LIMIT 1").fetchall() or [(0,)]
            database.execute(f"DELETE FROM cells WHERE number = {number}")
            names = [name or "" for name in top]
        self.names = list(names)
        """The columns' names as the file spells them; empty for a column with none."""
        self.rows = self._fetch("number")
        """The number of each row in the file, from 1."""

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return bool(self._matches(name))

    def _matches(self, name: str) -> list[int]:
        """The columns with exactly this name or, failing that, with the nearest spelling."""
        key = key_of(name)
        ranks = [(its == name, key_of(its) == key, key_of(its, unit=False) == key) for its in self.names]
        return [index for index, rank in enumerate(ranks) if any(rank) and rank == max(ranks)]

    def position(self, name: str) -> int:
        """A column's place in `names`."""
        matches = self._matches(name)
        if len(matches) != 1:
            raise ValueError(f"{self.path} has {len(matches)} columns named {name}; it should have one")
        return matches[0]

    def _cell(self, name: str) -> str:
        return f"c{self.position(name)}"

    def _fetch(self, expression: str) -> np.ndarray:
        return self._database.sql(f"SELECT {expression} AS value FROM cells").fetchnumpy()["value"]

    def _one(self, expression: str, rest: str = "") -> Any:
        return self._database.sql(f"SELECT {expression} FROM cells {rest}").fetchall()[0][0]

    def error(self, index: int, name: str, problem: str) -> ValueError:
        """The error for one cell. `index` counts rows of data from 0, and `problem` follows the cell's value."""
        value = self._one(self._cell(name), f"WHERE number = {self.rows[index]}")
        shown = "an empty cell" if value is None else repr(value[:60])
        column = self.names[self.position(name)]
        return ValueError(f"{self.path}, row {self.rows[index]}, column {column}: {shown} {problem}")

    def refuse(self, bad: np.ndarray, name: str, problem: str) -> None:
        """Raise the `error` for the first row in which `bad` is true, if there is one."""
        if bad.any():
            raise self.error(int(bad.argmax()), name, problem)

    def _text(self, name: str, empty: bool) -> str:
        if not empty:
            self.refuse(self._fetch(f"{self._cell(name)} IS NULL"), name, "needs a value")
        return f"regexp_replace(coalesce({self._cell(name)}, ''), '^''({FORMULA})', '\\1')"

    def text(self, name: str, *, empty: bool = False) -> np.ndarray:
        """An object array of strings, without spaces around them. Empty cells are refused, unless `empty`."""
        return self._fetch(self._text(name, empty))

    def labels(self, name: str, *, empty: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The different texts of a column, sorted, and each row's index among them. Accents are composed."""
        label = f"nfc_normalize(replace({self._text(name, empty)}, '\xa0', ' '))"
        labels = f"SELECT DISTINCT {label} AS label FROM cells ORDER BY label"
        query = f"""SELECT place FROM cells JOIN (SELECT label, row_number() OVER (ORDER BY label) - 1 AS place
                    FROM ({labels})) ON label = {label} ORDER BY number"""
        return self._database.sql(labels).fetchnumpy()["label"], self._database.sql(query).fetchnumpy()["place"]

    @functools.cached_property
    def _has_decimal_commas(self) -> bool:
        return any(self._uses(f"c{index}", ",") for index in range(len(self.names)))

    def _uses(self, cell: str, mark: str) -> bool:
        return bool(self._database.sql(f"SELECT 1 FROM cells WHERE {_only(cell, mark)} LIMIT 1").fetchall())

    def _number(self, name: str, decimal: str | None) -> str:
        """SQL for a column's numbers, NULL where a cell is not one."""
        raw = self._cell(name)
        cell = f"replace({raw}, '−', '-')"
        marks = [decimal] if decimal else [mark for mark in ".," if self._uses(raw, mark)]
        doubtful = marks if len(marks) == 2 else []
        if not marks:  # Nothing in this column settles 1,234 or 1.234, so the rest of the table must.
            comma = self._has_decimal_commas or (self._separator == ";" and self._one(f"bool_or({raw} LIKE '%,%')"))
            marks, doubtful = ([","], ["."]) if comma else (["."], [","])
        for mark in doubtful:
            bad = self._fetch(f"coalesce({_fits(cell, _SHORT, mark)}, false)")
            self.refuse(bad, name, "may be a fraction or thousands; use one decimal mark, and no thousands separator")
        readings = [f"try_cast({raw} AS DOUBLE)"] if "." in marks else []
        for mark in marks:
            digits = f"replace(regexp_replace({cell}, '[^0-9eE+{mark}-]', '', 'g'), ',', '.')"
            readings.append(f"CASE WHEN {_fits(cell, _NUMBER, mark)} THEN try_cast({digits} AS DOUBLE) END")
        return f"coalesce({', '.join(readings)})"

    def numbers(self, name: str, *, empty: bool = False, decimal: str | None = None) -> np.ndarray:
        """Finite float64 numbers. With `empty`, a cell that is empty, NA or the like is NaN; otherwise it is refused.

        The decimal mark, a point or a comma, is found from the table unless it is given.
        """
        values = self._fetch(f"coalesce({self._number(name, decimal)}, 'NaN')")
        bad = ~np.isfinite(values)
        if empty and bad.any():
            bad &= ~self._fetch(f"coalesce(lower({self._cell(name)}) IN {_MISSING}, true)")
        self.refuse(bad, name, "is not a finite number")
        return values

    def has_dates(self, name: str) -> bool:
        """Whether a column holds dates or times of day, and not plain numbers."""
        cell = self._cell(name)
        looks = f"regexp_matches({cell}, '\\d[-/:]\\d|^\\d\\d?[.]\\d\\d?[.]\\d|^\\d{{4}}[.]\\d+[.]|\\pL{{3}}.*\\d')"
        return (self._one(f"avg({looks}::INT)") or 0) >= 0.5

    def dates(self, name: str, pattern: str | None = None) -> np.ndarray:
        """Dates or times of day as datetime64[us], in UTC if they have an offset. `pattern` is as for strptime."""
        cell = self._cell(name)
        readings = self._date_readings(cell, pattern)
        try:
            first = f"WHERE number = {self.rows[0]}"
            fitting = {its: sql for its, sql in readings.items() if self._one(f"({sql}) IS NOT NULL", first)}
        except duckdb.Error as error:
            raise ValueError(f"{pattern!r} is not a date format; one is '%d/%m/%Y %H:%M'") from error
        lost = np.iinfo(np.int64).min + 1
        tried = {its: self._fetch(f"coalesce(epoch_us({sql}), {lost})") for its, sql in fitting.items()}
        best = max(tried, key=lambda its: np.count_nonzero(tried[its] != lost), default=None)
        if best is None:
            raise self.error(0, name, f"is not a date or time like {pattern or '2024-01-31 13:05:00'}")
        self.refuse(tried[best] == lost, name, f"is not a date or time like that of row {self.rows[0]}")
        for other, values in tried.items():
            if (values != lost).all():
                advice = f"may be {best} or {other}; give the date format, or write dates as 2024-01-31"
                self.refuse(values != tried[best], name, advice)
        return tried[best].view("datetime64[us]")

    @staticmethod
    def _date_readings(cell: str, pattern: str | None) -> dict[str, str]:
        """SQL for each way in which a column's dates may be spelt."""

        def parsed(date: str) -> str:
            patterns = ", ".join(
                "'" + (date + clock).replace("'", "''") + "'" for clock in _CLOCKS[: 1 if "%M" in date else None]
            )
            return f"try_strptime({cell}, [{patterns}])"

        cell = f"regexp_replace({cell}, '(:\\d\\d),(\\d)', '\\1.\\2')" if not pattern else cell
        if pattern:
            return {pattern: parsed(pattern)}
        return {
            "ISO 8601": f"CASE WHEN regexp_matches({cell}, '^\\d{{4}}') THEN try_cast({cell} AS TIMESTAMPTZ) END",
            "a clock": f"CASE WHEN regexp_full_match({cell}, '\\d+:\\d\\d:[\\d.]+|\\d+:\\d\\d') "
            f"THEN TIMESTAMP '1970-01-01' + try_cast({cell} AS INTERVAL) END",
            **{date: f"nullif(greatest({parsed(date)}, {_YEAR_1000}), {_YEAR_1000})" for date in _DATES},
        }
