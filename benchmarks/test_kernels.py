"""The kernel library beside its reference and the fastest peers."""

from functools import partial

import cv2
import faiss
import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, directed_hausdorff
from sklearn.metrics.pairwise import additive_chi2_kernel

import pyshape as ps

from .inputs import descriptors, outlines, photo_lines


def cases(sizes, contenders, only=None):
    """Every contender at every size, except that `only` lists the sizes of the slow ones."""
    pairs = [(s, c) for s in sizes for c in contenders if s in (only or {}).get(c, sizes)]
    return pytest.mark.parametrize(("size", "contender"), pairs)


def ours(function):
    return {"pyshape": function, "pyshape, all cores": partial(function, workers=-1)}


def hausdorff_by_cdist(a, b):
    squares = cdist(a, b, "sqeuclidean")
    return np.sqrt(max(squares.min(axis=0).max(), squares.min(axis=1).max()))


def hausdorff_by_scipy(a, b, rng=np.random.default_rng(0)):  # noqa: B008  (seeding is slow)
    return max(directed_hausdorff(a, b, rng)[0], directed_hausdorff(b, a, rng)[0])


def hausdorff_by_trees(a, b, percentile=100):
    trees = (KDTree(points, balanced_tree=False, compact_nodes=False) for points in (b, a))
    distances = (tree.query(points)[0] for tree, points in zip(trees, (a, b), strict=True))
    return max(np.percentile(side, percentile) for side in distances)


POINTS = {"9 points": 9, "1,000 points": 1000, "10,000 points": 10_000}
HAUSDORFF = {
    "pyshape": ps.hausdorff,
    "SciPy cdist": hausdorff_by_cdist,
    "SciPy directed_hausdorff": hausdorff_by_scipy,
    "reference": ps.reference.hausdorff,
}
SHORT = ["9 points", "1,000 points"]


@cases(POINTS, HAUSDORFF, {"SciPy cdist": SHORT, "reference": SHORT})
def test_hausdorff(race, size, contender):
    pairs = outlines(8, POINTS[size]).reshape(4, 2, -1, 2)
    found = race(f"hausdorff, 4 pairs of {size}", lambda: [HAUSDORFF[contender](*p) for p in pairs])
    assert found == pytest.approx([hausdorff_by_scipy(*pair) for pair in pairs])


CLOSE = {
    "pyshape": ps.hausdorff,
    "SciPy directed_hausdorff": hausdorff_by_scipy,
    "SciPy KDTree": hausdorff_by_trees,
}
CLOUDS = {"10,000 points": 10_000, "100,000 points": 100_000}


@cases(CLOUDS, CLOSE, {"SciPy directed_hausdorff": ["10,000 points"]})
def test_hausdorff_of_shuffled_clouds(race, size, contender):
    clouds = np.random.default_rng(0).random((2, CLOUDS[size], 2))
    race(f"hausdorff, shuffled clouds of {size}", CLOSE[contender], *clouds)


def percentile_by_cdist(a, b, percentile):
    table = cdist(a, b)
    return max(np.percentile(table.min(axis), percentile) for axis in (0, 1))


PERCENTILE = {
    "pyshape": ps.hausdorff,
    "SciPy cdist": percentile_by_cdist,
    "SciPy KDTree": hausdorff_by_trees,
}


@cases(POINTS, PERCENTILE, {"SciPy cdist": SHORT})
def test_hausdorff_percentile(race, size, contender):
    outline = outlines(1, POINTS[size])[0]
    noisy = outline + np.random.default_rng(0).normal(size=outline.shape)
    measure = partial(PERCENTILE[contender], percentile=95)
    race(f"hausdorff, 95th percentile, {size}", measure, outline, noisy)


SETS = {"10 × 10": 10, "100 × 100": 100, "320 × 320": 320}
MATRIX = {
    **ours(ps.hausdorff_matrix),
    "SciPy cdist": lambda a, b: [[hausdorff_by_cdist(p, q) for q in b] for p in a],
    "reference": lambda a, b: [[ps.reference.hausdorff(p, q) for q in b] for p in a],
}


@cases(SETS, MATRIX, {"reference": ["10 × 10"]})
def test_hausdorff_matrix(race, size, contender):
    sets = np.split(outlines(2 * SETS[size], 100), 2)
    race(f"hausdorff_matrix, {size}", MATRIX[contender], *sets)


PAIRS = {
    **ours(ps.hausdorff_pairs),
    "SciPy cdist": lambda a, b: list(map(hausdorff_by_cdist, a, b)),
}


@cases(["20,000 pairs"], PAIRS)
def test_hausdorff_pairs(race, size, contender):
    race(f"hausdorff_pairs, {size}", PAIRS[contender], *np.split(outlines(40_000, 100), 2))


def shape_context_by_numpy(points):
    count = len(points)
    x, y = (axis - axis[:, None] for axis in points.T)
    radii = np.sqrt(x * x + y * y)
    rings = np.searchsorted(radii.sum() / (count * (count - 1)) * 2.0 ** np.arange(-3, 2), radii)
    sectors = (np.arctan2(y, x) * (6 / np.pi) + 12).astype(int) % 12
    bins = rings * 12 + sectors + 72 * np.arange(count)[:, None]
    return np.bincount(bins[radii > 0], minlength=72 * count).reshape(count, 72)[:, :60]


