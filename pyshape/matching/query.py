"""A shape, prepared to be searched for."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ..base.arguments import Array
from ..base.curves import Curves
from ..base.images import ImageLike
from ..base.outlines import is_outline_file, read_outlines
from .codes import Codes
from .coding.encoding import boundaries, in_pixels
from .coding.frames import Coding
from .instances.edges import Landmarks, edges_of_level, edges_of_outlines, landmarks_of
from .pyramid import pyramid, to_image
from .regions import Region, cropped, cut_to_mask, mask_of_level, mask_of_region, with_ground
from .scene import read_with_source
from .search.index import CodeIndex

ARC_BUDGET = 300  # for each length of arc on the finest level; coarser levels mostly repeat it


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
    inside = mask_of_region(region, pixels.shape[:2])
    if inside is None:
        pixels, shift = with_ground(pixels)
    else:
        pixels, inside, shift = cropped(pixels, inside)
    to_work = np.array([[1.0, 0, shift[0]], [0, 1, shift[1]], [0, 0, 1]])
    return replace(_query_of_pixels(pixels, inside, coding, mirror), to_work=to_work, source=source)


def _query_of_pixels(pixels: Array, inside: Array | None, coding: Coding, mirror: bool) -> Query:
    codes: list[Codes] = []
    landmarks: list[Landmarks] = []
    outline = Curves.from_list([])
    for level in pyramid(pixels):
        mask = None if inside is None else mask_of_level(inside, level)
        curves = boundaries(level, coding)
        curves = curves if mask is None else cut_to_mask(curves, mask)
        found = coding.query_codes(curves, 0 if codes else ARC_BUDGET, mirror)
        outline = outline if len(outline) else curves.transform(to_image(level.pixel))
        codes.append(found.placed(to_image(level.pixel)))
        landmarks.append(landmarks_of(edges_of_level(level, mask)))
    return Query(Codes.concatenate(codes), tuple(landmarks), outline, np.eye(3), None)
