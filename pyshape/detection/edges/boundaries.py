"""The probability of a boundary, after Martin, Fowlkes and Malik's Pb."""

import numpy as np

from ..._native import edges as native
from ...base.arguments import Array
from ...base.images import ImageLike, read_image, unit_pixels
from .network import Network, shipped_network

BATCH = 512  # edgels whose cues fit in the second-level cache


def edge_map(image: ImageLike) -> Array:
    """Find the boundaries in a photo: (h, w) float32 strengths in [0, 1], zero off thin edges."""
    return boundary_strength(unit_pixels(read_image(image)), shipped_network())


def find_edgels(pixels: Array) -> tuple[Array, Array, list[Array]]:
    """The flat indices of the pixels that may be edges, their edgels, and the pyramid of cells."""
    gradient, pyramid = native.channels(np.ascontiguousarray(np.atleast_3d(pixels)))
    indices = np.flatnonzero(native.ridges(gradient))
    return indices, native.edgels(gradient, indices), pyramid


def boundary_strength(pixels: Array, network: Network) -> Array:
    indices, edgels, pyramid = find_edgels(pixels)
    log_odds = np.empty(len(indices), np.float32)
    for start in range(0, len(indices), BATCH):
        batch = slice(start, start + BATCH)
        log_odds[batch] = network.log_odds(native.cues(pyramid, edgels[batch]))
    strength = np.zeros(pixels.shape[:2], np.float32)
    strength.ravel()[indices] = 1 / (1 + np.exp(-log_odds.clip(-30, 30)))
    return strength
