"""The part of a query's image that is the shape, and the margin around it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..base.arguments import Array, real_array
from ..base.blocks import blocks, extremes, parts
from ..base.curves import Curves
from ..base.images import ImageLike, grey, read_image
from .coding.encoding import MARGIN
from .pyramid import Level

RIM = 2  # pixels of a level around a region, which hold an edge that runs along its rim
BORDER_SAMPLES = 1 << 16  # of a side; a longer one is judged by an even sample
GROUND_SHARE = 0.5  # of the border, that a plain ground covers around a tightly cropped logo
GROUND_TOLERANCE = 0.02  # of the range of values, for JPEG's ringing

Shift = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Region:
    """Part of an image, as a query. Transforms still start from the whole image's coordinates.

    Parameters
    ----------
    image : path, Pillow image or array
    box : x0, y0, x1, y1, optional
    mask : path, Pillow image or array, optional
        Of the image's height and width, and bright or true on the part that is wanted; or, if
        it has transparent pixels, opaque there.
    """

    image: ImageLike
    box: ArrayLike | None = None
    mask: ImageLike | None = None


def mask_of_region(region: Region, shape: tuple[int, ...]) -> Array | None:
    """The region as a mask of the image's shape, or None for the whole image."""
    if region.box is None and region.mask is None:
        return None
    inside = np.ones(shape, bool)
    if region.mask is not None:
        mask = _mask_values(read_image(region.mask, "mask"))
        if mask.shape != shape:
            raise ValueError(f"mask has shape {mask.shape}; expected the image's {shape}")
        inside = mask > max(mask.max() / 2, 0)
    if region.box is not None:
        box = real_array("box", region.box, np.float64)
        if box.shape != (4,) or (box[2:] <= box[:2]).any():
            raise ValueError(f"box is {box.tolist()}; expected x0, y0, x1, y1, each pair rising")
        y, x = (np.arange(size) + 0.5 for size in shape)
        inside &= ((y >= box[1]) & (y <= box[3]))[:, None] & (x >= box[0]) & (x <= box[2])
    if not inside.any():
        raise ValueError(f"the region holds none of its image's {shape[1]} x {shape[0]} pixels")
    return inside


def _mask_values(pixels: Array) -> Array:
    """A mask painted on a transparent layer counts where it is painted, in whatever colour."""
    has_alpha = pixels.ndim == 3 and pixels.shape[2] % 2 == 0
    return pixels[..., -1] if has_alpha and pixels[..., -1].min() == 0 else grey(pixels)


def cropped(pixels: Array, inside: Array) -> tuple[Array, Array, Shift]:
    """The pixels and the mask around a region, and what that adds to x and y."""
    used = [np.flatnonzero(inside.max(axis=axis)) for axis in (1, 0)]
    margin = 2 * RIM + int(MARGIN * max(map(np.ptp, used)))
    rows, columns = (slice(max(span[0] - margin, 0), span[-1] + margin + 1) for span in used)
    return pixels[rows, columns], inside[rows, columns], (-columns.start, -rows.start)


def with_ground(pixels: Array) -> tuple[Array, Shift]:
    """A logo with more of its plain ground around it, and what that adds to x and y.

    Logos are often cropped to their ink, which would leave their outermost edges unseen.
    """
    planes = np.atleast_3d(pixels)
    step = 1 + max(planes.shape[:2]) // BORDER_SAMPLES
    sides = planes[0], planes[-1], planes[:, 0], planes[:, -1]
    border = np.concatenate([side[::step] for side in sides])
    if planes.shape[2] % 2 == 0 and border[:, -1].min() == 0:
        ground = np.zeros_like(border[0])  # transparent
    else:
        ground = np.sort(border, axis=0)[len(border) // 2]
        low, high = extremes(planes)
        tolerance = GROUND_TOLERANCE * (high / 2 - low / 2)
        gaps = abs(border.astype(float) / 2 - ground.astype(float) / 2).max(axis=1)
        if (gaps <= tolerance).mean() < GROUND_SHARE:
            return pixels, (0, 0)
    height, width = planes.shape[:2]
    down, across = (int(MARGIN * min(max(height, width), 4 * side)) for side in (height, width))
    padded = np.empty((height + 2 * down, width + 2 * across, len(ground)), planes.dtype)
    for part in parts(padded):
        part[...] = ground
    for block in blocks(planes.shape):
        padded[down : down + height, across : across + width][block] = planes[block]
    return padded if pixels.ndim == 3 else padded[..., 0], (across, down)


def mask_of_level(inside: Array, level: Level) -> Array:
    from scipy.ndimage import maximum_filter

    y, x = (((np.arange(size) + 0.5) * level.pixel).astype(int) for size in level.planes[0].shape)
    return maximum_filter(inside[np.ix_(y, x)], 2 * RIM + 1)


def cut_to_mask(curves: Curves, mask: Array) -> Curves:
    """The runs of the curves' points that lie in the mask."""
    x, y = curves.points.round().astype(int).T
    kept = mask[y, x]
    curve = np.repeat(np.arange(len(curves)), curves.sizes)
    continues = np.r_[False, kept[:-1] & (np.diff(curve) == 0)][: len(kept)]
    starts = np.flatnonzero(~continues[kept])
    offsets, source = np.r_[starts, kept.sum()], curve[kept][starts]
    whole = np.diff(offsets) == curves.sizes[source]
    return Curves(curves.points[kept], offsets, whole & curves.closed[source])
