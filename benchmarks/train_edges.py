"""Learn the weights of `edge_map` from the training photos of BSDS500.

python -m benchmarks.train_edges BSDS500/data
"""

import argparse
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from benchmarks import bsds
from pyshape._native import edges as native
from pyshape.base.arguments import Array
from pyshape.base.images import grey, unit_pixels
from pyshape.detection.edges.boundaries import find_edgels
from pyshape.detection.edges.network import WEIGHTS, Network

# The versions of each photo: its scale, whether it keeps its colour, and the edgels drawn from it.
VERSIONS = [(1.0, True, 3000), (1.0, False, 1200), (0.7, True, 1200)]
NEAR, FAR = 1.5, 3.5  # pixels from a drawn boundary, between which an edgel stops counting as on it
UNITS = (32, 16)
EPOCHS = 6
BATCH = 512
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.1


def agreement(points: Array, trees: list[KDTree]) -> Array:
    """The target: halfway between the share of annotators who drew a boundary here and whether
    any did, since the benchmark's recall counts the first and its precision the second."""
    distances = np.array([tree.query(points, distance_upper_bound=FAR)[0] for tree in trees])
    drawn = ((FAR - distances) / (FAR - NEAR)).clip(0, 1)
    return (drawn.mean(axis=0) + drawn.max(axis=0)) / 2


def examples(
    photos: Iterable[tuple[Array, list[Array]]], rng: np.random.Generator
) -> tuple[Array, Array]:
    """The cues and targets of edgels drawn at random from each version of each photo."""
    cues, targets = [], []
    for photo, boundaries in photos:
        trees = [KDTree(np.argwhere(mask)[:, ::-1]) for mask in boundaries]
        for scale, coloured, count in VERSIONS:
            shape = round(photo.shape[0] * scale), round(photo.shape[1] * scale)
            _, edgels, pyramid = find_edgels(unit_pixels(photo if coloured else grey(photo), shape))
            edgels = rng.permutation(edgels)[:count]
            cues.append(native.cues(pyramid, edgels))
            targets.append(agreement((edgels[:, :2] + 0.5) / scale - 0.5, trees))
    return np.concatenate(cues), np.concatenate(targets).astype(np.float32)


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
