"""Outline files: SVG drawings, and tables of x and y."""

import os
from array import array
from collections.abc import Iterator

import numpy as np

from .arguments import Array
from .curves import Curves
from .files import PathLike, read_bytes, read_text
from .limits import MAX_OUTLINE_BYTES, check_outline_points
from .painting import Painting, Shape, has_thick_strokes, paint
from .tables import COMMENT, Table, column_names, located, number

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
AXES = (("x", "y"), ("col", "row"), ("column", "row"))
CURVE_COLUMNS = ("curve", "contour", "outline", "path", "polygon", "shape", "part")
CLOSING_STEP = 2.0  # ends no farther apart than this many longest steps are meant to meet


def is_outline_file(path: object) -> bool:
    """Whether `path` is a path whose suffix is that of an outline file."""
    return isinstance(path, str | os.PathLike) and _suffix(path) in (".svg", *TABLE_SUFFIXES)


def _suffix(path: PathLike) -> str:
    return os.path.splitext(path)[1].lower()


def read_outlines(path: PathLike, closed: bool | None = None) -> Curves:
    """Read the outlines in an SVG file, or in a CSV file of x and y.

    Parameters
    ----------
    path : path
        An ``.svg`` file gives its visible paths and shapes, in the pixel coordinates of its
        rendering at 96 dpi. Any other file is a table with the columns ``x`` and ``y`` and, for
        several curves, ``curve``; a table of two columns needs no header.
    closed : bool, optional
        Whether the curves are closed. By default an SVG path is if it ends in Z or is filled, and
        a table's curve is if its ends are at most twice its longest step apart.

    Returns
    -------
    Curves
        Of at most a million points.
    """
    if _suffix(path) == ".svg":
        return _outlines(path, _centre_lines(_svg_shapes(path)), closed)
    text = read_text(path, MAX_OUTLINE_BYTES)
    with located(path):
        curves = [(points, _ends_meet(points)) for points in _table_curves(text)]
    return _outlines(path, curves, closed)


def read_drawing(path: PathLike) -> Curves | Painting:
    """What to look for: the outlines or, where thick strokes hide them, an SVG as it is shown."""
    if _suffix(path) != ".svg":
        return read_outlines(path)
    shapes = _svg_shapes(path)
    return paint(shapes) if has_thick_strokes(shapes) else _outlines(path, _centre_lines(shapes))


def _svg_shapes(path: PathLike) -> list[Shape]:
    from .svg import svg_shapes

    data = read_bytes(path, MAX_OUTLINE_BYTES)
    with located(path):
        return svg_shapes(data)


def _centre_lines(shapes: list[Shape]) -> list[tuple[Array, bool]]:
    return [
        (points, closed or bool(shape.fill) or bool((points[0] == points[-1]).all()))
        for shape in shapes
        for points, closed in shape.subpaths
    ]


def _outlines(
    path: PathLike, curves: list[tuple[Array, bool]], closed: bool | None = None
) -> Curves:
    tidied = [_tidy(points, flag if closed is None else closed) for points, flag in curves]
    kept = [(points, flag) for points, flag in tidied if len(points) > 1]
    if not kept:
        raise ValueError(f"{path} has no outline; expected a curve of two or more points")
    return Curves.from_list([points for points, _ in kept], [flag for _, flag in kept])


def _tidy(points: Array, closed: bool) -> tuple[Array, bool]:
    """Without repeated vertices, nor a closed curve's return to its first."""
    if closed and len(points) > 1 and _returns(points):
        points = points[:-1]
    points = points[np.r_[True, (points[1:] != points[:-1]).any(axis=1)]]
    return points, closed and len(points) > 2


def _returns(points: Array) -> bool:
    return bool(abs(points[-1] - points[0]).max() <= 1e-9 * np.ptp(points, axis=0).max())


def _steps(points: Array) -> Array:
    return np.hypot(*np.diff(points, axis=0).T)


