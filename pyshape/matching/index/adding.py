"""Adding images: each is encoded into a shard of its own by one task, and merged later."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ...base.arguments import Array
from ...base.images import read_image
from ...base.parallel import Pool
from ..codes import Codes
from ..coding.frames import Coding
from ..matcher import one_or_many
from ..scene import prepare_scene
from ..search.segment import Segment
from .shards import Shard, StoredImage, write_shard
from .writing import Writer


@dataclass
class AddReport:
    """What `ShapeIndex.add` did.

    Attributes
    ----------
    added, replaced, unchanged : int
        Numbers of images.
    failed : dict
        The path or id of each image that could not be read, and why.
    """

    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    failed: dict[Path | str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Job:
    """An image on its way. The worker drops `source`, and fills in the last three."""

    name: Path | str
    source: Path | Array | None
    serial: int
    stamp: str | None = None
    digest: str | None = None  # at first, of the image that the index has under this name
    shard: Shard | None = None
    error: Exception | None = None


def named_images(images: Any, ids: Iterable[str] | str | None) -> Iterator[tuple[Path | str, Any]]:
    """Each image with its name: its id or else its absolute path."""
    if isinstance(images, Mapping):
        images, ids = images.values(), images.keys()
    names = None if ids is None else iter([ids] if isinstance(ids, str) else ids)
    seen = set()
    for image in one_or_many(images):
        name: Path | str | None
        if names is not None:
            name = next(names, None)
            if not isinstance(name, str) or not name:
                raise TypeError(f"ids holds {name!r}; expected a non-empty str for each image")
            if name in seen:
                raise ValueError(f"ids holds {name!r} twice; expected one for each image")
        elif isinstance(image, str | os.PathLike):
            name = Path(os.path.abspath(image))
        else:
            raise TypeError(f"images holds a {type(image).__name__}; expected paths, or ids= too")
        if str(name) not in seen:
            seen.add(str(name))
            yield name, image
    if names is not None and next(names, None) is not None:
        raise ValueError(f"ids has more entries than the {len(seen)} images")


def add_images(
    writer: Writer,
    images: Iterable[tuple[Path | str, Any]],
    pool: Pool,
    shard_codes: int,
    on_image: Callable[[Path | str, Exception | None], object],
) -> AddReport:
    report, serials = AddReport(), count(writer.shards[-1].last + 1 if writer.shards else 0)

    more_to_come = True

    def jobs() -> Iterator[_Job]:
        nonlocal more_to_come
        for name, image in images:
            _, stamp, digest = writer.known(name) or (None, None, None)
            job = _job(_Job(name, None, next(serials), digest=digest), image)
            if job.stamp is None or job.stamp != stamp:
                yield job
            else:
                report.unchanged += 1
                on_image(name, None)
        more_to_come = False

    # A thread would idle while its file is synced, so the writer does that. For a worker on another
    # machine it cannot.
    sync = pool.is_borrowed
    for job in pool.map(partial(_encode, writer.folder, writer.coding, sync), jobs()):
        if job.shard and not sync:
            writer.sync_at_commit(job.shard.path)
        _record(writer, job, report)
        writer.keep_up(pool, shard_codes, more_to_come)
        on_image(job.name, job.error)
    writer.finish(pool, shard_codes)
    return report


def _job(job: _Job, image: Any) -> _Job:
    if not isinstance(image, str | os.PathLike):
        try:  # a copy, since a video reader may use its buffer again
            return replace(job, source=np.array(read_image(image, str(job.name))))
        except (OSError, ValueError) as error:
            return replace(job, error=error)
    path, stamp = Path(os.path.abspath(image)), None
    if os.path.isfile(path):  # before it is read, so that a later change is not missed
        status = path.stat()
        stamp = f"{status.st_size} {status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"
    return replace(job, source=path, stamp=stamp)


def _encode(folder: Path, coding: Coding, sync: bool, job: _Job) -> _Job:
    source, job = job.source, replace(job, source=None)
    if source is None:
        return job
    try:
        pixels = read_image(source)
    except (OSError, ValueError) as error:
        return replace(job, error=error)
    if (digest := digest_of(pixels)) == job.digest:
        return job
    scene = prepare_scene(pixels, coding)
    block = StoredImage(job.name, digest, scene.shape, scene.edges, scene.codes.frames).block()
    images = [(job.serial, len(scene.codes), block)]
    shard = write_shard(folder, images, partial(_arranged, scene.codes), sync)
    return replace(job, digest=digest, shard=shard)


def _arranged(codes: Codes) -> tuple[Segment, Array]:
    return Segment.build(codes), np.sqrt(abs(codes.areas())).astype(np.float16)


def digest_of(pixels: Array) -> str:
    digest = hashlib.sha256(f"{pixels.dtype.str}{pixels.shape}".encode())
    digest.update(pixels.data)
    return digest.hexdigest()


def _record(writer: Writer, job: _Job, report: AddReport) -> None:
    known = writer.known(job.name)
    if job.error is not None:
        report.failed[job.name] = str(job.error)
    elif job.shard is None and known:
        writer.restamp(known[0], job.stamp)
        report.unchanged += 1
    elif job.shard and job.digest:
        if known:
            writer.remove(known[0])
        writer.insert(job.shard, job.name, job.stamp, job.digest)
        report.replaced += bool(known)
        report.added += not known
