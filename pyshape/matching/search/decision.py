"""From the segments' answers to NFAs. Counts are summed first, so the split cannot matter.

NFA(X, d) = N_Q * N_B * prod_i F_i(d), where N_B is the number of codes of X's kind and F_i(d) the
share of them whose feature i is within d of X's. It grows with d, and with every count.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...base.arguments import Array
from .features import FEATURES, PIECES
from .requests import CountWithin, Effort, FindNearest
from .segment import Segment
from .trees import piece_lengths

Request = Callable[[Segment], Array]
MapSegments = Callable[[Request], Iterable[Array]]

# Radii tried for a first bound on d*, in lengths of the query's pieces.
LADDER = np.array([0, *2 ** np.arange(-4, -0.9, 0.25), 1], np.float32)
FIRST_CANDIDATES = 2  # a query; most have fewer matches
CANDIDATE_GROWTH = 5
ESTIMATE_SLACK = 0.2  # in log10 NFA: an estimate is seldom that much too high
PROOF_MARGIN = 0.3  # the same where it saves more to be right at the first try
SHARES_TRIED = np.geomspace(0.3, 1, 20, dtype=np.float32)  # of a distance, to disprove a match
SECTIONS = 32  # into which each round cuts the interval that holds d*


class Pairs(NamedTuple):
    """Queries and codes. Each query's pairs are adjacent, in order of distance and then code."""

    query: Array
    database: Array
    distance: Array
    counts: Array  # (n, 6): at least so many codes have each feature within the distance

    def where(self, selection: Array) -> "Pairs":
        return Pairs(*(array[selection] for array in self))

    def ranks(self) -> Array:
        """The place of each pair among those of its query, from 0."""
        starts = _run_starts(self.query)
        return np.arange(len(self.query)) - np.repeat(
            starts, np.diff(starts, append=len(self.query))
        )

    def at_least(self, counts: Array) -> "Pairs":
        return self._replace(counts=np.maximum(self.counts, counts))


NO_PAIRS = Pairs(
    np.empty(0, int), np.empty(0, int), np.empty(0, "f4"), np.empty((0, FEATURES), int)
)


