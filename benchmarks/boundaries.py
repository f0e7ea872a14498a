"""What the number of levels and thinning cost and keep; the hardest inputs; and two threads."""

import time
import timeit
from functools import partial

import numpy as np
from scipy.spatial import KDTree
from skimage import data

import pyshape as ps

from .inputs import PHOTOS

NEAR = 1.5  # pixels


def seconds(job, clock=time.process_time, repeat=5):
    return min(timeit.repeat(job, timer=clock, number=1, repeat=repeat))


def print_level_counts():
    photos = [getattr(data, name)() for name in PHOTOS]
    edges = [ps.meaningful_boundaries(p, np.arange(0.5, 255), max_overlap=0.5) for p in photos]
    print("levels  max_overlap  ms a photo  points  edges of 255 levels found")
    for count, overlap in [(16, 1), (32, 1), (64, 1), (255, 1), (32, 0.8), (32, 0.5)]:
        jobs = [
            partial(ps.meaningful_boundaries, p, ps.default_levels(p, count), max_overlap=overlap)
            for p in photos
        ]
        found = [job().points for job in jobs]
        shares = [
            np.mean(KDTree(points).query(wanted.points, distance_upper_bound=NEAR)[0] < NEAR)
            for points, wanted in zip(found, edges, strict=True)
        ]
        print(
            f"{count:6}  {overlap:11}  {1e3 * np.mean([seconds(job) for job in jobs]):10.1f}  "
            f"{np.mean([len(points) for points in found]):6.0f}  {np.mean(shares):.0%}"
        )


def hard_images(height, width):
    serpentine = np.zeros((height, width), bool)
    serpentine[1:-1:2, 1:-1] = serpentine[2:-2:4, -2] = serpentine[4:-2:4, 1] = True
    return {
        "photo": np.tile(data.camera(), (6, 8))[:height, :width],
        "white noise": np.random.default_rng(0).integers(0, 256, (height, width), np.uint8),
        "checkerboard": np.not_equal.outer(np.arange(height) % 2, np.arange(width) % 2),
        "serpentine": serpentine,
    }


def print_growth():
    print("seconds at 1.2 and 12 megapixels")
    usual, large = hard_images(1000, 1200), hard_images(3000, 4000)
    for name in usual:
        jobs = (partial(ps.meaningful_boundaries, images[name]) for images in (usual, large))
        print(f"{name:13}", *(f"{seconds(job, repeat=2):5.2f}" for job in jobs))


def print_threads():
    job = partial(ps.level_lines, np.tile(data.camera(), (3, 3)), np.arange(2.5, 255, 5))
    one, two = (seconds(partial(job, workers), time.perf_counter) for workers in (1, 2))
    print(f"level_lines on two threads: {one / two:.2f}x")


if __name__ == "__main__":
    print_level_counts()
    print_growth()
    print_threads()
