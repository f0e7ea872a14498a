"""Rows and numbers from text that people and spreadsheets wrote."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice

DELIMITERS = ("\t", ";", ",", "|", " ")  # a comma comes late, as it may be a decimal mark
TITLE_ROWS = 50  # the most that may stand above a table

COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A|##+\s*[\d,;])")  # but not a spreadsheet's #REF! or ###
PLAIN = re.compile(r"[-+.\de]*")
# Thousands are grouped beyond doubt by spaces or apostrophes, or by one mark before the other.
GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}"
    r"(?:([\s'])\d{3}(?:\1\d{3})*(?:[.,]\d+)?|([.,])\d{3}(?:\2\d{3})*(?!\2)[.,]\d+)"
)

Row = tuple[int, list[str]]  # a line number and the cells


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put the file, line or entry that was being read in front of an error."""
    try:
        yield
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{place}: {error}") from None


def number(value: object, name: str, decimal_comma: bool = True) -> float:
    """A finite number, from JSON or as typed. Where commas divide cells, 1,234 is ambiguous."""
    text = value
    if isinstance(value, str) and not PLAIN.fullmatch(value):
        text = value.strip().replace("\N{MINUS SIGN}", "-")
        if grouped := GROUPED.fullmatch(text):
            text = text.replace(grouped[1] or grouped[2], "")
        elif not decimal_comma and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
            raise ValueError(f"{name} is {value!r}; write it with a decimal point or no separator")
        text = text.replace(",", ".")
    try:
        result = math.nan if isinstance(text, bool) else float(text)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not math.isfinite(result):
        shown = "missing" if value in (None, "") else f"{value!r:.40}"
        raise ValueError(f"{name} is {shown}; expected a finite number")
    return result


class Table:
    """Delimited text, from the first row that `is_start` accepts under one of the delimiters.

    Iterating gives that row and all later ones, as line numbers and stripped cells.
    """

    def __init__(self, text: str, is_start: Callable[[list[str]], bool], expected: str) -> None:
        self.text = text
        head = "".join(islice(io.StringIO(text[: 1 << 16], newline=None), TITLE_ROWS))
        starts = []
        for order, delimiter in enumerate(DELIMITERS):
            lines = (line for line, cells in _rows(head, delimiter) if is_start(cells))
            starts.append((next(lines, math.inf), order))
        self.start, order = min(starts[:-1])
        if self.start == math.inf:  # spaces come last, since they also divide a title's words
            self.start, order = starts[-1]
        if self.start == math.inf:
            raise ValueError(f"found no table; expected {expected}")
        self.delimiter = DELIMITERS[order]
        self.titles = [row for row in _rows(head, self.delimiter) if row[0] < self.start]
        self.decimal_comma = self._has_decimal_commas()

    def _has_decimal_commas(self) -> bool:
        if self.delimiter == ",":
            return False
        if re.search(r"\d,(\d\d?|\d{4,})(?![\d.,])|(?<!\d)0,\d", self.text):
            return True
        return self.delimiter == ";" and not re.search(r"\d\.\d+\"?(;|\s*$)", self.text, re.M)

    def __iter__(self) -> Iterator[Row]:
        return (row for row in _rows(self.text, self.delimiter) if row[0] >= self.start)

    def number(self, cells: list[str], column: int, name: str) -> float:
        cell = cells[column] if column < len(cells) else ""
        if self.decimal_comma and re.fullmatch(r"[-+]?[1-9]\d{0,2}\.\d{3}", cell):
            raise ValueError(f"{name} is {cell!r} among decimal commas; use one decimal mark")
        return number(cell, name, self.decimal_comma)


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        if delimiter == " " and cells[:1] == ["#"]:  # NumPy's mark before a header is no column
            cells[:2] = ["".join(cells[:2])]
        yield reader.line_num, [cell.strip() for cell in cells]


def column_names(cells: list[str]) -> list[str]:
    """Header cells without case, spacing, comment marks or units: "# X (px)" gives "x"."""
    return [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", cell).casefold() for cell in cells]
