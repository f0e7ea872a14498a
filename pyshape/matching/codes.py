"""Codes: pieces of curves, normalised in frames that move with the shape."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..base.arguments import Array, real_array

CODE_POINTS = 41
LARGEST_COORDINATE = 1e6  # far beyond any frame, and its square still fits a float32


@dataclass(frozen=True, eq=False, repr=False)
class Codes:
    """Normalised pieces of curves, as `encode` makes them.

    Attributes
    ----------
    points : (n, 41, 2) float32 array
        Each piece in its own frame, evenly spaced along its length.
    frames : (n, 2, 3) float32 array
        The affine map from each frame back to the image. It is float64 for curves too large or
        too small for float32.
    kinds : (n,) uint8 array
        The kind of frame and the length of each code. Only codes of one kind are compared.
    """

    points: Array
    frames: Array
    kinds: Array

    @classmethod
    def from_points(cls, points: ArrayLike) -> Self:
        """Wrap an array as codes of one kind, each in the identity frame.

        Parameters
        ----------
        points : (n, 41, 2) array
            Pieces of curves that are already normalised.
        """
        array = real_array("points", points, np.float32)
        if array.ndim != 3 or array.shape[1:] != (CODE_POINTS, 2):
            raise ValueError(f"points has shape {array.shape}; expected (n, {CODE_POINTS}, 2)")
        if array.size and max(array.max(), -array.min()) > LARGEST_COORDINATE:
            raise ValueError(f"points exceed {LARGEST_COORDINATE:g}; expected frame coordinates")
        frames = np.broadcast_to(np.eye(2, 3, dtype=np.float32), (len(array), 2, 3))
        return cls(array, frames, np.zeros(len(array), np.uint8))

    @classmethod
    def concatenate(cls, parts: Iterable["Codes"]) -> Self:
        """Join several `Codes`, in order.

        Parameters
        ----------
        parts : iterable of Codes
            What to join; there may be none.
        """
        parts = list(parts) or [cls.from_points(np.empty((0, CODE_POINTS, 2)))]
        return cls(
            np.concatenate([part.points for part in parts]),
            np.concatenate([part.frames for part in parts]),
            np.concatenate([part.kinds for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, selection: int | slice | Array) -> Self:
        if isinstance(selection, int | np.integer):
            selection = np.array([selection])
        return type(self)(self.points[selection], self.frames[selection], self.kinds[selection])

    def __repr__(self) -> str:
        return f"<Codes: {len(self)}>"

    def placed(self, matrix: Array) -> Self:
        """The same codes, for an image that was moved.

        Parameters
        ----------
        matrix : (2, 3) or (3, 3) array
            The affine map that moved it.
        """
        frames = matrix[:2, :2].astype(float) @ self.frames
        frames[:, :, 2] += matrix[:2, 2]
        return type(self)(self.points, frames.astype(self.frames.dtype), self.kinds)

    def areas(self) -> Array:
        """The signed area of each frame's unit square in the image: negative if it is mirrored."""
        (a, b, _), (c, d, _) = self.frames.transpose(1, 2, 0).astype(float)
        return np.asarray(a * d - b * c)

    def in_image(self) -> Array:
        """The (n, 41, 2) points of the codes in image coordinates."""
        return self.points @ self.frames[:, :, :2].swapaxes(1, 2) + self.frames[:, None, :, 2]
