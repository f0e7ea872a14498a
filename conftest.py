"""Keeps this folder's source, unless it is built in place, from hiding the installed package."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
if not any(ROOT.glob("pyshape/_native/*.so")):
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != ROOT]
    os.environ["PYTHONSAFEPATH"] = "1"  # the same for the Pythons that tests start
