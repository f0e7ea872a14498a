"""False instances between unrelated pictures, against the number that eps promises.

Run as `python -m benchmarks.false_instances PHOTOS... [--shapes FOLDER]`. The photos must show
different things. Walls, fences and pages are added to them, since those are the hard cases.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage import data

import pyshape as ps
from pyshape.base.files import find_images

EPS = (0.01, 1)
SCENES_PER_GROUP = 10  # each group of queries meets its own scenes, each prepared once


def fence(rng: np.random.Generator) -> np.ndarray:
    """Pointed, slightly uneven slats in front of a photo."""
    picture = Image.fromarray(data.gravel())
    for x in np.arange(0, 512, 26) + rng.normal(0, 1, 20):
        top = rng.normal(90, 3)
        slat = [(x, 512), (x, top), (x + 8, top - 14), (x + 16, top), (x + 16, 512)]
        ImageDraw.Draw(picture).polygon(slat, int(rng.normal(225, 8)))
    return np.asarray(picture.rotate(4, Image.Resampling.BICUBIC))


def printed_page(rng: np.random.Generator) -> np.ndarray:
    picture = Image.new("L", (640, 480), 235)
    for y in range(10, 460, 26):
        line = "".join(rng.choice(list("etaoinshrdlucmfwypvbgk    "), 70))
        ImageDraw.Draw(picture).text((10, y), line, 20, ImageFont.load_default(20))
    return np.asarray(picture)


def hard_pictures(rng: np.random.Generator) -> dict[str, np.ndarray]:
    bundled = {name: getattr(data, name)() for name in ("brick", "page", "text", "grass")}
    return bundled | {"fence": fence(rng), "page 1": printed_page(rng), "page 2": printed_page(rng)}


def pick(pictures: dict, count: int, rng: np.random.Generator) -> dict:
    return {name: pictures[name] for name in rng.permutation(list(pictures))[:count]}


def count_false(title: str, queries: dict, photos: dict, pairs: int, workers: int) -> None:
    rng, tried, found = np.random.default_rng(0), 0, []
    hard = hard_pictures(rng)
    while tried < pairs:
        asked = pick(queries, 9, rng) | (pick(hard, 1, rng) if queries is photos else {})
        scenes = pick(photos, SCENES_PER_GROUP - 2, rng) | pick(hard, 2, rng)
        for result in ps.match_many(asked.values(), scenes.values(), eps=max(EPS), workers=workers):
            query = result.query if isinstance(result.query, str) else list(asked)[result.query]
            scene = result.scene if isinstance(result.scene, str) else list(scenes)[result.scene]
            if query != scene:
                tried += 1
                found += [(instance.log10_nfa, query, scene) for instance in result.instances]
    for eps in EPS:
        false = sum(log10_nfa <= np.log10(eps) for log10_nfa, _, _ in found)
        print(f"{title}: {tried} pairs, eps {eps}: {false} false, {eps * tried:.0f} promised")
    for log10_nfa, query, scene in sorted(found)[:5]:
        print(f"    log10 NFA {log10_nfa:.1f}: {Path(query).name} in {Path(scene).name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+", type=Path)
    parser.add_argument("--shapes", type=Path, help="silhouettes, as a second kind of query")
    parser.add_argument("--pairs", type=int, default=2000)
    parser.add_argument("--workers", type=int, default=-1)
    arguments = parser.parse_args()
    photos = {str(path): path for path in find_images(arguments.photos)}
    count_false("photos", photos, photos, arguments.pairs, arguments.workers)
    if arguments.shapes:
        shapes = {str(path): path for path in find_images(arguments.shapes)}
        count_false("shapes", shapes, photos, arguments.pairs, arguments.workers)


if __name__ == "__main__":
    main()
