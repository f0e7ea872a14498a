"""Which seeds are instances: grow each, keep the best, remove what it explains, and go on."""

import math
from collections.abc import Sequence

import numpy as np

from ..._native.poses import HYPOTHESIS, Pair
from ...base.arguments import Array
from ..query import Query
from .edges import EdgePoints
from .instance import Instance, describe
from .options import Demands, measure
from .poses import linear_part, matrices, polish, project
from .seeds import Seeds

TESTS_PER_CODE = 12  # the poses that a code of a scene may lead to: four models on three levels
SEEDS_AT_ONCE = 1500  # for an ordinary photo; a true seed is rarely further down its list
CROWD = 3  # instances from one batch of seeds, which suggest that the next has more
HOPELESS = -1.0  # a log10 chance that refinement does not lift to an instance
REFINEMENT_GAIN = 3.0  # digits: the most that refinement adds
MOST_FAILURES = 12  # places in a row whose best pose failed, after which weaker ones will too
LEAST_OVERLAP = 0.2  # a sliver at the frame's edge is not the shape, however well it fits
UNIT_GRID = (np.indices((12, 12)).reshape(2, -1).T + 0.5) / 12

# Distances between poses, in standard deviations of the query's landmarks.
SAME_POSE = 0.04
SAME_OCCURRENCE = 0.35  # as when two planes of one solid object give two poses
SAME_PLACE = 0.5  # of the centres: rival poses of a shape that is, or nearly is, symmetric
RIVAL_EVIDENCE = 0.7  # of the best pose's digits, above which counts differ by noise alone
MOST_RIVALS = 12
SAME_SHARE_SEEN = 0.01
AXIS_ENDS = np.array([[0.0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])


class Verifier:
    """Finds the instances of one query in one scene, from as many batches of seeds as it is given.

    `searched_codes` counts the codes of all scenes that the query is searched in, since `eps`
    bounds its false instances over all of them.
    """

    def __init__(
        self,
        query: Query,
        edges: Sequence[EdgePoints],
        shape: tuple[int, int],
        searched_codes: int,
        demands: Demands,
    ) -> None:
        self.instances: list[Instance] = []
        self.log10_tests = math.log10(TESTS_PER_CODE * searched_codes)
        self.best_log10_nfa = self.log10_tests
        self._query, self._shape, self._demands = query, shape, demands
        self._needed = math.log10(demands.eps) - self.log10_tests
        low, high = query.bounds
        self._pair = Pair(query.landmarks, edges, low, high, query.to_work[0, 0])
        self._accepted = np.empty(0, HYPOTHESIS)

    def try_all(self, seeds: Seeds, at_least: int = 0) -> None:
        """Try the most promising seeds, and further ones for as long as they pay."""
        for start in range(0, len(seeds), SEEDS_AT_ONCE):
            before, end = len(self.instances), start + SEEDS_AT_ONCE
            self._try(seeds[start:end])
            if end >= at_least and len(self.instances) - before < CROWD:
                break
        self.instances.sort(key=lambda instance: instance.log10_nfa)

    def promise(self, seeds: Seeds) -> float:
        """The best log10 NFA that the seeds grow to, unrefined: a cheap look at a scene."""
        return self.log10_tests + float(self._grow(seeds)["log10_chance"].min(initial=0))

    def _grow(self, seeds: Seeds) -> Array:
        frames = np.stack([self._query.codes.frames[seeds.query_code], seeds.scene_frames], axis=1)
        return self._pair.grow(frames)

    def _try(self, seeds: Seeds) -> None:
        grown = _ranked(self._grow(seeds))
        grown = grown[self._demands.allow(self._linear(grown), rough=True)]
        failures = 0
        while len(grown) and failures < MOST_FAILURES:
            refined_one = failures or self.instances  # the best always is, for the NFA seen
            if refined_one and grown["log10_chance"][0] > self._needed + REFINEMENT_GAIN:
                return
            rivals, grown = self._split_rivals(grown)
            winner = self._winner(rivals)
            failures = 0 if winner is not None else failures + 1
            if winner is not None:
                self._accept(winner, seeds)
                grown = self._others(grown, matrices(winner)[0], SAME_OCCURRENCE)
            if self.instances:
                grown = self._without_explained(grown)

    def _without_explained(self, grown: Array) -> Array:
        """Test the leaders again, ever more at once, until the first has kept its evidence."""
        count = 1
        while len(grown):
            promise = grown["log10_chance"][0]
            grown[:count] = self._pair.retest(grown[:count])
            if grown["log10_chance"][0] <= RIVAL_EVIDENCE * promise:
                break
            grown, count = _ranked(grown), 2 * count
        return grown

    def _split_rivals(self, grown: Array) -> tuple[list[Array], Array]:
        """The distinct poses that compete with the first for one place, and all the others."""
        near = self._gaps(grown, matrices(grown[:1])[0])[:, 0] < SAME_PLACE
        near &= grown["log10_chance"] <= RIVAL_EVIDENCE * grown["log10_chance"][0]
        near[0] = True
        rivals, waiting = [], grown[near]
        while len(waiting):
            rivals.append(waiting[:1])
            waiting = self._others(waiting[1:], matrices(rivals[-1])[0], SAME_POSE)
        upright = min(rivals, key=lambda rival: self._turn(rival).item())
        kept = rivals[:MOST_RIVALS]
        return kept if any(rival is upright for rival in kept) else [*kept, upright], grown[~near]

    def _winner(self, rivals: list[Array]) -> Array | None:
        """The meaningful pose that sees most; of equals, the simplest and then the most upright."""
        poses = np.concatenate([polish(self._pair, rival, self._demands.model) for rival in rivals])
        poses = poses[poses["log10_chance"] < 0]
        poses = poses[self._demands.allow(self._linear(poses), rough=False)]
        poses = poses[self._overlaps(poses) >= LEAST_OVERLAP]
        best = float(poses["log10_chance"].min(initial=0))
        self.best_log10_nfa = min(self.best_log10_nfa, self.log10_tests + best)
        poses = poses[poses["log10_chance"] <= min(self._needed, RIVAL_EVIDENCE * best)]
        poses = poses[poses["seen"] >= poses["seen"].max(initial=0) - SAME_SHARE_SEEN]
        return poses[np.lexsort([self._turn(poses), poses["freedom"]])[:1]] if len(poses) else None

    def _accept(self, hypothesis: Array, seeds: Seeds) -> None:
        self._pair.claim(hypothesis)
        others = self._others(self._accepted, matrices(hypothesis)[0], SAME_OCCURRENCE)
        if len(others) == len(self._accepted):
            self._accepted = np.concatenate([others, hypothesis])
            log10_nfa = self.log10_tests + hypothesis["log10_chance"].item()
            self.instances.append(describe(hypothesis, log10_nfa, self._query, seeds, self._shape))

    def _overlaps(self, hypotheses: Array) -> Array:
        """The share of the query within the scene's frame, or the reverse if that is more."""
        forward, frame = matrices(hypotheses), np.array([[0, 0], self._shape[::-1]])
        sample = self._query.points[:: 1 + len(self._query.points) // len(UNIT_GRID)]
        shown = _share_within(project(forward, sample), frame)
        covered = _share_within(
            project(np.linalg.inv(forward), UNIT_GRID * frame[1]), self._query.bounds
        )
        return np.maximum(shown, covered)

    def _linear(self, hypotheses: Array) -> Array:
        at_centre = linear_part(matrices(hypotheses), self._query.axes[:2, 2])
        return at_centre @ self._query.to_work[:2, :2]

    def _turn(self, hypotheses: Array) -> Array:
        _, angle, mirrored = measure(self._linear(hypotheses))
        return abs(angle) + 360 * mirrored

    def _gaps(self, hypotheses: Array, transform: Array) -> Array:
        """How far each hypothesis puts the query's centre and axes from where `transform` does."""
        axes = self._query.axes
        there_and_back = np.linalg.inv(transform @ axes) @ matrices(hypotheses) @ axes
        return np.linalg.norm(project(there_and_back, AXIS_ENDS) - AXIS_ENDS, axis=-1)

    def _others(self, hypotheses: Array, transform: Array, gap: float) -> Array:
        return hypotheses[~(self._gaps(hypotheses, transform).mean(axis=1) < gap)]


def _ranked(hypotheses: Array) -> Array:
    """Those with some hope, the best first."""
    chances = hypotheses["log10_chance"]
    order = np.argsort(chances, kind="stable")
    return hypotheses[order[chances[order] < HOPELESS]]


def _share_within(points: Array, bounds: Array) -> Array:
    return ((points >= bounds[0]) & (points <= bounds[1])).all(axis=-1).mean(axis=-1)
