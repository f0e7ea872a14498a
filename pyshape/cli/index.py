"""`pyshape index`."""

from pathlib import Path
from typing import Any

import click

from ..base.files import find_images
from ..matching.coding.frames import FRAMES, INVARIANCES
from ..matching.index.shape_index import ShapeIndex
from .cluster import scheduler_option
from .output import POSITIVE, echo, json_option, print_json, progress, warn, workers_option

folder_argument = click.argument("folder", metavar="INDEX")
wait_option = click.option(
    "--wait", type=POSITIVE, default=10, show_default=True, help="Seconds to await another writer."
)


@click.group()
def index() -> None:
    """Build and keep an index of images, for `pyshape search`."""


@index.command()
@folder_argument
@click.argument("images", nargs=-1, required=True)
@click.option("--invariance", type=click.Choice(INVARIANCES), help="Of a new index's codes.")
@click.option("--frames", type=click.Choice(FRAMES), help="Of a new index's codes.")
@wait_option
@json_option
@workers_option
@scheduler_option
def add(
    folder: str, images: tuple[str, ...], as_json: bool, workers: int, executor: Any, **options: Any
) -> None:
    """Add IMAGES, which are files or folders, creating INDEX if need be.

    Unchanged images are skipped and changed ones replaced, so the same command finishes a run that
    was cut short. An unreadable image is reported and skipped, and the exit status is then 1.
    """
    collection, paths = ShapeIndex(folder, **options), find_images(images)
    with progress(None, "adding", len(paths)) as bar:

        def tell(name: Path | str, error: Exception | None) -> None:
            bar.update()
            if error is not None:
                warn(f"Error: {error}")

        report = collection.add(paths, workers=workers, executor=executor, on_image=tell)
    if as_json:
        print_json(vars(report))
    else:
        counts = vars(report) | {"failed": len(report.failed)}
        echo(", ".join(f"{count} {name}" for name, count in counts.items()))
    if report.failed:
        raise SystemExit(1)


@index.command()
@folder_argument
@click.argument("images", nargs=-1, required=True)
@wait_option
def remove(folder: str, images: tuple[str, ...], wait: float) -> None:
    """Remove IMAGES, which are files, folders or ids, from INDEX. The files are not touched."""
    echo(f"{ShapeIndex(folder, wait=wait).remove(images)} removed")


@index.command()
@folder_argument
@click.option("--images", is_flag=True, help="List the images instead.")
@json_option
def info(folder: str, images: bool, as_json: bool) -> None:
    """Show the size and settings of INDEX."""
    collection = ShapeIndex(folder)
    if images:
        for name in collection.images():
            print_json({"image": name}) if as_json else echo(name)
    elif as_json:
        print_json(collection.info())
    else:
        for key, value in collection.info().items():
            echo(f"{key:12}{value:,}" if isinstance(value, int) else f"{key:12}{value}")


@index.command()
@folder_argument
@click.option("--repair", is_flag=True, help="Drop damaged segments, to be added again.")
@wait_option
def check(folder: str, repair: bool, wait: float) -> None:
    """Test every byte of INDEX against its checksums."""
    collection = ShapeIndex(folder, wait=wait)
    if repair:
        echo(f"{collection.repair()} images dropped")
    elif damaged := collection.check():
        for path in damaged:
            warn(f"Error: {path} is damaged")
        raise SystemExit(1)
    else:
        echo("the index is sound")
