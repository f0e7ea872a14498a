"""Code search beside its reference and a full vectorised scan, on codes of bundled photos."""

from functools import cache

import numpy as np
import pytest
import skimage.data

import pyshape as ps

DATABASE_PHOTOS = ("astronaut", "coffee", "chelsea", "coins", "rocket", "text", "page", "brick")
SIZES = {"small": (20, 2_000), "usual": (976, 38_669), "large": (976, 386_690)}


@cache
def photo_codes(names, count):
    """Codes of the photos, followed by stretched copies if they are too few."""
    real = np.concatenate([ps.encode(getattr(skimage.data, name)()).points for name in names])
    rng = np.random.default_rng(0)
    extra = max(count - len(real), 0)
    stretched = rng.choice(real, extra) @ (np.eye(2) + rng.normal(0, 0.15, (extra, 2, 2)))
    return ps.Codes.from_points(np.concatenate([rng.permutation(real), stretched])[:count])


def case(size):
    queries, codes = SIZES[size]
    return photo_codes(("camera",), queries), photo_codes(DATABASE_PHOTOS, codes)


def scan(queries, codes):
    """The distances alone, with no counts or decision."""
    for query in range(len(queries)):
        ps.code_distances(queries[query : query + 1], codes)


SEARCHES = {
    "pyshape": lambda queries, codes: ps.CodeIndex(codes).search(queries),
    "pyshape, all cores": lambda queries, codes: ps.CodeIndex(codes).search(queries, workers=-1),
    "full scan": scan,
    "reference": lambda queries, codes: ps.reference.search_codes(queries, codes),
}


@pytest.mark.parametrize(
    ("size", "contender"),
    [(size, name) for size in SIZES for name in SEARCHES if name != "reference" or size == "small"],
)
def test_search(benchmark, size, contender):
    benchmark.group = f"code search, {size}"
    benchmark.pedantic(SEARCHES[contender], case(size), rounds=1 if size == "large" else 3)


@pytest.mark.parametrize("contender", ["pyshape", "pyshape, all cores"])
@pytest.mark.parametrize("size", SIZES)
def test_nearest(benchmark, size, contender):
    benchmark.group = f"nearest codes, {size}"
    queries, codes = case(size)
    workers = 1 if contender == "pyshape" else -1
    benchmark(ps.CodeIndex(codes).nearest, queries, 8, 0.25, workers)
