"""What the compiler and the packaging must get right."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pyshape

PACKAGE = Path(pyshape.__file__).parent
HEAVY_LIBRARIES = {"scipy", "skimage", "sklearn", "matplotlib", "imagecodecs", "distributed"}


def run_python(script, folder):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.unsanitized
@pytest.mark.skipif(not shutil.which("objdump"), reason="needs objdump")
def test_the_compiler_fused_no_complex_product():
    """GCC 12 fuses (ac - bd, ad + bc) despite -ffp-contract=off, and then targets round apart."""
    code = subprocess.check_output(["objdump", "-d", *PACKAGE.rglob("*.so")], text=True)
    functions = re.split(r"\n\n(?=[0-9a-f]+ <)", code)
    assert len(functions) > 100
    fused = re.compile("vfmaddsub|vfmsubadd|fcmla")
    assert not [function.partition("\n")[0] for function in functions if fused.search(function)]


@pytest.mark.parametrize("option", ["--help", "info"])
def test_the_command_starts_without_heavy_libraries(option, tmp_path):
    script = (
        "import sys; from pyshape.cli.main import main; "
        f"main([{option!r}], standalone_mode=False); print(*sys.modules, file=sys.stderr)"
    )
    loaded = set(run_python(script, tmp_path).stderr.split())
    assert "pyshape.cli.main" in loaded
    assert not HEAVY_LIBRARIES & loaded


def test_an_unbuilt_source_folder_says_how_to_build_it(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "pyshape", ignore=shutil.ignore_patterns("*.so"))
    script = "import sys; sys.path.insert(0, ''); from pyshape import hausdorff"
    assert "pip install -e ." in run_python(script, tmp_path).stderr
