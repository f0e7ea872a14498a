"""Slips at the command line."""

import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from PIL import Image

from pyshape.cli.main import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("L", (9, 9)).save("a.png")


def last_error(*arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert not result.stdout and os.listdir() == ["a.png"]
    return result.exit_code, result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("mach a.png a.png", 2, "Did you mean 'match'?"),
        ("match a.png ", 2, "An argument is empty"),
        ("index add index ", 2, "An argument is empty"),
        ("match a.png a.png --plot --json", 2, "found --json; expected a file's name"),
        ("match a.png a.png --plot out/", 2, "out/ is a folder"),
        ("train data -o models/", 2, "models/ is a folder"),
        ("detect model a.png -o -", 2, "or /dev/stdout"),
        ("train data -o gone/model", 1, "its folder does not exist"),
        ("evaluate gone.json data", 1, "gone.json does not exist"),
        ("index add a.png/index a.png", 1, "index: Not a directory"),
    ],
)
def test_a_slip_is_named_before_any_work(line, status, cause):
    found, message = last_error(*line.split(" "))
    assert found == status and cause in message and "Errno" not in message


def test_a_read_only_folder(monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: not os.path.isdir(path))  # even for root
    assert last_error("demo") == (
        1,
        "Error: pyshape-demo.png cannot be written: its folder is read-only",
    )


def test_a_data_set_that_does_not_fit_in_memory(monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr("pyshape.detection.annotations.coco.read_text", fail)
    assert last_error("train", "a.png", "--form", "coco", "-o", "model") == (
        1,
        "Error: there is not enough memory to read a.png",
    )


@pytest.mark.parametrize(("closed", "lines"), [(">&-", 0), ("2>&-", 1), ("| true", 0)])
def test_a_closed_stream_is_no_crash(closed, lines):
    script = f'"$0" -m pyshape match a.png a.png {closed}'
    result = subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True)
    assert (result.returncode, len(result.stdout.splitlines()), result.stderr) == (0, lines, "")
