"""Shape contexts, and the chi-squared costs between them."""

import math
from collections.abc import Sequence
from itertools import pairwise, product
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._native import shape_context as native
from ..base.arguments import Array, one_of, positive_integer, positive_number, real_array
from ..base.blocks import strips
from ..base.curves import Curves, as_curves
from ..base.parallel import chunks, for_each

PointSets = ArrayLike | Sequence[ArrayLike] | Curves

MAX_BINS = 2**16  # a thousand times the usual 60
LARGEST_COUNT = 1e290  # above it, a histogram's sum could overflow
SECONDS_PER_PAIR = 1.5e-9  # of points, to bin one about the other
SECONDS_PER_BIN = 1e-10  # of a pair of histograms
CHI2_VALUES = 250_000  # of `b` in a chunk, which leaves it enough rows to pay for laying these out


def shape_context(
    points: PointSets,
    about: PointSets | Literal["centroid"] | None = None,
    *,
    rings: int = 5,
    sectors: int = 12,
    inner: float = 1 / 8,
    outer: float = 2,
    scale: float | None = None,
    binning: Literal["hard", "bilinear"] = "hard",
    orientation: ArrayLike | Literal["tangent"] | None = None,
    workers: int = 1,
) -> Any:
    """Count the points of a set in log-polar bins about each reference point.

    Parameters
    ----------
    points : (..., n, 2) array, list of (n, 2) arrays or Curves
        One set of points, or a batch.
    about : "centroid", (..., r, 2) array, list of (r, 2) arrays or Curves, optional
        The references: by default each set's own points. An array is broadcast over the batch.
    rings, sectors : int
        A bin's number is ``ring * sectors + sector``. Sectors run from +x toward +y.
    inner, outer : float
        Where the first and the last ring end, in units of `scale`; the others lie between in
        geometric progression. Points beyond the last ring or on the reference are not counted.
    scale : float, optional
        By default the mean distance between two points of the set.
    binning : "hard" or "bilinear"
        "bilinear" shares each point among the four nearest bin centres, in log radius and angle.
    orientation : "tangent" or array, optional
        Where the first sector starts, if not at +x: an angle in radians for each reference, or the
        direction from the previous point to the next. Only closed `Curves` wrap around for that.
    workers : int
        The number of threads; -1 for all cores.

    Returns
    -------
    float32 array or list of arrays
        The counts, shaped as the references with bins in place of coordinates: (..., n, bins) for
        an array, (..., bins) about centroids, a list for a list of unequal sets, and a row for each
        of ``.points`` for `Curves`.

    Notes
    -----
    Belongie, Malik and Puzicha, TPAMI 2002. Time is O(n (n + r)) a set, or O(n r) given `scale`.
    """
    settings = _settings(rings, sectors, inner, outer, scale, binning)
    sets, batch, shape = _point_sets("points", points)
    references: Curves | None = sets
    if isinstance(about, str):
        one_of("about", about, ["centroid"])
        references, shape = None, batch
    elif about is not None:
        references, shape = _references(about, batch)
    offsets = np.arange(len(sets) + 1) if references is None else references.offsets
    angles = _angles(
        orientation, sets if about is None else None, (offsets[-1],) if shape is None else shape
    )
    counts = np.empty((offsets[-1], rings * sectors), np.float32)

    def count(run: slice) -> None:
        rows = slice(offsets[run.start], offsets[run.stop])
        centres = None if references is None else references[run]
        headings = None if angles is None else angles[rows]
        native.shape_contexts(sets[run], centres, headings, settings, counts[rows])

    pairs = (len(sets.points) + len(counts)) / max(len(sets), 1) / 2
    for_each(count, chunks(len(sets), SECONDS_PER_PAIR * (pairs + 10) ** 2), workers)
    if shape is None:
        return [counts[start:stop] for start, stop in pairwise(offsets.tolist())]
    return counts.reshape(*shape, rings * sectors)


