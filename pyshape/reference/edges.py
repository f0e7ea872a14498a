"""The stages of the boundary detector, in float64."""

from itertools import product

import numpy as np
from scipy import ndimage
from scipy.special import expit

from ..base.arguments import Array

AROUND = [(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)]  # (dy, dx)

# The C sources give the reasons for these values.
LEVELS, ROUNDING, SHADE_LIFT = 1020, 0.499, 1.3
OPPONENTS = np.array([[0.299, 0.587, 0.114], [3, -3, 0], [1.5, 1.5, -3]])  # from RGB
FINE_TAPS, COARSE_TAPS, COARSE_WEIGHT = [1, 4, 6, 4, 1], [1, 4, 8, 12, 14, 12, 8, 4, 1], 6
SHADOW, FAINT_GRAIN, FAINT_ROUGHNESS, TINY = 0.15, 0.03, 0.01, 1e-12
MARGIN, SCALES = 8, 4
TEXTURE = 8  # the first channel that is not appearance
COSINES, SINES = slice(12, None, 2), slice(13, None, 2)  # the channels of doubled angles
LEAST_SLOPE, DIAGONAL_COS2, LEAD = 0.025, 0.5, 1.01
ACROSS, ALONG = 1.8, 1.1  # the spacing of a disc's samples, in cells
SHARING_ROUNDS, AGREEMENT_POWER = 24, 8
FAINTEST, FAINTEST_BRIDGED, WIDEST_GAP = 0.02, 0.2, 4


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
    sharp = _opponent_planes(pixels)
    fine = _blur(sharp, FINE_TAPS)
    coarse = _blur(fine, COARSE_TAPS)
    steps = np.stack([_differences(fine), COARSE_WEIGHT**0.5 * _differences(coarse)])
    tensor = (steps**2).sum(axis=(0, 1))
    slope = np.sqrt(((abs(steps) ** 2).sum(axis=(0, 1)) + abs(tensor)) / 2)
    facing = tensor / (abs(tensor) + TINY)
    channels = np.dstack([*_appearance(sharp, fine), *_texture(sharp, fine, steps, slope, facing)])
    gradient = np.stack([slope, facing.real, facing.imag])[:, MARGIN:, MARGIN:]
    return gradient[:, :height, :width], _pyramid(channels[MARGIN:-MARGIN, MARGIN:-MARGIN])


def _opponent_planes(pixels: Array) -> Array:
    """Brightness, red-green and yellow-blue, with lifted shades, even sides and a margin."""
    height, width = pixels.shape[:2]
    levels = np.floor(np.broadcast_to(pixels, (height, width, 3)) * LEVELS + ROUNDING)
    rounded = levels.astype(float) / LEVELS
    toned = (1 + SHADE_LIFT) * rounded / (1 + SHADE_LIFT * rounded)
    margins = [(MARGIN, MARGIN + height % 2), (MARGIN, MARGIN + width % 2), (0, 0)]
    return np.einsum("oc,yxc->oyx", OPPONENTS, np.pad(toned, margins, "edge"))


def _appearance(sharp: Array, fine: Array) -> list[Array]:
    hues = fine[1:] / (fine[0] + SHADOW)
    dark_middle_light = ((1 - 4 * abs(sharp[0] - tone)).clip(0) for tone in (0.25, 0.5, 0.75))
    return [*sharp, *hues, *dark_middle_light]


def _texture(sharp: Array, fine: Array, steps: Array, slope: Array, facing: Array) -> list[Array]:
    grain, roughness = _differences(sharp[0]), abs(sharp[0] - fine[0])
    grain_facing = grain**2 / (abs(grain) ** 2 + FAINT_GRAIN**2)
    colour_slope = np.sqrt((abs(steps[:, 1:]) ** 2).sum(axis=(0, 1)))
    amounts = [abs(grain), roughness / (roughness + FAINT_ROUGHNESS), colour_slope, slope]
    oriented = [slope * facing.real, slope * facing.imag, grain_facing.real, grain_facing.imag]
    return amounts + oriented


