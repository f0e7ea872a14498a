"""The --scheduler option."""

from typing import Any

import click

CONNECT_SECONDS = 10


def _connect(ctx: click.Context, param: click.Parameter, address: str | None) -> Any:
    if address is None:
        return None
    try:
        from distributed import Client
    except ImportError as error:
        hint = "in pyshape's source folder, run: pip install '.[dask]'"
        raise click.ClickException(f"--scheduler needs Dask; {hint}") from error
    return ctx.with_resource(Client(address, timeout=CONNECT_SECONDS, set_as_default=False))


scheduler_option = click.option(
    "--scheduler",
    "executor",
    metavar="ADDRESS",
    callback=_connect,
    help="Work on this Dask cluster, whose workers see the same files.",
)