def chi2_matrix(a: ArrayLike, b: ArrayLike, *, workers: int = 1) -> Array:
    """Compute the chi-squared cost between each histogram of `a` and each of `b`.

    Histograms are first divided by their sums; an empty one stays zero. The cost of ``g`` and ``h``
    is then ``sum((g - h)**2 / (g + h)) / 2``, from 0 to 1, with bins empty in both left out.

    Parameters
    ----------
    a : (m, bins) array
    b : (n, bins) array
        Non-negative counts, such as shape contexts.
    workers : int
        The number of threads; -1 for all cores.

    Returns
    -------
    (m, n) float32 array
    """
    rows, columns = _histograms("a", a), _histograms("b", b)
    bins = rows.shape[1]
    if columns.shape[1] != bins:
        raise ValueError(f"b has {columns.shape[1]} bins; expected the {bins} of a")
    costs = np.empty((len(rows), len(columns)), np.float32)

    def fill(tile: tuple[slice, slice]) -> None:
        native.chi2_costs(rows[tile[0]], columns[tile[1]], costs[tile])

    step = max(CHI2_VALUES // (bins + 1), 16)
    across = [slice(start, start + step) for start in range(0, len(columns), step)]
    down = chunks(len(rows), SECONDS_PER_BIN * bins * min(len(columns), step))
    for_each(fill, product(down, across), workers)
    return costs


def _histograms(name: str, value: ArrayLike) -> Array:
    counts = real_array(name, value)
    if counts.ndim != 2:
        raise ValueError(f"{name} has shape {counts.shape}; expected (n, bins) histograms")
    shares = np.empty(counts.shape, np.float32)
    for rows in strips(*counts.shape):
        shares[rows] = _shares(name, real_array(name, counts[rows], np.float64))
    return shares


def _shares(name: str, counts: Array) -> Array:
    if counts.min(initial=0) < 0:
        raise ValueError(f"{name} holds {counts.min()}; expected counts of at least 0")
    if counts.max(initial=0) > LARGEST_COUNT:
        largest = counts.max(axis=1, keepdims=True)
        counts = counts / np.where(largest > LARGEST_COUNT, largest, 1)
    sums = counts.sum(axis=1, keepdims=True)
    return counts / np.where(sums > 0, sums, 1)


def _settings(
    rings: int, sectors: int, inner: float, outer: float, scale: float | None, binning: str
) -> tuple[int, int, float, float, float, bool]:
    if positive_integer("rings", rings) * positive_integer("sectors", sectors) > MAX_BINS:
        raise ValueError(f"rings × sectors is {rings} × {sectors}; the limit is {MAX_BINS} bins")
    if positive_number("inner", inner) >= positive_number("outer", outer) and rings > 1:
        raise ValueError(f"inner is {inner}; expected less than outer, {outer}")
    unit = 0 if scale is None else positive_number("scale", scale)
    bilinear = one_of("binning", binning, ["hard", "bilinear"]) == "bilinear"
    return rings, sectors, inner, outer, unit, bilinear


def _point_sets(name: str, value: Any) -> tuple[Curves, tuple[int, ...], tuple[int, ...] | None]:
    """The sets, the shape of their batch, and that of a value per point; None means a list."""
    if isinstance(value, Curves):
        return value, (len(value),), (len(value.points),)
    try:
        array = np.asarray(value)
    except ValueError:
        return as_curves(name, value), (len(value),), None
    array = array.reshape(0, 2) if array.shape == (0,) else array
    if array.ndim < 2 or array.shape[-1] != 2:
        raise ValueError(f"{name} has shape {array.shape}; expected (..., n, 2) points")
    batch = array.shape[:-2]
    sets = as_curves(name, array.reshape(math.prod(batch), *array.shape[-2:]))
    return sets, batch, array.shape[:-1]


def _references(about: Any, batch: tuple[int, ...]) -> tuple[Curves, tuple[int, ...] | None]:
    references, own_batch, shape = _point_sets("about", about)
    if own_batch == batch:
        return references, shape
    try:
        numbers = np.broadcast_to(np.arange(len(references)).reshape(own_batch), batch)
    except ValueError:
        raise ValueError(f"about is a batch of shape {own_batch}; expected {batch}") from None
    references = references[numbers.ravel()]
    if shape is None or isinstance(about, Curves):
        return references, shape and (len(references.points),)
    return references, (*batch, shape[-1])


def _angles(orientation: Any, curves: Curves | None, shape: tuple[int, ...]) -> Array | None:
    if orientation is None:
        return None
    if isinstance(orientation, str):
        one_of("orientation", orientation, ["tangent"])
        if curves is None:
            raise ValueError("orientation is 'tangent', which `about` lacks; expected angles")
        return _tangent_angles(curves)
    angles = real_array("orientation", orientation, np.float64)
    try:
        return np.broadcast_to(angles, shape).flatten()
    except ValueError:
        raise ValueError(f"orientation has shape {angles.shape}; expected {shape}") from None


def _tangent_angles(curves: Curves) -> Array:
    filled = curves.sizes > 0
    first, last = curves.offsets[:-1][filled], curves.offsets[1:][filled] - 1
    before, after = np.arange(len(curves.points)) - 1, np.arange(len(curves.points)) + 1
    before[first] = np.where(curves.closed[filled], last, first)
    after[last] = np.where(curves.closed[filled], first, last)
    angles = np.empty(len(curves.points))
    for run in strips(*curves.points.shape):
        steps = curves.points[after[run]] / 2 - curves.points[before[run]] / 2
        angles[run] = np.arctan2(steps[:, 1], steps[:, 0])
    return angles
