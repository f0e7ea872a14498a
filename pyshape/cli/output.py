"""What all commands share: tables, JSON Lines, CSV, progress and common options."""

import math
import os
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from ..base.files import check_output
from ..base.text import csv_line, json_text, printable


def echo(line: object = "", err: bool = False) -> None:
    """Print one harmless line, above any progress bar."""
    from tqdm import tqdm

    stream = sys.stderr if err else sys.stdout
    encoding = stream.encoding or "utf-8"
    text = printable(line).encode(encoding, "backslashreplace").decode(encoding)
    with tqdm.external_write_mode(stream) if sys.stderr.isatty() else nullcontext():
        print(text, file=stream, flush=True)


def warn(message: object) -> None:
    """Print one harmless line on standard error."""
    echo(message, err=True)


def print_json(record: object) -> None:
    """Print a line of strict JSON. Arrays become lists, paths text, NaN and infinity null."""
    echo(json_text(record))


def print_csv(cells: Iterable[object]) -> None:
    """Print a CSV record whose text stays text in a spreadsheet."""
    echo(csv_line(cells))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns, with numbers (formatted by the caller or not) to the right."""
    table = [[printable(cell) for cell in row] for row in (header, *rows)]
    columns = list(zip(*table, strict=True))
    widths = [max(map(_width, column)) for column in columns]
    numeric = [all(map(_is_number, column[1:])) for column in columns]
    for row in table:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = zip(row, gaps, numeric, strict=True)
        echo("  ".join(gap + cell if right else cell + gap for cell, gap, right in cells).rstrip())


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(bool(unicodedata.combining(character)) for character in text)


def _is_number(text: str) -> bool:
    try:
        float(text.rstrip("%°"))
    except ValueError:
        return text in ("", "-")
    return True


def progress(
    items: Iterable[Any] | None = None,
    description: str = "",
    total: int | None = None,
    unit: str = "image",
) -> Any:
    """A tqdm bar on standard error.

    Iterate over it or, without items, use it in a ``with`` block and call ``update()``. In a log
    file it appears after a second, and is redrawn seldom.
    """
    from tqdm import tqdm

    live = sys.stderr.isatty()
    delay, interval = (0, 0.1) if live else (1, 5)
    return tqdm(items, description, total, not live, unit=unit, delay=delay, mininterval=interval)


def check_outputs(output: Path | None, plot: Path | None, inputs: Sequence[object]) -> None:
    """Refuse, before long work, an --output or a --plot that would fail or replace an input."""
    from ..base.plotting import check_picture

    check_output(output, inputs)
    check_picture(plot, inputs)
    if plot and output and plot.resolve() == output.resolve():
        raise click.UsageError("--plot and --output name the same file")


class PositiveNumber(click.ParamType):
    """A finite number above 0; click's own FloatRange lets NaN through."""

    name = "number"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        number = click.FLOAT.convert(value, param, ctx)
        if not 0 < number < math.inf:
            self.fail(f"{value} is not a positive, finite number", param, ctx)
        return number


class OutputFile(click.ParamType):
    """A file to write. `Path` would take a folder's "out/" for a file's name."""

    name = "file"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        text = os.fspath(value)
        if text.endswith(os.sep) or os.path.isdir(text):
            self.fail(f"{printable(text)} is a folder; expected the name of a file", param, ctx)
        if text == "-" or text.startswith("--"):  # the name was left out, or a stream is meant
            self.fail(
                f"found {printable(text)}; expected a file's name, or /dev/stdout", param, ctx
            )
        return Path(text)

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> Any:
        return INPUT.shell_complete(ctx, param, incomplete)


def _check_workers(ctx: click.Context, param: click.Parameter, value: int) -> int:
    if value < 1 and value != -1:
        raise click.BadParameter(f"{value} is not a positive integer, or -1 for all cores")
    return value


POSITIVE = PositiveNumber()
INPUT = click.Path(readable=False, path_type=Path)  # its reader says what is wrong with it
OUTPUT = OutputFile()

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, a record a line.")
plot_option = click.option(
    "--plot", type=OUTPUT, help="Draw the result into this PNG, JPEG, SVG or PDF file."
)
workers_option = click.option(
    "--workers", default=-1, callback=_check_workers, help="Threads to use.  [default: all cores]"
)
