import csv
import json

import pytest
from click.testing import CliRunner

from pyshape.cli.main import main

from ..matching.index.collection import save_pictures


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = save_pictures(tmp_path / "images", 5)
    assert run("index", "add", "index", "images").stdout.startswith("5 added")
    return paths


def test_an_unreadable_image_is_skipped_with_status_1(paths):
    paths[0].with_name("bad.png").write_text("no image")
    result = run("index", "add", "index", "images", "--json")
    assert (result.exit_code, json.loads(result.stdout)["unchanged"]) == (1, 5)
    assert "bad.png" in result.stderr


def test_remove_info_and_check(paths):
    assert run("index", "remove", "index", "images/000.png").stdout == "1 removed\n"
    assert json.loads(run("index", "info", "index", "--json").stdout)["images"] == 4
    assert run("index", "info", "index", "--images").stdout.split() == list(map(str, paths[1:]))
    assert run("index", "check", "index").exit_code == 0
    assert run("index", "info", "images").exit_code == 1


def test_queries_stream_as_json_and_csv(paths):
    result = run("search", "index", paths[0], "missing.png", paths[2], "--json")
    records = list(map(json.loads, result.stdout.splitlines()))
    assert (result.exit_code, [len(record["instances"]) for record in records]) == (1, [2, 1])
    rows = list(csv.DictReader(run("search", "index", "--self", "--csv").stdout.splitlines()))
    assert [row["image"] for row in rows] == [str(paths[n]) for n in (3, 4, 0, 1)]


def test_the_contact_sheet_replaces_no_indexed_image(paths, tmp_path):
    assert "2 instances" in run("search", "index", paths[0], "--plot", "sheet.png").stdout
    assert run("search", "index", "--self", "--plot", "pairs.png").exit_code == 0
    assert (tmp_path / "sheet.png").exists() and (tmp_path / "pairs.png").exists()
    assert "one of the inputs" in run("search", "index", paths[0], "--plot", paths[1]).stderr


@pytest.mark.parametrize("arguments", [[], ["q.png", "--self"], ["q.png", "--json", "--csv"]])
def test_wrong_usage(arguments):
    assert run("search", "index", *arguments).exit_code == 2


def test_the_sheet_of_pairs_leaves_out_images_that_share_nothing(paths, monkeypatch):
    drawn = []
    monkeypatch.setattr("pyshape.cli.search.contact_sheet", lambda rows, *_: drawn.extend(rows))
    run("search", "index", "--self", "--plot", "pairs.png")
    assert len(drawn) == 4 and all(result.instances for result in drawn)
