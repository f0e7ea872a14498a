"""`CodeIndex`: the public face of code search."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ...base.arguments import Array, positive_integer, positive_number, real_array
from ...base.parallel import worker_count
from ..codes import Codes
from .decision import MapSegments, Request, Search
from .features import checked_points
from .segment import KINDS, Segment

QUERIES_AT_ONCE = 4096  # bounds the memory for candidates, whatever the number of queries
MOST_PER_QUERY = 1000  # far more copies of one piece of curve than a scene holds


@dataclass(frozen=True, eq=False, repr=False)
class CodeMatches:
    """Meaningful matches between codes, by query and then from the nearest code on.

    Attributes
    ----------
    query, database : (n,) int64 arrays
        The index of each match's code among the query codes, and among the indexed codes.
    distance : (n,) float32 array
        The largest of the six Hausdorff distances between their features.
    log10_nfa : (n,) float64 array
        The number of false alarms at that distance.
    """

    query: Array
    database: Array
    distance: Array
    log10_nfa: Array

    def __len__(self) -> int:
        return len(self.query)

    def __getitem__(self, selection: slice | Array) -> Self:
        return type(self)(*(array[selection] for array in vars(self).values()))

    def __repr__(self) -> str:
        return f"<CodeMatches: {len(self)}>"


class CodeIndex:
    """Codes prepared for exact search, which are also the background model of that search.

    The distance d between two codes is the largest of the Hausdorff distances between their six
    features (see `code_features`). Only codes of one kind are compared. For a query code X,

        NFA(X, d) = N_Q * N_B * F_1(d) * ... * F_6(d),

    where N_Q is the number of query codes, N_B the number of indexed codes of X's kind, and F_i(d)
    the share of those whose feature i is within d of X's (Musé, Sur, Cao and Gousseau,
    "Unsupervised thresholds for shape matching").

    Parameters
    ----------
    codes : Codes
        The database. The index keeps its own copy of what it needs.
    """

    def __init__(self, codes: Codes) -> None:
        segment = Segment.build(codes)
        self._map_segments: MapSegments = partial(map_here, [segment])
        self._sizes = segment.sizes()[None]

    @classmethod
    def over_segments(cls, map_segments: MapSegments, sizes: Sequence[Array]) -> Self:
        """An index of codes that are held in several segments, wherever those are.

        Codes are numbered through the segments in turn, and results do not depend on the split.

        Parameters
        ----------
        map_segments : callable
            Given a picklable request, yields `request(segment)` for each segment, in order.
        sizes : sequence of arrays
            Each segment's `sizes()`.
        """
        index = cls.__new__(cls)
        index._map_segments, index._sizes = map_segments, np.reshape(sizes, (-1, KINDS)).astype(int)
        return index

    def __len__(self) -> int:
        return int(self._sizes.sum())

    def __repr__(self) -> str:
        return f"<CodeIndex: {len(self)} codes>"

    def search(
        self,
        query_codes: Codes,
        eps: float = 0.01,
        n_queries: int | None = None,
        workers: int = 1,
        *,
        most_per_query: int = MOST_PER_QUERY,
    ) -> CodeMatches:
        """Find the eps-meaningful matches: the pairs of codes whose NFA is at most `eps`.

        Parameters
        ----------
        query_codes : Codes
        eps : float
            The number of matches expected by chance, over all query codes of all kinds.
        n_queries : int, optional
            N_Q, if not `len(query_codes)`. With 1, `eps` holds for each query code alone.
        workers : int
            Threads; -1 for all cores.
        most_per_query : int
            A query code with more matches gets its nearest ones. Their NFAs are not affected.

        Returns
        -------
        CodeMatches
        """
        log10_eps = float(np.log10(positive_number("eps", eps)))
        most = positive_integer("most_per_query", most_per_query)
        parts = [
            (np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32), np.empty(0))
        ]
        for places, search in self._searches(query_codes, n_queries, workers):
            pairs, log10_nfa = search.matches(log10_eps, most)
            parts.append((places[pairs.query], pairs.database, pairs.distance, log10_nfa))
        matches = CodeMatches(*map(np.concatenate, zip(*parts, strict=True)))
        return matches[np.argsort(matches.query, kind="stable")]

    def nearest(
        self, query_codes: Codes, k: int = 1, radius: ArrayLike = math.inf, workers: int = 1
    ) -> tuple[Array, Array]:
        """Find each query's `k` nearest codes of its kind. Ties go to the lowest index.

        Parameters
        ----------
        query_codes : Codes
        k : int
        radius : float or (n,) array
            The greatest distance wanted, for all queries or for each. A small one is faster.
        workers : int
            Threads; -1 for all cores.

        Returns
        -------
        distances : (n, k) float32 array
            Ascending, and infinite where fewer than `k` codes are within the radius.
        indices : (n, k) int64 array
            The codes at those distances, and -1 where there is none.
        """
        searches = self._searches(query_codes, None, workers)
        shape = len(query_codes), positive_integer("k", k)
        radii = _radii_by_query("radius", radius, len(query_codes))
        if radii.ndim != 1:
            raise ValueError(f"radius has shape {radii.shape}; expected a number or {shape[:1]}")
        distances, indices = np.full(shape, np.inf, np.float32), np.full(shape, -1, np.int64)
        for places, search in searches:
            pairs = search.nearest(np.arange(len(places)), radii[places], k)
            cells = places[pairs.query], pairs.ranks()
            distances[cells], indices[cells] = pairs.distance, pairs.database
        return distances, indices

    def log10_nfa(
        self,
        query_codes: Codes,
        distance: ArrayLike,
        n_queries: int | None = None,
        workers: int = 1,
    ) -> Array:
        """The NFA that a match of each query code would have at any distance.

        Parameters
        ----------
        query_codes : Codes
        distance : float, (n,) or (n, m) array
            One distance for all queries, one for each or several for each, taken as float32.
        n_queries, workers
            As in `search`.

        Returns
        -------
        (n,) or (n, m) float64 array
            log10 NFA(X, d). It is minus infinity where some feature has no code within d.
        """
        searches = self._searches(query_codes, n_queries, workers)
        given = _radii_by_query("distance", distance, len(query_codes))
        radii = given.reshape(len(given), math.prod(given.shape[1:]))
        result = np.full(radii.shape, -np.inf)
        for places, search in searches:
            cells = places[:, None], radii[places].argsort(axis=1)
            queries = np.arange(len(places)).repeat(radii.shape[1])
            found = search.exact_log10_nfa(queries, radii[cells].ravel())
            result[cells] = found.reshape(len(places), radii.shape[1])
        return result.reshape(given.shape)

    def radius(
        self, query_codes: Codes, eps: float = 0.01, n_queries: int | None = None, workers: int = 1
    ) -> Array:
        """Each query's radius d*(eps): a match is meaningful exactly if it is nearer than that.

        Parameters
        ----------
        query_codes, eps, n_queries, workers
            As in `search`.

        Returns
        -------
        (n,) float32 array
            The least distance whose NFA is above `eps`, or infinity if there is none.
        """
        log10_eps = float(np.log10(positive_number("eps", eps)))
        searches = self._searches(query_codes, n_queries, workers)
        radii = np.full(len(query_codes), np.inf, np.float32)
        for places, search in searches:
            radii[places] = search.radii(log10_eps)
        return radii

    def _searches(
        self, query_codes: Codes, n_queries: int | None, workers: int
    ) -> Iterator[tuple[Array, Search]]:
        """Batches of the queries whose kind the index holds, each with its places among them."""
        points, kinds = checked_points("query_codes", query_codes), query_codes.kinds
        tests = len(points) if n_queries is None else positive_integer("n_queries", n_queries)
        threads = worker_count(workers)
        sizes, lengths = self._sizes.sum(axis=0)[kinds], self._sizes.sum(axis=1)
        starts = np.cumsum(lengths) - lengths
        order = np.argsort(kinds, kind="stable")
        order = order[sizes[order] > 0]
        batches = (order[at : at + QUERIES_AT_ONCE] for at in range(0, len(order), QUERIES_AT_ONCE))
        return (
            (
                at,
                Search(
                    points[at], kinds[at], self._map_segments, starts, sizes[at], tests, threads
                ),
            )
            for at in batches
        )


def map_here(segments: Sequence[Segment], request: Request) -> Iterator[Array]:
    """With its first argument bound, the `map_segments` for segments in this process."""
    return map(request, segments)


def _radii_by_query(name: str, value: ArrayLike, count: int) -> Array:
    """Distances, which may be infinite, as float32 with a first axis of `count`."""
    given = np.asarray(value)
    if given.dtype.kind == "f":
        given = np.minimum(given.astype(np.float64), np.finfo(np.float32).max)
    radii = real_array(name, given, np.float32).reshape(given.shape)
    if (radii < 0).any():
        raise ValueError(f"{name} holds {radii.min()}; expected distances of at least 0")
    if radii.ndim and len(radii) != count:
        raise ValueError(f"{name} has shape {radii.shape}; expected a number or {count} rows")
    return radii if radii.ndim else np.full(count, radii)
