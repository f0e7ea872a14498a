"""Generated scenes with boxed objects, for trying the detector without a data set."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..base.arguments import Array, one_of, positive_integer
from ..base.curves import Curves
from .boxes import intersections

# Each class is an outline and its holes, as x, y pairs whose corners get rounded.
# fmt: off
SHAPES = {
    "mug": [
        [0, 0, 35, 0, 70, 0, 70, 16, 96, 14, 102, 40, 92, 64, 68, 68, 66, 88, 35, 90, 4, 88, 1, 45],
        [71, 28, 86, 27, 89, 40, 83, 54, 70, 56],
    ],
    "fish": [
        [0, 32, 16, 14, 36, 9, 52, -6, 56, 12, 80, 27, 106, 6, 97, 32, 106, 58, 80, 37, 58, 50,
         54, 64, 42, 54, 16, 50],
    ],
    "bottle": [
        [13, 0, 27, 0, 27, 16, 27, 34, 40, 48, 40, 80, 40, 118, 20, 118, 0, 118, 0, 80, 0, 48,
         13, 34, 13, 16],
    ],
    "bird": [
        [0, 18, 14, 11, 20, 0, 35, 1, 40, 16, 35, 36, 62, 40, 100, 26, 92, 58, 70, 78, 30, 78,
         14, 58, 21, 36, 19, 22],
    ],
}
# fmt: on
OVERSAMPLING = 2  # for smooth outlines
PIXELS_PER_DISTRACTOR = 5000
OBJECT_SIZES = (0.3, 0.55)  # the longer side, as a share of the scene's shorter one
TILT = 0.1  # radians
STRETCH = 0.08
WOBBLE = 1.5  # of each corner, in the units of SHAPES
LEAST_CONTRAST = 110  # between an object and the mean of its ground, summed over the channels
PLACING_TRIES = 30
NOISE = 3.0


class Scenes(NamedTuple):
    """Images with their objects, in the order that `FragmentDetector.fit` takes them."""

    images: list[Array]
    boxes: list[Array]
    labels: list[list[str]]


def synthetic_scenes(
    count: int,
    *,
    classes: Sequence[str] = tuple(SHAPES),
    objects: int = 2,
    size: tuple[int, int] = (240, 320),
    seed: int = 0,
) -> Scenes:
    """Generate cluttered scenes with objects that vary in size, colour, tilt and outline.

    Parameters
    ----------
    count : int
        The number of scenes.
    classes : sequence of str
        Any of "mug", "fish", "bottle" and "bird". They take turns.
    objects : int
        In each scene, as far as they fit without overlapping; may be 0.
    size : (int, int)
        Height and width.
    seed : int
        The same seed gives the same scenes.

    Returns
    -------
    images : list of (h, w, 3) uint8 arrays
    boxes : list of (n, 4) arrays
    labels : list of lists of str
    """
    names = [one_of("a class", name, SHAPES) for name in classes]
    if objects and (positive_integer("objects", objects) and not names):
        raise ValueError("classes is empty; expected at least one")
    height, width = (positive_integer("a side of size", side) for side in size)
    rng, scenes = np.random.default_rng(seed), Scenes([], [], [])
    for index in range(positive_integer("count", count)):
        wanted = [names[(index * objects + k) % len(names)] for k in range(objects)]
        for column, value in zip(scenes, _scene(rng, wanted, height, width), strict=True):
            column.append(value)  # type: ignore[attr-defined]
    return scenes


def _scene(
    rng: np.random.Generator, wanted: list[str], height: int, width: int
) -> tuple[Array, Array, list[str]]:
    from PIL import Image

    frame = np.array([width, height])
    ground = Image.fromarray(rng.integers(70, 190, (3, 4, 3), np.uint8))
    canvas = ground.resize((width * OVERSAMPLING, height * OVERSAMPLING), Image.Resampling.BILINEAR)
    for _ in range(height * width // PIXELS_PER_DISTRACTOR):
        outline = _distractor(rng) * rng.uniform(0.05, 0.3) * frame.min() + rng.random(2) * frame
        _paint(canvas, [outline], rng.integers(50, 210, 3))
    boxes, labels = np.empty((0, 4)), []
    for name in wanted:
        outlines = _object(rng, name, rng.uniform(*OBJECT_SIZES) * frame.min())
        extent = outlines[0].max(axis=0)
        corners = rng.uniform(0.02, 0.98, (PLACING_TRIES, 2)) * (frame - extent)
        places = np.hstack([corners, corners + extent])
        for box in places[~intersections(places, boxes).any(axis=1)][:1]:
            colour = _contrasting(rng, np.asarray(canvas.crop(tuple(box * OVERSAMPLING))))
            _paint(canvas, [outline + box[:2] for outline in outlines], colour)
            boxes = np.vstack([boxes, box])
            labels.append(name)
    noise = NOISE * rng.standard_normal((height, width, 1), np.float32)
    pixels = np.asarray(canvas.reduce(OVERSAMPLING)) + noise
    return pixels.clip(0, 255).astype(np.uint8), boxes, labels


def _rounded(corners: Array) -> Array:
    """A closed polygon with its corners cut twice, as by Chaikin."""
    for _ in range(2):
        after = np.roll(corners, -1, axis=0)
        corners = np.stack([4 * corners + after, corners + 4 * after], axis=1).reshape(-1, 2) / 5
    return corners


def _distractor(rng: np.random.Generator) -> Array:
    count = rng.integers(3, 10)
    angles = np.sort(rng.uniform(0, 2 * np.pi, count))
    corners = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.4, 1, (count, 1))
    return _rounded(corners) if rng.random() < 0.6 else corners


def _object(rng: np.random.Generator, name: str, size: float) -> list[Array]:
    """An outline and its holes, in a box that starts at the origin."""
    corners = [np.reshape(values, (-1, 2)) for values in SHAPES[name]]
    curves = Curves.from_list([_rounded(c + rng.normal(0, WOBBLE, c.shape)) for c in corners])
    tilt, stretch = rng.normal(0, TILT / 2), np.exp(rng.normal(0, STRETCH))
    turn = np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])
    points = curves.points * [stretch, 1] @ turn
    points -= points.min(axis=0)
    return np.split(points * size / points.max(), curves.offsets[1:-1])


def _contrasting(rng: np.random.Generator, ground: Array) -> Array:
    mean = ground.reshape(-1, 3).sum(axis=0) / max(ground.size // 3, 1)
    colours = rng.integers(0, 256, (PLACING_TRIES, 3))
    return colours[np.argmax(abs(colours - mean).sum(axis=1) > LEAST_CONTRAST)]


def _paint(canvas: Any, outlines: list[Array], colour: Array) -> None:
    from PIL import Image, ImageDraw

    mask = Image.new("1", canvas.size)
    for index, outline in enumerate(outlines):
        ImageDraw.Draw(mask).polygon((outline * OVERSAMPLING).ravel().tolist(), fill=index == 0)
    canvas.paste(tuple(colour.tolist()), mask=mask)
