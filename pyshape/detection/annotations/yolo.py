"""YOLO: a text file per photo, with a row of class, centre and size, in shares of the image."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ...base.files import files_under, is_image_name, read_text
from ...base.limits import MAX_LABEL_BYTES, MAX_SETTINGS_BYTES
from ...base.tables import located, number
from .layout import (
    IMAGE_FOLDERS,
    LABEL_FOLDERS,
    Split,
    above,
    choose_split,
    counterparts,
    files_of_split,
    first_bytes,
    portable,
    split_of,
    upright_size,
)
from .model import Annotations, Box, Photo, box_around, label_text
from .rows import rows_of

SETTINGS_SUFFIXES = (".yaml", ".yml")
NAME_LISTS = ("classes.txt", "*.names", "*.labels", "labels.txt")
LABEL_ROW = re.compile(rb"^\W*\d[\d.e+]*([ \t,;]+-?[\d.][\d.,e+-]*){4}", re.MULTILINE)
LARGEST_SHARE = 1.5  # of the image's side: boxes overhang a little, but more than this is pixels

Settings = dict[str, Any]


def files_among(files: Sequence[Path]) -> list[Path]:
    """The files of labels; of a large data set, enough to show each folder that has some."""
    found: dict[Path, Path] = {}
    for file in files:
        if file.suffix.lower() == ".txt" and file.parent not in found and _has_labels(file):
            found[file.parent] = file
    return list(found.values())


def _has_labels(file: Path) -> bool:
    return bool(LABEL_ROW.search(first_bytes(file)))


def read(files: Sequence[Path], root: Path, images: Path | None, wanted: Split) -> Annotations:
    is_settings = root.suffix.lower() in SETTINGS_SUFFIXES and root in files
    settings, source = (
        (_settings(root), root) if is_settings else _nearest_settings(files[0].parent, root)
    )
    is_whole = source is not None and root in (source, source.parent)
    if source and is_whole and not images and (splits := _splits(settings, source)):
        split = choose_split(splits, wanted)
        pairs = _beside([i for entry in splits[str(split)] for i in _entry_images(entry, source)])
    else:
        pairs, split = _pairs_under(root, images, wanted)
    if not any(pairs.values()):
        raise ValueError(f"{root} has no YOLO labels for any photo; expected images/ and labels/")
    with located(source):
        names, keypoints = _class_names(settings), "kpt_shape" in settings
    photos = [_photo(image, file, names, keypoints) for image, file in pairs.items()]
    return Annotations.from_photos(photos, filter(None, [source, *pairs.values()]), split)


def _settings(file: Path) -> Settings:
    import yaml

    text = read_text(file, MAX_SETTINGS_BYTES)
    try:
        settings = yaml.load(text, yaml.BaseLoader)  # builds only text: a class "no" stays one
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"{file}: not valid YAML ({' '.join(str(error).split())})") from None
    return settings if isinstance(settings, dict) else {}


def _nearest_settings(folder: Path, root: Path) -> tuple[Settings, Path | None]:
    """A data.yaml or else a list of names, from the labels' folder up to the data set's."""
    folders = [folder]
    for _ in range(max(2, len(folder.parts) - len(root.parts))):  # as from labels/train
        folders.append(above(folders[-1]))
    for place in folders:
        for file in sorted(place.glob("*.y*ml"), key=lambda file: (file.stem != "data", file)):
            if file.name[0] != "." and "names" in (settings := _settings(file)):
                return settings, file
        for file in (file for pattern in NAME_LISTS for file in sorted(place.glob(pattern))):
            if file.name[0] != "." and not _has_labels(file):
                return {"names": read_text(file, MAX_LABEL_BYTES).strip().splitlines()}, file
    return {}, None


def _class_names(settings: Settings) -> dict[float, str] | None:
    names = settings.get("names")
    if names is None:
        return None
    if not isinstance(names, list | dict):
        raise ValueError(f"names is {names!r:.40}; expected a list, or numbers with their names")
    if not all(isinstance(n, str) for n in (names.values() if isinstance(names, dict) else names)):
        raise ValueError("names holds something other than text")
    items = names.items() if isinstance(names, dict) else enumerate(names)
    return {number(index, "a class number"): label_text(name) for index, name in items}


def _splits(settings: Settings, source: Path) -> dict[str, list[Path]]:
    """The folders and lists of photos of each split. Exports often name a test split in vain."""
    splits = {}
    for key, split in (("train", "train"), ("valid", "val"), ("val", "val"), ("test", "test")):
        value, base = settings.get(key) or [], settings.get("path", "")
        entries = [
            e for e in (value if isinstance(value, list) else [value]) if e not in ("null", "~")
        ]
        if not all(isinstance(entry, str) for entry in (base, *entries)):
            raise ValueError(f"{source}: path and {key} must be paths")
        paths = [
            _resolve(entry, source.parent / portable(base), source.parent) for entry in entries
        ]
        if paths and (split != "test" or all(map(os.path.exists, paths))):
            splits[split] = paths
    return splits


def _resolve(entry: str, base: Path, folder: Path) -> Path:
    """A path that may have been written for another machine, or from another folder."""
    path = portable(entry)
    tails = [folder.joinpath(*path.parts[n:]) for n in range(1, len(path.parts) - 1)]
    candidates = [base / path, folder / path, *tails]
    return Path(os.path.normpath(next(filter(os.path.exists, candidates), candidates[0])))


def _entry_images(entry: Path, source: Path) -> list[Path]:
    if not entry.exists():
        raise FileNotFoundError(f"{source}: {entry} does not exist")
    if entry.is_dir():
        return files_under(entry, is_image_name)
    lines = filter(str.strip, read_text(entry, MAX_LABEL_BYTES).splitlines())
    return [_resolve(line, entry.parent, source.parent) for line in lines]


def _pairs_under(
    root: Path, images: Path | None, wanted: Split
) -> tuple[dict[Path, Path | None], str | None]:
    """The photos of a data set that does not list them, each with its file of labels."""
    if not root.is_dir():
        root = root.parent
    twins = counterparts(root, LABEL_FOLDERS, IMAGE_FOLDERS)
    top = images or (twins[0] if twins and not files_under(root, is_image_name) else root)
    found = files_under(top, is_image_name)
    # Beside folders called images, other pictures are previews and plots.
    found = [i for i in found if set(i.relative_to(top).parts) & set(IMAGE_FOLDERS)] or found
    found, split = files_of_split(found, top, wanted) if found else ([], None)
    if not images:
        return _beside(found), split
    texts = files_under(root, lambda name: name.lower().endswith(".txt"))
    labels: dict[str, Path] = {}
    for text in (text for text in texts if split_of(text, root) in (None, split) or not split):
        if labels.setdefault(text.stem, text) != text and _has_labels(text):
            raise ValueError(f"{labels[text.stem]} and {text} would describe the same photo")
    pairs = {image: labels.get(image.stem) for image in found}
    _check_orphans(pairs)
    return pairs, split


def _beside(images: list[Path]) -> dict[Path, Path | None]:
    """Each photo's file of labels: in the matching folder of labels, or next to it."""

    @cache
    def texts(folder: Path) -> dict[str, Path]:
        places = [folder, folder / "labels"]
        places += counterparts(folder, IMAGE_FOLDERS, ("annotations", "Labels", "labels"))
        return {file.stem: file for place in places for file in _texts_in(place)}

    pairs = {image: texts(image.parent).get(image.stem) for image in images}
    _check_orphans(pairs)
    return pairs