SHAPES = {"5 shapes": 5, "500 shapes": 500, "5,000 shapes": 5000}
CONTEXTS = {
    **ours(ps.shape_context),
    "NumPy": lambda shapes: list(map(shape_context_by_numpy, shapes)),
    "reference": lambda shapes: list(map(ps.reference.shape_context, shapes)),
}


@cases(SHAPES, CONTEXTS, {"reference": ["5 shapes"]})
def test_shape_context(race, size, contender):
    race(f"shape_context, {size}", CONTEXTS[contender], outlines(SHAPES[size], 100))


HISTOGRAMS = {"100 × 100": 100, "1,000 × 1,000": 1000, "3,200 × 3,200": 3200}
CHI2 = {
    **ours(ps.chi2_matrix),
    "scikit-learn": additive_chi2_kernel,
    "reference": ps.reference.chi2_matrix,
}


@cases(HISTOGRAMS, CHI2, {"reference": ["100 × 100"]})
def test_chi2_matrix(race, size, contender):
    histograms = np.split(descriptors(2 * HISTOGRAMS[size]) ** 2, 2)
    race(f"chi2_matrix, {size}", CHI2[contender], *histograms)


def nearest_by_blas(queries, rows):
    """One product gives q.r - |r|^2 / 2, in blocks that stay in the cache."""
    weights = np.column_stack([rows, np.einsum("ij,ij->i", rows, rows) / -2])
    extended = np.column_stack([queries, np.ones(len(queries), queries.dtype)])
    best, found = np.full(len(queries), -np.inf), np.zeros(len(queries), int)
    for first in range(0, len(queries), 256):
        run = slice(first, first + 256)
        for start in range(0, len(rows), 1024):
            scores = extended[run] @ weights[start : start + 1024].T
            top = scores.argmax(axis=1)
            score = scores[np.arange(len(top)), top]
            found[run] = np.where(score > best[run], top + start, found[run])
            best[run] = np.maximum(score, best[run])
    return found


SEARCHES = {  # queries, rows, and the width of random ones
    "100 in 1,000": (100, 1000, None),
    "1,000 in 100,000": (1000, 100_000, None),
    "10,000 in 100,000": (10_000, 100_000, None),
    "60-d noise, 2,000 in 50,000": (2000, 50_000, 60),
    "960-d noise, 2,000 in 10,000": (2000, 10_000, 960),
    "2-d noise, 100,000 in 100,000": (100_000, 100_000, 2),
}
NEAREST = {
    **ours(ps.nearest),
    "NumPy on BLAS": nearest_by_blas,
    "faiss": partial(faiss.knn, k=1),
    "faiss, all cores": partial(faiss.knn, k=1),
    "SciPy KDTree": lambda queries, rows: KDTree(rows, balanced_tree=False).query(queries),
    "reference": ps.reference.nearest,
}
*WIDE, PLANAR = SEARCHES


@cases(
    SEARCHES,
    NEAREST,
    dict.fromkeys(["NumPy on BLAS", "faiss", "faiss, all cores"], WIDE)
    | {"SciPy KDTree": [PLANAR], "reference": WIDE[:1]},
)
def test_nearest(race, size, contender):
    queries, rows, width = SEARCHES[size]
    if width:
        values = np.random.default_rng(0).standard_normal((queries + rows, width), np.float32)
    else:
        values = descriptors(queries + rows)
    race(f"nearest, {size}", NEAREST[contender], *np.split(values, [queries]))


@cases(["5 labels", "100 labels"], ["pyshape", "pyshape, all cores", "NumPy on BLAS"])
def test_nearest_per_label(race, size, contender):
    queries, rows = np.split(descriptors(101_000), [1000])
    count = int(size.split()[0])
    index = ps.NeighbourIndex(rows, np.arange(len(rows)) * count // len(rows))
    contenders = ours(index.nearest_per_label)
    contenders["NumPy on BLAS"] = lambda q: [nearest_by_blas(q, r) for r in np.split(rows, count)]
    race(f"nearest_per_label, 1,000 in 100,000, {size}", contenders[contender], queries)


CURVES = {"100 curves": 100, "10,000 curves": 10_000}


@cases(CURVES, ["pyshape", "OpenCV", "reference"], {"reference": ["100 curves"]})
def test_lengths_and_areas(race, size, contender):
    curves = photo_lines()[: CURVES[size]]
    pairs = [(c.astype(np.float32), bool(f)) for c, f in zip(curves, curves.closed, strict=True)]
    length, area = cv2.arcLength, cv2.contourArea
    if contender == "reference":
        length, area = ps.reference.curve_length, ps.reference.curve_area
    if contender == "pyshape":
        race(f"Curves.lengths and areas, {size}", lambda: (curves.lengths(), curves.areas()))
    else:
        race(f"Curves.lengths and areas, {size}", lambda: [(length(*p), area(p[0])) for p in pairs])


RESAMPLE = {
    "pyshape": lambda curves: curves.resample(50),
    "NumPy": lambda curves: [
        ps.reference.resample_curve(*pair, 50) for pair in zip(curves, curves.closed, strict=True)
    ],
}


@cases(CURVES, RESAMPLE)
def test_resample(race, size, contender):
    race(f"Curves.resample, {size}", RESAMPLE[contender], photo_lines()[: CURVES[size]])
