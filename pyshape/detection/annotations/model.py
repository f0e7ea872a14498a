"""What every form of annotation is read into."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ...base.arguments import Array
from ...base.limits import MAX_BOXES_PER_IMAGE
from ..boxes import box_array

Box = tuple[float, float, float, float]


class Ignored(NamedTuple):
    """A difficult object or a crowd: finding it is neither right nor wrong, nor is missing it."""

    box: Box
    label: str
    crowd: bool


@dataclass
class Photo:
    """One image's annotations, while they are being read."""

    image: Path
    boxes: list[Box] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    ignored: list[Ignored] = field(default_factory=list)

    def add(self, box: Box, label: str, difficult: bool = False, crowd: bool = False) -> None:
        check_box(box)
        if len(self.boxes) + len(self.ignored) >= MAX_BOXES_PER_IMAGE:
            raise ValueError(f"an image has more boxes than the limit of {MAX_BOXES_PER_IMAGE:,}")
        if difficult or crowd:
            self.ignored.append(Ignored(box, label, crowd))
        else:
            self.boxes.append(box)
            self.labels.append(label)


def check_box(box: Sequence[float]) -> None:
    x0, y0, x1, y1 = box
    if x1 < x0 or y1 < y0:
        raise ValueError(f"the box is empty: its width is {x1 - x0:g} and its height {y1 - y0:g}")


def box_around(polygon: Sequence[float]) -> Box:
    """The box of a polygon that is given as x, y, x, y and so on."""
    return min(polygon[::2]), min(polygon[1::2]), max(polygon[::2]), max(polygon[1::2])


def label_text(value: object) -> str:
    """A class name in one spelling, since systems encode accents and spaces differently."""
    text = str(value) if isinstance(value, str | int | np.integer) else ""
    text = " ".join(text.strip("\0").split())
    if not text:
        raise ValueError(f"the label is {value!r:.40}; expected a class name")
    return unicodedata.normalize("NFC", text)


@dataclass(repr=False, eq=False)
class Annotations:
    """Photos with their boxes, ready for ``detector.fit(a.images, a.boxes, a.labels)``.

    Attributes
    ----------
    images : list of Path
        The photos, object-free ones included.
    boxes : list of (n, 4) arrays
        Each photo's x0, y0, x1, y1, in the upright image, with (0, 0) at its outer corner.
    labels : list of lists of str
        The class of each box.
    ignored : list of lists of (box, label, crowd)
        Each photo's difficult objects and crowds, which are not among `boxes`.
    image_ids : list
        Each photo's id: a COCO file's own, or else counted from 1.
    class_ids : dict
        Each class name's id, likewise.
    split : str or None
        The part of the data set that was read, if it is divided.
    sources : list of Path
        The annotation files that were read.
    """

    images: list[Path]
    boxes: list[Array]
    labels: list[list[str]]
    ignored: list[list[Ignored]] = field(default_factory=list)
    image_ids: list[int | str] = field(default_factory=list)
    class_ids: dict[str, int | str] = field(default_factory=dict)
    split: str | None = None
    sources: list[Path] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.images = [Path(image) for image in self.images]
        self.boxes = [box_array(f"boxes[{i}]", boxes) for i, boxes in enumerate(self.boxes)]
        self.labels = [[label_text(label) for label in labels] for labels in self.labels]
        self.ignored = self.ignored or [[] for _ in self.images]
        self.image_ids = self.image_ids or list(range(1, len(self) + 1))
        for name in ("boxes", "labels", "ignored", "image_ids"):
            if (count := len(getattr(self, name))) != len(self):
                raise ValueError(f"{name} has {count} items; expected {len(self)}, one per image")
        for image, boxes, labels in zip(self.images, self.boxes, self.labels, strict=True):
            if len(boxes) != len(labels):
                raise ValueError(f"{image} has {len(boxes)} boxes and {len(labels)} labels")
        if not self.class_ids:
            names = {label for labels in self.labels for label in labels}
            names |= {region.label for regions in self.ignored for region in regions}
            self.class_ids = {name: id for id, name in enumerate(sorted(names), 1)}

    @classmethod
    def from_photos(
        cls, photos: Sequence[Photo], sources: Iterable[Path], split: str | None
    ) -> Self:
        """Gather what a reader found."""
        return cls(
            [photo.image for photo in photos],
            [np.reshape(photo.boxes, (-1, 4)) for photo in photos],
            [photo.labels for photo in photos],
            [photo.ignored for photo in photos],
            split=split,
            sources=list(sources),
        )

    @property
    def files(self) -> list[Path]:
        """The photos and annotation files, which no output may replace."""
        return self.images + self.sources

    def objects(self, index: int) -> list[tuple[Box, str, bool, bool]]:
        """All of one photo's boxes, each with its label and whether it is ignored and a crowd."""
        counted = zip(self.boxes[index].tolist(), self.labels[index], strict=True)
        return [(box, label, False, False) for box, label in counted] + [
            (box, label, True, crowd) for box, label, crowd in self.ignored[index]
        ]

    def select(self, indices: Iterable[int]) -> Self:
        """The annotations of some of the photos, with their ids kept."""
        chosen = list(indices)
        return type(self)(
            [self.images[i] for i in chosen],
            [self.boxes[i] for i in chosen],
            [self.labels[i] for i in chosen],
            [self.ignored[i] for i in chosen],
            [self.image_ids[i] for i in chosen],
            self.class_ids,
            self.split,
            self.sources,
        )

    def __len__(self) -> int:
        return len(self.images)

    def __repr__(self) -> str:
        split = f", split {self.split!r}" if self.split else ""
        boxes, classes = sum(map(len, self.boxes)), len(self.class_ids)
        return f"<Annotations: {len(self)} images, {boxes} boxes, {classes} classes{split}>"
