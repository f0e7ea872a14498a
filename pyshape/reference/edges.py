"""The stages of the boundary detector, in float64."""

from itertools import product

import numpy as np
from scipy import ndimage
from scipy.special import expit

from ..base.arguments import Array

AROUND = [(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)]  # (dy, dx)


def _blur(planes: Array, taps: list[int]) -> Array:
    for axis in (1, 2):
        planes = ndimage.correlate1d(planes, np.divide(taps, sum(taps)), axis)
    return planes


def _differences(planes: Array) -> Array:
    """Central differences as x + iy, so that squaring doubles the angle."""
    return 2 * (np.gradient(planes, axis=-1) + 1j * np.gradient(planes, axis=-2))


def _halve(cells: Array) -> Array:
    for axis in (0, 1):
        cells = ndimage.correlate1d(cells, np.array([0, 1, 3, 3, 1]) / 8, axis, mode="nearest")
    return cells[::2, ::2]


def edge_channels(pixels: Array) -> tuple[Array, list[Array]]:
    """The gradient (slope, cos 2t, sin 2t) and four scales of cells, of (h, w, 1 or 3) pixels."""
    height, width = pixels.shape[:2]
    rounded = np.floor(np.broadcast_to(pixels, (height, width, 3)) * 1020.0 + 0.499) / 1020
    toned = 2.3 * rounded.astype(float) / (1 + 1.3 * rounded)
    padded = np.pad(toned, [(8, 8 + height % 2), (8, 8 + width % 2), (0, 0)], "edge")
    opponents = np.array([[0.299, 0.587, 0.114], [3, -3, 0], [1.5, 1.5, -3]])
    sharp = np.einsum("oc,yxc->oyx", opponents, padded)
    fine = _blur(sharp, [1, 4, 6, 4, 1])
    coarse = _blur(fine, [1, 4, 8, 12, 14, 12, 8, 4, 1])
    steps = np.stack([_differences(fine), 6**0.5 * _differences(coarse)])
    tensor = (steps**2).sum(axis=(0, 1))
    slope = np.sqrt(((abs(steps) ** 2).sum(axis=(0, 1)) + abs(tensor)) / 2)
    facing = tensor / (abs(tensor) + 1e-12)
    grain, roughness = _differences(sharp[0]), abs(sharp[0] - fine[0])
    grain_facing = grain**2 / (abs(grain) ** 2 + 0.03**2)
    channels = [
        *sharp,
        *(fine[1:] / (fine[0] + 0.15)),
        *((1 - 4 * abs(sharp[0] - centre)).clip(0) for centre in (0.25, 0.5, 0.75)),
        abs(grain),
        roughness / (roughness + 0.01),
        np.sqrt((abs(steps[:, 1:]) ** 2).sum(axis=(0, 1))),
        slope,
        *(part(pair) for pair in (slope * facing, grain_facing) for part in (np.real, np.imag)),
    ]
    inside = np.stack(channels, axis=-1)[8:-8, 8:-8]
    pyramid = [inside.reshape(len(inside) // 2, 2, -1, 2, 16).mean(axis=(1, 3))]
    while len(pyramid) < 4:
        pyramid.append(_halve(pyramid[-1]))
    return np.stack([slope, facing.real, facing.imag])[:, 8 : 8 + height, 8 : 8 + width], pyramid


def edge_ridges(gradient: Array) -> Array:
    """The mask of the gradient's crests, without the corners of their stairs."""
    slope, cos2, _ = gradient
    crests = np.zeros(slope.shape, bool)
    for marks, values, facing in (crests, slope, cos2 < 0.5), (crests.T, slope.T, cos2.T > -0.5):
        before, middle, after = values[:-2], values[1:-1], values[2:]
        marks[1:-1] |= facing[1:-1] & (middle > 1.01 * before) & (1.01 * middle >= after)
    framed = np.pad(crests & (slope > 0.025), 1)
    for y, x in np.argwhere(framed):
        ring = [framed[y + dy, x + dx] for dy, dx in [*AROUND, AROUND[0]]]
        runs = sum(not ring[k] and (ring[k + 1] or ring[k + 2]) for k in (0, 2, 4, 6))
        if runs == 1 and (ring[0] or ring[4]) and (ring[2] or ring[6]):
            framed[y, x] = False
    return framed[1:-1, 1:-1]


def edgels(gradient: Array, ridges: Array) -> Array:
    """Rows of x, y and the unit normal, at the tops of parabolas through the slope."""
    slope, cos2, sin2 = gradient.astype(float)
    rows = []
    for y, x in np.argwhere(ridges):
        line, at = (slope[y], x) if cos2[y, x] > 0 else (slope[:, x], y)
        offset = 0.0
        if 0 < at < len(line) - 1 and (bend := 2 * line[at] - line[at - 1] - line[at + 1]) > 0:
            offset = np.clip((line[at + 1] - line[at - 1]) / (2 * bend), -0.5, 0.5)
        angle = np.arctan2(sin2[y, x], cos2[y, x]) / 2
        point = (x + offset, y) if cos2[y, x] > 0 else (x, y + offset)
        rows.append([*point, np.cos(angle), np.sin(angle)])
    return np.reshape(rows, (-1, 4))


def _disc_part(cells: Array, centres: Array, normals: Array, side: int) -> Array:
    """The mean cell of one half of each disc, or of its diameter, in the edge's own frame."""
    points = centres + normals * (1.8 * side + 1.1j * np.array([[-1], [0], [1]]))
    samples = [
        ndimage.map_coordinates(plane, [points.imag, points.real], float, order=1, mode="nearest")
        for plane in np.moveaxis(cells, 2, 0)
    ]
    means = np.mean(samples, axis=1)
    turned = (means[12::2] + 1j * means[13::2]) * normals.conj() ** 2
    means[12::2], means[13::2] = turned.real, turned.imag
    return means


def edge_cues(pyramid: list[Array], edgels: Array) -> Array:
    """(n, 192): three cues for each of 16 channels at each of four scales."""
    points, normals = edgels[:, :2] @ [1, 1j], edgels[:, 2:] @ [1, 1j]
    cues, finer_contrast = [], np.zeros(1)
    for scale, cells in enumerate(pyramid):
        centres = (points + 0.5 + 0.5j) / 2 ** (scale + 1) - 0.5 - 0.5j
        one, diameter, other = (_disc_part(cells, centres, normals, side) for side in (-1, 0, 1))
        contrast, calmer = one - other, np.minimum(one, other)
        line, change = abs(one + other - 2 * diameter), abs(contrast - finer_contrast)
        calmer[13::2], diameter[13::2] = abs(one + other)[13::2], abs(diameter[13::2])
        cues += [abs(contrast), line[:8], calmer[8:], change[:8], diameter[8:]]
        finer_contrast = contrast
    values = np.concatenate(cues).T
    return np.sign(values) * np.sqrt(abs(values))


def share_along_ridges(ridges: Array, edgels: Array, strengths: Array) -> Array:
    """Strengths after diffusing between neighbours, as far as they face the same way."""
    number = {(y, x): index for index, (y, x) in enumerate(np.argwhere(ridges))}
    pairs = [
        (index, number[y + dy, x + dx])
        for (y, x), index in number.items()
        for dy, dx in AROUND
        if (y + dy, x + dx) in number
    ]
    one, other = np.array(pairs, int).reshape(-1, 2).T
    neighbours = np.bincount(one)
    agreement = (edgels[one, 2:] * edgels[other, 2:]).sum(axis=1) ** 8
    weights = agreement / (1 + np.maximum(neighbours[one], neighbours[other]))
    for _ in range(24):
        flows = weights * (strengths[other] - strengths[one])
        strengths = strengths + np.bincount(one, flows, len(strengths))
    return strengths


def draw_edges(ridges: Array, strengths: Array) -> Array:
    """The edge map, with each strong end joined to the nearest strong pixel just ahead."""
    framed = np.zeros(np.add(ridges.shape, 8))
    framed[4:-4, 4:-4][ridges] = np.where(strengths < 0.02, 0, strengths)
    steps = [np.array(step) for step in product(range(-4, 5), repeat=2)]
    steps = sorted((step for step in steps if 0 < step @ step <= 17), key=lambda step: step @ step)
    for end in np.argwhere(framed >= 0.2):
        strong = [step for step in steps if framed[tuple(end + step)] >= 0.2]
        neighbours = [step for step in strong if step @ step <= 2]
        ahead = [step for step in strong if len(neighbours) == 1 and step @ neighbours[0] <= 0]
        for gap in ahead[:1]:
            length = abs(gap).max()
            between = end + np.rint(np.outer(range(1, length), gap) / length).astype(int)
            framed[tuple(between.T)] = min(framed[tuple(end)], framed[tuple(end + gap)])
    return framed[4:-4, 4:-4]


def edge_map(pixels: Array) -> Array:
    """The boundaries of grey or RGB pixels in [0, 1], by the weights that ship with the package."""
    from ..detection.edges.network import shipped_network

    network = shipped_network()
    gradient, pyramid = edge_channels(np.atleast_3d(pixels))
    ridges = edge_ridges(gradient)
    found = edgels(gradient, ridges)
    hidden = (edge_cues(pyramid, found) @ network.first_weights + network.first_biases).clip(0)
    hidden = (hidden @ network.second_weights + network.second_biases).clip(0)
    strengths = expit(hidden @ network.last_weights + network.last_bias)
    return draw_edges(ridges, share_along_ridges(ridges, found, strengths))
