"""Drawings with thick strokes, which show their two edges and not their centre line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .arguments import Array

THICK = 0.035  # of the drawing's size, as in the lightest icons; less marks the rim of a solid part
BLOT = 2  # a wider stroke hides the drawing, as when its width is in another unit
THICK_SHARE = 0.2  # of the length of all paths; with less, the outlines alone are found
MOST_SUBPATHS = 500  # an icon has a few dozen, and their nesting takes quadratic time
MOST_LENGTH = 100  # times the drawing's size: thick strokes would cover all of it
SIDE = 384  # pixels across a painting: a thick stroke is 10 or more
DOT = 0.01  # pixels: Agg draws no caps on a line without length

Colour: TypeAlias = tuple[float, float, float, float]


@dataclass(frozen=True)
class Pen:
    colour: Colour
    width: float
    cap: str  # these two by Matplotlib's names
    join: str
    dashes: list[float]
    dash_offset: float


@dataclass(frozen=True, eq=False)
class Shape:
    """The points of each subpath and whether it ends in Z, and how they are painted."""

    subpaths: list[tuple[Array, bool]]
    fill: Colour | None
    even_odd: bool
    pen: Pen | None


@dataclass(frozen=True, eq=False)
class Painting:
    """RGBA pixels, and the map to them from the drawing's coordinates."""

    pixels: Array
    to_pixels: Array


def has_thick_strokes(shapes: Sequence[Shape]) -> bool:
    if sum(len(shape.subpaths) for shape in shapes) > MOST_SUBPATHS:
        return False
    size = np.ptp(np.concatenate([_points(shape) for shape in shapes]), axis=0).max()
    widths = np.array([shape.pen.width if shape.pen else 0 for shape in shapes])
    lengths = np.array([_length(shape) for shape in shapes])
    thick = lengths[widths >= THICK * size].sum()
    is_legible = thick <= MOST_LENGTH * size and widths.max() <= BLOT * size
    return bool(is_legible and thick > THICK_SHARE * lengths.sum())


def _points(shape: Shape) -> Array:
    return np.concatenate([points for points, _ in shape.subpaths])


def _length(shape: Shape) -> float:
    return sum(np.hypot(*np.diff(points, axis=0).T).sum() for points, _ in shape.subpaths)


def paint(shapes: Sequence[Shape]) -> Painting:
    """The shapes in their order and colours, on a transparent ground."""
    from matplotlib.backends.backend_agg import RendererAgg
    from matplotlib.transforms import Affine2D

    reaches = [(_points(shape), 2 * shape.pen.width if shape.pen else 0) for shape in shapes]
    low = np.min([points.min(axis=0) - reach for points, reach in reaches], axis=0)
    high = np.max([points.max(axis=0) + reach for points, reach in reaches], axis=0)
    zoom = SIDE / (high - low).max()
    width, height = np.ceil((high - low) * zoom).astype(int) + 2
    to_pixels = Affine2D().translate(*-low).scale(zoom).translate(0.5, 0.5)
    to_canvas = to_pixels + Affine2D().translate(0.5, 0.5 - height).scale(1, -1)
    canvas = RendererAgg(width, height, 72)  # at which a point is a pixel
    for shape in shapes:
        paths = [_path(points, closed, 1 / zoom) for points, closed in shape.subpaths]
        if shape.fill:
            outline = _joined(_alternating(paths) if shape.even_odd else paths)
            canvas.draw_path(_context(canvas, None, zoom), outline, to_canvas, shape.fill)
        if shape.pen:
            canvas.draw_path(_context(canvas, shape.pen, zoom), _joined(paths), to_canvas)
    return Painting(np.array(canvas.buffer_rgba()), to_pixels.get_matrix())


def _path(points: Array, closed: bool, pixel: float) -> Any:
    from matplotlib.path import Path

    if not np.ptp(points, axis=0).any():
        return Path(points[0] + np.array([[0, 0], [pixel * DOT, 0]]))
    return Path(np.r_[points, points[:1]], closed=True) if closed else Path(points)


def _joined(paths: list[Any]) -> Any:
    joined = paths[0].make_compound_path(*paths)
    joined.should_simplify = False
    return joined


def _alternating(paths: list[Any]) -> list[Any]:
    """Paths that turn against those around them, since Agg fills by the nonzero rule."""
    starts = np.array([path.vertices[0] for path in paths])
    holds = np.array([path.contains_points(starts) for path in paths])
    np.fill_diagonal(holds, False)
    turned = []
    for path, depth in zip(paths, holds.sum(axis=0), strict=True):
        x, y = (path.vertices - path.vertices[0]).T
        clockwise = x[:-1] @ y[1:] > x[1:] @ y[:-1]
        turned.append(type(path)(path.vertices[:: 1 if clockwise == depth % 2 else -1]))
    return turned


def _context(canvas: Any, pen: Pen | None, zoom: float) -> Any:
    context = canvas.new_gc()
    context.set_snap(False)
    context.set_linewidth(pen.width * zoom if pen else 0)
    if pen:
        context.set_foreground(pen.colour)
        context.set_capstyle(pen.cap)
        context.set_joinstyle(pen.join)
        if max(pen.width / 8, 1 / zoom) <= sum(pen.dashes):  # finer ones are a mere tint
            dashes = [max(dash * zoom, DOT) for dash in pen.dashes]
            context.set_dashes(pen.dash_offset * zoom, dashes)
    return context
