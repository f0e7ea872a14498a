"""Pascal VOC: an XML file per photo, with boxes as first and last pixels, counted from 1."""

import os
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ...base.files import check_output, read_bytes, read_text, write_lines
from ...base.limits import MAX_LABEL_BYTES
from ...base.tables import located, number
from ...base.text import printable
from .layout import (
    IMAGE_FOLDERS,
    LABEL_FOLDERS,
    Listings,
    Split,
    above,
    choose_split,
    counterparts,
    files_of_split,
    first_bytes,
    portable,
    turn_upright,
    upright_size,
)
from .model import Annotations, Photo, label_text
from .records import flag

CORNERS = ("xmin", "ymin", "xmax", "ymax")


def files_among(files: Sequence[Path]) -> list[Path]:
    """The XML files of the folders that have a VOC file, so that a damaged one is reported."""
    candidates = [file for file in files if file.suffix.lower() == ".xml"]
    folders: set[Path] = set()
    for file in candidates:
        if file.parent not in folders and b"annotation" in first_bytes(file):
            folders.add(file.parent)
    return [file for file in candidates if file.parent in folders]


def read(files: Sequence[Path], root: Path, images: Path | None, wanted: Split) -> Annotations:
    one_file = root in files
    lists = {} if one_file else _image_sets(files[0].parent)
    if lists:
        split = choose_split(lists, wanted)
        files = _listed_files(lists[str(split)], files[0].parent)
    else:
        files, split = files_of_split(files, root, wanted)
    listings = Listings()
    photos = [_photo(file, _photo_folders(file, root, images), listings) for file in files]
    if not (one_file or lists):
        photos += _object_free(photos, files, listings)
    return Annotations.from_photos(photos, files, split)


def _image_sets(folder: Path) -> dict[str, Path]:
    lists = above(folder) / "ImageSets" / "Main"
    paths = {name: lists / f"{name}.txt" for name in ("train", "val", "trainval", "test")}
    found = {name: path for name, path in paths.items() if path.is_file() and path.stat().st_size}
    return {"train": found["trainval"]} | found if found.keys() == {"trainval", "test"} else found


def _listed_files(image_set: Path, folder: Path) -> list[Path]:
    lines = read_text(image_set, MAX_LABEL_BYTES).splitlines()
    stems = dict.fromkeys(filter(None, map(str.strip, lines)))
    return [folder / f"{stem.removesuffix('.jpg')}.xml" for stem in stems]


def _photo_folders(file: Path, root: Path, images: Path | None) -> list[Path]:
    if images:
        return [images / file.relative_to(root).parent, images]
    twins = counterparts(file.parent, LABEL_FOLDERS, IMAGE_FOLDERS)
    bases = (file.parent, above(file.parent), above(above(file.parent)))
    return [file.parent, *twins, *(b / name for b in bases for name in IMAGE_FOLDERS), bases[1]]


def _object_free(photos: list[Photo], files: Sequence[Path], listings: Listings) -> list[Photo]:
    """Photos without a file, where no other folder of annotations could be describing them."""
    pairs = {(photo.image.parent, file.parent) for photo, file in zip(photos, files, strict=True)}
    folders = {
        photo_folder
        for photo_folder, folder in pairs
        if photo_folder in (folder, *counterparts(folder, LABEL_FOLDERS, IMAGE_FOLDERS))
    }
    known = {photo.image for photo in photos}
    images = (image for folder in sorted(folders) for image in listings.images(folder))
    return [Photo(image) for image in images if image not in known]


def _photo(file: Path, folders: list[Path], listings: Listings) -> Photo:
    data = read_bytes(file, MAX_LABEL_BYTES)
    with located(file):
        root = _parse(data)
        photo = Photo(_image(root, file, folders, listings))
        for index, item in enumerate(root.iterfind("object"), 1):
            with located(f"object {index}"):
                x0, y0, x1, y1 = (number(_text(item, f"bndbox/{key}"), key) for key in CORNERS)
                difficult = flag(_text(item, "difficult"), "difficult")
                photo.add((x0 - 1, y0 - 1, x1, y1), label_text(_text(item, "name")), difficult)
        size = (number(_text(root, f"size/{key}") or 0, key) for key in ("width", "height"))
        turn_upright(photo, *size)
    return photo


def _parse(data: bytes) -> Element:
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"not valid XML ({error})") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag != "annotation":
        raise ValueError(f"the root is <{root.tag}>; expected Pascal VOC's <annotation>")
    return root


def _text(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _image(root: Element, file: Path, folders: list[Path], listings: Listings) -> Path:
    """The file's own stem counts first: renaming a pair leaves a stale name inside."""
    named = portable(_text(root, "filename")).name or f"{file.stem}.jpg"
    names = [named] if os.path.splitext(named)[0] == file.stem else [file.stem, named]
    written = file.parent / portable(_text(root, "path"))
    for name in names:
        for folder in [*folders, written.parent]:
            if image := listings.find(folder, name):
                return image
    return next((folder for folder in folders[1:-1] if folder.is_dir()), folders[0]) / named


def write(folder: Path, annotations: Annotations) -> None:
    images = [Path(os.path.abspath(image)) for image in annotations.images]
    common = os.path.commonpath([image.parent for image in images] or [folder])
    files = [folder / image.relative_to(common).with_suffix(".xml") for image in images]
    if len(set(files)) < len(files):
        raise ValueError("two photos in one folder have the same stem, which VOC cannot tell apart")
    texts = [_document(image, annotations, index) for index, image in enumerate(images)]
    inputs = {os.path.realpath(source): source for source in annotations.files}
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        check_output(file, [inputs.get(os.path.realpath(file))])
    for file, text in zip(files, texts, strict=True):
        write_lines(file, [text])


def _document(image: Path, annotations: Annotations, index: int) -> str:
    def add(parent: Element, **fields: object) -> Element:
        for tag, value in fields.items():
            SubElement(parent, tag).text = printable(value)
        return parent

    root = add(Element("annotation"), folder=image.parent.name, filename=image.name, path=image)
    width, height = upright_size(image)
    add(SubElement(root, "size"), width=width, height=height, depth=3)
    for (x0, y0, x1, y1), label, ignored, _ in annotations.objects(index):
        item = add(SubElement(root, "object"), name=label, difficult=int(ignored))
        corners = (f"{value:.10g}" for value in (x0 + 1, y0 + 1, x1, y1))
        add(SubElement(item, "bndbox"), **dict(zip(CORNERS, corners, strict=True)))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode")
