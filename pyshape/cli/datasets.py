"""The options that say which annotations to read, for the commands that take a data set."""

from collections.abc import Callable
from typing import Any

import click

from ..detection.annotations import FORMS
from .output import INPUT

Command = Callable[..., Any]


def data_set_options(default_split: str) -> Callable[[Command], Command]:
    """Add `split`, `images` and `form`, which `read_annotations` takes under the same names."""
    split = click.option(
        "--split", help=f"The part of a divided data set to read.  [default: {default_split}]"
    )
    images = click.option(
        "--images",
        type=INPUT,
        help="The photos' folder, if it is in none of the usual places.",
    )
    form = click.option(
        "--form", type=click.Choice(FORMS), help="The annotations to read, if there are several."
    )
    return lambda command: split(images(form(command)))
