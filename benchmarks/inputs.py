"""Inputs that benchmarks share, made from scikit-image's bundled photos."""

from functools import cache

import numpy as np
from skimage import data

import pyshape as ps
from pyshape.base.arguments import Array
from pyshape.base.images import grey

PHOTOS = ("camera", "astronaut", "coffee", "chelsea", "coins", "rocket")


def colour_photo(height: int, width: int) -> Array:
    """One photo, cut or continued by its mirror images to any size."""
    padded = np.pad(data.coffee(), [(0, height), (0, width), (0, 0)], "symmetric")
    return padded[:height, :width].copy()


@cache
def photo_lines() -> ps.Curves:
    """Some tens of thousands of level lines of at least 30 points, in a fixed random order."""
    levels = np.arange(10.5, 250, 3)
    traced = (ps.level_lines(grey(getattr(data, name)()), levels) for name in PHOTOS)
    lines = ps.Curves.concatenate(curves[curves.sizes >= 30] for curves in traced)
    return lines[np.random.default_rng(0).permutation(len(lines))]


@cache
def outlines(count: int, size: int) -> Array:
    """`count` level lines of `size` points, centred; the longest lines if `size` is large."""
    lines = photo_lines()
    order = np.argsort(-lines.sizes) if size >= 1000 else np.arange(len(lines))
    points = lines[np.resize(order, count)].resample(size).points.reshape(count, size, 2)
    return points - points.mean(axis=1, keepdims=True)


@cache
def descriptors(count: int) -> Array:
    """Float32 square roots of shape contexts, ten from each outline."""
    shapes = outlines(-(-count // 10), 100)
    return np.sqrt(ps.shape_context(shapes, shapes[:, ::10]).reshape(-1, 60)[:count] / 99)
