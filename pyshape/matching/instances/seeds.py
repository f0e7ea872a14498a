"""Seeds: matched codes, each of which proposes a transform through its two frames."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...base.arguments import Array
from ..query import Query
from ..scene import Scene
from .options import Demands

SEED_RADIUS = 0.3  # between codes; frames that are further apart seldom grow
WINDING_POWER = 3  # of a code's length in its rank: most wrong matches are of plain corners
NARROW_NEIGHBOURS = 4  # so that a symmetric shape also proposes the pose that is asked for


@dataclass(frozen=True, eq=False)
class Seeds:
    """Seeds in one scene, the most promising first."""

    query_code: Array
    scene_frames: Array  # (n, 2, 3) float32

    def __len__(self) -> int:
        return len(self.query_code)

    def __getitem__(self, selection: slice | Array) -> Self:
        return type(self)(self.query_code[selection], self.scene_frames[selection])

    def allowed(self, query: Query, demands: Demands) -> Array:
        """Which seeds propose a pose that may meet the demands."""
        (a, b), (c, d) = np.moveaxis(query.codes.frames[self.query_code, :, :2].astype(float), 0, 2)
        inverse = np.moveaxis(np.array([[d, -b], [-c, a]]) / (a * d - b * c), 2, 0)
        linear = self.scene_frames[:, :, :2] @ inverse @ query.to_work[:2, :2]
        return demands.allow(linear, rough=True)


def propose_seeds(query: Query, scene: Scene, demands: Demands) -> Seeds:
    """Each code of the scene proposes its nearest code of the query, so every copy has a say."""
    neighbours = NARROW_NEIGHBOURS if demands.narrow else 1
    index, places = query.proposers
    distances, nearest = index.nearest(scene.codes, neighbours, SEED_RADIUS)
    found = np.nonzero(nearest >= 0)
    rank = distances[found] / scene.code_lengths[found[0]] ** WINDING_POWER
    seeds = Seeds(places[nearest[found]], scene.codes.frames[found[0]])
    seeds = seeds[np.argsort(rank, kind="stable")]
    return seeds[seeds.allowed(query, demands)]
