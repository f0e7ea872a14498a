"""Training: contours, then models, then a trial on each image by models that never saw it."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..base.arguments import Array
from ..base.parallel import parallel_map
from .boxes import areas, overlaps
from .calibration import TAIL, Calibration
from .contours import Scaling, Source
from .examples import Annotated, Example, Label, class_labels, prepare
from .finding import Learnt, LearntClass, searches
from .grids import EdgeGrids, learn_regression
from .hypotheses import Rivals, distinct
from .models import ClassModel, find_candidates, sample_background
from .rescoring import Samples, learn_rescorer
from .synthetic import synthetic_scenes

# Called as tqdm is, with the items, a description and their number; yields the items.
Progress: TypeAlias = Callable[[Iterable[Any], str, int], Iterable[Any]]

BACKGROUND_FRAGMENTS = 1024  # more do not choose better triggers
LEAST_BACKGROUND = 3000  # fragments; tight crops have fewer, and get generated clutter as well
CLUTTER_SCENES = 12
MOST_TRIALS = 500  # images: enough to measure a rate of 0.02, in bounded memory
RIGHT = 0.5  # the overlap with an object from which a detection is right
SURELY_RIGHT = 0.65  # the classifier learns only from clear cases
SURELY_WRONG = 0.4


class Trial(NamedTuple):
    """One class's hypotheses in one training image, or in all."""

    boxes: Array
    scores: Array
    overlaps: Array  # with the best object; RIGHT on an ignored region, which is neither case
    grids: Array
    sources: Array


def train(
    images: Sequence[Annotated], rescore: bool, mirror: bool, workers: int, progress: Progress
) -> Learnt:
    labels = class_labels(images)
    examples, scaling = _examples(images, mirror, workers, progress)
    if min(sum(len(e.background(label)) for e in examples) for label in labels) < LEAST_BACKGROUND:
        examples += _clutter(len(images), workers)
    candidates = [
        find_candidates(examples, label, workers) or _refuse(images, label)
        for label in progress(labels, "Choosing fragments", len(labels))
    ]
    regressions = [learn_regression(examples, label) if rescore else None for label in labels]
    background, sources = sample_background(examples, None, BACKGROUND_FRAGMENTS)

    def try_on(example: Example) -> list[Trial]:
        unseen = [one.model(unseen=example.source) for one in candidates]
        rivals = Rivals(unseen, background[sources != example.source])
        return _try(example, labels, rivals, regressions)

    tried = [examples[i] for i in np.random.default_rng(0).permutation(len(examples))[:MOST_TRIALS]]
    trials = list(progress(parallel_map(try_on, tried, workers), "Trying the models", len(tried)))
    real = [example.source < len(images) for example in tried]

    def finish(index: int) -> LearntClass:
        own = [trial[index] for trial in trials]
        label = labels[index]
        return _finish(
            examples, label, candidates[index].model(), regressions[index], own, real
        ) or _refuse(images, label)

    classes = parallel_map(finish, range(len(labels)), workers)
    return Learnt(list(progress(classes, "Calibrating", len(labels))), background, scaling)


def _examples(
    images: Sequence[Annotated], mirror: bool, workers: int, progress: Progress
) -> tuple[list[Example], Scaling]:
    """Only reading the images tells their scaling, so an unusual one takes a second pass."""

    def prepare_all(scaling: Scaling, description: str) -> tuple[list[Example], Scaling]:
        results = parallel_map(partial(prepare, scaling=scaling, mirror=mirror), images, workers)
        examples, boxes, shapes = zip(*progress(results, description, len(images)), strict=True)
        sides = np.repeat(np.max(shapes, axis=1), [len(own) for own in boxes])
        suitable = Scaling.for_objects(np.sqrt(areas(np.concatenate(boxes))), sides)
        return [example for own in examples for example in own], suitable

    examples, scaling = prepare_all(Scaling(), "Finding contours")
    if scaling == Scaling():
        return examples, scaling
    examples.clear()
    return prepare_all(scaling, "Finding finer contours")


