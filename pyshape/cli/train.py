"""`pyshape train`."""

from collections import Counter
from pathlib import Path

import click

from ..detection.annotations import read_annotations
from .datasets import data_set_options
from .output import (
    INPUT,
    OUTPUT,
    check_outputs,
    echo,
    json_option,
    plot_option,
    print_json,
    print_table,
    progress,
    workers_option,
)


@click.command()
@click.argument("data", type=INPUT)
@click.option(
    "-o",
    "--output",
    metavar="MODEL",
    required=True,
    type=OUTPUT,
    help="The file to write the detector to.",
)
@click.option("--mirror", is_flag=True, help="Also find objects that face the other way.")
@click.option(
    "--rescore/--no-rescore",
    default=True,
    help="Add the learnt rescoring (the default), or keep to the paper's score.",
)
@data_set_options("train")
@workers_option
@json_option
@plot_option
def train(
    data: Path,
    output: Path,
    mirror: bool,
    rescore: bool,
    split: str | None,
    images: Path | None,
    form: str | None,
    workers: int,
    as_json: bool,
    plot: Path | None,
) -> None:
    """Learn to detect the classes that are boxed in DATA.

    DATA is in COCO, Pascal VOC, YOLO or ETHZ form. --plot draws each class's model.
    """
    from ..detection.detector import FragmentDetector

    check_outputs(output, plot, ())  # a large data set takes a minute to read
    annotations = read_annotations(data, split, images=images, form=form)
    check_outputs(output, plot, annotations.files)
    ignored = [[region.box for region in regions] for regions in annotations.ignored]
    detector = FragmentDetector(rescore, mirror=mirror, workers=workers).fit(
        annotations.images,
        annotations.boxes,
        annotations.labels,
        ignored=ignored,
        progress=progress,
    )
    detector.save(output)
    objects = Counter(label for labels in annotations.labels for label in labels)
    rows = [
        (label, objects[label], len(detector.model_fragments(label))) for label in sorted(objects)
    ]
    if as_json:
        classes = {label: {"objects": count, "fragments": size} for label, count, size in rows}
        print_json({"model": output, "images": len(annotations), "classes": classes})
    else:
        print_table(["class", "objects", "model fragments"], rows)
        echo(f"Learnt from {len(annotations)} images, and saved to {output}")
    if plot:
        detector.plot(plot)
