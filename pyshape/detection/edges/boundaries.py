"""The probability of a boundary, after Martin, Fowlkes and Malik's Pb."""

from functools import partial
from itertools import product

import numpy as np

from ..._native import edges as native
from ...base.arguments import Array
from ...base.images import ImageLike, read_image, unit_pixels
from ...base.parallel import parallel_map
from .network import Network, shipped_network

BATCH = 256  # edgels whose cues fit in the second-level cache

# Tiles bound the memory and the wait for Ctrl-C. Both sizes are whole cells of the coarsest scale,
# and the margin exceeds the reach of an edge's cues, so that no seam shows.
TILE = 1024
MARGIN = 128
RIDGE_MARGIN = 32  # edgels farther from a tile share no strength with it, and need no cues


def edge_map(image: ImageLike, *, workers: int = 1) -> Array:
    """Find the boundaries that a person would draw in a photo.

    Brightness, colour and texture are compared across each possible edge at four scales, as in the
    Berkeley detector (Pb), and weighed by a small network that was trained on BSDS500 (Arbeláez,
    Maire, Fowlkes and Malik). Time and memory are linear in the number of pixels.

    Parameters
    ----------
    image : path, Pillow image or array
        A colour or grey picture. Its dtype, gain and offset do not matter. The scales suit photos
        of about 300 to 1,000 pixels a side; in a larger one, finer things count as objects.
    workers : int
        Threads, or -1 for all cores. They help only above 1,024 pixels a side.

    Returns
    -------
    array
        (h, w) float32 strengths in [0, 1], on 8-connected lines one pixel wide, and 0 elsewhere.
        A threshold of about 0.3 agrees best with people.

    Examples
    --------
    >>> import skimage.data
    >>> outlines = edge_map(skimage.data.astronaut()) > 0.3
    """
    return boundary_strength(unit_pixels(read_image(image)), shipped_network(), workers)


def boundary_strength(pixels: Array, network: Network, workers: int = 1) -> Array:
    """The edge map of float32 pixels in [0, 1], according to any network."""
    height, width = pixels.shape[:2]
    corners = list(product(range(0, height, TILE), range(0, width, TILE)))
    strength = np.empty((height, width), np.float32)
    tiles = parallel_map(partial(_tile_strength, pixels, network), corners, workers)
    for (y, x), tile in zip(corners, tiles, strict=True):
        strength[y : y + TILE, x : x + TILE] = tile
    return strength


def find_edgels(pixels: Array) -> tuple[Array, Array, list[Array]]:
    """The flat indices of the pixels that may be edges, their edgels, and the pyramid of cells."""
    gradient, pyramid = native.channels(np.ascontiguousarray(np.atleast_3d(pixels)))
    indices = np.flatnonzero(native.ridges(gradient))
    return indices, native.edgels(gradient, indices), pyramid


def _tile_strength(pixels: Array, network: Network, corner: tuple[int, int]) -> Array:
    y, x = (min(start, MARGIN) for start in corner)  # the tile's corner within its window
    window = pixels[corner[0] - y :, corner[1] - x :][: y + TILE + MARGIN, : x + TILE + MARGIN]
    height, width = window.shape[:2]
    indices, edgels, pyramid = find_edgels(window)
    if window.shape != pixels.shape:
        reach = TILE / 2 + RIDGE_MARGIN
        near = abs(edgels[:, 0] - x - TILE / 2) < reach
        near &= abs(edgels[:, 1] - y - TILE / 2) < reach
        indices, edgels = indices[near], edgels.compress(near, axis=0)
    strengths = np.empty(len(indices), np.float32)
    for start in range(0, len(indices), BATCH):
        batch = slice(start, start + BATCH)
        strengths[batch] = network.probabilities(native.cues(pyramid, edgels[batch]))
    strengths = native.share_along_ridges(indices, edgels, strengths, width)
    return native.draw(indices, strengths, height, width)[y : y + TILE, x : x + TILE]
