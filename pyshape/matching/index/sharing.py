"""A stored image as a query, whole and then in parts, to find the images that share its shapes."""

from dataclasses import replace

import numpy as np

from ...base.arguments import Array
from ...base.parallel import Pool
from ..codes import Codes
from ..coding.frames import MIRROR, Coding
from ..instances.edges import landmarks_of
from ..query import Query, detailed
from ..scene import Scene
from .parts import largest_agreement, outline_of, part_along, with_all_codes
from .searching import SCREENED_AT_ONCE, SEEDS, Question, Search, by_image
from .shards import Shard, open_shard
from .snapshot import Snapshot

ASKED_CODES = 8000  # nearly all of a photo's: a shared shape need not have its most winding ones
MOST_HITS = 600  # of one image, the best, among which agreement is sought
FEWEST_ARCS = 3  # two agree by chance with most images
MOST_PARTS = 8  # a true one nearly always has the most arcs, but an image may share several shapes
FEWEST_LANDMARKS = 20  # fewer are never meaningful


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
    landmarks = detailed([*map(landmarks_of, scene.edges)])
    return Query(codes, landmarks, outline_of(scene.codes), np.eye(3), None)


def search_shared(
    snapshot: Snapshot, question: Question, pool: Pool, workers: int, serial: int
) -> Search:
    """Search for the image with that serial, which is the question's query, in all others."""
    # The whole and the parts get half of eps each, and every asked code may lead to a part.
    image, tests = question.query, 2 * question.searched_codes
    part_tests = tests * min(len(image.codes), ASKED_CODES)
    whole = Search(snapshot, replace(question, searched_codes=tests), pool, workers)
    whole.settled.append(serial)
    hits = whole.run(ASKED_CODES)

    def search_for(part: Query) -> Search:
        return Search(snapshot, Question(part, question.demands, part_tests), pool, workers)

    for group in _best_groups(whole, hits[hits["serial"] != serial]):
        answered = [found.serial for found in whole.found]
        if group["serial"][0] in answered:
            continue
        part = part_along(image.codes[group["query"]], snapshot.image(serial).edges)
        renumbered = group.copy()
        renumbered["query"] = np.arange(len(group))
        if len(part.points) < FEWEST_LANDMARKS:
            continue
        if search_for(part).promises([renumbered])[0] <= question.hopeful_log10_nfa:
            search = search_for(with_all_codes(part, image))
            search.settled += [serial, *answered]
            search.run()
            whole.found += search.found
            whole.best_log10_nfa = min(whole.best_log10_nfa, search.best_log10_nfa)
    return whole


def _best_groups(search: Search, hits: Array) -> list[Array]:
    """Of the images with a promising hit, those whose hits agree most; and the hits that do."""
    hits = hits[np.argsort(hits["relative"], kind="stable")]
    hits = hits[np.isin(hits["serial"], hits["serial"][:SEEDS])]
    images = [own[:MOST_HITS] for own in by_image(hits) if len(own) >= FEWEST_ARCS]
    groups = sorted(search.on_images(_groups, images, SCREENED_AT_ONCE), key=lambda g: -g[0])
    return [group for arcs, group in groups[:MOST_PARTS] if arcs >= FEWEST_ARCS]


def _groups(shard: Shard, task: tuple[Question, list[Array]]) -> list[tuple[int, Array]]:
    file, (question, images), groups = open_shard(shard), task, []
    for hits in images:
        matched = file.image(file.slot(hits["serial"][0])).frames[hits["code"]]
        arcs, agreeing = largest_agreement(question.query.codes.frames[hits["query"]], matched)
        groups.append((arcs, hits[agreeing]))
    return groups
