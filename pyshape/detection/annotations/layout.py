"""How data sets lie in folders: their splits, where the photos are, and which way is up."""

import os
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import TypeAlias

from ...base.files import is_image_name, open_input
from .model import Box, Photo

# A name is a demand; a tuple lists preferences, and also accepts an undivided data set.
Split: TypeAlias = str | tuple[str, ...]

SPLIT_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"}
SPLIT_NAMES |= {"val": "val", "valid": "val", "validation": "val"}
IMAGE_FOLDERS = ("images", "JPEGImages", "Images", "img", "imgs", "photos")
LABEL_FOLDERS = ("labels", "annotations", "annotation", "annots", "xml", "xmls")
RECOGNISED_BYTES = 4096  # past any declaration or remarks at the top of a file


def split_named(name: str) -> str | None:
    """The split that a folder such as "valid" or "train2017" holds."""
    return SPLIT_NAMES.get(name.lower().rstrip("0123456789_-"))


def choose_split(available: Collection[str], wanted: Split) -> str | None:
    """The split to read; None for all of an undivided data set."""
    for name in [wanted] if isinstance(wanted, str) else wanted:
        for spelling in (name, SPLIT_NAMES.get(name)):
            if spelling in available:
                return spelling
    if not isinstance(wanted, str) and len(available) <= 1:
        return next(iter(available), None)
    names = ", ".join(sorted(available)) or "none"
    first = wanted if isinstance(wanted, str) else wanted[0]
    raise ValueError(f"there is no split {first!r}; choose a split among those found: {names}")


def files_of_split(
    files: Sequence[Path], root: Path, wanted: Split
) -> tuple[list[Path], str | None]:
    """Those of the wanted split, if every file lies in a split's folder under `root`; else all."""
    splits = [split_of(file, root) for file in files]
    chosen = choose_split(set() if None in splits else set(filter(None, splits)), wanted)
    return [f for f, split in zip(files, splits, strict=True) if chosen in (None, split)], chosen


def split_of(file: Path, root: Path) -> str | None:
    return next(filter(None, map(split_named, file.relative_to(root).parts[:-1])), None)


def first_bytes(file: Path) -> bytes:
    """Enough of a file to recognise its form, in which UTF-16 reads as ASCII does."""
    with open_input(file) as opened:
        return opened.read(RECOGNISED_BYTES).replace(b"\0", b"")


def portable(name: str) -> PurePosixPath:
    """A path that any system wrote."""
    return PurePosixPath(name.strip().replace("\\", "/"))


def above(folder: Path) -> Path:
    """The parent folder, even of "." and ".."."""
    return Path(os.path.normpath(folder / ".."))


def counterparts(folder: Path, names: Iterable[str], others: Iterable[str]) -> list[Path]:
    """The existing folders whose path has one of `others` in place of the last of `names`."""
    lowered = {name.lower() for name in names}
    parts = Path(os.path.abspath(folder)).parts
    for depth in range(1, len(parts)):
        if parts[-depth].lower() in lowered:
            rest = parts[len(parts) - depth + 1 :]
            twins = (folder.joinpath(*[".."] * depth, other, *rest) for other in others)
            return [Path(os.path.normpath(twin)) for twin in twins if twin.is_dir()]
    return []


class Listings:
    """Finds photos by name whatever their case, accents and suffix, listing each folder once."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[str]]] = {}

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._folders:
            listing = self._folders[folder] = {}
            for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
                if is_image_name(name) and name[0] != ".":
                    listing.setdefault(_key(os.path.splitext(name)[0]), []).append(name)
        return self._folders[folder]

    def images(self, folder: Path) -> list[Path]:
        return [folder / name for names in self._listing(folder).values() for name in names]

    def find(self, folder: Path, name: str) -> Path | None:
        """The photo of this name or, failing that, the only one of this stem."""
        stem = os.path.splitext(name)[0] if is_image_name(name) else name
        similar = self._listing(folder).get(_key(stem), [])
        same = [name] if name in similar else [n for n in similar if _key(n) == _key(name)]
        names = same or [n for n in similar if os.path.splitext(n)[0] == stem] or similar
        if len(names) > 1:
            raise ValueError(f"the photo could be {folder / names[0]} or {names[1]}; remove one")
        return folder / names[0] if names else None


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def upright_size(image: Path) -> tuple[int, int]:
    """A photo's width and height as a viewer shows it."""
    from ...base.decoding import stored_size

    width, height, orientation = stored_size(image)
    return (height, width) if orientation >= 5 else (width, height)


def turn_upright(photo: Photo, width: float, height: float) -> None:
    """Given the size that the annotation tool saw, undo its neglect of the EXIF orientation."""
    from ...base.decoding import stored_size

    if not (width and height and (photo.boxes or photo.ignored) and os.path.isfile(photo.image)):
        return
    *stored, orientation = stored_size(photo.image)
    shown = stored[::-1] if orientation >= 5 else stored
    if [width, height] == shown:
        return
    if [width, height] != stored:
        raise ValueError(
            f"{photo.image} has {shown[0]} x {shown[1]} pixels, but was annotated at "
            f"{width:g} x {height:g}; use the original photo, or correct the size"
        )

    def turned(box: Box) -> Box:
        y0, x0, y1, x1 = box
        if orientation in (6, 7):
            x0, x1 = height - x1, height - x0
        if orientation in (7, 8):
            y0, y1 = width - y1, width - y0
        return x0, y0, x1, y1

    photo.boxes = [turned(box) for box in photo.boxes]
    photo.ignored = [region._replace(box=turned(region.box)) for region in photo.ignored]
