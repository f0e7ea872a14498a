"""Ragged sets of curves."""

from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array, point_array, real_array


class Curves:
    """Polygonal curves, stored as one array of points and the offsets that divide it.

    Parameters
    ----------
    points : (n, 2) array
        The (x, y) vertices of all curves. A closed curve does not repeat its first one.
    offsets : (m + 1,) integer array
        Curve ``i`` is ``points[offsets[i]:offsets[i + 1]]``.
    closed : bool or (m,) bool array
        Whether each curve returns to its first vertex.
    """

    __slots__ = ("closed", "offsets", "points")

    def __init__(self, points: ArrayLike, offsets: ArrayLike, closed: ArrayLike = False) -> None:
        self.points = point_array("points", points)
        self.offsets = real_array("offsets", offsets, np.int64).copy()
        ends = (
            self.offsets[[0, -1]].tolist() if self.offsets.ndim == 1 and self.offsets.size else []
        )
        if ends != [0, len(self.points)] or (np.diff(self.offsets) < 0).any():
            raise ValueError(f"offsets are {self.offsets}; expected a rise from 0 to len(points)")
        flags = real_array("closed", closed, np.bool_)
        if flags.shape not in ((), (len(self),)):
            raise ValueError(f"closed has shape {flags.shape}; expected 1 or {len(self)} flags")
        self.closed = np.broadcast_to(flags, len(self)).copy()

    @classmethod
    def trusted(cls, points: Array, offsets: Array, closed: Array) -> Self:
        """Wrap a kernel's contiguous float64, int64 and bool arrays without checking them."""
        curves = object.__new__(cls)
        curves.points, curves.offsets, curves.closed = points, offsets, closed
        return curves

    @classmethod
    def from_list(cls, arrays: Iterable[ArrayLike], closed: ArrayLike = False) -> Self:
        """Build curves from (n, 2) arrays of (x, y) vertices."""
        curves = [point_array(f"arrays[{i}]", array) for i, array in enumerate(arrays)]
        offsets = np.cumsum([0, *map(len, curves)])
        return cls(np.concatenate([np.empty((0, 2)), *curves]), offsets, closed)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Array:
        index = range(len(self))[index]
        return self.points[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<Curves: {len(self)} curves, {len(self.points)} points>"
