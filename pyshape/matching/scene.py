"""An image, prepared to be searched."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..base.arguments import Array
from ..base.images import ImageLike, read_image
from .codes import Codes
from .coding.encoding import boundaries
from .coding.frames import Coding
from .instances.edges import EdgePoints, edges_of_level
from .pyramid import pyramid, to_image


@dataclass(frozen=True, eq=False)
class Scene:
    """All that search and verification need of an image. Neither needs its pixels."""

    codes: Codes
    edges: tuple[EdgePoints, ...]  # finest level first
    shape: tuple[int, int]  # height and width
    boundary_count: int

    @cached_property
    def code_lengths(self) -> Array:
        """The length of each code in its frame. A longer one winds more, and says more."""
        steps = self.codes.points[:, 1:] - self.codes.points[:, :-1]
        return np.sqrt(np.einsum("nij,nij->n", steps, steps) * steps.shape[1])


def prepare_scene(pixels: Array, coding: Coding) -> Scene:
    """Prepare `read_image`'s pixels."""
    codes, edges, boundary_count = [], [], 0
    for level in pyramid(pixels):
        curves = boundaries(level, coding)
        boundary_count += len(curves)
        codes.append(coding.scene_codes(curves).placed(to_image(level.pixel)))
        edges.append(edges_of_level(level))
    return Scene(Codes.concatenate(codes), tuple(edges), pixels.shape[:2], boundary_count)


def read_with_source(image: ImageLike, name: str) -> tuple[Array, Path | Array]:
    """An image's pixels, and what a result keeps to draw it later: its path, if it has one."""
    pixels = read_image(image, name)
    is_file = isinstance(image, str | os.PathLike) and os.path.isfile(image)
    return pixels, Path(image).absolute() if is_file else pixels  # type: ignore[arg-type]
