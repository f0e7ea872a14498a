import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from skimage import data

from pyshape.cli.main import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scenes").mkdir()
    Image.fromarray(data.camera()[60:260, 150:350]).save("query.png")
    Image.fromarray(data.camera()).save("scenes/a camera.png")
    Image.fromarray(data.coins()).save("scenes/coins é.png")


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_json_has_a_line_for_each_pair():
    result = run("match", "query.png", "scenes", "--json")
    first, second = map(json.loads, result.stdout.splitlines())
    (instance,) = first["instances"]
    assert result.exit_code == 0 and (first["query"], first["scene"]) == (
        "query.png",
        "scenes/a camera.png",
    )
    np.testing.assert_allclose(
        instance["transform"], [[1, 0, 150], [0, 1, 60], [0, 0, 1]], atol=0.05
    )
    assert instance["log10_nfa"] < -50 and len(instance["box"]) == 4
    assert second["instances"] == [] and "best NFA" in second["reason"]


def test_the_table_and_the_picture():
    result = run("match", "query.png", "scenes", "--plot", "out.png")
    assert "query.png in scenes/a camera.png: 1 instance" in result.stdout
    assert "rigid" in result.stdout and "nothing is meaningful" in result.stdout
    assert Image.open("out.png").height > 1000


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ("--invariance similarity --eps 1e-9 --model affine", 1),
        ("--box 20 20 150 150 --angle -5 5", 1),
        ("--scale 2 3", 0),
    ],
)
def test_options(options, count):
    result = run("match", "query.png", "scenes/a camera.png", "--json", *options.split())
    assert len(json.loads(result.stdout)["instances"]) == count


@pytest.mark.parametrize("content", [None, b"", b"text", b"\x89PNG\r\n\x1a\n\0\0"])
def test_a_bad_file_is_one_line_and_other_scenes_go_on(content, tmp_path):
    if content is not None:
        (tmp_path / "bad.png").write_bytes(content)
    as_scene, as_query = (
        run("match", "query.png", "bad.png", "query.png"),
        run("match", "bad.png", "query.png"),
    )
    assert "1 instance" in as_scene.stdout
    for result in (as_scene, as_query):
        errors = [line for line in result.stderr.splitlines() if "bad.png" in line]
        assert result.exit_code == 1 and len(errors) == 1


def test_a_bad_file_in_a_folder_of_queries_is_reported_as_search_reports_it(tmp_path):
    (tmp_path / "logos").mkdir()
    (tmp_path / "logos/a.png").write_text("text")
    (tmp_path / "logos/b.png").write_bytes((tmp_path / "query.png").read_bytes())
    run("index", "add", "index", "query.png")
    for result in (run("match", "logos", "query.png"), run("search", "index", "logos")):
        assert result.exit_code == 1 and "1 instance" in result.stdout
        assert result.stderr.count("Error: logos/a.png is not an image") == 1


@pytest.mark.parametrize(
    "options", ["--eps 0", "--eps nan", "--scale 3 2", "--model x", "--box 9 9 5 5"]
)
def test_wrong_usage_exits_with_2(options):
    assert run("match", "query.png", "query.png", *options.split()).exit_code == 2


def test_a_picture_never_replaces_an_input(tmp_path):
    before = (tmp_path / "query.png").read_bytes()
    assert run("match", "query.png", "scenes", "--plot", "query.png").exit_code == 1
    assert (tmp_path / "query.png").read_bytes() == before


def test_the_demo_finds_what_it_promises_and_draws_it():
    result = run("demo")
    assert "photo: 1 instance" in result.stdout and "painted in: 3 instances" in result.stdout
    assert "mug" in result.stdout and Image.open("pyshape-demo.png").height > 1500


def test_help_lists_the_commands_and_info_the_target(simd_target):
    assert all(name in run("--help").stdout for name in ("demo", "match", "search", "train"))
    assert f"simd     {simd_target}" in run("info").stdout
