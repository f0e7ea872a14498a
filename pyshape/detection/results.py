"""Detections in files: JSON, JSON Lines, CSV and COCO results."""

import filecmp
import os
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..base.arguments import Array, one_of, real_array
from ..base.files import PathLike, read_text, write_lines
from ..base.limits import MAX_DATA_SET_BYTES
from ..base.tables import Table, column_names, located, number
from ..base.text import csv_cell_text, csv_line, json_text, printable
from .annotations import Annotations
from .annotations.coco import bbox
from .annotations.layout import portable
from .annotations.model import Box, check_box, label_text
from .annotations.records import box_of, identifier, json_values, listed, required
from .boxes import box_array

FORMS = ("json", "jsonl", "csv", "coco")
COLUMNS = ("image", "label", "score", "x0", "y0", "x1", "y1")

Found = tuple[Box, float, str]  # a box, its score and its label


class HasDetections(Protocol):
    @property
    def boxes(self) -> Any: ...
    @property
    def scores(self) -> Any: ...
    @property
    def labels(self) -> Any: ...


class ScoredBoxes(NamedTuple):
    """One image's detections, as a file holds them: (n, 4) boxes, n scores and n labels."""

    boxes: Array
    scores: Array
    labels: list[str]


def scored_boxes(name: str, detections: HasDetections) -> ScoredBoxes:
    """Anything with boxes, scores and labels, checked."""
    if not all(hasattr(detections, field) for field in ScoredBoxes._fields):
        raise TypeError(f"{name} is {detections!r:.40}; expected .boxes, .scores and .labels")
    boxes = box_array(f"{name}.boxes", detections.boxes)
    scores = real_array(f"{name}.scores", detections.scores, np.float64)
    labels = [label_text(label) for label in detections.labels]
    if scores.shape != (len(boxes),) or len(labels) != len(boxes):
        raise ValueError(
            f"{name} has {len(boxes)} boxes, {scores.size} scores, {len(labels)} labels"
        )
    return ScoredBoxes(boxes, scores, labels)


def write_detections(
    path: PathLike,
    images: Iterable[PathLike],
    detections: Iterable[HasDetections],
    form: str | None = None,
    annotations: Annotations | None = None,
) -> None:
    """Write detections to a file, which is replaced only once it is complete.

    Parameters
    ----------
    path : path
    images : paths
    detections : iterable
        One per image, with ``.boxes``, ``.scores`` and ``.labels``.
    form : {"json", "jsonl", "csv", "coco"}, optional
        By default the path's suffix decides, and any other suffix gives JSON.
    annotations : Annotations, optional
        For COCO results: the annotations whose ids to use. Without them, ids count from 1.
    """
    images = list(images)
    pairs = zip(images, _one_each(detections, len(images)), strict=True)
    lines = detection_lines(pairs, form or form_of(path), annotations)
    write_lines(path, lines, [*images, *(annotations.files if annotations else ())])


def _one_each(detections: Iterable[HasDetections], images: int) -> Iterator[HasDetections]:
    count = 0
    for count, item in enumerate(detections, 1):
        if count <= images:
            yield item
    if count != images:
        raise ValueError(f"detections has {count} items; expected {images}, one per image")


def form_of(path: PathLike) -> str:
    return {".csv": "csv", ".jsonl": "jsonl"}.get(Path(path).suffix.lower(), "json")


def detection_lines(
    results: Iterable[tuple[PathLike, HasDetections]],
    form: str,
    annotations: Annotations | None = None,
) -> Iterator[str]:
    """The lines of a detections file, as each (image, detections) pair arrives."""
    one_of("form", form, FORMS)
    rows = ((os.fspath(image), _rows(scored_boxes("detections", item))) for image, item in results)
    if form == "csv":
        return _csv_lines(rows)
    records = _coco_records(rows, annotations) if form == "coco" else _image_records(rows)
    return map(json_text, records) if form == "jsonl" else _array_lines(map(json_text, records))


def _rows(found: ScoredBoxes) -> list[Found]:
    return list(zip(found.boxes.tolist(), found.scores.tolist(), found.labels, strict=True))


def _csv_lines(images: Iterable[tuple[str, list[Found]]]) -> Iterator[str]:
    yield ",".join(COLUMNS)
    for image, rows in images:
        yield from (csv_line([image, label, score, *box]) for box, score, label in rows)


def _image_records(images: Iterable[tuple[str, list[Found]]]) -> Iterator[dict[str, Any]]:
    for image, rows in images:
        found = [{"label": label, "score": score, "box": box} for box, score, label in rows]
        yield {"image": image, "detections": found}


def _coco_records(
    images: Iterable[tuple[str, list[Found]]], annotations: Annotations | None
) -> Iterator[dict[str, Any]]:
    """The names go beside the ids, so that the file can be read against any annotations."""
    photos = annotations and _Photos(annotations.images)
    class_ids = dict(annotations.class_ids if annotations else {})
    for count, (image, rows) in enumerate(images, 1):
        id = annotations.image_ids[photos.index(image)] if annotations and photos else count
        for box, score, label in rows:
            if label not in class_ids:
                taken = [id for id in class_ids.values() if isinstance(id, int)]
                class_ids[label] = max([0, *taken]) + 1
            ids = {"image_id": id, "category_id": class_ids[label]}
            yield ids | {"bbox": bbox(box), "score": score, "image": image, "label": label}


