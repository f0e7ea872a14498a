"""Find queries in scenes."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import call
from pathlib import Path
from typing import Any

import numpy as np

from ..base.arguments import Array
from ..base.curves import Curves
from ..base.files import files_under, find_images, is_image_name
from ..base.images import ImageLike, is_image_shape
from ..base.parallel import parallel_map, worker_count
from .coding.frames import Coding
from .instances.options import Demands
from .instances.seeds import propose_seeds
from .instances.verification import Verifier
from .query import Query, QueryLike, prepare_query
from .result import MatchResult, why_none
from .scene import Scene, prepare_scene, read_with_source

SEEDED_SHARE = 0.25  # of a large scene's codes, whose seeds are tried in any case

Range = tuple[float, float]
Label = str | int


def match(
    query: QueryLike,
    scene: ImageLike,
    invariance: str = "affine",
    eps: float = 0.01,
    *,
    model: str | None = None,
    mirror: bool = False,
    scale: Range | None = None,
    angle: Range | None = None,
    frames: str = "arcs",
    workers: int = 1,
) -> MatchResult:
    """Find every occurrence of a shape in an image.

    Parameters
    ----------
    query : path, Pillow image, array, Region or Curves
        An image of the shape, which may be transparent around it; part of an image; or its
        outlines, also as the path of an SVG or x,y CSV file.
    scene : path, Pillow image or array
    invariance : {"affine", "similarity"}
        Of the codes. "similarity" finds only views from straight ahead.
    eps : float
        The number of false instances that may be expected.
    model : {"rigid", "similarity", "affine", "projective"}, optional
        The kind of transform to fit. By default, the simplest that the evidence supports.
    mirror : bool
        Also find mirror images.
    scale, angle : (least, most), optional
        Find only instances within these ranges. Angles are degrees, clockwise as images are shown.
    frames : {"arcs", "tangents"}
        The codes that propose poses, as in `encode`. The paper's "tangents" find fewer shapes.
    workers : int
        Threads; -1 for all cores. Two prepare query and scene at once.

    Returns
    -------
    MatchResult

    Examples
    --------
    >>> photo = skimage.data.camera()
    >>> match(photo[60:260, 150:350], photo).instances[0].transform[:2, 2].round()
    array([150.,  60.])
    """
    coding, demands = Coding(invariance, frames), Demands(eps, model, mirror, scale, angle)
    jobs: list[Callable[[], Any]] = [
        partial(prepare_query, query, coding, mirror),
        partial(_prepare, (0, scene), coding, "scene"),
    ]
    prepared, searched = parallel_map(call, jobs, workers)
    return _match_pair((label_of(query, 0), prepared), searched, demands)


def match_many(
    queries: QueryLike | Iterable[QueryLike],
    scenes: ImageLike | Iterable[ImageLike],
    invariance: str = "affine",
    eps: float = 0.01,
    *,
    model: str | None = None,
    mirror: bool = False,
    scale: Range | None = None,
    angle: Range | None = None,
    frames: str = "arcs",
    workers: int = 1,
    on_error: Callable[[Exception], object] | None = None,
) -> Iterator[MatchResult]:
    """Match each query with each scene, preparing every image once.

    Each pair gives what `match` gives, so `eps` holds for each pair. All queries are held in
    memory, about 2 MB for a logo; scenes are read as they are needed.

    Parameters
    ----------
    queries, scenes : one or an iterable of what `match` takes
        A folder stands for the images under it.
    invariance, eps, model, mirror, scale, angle, frames
        As in `match`.
    workers : int
        Threads; -1 for all cores.
    on_error : callable, optional
        Called with the error of a query or scene that cannot be read, which is then skipped. By
        default the error is raised.

    Yields
    ------
    MatchResult
        For the first scene and each query in turn, then for the next scene.
    """
    coding, demands = Coding(invariance, frames), Demands(eps, model, mirror, scale, angle)
    report = _raise if on_error is None else on_error
    prepared = _prepare_queries(queries, coding, mirror, worker_count(workers), report)

    def prepare(numbered: tuple[int, ImageLike]) -> _Searched | Exception:
        try:
            return _prepare(numbered, coding, f"scenes[{numbered[0]}]")
        except (OSError, ValueError) as error:
            return error

    def match_pair(pair: tuple[tuple[Label, Query], _Searched | Exception]) -> Any:
        return pair[1] if isinstance(pair[1], Exception) else _match_pair(pair[0], pair[1], demands)

    def results() -> Iterator[MatchResult]:
        # An error travels with the pairs, so that all results before it are delivered first.
        pairs = (
            (query, scene)
            for scene in parallel_map(prepare, enumerate(one_or_many(scenes)), workers)
            for query in (prepared[:1] if isinstance(scene, Exception) else prepared)
        )
        for outcome in parallel_map(match_pair, pairs, workers):
            if isinstance(outcome, MatchResult):
                yield outcome
            else:
                report(outcome)

    return results() if prepared else iter(())


def _raise(error: Exception) -> None:
    raise error


def _prepare_queries(
    queries: Any, coding: Coding, mirror: bool, workers: int, report: Callable[[Exception], object]
) -> list[tuple[Label, Query]]:
    def prepare(numbered: tuple[int, QueryLike]) -> tuple[Label, Query] | Exception:
        place, query = numbered
        try:
            return label_of(query, place), prepare_query(query, coding, mirror, f"queries[{place}]")
        except (OSError, ValueError) as error:
            return error

    prepared = []
    for outcome in parallel_map(prepare, enumerate(one_or_many(queries, outlines=True)), workers):
        if isinstance(outcome, Exception):
            report(outcome)
        else:
            prepared.append(outcome)
    return prepared


def one_or_many(images: Any, outlines: bool = False) -> Iterator[Any]:
    """The images or queries in an argument that may be one, a folder, or an iterable of those."""
    is_array = isinstance(images, np.ndarray) and (images.ndim < 2 or is_image_shape(images.shape))
    is_one = is_array or isinstance(images, str | Curves) or not isinstance(images, Iterable)
    for image in [images] if is_one else images:
        if not (isinstance(image, str | os.PathLike) and os.path.isdir(image)):
            yield image
        else:
            yield from (outlines and files_under(image, _is_query_name)) or find_images(image)


def _is_query_name(name: str) -> bool:
    return is_image_name(name) or name.lower().endswith(".svg")


def label_of(image: object, place: int) -> Label:
    image = getattr(image, "image", image)  # of a Region
    return os.fspath(image) if isinstance(image, str | os.PathLike) else place


@dataclass(frozen=True)
class _Searched:
    label: Label
    scene: Scene
    source: Path | Array
    coding: Coding


def _prepare(numbered: tuple[int, ImageLike], coding: Coding, name: str) -> _Searched:
    place, image = numbered
    pixels, source = read_with_source(image, name)
    return _Searched(label_of(image, place), prepare_scene(pixels, coding), source, coding)


def _match_pair(
    labelled: tuple[Label, Query], searched: _Searched, demands: Demands
) -> MatchResult:
    (label, query), scene = labelled, searched.scene
    instances, best_log10_nfa = [], math.inf
    if len(query.codes) and len(query.points) and len(scene.codes):
        verifier = Verifier(query, scene.edges, scene.shape, len(scene.codes), demands)
        seeds = propose_seeds(query, scene, demands)
        verifier.try_all(seeds, at_least=int(SEEDED_SHARE * len(scene.codes)))
        instances, best_log10_nfa = verifier.instances, verifier.best_log10_nfa
    reason = None if instances else why_none(query, "the scene", len(scene.codes), best_log10_nfa)
    if len(query.codes) and not scene.boundary_count:
        reason = "the scene has no boundaries"
    settings = searched.coding.invariance, demands.mirror
    return MatchResult(
        instances, reason, label, query, demands.eps, searched.label, searched.source, *settings
    )
