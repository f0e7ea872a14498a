"""Learn the weights of `edge_map` from the training photos of BSDS500.

python -m benchmarks.train_edges BSDS500/data
"""

import argparse
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.special import expit

import pyshape as ps
from benchmarks import bsds
from pyshape._native import edges as native
from pyshape.base.arguments import Array
from pyshape.base.images import grey, unit_pixels
from pyshape.detection.edges.boundaries import find_edgels
from pyshape.detection.edges.network import WEIGHTS, Network

NEAR, FAR = 1.0, 3.0  # pixels from a drawn boundary, between which an edgel stops counting as on it
UNITS = (32, 16)
EPOCHS = 4
BATCH = 512
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.7  # 200 photos are few: with less decay or more units, held-out photos score lower


def agreement(points: Array, trees: list[KDTree]) -> Array:
    """The target: halfway between the share of annotators who drew a boundary here and whether
    any did, since the benchmark's recall counts the first and its precision the second."""
    distances = np.array([tree.query(points, distance_upper_bound=FAR)[0] for tree in trees])
    drawn = ((FAR - distances) / (FAR - NEAR)).clip(0, 1)
    return (drawn.mean(axis=0) + drawn.max(axis=0)) / 2


def recoloured(photo: Array, rng: np.random.Generator) -> Array:
    """Other hues, and stronger ones: man-made things are gaudier than the data set's animals."""
    brightness = grey(photo)[..., None]
    colour = (photo - brightness)[..., rng.permutation(3)] * rng.choice([-1, 1])
    return (brightness + np.float32(rng.uniform(0.5, 2.5)) * colour).clip(0, 255)


def drawing(boundaries: Array, rng: np.random.Generator) -> Array:
    """An annotator's regions in flat colours, in outline, or both, with some shading and noise."""
    regions, count = ndimage.label(~boundaries)
    regions = np.where(boundaries, ndimage.maximum_filter(regions, 3), regions)
    palette = rng.normal(0.5, rng.uniform(0.1, 0.8), (count + 1, 3)).clip(0, 1)
    style = rng.choice(["flat", "outline", "both"], p=[0.7, 0.2, 0.1])
    if style == "outline":
        palette[:] = palette[0]
    if rng.random() < 0.25:
        palette[:] = palette[:, :1]
    picture = palette[regions]
    if style != "flat":
        picture[ndimage.maximum_filter(boundaries, rng.integers(1, 4))] = palette[0] < 0.5
    light = np.linspace(1, rng.choice([1, rng.random()]), picture.shape[1])[:, None]
    return light * picture + rng.normal(0, rng.choice([0, 0, 0.01, 0.04, 0.12]), picture.shape)


def shading(rng: np.random.Generator) -> Array:
    """Smooth light alone, whose gradient has crests where it meets the picture's border."""
    y, x = np.indices(rng.integers(40, 200, 2)) / 100
    return np.dstack([x, y, x * x, x * y, y * y]) @ rng.normal(size=(5, rng.choice([1, 3])))


def resized(picture: Array, scale: float) -> Array:
    return unit_pixels(picture, (round(picture.shape[0] * scale), round(picture.shape[1] * scale)))


def versions(
    photo: Array, boundaries: list[Array], rng: np.random.Generator
) -> Iterator[tuple[Array, list[KDTree], int]]:
    """Pictures made from one photo, each with its true boundaries and its number of examples."""
    trees = [KDTree(np.argwhere(mask)[:, ::-1]) for mask in boundaries]
    yield resized(photo, 1), trees, 3000
    yield resized(photo, rng.uniform(0.6, 0.9)), trees, 1200
    yield resized(grey(photo), rng.uniform(0.8, 1.2)), trees, 1500
    yield resized(recoloured(photo, rng), rng.uniform(0.7, 1)), trees, 1200
    yield resized(recoloured(photo, rng), rng.uniform(1, 1.4)), trees, 1200
    noise = rng.normal(0, rng.uniform(2, 25), (*photo.shape[:2], rng.choice([1, 3])))
    yield resized((photo + noise).clip(0, 255), 1), trees, 600
    annotator = rng.integers(len(boundaries))
    picture = drawing(boundaries[annotator], rng)
    yield resized(picture, rng.choice([1, 0.7])), [trees[annotator]], 300
    yield unit_pixels(ps.read_image(shading(rng))), [KDTree(np.empty((0, 2)))], 100


def examples(
    photos: Iterable[tuple[Array, list[Array]]], rng: np.random.Generator
) -> tuple[Array, Array]:
    """The cues and targets of edgels drawn at random from each version of each photo."""
    cues, targets = [], []
    for photo, boundaries in photos:
        for pixels, trees, count in versions(photo, boundaries, rng):
            _, edgels, pyramid = find_edgels(pixels)
            edgels = edgels[rng.permutation(len(edgels))[:count]]
            points = (edgels[:, :2] + 0.5) * photo.shape[1] / pixels.shape[1] - 0.5
            cues.append(native.cues(pyramid, edgels))
            targets.append(agreement(points, trees))
    return np.concatenate(cues, dtype=np.float32), np.concatenate(targets, dtype=np.float32)


def gradients(parameters: list[Array], cues: Array, targets: Array) -> list[Array]:
    """Of the mean cross-entropy, for parameters that alternate between weights and biases."""
    layers = list(zip(parameters[::2], parameters[1::2], strict=True))
    inputs = [cues]
    for weights, biases in layers[:-1]:
        inputs.append(np.maximum(inputs[-1] @ weights + biases, 0))
    error = (expit(inputs[-1] @ layers[-1][0] + layers[-1][1]) - targets[:, None]) / len(cues)
    result: list[Array] = []
    for (weights, _), values in zip(layers[::-1], inputs[::-1], strict=True):
        result[:0] = values.T @ error, error.sum(axis=0)
        if values is not cues:
            error = (error @ weights.T) * (values > 0)
    return result


def descend(cues: Array, targets: Array, rng: np.random.Generator) -> list[Array]:
    """Adam with decoupled weight decay. scikit-learn's classifier takes no soft targets."""
    parameters = []
    for fan_in, units in pairwise([cues.shape[1], *UNITS, 1]):
        parameters.append(rng.standard_normal((fan_in, units), np.float32) / fan_in**0.5)
        parameters.append(np.zeros(units, np.float32))
    moments = [np.zeros((2, *each.shape), np.float32) for each in parameters]
    steps = EPOCHS * len(cues) // BATCH
    for step in range(1, steps + 1):
        rate = LEARNING_RATE * (1 - step / steps) * (1 - 0.99**step) ** 0.5
        rows = rng.integers(len(cues), size=BATCH)
        slopes = gradients(parameters, cues[rows], targets[rows])
        for values, slope, (mean, square) in zip(parameters, slopes, moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            decay = WEIGHT_DECAY * values if values.ndim == 2 else 0
            values -= rate * (mean / (np.sqrt(square) + 1e-8) + decay)
    return parameters


def train(cues: Array, targets: Array, rng: np.random.Generator) -> Network:
    """Standardises `cues` in place, and folds that into the first layer."""
    centre, spread = cues[::16].mean(axis=0), cues[::16].std(axis=0)
    cues -= centre
    cues /= spread
    weights, biases, *second, last_weights, last_bias = descend(cues, targets, rng)
    weights /= spread[:, None]
    return Network(weights, biases - centre @ weights, *second, last_weights[:, 0], last_bias[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with images/ and groundTruth/")
    parser.add_argument("--split", choices=("train", "fit"), default="train")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    train(*examples(bsds.photos(options.data, options.split), rng), rng).save(options.output)


if __name__ == "__main__":
    main()
