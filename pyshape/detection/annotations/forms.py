"""Recognising a data set's form, and handing it to that form's reader or writer."""

from pathlib import Path

from ...base.arguments import one_of
from ...base.files import PathLike, files_under
from . import coco, ethz, voc, yolo
from .layout import IMAGE_FOLDERS, LABEL_FOLDERS, Split, counterparts
from .model import Annotations

READERS = {"coco": coco, "voc": voc, "yolo": yolo, "ethz": ethz}
FORMS = tuple(READERS)
SUFFIXES = {".json": "coco", ".xml": "voc", ".yaml": "yolo", ".yml": "yolo", ".groundtruth": "ethz"}


def read_annotations(
    path: PathLike,
    split: Split | None = None,
    *,
    images: PathLike | None = None,
    form: str | None = None,
) -> Annotations:
    """Read boxed photos in COCO, Pascal VOC, YOLO or ETHZ form.

    Parameters
    ----------
    path : path
        A data set's folder, a COCO file, a YOLO ``data.yaml``, or one VOC or ETHZ file.
    split : str or tuple of str, optional
        The part to read, such as "val". A tuple lists parts in order of preference, and also
        accepts a data set that is not divided. The default is ``("train",)``, so that test photos
        are never trained on by accident.
    images : path, optional
        The photos' folder, if it is in none of the usual places.
    form : {"coco", "voc", "yolo", "ethz"}, optional
        Needed only for a folder that holds more than one form.

    Returns
    -------
    Annotations
        With ``.images``, ``.boxes`` and ``.labels`` as `FragmentDetector.fit` takes them.
    """
    root, folder = Path(path), None if images is None else Path(images)
    if form is not None:
        one_of("form", form, FORMS)
    if not root.exists():
        raise FileNotFoundError(f"{root} does not exist")
    if folder is not None and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is not a folder of photos")
    try:
        annotations = _read(root, form, folder, split or ("train",))
    except MemoryError:
        raise MemoryError(f"there is not enough memory to read {path}") from None
    if not annotations:
        raise ValueError(f"{path} lists no images")
    return annotations


def _read(root: Path, form: str | None, images: Path | None, split: Split) -> Annotations:
    if root.is_dir():
        form, files, root = _recognise(root, form)
    elif (form := form or SUFFIXES.get(root.suffix.lower())) is None:
        raise ValueError(
            f"{root} is no annotation file; expected a data set's folder, "
            "a COCO .json, a VOC .xml, a YOLO .yaml or an ETHZ .groundtruth"
        )
    else:
        files = [root]
    return READERS[form].read(files, root, images, split)


def _recognise(root: Path, form: str | None) -> tuple[str, list[Path], Path]:
    """The form, its files, and their folder: `root`, or the labels' twin of a folder of photos."""
    twins = counterparts(root, IMAGE_FOLDERS, (*LABEL_FOLDERS, "Annotations"))
    for folder in (root, *twins):
        files = files_under(folder, lambda name: name.lower().endswith((*SUFFIXES, ".txt")))
        found = {name: READERS[name].files_among(files) for name in ([form] if form else FORMS)}
        present = [name for name in found if found[name]]
        if len(present) > 1:
            examples = " and ".join(f"{name} ({found[name][0]})" for name in present)
            raise ValueError(f"{root} holds annotations as {examples}; choose a form")
        if present:
            return present[0], found[present[0]], folder
    raise ValueError(f"{root} holds no annotations in {form or 'COCO, VOC, YOLO or ETHZ'} form")


def write_annotations(path: PathLike, annotations: Annotations, form: str = "coco") -> None:
    """Write annotations for other tools, never over the files that they were read from.

    Parameters
    ----------
    path : path
        A JSON file for COCO; for Pascal VOC, a folder that gets an XML file per photo.
    annotations : Annotations
        Their photos must exist, since both forms record the sizes.
    form : {"coco", "voc"}
    """
    READERS[one_of("form", form, ("coco", "voc"))].write(Path(path), annotations)
