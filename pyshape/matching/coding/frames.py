"""Codes of curves given in pixels, in the frames of whole arcs or in the paper's tangent frames."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..._native import coding, smoothing
from ...base.arguments import Array, one_of
from ...base.curves import Curves
from ..codes import Codes
from ..smoothing import affine_smooth

INVARIANCES = ("affine", "similarity")
FRAMES = ("arcs", "tangents")

SHORTEST_ARC = 32  # pixels; each next family of arcs is twice as long
ARC_SMOOTHING = 0.02  # of an arc's length: more rounds off the corners that anchor it
ARC_TOLERANCE = 0.3  # of that smoothing, which arcs average over
THINNEST_ARC = 1.2  # pixels, as a standard deviation: a thinner arc is a line with noise
FINEST_GAP, WIDEST_GAP = 0.12, 0.75  # between anchors, as a share of the arcs' length
CORNERS_PER_ARC = 3  # on a typical level line

TANGENT_SMOOTHING = 1.5  # pixels: removes the staircase of the grid
WIGGLE = 0.4  # pixels: a smaller dent is noise
CODE_LENGTHS = (5.0, 2.0)  # the paper's F; the shorter suits simple or partly hidden shapes
USUAL_LENGTHS = (None, *CODE_LENGTHS)  # of the first kinds; None stands for arcs
KINDS_PER_LENGTH = 8  # lengths nearer than an eighth make codes that can be compared

MIRROR = np.diag([-1.0, 1.0, 1.0])

Coder = Callable[[Curves], list[Codes]]


@dataclass(frozen=True)
class Coding:
    """Which codes are made. Query and scene must agree on it."""

    invariance: str = "affine"
    frames: str = "arcs"

    def __post_init__(self) -> None:
        one_of("invariance", self.invariance, INVARIANCES)
        one_of("frames", self.frames, FRAMES)

    def scene_codes(self, curves: Curves) -> Codes:
        """Few codes, which together cover the curves at each scale."""
        families = self._families(curves, None)
        return Codes.concatenate(part for smooth, code in families for part in code(smooth))

    def query_codes(self, curves: Curves, budget: int, mirror: bool) -> Codes:
        """Codes in both directions, which covers a change of polarity, and mirrored on request.

        Each family has about `budget` arcs. Where that is enough to start and end an arc nearly
        anywhere, any arc of the scene has its twin, whichever corners the scene shows.
        """
        found = []
        for smooth, code in self._families(curves, budget):
            both_ways = Curves.concatenate([smooth, smooth.reverse()])
            found += code(both_ways)
            if mirror:
                found += [part.placed(MIRROR) for part in code(both_ways.transform(MIRROR))]
        return Codes.concatenate(found)

    def _families(self, curves: Curves, budget: int | None) -> Iterator[tuple[Curves, Coder]]:
        """Smoothed curves, and the function that codes them."""
        affine = self.invariance == "affine"
        if self.frames == "tangents":
            code = partial(code_tangents, affine=affine, lengths=CODE_LENGTHS, wiggle=WIGGLE)
            yield affine_smooth(curves, TANGENT_SMOOTHING), code
            return
        for smooth, length in _scale_space(curves):
            options = (length, *_arc_density(smooth, length, budget), THINNEST_ARC)
            yield smooth, partial(_code_arcs, affine=affine, options=options)


def code_tangents(
    curves: Curves, affine: bool, lengths: tuple[float, ...], wiggle: float
) -> list[Codes]:
    """The paper's codes, for each length."""
    found = coding.tangent_codes(curves, affine, lengths, wiggle)
    return [
        codes_of_records(records, kind_of(affine, length))
        for records, length in zip(found, lengths, strict=True)
    ]


def _code_arcs(
    curves: Curves, affine: bool, options: tuple[float, float, int, float]
) -> list[Codes]:
    return [codes_of_records(coding.arc_codes(curves, affine, options), kind_of(affine))]


def _scale_space(curves: Curves) -> Iterator[tuple[Curves, float]]:
    """For each length of arc, the curves that are long enough, smoothed in proportion."""
    length, reached = float(SHORTEST_ARC), 0.0
    while True:
        scale = ARC_SMOOTHING * length
        # In the affine scale space it is the powers 4/3 of scales that add.
        further = (scale ** (4 / 3) - reached ** (4 / 3)) ** (3 / 4)
        curves = Curves.trusted(*smoothing.affine_smooth(curves, further, ARC_TOLERANCE, length))
        if not len(curves):
            return
        yield curves, length
        length, reached = 2 * length, scale


def _arc_density(curves: Curves, length: float, budget: int | None) -> tuple[float, int]:
    """The widest gap between anchors, and the number of arcs that start at each."""
    if budget is None:  # the shortest arcs are the most numerous and the least telling
        return WIDEST_GAP, 1 if length == SHORTEST_ARC else 2
    per_length = max(1.0, budget * length / max(curves.lengths().sum(), length))
    gap = min(max(per_length**-0.5, FINEST_GAP), WIDEST_GAP)
    return gap, max(2, round(per_length / max(1 / gap, CORNERS_PER_ARC)))


def kind_of(affine: bool, length: float | None = None) -> int:
    """The kind of tangent codes of a length F, or without one that of arcs. Indexes store it."""
    steps = None if length is None else round(length * KINDS_PER_LENGTH)
    if steps is not None and steps / KINDS_PER_LENGTH not in CODE_LENGTHS:
        return 2 * (len(USUAL_LENGTHS) + steps) + (not affine)
    place = USUAL_LENGTHS.index(None if steps is None else steps / KINDS_PER_LENGTH)
    return place if affine else place + len(USUAL_LENGTHS)


def codes_of_records(records: Array, kind: int) -> Codes:
    """Wrap what a kernel returned."""
    return Codes(records["points"], records["frame"], np.full(len(records), kind, np.uint8))
