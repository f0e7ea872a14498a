"""COCO: one JSON file of images, categories, and boxes as x, y, width and height."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from ...base.files import read_text, write_lines
from ...base.limits import MAX_DATA_SET_BYTES
from ...base.tables import located, number
from ...base.text import json_text
from .layout import (
    IMAGE_FOLDERS,
    Listings,
    Split,
    above,
    choose_split,
    portable,
    split_named,
    split_of,
    turn_upright,
    upright_size,
)
from .model import Annotations, Box, Photo, box_around, label_text
from .records import box_of, flag, identifier, json_values, listed, required

SAMPLED_NAMES = 20  # enough to tell the photos' folder from one that shares a few of its names


def files_among(files: Sequence[Path]) -> list[Path]:
    """The COCO files, leaving out the keypoints and captions beside COCO's own instances."""
    candidates = [file for file in files if file.suffix.lower() == ".json"]
    instances = [file for file in candidates if file.name.startswith("instances_")]
    return instances or [file for file in candidates if _is_coco(file)]


def _is_coco(file: Path) -> bool:
    text = read_text(file, MAX_DATA_SET_BYTES)
    return '"images"' in text and '"annotations"' in text


def read(files: Sequence[Path], root: Path, images: Path | None, wanted: Split) -> Annotations:
    splits = {file: split_of(file, root) or split_named(_split_word(file) or "") for file in files}
    split = choose_split(set(filter(None, splits.values())), wanted)
    file, *others = (file for file in files if splits[file] == split)
    if others:
        raise ValueError(f"both {file} and {others[0]} are COCO files; give the path of one")
    text = read_text(file, MAX_DATA_SET_BYTES)
    with located(file):
        data, *more = [*json_values(text)] or [None]
        del text
        if more or not isinstance(data, dict):
            raise ValueError("expected one COCO object of images, annotations and categories")
        photos, ids, sizes = _photos(listed(data, "images"), file, images)
        names, class_ids = _categories(listed(data, "categories"))
        _add_boxes(listed(data, "annotations"), photos, names)
        for photo, size in zip(photos.values(), sizes, strict=True):
            turn_upright(photo, *size)
    annotations = Annotations.from_photos(list(photos.values()), [file], split)
    annotations.image_ids, annotations.class_ids = ids, class_ids
    return annotations


def _split_word(file: Path) -> str | None:
    """Such as "val2017", of instances_val2017.json."""
    return next(filter(split_named, re.split(r"[\W_]", file.stem)), None)


def _photos(
    records: list[Any], file: Path, images: Path | None
) -> tuple[dict[str, Photo], list[int | str], list[list[float]]]:
    names, ids, sizes = {}, [], []
    for index, record in enumerate(records):
        with located(f"images[{index}]"):
            ids.append(identifier(record, "id"))
            if str(ids[-1]) in names:
                raise ValueError(f"another image has the id {ids[-1]!r}")
            names[str(ids[-1])] = portable(str(required(record, "file_name")))
            sizes.append([number(record.get(key) or 0, key, False) for key in ("width", "height")])
    paths = _locate(list(names.values()), [images] if images else _photo_folders(file))
    return dict(zip(names, map(Photo, paths), strict=True)), ids, sizes


def _photo_folders(file: Path) -> list[Path]:
    """Where the photos may be, the folders of the file's own split first."""
    bases = [file.parent, above(file.parent)]
    bases += [base / name for base in bases for name in (*IMAGE_FOLDERS, "data")]
    own = {file.stem, file.stem.removeprefix("instances_"), _split_word(file) or file.stem}
    folders = [base / name for base in bases for name in sorted(own)]
    return [folder for folder in [*folders, bases[0], *bases[2:], bases[1]] if folder.is_dir()]


