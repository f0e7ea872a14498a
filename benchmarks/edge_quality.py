"""Score `edge_map` on BSDS500 by the Berkeley protocol.

python -m benchmarks.edge_quality BSDS500/data [--grey] [--detector canny]

At each threshold the map is thinned, then matched one to one with each annotator's boundaries. A
pixel of the map is right if it is matched for any annotator; recall counts every annotator's
pixels. ODS is the best F-measure at one threshold for all photos.
"""

import argparse
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array, eye, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree
from skimage.feature import canny
from skimage.morphology import thin

import pyshape as ps
from benchmarks import bsds
from pyshape.base.arguments import Array
from pyshape.base.images import grey, unit_pixels
from pyshape.detection.edges.boundaries import boundary_strength
from pyshape.detection.edges.network import WEIGHTS, Network

TOLERANCE = 0.0075  # of the photo's diagonal
UNMATCHED_COST = 100  # tolerances, as in the Berkeley code: more pairs beat shorter pairs
COST_STEPS = 100  # costs are whole hundredths of a pixel, as they are there
THRESHOLDS = 50
FIRST_THRESHOLD = 0.3
CANNY_SIGMA = 2.0


def matched(found: KDTree, drawn: KDTree, radius: float) -> Array:
    """The indices in `found` of the cheapest one-to-one matching within `radius`."""
    pairs = drawn.sparse_distance_matrix(found, radius, output_type="ndarray")
    if not len(pairs):
        return np.empty(0, int)
    rows = np.unique(pairs["i"], return_inverse=True)[1]
    points, columns = np.unique(pairs["j"], return_inverse=True)
    costs = coo_array((1 + np.rint(COST_STEPS * pairs["v"]), (rows, columns)))
    unmatched = eye(costs.shape[0]) * round(UNMATCHED_COST * COST_STEPS * radius)
    chosen = min_weight_full_bipartite_matching(hstack([costs, unmatched], "csr"))[1]
    return points[chosen[chosen < len(points)]]


def counts(mask: Array, annotators: list[KDTree]) -> Array:
    """Right and all pixels of the mask; recalled and all pixels of the annotators."""
    found = KDTree(np.argwhere(thin(mask)))
    matches = [matched(found, drawn, TOLERANCE * np.hypot(*mask.shape)) for drawn in annotators]
    right = np.concatenate(matches)
    return np.array([len(np.unique(right)), found.n, len(right), sum(a.n for a in annotators)])


def best_score(masks: list[Callable[[float], Array]], truths: list[list[Array]]) -> str:
    """Climbs to the best threshold, which spares most of the matchings: F has one peak."""
    annotators = [[KDTree(np.argwhere(mask)) for mask in truth] for truth in truths]

    @cache
    def score(level: int) -> tuple[float, float, float]:
        right, found, recalled, drawn = sum(
            counts(mask(level / THRESHOLDS), trees)
            for mask, trees in zip(masks, annotators, strict=True)
        )
        precision, recall = right / max(found, 1), recalled / drawn
        return 2 * precision * recall / max(precision + recall, 1e-9), precision, recall

    level = round(FIRST_THRESHOLD * THRESHOLDS)
    for step in (2, 1):
        while (best := max(level, level - step, level + step, key=score)) != level:
            level = best
    return "ODS {:.3f} (precision {:.3f}, recall {:.3f}, threshold {:.2f})".format(
        *score(level), level / THRESHOLDS
    )


def canny_masks(photo: Array) -> Callable[[float], Array]:
    """Canny's detector, with its upper threshold relative to the photo's steepest gradient."""
    pixels = unit_pixels(grey(photo))
    sobel_gain = 8
    steepest = sobel_gain * ndimage.gaussian_gradient_magnitude(pixels, CANNY_SIGMA).max()
    return lambda level: canny(pixels, CANNY_SIGMA, 0.4 * level * steepest, level * steepest)


def pyshape_masks(photo: Array, network: Network) -> Callable[[float], Array]:
    strength = boundary_strength(unit_pixels(ps.read_image(photo)), network)
    return lambda level: (strength >= level) & (strength > 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with images/ and groundTruth/")
    parser.add_argument("--split", choices=bsds.SPLITS, default="val")
    parser.add_argument("--detector", choices=("pyshape", "canny"), default="pyshape")
    parser.add_argument("--weights", type=Path, default=WEIGHTS)
    parser.add_argument("--grey", action="store_true", help="drop the photos' colour first")
    options = parser.parse_args()
    network = Network.load(options.weights)
    masks, truths = [], []
    for photo, truth in bsds.photos(options.data, options.split):
        photo = grey(photo) if options.grey else photo
        is_canny = options.detector == "canny"
        masks.append(canny_masks(photo) if is_canny else pyshape_masks(photo, network))
        truths.append(truth)
    print(f"{options.detector} on {len(masks)} {options.split} photos: {best_score(masks, truths)}")


if __name__ == "__main__":
    main()