@dataclass(frozen=True, eq=False)
class Search:
    """Some query codes, sorted by kind, against all segments of a database."""

    points: Array
    kinds: Array
    map_segments: MapSegments
    segment_starts: Array  # the index of each segment's first code
    sizes: Array  # N_B for each query, at least 1
    n_queries: int
    workers: int

    def nearest(self, queries: Array, radii: Array, k: int, ends_only: bool = False) -> Pairs:
        request = FindNearest(
            self.points[queries], self.kinds[queries], radii, k, ends_only, self.workers
        )
        best = NO_PAIRS
        for start, answer in zip(self.segment_starts, self.map_segments(request), strict=True):
            ids = answer["id"].astype(np.int64) + start
            copies = np.broadcast_to(answer["copies"][:, None], (len(answer), FEATURES))
            found = Pairs(queries[answer["query"]], ids, answer["distance"].copy(), copies)
            best = _merge(best, found, k) if len(best.query) else found
        return best

    def counts(self, queries: Array, radii: Array, effort: Effort, with_ends: bool) -> Array:
        """(n, 6) counts for n queries and radii, which ascend by query and then by radius."""
        new = (np.diff(queries, prepend=-1) != 0) | (np.diff(radii, prepend=-1) != 0)
        queries, radii = queries[new], radii[new]
        total = np.zeros((FEATURES, len(radii)), np.int64)
        if len(radii):
            starts = _run_starts(queries)
            asked, offsets = queries[starts], np.append(starts, len(radii))
            request = CountWithin(
                self.points[asked],
                self.kinds[asked],
                offsets,
                radii,
                effort,
                with_ends,
                self.workers,
            )
            for answer in self.map_segments(request):
                total += answer
        return total.T[new.cumsum() - 1]

    def log10_nfa(self, queries: Array, counts: Array) -> Array:
        # Six counts of up to 1e50 would fit a float64, and each step keeps the counts' order.
        product = counts.prod(axis=1, dtype=np.float64)
        sizes = self.sizes[queries].astype(np.float64)
        with np.errstate(divide="ignore"):
            return np.log10(product * self.n_queries / sizes ** (FEATURES - 1))

    def exact_log10_nfa(self, queries: Array, radii: Array) -> Array:
        return self.log10_nfa(queries, self.counts(queries, radii, Effort.EXACT, with_ends=True))

    def too_far(self, log10_eps: float) -> Array:
        """For each query, a distance at which any code would have an NFA above eps, or infinity."""
        radii = piece_lengths(self.points)[:, None] * LADDER
        queries = np.arange(len(radii)).repeat(len(LADDER))
        counts = self.counts(queries, radii.ravel(), Effort.AT_LEAST, with_ends=False)
        above = self.log10_nfa(queries, counts.clip(1)) > log10_eps
        return np.where(above.reshape(radii.shape), radii, np.float32(np.inf)).min(axis=1)

    def matches(self, log10_eps: float, most: int) -> tuple[Pairs, Array]:
        """The eps-meaningful pairs, at most `most` a query, and their log10 NFAs.

        A query is settled once one of its codes is proved not to match, for then no further one
        does. Estimates tell which code that should be; if it matches, the query is asked again.
        """
        queries, slack, settled = np.arange(len(self.points)), ESTIMATE_SLACK, []
        while len(queries):
            pairs, likely = self.shortlist(queries, log10_eps, slack, most)
            doubted, listed = pairs.where(~likely), np.bincount(pairs.query)
            # Where even the nearest code is in doubt, a cheaper count from below may do.
            alone = ~likely & (pairs.ranks() == 0) & self.possible(pairs, log10_eps)
            pairs.counts[alone] = self.raised_from_below(pairs.where(alone), log10_eps).counts
            possible = self.possible(pairs, log10_eps)
            pairs = self.verified(pairs.where(possible), likely[possible], log10_eps)
            confirmed = np.bincount(pairs.query, minlength=len(self.points))
            queries = doubted.query[confirmed[doubted.query] == listed[doubted.query]]
            settled.append(pairs.where(~np.isin(pairs.query, queries)))
            slack += 1
        pairs = _joined(settled)
        return pairs, self.log10_nfa(pairs.query, pairs.counts)

    def shortlist(
        self, queries: Array, log10_eps: float, slack: float, most: int
    ) -> tuple[Pairs, Array]:
        """Each query's codes while their NFA is estimated within `slack` of eps, then one more.

        Also tells the former from the latter. The counts of the ends are exact.
        """
        k, lists, estimates = FIRST_CANDIDATES, [], []
        while len(queries):
            k = min(k, most)
            pairs = self.nearest(queries, np.full(len(queries), np.inf, np.float32), k)
            # A pair's code and each nearer one are within its distance in every feature.
            ranks = pairs.ranks()
            pairs = pairs.at_least(ranks[:, None] + 1)
            possible, rough = self.possible(pairs, log10_eps), pairs.counts.copy()
            rough[possible] = self.counts(
                pairs.query[possible], pairs.distance[possible], Effort.ESTIMATE, with_ends=True
            )
            pairs.counts[:, PIECES] = rough[:, PIECES]
            likely = (
                self.log10_nfa(pairs.query, np.maximum(rough, pairs.counts)) <= log10_eps + slack
            )
            likely &= possible
            leading = np.full(len(self.points), k)
            np.minimum.at(leading, pairs.query[~likely], ranks[~likely])
            again = (leading == k) & (k < np.minimum(most, self.sizes))
            listed = (ranks <= leading[pairs.query]) & ~again[pairs.query]
            lists.append(pairs.where(listed))
            estimates.append(likely[listed])
            queries, k = queries[again[queries]], k * CANDIDATE_GROWTH
        pairs = _joined(lists)
        order = np.argsort(pairs.query, kind="stable")
        return pairs.where(order), np.concatenate(estimates)[order]

    def possible(self, pairs: Pairs, log10_eps: float) -> Array:
        """Which pairs' counts so far leave their NFA within eps."""
        return self.log10_nfa(pairs.query, pairs.counts) <= log10_eps

    def far_enough(self, pairs: Pairs, log10_eps: float, effort: Effort) -> Array:
        """Radii below the pairs' distances whose counts should put them above eps, or infinity."""
        radii = pairs.distance[:, None] * SHARES_TRIED
        tried = pairs.where(np.arange(len(radii)).repeat(len(SHARES_TRIED)))
        rough = self.counts(tried.query, radii.ravel(), effort, with_ends=False)
        above = self.log10_nfa(tried.query, tried.at_least(rough).counts) > log10_eps + PROOF_MARGIN
        return np.where(above.reshape(radii.shape), radii, np.float32(np.inf)).min(axis=1)

    def raised_from_below(self, pairs: Pairs, log10_eps: float) -> Pairs:
        """Raise the counts of the pairs, one a query, that a lower bound should put above eps."""
        radii = self.far_enough(pairs, log10_eps, Effort.ESTIMATE_AT_LEAST)
        hopeful, bounds = np.isfinite(radii), np.zeros_like(pairs.counts)
        bounds[hopeful] = self.counts(
            pairs.query[hopeful], radii[hopeful], Effort.AT_LEAST, with_ends=False
        )
        return pairs.at_least(bounds)

    def verified(self, pairs: Pairs, likely: Array, log10_eps: float) -> Pairs:
        """The meaningful pairs, with exact counts. The unlikely are first tried nearer in."""
        radii = pairs.distance.copy()
        enough = self.far_enough(pairs.where(~likely), log10_eps, Effort.ESTIMATE)
        radii[~likely] = np.minimum(radii[~likely], enough)
        # A query's radii must ascend, and a count at the previous pair's distance comes free.
        follows = np.flatnonzero(pairs.ranks())
        radii[follows] = np.maximum(radii[follows], pairs.distance[follows - 1])
        pairs = pairs.at_least(self.counts(pairs.query, radii, Effort.EXACT, with_ends=False))
        unsure = (radii < pairs.distance) & self.possible(pairs, log10_eps)
        again = pairs.where(unsure)
        exact = self.counts(again.query, again.distance, Effort.EXACT, with_ends=False)
        pairs.counts[unsure] = again.at_least(exact).counts
        return pairs.where(self.possible(pairs, log10_eps))

    def radii(self, log10_eps: float) -> Array:
        """For each query, the least float32 distance whose NFA is above eps, or infinity."""
        everyone = np.arange(len(self.points))
        anywhere = np.full(len(everyone), np.inf, np.float32)
        # The NFA is 0 until some code's ends are within the distance.
        nearest_ends = self.nearest(everyone, anywhere, 1, ends_only=True).distance
        # Non-negative floats order as their bits do, so the search is one over integers.
        low = nearest_ends.view(np.int32).astype(np.int64)
        high = np.maximum(self.too_far(log10_eps), nearest_ends).view(np.int32).astype(np.int64)
        while len(queries := np.flatnonzero(low < high)):
            tried = (
                low[queries, None] + (high - low)[queries, None] * np.arange(SECTIONS) // SECTIONS
            )
            radii = tried.astype(np.int32).view(np.float32).ravel()
            log10_nfa = self.exact_log10_nfa(queries.repeat(SECTIONS), radii)
            above = log10_nfa.reshape(tried.shape) > log10_eps
            high[queries] = np.where(above, tried, high[queries, None]).min(axis=1)
            low[queries] = np.where(above, low[queries, None], tried + 1).max(axis=1)
        return high.astype(np.int32).view(np.float32)


def _run_starts(values: Array) -> Array:
    return np.flatnonzero(np.diff(values, prepend=-1))


def _joined(parts: list[Pairs]) -> Pairs:
    return Pairs(*map(np.concatenate, zip(*parts, strict=True)))


def _merge(earlier: Pairs, later: Pairs, k: int) -> Pairs:
    """Each query's k best of both. The sort is stable, so ties go to the earlier segment."""
    both = _joined([earlier, later])
    both = both.where(np.argsort(both.query << 32 | both.distance.view(np.int32), kind="stable"))
    return both.where(both.ranks() < k)
