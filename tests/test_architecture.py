"""Imports point one way, in Python and in C, as docs/architecture.md describes."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

import pyshape

PACKAGE = Path(pyshape.__file__).parent
CORE = Path(__file__).parents[1] / "csrc"
MAY_USE = {
    "cli": {"matching", "detection", "kernels", "base", "_native"},
    "matching": {"kernels", "base", "_native"},
    "detection": {"kernels", "base", "_native"},
    "kernels": {"base", "_native"},
    "base": {"_native"},
}


def imported_modules(path):
    package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", MAY_USE)
def test_a_layer_imports_only_those_below_it(layer):
    imports = {
        (path.name, module.split(".")[1])
        for path in (PACKAGE / layer).rglob("*.py")
        for module in imported_modules(path)
        if module.startswith("pyshape.")
    }
    assert imports
    allowed = {layer, "__version__", *MAY_USE[layer]}
    assert not {(file, used) for file, used in imports if used not in allowed}


@pytest.mark.parametrize("layer", ["matching", "detection", "kernels", "base"])
def test_c_includes_only_the_layers_below_it(layer):
    includes = {
        (path.name, used)
        for path in (CORE / layer).rglob("*.[ch]")
        for used in re.findall(r'#include "(\w+)', path.read_text("utf-8"))
    }
    assert includes
    assert not {(file, used) for file, used in includes if used not in {layer, *MAY_USE[layer]}}
