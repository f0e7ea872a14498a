"""Draws the manual's pictures of matching. Run as `python -m benchmarks.pictures`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter, gaussian_gradient_magnitude
from skimage import data, transform

import pyshape as ps
from pyshape.base.plotting import show_pixels
from pyshape.cli.demo import find_horses
from pyshape.matching.drawing import draw_instances, draw_result
from tests.matching.scenery import Logo, radial

DOCS = Path(__file__).parent.parent / "docs"


def failures() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Queries and scenes in which `match` misses what a person would see, or sees too much."""
    blob, horse = Logo("blob"), 1.0 - data.horse()
    photo = data.camera()[60:300, 160:480] / 255
    plain = np.full(photo.shape, 0.3)
    bent = transform.swirl(horse, strength=1.2, radius=700)
    hidden = blob.paint([blob.at(160, 120, scale=1.3)], plain)
    hidden[:, :185] = photo[:, :185]
    ring = Logo("disc")
    ring.outline = radial(lambda t: 1 - 0.25 * np.exp(-40 * (t - 3) ** 2)) * 80 + ring.centre
    return {
        "Too small": (blob.image, blob.paint([blob.at(250, 30, scale=0.11)], photo, 0)),
        "Mostly hidden": (blob.image, hidden),
        "Bent": (horse, gaussian_filter(bent, 0.7)),
        "Strokes against a solid": (
            gaussian_gradient_magnitude(blob.image, 1.2),
            blob.paint([blob.at(160, 120, 30, 0.6)], plain),
        ),
        "A look-alike": (
            ring.paint([np.eye(3)], np.zeros_like(ring.image)),
            Logo("disc").paint([ring.at(160, 120, 20, 1.4, 1.8)], plain),
        ),
    }


def draw_failures() -> None:
    cases = failures()
    figure = Figure(figsize=(12, 4), layout="constrained")
    for (title, pair), (above, below) in zip(
        cases.items(), figure.subplots(2, len(cases)).T, strict=True
    ):
        result = ps.match(*pair)
        show_pixels(above, pair[0])
        show_pixels(below, pair[1])
        draw_instances(below, result.outline, result.instances)
        above.set_title(title)
        below.set_xlabel(result.summary.split(": ")[-1])
    figure.savefig(DOCS / "failures.jpg", dpi=90)


def draw_headline() -> None:
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    draw_result(find_horses(), *figure.subplots(1, 2, width_ratios=[1, 1.25]))
    figure.savefig(DOCS / "horses.jpg", dpi=100, pil_kwargs={"quality": 88})


if __name__ == "__main__":
    draw_headline()
    draw_failures()
