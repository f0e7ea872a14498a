"""Thin Cython bindings of csrc/. Callers validate; these only convert and call."""

from importlib.util import find_spec
from pathlib import Path

if find_spec(f"{__name__}.core") is None:
    raise ImportError(
        f"pyshape was imported from its source in {Path(__file__).parents[2]}, which is not built: "
        "run `pip install -e .` there, or start Python in another folder"
    )
