"""The `pyshape` command: its subcommands, and how failures reach the user."""

import importlib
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

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone
        except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
            from ..base.text import printable

            raise click.ClickException(printable(error) or "out of memory") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pyshape-match", prog_name="pyshape")
def main() -> None:
    """Find a shape in images and know how sure that is; detect object classes from contours."""
