"""The eight orientations of EXIF and TIFF."""

import numpy as np

from .arguments import Array


def upright(pixels: Array, orientation: int) -> Array:
    if orientation == 1:
        return pixels
    # Moving each pixel as one item is several times faster than moving its channels.
    whole = np.ascontiguousarray(pixels).view(f"V{pixels[0, 0].nbytes}")
    if orientation >= 5:
        whole = whole.swapaxes(0, 1)
    return flipped(whole, orientation).copy().view(pixels.dtype)


def flipped(pixels: Array, orientation: int) -> Array:
    """A view with the orientation's flips, and without its transposition."""
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return pixels[::down, ::across]
