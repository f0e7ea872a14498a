"""The detector's public face."""

import math
import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..base.arguments import positive_number, true_or_false
from ..base.curves import Curves
from ..base.files import PathLike, absolute_if_path
from ..base.images import ImageLike, is_image_shape
from ..base.parallel import parallel_map, worker_count
from ..base.plotting import draw_boxes, draw_curves, finish_figure, new_figure, plain_text
from .annotations import Annotations
from .contours import Source
from .detections import Detections
from .evaluation import evaluate
from .examples import Label, annotated
from .finding import Learnt, detect, detect_or_explain
from .storage import read_model, write_model
from .training import Progress, train

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PANELS_ACROSS = 5
PANEL_INCHES = 2.6


class FragmentDetector(BaseEstimator):
    """Finds objects of the classes that it was shown, by the fragments of their contours.

    The method is Terzić, Mohammed and du Buf's "Shape Detection with Nearest Neighbour Contour
    Fragments". Objects may differ in size, colour and texture, but not much in rotation.

    Parameters
    ----------
    rescore : bool
        Correct and rescore each box with a learnt model of its edges. False is the paper's method.
    mirror : bool
        Also find objects that face the other way, by learning from mirrored images too.
    workers : int
        Threads, or -1 for all cores. Results do not depend on it.

    Attributes
    ----------
    classes_ : array
        The labels seen by `fit`, sorted.

    Examples
    --------
    >>> from pyshape import synthetic_scenes
    >>> detector = FragmentDetector().fit(*synthetic_scenes(16))
    >>> [found] = detector.predict(synthetic_scenes(1, seed=1).images, fppi=0.01)
    >>> sorted(found.labels.tolist())
    ['fish', 'mug']
    """

    def __init__(self, rescore: bool = True, *, mirror: bool = False, workers: int = 1) -> None:
        self.rescore = rescore
        self.mirror = mirror
        self.workers = workers

    def fit(
        self,
        images: Iterable[ImageLike],
        boxes: Iterable[ArrayLike],
        labels: Iterable[Iterable[Label]],
        edges: Iterable[ImageLike] | None = None,
        *,
        ignored: Iterable[ArrayLike] | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Learn each class from boxed images.

        Parameters
        ----------
        images : paths, Pillow images or arrays
            Of any size. Every object of the classes must be boxed; images without any are welcome.
        boxes : (n, 4) arrays
            Per image, x0, y0, x1, y1 in pixels; n may be 0. A box that overhangs is clipped.
        labels : lists of str or of int
            Per image, the class of each box.
        edges : paths, Pillow images or arrays, optional
            Per image, an edge map of its size to use instead of `edge_map`'s, as for `link_edges`.
        ignored : (n, 4) arrays, optional
            Per image, regions such as crowds, which are neither objects nor background.
        progress : callable, optional
            Such as ``tqdm.tqdm``: called for each stage with its items, name and length.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            Naming the image, if a box is empty or mostly outside it, or a class has no contours.
        OSError
            If an image is missing.
        """
        true_or_false("rescore", self.rescore)
        true_or_false("mirror", self.mirror)
        workers = worker_count(self.workers)
        rows = _per_image(images, edges=edges, boxes=boxes, labels=labels, ignored=ignored)
        items = [
            annotated(Source(row[0], row[1], number), *row[2:]) for number, row in enumerate(rows)
        ]
        learnt = train(items, self.rescore, self.mirror, workers, progress or _quietly)
        return self._adopt(learnt, self.mirror)

    def _adopt(self, learnt: Learnt, mirrored: bool) -> Self:
        self._learnt, self._mirrored = learnt, bool(mirrored)
        self.classes_ = np.array([one.label for one in learnt.classes])
        return self

    def predict(
        self,
        images: Iterable[ImageLike],
        edges: Iterable[ImageLike] | None = None,
        fppi: float | None = 0.3,
        *,
        progress: Progress | None = None,
        executor: Any = None,
    ) -> list[Detections]:
        """Find the objects in each image.

        Parameters
        ----------
        images : paths, Pillow images or arrays
        edges : paths, Pillow images or arrays, optional
            Per image, an edge map, best of the kind that `fit` was given.
        fppi : float or None
            The false positives per image to put up with, for each class, in images like the
            training ones. None keeps every hypothesis, as evaluation needs.
        progress : callable, optional
            As for `fit`.
        executor : concurrent.futures.Executor or Dask client, optional
            Does the work in place of `workers` threads. Its workers must see the same paths.

        Returns
        -------
        list of Detections
            One per image.
        """
        images = list(_iterate("images", images))
        results = self.predict_iter(images, edges, fppi, executor=executor)
        return list((progress or _quietly)(results, "Detecting", len(images)))

    def predict_iter(
        self,
        images: Iterable[ImageLike],
        edges: Iterable[ImageLike] | None = None,
        fppi: float | None = 0.3,
        *,
        yield_errors: bool = False,
        executor: Any = None,
    ) -> Iterator[Any]:
        """As `predict`, but yield each `Detections` in turn, holding only a few images at a time.

        With `yield_errors`, an image that cannot be read yields its exception, and the rest go on.
        """
        check_is_fitted(self)
        least_score = -math.inf if fppi is None else -math.log10(positive_number("fppi", fppi))
        rows: Iterable[Any] = _per_image(images, edges=edges)
        if executor is not None:
            rows = (map(absolute_if_path, row) for row in rows)
        sources = (Source(image, edge_map, number) for number, (image, edge_map) in enumerate(rows))
        task = partial(detect_or_explain if yield_errors else detect, self._learnt, least_score)
        return parallel_map(task, sources, self.workers, executor)

    def score(
        self,
        images: Iterable[ImageLike],
        boxes: Iterable[ArrayLike],
        labels: Iterable[Iterable[Label]],
        edges: Iterable[ImageLike] | None = None,
    ) -> float:
        """Return the mean average precision at an overlap of 0.5, on images boxed as for `fit`."""
        found = self.predict(images, edges, fppi=None)
        names: Any = [f"images[{number}]" for number in range(len(found))]
        columns: Any = list(boxes), list(labels)
        return evaluate(Annotations(names, *columns), found).ap

    def save(self, path: PathLike) -> None:
        """Write the fitted detector to one file, which is replaced only once it is complete."""
        check_is_fitted(self)
        write_model(path, self._learnt, self._mirrored)

    @classmethod
    def load(cls, path: PathLike, *, workers: int = 1) -> Self:
        """Read a detector that `save` wrote. The file holds only data, so none of it can run.

        Raises
        ------
        ValueError
            If the file is damaged, is no model, or has a newer format.
        """
        learnt, mirror = read_model(path)
        rescore = learnt.classes[0].rescorer is not None
        return cls(rescore, mirror=mirror, workers=workers)._adopt(learnt, mirror)

    def model_fragments(self, label: Label) -> Curves:
        """Return a class's model, most relevant fragment first, in a box of height 1."""
        check_is_fitted(self)
        for one in self._learnt.classes:
            if one.label == label:
                return Curves.from_list(one.model.points * [one.model.aspect(), 1])
        raise ValueError(f"label is {label!r:.40}; expected one of {self.classes_.tolist()}")

    def plot(self, path: PathLike | None = None) -> "Figure":
        """Draw each class's model: its fragments, at their places in the objects' boxes.

        Parameters
        ----------
        path : path, optional
            A PNG, JPEG, SVG or PDF file to write. Without one, the figure belongs to pyplot.

        Returns
        -------
        matplotlib.figure.Figure
        """
        check_is_fitted(self)
        columns = min(len(self.classes_), PANELS_ACROSS)
        rows = math.ceil(len(self.classes_) / columns)
        figure = new_figure(columns * PANEL_INCHES, rows * PANEL_INCHES, path)
        for index, one in enumerate(self._learnt.classes, 1):
            axes = figure.add_subplot(rows, columns, index)
            draw_boxes(axes, np.add([0, 0, one.model.aspect(), 1], 0.5), color="0.85")
            draw_curves(axes, self.model_fragments(one.label), colors="C0", alpha=0.25, lw=1)
            axes.set_title(plain_text(one.label))
            axes.set_axis_off()
        return finish_figure(figure, path)


def _quietly(items: Iterable[Any], description: str, total: int) -> Iterable[Any]:
    return items


def _iterate(name: str, items: Any) -> Iterator[Any]:
    """Refuses one image where a list is due, whose rows or letters would pass for images."""
    shape: Any = getattr(items, "shape", ())
    is_pixels = name in ("images", "edges") and is_image_shape(shape)
    if is_pixels or isinstance(items, str | bytes | os.PathLike) or not isinstance(items, Iterable):
        what = f"an array of shape {shape}" if is_pixels else f"{items!r:.60}"
        raise TypeError(f"{name} is {what}; expected a list with an item for each image")
    return iter(items)


def _per_image(images: Any, **columns: Any) -> Iterator[tuple[Any, ...]]:
    """Each image with its item of each column, or with None where the column is None."""
    given = {"images": images} | {name: c for name, c in columns.items() if c is not None}
    iterators, missing = [_iterate(*named) for named in given.items()], object()

    def row(values: tuple[Any, ...]) -> tuple[Any, ...]:
        named = dict(zip(given, values, strict=True))
        for name, value in named.items():
            if (value is missing) != (values[0] is missing):
                relation = "fewer" if value is missing else "more"
                raise ValueError(f"{name} has {relation} items than images; expected one for each")
        return tuple(named.get(name) for name in ("images", *columns))

    return map(row, zip_longest(*iterators, fillvalue=missing))
