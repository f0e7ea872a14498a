"""ETHZ Shape Classes: beside each photo, PHOTO_CLASS.groundtruth with a row of corners per box."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...base.files import files_under, is_image_name
from ...base.tables import located, number
from .layout import Listings, Split, files_of_split, split_of
from .model import Annotations, Photo, label_text
from .rows import rows_of

NOT_A_PHOTO = re.compile(r"(_edges|_outlines|\.mask\.\d+)$")  # the ends of stems
NOT_PHOTO_FOLDERS = {"models", "plots"}


def files_among(files: Sequence[Path]) -> list[Path]:
    return [file for file in files if file.suffix.lower() == ".groundtruth"]


def read(files: Sequence[Path], root: Path, images: Path | None, wanted: Split) -> Annotations:
    files, split = files_of_split(files, root, wanted)
    photos = {image: Photo(image) for image in _photos_under(images or root, split)}
    # A class is spelt as its folder is: "Mugs", though its files end in "_mugs".
    folders = {label_text(file.resolve().parent.name or "/") for file in files}
    spellings = {name.casefold(): name for name in sorted(folders)}
    listings = Listings()
    for file in files:
        folder = images / file.relative_to(root).parent if images else file.parent
        with located(file):
            image, label = _image_and_label(file.stem, folder, listings)
        photo = photos.setdefault(image, Photo(image))
        for place, cells in rows_of(file):
            with located(place):
                if len(cells) != 4:
                    raise ValueError(f"found {len(cells)} values; expected x0 y0 x1 y1")
                x0, y0, x1, y1 = (number(cell, "a coordinate") for cell in cells)
                photo.add((x0, y0, x1, y1), spellings.get(label.casefold(), label))
    return Annotations.from_photos(list(photos.values()), files, split)


def photos_in(path: Path) -> list[Path]:
    """The photos of an ETHZ folder, without its edge maps and masks; none for any other path."""
    is_ethz = path.is_dir() and files_under(path, lambda name: name.endswith(".groundtruth"))
    return _photos_under(path, None) if is_ethz else []


def _photos_under(root: Path, split: str | None) -> list[Path]:
    return [
        image
        for image in (files_under(root, is_image_name) if root.is_dir() else [])
        if not NOT_A_PHOTO.search(image.stem)
        and NOT_PHOTO_FOLDERS.isdisjoint(image.relative_to(root).parts)
        and split in (None, split_of(image, root))
    ]


def _image_and_label(stem: str, folder: Path, listings: Listings) -> tuple[Path, str]:
    """Both names may hold underscores: the longest that is a photo's wins."""
    cuts = [match.start() for match in re.finditer("_", stem)]
    if not cuts:
        raise ValueError("the name has no class; expected PHOTO_CLASS.groundtruth")
    for cut in reversed(cuts):
        if image := listings.find(folder, f"{stem[:cut]}.jpg"):
            return image, label_text(stem[cut + 1 :])
    return folder / f"{stem[: cuts[-1]]}.jpg", label_text(stem[cuts[-1] + 1 :])
