"""`pyshape info`."""

import platform
from importlib.metadata import version

import click

from .._native import core
from ..base.parallel import core_count


@click.command()
def info() -> None:
    """Show the version, the SIMD target and the number of cores."""
    click.echo(f"pyshape  {version('pyshape-match')}")
    click.echo(f"python   {platform.python_version()} on {platform.machine()}")
    click.echo(f"simd     {core.target_name()} (available: {', '.join(core.TARGETS)})")
    click.echo(f"cores    {core_count()}")
