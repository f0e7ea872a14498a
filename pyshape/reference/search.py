"""Code search by its definition: every distance, then every count.

The arithmetic is float32, so that a code on the edge of a count falls on the same side as in C.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..base.arguments import Array
from ..matching.codes import Codes


def code_features(codes: Codes) -> tuple[Array, Array]:
    """The (n, 5, 9, 2) pieces, each moved onto its chord, and their (n, 6, 2) ends."""
    pieces = np.stack([codes.points[:, start : start + 9] for start in range(0, 40, 8)], axis=1)
    x, y = np.moveaxis(pieces - pieces[:, :, :1], -1, 0)
    chord = np.sqrt(x[..., -1:] ** 2 + y[..., -1:] ** 2)
    cosine = np.divide(x[..., -1:], chord, out=np.ones_like(chord), where=chord > 1e-15)
    sine = np.divide(y[..., -1:], chord, out=np.zeros_like(chord), where=chord > 1e-15)
    return np.stack([x * cosine + y * sine, y * cosine - x * sine], axis=-1), codes.points[:, ::8]


def code_distances(query_codes: Codes, codes: Codes) -> Array:
    """The (queries, codes, 6) Hausdorff distances between features."""

    def hausdorff(a: Array, b: Array) -> Array:
        x, y = (a[..., :, None, axis] - b[..., None, :, axis] for axis in (0, 1))
        distances = np.sqrt(x * x + y * y)
        return np.maximum(distances.min(-1).max(-1), distances.min(-2).max(-1))

    pieces, ends = code_features(codes)
    result = np.empty((len(query_codes), len(codes), 6), np.float32)
    for row, own_pieces, own_ends in zip(result, *code_features(query_codes), strict=True):
        row[:, :5], row[:, 5] = hausdorff(own_pieces, pieces), hausdorff(own_ends, ends)
    return result


def code_log10_nfa(distances: Array, radii: ArrayLike, n_queries: int) -> Array:
    """log10 NFA at each radius, from one query's (codes, 6) distances to the codes of its kind."""
    counts = np.array([np.searchsorted(np.sort(d), radii, "right") for d in distances.T], float)
    with np.errstate(divide="ignore"):
        return np.log10(counts.prod(axis=0) * n_queries / float(len(distances)) ** 5)


def search_codes(
    query_codes: Codes, codes: Codes, eps: float = 0.01, n_queries: int | None = None
) -> list[tuple[int, int, float, float]]:
    """The (query, code, distance, log10 NFA) of each eps-meaningful match."""
    matches = []
    for query, kind in enumerate(query_codes.kinds):
        alike = np.flatnonzero(codes.kinds == kind)
        if len(alike):
            distances = code_distances(query_codes[query : query + 1], codes[alike])[0]
            worst = distances.max(axis=1)
            log10_nfa = code_log10_nfa(distances, worst, n_queries or len(query_codes))
            order = np.argsort(worst, kind="stable")
            meaningful = order[log10_nfa[order] <= np.log10(eps)]
            matches += [(query, alike[i], worst[i], log10_nfa[i]) for i in meaningful]
    return matches
