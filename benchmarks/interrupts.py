"""Prints how long each long call keeps Ctrl-C waiting, and its memory, on large and awkward inputs.

A timer asks for a Python signal handler every few milliseconds of processor time, so the longest
gap between two of its runs is the longest wait. Each call has a forked process to itself (Linux).
"""

import multiprocessing
import re
import resource
import signal
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import click
import numpy as np
from PIL import Image

import pyshape as ps

from .inputs import colour_photo

TICK_SECONDS = 0.005
PIXELS_PER_ITEM = 16  # so that the pixel limit goes with ten million points or rows
PIXELS_PER_CODE = 160
PROCESSES = multiprocessing.get_context("fork")


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def checkerboard(side):
    stripes = (np.arange(side) // 4 % 2 * 255).astype(np.uint8)
    return stripes[:, None] ^ stripes


def spiral(side):
    """One square spiral, two pixels wide, that fills the image."""
    image = np.zeros((side, side), np.uint8)
    for near in range(2, side // 2 - 4, 4):
        far = side - near
        image[near : near + 2, max(near - 4, 0) : far] = image[near:far, far - 2 : far] = 255
        image[far - 2 : far, near:far] = image[near + 4 : far, near : near + 2] = 255
    return image


def transparent(side):
    return np.dstack([colour_photo(side, side), checkerboard(side)])


def hot_pixels(side):
    image = noise(side, side).astype(np.float32)
    image[::97, ::89] = 1e4
    return image


def spiral_points(count):
    turns = np.sqrt(np.arange(count)) * 2
    return np.column_stack([turns * np.cos(turns), turns * np.sin(turns)])


def random_codes(count):
    steps = np.random.default_rng(0).standard_normal((count, 41, 2), np.float32)
    return steps.cumsum(axis=1) / 20


IMAGES = {
    "photo": lambda side: colour_photo(side, side),
    "noise": lambda side: noise(side, side),
    "checkerboard": checkerboard,
    "spiral": spiral,
    "transparent": transparent,
    "hot pixels": hot_pixels,
    "one row": lambda side: noise(1, side**2),
    "one column": lambda side: noise(side**2, 1),
    "two rows": lambda side: noise(2, side**2 // 2),
}
POINTS = {
    "scattered": lambda count: np.random.default_rng(0).random((count, 2)) * 1000,
    "spiral": spiral_points,
    "identical": lambda count: np.ones((count, 2)),
}
ROWS = {
    "scattered": lambda count: np.random.default_rng(0).random((count, 16), np.float32),
    "identical": lambda count: np.ones((count, 16), np.float32),
}
CODES = {"scattered": random_codes, "identical": lambda count: random_codes(1).repeat(count, 0)}


@cache
def scenes():
    return ps.synthetic_scenes(6, classes=["mug"], objects=1)


@cache
def detector():
    return ps.FragmentDetector().fit(*scenes())


def fit(image):
    images, boxes, labels = scenes()
    ps.FragmentDetector().fit([*images, image], [*boxes, []], [*labels, []])


def add_and_search(image):
    with tempfile.TemporaryDirectory() as folder:
        (index := ps.ShapeIndex(folder)).add({"large": image})
        index.search(scenes().images[0])


def search_codes(points):
    codes = ps.Codes.from_points(points)
    ps.CodeIndex(codes).search(codes[:20])


def in_sets(points, size):
    return points[: len(points) // size * size].reshape(-1, size, 2)


IMAGE_CALLS = {
    "level_lines": lambda image: ps.level_lines(image, [127.5]),
    "meaningful_boundaries": lambda image: ps.meaningful_boundaries(image),
    "encode": lambda image: ps.encode(image),
    "match": lambda image: ps.match(scenes().images[0], image),
    "match as query": lambda image: ps.match(image, scenes().images[0]),
    "ShapeIndex": add_and_search,
    "edge_map": lambda image: ps.edge_map(image),
    "link_edges": lambda image: ps.link_edges(image),
    "fit": fit,
    "predict": lambda image: detector().predict([image]),
    "predict with edges": lambda image: detector().predict([image], [image]),
}
POINT_CALLS = {
    "affine_smooth": lambda points: ps.affine_smooth(ps.Curves.from_list([points]), 2),
    "encode curves": lambda points: ps.encode(ps.Curves.from_list([points])),
    "hausdorff": lambda points: ps.hausdorff(points, points[::-1] + 0.1),
    "hausdorff percentile": lambda points: ps.hausdorff(points, points[::-1] + 0.1, percentile=90),
    "hausdorff_pairs": lambda points: ps.hausdorff_pairs(*[in_sets(points, 2)] * 2),
    "hausdorff_matrix": lambda points: ps.hausdorff_matrix([points], in_sets(points[:500], 100)),
    "shape_context": lambda points: ps.shape_context(points, points[:9], scale=100),
    "shape_context batch": lambda points: ps.shape_context(
        in_sets(points, 20), orientation="tangent"
    ),
}
ROW_CALLS = {
    "nearest": lambda rows: ps.nearest(rows[:100], rows, 10),
    "nearest, all rows": lambda rows: ps.nearest(rows[:1], rows, len(rows)),
    "NeighbourIndex": lambda rows: ps.NeighbourIndex(rows, noise(len(rows))).nearest_per_label(
        rows[:100]
    ),
    "chi2_matrix": lambda rows: ps.chi2_matrix(rows[:9], rows),
}
FILE_CALLS = {"read_image": lambda path: ps.read_image(path)}


def photo_file(path, side):
    Image.fromarray(colour_photo(side, side)).save(path, compress_level=1)
    return path


def groups(pixels, folder):
    """The calls, the makers of their inputs, the size to make, and what memory is counted by."""
    side, items, codes = int(pixels**0.5), pixels // PIXELS_PER_ITEM, pixels // PIXELS_PER_CODE
    files = {kind: partial(photo_file, folder / f"photo.{kind}") for kind in ("png", "jpg", "tif")}
    yield FILE_CALLS, files, side, (side**2, "pixel")
    yield IMAGE_CALLS, IMAGES, side, (side**2, "pixel")
    yield POINT_CALLS, POINTS, items, (items, "point")
    yield ROW_CALLS, ROWS, items, (items, "row")
    yield {"CodeIndex": search_codes}, CODES, codes, (codes, "code")


class Stopwatch:
    """A signal handler that keeps its longest wait, and presses Ctrl-C once the time is up."""

    def __init__(self, seconds):
        self.start = self.last = time.process_time()
        self.deadline, self.longest = self.start + seconds, (0, "")

    def __call__(self, number=None, frame=None):
        now = time.process_time()
        place = f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}" if frame else "the end"
        self.longest, self.last = max(self.longest, (now - self.last, place)), now
        if frame and now > self.deadline:
            self.deadline = np.inf
            raise KeyboardInterrupt


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def measure(title, call, count, unit, seconds, gigabytes):
    resource.setrlimit(resource.RLIMIT_DATA, (int(gigabytes * 1e9),) * 2)
    before, watch, outcome = peak_bytes(), Stopwatch(seconds), ""
    signal.signal(signal.SIGPROF, watch)
    signal.setitimer(signal.ITIMER_PROF, TICK_SECONDS, TICK_SECONDS)
    try:
        call()
    except (KeyboardInterrupt, MemoryError, ValueError) as error:
        outcome = f", {type(error).__name__}"
    signal.setitimer(signal.ITIMER_PROF, 0)
    watch()
    click.echo(
        f"| {title} | {watch.last - watch.start:.1f}{outcome} | {watch.longest[0]:.2f} "
        f"| {watch.longest[1]} | {(peak_bytes() - before) / count:.0f} a {unit} |"
    )


@click.command(help=__doc__.splitlines()[0])
@click.argument("pattern", default="")
@click.option("--megapixels", default=160.0, help="Points, rows and codes are in proportion.")
@click.option("--seconds", default=120.0, help="Of processor time, after which a call is stopped.")
@click.option("--gigabytes", default=9.0, help="The memory beyond which a call fails.")
def main(pattern, megapixels, seconds, gigabytes):
    for call in IMAGE_CALLS.values():  # imports are not what is measured
        call(scenes().images[1])
    click.echo("| Call: input | Seconds | Longest wait | Ended at | Bytes added |")
    click.echo("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for calls, makers, size, per in groups(int(megapixels * 1e6), Path(folder)):
            for kind, make in makers.items():
                chosen = [name for name in calls if re.search(pattern, f"{name}: {kind}")]
                given = make(size) if chosen else None
                for name in chosen:
                    case = f"{name}: {kind}", partial(calls[name], given), *per, seconds, gigabytes
                    (process := PROCESSES.Process(target=measure, args=case)).start()
                    process.join()


if __name__ == "__main__":
    main()
