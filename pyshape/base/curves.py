"""Ragged sets of curves."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from .._native import curves as native
from .arguments import Array, point_array, positive_integer, positive_number, real_array
from .parallel import CHUNK_SECONDS

MAX_RESAMPLED_POINTS = 2**30  # 16 GiB: only a mistaken count or spacing asks for more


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

    Notes
    -----
    ``curves[i]`` is an (n, 2) view of one curve. A slice, a list of indices or a boolean mask
    selects a new `Curves`. No method changes the curves that it is called on.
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
        """Build curves from arrays of vertices.

        Parameters
        ----------
        arrays : iterable of (n, 2) arrays, or an (m, n, 2) array
            The (x, y) vertices of each curve.
        closed : bool or (m,) bool array
            Whether each curve returns to its first vertex.
        """
        return cls(*joined_points("arrays", arrays), closed)

    @classmethod
    def from_opencv(cls, contours: Iterable[ArrayLike], closed: ArrayLike = True) -> Self:
        """Build curves from the contours of ``cv2.findContours``.

        Parameters
        ----------
        contours : iterable of (n, 1, 2) or (n, 2) arrays
            The (x, y) vertices of each contour.
        closed : bool or (m,) bool array
            Whether each contour returns to its first vertex, as OpenCV's do.
        """
        arrays = (a[:, 0] if a.shape[1:] == (1, 2) else a for a in map(np.asarray, contours))
        return cls(*joined_points("contours", arrays), closed)

    @classmethod
    def from_skimage(cls, contours: Iterable[ArrayLike]) -> Self:
        """Build curves from the contours of ``skimage.measure.find_contours``.

        Parameters
        ----------
        contours : iterable of (n, 2) arrays
            The (row, column) vertices of each contour. One that ends on its first vertex becomes
            a closed curve, without that repeat.
        """
        points, offsets = joined_points("contours", contours)
        closed = np.diff(offsets) > 2
        starts, ends = offsets[:-1], offsets[1:]
        closed[closed] = (points[starts[closed]] == points[ends[closed] - 1]).all(axis=1)
        points = np.delete(points, ends[closed] - 1, axis=0)
        return cls(points[:, ::-1], offsets - _offsets_of(closed), closed)

    @classmethod
    def concatenate(cls, parts: Iterable["Curves"]) -> Self:
        """Join several `Curves`, in order.

        Parameters
        ----------
        parts : iterable of Curves
            What to join; there may be none.
        """
        parts = [cls.trusted(np.empty((0, 2)), np.zeros(1, np.int64), np.empty(0, bool)), *parts]
        for part in parts:
            if not isinstance(part, Curves):
                raise TypeError(f"parts holds a {type(part).__name__}; expected Curves")
        return cls.trusted(
            np.concatenate([part.points for part in parts]),
            _offsets_of(np.concatenate([part.sizes for part in parts])),
            np.concatenate([part.closed for part in parts]),
        )

    @property
    def sizes(self) -> Array:
        """The number of vertices of each curve."""
        return self.offsets[1:] - self.offsets[:-1]

    def lengths(self) -> Array:
        """The length of each curve, with the segment that closes a closed one.

        Returns
        -------
        (m,) float64 array
        """
        return native.lengths(self)

    def areas(self) -> Array:
        """The signed area of each curve; an open one is closed by its chord.

        Returns
        -------
        (m,) float64 array
            Positive where the curve turns from +x toward +y, which is clockwise in an image.
        """
        areas = native.areas(self)
        if not np.isfinite(areas).all():
            raise ValueError("the curves are too large for their areas to fit a float64")
        return areas

    def resample(self, count: int | None = None, *, spacing: float | None = None) -> Self:
        """Place points evenly along each curve.

        The first vertex stays, as does the last of an open curve. An empty curve stays empty.

        Parameters
        ----------
        count : int, optional
            The number of points of every curve.
        spacing : float, optional
            Instead of `count`, the longest step along the curve. Each curve gets the fewest equal
            steps that keep to it, and a closed one at least three.

        Returns
        -------
        Curves
        """
        if (count is None) == (spacing is None):
            raise TypeError("resample takes either count or spacing")
        lengths = self.lengths()
        if not np.isfinite(lengths).all():
            raise ValueError("the curves are too long for their lengths to fit a float64")
        with np.errstate(over="ignore"):
            if count is None:
                steps = np.ceil(lengths / positive_number("spacing", spacing))
                wanted = np.where(self.closed & (lengths > 0), np.maximum(steps, 3), steps + 1)
            else:
                wanted = np.full(len(self), float(positive_integer("count", count)))
            wanted[self.sizes == 0] = 0
            if (total := wanted.sum()) > MAX_RESAMPLED_POINTS:
                raise ValueError(
                    f"resampling asks for {total:.3g} points; the limit is {MAX_RESAMPLED_POINTS:,}"
                )
        offsets = _offsets_of(wanted.astype(np.int64))
        return self.trusted(native.resample(self, lengths, offsets), offsets, self.closed.copy())

    def transform(self, matrix: ArrayLike) -> Self:
        """Map every vertex by an affine or projective transform.

        Parameters
        ----------
        matrix : (2, 2), (2, 3) or (3, 3) array
            Acts on the column (x, y, 1), as in OpenCV and scikit-image.

        Returns
        -------
        Curves
        """
        given = real_array("matrix", matrix, np.float64)
        if given.shape not in ((2, 2), (2, 3), (3, 3)):
            raise ValueError(f"matrix has shape {given.shape}; expected (2, 2), (2, 3) or (3, 3)")
        full = np.eye(3)
        full[: given.shape[0], : given.shape[1]] = given
        points = native.project(self.points, full)
        if not np.isfinite(points).all():
            raise ValueError("matrix sends a vertex to infinity; expected finite images of all")
        return self.trusted(points, self.offsets.copy(), self.closed.copy())

    def reverse(self) -> Self:
        """List each curve's vertices from last to first.

        Returns
        -------
        Curves
        """
        order = np.repeat(self.offsets[:-1] + self.offsets[1:] - 1, self.sizes)
        order -= np.arange(len(order))
        return self.trusted(self.points.take(order, 0), self.offsets.copy(), self.closed.copy())

    def chunks(self, seconds_per_point: float) -> list[slice]:
        """Cut the curves into runs of about equal work, to spread over threads.

        Parameters
        ----------
        seconds_per_point : float
            The rough cost of a vertex. A run takes about 10 ms, and never splits a curve.

        Returns
        -------
        list of slice
            ``curves[run]`` shares its points with `curves`.
        """
        work = (self.offsets[:-1] + np.arange(len(self))) * (seconds_per_point / CHUNK_SECONDS)
        starts = np.flatnonzero(np.diff(np.floor(work), prepend=-1)).tolist()
        return [slice(start, stop) for start, stop in pairwise([*starts, len(self)])]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> Array: ...

    @overload
    def __getitem__(self, index: slice | list[int] | list[bool] | Array) -> Self: ...

    def __getitem__(self, index: Any) -> Array | Self:
        if isinstance(index, int | np.integer):
            if not -len(self) <= index < len(self):
                raise IndexError(f"index is {index}; there are {len(self)} curves")
            index = int(index) % len(self)
            return self.points[self.offsets[index] : self.offsets[index + 1]]
        if isinstance(index, slice) and index.step in (None, 1):
            start, stop, _ = index.indices(len(self))
            offsets = self.offsets[start : max(start, stop) + 1]
            points = self.points[offsets[0] : offsets[-1]]
            return self.trusted(points, offsets - offsets[0], self.closed[index])
        return self._select(index)

    def _select(self, index: Any) -> Self:
        starts = self.offsets[:-1][index]
        if starts.ndim != 1:
            raise IndexError(f"index is {index!r}; expected an integer, slice, indices or mask")
        sizes = self.offsets[1:][index] - starts
        offsets = _offsets_of(sizes)
        order = np.repeat(starts - offsets[:-1], sizes)
        order += np.arange(len(order))
        return self.trusted(self.points.take(order, 0), offsets, self.closed[index].copy())

    def __iter__(self) -> Iterator[Array]:
        return (self.points[start:stop] for start, stop in pairwise(self.offsets.tolist()))

    def __reduce__(self) -> tuple[type[Self], tuple[Array, Array, Array]]:
        return type(self), (self.points, self.offsets, self.closed)

    def __repr__(self) -> str:
        return f"<Curves: {len(self)} curves, {len(self.points)} points>"


def as_curves(name: str, value: Curves | Iterable[ArrayLike]) -> Curves:
    """`value` as `Curves`; point sets from a list or an (m, n, 2) array become open curves."""
    if isinstance(value, Curves):
        return value
    points, offsets = joined_points(name, value)
    return Curves.trusted(points, offsets, np.zeros(len(offsets) - 1, bool))


def joined_points(name: str, arrays: Iterable[ArrayLike]) -> tuple[Array, Array]:
    """The checked points of several (n, 2) arrays, end to end, and their offsets."""
    if isinstance(arrays, np.ndarray) and arrays.ndim == 3 and arrays.shape[2] == 2:
        offsets = np.arange(len(arrays) + 1, dtype=np.int64) * arrays.shape[1]
        return point_array(name, arrays.reshape(-1, 2)), offsets
    if not isinstance(arrays, Iterable):
        raise TypeError(f"{name} is {arrays!r}; expected a list of (n, 2) arrays")
    parts: list[Any] = list(arrays)
    try:
        points = point_array(name, np.concatenate(parts))
    except (TypeError, ValueError):  # one by one, to accept [] and to name the part at fault
        parts = [point_array(f"{name}[{i}]", part) for i, part in enumerate(parts)]
        points = np.concatenate([np.empty((0, 2)), *parts])
    return points, _offsets_of(np.fromiter(map(len, parts), np.int64, len(parts)))


def _offsets_of(sizes: Array) -> Array:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets
