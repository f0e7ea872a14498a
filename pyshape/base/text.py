"""Users' file names and labels, made harmless wherever they are shown."""

import csv
import io
import json
import math
import os
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np

# Control codes, undecodable bytes and line separators; and the marks that reorder text.
UNSAFE_CATEGORIES = ("Cc", "Cs", "Zl", "Zp")
REORDERING = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")
FORMULA_STARTS = ("=", "+", "-", "@")


def printable(value: object) -> str:
    """`value` as one line, with escapes in place of what a terminal would act on."""
    text = str(value)
    return text if text.isprintable() else "".join(map(_shown, text))


def _shown(character: str) -> str:
    unsafe = unicodedata.category(character) in UNSAFE_CATEGORIES
    unsafe |= unicodedata.bidirectional(character) in REORDERING
    return escaped(character) if unsafe else character


def escaped(character: str) -> str:
    if "\udc80" <= character <= "\udcff":  # a byte of a file name that is not UTF-8
        return f"\\x{ord(character) & 0xFF:02x}"
    return character.encode("unicode_escape").decode()


def json_text(value: object) -> str:
    """Strict ASCII JSON on one line. Arrays become lists, paths text, NaN and infinity null."""
    return json.dumps(_plain(value), allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def csv_line(cells: Iterable[object]) -> str:
    """A CSV record without its line end. Text that a spreadsheet would run gets a leading quote."""
    line = io.StringIO()
    writer = csv.writer(line, quoting=csv.QUOTE_NONNUMERIC, lineterminator="")
    writer.writerow(_inert(cell) if isinstance(cell, str) else cell for cell in _plain([*cells]))
    return line.getvalue()


def _inert(text: str) -> str:
    text = printable(text)
    return f"'{text}" if text.lstrip("' ").startswith(FORMULA_STARTS) else text


def csv_cell_text(cell: str) -> str:
    """The text that `csv_line` wrote as `cell`."""
    return cell[1:] if cell[:1] == "'" and cell.lstrip("' ").startswith(FORMULA_STARTS) else cell
