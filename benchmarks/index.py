"""How adding, opening and searching grow with an index: `python -m benchmarks.index`."""

import argparse
import multiprocessing
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from skimage import data

from pyshape import Curves, ShapeIndex
from pyshape.base.files import find_images

BUNDLED = "astronaut", "camera", "chelsea", "coffee", "coins", "rocket"
SIZE = 480, 320
SHAPES = 20


def outline(number):
    """A smooth random shape within the unit disc."""
    rng, angle = np.random.default_rng(number), np.linspace(0, 2 * np.pi, 300)[:, None]
    waves = rng.uniform(0.3, 1, 7) * np.sin(np.arange(2, 9) * angle + rng.uniform(0, 7, 7))
    radius = 0.65 + 0.35 * waves.sum(axis=1) / abs(waves.sum(axis=1)).max()
    return radius[:, None] * np.c_[np.cos(angle), np.sin(angle)]


def write_images(folder, count, photos):
    """Distinct warps of the photos. The first `SHAPES` have one shape each painted in."""
    rng = np.random.default_rng(0)
    for number in range(count):
        photo = photos[number % len(photos)]
        corners = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
        quad = abs(corners - rng.uniform(0, 0.2, (4, 2))) * photo.size
        image = photo.transform(SIZE, Image.QUAD, quad.ravel().tolist(), Image.BILINEAR)
        if number < SHAPES:
            points = outline(number) @ (90 * np.eye(2) + rng.normal(0, 20, (2, 2))) + [240, 160]
            ImageDraw.Draw(image).polygon(points.ravel().tolist(), fill="white")
        image.save(folder / f"{number:06}.jpg", quality=90)
    return find_images(folder)


def add(folder, paths, workers):
    wall, cpu = time.perf_counter(), time.process_time()
    ShapeIndex(folder).add(paths, workers=workers)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3  # Linux counts kB
    return time.perf_counter() - wall, time.process_time() - cpu, peak


def search(folder, paths):
    start = time.process_time()
    index = ShapeIndex(folder)
    opening, seconds, found = time.process_time() - start, [], 0
    for number, path in enumerate(paths[:SHAPES]):
        query = Curves.from_list([outline(number)], closed=True)
        start = time.process_time()
        instances = index.search(query).instances
        seconds.append(time.process_time() - start)
        found += any(instance.image == path for instance in instances)
    return opening, seconds[0], np.median(seconds), found, index.info()


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        return executor.submit(function, *arguments).result()


def gain_of_two_cores(paths):
    seconds = []
    for workers in (1, 2):
        with tempfile.TemporaryDirectory() as folder:
            os.sync()  # or the disk would still be busy with the run before
            seconds.append(in_new_process(add, folder, paths, workers)[0])
    return seconds[0] / seconds[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, help="a folder; by default, scikit-image's photos")
    parser.add_argument("--sizes", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--pairs", type=int, default=5, help="of runs on one core and on two")
    args = parser.parse_args()
    if args.photos:
        photos = [Image.open(path).convert("RGB") for path in find_images(args.photos)]
    else:
        photos = [Image.fromarray(getattr(data, name)()).convert("RGB") for name in BUNDLED]
    with tempfile.TemporaryDirectory() as name:
        paths = write_images(Path(name), max(args.sizes), photos)
        for size in args.sizes:
            folder = Path(name, f"index-{size}")
            _, cpu, peak = in_new_process(add, folder, paths[:size], 1)
            opening, first, median, found, info = in_new_process(search, folder, paths)
            print(
                f"{size} images, {info['codes']:,} codes in {info['segments']} segments, "
                f"{info['bytes'] / size / 1e3:.0f} kB an image\n"
                f"  adding {cpu / size * 1e3:.1f} ms an image, {peak:.0f} MB at the peak\n"
                f"  opening {opening * 1e3:.1f} ms; first query {first * 1e3:.0f} ms, "
                f"median {median * 1e3:.0f} ms; found {found} of {SHAPES}",
                flush=True,
            )
            if args.pairs:
                gains = [gain_of_two_cores(paths[:size]) for _ in range(args.pairs)]
                listed = ", ".join(f"{gain:.2f}" for gain in gains)
                print(
                    f"  two cores add {np.median(gains):.2f} times as fast ({listed})", flush=True
                )


if __name__ == "__main__":
    main()
