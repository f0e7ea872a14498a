"""One query against a snapshot. The nearest codes of the whole index are seeds; a few of them are
grown in each image; and an image where one grows well is matched in full, as `match` would.

Every choice is made on all shards' answers together, so the shards cannot matter.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ...base.arguments import Array
from ...base.curves import Curves
from ...base.parallel import Pool
from ..instances.instance import Instance
from ..instances.options import Demands
from ..instances.seeds import WINDING_POWER, Seeds, propose_seeds
from ..instances.verification import CROWD, REFINEMENT_GAIN, Verifier
from ..query import Query
from ..search.features import PIECES
from ..search.trees import piece_lengths
from .shards import Shard, open_shard
from .snapshot import LOCATION, Snapshot, on_shards

ASKED_CODES = 2000  # the longest of a query's; the others are slow to search and tell little
NEIGHBOURS = 8  # of each code; twice that where some are in images that are left out
RADIUS = 0.17  # between codes: further ones cost most of the search, and seldom grow
NEAREST = 1e-6  # what a distance of 0 counts as, where it divides
EXTENT_POWER = 0.25  # of a stored frame's size in a seed's rank: large ones are seldom chance
RELATIVE_LEAD = 4  # seeds that stand out among neighbours, for each that is merely near
SEEDS = 1500  # grown in a round
SEEDS_PER_ANSWER = 16  # more for each image that has answered, since others are likely to
LEAST_IMAGES = 10  # that share a round's seeds, so that a copy of the query does not take them all
WIDENING = 8  # of the neighbours of a code whose nearest are all in images that have answered
MOST_NEIGHBOURS = 1 << 20  # of all codes in a round, which bounds the memory
SCREENED_AT_ONCE, MATCHED_AT_ONCE = 128, 4  # images in a task

HIT = np.dtype([*LOCATION.descr, ("query", np.int32), ("relative", "f4"), ("absolute", "f4")])


@dataclass(frozen=True)
class Question:
    """A query as tasks carry it. `searched_codes` sets the number of tests of its NFAs."""

    query: Query
    demands: Demands
    searched_codes: int

    @property
    def hopeful_log10_nfa(self) -> float:
        return math.log10(self.demands.eps) + REFINEMENT_GAIN


class Found(NamedTuple):
    serial: int  # of its image
    instance: Instance
    outline: Curves  # of what it is an instance of, in the query's own coordinates


class Search:
    def __init__(self, snapshot: Snapshot, question: Question, pool: Pool, workers: int) -> None:
        self.found: list[Found] = []
        self.best_log10_nfa = math.inf
        self.settled: list[int] = []  # images that were matched in full, or are to be left out
        self._snapshot, self._pool, self._workers = snapshot, pool, workers
        self._question, self._codes = question, question.query.codes
        self._lengths = PIECES * piece_lengths(self._codes.points)

    def run(self, most_codes: int = ASKED_CODES) -> Array:
        """Search the unsettled images, in rounds while many answer. Returns the first hits."""
        asked = np.argsort(-self._lengths, kind="stable")[:most_codes]
        k = NEIGHBOURS * (1 + bool(self.settled))
        first_hits, full = self._nearest(asked, k)
        hits = self._unsettled(first_hits)
        while len(hits) or len(full):
            before, tried = len(self.found), self._choose(hits)
            self._verify(hits[tried])
            if len(self.found) < CROWD or len(self.found) == before:
                break
            hits = self._unsettled(np.delete(hits, tried))
            left = np.bincount(hits["query"], minlength=len(self._codes))
            crowded = full[left[full] < NEIGHBOURS // 2][: MOST_NEIGHBOURS // (WIDENING * k)]
            if len(crowded):
                k *= WIDENING
                wider, full = self._nearest(crowded, k)
                kept = hits[~np.isin(hits["query"], crowded)]
                hits = np.concatenate([kept, self._unsettled(wider)])
        return first_hits

    def _unsettled(self, hits: Array) -> Array:
        return hits[~np.isin(hits["serial"], self.settled)]

    def promises(self, images: list[Array]) -> Array:
        """For the hits of each image, the log10 NFA that they grow to before any refinement."""
        return np.array(list(self.on_images(_screen, images, SCREENED_AT_ONCE)))

    def _nearest(self, asked: Array, k: int) -> tuple[Array, Array]:
        """The hits of the asked codes, and those of them that may have more than `k`."""
        index = self._snapshot.code_index(self._pool)
        distances, codes = index.nearest(self._codes[asked], k, RADIUS, self._workers)
        rows, _ = found = np.nonzero(codes >= 0)
        hits = np.empty(len(rows), HIT)
        hits[list(LOCATION.names or ())] = self._snapshot.locate(codes[found], self._pool)
        hits["query"] = asked[rows]
        weighted = distances[found] / hits["extent"] ** EXTENT_POWER
        hits["relative"] = weighted / distances[rows, -1].clip(NEAREST, RADIUS)
        hits["absolute"] = weighted / self._lengths[asked[rows]] ** WINDING_POWER
        return hits, asked[codes[:, -1] >= 0]

    def _choose(self, hits: Array) -> Array:
        """The places of the most promising hits, best first.

        A hit stands out from its query code's other neighbours, or, since a shape that is in many
        images cannot do that, is near for so winding a code.
        """
        ranks = [np.argsort(np.argsort(hits[n], kind="stable")) for n in ("relative", "absolute")]
        order = np.argsort(np.minimum(ranks[0], RELATIVE_LEAD * ranks[1]), kind="stable")
        stored = hits["serial"][order] << 32 | hits["code"][order]
        per_code = NEIGHBOURS if self._question.demands.narrow else 1
        order = order[_occurrence(stored) < per_code]
        per_image = SEEDS // min(self._snapshot.image_count, LEAST_IMAGES)
        order = order[_occurrence(hits["serial"][order]) < per_image]
        return order[: SEEDS + SEEDS_PER_ANSWER * len(self.settled)]

    def _verify(self, hits: Array) -> None:
        promises = self.promises(images := by_image(hits))
        hopeful = promises <= self._question.hopeful_log10_nfa
        if len(images) and not self.found:
            hopeful[promises.argmin()] = True
        chosen = [images[at] for at in np.flatnonzero(hopeful)]
        outline = self._question.query.own_outline
        for serial, instances, best in self.on_images(_match, chosen, MATCHED_AT_ONCE):
            self.settled.append(serial)
            self.found += [Found(serial, found, outline) for found in instances]
            self.best_log10_nfa = min(self.best_log10_nfa, best)

    def on_images(self, function: Any, images: list[Array], at_once: int) -> Iterator[Any]:
        """An answer for the hits of each image, from `function(shard, (question, some images))`."""
        tasks = []
        for shard, group in groupby(images, lambda hits: self._snapshot.shard_of(hits[0][0])):
            held = list(group)
            parts = (held[at : at + at_once] for at in range(0, len(held), at_once))
            tasks += [(shard, (self._question, part)) for part in parts]
        return (answer for part in on_shards(self._pool, function, tasks) for answer in part)


def by_image(hits: Array) -> list[Array]:
    """The hits of each image, in their own order."""
    hits = hits[np.argsort(hits["serial"], kind="stable")]
    return np.split(hits, np.flatnonzero(np.diff(hits["serial"])) + 1) if len(hits) else []


def _occurrence(values: Array) -> Array:
    """For each value, how many equal ones come before it."""
    order = np.argsort(values, kind="stable")
    before = np.empty(len(values), np.int64)
    before[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return before


def _screen(shard: Shard, task: tuple[Question, list[Array]]) -> list[float]:
    file, (question, images), promises = open_shard(shard), task, []
    for hits in images:
        image = file.image(file.slot(hits["serial"][0]))
        verifier = _verifier(question, image)
        promises.append(verifier.promise(Seeds(hits["query"], image.frames[hits["code"]])))
    return promises


def _match(shard: Shard, task: tuple[Question, list[Array]]) -> list[Any]:
    file, (question, images), found = open_shard(shard), task, []
    for hits in images:
        serial = int(hits["serial"][0])
        scene, name = file.scene(file.slot(serial)), file.image(file.slot(serial)).name
        own = propose_seeds(question.query, scene, question.demands)
        frames = np.concatenate([scene.codes.frames[hits["code"]], own.scene_frames])
        verifier = _verifier(question, scene)
        verifier.try_all(Seeds(np.r_[hits["query"], own.query_code], frames))
        instances = [replace(instance, image=name) for instance in verifier.instances]
        found.append((serial, instances, verifier.best_log10_nfa))
    return found


def _verifier(question: Question, image: Any) -> Verifier:
    query, codes = question.query, question.searched_codes
    return Verifier(query, image.edges, image.shape, codes, question.demands)