def _array_lines(items: Iterator[str]) -> Iterator[str]:
    yield "["
    last = next(items, None)
    for item in items:
        yield f"{last},"
        last = item
    yield from ["]"] if last is None else [last, "]"]


def read_detections(path: PathLike, annotations: Annotations) -> list[ScoredBoxes]:
    """Read a file of detections, in any form that `write_detections` writes.

    Parameters
    ----------
    path : path
    annotations : Annotations
        They give COCO's ids their meaning, and the result its order.

    Returns
    -------
    list
        For each annotated image, its ``.boxes``, ``.scores`` and ``.labels``, as `evaluate` takes
        them. An image that the file does not mention has none.
    """
    text = read_text(path, MAX_DATA_SET_BYTES)
    if not (start := text[:4096].lstrip()[:1]):
        raise ValueError(f"{path} is empty; expected detections, or [] if nothing was found")
    found: list[list[Found]] = [[] for _ in annotations.images]
    read = _read_json if start in "[{" else _read_csv
    with located(path):
        for index, row in read(text, annotations):
            found[index].append(row)
    return [
        ScoredBoxes(
            np.reshape([box for box, _, _ in rows], (-1, 4)),
            np.array([score for _, score, _ in rows]),
            [label for _, _, label in rows],
        )
        for rows in found
    ]


def _read_json(text: str, annotations: Annotations) -> Iterator[tuple[int, Found]]:
    photos = _Photos(annotations.images)
    indices = {str(id): index for index, id in enumerate(annotations.image_ids)}
    labels = {str(id): label for label, id in annotations.class_ids.items()}
    lists = (value if isinstance(value, list) else [value] for value in json_values(text))
    for count, record in enumerate((record for records in lists for record in records), 1):
        with located(f"record {count}"):
            if isinstance(record, dict) and "image_id" in record and "image" not in record:
                index = _by_id(indices, record, "image_id")
            else:
                index = photos.index(str(required(record, "image")))
            for item in [record] if "image_id" in record else listed(record, "detections"):
                score = number(required(item, "score"), "the score")
                box = box_of(item, "bbox" if "bbox" in item else "box")
                named = "label" in item or "category_id" not in item
                label = required(item, "label") if named else _by_id(labels, item, "category_id")
                yield index, (box, score, label_text(label))


def _by_id(known: dict[str, Any], record: object, key: str) -> Any:
    if (id := str(identifier(record, key))) not in known:
        raise ValueError(f"the annotations have no {key} {id}")
    return known[id]


def _read_csv(text: str, annotations: Annotations) -> Iterator[tuple[int, Found]]:
    photos = _Photos(annotations.images)
    expected = f"JSON, or the columns {', '.join(COLUMNS)}"
    table = Table(text, lambda cells: set(COLUMNS) <= set(column_names(cells)), expected)
    rows = iter(table)
    header = next(rows)[1]
    image_at, label_at, *numbers_at = map(column_names(header).index, COLUMNS)
    for line, cells in rows:
        if not any(cells) or cells == header:  # files that were joined repeat it
            continue
        with located(f"line {line}"):
            if any(cells[len(header) :]) or len(cells) <= max(image_at, label_at):
                raise ValueError(f"found {len(cells)} values under {len(header)} columns")
            columns = zip(numbers_at, COLUMNS[2:], strict=True)
            score, x0, y0, x1, y1 = (table.number(cells, at, name) for at, name in columns)
            check_box((x0, y0, x1, y1))
            image, label = csv_cell_text(cells[image_at]), csv_cell_text(cells[label_at])
            yield photos.index(image), ((x0, y0, x1, y1), score, label_text(label))


class _Photos:
    """Finds the annotated photo that a path means, even one written from another folder."""

    def __init__(self, images: list[Path]) -> None:
        self._images = images
        self._real = {os.path.realpath(image): index for index, image in enumerate(images)}
        self._by_tail: dict[tuple[str, ...], list[int]] = {}
        self._found: dict[str, int] = {}
        self._names: dict[int, str] = {}
        for index, image in enumerate(images):
            for tail in _tails(os.path.abspath(image)):
                self._by_tail.setdefault(tail, []).append(index)

    def index(self, name: str) -> int:
        if name not in self._found:
            index = self._real.get(os.path.realpath(name))
            self._found[name] = index = self._closest(name) if index is None else index
            if (other := self._names.setdefault(index, name)) != name:
                raise ValueError(f"both {other} and {name} would be {self._images[index]}")
        return self._found[name]

    def _closest(self, name: str) -> int:
        indices = next(filter(None, map(self._by_tail.get, _tails(name))), [])
        if len(indices) > 1:
            first, second = (self._images[index] for index in indices[:2])
            raise ValueError(f"{name} could be {first} or {second}; give more of its path")
        paths = [name, *(str(self._images[index]) for index in indices)]
        if not indices or (all(map(os.path.isfile, paths)) and not filecmp.cmp(name, paths[1])):
            raise ValueError(f"{name} is not among the annotated images")
        return indices[0]


def _tails(path: str) -> list[tuple[str, ...]]:
    """The path's ends, longest first, spelt as in a CSV file."""
    parts = portable(unicodedata.normalize("NFC", printable(path))).parts
    return [parts[start:] for start in range(len(parts))]
