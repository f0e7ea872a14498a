"""The error of `match`'s transform on clean synthetic warps.

Run as `python -m benchmarks.pose_accuracy`. The error is the mean distance, in the scene's pixels,
between where the found and the true transform put the query's points that the scene shows.
"""

import numpy as np
from skimage import data, transform

import pyshape as ps
from pyshape.base.images import grey
from tests.matching.scenery import Logo, pose, project

from .inputs import PHOTOS

WARPS = 8  # of each picture and kind
FINE = 3  # samples across a pixel of the scene, as a sensor would average them


def random_pose(kind: str, rng: np.random.Generator, size: float) -> np.ndarray:
    options: dict = {"angle": rng.uniform(0, 360)}
    if kind != "rigid":
        options["scale"] = rng.uniform(0.6, 1.6)
    if kind in ("affine", "projective"):
        options |= {"tilt": rng.uniform(1, 2), "tilt_angle": rng.uniform(0, 180)}
    if kind == "projective":
        options["perspective"] = rng.uniform(-0.3, 0.3, 2) / size
    return pose(*rng.uniform(-0.5, 0.5, 2), **options)


def photo_error(photo: np.ndarray, kind: str, rng: np.random.Generator) -> float:
    size = np.array(photo.shape[::-1])
    truth = pose(*size / 2) @ random_pose(kind, rng, size.max()) @ pose(*-size / 2)
    to_fine = pose((FINE - 1) / 2, (FINE - 1) / 2, scale=FINE) @ truth
    fine = transform.warp(photo, np.linalg.inv(to_fine), output_shape=size[::-1] * FINE, order=3)
    found = ps.match(photo, transform.downscale_local_mean(fine, FINE)).instances
    grid = np.indices((30, 30)).reshape(2, -1).T * size / 29
    shown = grid[(abs(project(truth, grid) - size / 2) < size / 2).all(axis=1)]
    gaps = project(found[0].transform, shown) - project(truth, shown) if found else [[np.inf, 0]]
    return float(np.linalg.norm(gaps, axis=1).mean())


def logo_error(logo: Logo, kind: str, rng: np.random.Generator) -> float:
    truth = pose(200, 200) @ random_pose(kind, rng, 2 * logo.centre) @ logo.at(0, 0)
    found = ps.match(logo.image, logo.paint([truth], np.zeros((400, 400)))).instances
    return logo.error(found[0].transform, truth) if found else np.inf


def main() -> None:
    rng = np.random.default_rng(0)
    photos = [grey(getattr(data, name)()).astype(float) for name in PHOTOS]
    logos = [Logo(name) for name in ("blob", "bracket", "key")]
    print("| Query | Warp | Warps | Median | 90% within | Worst |\n|---|---|---|---|---|---|")
    for title, queries, measure in (("Photo", photos, photo_error), ("Logo", logos, logo_error)):
        for kind in ("rigid", "similarity", "affine", "projective"):
            errors = [measure(query, kind, rng) for query in queries for _ in range(WARPS)]
            figures = " | ".join(
                f"{e:.3f}" for e in np.quantile(errors, [0.5, 0.9, 1], method="higher")
            )
            print(f"| {title} | {kind} | {len(errors)} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
