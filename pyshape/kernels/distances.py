"""Hausdorff distances between point sets."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._native import hausdorff as native
from ..base.arguments import Array, number_between
from ..base.curves import Curves, as_curves
from ..base.parallel import for_each

SECONDS_PER_POINT = 2e-8  # of one set of a pair, its tree included
SECONDS_PER_TILE_POINT = 1e-6  # cuts a matrix into tiles of 10,000 points a side, about 5 ms


class Witness(NamedTuple):
    """A Hausdorff `distance`, which lies between ``a[index_a]`` and ``b[index_b]``."""

    distance: float
    index_a: int
    index_b: int


def hausdorff(
    a: ArrayLike,
    b: ArrayLike,
    *,
    directed: bool = False,
    percentile: float = 100,
    mean: bool = False,
) -> float:
    """Measure the Hausdorff distance between two sets of points.

    The distance directed from `a` to `b` is the largest distance from a point of `a` to its nearest
    in `b`. The symmetric distance is the larger of the two directions.

    Parameters
    ----------
    a, b : (n, 2) arrays
        Points, never masks. The segments between them are not measured: to compare polylines,
        use `Curves.resample` first.
    directed : bool
        Measure only from `a` to `b`.
    percentile : float
        From 0 to 100: take this percentile in each direction, as `numpy.percentile` does.
    mean : bool
        Take the mean in each direction: Dubuisson and Jain's modified distance.

    Returns
    -------
    float
        In double precision. Directed from no points it is 0; from some to none, infinite.

    Notes
    -----
    Time is near linear for points in order along a curve; any other order adds at most a sort.
    """
    return native.distance(a, b, _form(directed, percentile, mean))


def hausdorff_witness(a: ArrayLike, b: ArrayLike, *, directed: bool = False) -> Witness:
    """Find the Hausdorff distance and the two points that attain it.

    Parameters
    ----------
    a, b, directed
        As for `hausdorff`.

    Returns
    -------
    distance : float
    index_a, index_b : int
        Ties go to the direction from `a`, then to the lowest indices. -1 if a set is empty.
    """
    return Witness(*native.witness(a, b, _form(directed, 100, False)))


def hausdorff_pairs(
    sets_a: Curves | Iterable[ArrayLike],
    sets_b: Curves | Iterable[ArrayLike],
    *,
    directed: bool = False,
    percentile: float = 100,
    mean: bool = False,
    workers: int = 1,
) -> Array:
    """Measure the Hausdorff distance between each set and its partner.

    Parameters
    ----------
    sets_a, sets_b : Curves, lists of (n, 2) arrays or (m, n, 2) arrays
        Equally many point sets, of any sizes.
    directed, percentile, mean
        As for `hausdorff`.
    workers : int
        The number of threads; -1 for all cores.

    Returns
    -------
    (m,) float64 array
    """
    form = _form(directed, percentile, mean)
    a, b = as_curves("sets_a", sets_a), as_curves("sets_b", sets_b)
    if len(a) != len(b):
        raise ValueError(f"sets_b has {len(b)} sets; expected the {len(a)} of sets_a")
    distances = np.empty(len(a))

    def fill(run: slice) -> None:
        native.pairs(a[run], b[run], form, distances[run])

    larger = a if len(a.points) >= len(b.points) else b
    for_each(fill, larger.chunks(SECONDS_PER_POINT), workers)
    return distances


def hausdorff_matrix(
    sets_a: Curves | Iterable[ArrayLike],
    sets_b: Curves | Iterable[ArrayLike],
    *,
    directed: bool = False,
    percentile: float = 100,
    mean: bool = False,
    workers: int = 1,
) -> Array:
    """Measure the Hausdorff distance between each set of one collection and each of another.

    Parameters
    ----------
    sets_a, sets_b : Curves, lists of (n, 2) arrays or (m, n, 2) arrays
        Point sets of any sizes.
    directed, percentile, mean
        As for `hausdorff`.
    workers : int
        The number of threads; -1 for all cores.

    Returns
    -------
    (len(sets_a), len(sets_b)) float64 array
    """
    form = _form(directed, percentile, mean)
    a, b = as_curves("sets_a", sets_a), as_curves("sets_b", sets_b)
    distances = np.empty((len(a), len(b)))

    def fill(tile: tuple[slice, slice]) -> None:
        native.matrix(a[tile[0]], b[tile[1]], form, distances[tile])

    tiles = product(a.chunks(SECONDS_PER_TILE_POINT), b.chunks(SECONDS_PER_TILE_POINT))
    for_each(fill, tiles, workers)
    return distances


def _form(directed: bool, percentile: float, mean: bool) -> tuple[bool, bool, float]:
    if percentile != 100:
        number_between("percentile", percentile, 0, 100)
        if mean:
            raise ValueError(f"percentile is {percentile} and mean is set; expected one of them")
    return directed, mean, percentile
