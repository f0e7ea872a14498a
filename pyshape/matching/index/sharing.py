"""A stored image as a query, for finding the images that share its shapes."""

import numpy as np

from ...base.curves import as_curves
from ..codes import Codes
from ..coding.frames import MIRROR, Coding
from ..instances.edges import landmarks_of
from ..query import Query, detailed
from ..scene import Scene

OUTLINE_CODES = 300  # the largest, which stand for the image's outline in pictures


def query_of_scene(scene: Scene, coding: Coding, mirror: bool) -> Query:
    """The scene's codes, also as they would be on reversed and on mirrored curves.

    That follows from an arc's frame, but not from a tangent frame, which looks forward only.
    """
    codes = scene.codes
    if coding.frames == "arcs":
        turned = codes.frames * np.array([-1, -1, 1], np.float32)
        codes = Codes.concatenate([codes, Codes(-codes.points[:, ::-1], turned, codes.kinds)])
    if mirror:
        flip = np.diag(MIRROR)[[1, 0, 2]].astype(np.float32)
        flipped = Codes(codes.points * flip[:2], codes.frames * flip, codes.kinds)
        codes = Codes.concatenate([codes, flipped])
    largest = np.argsort(-abs(scene.codes.areas()))[:OUTLINE_CODES]
    outline = as_curves("outline", scene.codes[largest].in_image())
    return Query(codes, detailed([*map(landmarks_of, scene.edges)]), outline, np.eye(3), None)