def _pyramid(channels: Array) -> list[Array]:
    """Means of 2 x 2 pixels, and then halved again and again."""
    height, width, depth = channels.shape
    pyramid = [channels.reshape(height // 2, 2, width // 2, 2, depth).mean(axis=(1, 3))]
    while len(pyramid) < SCALES:
        pyramid.append(_halve(pyramid[-1]))
    return pyramid


def edge_ridges(gradient: Array) -> Array:
    """The mask of the gradient's crests, without the corners of their stairs."""
    slope, cos2, _ = gradient
    along_y = _peaks_in_columns(slope) & (cos2 < DIAGONAL_COS2)
    along_x = _peaks_in_columns(slope.T).T & (cos2 > -DIAGONAL_COS2)
    framed = np.pad((along_x | along_y) & (slope > LEAST_SLOPE), 1)
    for y, x in np.argwhere(framed):
        framed[y, x] = not _is_stair_corner([framed[y + dy, x + dx] for dy, dx in AROUND])
    return framed[1:-1, 1:-1]


def _peaks_in_columns(values: Array) -> Array:
    before, middle, after = values[:-2], values[1:-1], values[2:]
    peaks = np.zeros(values.shape, bool)
    peaks[1:-1] = (middle > LEAD * before) & (LEAD * middle >= after)
    return peaks


def _is_stair_corner(ring: list[bool]) -> bool:
    """Whether a pixel has a neighbour on each axis, and all its neighbours hold together."""
    groups = sum(not ring[k] and (ring[k + 1] or ring[(k + 2) % 8]) for k in (0, 2, 4, 6))
    return groups == 1 and (ring[0] or ring[4]) and (ring[2] or ring[6])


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
    points = centres + normals * (ACROSS * side + ALONG * 1j * np.array([[-1], [0], [1]]))
    samples = [
        ndimage.map_coordinates(plane, [points.imag, points.real], float, order=1, mode="nearest")
        for plane in np.moveaxis(cells, 2, 0)
    ]
    means = np.mean(samples, axis=1)
    turned = (means[COSINES] + 1j * means[SINES]) * normals.conj() ** 2
    means[COSINES], means[SINES] = turned.real, turned.imag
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
        # A sine changes sign in a mirror, which no cue may do.
        calmer[SINES], diameter[SINES] = abs(one + other)[SINES], abs(diameter[SINES])
        cues += [abs(contrast)]
        cues += [line[:TEXTURE], calmer[TEXTURE:]]
        cues += [change[:TEXTURE], diameter[TEXTURE:]]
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
    agreement = (edgels[one, 2:] * edgels[other, 2:]).sum(axis=1) ** AGREEMENT_POWER
    weights = agreement / (1 + np.maximum(neighbours[one], neighbours[other]))
    for _ in range(SHARING_ROUNDS):
        flows = weights * (strengths[other] - strengths[one])
        strengths = strengths + np.bincount(one, flows, len(strengths))
    return strengths


def draw_edges(ridges: Array, strengths: Array) -> Array:
    """The edge map, with each strong end joined to the nearest strong pixel just ahead."""
    drawn = np.zeros(ridges.shape)
    drawn[ridges] = np.where(strengths < FAINTEST, 0, strengths)
    framed = np.pad(drawn, WIDEST_GAP)
    square = map(np.array, product(range(-WIDEST_GAP, WIDEST_GAP + 1), repeat=2))
    disc = [step for step in square if 0 < step @ step <= WIDEST_GAP**2 + 1]
    nearest_first = sorted(disc, key=lambda step: step @ step)
    for end in np.argwhere(framed >= FAINTEST_BRIDGED):
        strong = [step for step in nearest_first if framed[tuple(end + step)] >= FAINTEST_BRIDGED]
        neighbours = [step for step in strong if abs(step).max() == 1]
        if len(neighbours) == 1 and (ahead := [s for s in strong if s @ neighbours[0] <= 0]):
            _bridge(framed, end, ahead[0])
    return framed[WIDEST_GAP:-WIDEST_GAP, WIDEST_GAP:-WIDEST_GAP]


def _bridge(edges: Array, end: Array, gap: Array) -> None:
    """Draw a straight line across a gap, as strong as its weaker end."""
    length = abs(gap).max()
    between = end + np.rint(np.outer(range(1, length), gap) / length).astype(int)
    edges[tuple(between.T)] = min(edges[tuple(end)], edges[tuple(end + gap)])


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