def _clutter(first_number: int, workers: int) -> list[Example]:
    def example(numbered: tuple[int, Array]) -> Example:
        number, image = numbered
        empty = Annotated(Source(image, None, number), np.empty((0, 4)), [], np.empty((0, 4)))
        return prepare(empty, Scaling(), mirror=False)[0][0]

    scenes = synthetic_scenes(CLUTTER_SCENES, objects=0, size=(400, 500)).images
    return list(parallel_map(example, enumerate(scenes, first_number), workers))


def _refuse(images: Sequence[Annotated], label: Label) -> Any:
    names = [image.source.name for image in images if label in image.labels]
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    raise ValueError(
        f"the class {label!r} has no usable fragment: its boxes in {', '.join(names[:3])}{more} "
        "are too small or hold no contours"
    )


def _try(
    example: Example,
    labels: Sequence[Label],
    rivals: Rivals,
    regressions: Sequence[Array | None],
) -> list[Trial]:
    grids, trials = EdgeGrids(example.contours), []
    all_searches = searches(rivals, example.contours)
    for label, search, regression in zip(labels, all_searches, regressions, strict=True):
        objects = example.boxes_of(label)
        boxes, scores, _, _ = search.verify(search.count_for(len(objects)), grids, regression)
        shown = boxes.clip(0, example.contours.frame)
        best = overlaps(shown, objects).max(axis=1, initial=0)
        excused = (overlaps(shown, example.ignored, crowd=True) >= RIGHT).any(axis=1)
        described = grids.describe(boxes[:0] if regression is None else boxes)
        sources = np.full(len(boxes), example.source)
        trials.append(Trial(boxes, scores, np.maximum(best, excused * RIGHT), described, sources))
    return trials


def _finish(
    examples: Sequence[Example],
    label: Label,
    model: ClassModel,
    regression: Array | None,
    trials: Sequence[Trial],
    real: Sequence[bool],
) -> LearntClass | None:
    """Learn the rescoring and the calibration; None if the model proposed nothing to learn from."""
    every = Trial(*map(np.concatenate, zip(*trials, strict=True)))
    rescorer, raw, negative = None, every.scores, every.overlaps < SURELY_WRONG
    if not negative.any():
        return None
    if regression is not None:
        tried = Samples(every.grids, every.sources)
        rescorer, bonus = learn_rescorer(_positives(examples, label, every), tried, raw, negative)
        raw = raw + bonus
    each_raw = np.split(raw, np.cumsum([len(trial.boxes) for trial in trials])[:-1])
    false = [_false_scores(trial, own) for trial, own in zip(trials, each_raw, strict=True)]
    # Generated clutter says little about the user's images, so it counts only as a last resort.
    users = [scores for scores, is_real in zip(false, real, strict=True) if is_real]
    false = users if sum(map(len, users)) > TAIL else false
    pooled = np.concatenate(false) if any(map(len, false)) else raw[negative]
    calibration = Calibration.from_false_scores(pooled, len(false))
    return LearntClass(label, model, regression, rescorer, calibration)


def _positives(examples: Sequence[Example], label: Label, trial: Trial) -> Samples:
    """The objects' own boxes, and the hypotheses that all but coincide with them."""
    right = trial.overlaps >= SURELY_RIGHT
    grids, sources = [trial.grids[right]], [trial.sources[right]]
    for example in examples:
        if label in example.labels:
            grids.append(EdgeGrids(example.contours).describe(example.boxes_of(label)))
            sources.append(np.full(len(grids[-1]), example.source))
    return Samples(np.concatenate(grids), np.concatenate(sources))


def _false_scores(trial: Trial, raw: Array) -> Array:
    kept = distinct(trial.boxes, raw)
    return raw[kept[trial.overlaps[kept] < RIGHT]]
