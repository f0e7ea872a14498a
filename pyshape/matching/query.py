"""A shape, prepared to be searched for."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..base.arguments import Array, real_array
from ..base.curves import Curves
from ..base.images import ImageLike, grey, read_image
from ..base.outlines import is_outline_file, read_outlines
from .codes import Codes
from .coding.encoding import boundaries, in_pixels
from .coding.frames import Coding
from .instances.edges import Landmarks, edges_of_level, edges_of_outlines, landmarks_of
from .pyramid import Level, pyramid, to_image
from .scene import read_with_source
from .search.index import CodeIndex

ARC_BUDGET = 300  # for each length of arc on the finest level; coarser levels mostly repeat it
REGION_MARGIN = 4  # pixels of a level around a region, so that an edge on its rim is whole


@dataclass(frozen=True, eq=False)
class Region:
    """Part of an image, as a query. Transforms still start from the whole image's coordinates.

    Parameters
    ----------
    image : path, Pillow image or array
    box : x0, y0, x1, y1, optional
    mask : path, Pillow image or array, optional
        Of the image's height and width, and bright or true on the part that is wanted.
    """

    image: ImageLike
    box: ArrayLike | None = None
    mask: ImageLike | None = None


QueryLike: TypeAlias = ImageLike | Curves | Region


@dataclass(frozen=True, eq=False)
class Query:
    """Codes, landmarks and outline are in working pixels; `to_work` maps the user's there."""

    codes: Codes
    landmarks: tuple[Landmarks, ...]  # finest level first
    outline: Curves
    to_work: Array
    source: Path | Array | None  # the image, if there is one, for pictures

    @cached_property
    def index(self) -> CodeIndex:
        return CodeIndex(self.codes)

    @cached_property
    def points(self) -> Array:
        """The (n, 2) landmarks of the finest level."""
        return self.landmarks[0].points[:, :2].astype(float) if self.landmarks else np.empty((0, 2))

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


def prepare_query(query: QueryLike, coding: Coding, mirror: bool, name: str = "query") -> Query:
    if is_outline_file(query):
        query = read_outlines(query)  # type: ignore[arg-type]
    if isinstance(query, Curves):
        curves, to_work = in_pixels(query)
        codes = coding.query_codes(curves, ARC_BUDGET, mirror)
        edges = edges_of_outlines(curves) if len(codes) else ()
        return Query(codes, tuple(map(landmarks_of, edges)), curves, to_work, None)

    region = query if isinstance(query, Region) else Region(query)
    pixels, source = read_with_source(region.image, name)
    inside = _inside(region, pixels.shape[:2])
    if inside is None:
        return replace(_query_of_pixels(pixels, None, coding, mirror), source=source)
    rows, columns = (_padded_span(inside.max(axis=axis)) for axis in (1, 0))
    found = _query_of_pixels(pixels[rows, columns], inside[rows, columns], coding, mirror)
    to_work = np.array([[1.0, 0, -columns.start], [0, 1, -rows.start], [0, 0, 1]])
    return replace(found, to_work=to_work, source=source)


def _query_of_pixels(pixels: Array, inside: Array | None, coding: Coding, mirror: bool) -> Query:
    codes: list[Codes] = []
    landmarks: list[Landmarks] = []
    outline = Curves.from_list([])
    for level in pyramid(pixels):
        mask = None if inside is None else _mask_of_level(inside, level)
        curves = boundaries(level, coding)
        curves = curves if mask is None else _cut_to_mask(curves, mask)
        found = coding.query_codes(curves, 0 if codes else ARC_BUDGET, mirror)
        outline = outline if len(outline) else curves.transform(to_image(level.pixel))
        codes.append(found.placed(to_image(level.pixel)))
        landmarks.append(landmarks_of(edges_of_level(level, mask)))
    return Query(Codes.concatenate(codes), tuple(landmarks), outline, np.eye(3), None)


def _inside(region: Region, shape: tuple[int, ...]) -> Array | None:
    """The region as a mask of the image's shape, or None for the whole image."""
    if region.box is None and region.mask is None:
        return None
    inside = np.ones(shape, bool)
    if region.mask is not None:
        mask = grey(read_image(region.mask, "mask"))
        if mask.shape != shape:
            raise ValueError(f"mask has shape {mask.shape}; expected the image's {shape}")
        inside = mask > max(mask.max() / 2, 0)
    if region.box is not None:
        box = real_array("box", region.box, np.float64)
        if box.shape != (4,) or (box[2:] <= box[:2]).any():
            raise ValueError(
                f"box is {box.tolist()}; expected x0, y0, x1, y1 with x0 < x1, y0 < y1"
            )
        y, x = (np.arange(size) + 0.5 for size in shape)
        inside &= ((y >= box[1]) & (y <= box[3]))[:, None] & (x >= box[0]) & (x <= box[2])
    if not inside.any():
        raise ValueError(
            f"the region holds none of the {shape[1]} x {shape[0]} pixels of its image"
        )
    return inside


def _padded_span(used: Array) -> slice:
    first, last = np.flatnonzero(used)[[0, -1]].tolist()
    margin = 2 * REGION_MARGIN + (last - first) // 16  # coarse levels need more pixels for theirs
    return slice(max(first - margin, 0), last + margin + 1)


def _mask_of_level(inside: Array, level: Level) -> Array:
    from scipy.ndimage import maximum_filter

    y, x = (((np.arange(size) + 0.5) * level.pixel).astype(int) for size in level.planes[0].shape)
    return maximum_filter(inside[np.ix_(y, x)], 2 * REGION_MARGIN - 1)


def _cut_to_mask(curves: Curves, mask: Array) -> Curves:
    """The runs of the curves' points that lie in the mask."""
    x, y = curves.points.round().astype(int).T
    kept = mask[y, x]
    curve = np.repeat(np.arange(len(curves)), curves.sizes)
    continues = np.r_[False, kept[:-1] & (np.diff(curve) == 0)][: len(kept)]
    starts = np.flatnonzero(~continues[kept])
    offsets = np.r_[starts, kept.sum()]
    whole = np.diff(offsets) == curves.sizes[curve[kept][starts]]
    return Curves(curves.points[kept], offsets, whole & curves.closed[curve[kept][starts]])
