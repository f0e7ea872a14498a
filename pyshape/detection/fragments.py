"""Chains cut into overlapping fragments, and their shape contexts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arguments import Array
from ..base.curves import Curves
from ..kernels.shape_contexts import shape_context
from .chains import LEVELS

POINTS = 20  # of a fragment
BINS = 60  # of its shape context
PARTS = np.array([1, 2, 4, 8])  # whole chains, halves, quarters and eighths
SHIFTS = 4  # fragments of one length start a quarter of that length apart
SHORTEST = 24  # pixels; below that a fragment's shape is mostly the pixel grid's
SAME_PLACE = 3  # pixels within which two fragments are one, found at two thresholds
FEWEST_KEPT = 1500  # a cluttered photo keeps this many of its strongest, longest fragments,
PIXELS_PER_FRAGMENT = 200  # and a large one keeps them at the same density
STRONG_QUANTILE = 0.9  # of an image's fragments: from there on, a match costs nothing extra
WEAKNESS_COST = 0.2  # added to the squared distances of a fragment without any strength


@dataclass(frozen=True)
class Fragments:
    """An image's fragments. All arrays are float32, with (0, 0) at the image's outer corner."""

    points: Array  # (n, POINTS, 2)
    descriptors: Array  # (n, BINS): roots of shape contexts, of unit length
    places: Array  # (n, 3): the centroid, and the log of the mean distance between points
    extents: Array  # (n, 4) boxes
    penalties: Array  # (n,): what matching a faint fragment costs

    def __len__(self) -> int:
        return len(self.points)


def find_fragments(chain_sets: Sequence[Curves], levels: Array) -> Fragments:
    """The fragments of the chains that were linked in `levels` at several thresholds."""
    path = _Path(Curves.concatenate(chain_sets), levels)
    starts, lengths = path.cuts()
    strengths = path.mean_strengths(starts, lengths)
    order = np.argsort(-strengths * np.sqrt(lengths), kind="stable")
    order = order[_first_of_each_place(path, starts[order], lengths[order])]
    kept = np.sort(order[: max(FEWEST_KEPT, levels.size // PIXELS_PER_FRAGMENT)])
    along = starts[kept, None] + lengths[kept, None] * (np.arange(POINTS) + 0.5) / POINTS
    return describe(path.at(along) + 0.5, strengths[kept])


def describe(points: Array, strengths: Array) -> Fragments:
    """Fragments from their (n, POINTS, 2) points and their mean edge strengths."""
    x, y = np.ascontiguousarray(points.T, np.float32)
    pairs = [np.sqrt((x[k:] - x[:-k]) ** 2 + (y[k:] - y[:-k]) ** 2) for k in range(1, POINTS)]
    sizes = np.concatenate(pairs).mean(axis=0)
    centroids = np.stack([x.mean(axis=0), y.mean(axis=0)], axis=1)
    counts = shape_context(points, "centroid", binning="bilinear")
    strong = np.quantile(strengths, STRONG_QUANTILE) if len(points) else 1
    return Fragments(
        points.astype(np.float32),
        # Roots make Euclidean distance the Hellinger distance, which suits histograms.
        np.sqrt(counts / counts.sum(axis=1, keepdims=True)).astype(np.float32),
        np.column_stack([centroids, np.log(sizes)]),
        np.column_stack([x.min(axis=0), y.min(axis=0), x.max(axis=0), y.max(axis=0)]),
        (WEAKNESS_COST * (1 - strengths / strong).clip(0) ** 2).astype(np.float32),
    )


class _Path:
    """All chains as one path, by arc length. A loop goes round twice, to be cut anywhere."""

    def __init__(self, chains: Curves, levels: Array) -> None:
        chains = chains[chains.lengths() >= SHORTEST]
        self.closed, self.lengths = chains.closed, chains.lengths()
        visits = np.where(chains.closed, 2 * chains.sizes + 1, chains.sizes)
        chain, step = _enumerate(visits)
        points = chains.points[chains.offsets[chain] + step % chains.sizes[chain]]
        self.x, self.y = np.concatenate([[[-1, -1]], points]).T.copy()  # never empty
        steps = np.sqrt(np.diff(self.x, prepend=0) ** 2 + np.diff(self.y, prepend=0) ** 2)
        self.arc = steps.cumsum()
        self.starts = self.arc[1:][step == 0]
        strengths = levels[self.y.astype(int), self.x.astype(int)] / LEVELS
        self.strength_so_far = (strengths * np.minimum(steps, 2)).cumsum()  # gaps have none

    def cuts(self) -> tuple[Array, Array]:
        """Where each fragment starts, and its length."""
        chain, level = np.nonzero(self.lengths[:, None] / PARTS >= SHORTEST)
        parts = PARTS[level]
        wraps = self.closed[chain] & (parts > 1)
        run, shift = _enumerate(np.where(wraps, parts * SHIFTS, (parts - 1) * SHIFTS + 1))
        lengths = (self.lengths[chain] / parts)[run]
        return self.starts[chain[run]] + shift * lengths / SHIFTS, lengths

    def at(self, along: Array) -> Array:
        return np.stack(
            [np.interp(along, self.arc, self.x), np.interp(along, self.arc, self.y)], -1
        )

    def mean_strengths(self, starts: Array, lengths: Array) -> Array:
        before, after = np.interp([starts, starts + lengths], self.arc, self.strength_so_far)
        return (after - before) / lengths


def _enumerate(counts: Array) -> tuple[Array, Array]:
    """For runs of the given lengths: each item's run, and its index in that run."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (counts.cumsum() - counts)[run]


def _first_of_each_place(path: _Path, starts: Array, lengths: Array) -> Array:
    first, middle, last = path.at(starts + lengths * np.array([[0], [0.5], [1]]))
    places = (np.column_stack([(first + last) / 2, middle, lengths]) / SAME_PLACE).astype(np.int64)
    keys = places @ (1 << 12 * np.arange(5))  # working images are under 2**12 places wide
    return np.sort(np.unique(keys, return_index=True)[1])


def inside(fragments: Fragments, box: Array, margin: float) -> Array:
    """Which fragments lie in a box that is widened by a share of its sides."""
    x0, y0, x1, y1 = box + margin * (box - box[[2, 3, 0, 1]])
    left, top, right, bottom = fragments.extents.T
    return (left >= x0) & (top >= y0) & (right <= x1) & (bottom <= y1)
