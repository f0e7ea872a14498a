"""`pyshape search`."""

from pathlib import Path
from typing import Any

import click

from ..base.plotting import check_picture
from ..matching.index.result import COLUMNS, TOP_IMAGES, SearchResult, contact_sheet
from ..matching.index.shape_index import ShapeIndex
from ..matching.matcher import one_or_many
from .cluster import scheduler_option
from .matching import INSTANCE_HEADER, Skipped, best_results, instance_options, instance_row, within
from .output import (
    echo,
    json_option,
    plot_option,
    print_csv,
    print_json,
    print_table,
    progress,
    workers_option,
)

MEASURES = "log10_nfa", "angle", "scale", "seen", "mirrored", "model"
MATRIX = [f"h{row}{column}" for row in "123" for column in "123"]
CSV_HEADER = "query", "image", "x0", "y0", "x1", "y1", *MEASURES, *MATRIX


@click.command()
@click.argument("folder", metavar="INDEX")
@click.argument("queries", nargs=-1)
@click.option("--self", "itself", is_flag=True, help="Find the images that share a shape.")
@instance_options
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, an instance a line.")
@plot_option
@workers_option
@scheduler_option
def search(
    folder: str,
    queries: tuple[str, ...],
    itself: bool,
    box: tuple[float, ...] | None,
    mask: str | None,
    as_json: bool,
    as_csv: bool,
    plot: Path | None,
    **options: Any,
) -> None:
    """Find each of the shapes QUERIES in the images of INDEX.

    A query is an image, an SVG or x,y CSV outline, or a folder of images and SVG files. One that
    cannot be read is reported and skipped, and the exit status is then 1.
    """
    if itself == bool(queries) or (itself and (box or mask)):
        raise click.UsageError("give either QUERIES, with any --box or --mask, or --self")
    if as_json and as_csv:
        raise click.UsageError("give either --json or --csv")
    index, paths = ShapeIndex(folder), list(one_or_many(queries, outlines=True))
    check_picture(plot, [*paths, mask, *(index.images() if plot else ())])
    skipped = Skipped()
    if itself:
        results = index.search_self(**options)
    else:
        results = index.search_many(
            [within(p, box, mask) for p in paths], on_error=skipped, **options
        )
    if as_csv:
        print_csv(CSV_HEADER)
    best: list[SearchResult] = []
    for result in progress(results, "searching", len(paths) or len(index), "query"):
        if as_json:
            print_json(result.as_dict())
        elif as_csv:
            _print_records(result)
        elif result.instances or not itself:
            _print_result(result)
        best = best_results([*best, result])
    if itself:  # as in the table, images that share nothing are left out
        best = [result for result in best if result.instances] or best[:1]
    if plot and best:
        contact_sheet(best, plot, TOP_IMAGES if len(best) == 1 else COLUMNS - 1)
    if skipped:
        raise SystemExit(1)


def _print_result(result: SearchResult) -> None:
    echo(f"{result.query}: {result.summary}")
    if result.instances:
        rows = ([*instance_row(instance), instance.image] for instance in result.instances)
        print_table([*INSTANCE_HEADER, "image"], rows)


def _print_records(result: SearchResult) -> None:
    for found in result.instances:
        measures = (getattr(found, name) for name in MEASURES)
        print_csv([result.query, str(found.image), *found.box, *measures, *found.transform.flat])
