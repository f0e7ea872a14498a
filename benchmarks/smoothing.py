"""Prints the error, time and vertices of affine smoothing at several tolerances."""

import time
import timeit
from functools import partial

import numpy as np
from scipy.spatial import KDTree
from skimage import data

import pyshape as ps

PHOTOS = ("camera", "astronaut", "coffee", "coins")
EXACT_TOLERANCE = 0.005
PROBE_SPACING = 0.004  # of the scale: the step at which the measured curve is sampled


def photo_lines(names=PHOTOS):
    return ps.Curves.concatenate(ps.meaningful_boundaries(getattr(data, name)()) for name in names)


def errors(exact, smoothed, scale):
    """How far each point of the exact curves is from its smoothed curve, in scales."""
    both = (exact.sizes > 0) & (smoothed.sizes > 0)
    probes = exact[both].resample(spacing=scale)
    dense = smoothed[both].resample(spacing=PROBE_SPACING * scale)
    pairs = zip(dense, probes, strict=True)
    return np.concatenate([KDTree(curve).query(points)[0] for curve, points in pairs]) / scale


def main():
    lines = photo_lines()
    sample, count = lines[::10], len(lines.points)
    print(f"{len(lines)} curves, {count} points\n")
    print("| Scale | Tolerance | Mean error | 99% within | ns per point | Vertices out per point |")
    print("|---|---|---|---|---|---|")
    for scale in (1, 2, 3):
        exact = ps.affine_smooth(sample, scale, tolerance=EXACT_TOLERANCE)
        for tolerance in (0.2, 0.15, 0.1, 0.05):
            smooth = partial(ps.affine_smooth, scale=scale, tolerance=tolerance)
            times = timeit.repeat(partial(smooth, lines), timer=time.process_time, number=1)
            error = errors(exact, smooth(sample), scale)
            print(
                f"| {scale} | {tolerance} | {error.mean():.3f} | {np.quantile(error, 0.99):.3f} "
                f"| {min(times) / count * 1e9:.0f} | {len(smooth(lines).points) / count:.2f} |"
            )


if __name__ == "__main__":
    main()
