"""Runs the speed comparisons and prints how pyshape's times stand to the others'."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import report

HERE = Path(__file__).parent
# These would hold the peers' BLAS to a slower kernel or to fewer threads than conftest.py gives it.
BLAS_SETTINGS = ("OPENBLAS_", "OMP_NUM_THREADS", "MKL_NUM_THREADS")


def measure(selection: str) -> dict[str, Any]:
    environment = {k: v for k, v in os.environ.items() if not k.startswith(BLAS_SETTINGS)}
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        command = [sys.executable, "-m", "pytest", "-q", str(HERE), "-k", selection]
        command += ["--benchmark-quiet", "--benchmark-max-time=0.3", f"--benchmark-json={results}"]
        if subprocess.run(command, env=environment, stdout=sys.stderr).returncode:
            sys.exit("a benchmark failed, or none was selected")
        return json.loads(results.read_text(encoding="utf-8"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("-k", default="", metavar="WORDS", help="select cases, as pytest -k does")
    choice.add_argument("--docs", action="store_true", help="rewrite the docs' table and chart")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the ratios")
    arguments = parser.parse_args()
    results = measure(arguments.k)
    cases = report.read_cases(results)
    text = f"{report.describe_machine(results)}\n\n{report.table(cases)}"
    print(text)
    if arguments.chart:
        report.draw(cases, arguments.chart)
    if arguments.docs:
        report.draw(cases, HERE.parent / "docs" / "benchmarks.png")
        report.replace_results(HERE.parent / "docs" / "benchmarks.md", text)


if __name__ == "__main__":
    main()
