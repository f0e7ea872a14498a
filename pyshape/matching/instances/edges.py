"""Sub-pixel edge points of a scene, and the landmarks that a query picks among its own."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..._native import edge_points as native
from ...base.arguments import Array
from ...base.curves import Curves
from ..pyramid import LONGER_SIDE, Level, to_image

# A scene keeps faint edges, since a query may be faint in it. Each pair is a multiple of the
# median gradient, which noise sets, and a share of a strong gradient.
FAINT = 1.2, 0.015
# A query keeps only edges that any scene would show: no noise, grain or JPEG ringing.
SALIENT = 4.0, 0.1
TEXTURE_SHARE = 0.35  # of a strong gradient, where the median is set by texture and not noise
STRENGTH = 3  # its place in an edge point
DRAWING_STEP = 0.5  # pixels: each stroke is drawn within its bounding box
RIDGE_FOOT = 0.1  # of the gradient that outlines are drawn into, whose crest is 0.5


@dataclass(frozen=True, eq=False)
class EdgePoints:
    """The edge points of one level, packed as csrc/matching/instances/edge_points.h describes."""

    tiles: Array  # uint64, one per 8 x 8 pixels
    ranks: Array  # uint32, one per tile
    points: Array  # (n, 4) int8
    height: int
    width: int
    pixel: float
    salient: int  # the strength from which a point may be a landmark

    def pixels(self) -> tuple[Array, Array]:
        """The column and the row of each point."""
        marked = np.flatnonzero(np.unpackbits(self.tiles.view(np.uint8), bitorder="little"))
        row, column = np.divmod(marked >> 6, -(-self.width // 8))
        return 8 * column + (marked & 7), 8 * row + (marked >> 3 & 7)

    def image(self) -> Array:
        """The level as uint8 pixels: each point's strength, and 0 elsewhere."""
        strengths = np.zeros((self.height, self.width), np.uint8)
        strengths[self.pixels()[::-1]] = self.points[:, STRENGTH].view(np.uint8)
        return strengths

    def salient_only(self, chosen: Array) -> Self:
        """The same edges, of whose points only the chosen may be landmarks."""
        points = self.points.copy()
        points[~chosen, STRENGTH] = 0
        return replace(self, points=points, salient=max(self.salient, 1))


@dataclass(frozen=True, eq=False)
class Landmarks:
    """The landmarks of one level, as csrc/matching/instances/landmarks.h describes."""

    points: Array  # rows that start with x and y in the image
    cells: Array
    height: int
    width: int
    pixel: float


def edges_of_level(level: Level, inside: Array | None = None) -> EdgePoints:
    """The level's edge points; with a mask of the level's size, those inside it."""
    least = max(FAINT[0] * level.median, FAINT[1] * level.strong)
    salient = max(SALIENT[0] * level.median, SALIENT[1] * level.strong)
    strength = native.STRENGTH_UNIT * math.sqrt(min(salient, TEXTURE_SHARE * level.strong) / least)
    # NaN is no peak and, unlike 0, makes none of its neighbours.
    gradient = level.gradient if inside is None else np.where(inside, level.gradient, np.nan)
    return _packed(gradient, least, level.pixel, int(strength))


def edges_of_outlines(curves: Curves) -> Iterator[EdgePoints]:
    """Edge points that lie on curves given in pixels, level by level.

    As in an image, the outer two pixels hold none, so the curves need `in_pixels`' margin.
    """
    if not len(curves.points):
        return
    pixel = 1
    while pixel == 1 or max(canvas_size(curves, 1)) / pixel >= LONGER_SIDE:
        drawn = curves.transform(np.linalg.inv(to_image(pixel))).resample(spacing=DRAWING_STEP)
        width, height = canvas_size(curves, pixel)
        yield _packed(native.ridges(drawn, height, width), RIDGE_FOOT, pixel, 0)
        pixel *= 2


def canvas_size(curves: Curves, pixel: int) -> list[int]:
    """A level's width and height: the curves' margin above and to the left is repeated."""
    size = (curves.points.max(axis=0) + curves.points.min(axis=0).clip(0)).clip(0)
    return (size // pixel + 4).astype(int).tolist()


def _packed(gradient: Array, least: float, pixel: float, salient: int) -> EdgePoints:
    tiles, ranks, points = native.edge_points(gradient, least)
    return EdgePoints(tiles, ranks, points, gradient.shape[1], gradient.shape[2], pixel, salient)


def landmarks_of(edges: EdgePoints) -> Landmarks:
    """The strongest salient point of each cell."""
    points, cells = native.landmarks(edges)
    return Landmarks(points, cells, edges.height, edges.width, edges.pixel)
