"""From an image or outlines to codes."""

import numpy as np

from ...base.arguments import Array
from ...base.curves import Curves
from ...base.images import ImageLike, read_image
from ..codes import Codes
from ..lines.boundaries import meaningful_boundaries
from ..lines.pieces import contrasted_pieces
from ..pyramid import Level, pyramid, to_image
from .frames import Coding
from .units import in_own_unit, in_safe_range

SMALLEST_OUTLINE, LARGEST_OUTLINE = 384, 1536  # pixels across: shows the details, costs little
MARGIN = 0.15  # of a shape's size: keeps it clear of the border on its coarsest level too
MOST_OUTLINE_LENGTH = 4e6  # pixels: more would blacken the largest outline's whole box
SMALLEST_EXTENT, LARGEST_COORDINATE = 1e-30, 1e30  # so that a zoom fits a float32
BOUNDARY_OVERLAP = 0.75  # the share of a boundary that may repeat better ones


def encode(
    image_or_curves: ImageLike | Curves, invariance: str = "affine", *, frames: str = "tangents"
) -> Codes:
    """Return the codes of an image or of curves.

    Parameters
    ----------
    image_or_curves : path, Pillow image, array or Curves
        Curves from 384 to 1,536 units across are taken to be in pixels. Others are coded as if
        scaled to the nearer of those sizes, so their unit does not matter. The scale is lowered
        further if they would be more than 4 million pixels long in all.
    invariance : {"affine", "similarity"}
        The maps of the plane that leave the codes unchanged.
    frames : {"tangents", "arcs"}
        "tangents" is the paper's method: maximal meaningful boundaries, frames on bitangents,
        inflections and flat parts, and lengths F of 5 and 2. Its codes suit `CodeIndex.search`.
        "arcs" codes the well-contrasted pieces of level lines from corner to corner, each in the
        frame of its own moments. `match` finds more shapes from these, but unrelated images share
        so many plain arcs that their code matches mean little.

    Returns
    -------
    Codes
    """
    coding = Coding(invariance, frames)
    if isinstance(image_or_curves, Curves):
        return _encode_curves(image_or_curves, coding)
    levels = pyramid(read_image(image_or_curves))
    return Codes.concatenate(
        coding.scene_codes(boundaries(level, coding)).placed(to_image(level.pixel))
        for level in levels
    )


def _encode_curves(curves: Curves, coding: Coding) -> Codes:
    curves, unit = in_safe_range(curves)
    drawn, to_pixels = _drawn(_restarted(curves))
    if (excess := drawn.lengths().sum() / MOST_OUTLINE_LENGTH) > 1:
        shrink = np.diag([1 / excess, 1 / excess, 1])
        drawn, to_pixels = drawn.transform(shrink), shrink @ to_pixels
    return in_own_unit(coding.scene_codes(drawn).placed(np.linalg.inv(to_pixels)), unit)


def _restarted(curves: Curves) -> Curves:
    """Closed curves that start at the vertex farthest from their mean, wherever they started.

    Smoothing and resampling both depend a little on the start.
    """
    curves = curves[curves.sizes > 0]
    if not curves.closed.any():
        return curves
    starts, sizes = curves.offsets[:-1], curves.sizes
    means = np.add.reduceat(curves.points, starts) / sizes[:, None]
    distances = np.hypot(*(curves.points - means.repeat(sizes, axis=0)).T)
    farthest = np.flatnonzero(distances == np.maximum.reduceat(distances, starts).repeat(sizes))
    shifts = (farthest[np.searchsorted(farthest, starts)] - starts) * curves.closed
    places = np.arange(len(distances)) + (shifts - starts).repeat(sizes)
    order = starts.repeat(sizes) + places % sizes.repeat(sizes)
    return Curves.trusted(curves.points[order], curves.offsets, curves.closed)


def boundaries(level: Level, coding: Coding) -> Curves:
    """The curves of a level that get codes, in its own pixels."""
    if coding.frames == "arcs":
        return contrasted_pieces(level)
    return Curves.concatenate(
        meaningful_boundaries(plane, max_overlap=BOUNDARY_OVERLAP) for plane in level.planes
    )


def in_pixels(curves: Curves) -> tuple[Curves, Array]:
    """Outlines of any unit and origin as if drawn in an image, and the map that puts them there."""
    if abs(curves.points).max(initial=0) > LARGEST_COORDINATE:
        raise ValueError("the curves have coordinates beyond 1e30; expected smaller ones")
    drawn, to_pixels = _drawn(curves)
    if drawn.lengths().sum() > MOST_OUTLINE_LENGTH:
        raise ValueError("the curves are thousands of times longer than wide; expected outlines")
    return drawn, to_pixels


def _drawn(curves: Curves) -> tuple[Curves, Array]:
    if not len(curves.points):
        return curves, np.eye(3)
    low, extent = curves.points.min(axis=0), np.ptp(curves.points, axis=0).max()
    zoom = (
        np.clip(extent, SMALLEST_OUTLINE, LARGEST_OUTLINE) / extent
        if extent > SMALLEST_EXTENT
        else 1.0
    )
    margin = MARGIN * zoom * extent
    to_pixels = np.diag([zoom, zoom, 1.0])
    to_pixels[:2, 2] = margin - zoom * low
    points = (curves.points - low) * zoom + margin
    return Curves.trusted(points, curves.offsets, curves.closed), to_pixels
