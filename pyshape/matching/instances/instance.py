"""One occurrence of a query in a scene."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...base.arguments import Array
from ...base.curves import Curves, as_curves
from ..query import Query
from .options import MODELS, measure
from .poses import linear_part, matrices, project
from .seeds import Seeds

MODEL_NAMES = {freedom: name for name, freedom in MODELS.items()}
FRAME_POINTS = np.array([[1.0, 0, 1], [0, 1, 1], [-1, -1, 1]])
PIECE_ERROR = 0.06  # of a frame's size: a seed that the transform meets this well supports it
MOST_PIECES, PIECE_SPACING = 300, 16  # enough for a picture, and the pixels between their centres


@dataclass(frozen=True, eq=False)
class Instance:
    """One occurrence of a query in a scene.

    Attributes
    ----------
    transform : (3, 3) array
        Maps the query's (x, y) to the scene's, as ``cv2.warpPerspective`` and
        ``skimage.transform.ProjectiveTransform`` take it.
    box : (4,) array
        x0, y0, x1, y1 around the query's outline in the scene, clipped to the scene.
    log10_nfa : float
        Of the number of instances this good that chance alone would give.
    model : str
        The kind of transform: "rigid", "similarity", "affine" or "projective".
    angle, scale : float
        At the query's centre: the turn in degrees from +x toward +y (clockwise as images are
        shown), and the scene's length for one unit of the query's.
    mirrored : bool
        Whether the query was flipped left to right before that turn.
    seen : float
        The share of the query's outline, of the part within the scene's frame, that was found.
    pieces : Curves
        The pieces of the query whose codes matched the scene's, placed in the scene.
    image : Path, str or None
        The scene, for an instance from a `ShapeIndex`.
    """

    transform: Array
    box: Array
    log10_nfa: float
    model: str
    angle: float
    scale: float
    mirrored: bool
    seen: float
    pieces: Curves
    image: Path | str | None = None

    def __repr__(self) -> str:
        image = "" if self.image is None else f" in {str(self.image)!r}"
        return (
            f"<Instance{image}: log10 NFA {self.log10_nfa:.1f}, "
            f"box {self.box.round().astype(int).tolist()}, {'mirrored ' * self.mirrored}"
            f"{self.model}, angle {self.angle:.1f}, scale {self.scale:.4g}, seen {self.seen:.0%}>"
        )

    def as_dict(self) -> dict[str, Any]:
        """The instance as plain data for JSON, without its pieces."""
        plain = {"transform": self.transform.tolist(), "box": self.box.tolist()}
        image = {} if self.image is None else {"image": str(self.image)}
        names = ("log10_nfa", "model", "angle", "scale", "mirrored", "seen")
        return image | plain | {name: getattr(self, name) for name in names}


def describe(
    hypothesis: Array, log10_nfa: float, query: Query, seeds: Seeds, shape: tuple[int, int]
) -> Instance:
    """The instance for an accepted hypothesis, in a scene of the given height and width."""
    working = matrices(hypothesis)[0]
    scale, angle, mirrored = measure(
        linear_part(working, query.axes[:2, 2]) @ query.to_work[:2, :2]
    )
    transform = working @ query.to_work
    return Instance(
        transform / (abs(transform[2, 2]) or 1),
        _box(project(working, query.body), shape),
        log10_nfa,
        MODEL_NAMES[hypothesis["freedom"].item()],
        float(angle),
        float(scale),
        bool(mirrored),
        hypothesis["seen"].item(),
        _pieces(working, query, seeds),
    )


def _box(points: Array, shape: tuple[int, int]) -> Array:
    size = shape[::-1]
    shown = points[(abs(2 * points + 1 - size) <= size).all(axis=1)] + 0.5
    return np.r_[shown.min(axis=0, initial=max(size)), shown.max(axis=0, initial=0)]


def _pieces(working: Array, query: Query, seeds: Seeds) -> Curves:
    """The shortest agreeing piece in each place: together they show all of the match."""
    frames = seeds.scene_frames
    own = query.codes.frames[seeds.query_code]
    in_query, in_scene = FRAME_POINTS @ own.swapaxes(1, 2), FRAME_POINTS @ frames.swapaxes(1, 2)
    gaps = project(working, in_query) - in_scene
    sizes = np.linalg.norm(frames[:, :, :2], axis=(1, 2))
    agreeing = np.flatnonzero(abs(gaps).max(axis=(1, 2)) < PIECE_ERROR * sizes)
    agreeing = agreeing[np.argsort(sizes[agreeing], kind="stable")]
    agreeing = agreeing[query.follows_outline(seeds.query_code[agreeing])]
    places = (frames[agreeing, :, 2] // PIECE_SPACING) @ [1, 1j]
    chosen = agreeing[np.sort(np.unique(places, return_index=True)[1])[:MOST_PIECES]]
    pieces = project(working, query.codes[seeds.query_code[chosen]].in_image())
    return as_curves("pieces", pieces[np.isfinite(pieces).all(axis=(1, 2))])
