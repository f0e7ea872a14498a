"""`pyshape detect`."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from ..base.files import find_images, write_lines
from ..base.plotting import finish_figure, new_figure, plain_text
from ..detection.annotations import ethz, read_annotations
from ..detection.detections import Detections
from ..detection.results import FORMS, detection_lines, form_of
from .cluster import scheduler_option
from .output import (
    INPUT,
    OUTPUT,
    POSITIVE,
    check_outputs,
    echo,
    json_option,
    plot_option,
    print_table,
    progress,
    warn,
    workers_option,
)

MOST_PANELS = 16
PANEL_INCHES = 5

Result = tuple[Path, Detections]


@click.command()
@click.argument("model", type=INPUT)
@click.argument("images", nargs=-1, required=True, type=INPUT)
@click.option(
    "--fppi",
    type=POSITIVE,
    default=0.3,
    show_default=True,
    help="False positives per image to put up with, for each class.",
)
@click.option("--all", "keep_all", is_flag=True, help="Keep every hypothesis, as for evaluation.")
@click.option(
    "-o",
    "--output",
    type=OUTPUT,
    help="Write the detections to this .json, .jsonl or .csv file.",
)
@click.option("--format", "form", type=click.Choice(FORMS), help="[default: by the file's suffix]")
@click.option(
    "--ids",
    type=INPUT,
    help="The COCO file whose image and category ids --format coco should use.",
)
@workers_option
@scheduler_option
@json_option
@plot_option
def detect(
    model: Path,
    images: tuple[Path, ...],
    fppi: float,
    keep_all: bool,
    output: Path | None,
    form: str | None,
    ids: Path | None,
    workers: int,
    executor: Any,
    as_json: bool,
    plot: Path | None,
) -> None:
    """Find the classes of MODEL in IMAGES, which are files or folders.

    An unreadable image is reported and skipped, and the exit status is then 1. --plot draws the
    first 16 images.
    """
    from ..detection.detector import FragmentDetector

    form = _chosen_form(form, as_json, output, ids)
    paths = find_images(photo for path in images for photo in ethz.photos_in(path) or [path])
    annotations = read_annotations(ids, ("val", "test")) if ids else None
    inputs = [model, *paths, *(annotations.files if annotations else ())]
    check_outputs(output, plot, inputs)
    detector = FragmentDetector.load(model, workers=workers)
    outcomes = detector.predict_iter(
        paths, fppi=None if keep_all else fppi, yield_errors=True, executor=executor
    )
    run = _Run(paths, progress(outcomes, "Detecting", len(paths)))
    if form is None:
        _print(run)
    elif output:
        write_lines(output, detection_lines(run, form, annotations), inputs)
        count = len(paths) - run.failures
        warn(f"Wrote the detections of {count} image{'s' * (count != 1)} to {output}")
    else:
        for line in detection_lines(run, form, annotations):
            echo(line)
    if plot:
        _draw(run.first, plot)
    if run.failures:
        raise click.ClickException(f"{run.failures} of {len(paths)} images could not be read")


def _chosen_form(
    form: str | None, as_json: bool, output: Path | None, ids: Path | None
) -> str | None:
    if as_json and form not in (None, "jsonl"):
        raise click.UsageError(f"--json and --format {form} contradict each other")
    if ids and form != "coco":
        raise click.UsageError("--ids goes with --format coco")
    return "jsonl" if as_json else form or (form_of(output) if output else None)


class _Run:
    """Yields the results as they come, reports the failures, and keeps the first few to draw."""

    def __init__(self, paths: list[Path], outcomes: Iterable[Detections | Exception]) -> None:
        self._paths, self._outcomes = paths, outcomes
        self.first: list[Result] = []
        self.failures = 0

    def __iter__(self) -> Iterator[Result]:
        for path, outcome in zip(self._paths, self._outcomes, strict=True):
            if isinstance(outcome, Exception):
                self.failures += 1
                if self.failures == len(self._paths):
                    raise outcome  # so that an empty result replaces no earlier file
                warn(f"Skipped: {outcome}")
                continue
            if len(self.first) < MOST_PANELS:
                self.first.append((path, outcome))
            yield path, outcome


def _print(results: Iterable[Result]) -> None:
    rows: list[list[object]] = []
    for path, found in results:
        rows += [
            [path, label, f"{score:.2f}", *(f"{value:.0f}" for value in box)]
            for label, score, box in zip(found.labels, found.scores, found.boxes, strict=True)
        ] or [[path, "(nothing)", *[""] * 5]]
    print_table(["image", "class", "score", "x0", "y0", "x1", "y1"], rows)


def _draw(results: list[Result], path: Path) -> None:
    columns = math.ceil(math.sqrt(len(results)))
    rows = math.ceil(len(results) / columns)
    figure = new_figure(columns * PANEL_INCHES, rows * PANEL_INCHES * 0.8, path)
    for index, (image, found) in enumerate(results, 1):
        axes = figure.add_subplot(rows, columns, index)
        found.plot(axes=axes)
        axes.set_title(plain_text(image), size=9)
    finish_figure(figure, path)
