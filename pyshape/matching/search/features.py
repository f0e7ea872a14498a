"""The six features of a code, and the Hausdorff distances between them."""

import numpy as np

from ..._native import search as native
from ...base.arguments import Array
from ..codes import CODE_POINTS, Codes

PIECES = 5
FEATURES = PIECES + 1
PIECE_STEPS = (CODE_POINTS - 1) // PIECES


def checked_points(name: str, codes: Codes) -> Array:
    """The points of `codes`, laid out as the kernels read them."""
    if not isinstance(codes, Codes):
        raise TypeError(f"{name} is a {type(codes).__name__}; expected Codes, as encode makes")
    if codes.points.shape != (len(codes.kinds), CODE_POINTS, 2):
        expected = (len(codes.kinds), CODE_POINTS, 2)
        raise ValueError(f"{name} has points of shape {codes.points.shape}; expected {expected}")
    return np.require(codes.points, np.float32, ["C", "A"])


def code_features(codes: Codes) -> tuple[Array, Array]:
    """The six features by which codes are compared.

    Parameters
    ----------
    codes : Codes

    Returns
    -------
    pieces : (n, 5, 9, 2) float32 array
        Five pieces with shared ends, each moved rigidly to start at the origin with its chord
        along +x. A piece whose ends coincide is not turned.
    ends : (n, 6, 2) float32 array
        The ends of the pieces, in the code's frame.
    """
    features = native.features(checked_points("codes", codes))
    pieces = features[:, :-FEATURES].reshape(-1, PIECES, PIECE_STEPS + 1, 2)
    return pieces, features[:, -FEATURES:]


def code_distances(query_codes: Codes, codes: Codes) -> Array:
    """The Hausdorff distances between the six features of every pair of codes, of any kinds.

    This is a full scan. `CodeIndex` finds near codes without one.

    Parameters
    ----------
    query_codes, codes : Codes

    Returns
    -------
    (len(query_codes), len(codes), 6) float32 array
        The five pieces, then the ends. The distance d of a pair is the largest of its six.
    """
    queries = native.features(checked_points("query_codes", query_codes))
    points = checked_points("codes", codes)
    distances = np.empty((len(queries), len(points), FEATURES), np.float32)
    for row, query in zip(distances, queries, strict=True):
        row[:] = native.distances(query, points)
    return distances
