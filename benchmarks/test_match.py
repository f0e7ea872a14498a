"""The whole of `match` beside keypoint matchers, and batches on one core and on all."""

from functools import cache

import cv2
import numpy as np
import pytest
from skimage import data

import pyshape as ps
from pyshape.base.images import grey
from tests.matching.scenery import SHAPES, Logo, pose

from .inputs import PHOTOS

WIDTHS = {"small": 240, "usual": 768, "tenfold": 2430}


@cache
def mosaic() -> np.ndarray:
    """Bundled photos side by side, so that a large image has detail all over."""
    names = (*PHOTOS, "brick", "gravel", "grass", "moon", "immunohistochemistry", "cell")
    tiles = [cv2.resize(grey(getattr(data, n)()).astype(np.uint8), (608, 608)) for n in names]
    return np.block([tiles[:4], tiles[4:8], tiles[8:]])


def with_pyshape(query, scene):
    return ps.match(query, scene).instances[0].transform


def with_keypoints(finder, query, scene):
    (keys, descriptors), (others, found) = (
        finder.detectAndCompute(i, None) for i in (query, scene)
    )
    pairs = cv2.FlannBasedMatcher().knnMatch(descriptors, found, k=2)
    good = [best for best, second in pairs if best.distance < 0.8 * second.distance]
    ends = np.float32([(keys[m.queryIdx].pt, others[m.trainIdx].pt) for m in good])
    return cv2.findHomography(ends[:, 0], ends[:, 1], cv2.USAC_MAGSAC)[0]


CONTENDERS = {
    "pyshape": with_pyshape,
    "OpenCV SIFT": lambda *pair: with_keypoints(cv2.SIFT_create(), *pair),
    "OpenCV ASIFT": lambda *pair: with_keypoints(
        cv2.AffineFeature_create(cv2.SIFT_create()), *pair
    ),
}
CASES = [(s, c) for s in WIDTHS for c in CONTENDERS if (s, c) != ("tenfold", "OpenCV ASIFT")]


@pytest.mark.parametrize(("size", "contender"), CASES)
def test_match(race, size, contender):
    width, height = WIDTHS[size], WIDTHS[size] * 3 // 4
    query = np.ascontiguousarray(np.roll(mosaic(), -720, axis=1)[:height, :width])  # not bare sky
    truth = pose(width / 2, height / 2, 25, 0.9, 1.2) @ pose(-width / 2, -height / 2)
    scene = cv2.warpPerspective(query, truth, (width, height))
    found = race(f"match, {size}", CONTENDERS[contender], query, scene)
    np.testing.assert_allclose(found[:2, :2], truth[:2, :2], atol=0.05)


@pytest.mark.parametrize("contender", ["pyshape", "pyshape, all cores"])
@pytest.mark.parametrize(("queries", "scenes"), [(1, 24), (36, 1)])
def test_match_many(race, queries, scenes, contender):
    logos = [Logo(name).image for name in SHAPES] * 4
    photos = [mosaic()[50 * i :][:576, 60 * i :][:, :768] for i in range(scenes)]
    workers = -1 if "all cores" in contender else 1
    results = race(
        f"match_many, {queries} x {scenes}",
        lambda: list(ps.match_many(logos[:queries], photos, workers=workers)),
    )
    assert len(results) == queries * scenes
