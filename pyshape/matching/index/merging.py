"""Which shards to merge, and how. A query costs about the square root of each shard's size, so
few large ones are best; but a shard is rewritten only once it would grow by a good share."""

from collections.abc import Iterator, Sequence, Set
from functools import partial
from pathlib import Path

import numpy as np

from ...base.arguments import Array
from ...base.parallel import for_each, open_pool
from ..codes import CODE_POINTS
from ..search.segment import Segment
from .shards import Shard, ShardFile, open_shard, write_shard

SHARD_CODES = 1 << 20  # merging them takes about 500 MB
MOST_REMOVED = 0.25  # of a shard's images, from which it is rewritten without them
BUSY_GROWTH, FINAL_GROWTH = 32, 1.25  # while more images are coming, and after the last


def plan(shards: Sequence[Shard], busy: Set[Path], most: int, final: bool) -> Iterator[list[Shard]]:
    """Runs of adjacent shards, each to become one."""
    run: list[Shard] = []
    for shard in [*shards, None]:
        if shard is not None and shard.path not in busy and shard.stored_codes < most / 2:
            run.append(shard)
            if sum(member.stored_codes for member in run) >= most:
                yield run
                run = []
            continue
        tail = _worthwhile_tail(run, FINAL_GROWTH if final else BUSY_GROWTH)
        for alone in [*run[: len(run) - len(tail)], shard] if final else []:
            if alone and len(alone.removed) > MOST_REMOVED * alone.stored_images:
                yield [alone]
        if tail:
            yield tail
        run = []


def _worthwhile_tail(run: list[Shard], growth: float) -> list[Shard]:
    images = sum(shard.images for shard in run)
    for start, shard in enumerate(run):
        if images >= growth * shard.images:
            return run[start:]
        images -= shard.images
    return []


def merge(shards: Sequence[Shard], workers: int) -> Shard:
    """Write one shard with the images of several, less those removed."""
    images = (
        (int(file.serials[slot]), int(file.counts[slot]), [file.image_block(slot)])
        for file, slots in map(_opened, shards)  # one at a time: there may be thousands
        for slot in slots
    )
    with open_pool(workers) as pool:
        arranging = pool.submit(partial(_arranged, shards, workers))
        return write_shard(shards[0].path.parent, images, arranging.result)


def _opened(shard: Shard) -> tuple[ShardFile, Array]:
    file = open_shard(shard, keep=False)
    file.confirm(shard)
    return file, file.live_slots(shard.removed)


def _arranged(shards: Sequence[Shard], workers: int) -> tuple[Segment, Array]:
    *starts, total = np.cumsum([0, *(shard.sizes().sum() for shard in shards)])
    points = np.empty((total, CODE_POINTS, 2), np.int16)
    kinds, extents = np.empty(total, np.uint8), np.empty(total, np.float16)

    def gather(number: int) -> None:
        (file, slots), at = _opened(shards[number]), starts[number]
        stored_extents = file.extents()
        for slot in slots:
            part = slice(at, at := at + file.counts[slot])
            file.read_codes(slot, points[part], kinds[part])
            extents[part] = stored_extents[file.starts[slot] : file.starts[slot + 1]]

    for_each(gather, range(len(shards)), workers)
    return Segment.of_points(points, kinds, workers), extents
