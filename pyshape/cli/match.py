"""`pyshape match`."""

import os
from pathlib import Path
from typing import Any

import click

from ..base.files import find_images
from ..base.plotting import check_picture
from ..matching.coding.frames import FRAMES, INVARIANCES
from ..matching.drawing import plot_results
from ..matching.matcher import match_many, one_or_many
from ..matching.result import MatchResult
from .matching import INSTANCE_HEADER, Skipped, best_results, instance_options, instance_row, within
from .output import (
    echo,
    json_option,
    plot_option,
    print_json,
    print_table,
    progress,
    workers_option,
)


@click.command()
@click.argument("query")
@click.argument("scenes", nargs=-1, required=True)
@click.option(
    "--invariance",
    type=click.Choice(INVARIANCES),
    default="affine",
    show_default=True,
    help="Of the codes.",
)
@click.option(
    "--frames",
    type=click.Choice(FRAMES),
    default="arcs",
    show_default=True,
    help="Of the codes; tangents are the paper's.",
)
@instance_options
@json_option
@plot_option
@workers_option
def match(
    query: str,
    scenes: tuple[str, ...],
    box: tuple[float, ...] | None,
    mask: str | None,
    as_json: bool,
    plot: Path | None,
    **options: Any,
) -> None:
    """Find the shape QUERY in each of the images SCENES.

    QUERY is an image, an SVG or x,y CSV outline, or a folder of images and SVG files. A folder of
    SCENES stands for the images under it. A file that cannot be read is reported and skipped, and
    the exit status is then 1. The picture shows the six best pairs.
    """
    query_paths = [os.fspath(path) for path in one_or_many(query, outlines=True)]
    scene_paths = find_images(scenes)
    check_picture(plot, [*query_paths, *scene_paths, mask])
    skipped = Skipped()
    queries = [within(path, box, mask) for path in query_paths]
    best: list[MatchResult] = []
    results = match_many(queries, scene_paths, on_error=skipped, **options)
    pair_count = (len(queries) - len(skipped)) * len(scene_paths)
    for result in progress(results, "matching", pair_count, "pair"):
        if as_json:
            print_json(result.as_dict())
        else:
            print_result(result)
        best = best_results([*best, result])
    if plot and best:
        plot_results(best, plot)
    if skipped:
        raise SystemExit(1)


def print_result(result: MatchResult) -> None:
    echo(f"{result.query} in {result.scene}: {result.summary}")
    if result.instances:
        print_table(INSTANCE_HEADER, map(instance_row, result.instances))
