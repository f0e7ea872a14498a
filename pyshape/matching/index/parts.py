"""Parts of an image: the edges along those of its codes that match another image's in one pose."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...base.arguments import Array
from ...base.curves import Curves, as_curves
from ..codes import Codes
from ..instances.edges import EdgePoints, landmarks_of
from ..query import Query, detailed

LEADERS = 16  # the best matches with an image, each of which proposes a pose
AXES_ERROR = 0.25  # of a frame's size
CENTRE_ERROR = 0.09  # of a frame's size plus its distance from the leader, where the pose is right
PLACE_SIZE = 0.3  # of a frame's size: nearer frames are of one arc, on the level lines of one edge
BAND_CELL = 2  # pixels of a level: smoothing moves a code about that far off its edge
OUTLINE_CODES = 300  # the largest, which stand for an outline in pictures


def largest_agreement(frames: Array, matched_frames: Array) -> tuple[int, Array]:
    """The most distinct arcs that one pose explains, and its matches. Those come best first."""
    agree = _agreement(frames.astype(float), matched_frames.astype(float))
    leaders, followers = agree.nonzero()
    arcs = np.unique(np.column_stack([leaders, _places(frames[followers])]), axis=0)
    counts = np.bincount(arcs[:, 0], minlength=len(agree))
    return int(counts.max()), agree[counts.argmax()]


def _agreement(own: Array, other: Array) -> Array:
    """For each leader and each match, whether the leader's pose takes one frame to the other."""
    linear = other[:LEADERS, :, :2] @ np.linalg.pinv(own[:LEADERS, :, :2])
    own_ways, ways = (f[:, :, 2].T - f[:LEADERS, :, 2:] for f in (own, other))
    sizes = np.linalg.norm(other[:, :, :2], axis=(1, 2))
    missed = np.linalg.norm(linear @ own_ways - ways, axis=1)
    agree = missed <= CENTRE_ERROR * (sizes + np.linalg.norm(ways, axis=1))
    leaders, near = agree.nonzero()
    turned = np.linalg.norm(linear[leaders] @ own[near, :, :2] - other[near, :, :2], axis=(1, 2))
    agree[leaders, near] = turned <= AXES_ERROR * sizes[near]
    return np.asarray(agree)


def _places(frames: Array) -> Array:
    """Each frame's octave of size, and its cell in a grid for that size."""
    octaves = np.log2(np.linalg.norm(frames[:, :, :2], axis=(1, 2)).clip(1)).round()[:, None]
    return np.hstack([octaves, frames[:, :, 2] // (PLACE_SIZE * 2**octaves)]).astype(np.int64)


def outline_of(codes: Codes) -> Curves:
    return as_curves("outline", codes[np.argsort(-abs(codes.areas()))[:OUTLINE_CODES]].in_image())


def part_along(codes: Codes, edges: Sequence[EdgePoints]) -> Query:
    """The query of some codes of an image, whose landmarks are the image's edges along them."""
    size = np.array([edges[0].width, edges[0].height]) * edges[0].pixel
    pieces = as_curves("pieces", codes.in_image().clip(0, size))
    levels = [landmarks_of(level.salient_only(_along(pieces, level))) for level in edges]
    side = np.ptp(pieces.points, axis=0).max() / edges[0].pixel
    return Query(codes, detailed(levels, side), outline_of(codes), np.eye(3), None)


def with_all_codes(part: Query, whole: Query) -> Query:
    """The part, with every code of the whole image that follows its edges."""
    follows = replace(part, codes=whole.codes).follows_outline(np.arange(len(whole.codes)))
    return replace(part, codes=Codes.concatenate([part.codes, whole.codes[follows]]))


def _along(pieces: Curves, level: EdgePoints) -> Array:
    """Which edge points lie in a cell that a piece crosses, or in one next to that."""
    cell = BAND_CELL * level.pixel
    rows, columns = level.height // BAND_CELL + 1, level.width // BAND_CELL + 1
    x, y = ((pieces.resample(spacing=cell).points + 0.5) // cell).astype(int).T
    near = np.zeros((rows + 2, columns + 2), bool)
    near[y.clip(0, rows - 1) + 1, x.clip(0, columns - 1) + 1] = True
    near = near[:-2] | near[1:-1] | near[2:]
    near = near[:, :-2] | near[:, 1:-1] | near[:, 2:]
    x, y = level.pixels()
    return np.asarray(near[y // BAND_CELL, x // BAND_CELL])
