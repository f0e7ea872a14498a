"""A class's model: the most relevant fragments of its training objects (equation 3)."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from ..base.arguments import Array
from ..kernels.neighbours import NeighbourIndex
from .boxes import areas
from .examples import Example, Label
from .fragments import BINS, inside
from .vectors import UnitVectors

MODEL_SHARE = 0.05  # the paper's
FEWEST_FRAGMENTS = 128  # 5% of a few boxes' fragments would not cover an outline
MOST_FRAGMENTS = 768  # more cost time and add nothing
SMALLEST_SIZE = 0.05  # relative to the box: smaller fragments recur, but in every object
BOX_MARGIN = 0.05  # people draw boxes a little too tight
NEGATIVE_RATIO = 4  # fragments from elsewhere per fragment of the class, which set T
MOST_COMPARED = 20_000  # fragments of a class's boxes; a sample of boxes keeps training linear
MOST_OBJECTS = 200
IMAGE_GROUPS = 32  # negatives are left out by groups of images, which bounds the table
FARTHEST = 2**0.5  # between two descriptors


@dataclass(frozen=True)
class ClassModel:
    """Fragments of one class's objects, each with its place in its object's box."""

    descriptors: Array  # (m, BINS)
    positions: Array  # (m, 3): the centroid, from 0 to 1 in the box; the log of relative size
    boxes: Array  # (m, 4): the box, from the centroid and in units of the fragment's size
    points: Array  # (m, POINTS, 2): from 0 to 1 in the box
    sources: Array  # (m,): the training image

    def __len__(self) -> int:
        return len(self.descriptors)

    @cached_property
    def vectors(self) -> UnitVectors:
        return UnitVectors(self.descriptors)

    def select(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    @classmethod
    def of_box(cls, example: Example, box: Array) -> Self:
        """All the fragments in one object's box."""
        fragments = example.contours.fragments
        rows, box = inside(fragments, box, BOX_MARGIN), box.astype(np.float32)
        centroids, log_sizes = np.hsplit(fragments.places[rows], [2])
        corner, sides = box[:2], box[2:] - box[:2]
        return cls(
            fragments.descriptors[rows],
            np.hstack([(centroids - corner) / sides, log_sizes - np.log(areas(box[None])) / 2]),
            (box - np.tile(centroids, 2)) / np.exp(log_sizes),
            (fragments.points[rows] - corner) / sides,
            np.full(len(centroids), example.source, np.int32),
        )

    def aspect(self) -> float:
        """The usual width of the objects over their height."""
        width, height = (self.boxes[:, 2:] - self.boxes[:, :2]).T
        return float(np.median(width / height))

    def usable(self) -> Array:
        return np.flatnonzero(self.positions[:, 2] >= np.log(SMALLEST_SIZE))


class Candidates:
    """A class's fragments and their nearest neighbours, from which any model of it follows.

    Parameters
    ----------
    objects
        The fragments in each of the class's boxes.
    negatives, negative_sources
        Descriptors from elsewhere, and their images.
    """

    def __init__(
        self, objects: Sequence[ClassModel], negatives: Array, negative_sources: Array, workers: int
    ) -> None:
        everything = ClassModel.concatenate(objects)
        self._size = int(np.clip(MODEL_SHARE * len(everything), FEWEST_FRAGMENTS, MOST_FRAGMENTS))
        self._fragments = everything.select(everything.usable())
        self._object_sources = np.array([found.sources[0] for found in objects])

        def nearest(index: NeighbourIndex) -> Array:
            found = index.nearest_per_label(self._fragments.descriptors, workers=workers)
            return found.distances.T.astype(np.float32, order="C")

        owners = np.repeat(np.arange(len(objects)), list(map(len, objects)))
        self._to_objects = nearest(NeighbourIndex(everything.descriptors, owners))
        self._to_objects[self._object_sources[:, None] == self._fragments.sources] = FARTHEST
        index = NeighbourIndex(negatives, negative_sources % IMAGE_GROUPS)
        self._to_negatives, self._groups = nearest(index), index.labels

    def relevance(self, unseen: int | None = None) -> Array:
        """In how many other images' objects each fragment has one nearer than T (equation 3).

        T is the distance to its nearest negative. A fraction breaks ties, by the best margin.
        """
        to_objects, to_negatives = self._to_objects, self._to_negatives
        if unseen is not None:
            to_objects = to_objects[self._object_sources != unseen]
            to_negatives = to_negatives[self._groups != unseen % IMAGE_GROUPS]
        limit = to_negatives.min(axis=0, initial=FARTHEST)
        margin = limit - to_objects.min(axis=0, initial=FARTHEST)
        return (to_objects < limit).sum(axis=0) + margin / (2 * FARTHEST)

    def model(self, unseen: int | None = None) -> ClassModel:
        """The most relevant fragments, best first, as if the image `unseen` had not been there."""
        order = np.argsort(-self.relevance(unseen), kind="stable")
        return self._fragments.select(order[self._fragments.sources[order] != unseen][: self._size])


def find_candidates(examples: Sequence[Example], label: Label, workers: int) -> Candidates | None:
    """None if the class's boxes hold no usable fragment."""
    boxes = [(example, box) for example in examples for box in example.boxes_of(label)]
    objects, total = [], 0
    for index in np.random.default_rng(0).permutation(len(boxes))[:MOST_OBJECTS]:
        if total < MOST_COMPARED and len((found := ClassModel.of_box(*boxes[index])).usable()):
            objects.append(found)
            total += len(found)
    if not objects:
        return None
    return Candidates(objects, *sample_background(examples, label, NEGATIVE_RATIO * total), workers)


def sample_background(
    examples: Sequence[Example], label: Label | None, count: int
) -> tuple[Array, Array]:
    """Up to `count` descriptors from outside a class's objects (or all), and their images."""
    rng = np.random.default_rng(0)
    sizes = np.array([len(example.background(label)) for example in examples])
    shares = rng.multivariate_hypergeometric(sizes, min(count, sizes.sum()))
    parts = [
        example.background(label)[rng.choice(size, share, replace=False)]
        for example, size, share in zip(examples, sizes, shares, strict=True)
        if share
    ]
    sources = np.repeat([example.source for example in examples], shares)
    return np.concatenate([np.empty((0, BINS), np.float32), *parts]), sources
