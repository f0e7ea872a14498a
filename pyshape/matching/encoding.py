"""From an image to its codes."""

import numpy as np

from ..base.images import read_image
from . import frames
from .codes import Codes
from .pieces import contrasted_pieces
from .pyramid import pyramid

BUDGET = 0.06
LEAST_BUDGET = 3000
TANGENTS = False


def level_codes(level, invariance, density, both=False):
    pieces = contrasted_pieces(level, BUDGET)
    codes = frames.arc_codes(pieces, invariance, density if level.pixel == 1 else min(density, 1), frames.SHORTEST_ARC)
    if both:
        codes = Codes.concatenate([codes, frames.reversed_arcs(codes)])
    if TANGENTS:
        codes = Codes.concatenate([codes][:2-TANGENTS] + [frames.tangent_codes(c, invariance) for c in [pieces, pieces.reverse()][:1+both]])
    placed = codes.frames * np.float32(level.pixel)
    placed[:, :, 2] += (level.pixel - 1) / 2
    return Codes(codes.points, placed, codes.kinds)


def encode(image, invariance="affine"):
    """Codes of an image."""
    return Codes.concatenate(level_codes(level, invariance, frames.SCENE) for level in pyramid(read_image(image)))
