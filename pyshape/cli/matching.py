"""What the commands that find shapes share: their options, and instances as table rows."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import click

from ..matching.instances.instance import Instance
from ..matching.instances.options import MODELS, Demands
from ..matching.regions import Region
from ..matching.result import Result
from .output import POSITIVE, warn

AnyResult = TypeVar("AnyResult", bound=Result)

MOST_PLOTTED = 6  # results in one picture
INSTANCE_HEADER = ("log10 NFA", "x0", "y0", "x1", "y1", "angle", "scale", "seen", "model")


def _check_range(ctx: click.Context, param: click.Parameter, value: Any) -> Any:
    try:
        Demands(**{str(param.name): value})
    except ValueError as error:
        raise click.BadParameter(str(error)) from error
    return value


def _check_box(ctx: click.Context, param: click.Parameter, box: Any) -> Any:
    if box is not None and not (box[0] < box[2] and box[1] < box[3]):
        raise click.BadParameter("expected two corners, with X0 below X1 and Y0 below Y1")
    return box


_RANGE: dict[str, Any] = {"type": (float, float), "metavar": "MIN MAX", "callback": _check_range}
_INSTANCE_OPTIONS = (
    click.option(
        "--eps", type=POSITIVE, default=0.01, show_default=True, help="False instances to expect."
    ),
    click.option(
        "--model",
        type=click.Choice(list(MODELS)),
        help="The kind of transform.  [default: the simplest that fits]",
    ),
    click.option("--mirror", is_flag=True, help="Also find mirror images."),
    click.option("--scale", help="Find only these scales.", **_RANGE),
    click.option("--angle", help="Find only these angles, in degrees clockwise.", **_RANGE),
    click.option(
        "--box",
        type=float,
        nargs=4,
        callback=_check_box,
        metavar="X0 Y0 X1 Y1",
        help="Use this part of the query.",
    ),
    click.option("--mask", metavar="IMAGE", help="Use the part of the query where this is bright."),
)


def instance_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --eps, --model, --mirror, --scale and --angle, as the library names them, and --box
    and --mask for `within`."""
    for option in reversed(_INSTANCE_OPTIONS):
        command = option(command)
    return command


def within(query: Any, box: tuple[float, ...] | None, mask: str | None) -> Any:
    """The query, or the part of it that --box and --mask ask for."""
    return query if box is None and mask is None else Region(query, box, mask)


class Skipped(list[Exception]):
    """As `on_error`, reports each input that cannot be read, and remembers it."""

    def __call__(self, error: Exception) -> None:
        self.append(error)
        warn(f"Error: {error}")


def best_results(results: list[AnyResult]) -> list[AnyResult]:
    """The few that a picture has room for."""

    def log10_nfa(result: Result) -> float:
        return result.instances[0].log10_nfa if result.instances else math.inf

    return sorted(results, key=log10_nfa)[:MOST_PLOTTED]


def instance_row(instance: Instance) -> list[str]:
    return [
        f"{instance.log10_nfa:.1f}",
        *(f"{side:.0f}" for side in instance.box),
        f"{round(instance.angle, 1) + 0:.1f}°",
        f"{instance.scale:.4g}",
        f"{instance.seen:.0%}",
        instance.model + ", mirrored" * instance.mirrored,
    ]
