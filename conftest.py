"""Lets `python -m pytest` test the installed package where this folder's copy is not built."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
if not any(ROOT.glob("pyshape/_native/*.so")):
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != ROOT]
