"""A shape, prepared to be searched for."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import TypeAlias

import numpy as np

from .._native.edge_points import CELL
from ..base.arguments import Array
from ..base.curves import Curves
from ..base.images import ImageLike
from ..base.outlines import is_outline_file, read_drawing
from ..base.painting import Painting
from .codes import Codes
from .coding.encoding import boundaries, in_pixels
from .coding.frames import Coding
from .filling import filled
from .instances.edges import EdgePoints, Landmarks, edges_of_level, edges_of_outlines, landmarks_of
from .pyramid import pyramid, to_image
from .regions import Region, Shift, cropped, cut_to_mask, mask_of_level, mask_of_region, with_ground
from .scene import read_with_source
from .search.features import FEATURES, PIECE_STEPS
from .search.index import CodeIndex

ARC_BUDGET = 300  # for each length of arc on the finest level; coarser levels mostly repeat it
ON_EDGE = 0.3  # the share of a boundary's points on edge pixels, if it is not beside the edge
WASHED_OUT = 0.3  # of the contrast: on a coarser level, a page of print is just a grey box
ON_OUTLINE = 0.7  # the share of a code's points in cells that hold a landmark
# The landmarks that a level needs, over those of the finest level per pixel of its side: an
# outline may shrink to a few dozen pixels, but a photo that small looks like anything.
LEAST_DETAIL = 8
ALIKE, MOST_ALIKE = 0.02, 256  # in a frame; a photo has a dozen codes that near, an outline 200
SPECK = 0.03  # of the largest boundary's size: dust on a scan is smaller, and a logo's dots larger

QueryLike: TypeAlias = ImageLike | Curves | Region


@dataclass(frozen=True, eq=False)
class Query:
    """Codes, landmarks and outline are in working pixels; `to_work` maps the user's there."""

    codes: Codes
    landmarks: tuple[Landmarks, ...]  # finest level first
    outline: Curves
    to_work: Array
    given: Curves | Painting | Region | None  # files by absolute path, other images as pixels

    @property
    def source(self) -> ImageLike | None:
        """The image, if there is one."""
        return self.given.image if isinstance(self.given, Region) else None

    @cached_property
    def own_outline(self) -> Curves:
        """The outline in the user's coordinates."""
        return self.outline.transform(np.linalg.inv(self.to_work))

    @cached_property
    def proposers(self) -> tuple[CodeIndex, Array]:
        """The codes that may propose poses, ready for search, and their places among all."""
        places = _without_crowds(self.codes)
        return CodeIndex(
            self.codes if len(places) == len(self.codes) else self.codes[places]
        ), places

    @cached_property
    def points(self) -> Array:
        """The (n, 2) landmarks of the finest level."""
        return self.landmarks[0].points[:, :2].astype(float) if self.landmarks else np.empty((0, 2))

    @cached_property
    def body(self) -> Array:
        """The `points`, less those of specks that lie away from an image's larger boundaries."""
        curves = self.outline[self.outline.sizes > 0]
        if self.source is None or not len(curves):
            return self.points
        lows = np.minimum.reduceat(curves.points, curves.offsets[:-1])
        highs = np.maximum.reduceat(curves.points, curves.offsets[:-1])
        sizes = (highs - lows).max(axis=1)
        speck = SPECK * sizes.max()
        low, high = lows[sizes >= speck].min(axis=0), highs[sizes >= speck].max(axis=0)
        reach = 2 * speck + CELL  # smoothing takes the tips off corners
        return self.points[((self.points >= low - reach) & (self.points <= high + reach)).all(1)]

    @cached_property
    def bounds(self) -> Array:
        """The least and the greatest x and y of the landmarks."""
        return np.array([self.points.min(axis=0), self.points.max(axis=0)])

    @cached_property
    def axes(self) -> Array:
        """The (3, 3) frame of the landmarks' mean and standard deviations."""
        axes = np.eye(3)
        axes[:2, :2] = np.linalg.cholesky(np.cov(self.points.T, bias=True) + np.eye(2))
        axes[:2, 2] = self.points.mean(axis=0)
        return axes

    def follows_outline(self, codes: Array) -> Array:
        """Which of the codes with these indices were not blurred or smoothed off the edges."""
        finest = self.landmarks[0]
        rows, columns = (-(-size // CELL) for size in (finest.height, finest.width))
        cells = (self.codes[codes].in_image() + 0.5) // (CELL * finest.pixel)
        x, y = np.moveaxis(cells.clip(0, [columns - 1, rows - 1]).astype(int), 2, 0)
        return (finest.cells[y * columns + x] >= 0).mean(axis=1) >= ON_OUTLINE


def prepare_query(
    query: QueryLike | Painting, coding: Coding, mirror: bool, name: str = "query"
) -> Query:
    if is_outline_file(query):
        query = read_drawing(query)  # type: ignore[arg-type]
    if isinstance(query, Painting):
        pixels, shift = with_ground(query.pixels)
        to_work = _translation(shift) @ query.to_pixels
        return Query(*_from_pixels(pixels, None, coding, mirror), to_work, query)
    if isinstance(query, Curves):
        curves, to_work = in_pixels(query)
        codes = coding.query_codes(curves, ARC_BUDGET, mirror)
        edges = _edges_of_curves(curves) if len(codes) else ()
        return Query(codes, tuple(map(landmarks_of, edges)), curves, to_work, query)

    region = query if isinstance(query, Region) else Region(query)
    if isinstance(region.image, Curves) or is_outline_file(region.image):
        raise ValueError(f"{name} is an outline; a box or a mask needs an image")
    pixels, source = read_with_source(region.image, name)
    if pixels.shape[1:] == (2,) and len(pixels) > 2:
        raise ValueError(
            f"{name} has shape {pixels.shape}; expected an image, or points as Curves.from_list"
        )
    inside = mask_of_region(region, pixels.shape[:2])
    given = Region(source, mask=inside)
    if inside is None:
        pixels, shift = with_ground(pixels)
    else:
        pixels, inside, shift = cropped(pixels, inside)
    return Query(*_from_pixels(pixels, inside, coding, mirror), _translation(shift), given)


def _translation(shift: Shift) -> Array:
    return np.array([[1.0, 0, shift[0]], [0, 1, shift[1]], [0, 0, 1]])


def _without_crowds(codes: Codes) -> Array:
    """The places of the codes, less the excess of those that are nearly equal.

    A spiral or a grating has thousands of those. No bound tells them apart, so finding the nearest
    would take quadratic time, and it would be no likelier to be right than the others.
    """
    steps = (codes.points[:, ::PIECE_STEPS] / ALIKE).round().astype(np.int64)
    cells = steps.reshape(-1, 2 * FEATURES) @ 37 ** np.arange(2 * FEATURES)  # clashes do no harm
    order = np.argsort(cells, kind="stable")
    sizes = np.unique(cells, return_counts=True)[1]
    strides = (-(-sizes // MOST_ALIKE)).repeat(sizes)
    return np.sort(order[np.arange(len(order)) % strides == 0])


def _edges_of_curves(curves: Curves) -> Iterable[EdgePoints]:
    solid = filled(curves)
    return edges_of_outlines(curves) if solid is None else map(edges_of_level, pyramid(solid))


def _from_pixels(
    pixels: Array, inside: Array | None, coding: Coding, mirror: bool
) -> tuple[Codes, tuple[Landmarks, ...], Curves]:
    codes: list[Codes] = []
    landmarks: list[Landmarks] = []
    outline = Curves.from_list([])
    strongest = 0.0
    for level in pyramid(pixels):
        strongest = max(strongest, level.strong)
        if level.strong < WASHED_OUT * strongest:
            break
        mask = None if inside is None else mask_of_level(inside, level)
        curves = boundaries(level, coding)
        curves = curves if mask is None else cut_to_mask(curves, mask)
        found = coding.query_codes(curves, 0 if codes else ARC_BUDGET, mirror)
        edges = edges_of_level(level, mask)
        if not len(outline):
            outline = _along_edges(curves, edges).transform(to_image(level.pixel))
        codes.append(found.placed(to_image(level.pixel)))
        landmarks.append(landmarks_of(edges))
    return Codes.concatenate(codes), detailed(landmarks), outline


def detailed(levels: list[Landmarks], side: float | None = None) -> tuple[Landmarks, ...]:
    """The levels that show enough of a query, which is `side` across or else fills the finest."""
    if not levels:
        return ()
    needed = LEAST_DETAIL * len(levels[0].points) / (side or max(levels[0].height, levels[0].width))
    return levels[0], *takewhile(lambda level: len(level.points) >= needed, levels[1:])


def _along_edges(curves: Curves, edges: EdgePoints) -> Curves:
    """The boundaries that follow the crest of an edge, if there are any."""
    x, y = curves.points.round().astype(int).T
    before = np.r_[0, (edges.image()[y, x] > 0).cumsum()]
    crests = curves[np.diff(before[curves.offsets]) >= ON_EDGE * curves.sizes]
    return crests if len(crests) else curves