def _texts_in(folder: Path) -> Iterator[Path]:
    return (file for file in folder.glob("*.[tT][xX][tT]") if file.name[0] != ".")


def _check_orphans(pairs: dict[Path, Path | None]) -> None:
    """Report labels whose photo is missing or differently named, rather than lose their boxes."""
    folders = {file.parent: image.parent for image, file in pairs.items() if file}
    stems = {
        os.path.splitext(name)[0]
        for folder in {image.parent for image in pairs}
        for name in (os.listdir(folder) if folder.is_dir() else ())
        if is_image_name(name)
    } | {image.stem for image in pairs}
    for folder, photos in folders.items():
        for file in sorted(_texts_in(folder)):
            if file.stem not in stems and _has_labels(file):
                raise FileNotFoundError(f"{file} has no photo: {photos / file.stem}.* is missing")


def _photo(
    image: Path, file: Path | None, names: dict[float, str] | None, keypoints: bool
) -> Photo:
    photo = Photo(image)
    size = None
    for place, cells in rows_of(file) if file else ():
        width, height = size = size or upright_size(image)
        with located(place):
            index, *values = (number(cell, "a value") for cell in cells)
            x0, y0, x1, y1 = _shares(values[:4] if keypoints else values)
            photo.add((x0 * width, y0 * height, x1 * width, y1 * height), _label(index, names))
    return photo


def _shares(values: list[float]) -> Box:
    """The corners of a box (perhaps followed by a score), or those around a polygon."""
    is_box = len(values) in (4, 5)
    if not is_box and (len(values) < 6 or len(values) % 2):
        raise ValueError(f"found {len(values) + 1} values; expected class, x, y, width and height")
    if (largest := max(map(abs, values[:4] if is_box else values))) > LARGEST_SHARE:
        raise ValueError(f"found {largest:g}; expected shares of the image from 0 to 1, not pixels")
    if not is_box:
        return box_around(values)
    x, y, width, height = values[:4]
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _label(index: float, names: dict[float, str] | None) -> str:
    if index < 0 or not index.is_integer():
        raise ValueError(f"the class is {index:g}; expected a whole number from 0")
    if names is not None and index not in names:
        raise ValueError(f"class {index:g} has no name among the {len(names)} that are listed")
    return str(int(index)) if names is None else names[index]
