"""The model file: a zip of plain arrays and a JSON header, with a version and no pickle."""

import io
import json
import zipfile
from dataclasses import fields
from typing import Any

import numpy as np

from ..base.arguments import Array
from ..base.files import PathLike, open_input, replacing
from .calibration import Calibration
from .contours import LARGEST_SIDE, LARGEST_ZOOM, Scaling
from .finding import Learnt, LearntClass
from .fragments import BINS, POINTS
from .grids import GRID_LENGTH
from .models import ClassModel
from .rescoring import Rescorer

FORMAT = "pyshape fragment detector"
VERSION = 1
HEADER = "detector.json"
LARGEST_VALUE = 1e6  # far above any that training gives, and far from overflowing
LARGEST_LOG = 20
LARGEST_NORM = 1.001  # of a unit vector, after rounding


def write_model(path: PathLike, learnt: Learnt, mirror: bool) -> None:
    header = {
        "format": FORMAT,
        "version": VERSION,
        "labels": [one.label for one in learnt.classes],
        "rescore": learnt.classes[0].rescorer is not None,
        "mirror": mirror,
        **learnt.scaling._asdict(),
    }
    arrays = {"background": learnt.background}
    for index, one in enumerate(learnt.classes):
        parts: list[Any] = [one.model, one.calibration, one.rescorer]
        for part in filter(None, parts):
            arrays |= {f"{index}/{f.name}": getattr(part, f.name) for f in fields(part)}
        if one.regression is not None:
            arrays[f"{index}/regression"] = one.regression
    # A ZipInfo has a fixed date, so that the same model gives the same bytes.
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(HEADER), json.dumps(header))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_model(path: PathLike) -> tuple[Learnt, bool]:
    """What was learnt, and whether that was with mirror images."""
    with open_input(path) as file:
        try:
            archive = zipfile.ZipFile(file)
            header = json.loads(_member(archive, HEADER))
            _require(header["format"] == FORMAT, "it has another format")
            if header["version"] == VERSION:
                return _learnt(archive, header), bool(header["mirror"])
        except Exception as error:  # zipfile and NumPy raise a dozen kinds on damaged input
            raise ValueError(f"{path} is damaged or is no pyshape model ({error})") from error
    raise ValueError(
        f"{path} has the model format {header['version']!r:.20}, and this pyshape reads "
        f"{VERSION}; upgrade pyshape"
    )


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """A member's bytes, with their checksum verified. Being stored, they cannot swell."""
    _require(name in archive.namelist(), f"it has no {name}")
    _require(archive.getinfo(name).compress_type == zipfile.ZIP_STORED, f"{name} is compressed")
    return archive.read(name)


def _array(archive: zipfile.ZipFile, name: str, dtype: type, *shape: int | None) -> Array:
    """An array of the given shape, in which None stands for any length."""
    array = np.lib.format.read_array(
        io.BytesIO(_member(archive, f"{name}.npy")), allow_pickle=False
    )
    lengths = zip(shape, array.shape, strict=False)
    fits = array.ndim == len(shape) and all(wanted in (None, length) for wanted, length in lengths)
    _require(fits and array.dtype == dtype, f"{name} has the wrong shape or type")
    _require(dtype is np.int32 or (abs(array) < LARGEST_VALUE).all(), f"{name} is out of range")
    return np.ascontiguousarray(array)


def _in_unit_ball(vectors: Array) -> bool:
    """Longer ones would have negative squared distances, whose exponentials overflow."""
    return bool((np.linalg.norm(vectors, axis=1) < LARGEST_NORM).all())


def _learnt(archive: zipfile.ZipFile, header: dict[str, Any]) -> Learnt:
    labels, scaling = header["labels"], Scaling(int(header["side"]), float(header["zoom"]))
    kinds = {type(label) for label in labels}
    _require(isinstance(labels, list) and kinds in ({str}, {int}), "its labels are wrong")
    in_range = 1 <= scaling.side <= LARGEST_SIDE and 1 <= scaling.zoom <= LARGEST_ZOOM
    _require(in_range, "its working size is out of range")
    classes = [_class(archive, *numbered, header["rescore"]) for numbered in enumerate(labels)]
    background = _array(archive, "background", np.float32, None, BINS)
    _require(_in_unit_ball(background), "its background is wrong")
    return Learnt(classes, background, scaling)


def _class(archive: zipfile.ZipFile, index: int, label: Any, rescore: bool) -> LearntClass:
    def array(name: str, dtype: type, *shape: int | None) -> Array:
        return _array(archive, f"{index}/{name}", dtype, *shape)

    descriptors = array("descriptors", np.float32, None, BINS)
    count = len(descriptors)
    model = ClassModel(
        descriptors,
        array("positions", np.float32, count, 3),
        array("boxes", np.float32, count, 4),
        array("points", np.float32, count, POINTS, 2),
        array("sources", np.int32, count),
    )
    sound = _in_unit_ball(descriptors) and (abs(model.positions) < LARGEST_LOG).all()
    _require(
        count and sound and (model.boxes[:, 2:] > model.boxes[:, :2]).all(), "a model is wrong"
    )
    raw = array("raw", np.float64, None)
    _require(len(raw) > 1 and (np.diff(raw) > 0).all(), "a calibration is wrong")
    calibration = Calibration(raw, array("scores", np.float64, len(raw)))
    if not rescore:
        return LearntClass(label, model, None, None, calibration)
    support = array("support", np.float32, None, GRID_LENGTH)
    _require(_in_unit_ball(support), "a classifier is wrong")
    rescorer = Rescorer(support, array("weights", np.float64, len(support)))
    regression = array("regression", np.float32, 4, GRID_LENGTH + 1)
    return LearntClass(label, model, regression, rescorer, calibration)
