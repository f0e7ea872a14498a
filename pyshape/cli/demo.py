"""`pyshape demo`."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from ..base.arguments import Array
from ..base.plotting import check_picture, finish_figure, new_figure
from ..matching.drawing import PANEL_INCHES, draw_result
from ..matching.matcher import match
from ..matching.regions import Region
from ..matching.result import MatchResult
from .demo_detection import demo_detection
from .match import print_result
from .output import OUTPUT, echo

ENGINE_BOX = 300, 235, 460, 385
# Where the horse is painted, as affine maps, and in what ink: turned, at a slant, and pale.
HORSES = (
    ([[0.36, 0.13, 10], [-0.13, 0.36, 60]], (30, 20, 15)),
    ([[0.16, -0.10, 470], [0.22, 0.45, 130]], (245, 240, 225)),
    ([[-0.30, 0.04, 170], [-0.10, -0.16, 385]], (40, 110, 150)),
)


@click.command()
@click.option(
    "--plot",
    type=OUTPUT,
    default="pyshape-demo.png",
    show_default=True,
    help="Draw the results into this file.",
)
def demo(plot: Path) -> None:
    """Find shapes in photos that scikit-image bundles, and detect objects in generated scenes."""
    check_picture(plot)
    figure = new_figure(2 * PANEL_INCHES[0], 3 * PANEL_INCHES[1], plot)
    axes = figure.subplots(3, 2)
    for result, row in zip((find_engine(), find_horses()), axes, strict=False):
        print_result(result)
        draw_result(result, *row)
        echo()
    demo_detection(list(axes[2]))
    finish_figure(figure, plot)
    echo()
    echo(f"The picture is {plot}")


def find_engine() -> MatchResult:
    """Part of one photo, in another taken from beside it."""
    from skimage import data

    left, right, _ = data.stereo_motorcycle()
    result = match(Region(left, ENGINE_BOX), right)
    return replace(result, query="a motorcycle's engine", scene="a second photo")


def find_horses() -> MatchResult:
    """A silhouette, in a photo that it was painted into."""
    from skimage import data

    horse, photo = data.horse(), data.coffee().astype(float)
    for placement, ink in HORSES:
        photo += _cover(~horse, placement, photo.shape[:2])[..., None] * (ink - photo)
    result = match(horse, photo.round().astype(np.uint8))
    return replace(result, query="a horse's silhouette", scene="a photo with three painted in")


def _cover(shape: Array, placement: list[list[float]], size: tuple[int, ...]) -> Array:
    from scipy.ndimage import gaussian_filter
    from skimage.transform import warp

    inverse = np.linalg.inv(np.vstack([placement, [0, 0, 1]]))
    return warp(gaussian_filter(shape.astype(float), 1.5), inverse, output_shape=size)
