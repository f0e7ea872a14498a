"""`pyshape evaluate`."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from ..base.files import is_stream, open_input
from ..base.plotting import check_picture
from ..detection import evaluation
from ..detection.annotations import Annotations, read_annotations
from ..detection.evaluation import ClassEvaluation, Evaluation
from ..detection.results import HasDetections, read_detections
from .datasets import data_set_options
from .output import (
    INPUT,
    POSITIVE,
    echo,
    json_option,
    plot_option,
    print_json,
    print_table,
    progress,
    workers_option,
)

MODEL_SIGNATURE = b"PK"  # a model file is a ZIP archive


@click.command()
@click.argument("source", metavar="MODEL_OR_DETECTIONS", type=INPUT)
@click.argument("data", type=INPUT)
@click.option(
    "--iou", type=POSITIVE, default=0.5, show_default=True, help="The least overlap of a match."
)
@click.option(
    "--fppi",
    type=POSITIVE,
    multiple=True,
    default=(0.3, 0.4),
    show_default=True,
    help="False positives per image at which to report recall; repeatable.",
)
@data_set_options("val, or else test")
@json_option
@plot_option
@workers_option
def evaluate(
    source: Path,
    data: Path,
    iou: float,
    fppi: tuple[float, ...],
    split: str | None,
    images: Path | None,
    form: str | None,
    as_json: bool,
    plot: Path | None,
    workers: int,
) -> None:
    """Measure a model, or a file of detections, against the annotations in DATA.

    DATA is in COCO, Pascal VOC, YOLO or ETHZ form. Detections are JSON, CSV or COCO results.
    """
    if iou > 1:
        raise click.BadParameter(f"{iou} is above 1", param_hint="'--iou'")
    check_picture(plot, [source, data])  # a large data set takes a minute to read
    is_model = _is_model(source)
    annotations = read_annotations(data, split or ("val", "test"), images=images, form=form)
    check_picture(plot, [source, *annotations.files])
    found = (
        _detect(source, annotations, workers) if is_model else read_detections(source, annotations)
    )
    result = evaluation.evaluate(annotations, found, iou)
    if as_json:
        print_json(_record(result, fppi) | {"split": annotations.split})
    else:
        part = f" of the {annotations.split} split" if annotations.split else ""
        echo(f"{result.images} images{part}, matched at IoU {iou:g}")
        _print(result, fppi)
    if plot:
        result.plot(plot)


def _detect(source: Path, annotations: Annotations, workers: int) -> Iterable[HasDetections]:
    from ..detection.detector import FragmentDetector

    detector = FragmentDetector.load(source, workers=workers)
    found = detector.predict_iter(annotations.images, fppi=None)
    return progress(found, "Detecting", len(annotations))


def _is_model(source: Path) -> bool:
    if is_stream(source):  # a pipe can be read only once
        return False
    with open_input(source) as file:
        return file.read(len(MODEL_SIGNATURE)) == MODEL_SIGNATURE


def _figures(result: Evaluation | ClassEvaluation, rates: tuple[float, ...]) -> dict[str, Any]:
    recalls = {f"{rate:g}": result.recall_at(rate) for rate in rates}
    return {"ap": result.ap, "voc_ap": result.voc_ap, "recall_at_fppi": recalls}


def _record(result: Evaluation, rates: tuple[float, ...]) -> dict[str, Any]:
    classes = {
        label: {"objects": one.objects, "detections": len(one.scores)}
        | _figures(one, rates)
        | {"curves": {key: getattr(one, key) for key in ("scores", "recall", "precision", "fppi")}}
        for label, one in result.classes.items()
    }
    return {
        "images": result.images,
        "iou": result.iou,
        **_figures(result, rates),
        "classes": classes,
    }


def _print(result: Evaluation, rates: tuple[float, ...]) -> None:
    def cells(one: Evaluation | ClassEvaluation) -> list[str]:
        if math.isnan(one.ap):
            return ["-"] * (len(rates) + 1)
        return [*(f"{one.recall_at(rate):.1%}" for rate in rates), f"{one.ap:.3f}"]

    header = ["class", "objects", "detections", *(f"recall at {r:g} FPPI" for r in rates), "AP"]
    rows = [[label, c.objects, len(c.scores), *cells(c)] for label, c in result.classes.items()]
    print_table(header, [*rows, ["mean", "", "", *cells(result)]])
