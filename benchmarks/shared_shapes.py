"""How well photos that share one shape are paired: `python -m benchmarks.shared_shapes`."""

import argparse
import tempfile
import time

import numpy as np
from PIL import Image, ImageDraw

from pyshape import ShapeIndex
from pyshape.base.files import find_images

from .index import outline

FINER = 4  # shapes are drawn this much larger, for smooth edges


def painted(photo, shape, rng):
    """The photo with the shape on it: 100 to 200 pixels across, turned, tilted, black or white."""
    angle, radius = rng.uniform(0, 2 * np.pi), rng.uniform(50, 100)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    centre = rng.uniform(radius, np.array(photo.size) - radius)
    points = shape @ turn * [radius, radius / rng.uniform(1, 1.5)] + centre
    mask = Image.new("L", (FINER * photo.width, FINER * photo.height))
    ImageDraw.Draw(mask).polygon((FINER * points).ravel().tolist(), fill=255)
    ink = Image.new("RGB", photo.size, rng.choice(["black", "white"]))
    return Image.composite(ink, photo, mask.reduce(FINER))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+", help="files or folders of unrelated photos")
    parser.add_argument("--shapes", type=int, default=30, help="each is painted into two photos")
    args, rng = parser.parse_args(), np.random.default_rng(0)
    photos = [Image.open(path).convert("RGB") for path in find_images(args.photos)]
    for number in range(2 * args.shapes):
        photos[number] = painted(photos[number], outline(number // 2), rng)
    with tempfile.TemporaryDirectory() as folder:
        (index := ShapeIndex(folder)).add(photos, [str(n) for n in range(len(photos))])
        start = time.process_time()
        results = list(index.search_self())
        seconds = (time.process_time() - start) / len(photos)
    pairs = {frozenset([int(r.query), int(i.image)]) for r in results for i in r.instances}
    true = {frozenset([2 * n, 2 * n + 1]) for n in range(args.shapes)}
    print(
        f"{len(photos)} photos: {len(pairs & true)} of {len(true)} pairs found, "
        f"and {len(pairs - true)} others; {seconds * 1e3:.0f} ms a photo"
    )
    for pair in pairs - true:
        print("  also", *sorted(pair))


if __name__ == "__main__":
    main()
