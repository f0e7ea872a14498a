"""Unit vectors, laid out for the kernel that gives all their distances to others."""

import numpy as np

from .._native import verification as native
from ..base.arguments import Array


def in_lanes(vectors: Array) -> Array:
    """(n, d) vectors as (d, m) float32 columns, padded with zeros to whole panels."""
    padded = np.zeros((vectors.shape[1], len(vectors) + -len(vectors) % native.PANEL), np.float32)
    padded[:, : len(vectors)] = vectors.T
    return padded


class UnitVectors:
    def __init__(self, vectors: Array) -> None:
        lanes = in_lanes(vectors)
        panels = lanes.reshape(len(lanes), lanes.shape[1] // native.PANEL, native.PANEL)
        self._panels, self._count = np.ascontiguousarray(panels.swapaxes(0, 1)), len(vectors)

    def padded_distances(self, rows: Array) -> Array:
        """Squared distances from unit rows, and then 2 for each column of padding."""
        return native.squared_distances(rows, self._panels)

    def distances(self, rows: Array) -> Array:
        """Squared distances from (n, d) float32 unit rows."""
        return self.padded_distances(rows)[:, : self._count]