def _locate(names: list[PurePosixPath], folders: list[Path]) -> list[Path]:
    """Join the names to the folder that holds most of them, less any folders of another machine."""
    listings = Listings()

    def find(name: PurePosixPath, folder: Path, dropped: int) -> Path | None:
        path = folder.joinpath(*name.parts[dropped:] or [name.name])
        return path if os.path.isfile(path) else listings.find(path.parent, path.name)

    sample = names[:: len(names) // SAMPLED_NAMES + 1]
    depth = min((len(name.parts) for name in sample), default=1)
    ways = [(folder, dropped) for dropped in range(max(depth, 1)) for folder in folders]
    best = max(ways, key=lambda way: len({find(name, *way) for name in sample} - {None}))
    return [find(name, *best) or best[0].joinpath(*name.parts[best[1] :]) for name in names]


def _categories(records: list[Any]) -> tuple[dict[str, str], dict[str, int | str]]:
    names: dict[str, str] = {}
    ids = {}
    for index, record in enumerate(records):
        with located(f"categories[{index}]"):
            id, name = identifier(record, "id"), label_text(required(record, "name"))
            if names.setdefault(str(id), name) != name:
                raise ValueError(f"another category has the id {id!r}")
            ids[name] = id  # the last, since Roboflow lists an unused parent of the same name first
    return names, ids


def _add_boxes(records: list[Any], photos: dict[str, Photo], names: dict[str, str]) -> None:
    for index, record in enumerate(records):
        with located(f"annotations[{index}]"):
            image, category = (str(identifier(record, key)) for key in ("image_id", "category_id"))
            if image not in photos:
                raise ValueError(f"no image has the id {image}")
            if category not in names:
                raise ValueError(f"no category has the id {category}")
            difficult, crowd = (flag(record.get(key), key) for key in ("ignore", "iscrowd"))
            photos[image].add(_box(record), names[category], difficult, crowd)


def _box(record: dict[str, Any]) -> Box:
    polygons = record.get("segmentation")
    if not (polygons and isinstance(polygons, list) and all(isinstance(p, list) for p in polygons)):
        return box_of(record, "bbox")
    values = [number(value, "a polygon's value", False) for part in polygons for value in part]
    if len(values) < 6 or len(values) % 2:
        raise ValueError(f"there is no 'bbox', and the polygon has {len(values)} values")
    return box_around(values)


def bbox(box: Sequence[float]) -> list[float]:
    x0, y0, x1, y1 = box
    return [x0, y0, x1 - x0, y1 - y0]


def write(path: Path, annotations: Annotations) -> None:
    image_ids = _from_one(annotations.image_ids)
    classes = annotations.class_ids
    class_ids = dict(zip(classes, _from_one(list(classes.values())), strict=True))
    images: list[dict[str, Any]] = []
    objects: list[dict[str, Any]] = []
    for index, (image, id) in enumerate(zip(annotations.images, image_ids, strict=True)):
        width, height = upright_size(image)
        name = os.path.relpath(os.path.realpath(image.parent), os.path.realpath(path.parent))
        file_name = Path(name, image.name).as_posix()
        images.append({"id": id, "file_name": file_name, "width": width, "height": height})
        for box, label, ignored, crowd in annotations.objects(index):
            sides = bbox(box)
            objects.append(
                {"id": len(objects) + 1, "image_id": id, "category_id": class_ids[label]}
                | {"bbox": sides, "area": sides[2] * sides[3], "iscrowd": int(crowd)}
                | ({"ignore": 1} if ignored and not crowd else {})
            )
    categories = [{"id": id, "name": name} for name, id in class_ids.items()]
    data = {"info": {}, "images": images, "annotations": objects, "categories": categories}
    write_lines(path, [json_text(data)], annotations.files)


def _from_one(ids: list[int | str]) -> Sequence[int | str]:
    """Positive ids are kept. Tools take 0 for "no match" or for the background."""
    return ids if all(isinstance(id, int) and id > 0 for id in ids) else range(1, len(ids) + 1)
