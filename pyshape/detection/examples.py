"""Training images: their boxes and labels checked, and their contours found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..base.arguments import Array
from .boxes import areas, box_array, intersections
from .contours import Contours, Scaling, Source

Label: TypeAlias = str | int

LEAST_INSIDE = 0.5  # of a box's area; with less, the box belongs to another image or format
THINNEST = 0.01  # pixels; a box this thin is empty


class Annotated(NamedTuple):
    """An image with its objects, in its own pixels."""

    source: Source
    boxes: Array
    labels: list[Label]
    ignored: Array  # boxes that hold neither examples nor background


@dataclass(frozen=True)
class Example:
    """An image's contours with its objects, at the working size."""

    contours: Contours
    boxes: Array
    labels: list[Label]
    ignored: Array
    source: int  # the image's number, which its mirror image shares

    def boxes_of(self, label: Label) -> Array:
        return self.boxes[[own == label for own in self.labels]]

    def background(self, label: Label | None = None) -> Array:
        """The descriptors of the fragments that are away from one class's objects, or from all."""
        fragments = self.contours.fragments
        taken = np.concatenate(
            [self.boxes if label is None else self.boxes_of(label), self.ignored]
        )
        specks = fragments.places[:, [0, 1, 0, 1]] + [0, 0, 1, 1]
        return fragments.descriptors[~intersections(specks, taken).any(axis=1)]


def annotated(source: Source, boxes: Any, labels: Any, ignored: Any) -> Annotated:
    """One image's annotations, checked as far as they can be without reading it."""
    where_boxes, where = (f"{source.name}: {name}[{source.number}]" for name in ("boxes", "labels"))
    boxes = box_array(where_boxes, boxes)
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise TypeError(f"{where} is {labels!r:.40}; expected a list with a label for each box")
    labels = [_label(where, label) for label in labels]
    if len(labels) != len(boxes):
        raise ValueError(f"{where} has {len(labels)} labels; expected {len(boxes)}, one per box")
    for box in boxes[(boxes[:, 2:] <= boxes[:, :2] + THINNEST).any(axis=1)]:
        raise ValueError(
            f"{source.name}: the box {_text(box)} is empty; expected x0, y0, x1, y1 in pixels"
        )
    if len(boxes) and boxes.max() <= 1:
        raise ValueError(f"{where_boxes} runs from 0 to 1; expected x0, y0, x1, y1 in pixels")
    ignored = box_array(f"ignored[{source.number}]", () if ignored is None else ignored)
    return Annotated(source, boxes, labels, ignored)


def _label(where: str, label: object) -> Label:
    if isinstance(label, str):
        return str(label)
    if isinstance(label, Integral) or (isinstance(label, Real) and float(label).is_integer()):
        return int(label)  # type: ignore[call-overload]
    raise TypeError(f"{where} holds {label!r:.40}; expected strings or integers")


def _text(box: Array) -> str:
    return ", ".join(f"{value:g}" for value in box)


def class_labels(images: Sequence[Annotated]) -> list[Label]:
    labels = {label for image in images for label in image.labels}
    if not labels:
        raise ValueError("no image has a box; expected at least one object to learn from")
    if len({type(label) for label in labels}) > 1:
        raise TypeError("labels holds both strings and integers; expected one kind")
    return sorted(labels)


def prepare(
    image: Annotated, scaling: Scaling, mirror: bool
) -> tuple[list[Example], Array, tuple[int, int]]:
    """An image's example (and its mirror image's), its clipped boxes, and its height and width."""
    levels, (height, width) = image.source.edge_levels(scaling)
    frame = np.array([width, height] * 2)
    clipped = image.boxes.clip(0, frame)
    with np.errstate(over="ignore"):
        outside = areas(clipped) < LEAST_INSIDE * areas(image.boxes)
    for box in image.boxes[outside]:
        raise ValueError(
            f"{image.source.name}: the box {_text(box)} lies mostly outside the image, "
            f"which has {width} x {height} pixels"
        )

    def example(levels: Array, boxes: Array, ignored: Array) -> Example:
        contours = Contours.from_levels(levels)
        boxes, ignored = boxes * contours.frame / frame, ignored * contours.frame / frame
        return Example(contours, boxes, image.labels, ignored, image.source.number)

    regions = clipped, image.ignored.clip(0, frame)
    examples = [example(levels, *regions)]
    if mirror:
        flipped = (boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [width, 0] * 2 for boxes in regions)
        examples.append(example(levels[:, ::-1], *flipped))
    return examples, clipped, (height, width)
