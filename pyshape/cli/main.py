"""The `pyshape` command: its subcommands, and how failures reach the user."""

import difflib
import importlib
import os
import sys
from typing import Any

import click

# Command NAME is the function NAME of pyshape.cli.NAME, imported on use. Its summary stands here
# so that `pyshape --help` imports none of them.
COMMANDS = {
    "demo": "Run an example, with no download, and draw the result.",
    "match": "Find a shape in images.",
    "index": "Store a collection of images for searching.",
    "search": "Find a shape in an indexed collection.",
    "train": "Learn object classes from images with boxes.",
    "detect": "Find a trained model's classes in images.",
    "evaluate": "Score detections against the true boxes.",
    "info": "Show the version, the SIMD target and the number of cores.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        return getattr(importlib.import_module(f"pyshape.cli.{name}"), name)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if not ctx.resilient_parsing:
            if "" in args:  # as a path, it would stand for the current folder
                ctx.fail("An argument is empty; is a shell variable unset?")
            if args[0] not in COMMANDS and (
                near := difflib.get_close_matches(args[0], COMMANDS, 1)
            ):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {near[0]!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone
        except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
            raise click.ClickException(_message(error)) from error


def _message(error: Exception) -> str:
    from ..base.text import printable

    if isinstance(error, OSError) and error.strerror:  # without "[Errno 13]"
        return printable(
            f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        )
    return printable(error) or "out of memory"


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pyshape-match", prog_name="pyshape")
def main() -> None:
    """Find a shape in images and know how sure that is; detect object classes from contours."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, as by 2>&-
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
