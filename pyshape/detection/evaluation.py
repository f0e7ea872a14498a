"""How good detections are: recall at a rate of false positives, and average precision."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..base.arguments import Array, positive_number
from ..base.files import PathLike
from ..base.plotting import finish_figure, new_figure, plain_text
from .annotations import Annotations
from .annotations.model import Box
from .boxes import overlaps
from .results import HasDetections, ScoredBoxes, scored_boxes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FALSE, TRUE, IGNORED = 0, 1, 2  # what a detection turns out to be
COCO_RECALLS = np.linspace(0, 1, 101)
PAIRS_AT_ONCE = 1 << 18  # of boxes whose overlaps are held in memory
PLOTTED_FPPI = 1.5  # as in the papers on the ETHZ Shape Classes
NAMED_CURVES = 10  # as many as there are colours


@dataclass(frozen=True, repr=False, eq=False)
class ClassEvaluation:
    """One class's results. Its curves have a point per detection, from the best score down.

    Attributes
    ----------
    objects : int
        The annotated objects. Without any, recall and AP are NaN.
    scores, recall, precision, fppi : (n,) arrays
        Each detection's score; and, down to it, the share of the objects that were found, the
        share of the detections that are right, and the false positives per image.
    """

    objects: int
    scores: Array
    recall: Array
    precision: Array
    fppi: Array

    @property
    def ap(self) -> float:
        """Average precision as COCO defines it: the mean at 101 recalls."""
        at = np.searchsorted(self.recall, COCO_RECALLS)
        return float(np.append(self._envelope(), 0)[at].mean()) if self.objects else np.nan

    @property
    def voc_ap(self) -> float:
        """Average precision as Pascal VOC defines it since 2010: the whole area."""
        return float(np.diff(self.recall, prepend=0) @ self._envelope()) if self.objects else np.nan

    def _envelope(self) -> Array:
        return np.maximum.accumulate(self.precision[::-1])[::-1]

    def recall_at(self, fppi: float) -> float:
        """The best recall of any score threshold with at most `fppi` false positives per image."""
        if not fppi >= 0:
            raise ValueError(f"fppi is {fppi}; expected a number from 0")
        last_of_tie = np.diff(self.scores, append=-np.inf) < 0
        allowed = self.recall[last_of_tie & (self.fppi <= fppi)]
        return float(allowed.max(initial=0)) if self.objects else np.nan

    def __repr__(self) -> str:
        return f"<ClassEvaluation: {self.objects} objects, AP {self.ap:.3f}>"


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """The results of `evaluate`. Means are over the classes that have objects.

    Attributes
    ----------
    classes : dict of str to ClassEvaluation
        Each class that was annotated or detected, in alphabetical order.
    images : int
    iou : float
    """

    classes: dict[str, ClassEvaluation]
    images: int
    iou: float

    @property
    def ap(self) -> float:
        """The mean average precision, as COCO defines it."""
        return _mean(result.ap for result in self.classes.values())

    @property
    def voc_ap(self) -> float:
        """The mean average precision, as Pascal VOC defines it."""
        return _mean(result.voc_ap for result in self.classes.values())

    def recall_at(self, fppi: float) -> float:
        """The mean recall, with `fppi` false positives per image allowed to each class."""
        return _mean(result.recall_at(fppi) for result in self.classes.values())

    def plot(self, path: PathLike | None = None) -> "Figure":
        """Draw recall against false positives per image, and precision against recall.

        Parameters
        ----------
        path : path, optional
            A file to save the figure in. Without it, the figure belongs to pyplot.
        """
        figure = new_figure(10, 4.2, path)
        left, right = figure.subplots(1, 2)
        shown = {label: result for label, result in self.classes.items() if result.objects}
        for result in shown.values():
            fppi = np.r_[0, result.fppi, result.fppi.max(initial=PLOTTED_FPPI)]
            recall = np.r_[0, result.recall, result.recall.max(initial=0)]
            left.plot(fppi, recall)
            right.step(recall, np.r_[result.precision.max(initial=0), result.precision, 0])
        left.set(xlabel="False positives per image", ylabel="Recall", xlim=(-0.01, PLOTTED_FPPI))
        right.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.01))
        for axes in (left, right):
            axes.set_ylim(0, 1.02)
            axes.grid(alpha=0.3)
        if 0 < len(shown) <= NAMED_CURVES:
            legend = left.legend(left.lines, ["-"] * len(shown), loc="lower right")
            for text, (label, result) in zip(legend.texts, shown.items(), strict=True):
                text.set_text(f"{plain_text(label)}: AP {result.ap:.3f}")
        figure.suptitle(f"Mean AP {self.ap:.3f} at IoU {self.iou:g}, on {self.images} images")
        return finish_figure(figure, path)

    def __repr__(self) -> str:
        return f"<Evaluation: {len(self.classes)} classes, {self.images} images, AP {self.ap:.3f}>"


def _mean(values: Iterable[float]) -> float:
    known = [value for value in values if not np.isnan(value)]
    return sum(known) / len(known) if known else np.nan


def evaluate(
    annotations: Annotations, detections: Iterable[HasDetections], iou: float = 0.5
) -> Evaluation:
    """Measure detections against annotations, matching them as COCO does.

    From the best score down, a detection takes the free object of its class that it overlaps most.
    If there is none it is false, unless it lies on a difficult object or a crowd.

    Parameters
    ----------
    annotations : Annotations
    detections : iterable
        One per image, with ``.boxes``, ``.scores`` and ``.labels``; or empty, if nothing was found.
        For whole curves, predict with ``fppi=None``.
    iou : float
        The least intersection over union of a match.

    Returns
    -------
    Evaluation
        With ``.ap``, ``.recall_at(fppi)``, ``.plot()``, and each class's curves in ``.classes``.
    """
    if not isinstance(annotations, Annotations):
        raise TypeError(f"annotations is {annotations!r:.40}; expected Annotations")
    if positive_number("iou", iou) > 1:
        raise ValueError(f"iou is {iou}; expected at most 1")
    found = [scored_boxes(f"detections[{i}]", item) for i, item in enumerate(detections)]
    if len(found) not in (0, len(annotations)):
        raise ValueError(
            f"detections has {len(found)} items; expected {len(annotations)}, one per image"
        )
    objects = Counter(label for labels in annotations.labels for label in labels)
    ranked: dict[str, list[tuple[float, int]]] = defaultdict(list)
    ids = annotations.image_ids  # equal scores go by id, as in COCO
    for index in sorted(range(len(found)), key=lambda i: (isinstance(ids[i], str), ids[i])):
        outcomes = _outcomes(found[index], annotations.objects(index), iou)
        for label, score, outcome in zip(
            found[index].labels, found[index].scores, outcomes, strict=True
        ):
            if outcome != IGNORED:
                ranked[label].append((score, outcome))
    classes = {
        label: _curves(np.reshape(ranked[label], (-1, 2)), objects[label], len(annotations))
        for label in sorted({*objects, *ranked})
    }
    return Evaluation(classes, len(annotations), iou)


def _outcomes(
    found: ScoredBoxes, objects: list[tuple[Box, str, bool, bool]], iou: float
) -> list[int]:
    """What each of one image's detections is."""
    outcomes = [FALSE] * len(found.labels)
    if not objects:
        return outcomes
    # Reversed, because COCO gives a tie to the last object.
    boxes, labels, ignored, crowd = map(np.array, zip(*reversed(objects), strict=True))
    free = np.ones(len(objects), bool)
    order, names = np.argsort(-found.scores, kind="stable"), np.array(found.labels, str)
    step = PAIRS_AT_ONCE // len(objects) + 1
    for rows in (order[start : start + step] for start in range(0, len(order), step)):
        shares = overlaps(found.boxes[rows], boxes, crowd)
        close = (shares >= min(iou, 1 - 1e-10)) & (names[rows, None] == labels)
        merits = np.where(close, shares + ~ignored, 0)  # any counted object beats an ignored one
        for row in np.flatnonzero(close.any(axis=1)):
            best = (merits[row] * free).argmax()
            if close[row, best] and free[best]:
                outcomes[rows[row]] = IGNORED if ignored[best] else TRUE
                free[best] = ignored[best]
    return outcomes


def _curves(ranked: Array, objects: int, images: int) -> ClassEvaluation:
    scores, outcomes = ranked[np.argsort(-ranked[:, 0], kind="stable")].T
    right, count = np.cumsum(outcomes == TRUE), np.arange(1, len(scores) + 1)
    recall = right / (objects or np.nan)
    return ClassEvaluation(objects, scores, recall, right / count, (count - right) / images)