def _ends_meet(points: Array) -> bool:
    return bool(_steps(points[[0, -1]])[0] <= CLOSING_STEP * _steps(points).max(initial=0))


def _is_header(cells: list[str]) -> bool:
    return any({*axes} <= {*column_names(cells)} for axes in AXES)


def _is_number(cell: str) -> bool:
    try:
        number(cell, "a cell")
    except ValueError:
        return False
    return True


def _is_start(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return _is_header(cells) or (len(filled) > 1 and all(map(_is_number, filled)))


def _check_titles(table: Table, columns: int) -> None:
    """Without a header, a damaged first point must not pass for a title."""
    for line, cells in table.titles:
        if len(cells) == columns and any(map(_is_number, cells)) and not COMMENT.match(cells[0]):
            raise ValueError(f"line {line}: found {cells!r:.60}; expected two finite numbers")


def _columns(cells: list[str]) -> tuple[int, int, int | None]:
    """Where x, y and the curve's name are, given the first row."""
    if not _is_header(cells):
        filled = [column for column, cell in enumerate(cells) if cell]
        if len(filled) != 2:
            raise ValueError(f"found {len(filled)} columns; add a header that names x and y")
        return filled[0], filled[1], None
    names = column_names(cells)
    x, y = next(axes for axes in AXES if {*axes} <= {*names})
    if names.count(x) + names.count(y) > 2:
        raise ValueError(f"several columns are named {x} or {y}; put all points in one pair")
    curves = (at for at, name in enumerate(names) if name.removesuffix("id") in CURVE_COLUMNS)
    return names.index(x), names.index(y), next(curves, None)


def _table_curves(text: str) -> list[Array]:
    check_outline_points(max(text.count("\n"), text.count("\r")) // 3)  # blank rows aside
    curves: dict[str, array[float]] = {}
    gaps: dict[int, int] = {}  # the line of each point that follows a blank row
    count, previous = 0, 0
    for line, name, point in _table_points(Table(text, _is_start, "columns x and y")):
        if name is None and count and line > previous + 1:
            gaps[count] = line
        curves.setdefault(name or "", array("d")).extend(point)
        count, previous = count + 1, line
        check_outline_points(count)
    arrays = [np.reshape(values, (-1, 2)) for values in curves.values()]
    return _divided(arrays[0], gaps) if 0 < len(gaps) < count - 1 else arrays


def _table_points(table: Table) -> Iterator[tuple[int, str | None, tuple[float, float]]]:
    """Each point's line, its curve's name if there is such a column, and its x and y."""
    line, first = next(iter(table))
    if not (has_header := _is_header(first)):
        _check_titles(table, len(first))
    name = None
    try:
        x_at, y_at, curve_at = _columns(first)
        for line, cells in table:
            if not any(cells) or (has_header and cells == first) or COMMENT.match(cells[0]):
                continue
            if any(cells[len(first) :]):
                raise ValueError(f"found {len(cells)} values under {len(first)} columns")
            if curve_at is not None:  # a spreadsheet may name a curve only in its first row
                name = "".join(cells[curve_at : curve_at + 1]) or name or ""
            yield line, name, (table.number(cells, x_at, "x"), table.number(cells, y_at, "y"))
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from None


def _divided(points: Array, gaps: dict[int, int]) -> list[Array]:
    """Blank rows part curves that return to their start. Elsewhere they must make no difference."""
    steps = _steps(points)
    longest = np.delete(steps, np.array(list(gaps)) - 1).max()
    cuts = [0]
    for at, line in gaps.items():
        if at - cuts[-1] > 3 and (points[at - 1] == points[cuts[-1]]).all():
            cuts.append(at)
        elif steps[at - 1] > longest * 1.01:  # equal steps differ by their rounding
            raise ValueError(
                f"line {line} may start a new curve, or not; "
                "remove the blank row or remark above it, or add a column named curve"
            )
    return np.split(points, cuts[1:])
