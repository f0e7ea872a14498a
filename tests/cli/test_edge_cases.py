"""Inputs that trip other tools, through the commands."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from skimage import data

import pyshape as ps
from pyshape.cli.main import main

HORSE = ~data.horse()
SILHOUETTE = HORSE * np.uint8(255)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("horse.png", SILHOUETTE)


def save(name, pixels, mode=None, **options):
    image = Image.fromarray(pixels)
    (image.convert(mode) if mode else image).save(name, **options)
    return name


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def match(query, scene):
    result = run("match", "--json", "--", query, scene)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def assert_in_place(query, scene, shift=(0, 0)):
    (instance,) = match(query, scene)["instances"]
    expected = [[1, 0, shift[0]], [0, 1, shift[1]], [0, 0, 1]]
    np.testing.assert_allclose(instance["transform"], expected, atol=0.25)


@pytest.mark.parametrize("scene", [SILHOUETTE, ~SILHOUETTE], ids=["itself", "negative"])
def test_a_clean_binary_mask(scene):
    assert_in_place("horse.png", save("scene.png", scene))


def test_x_runs_along_a_row():
    assert_in_place(
        "horse.png", save("scene.png", np.pad(SILHOUETTE, [(10, 0), (40, 0)])), (40, 10)
    )


@pytest.mark.parametrize("dtype", ["?", "u2", "f4", "f8"])
def test_dtype(dtype):
    assert_in_place("horse.png", save("scene.tif", HORSE.astype(dtype)))


def test_equal_brightness():
    colours = np.where(HORSE[..., None], [255, 0, 0], [0, 130, 0]).astype(np.uint8)
    assert np.ptp(Image.fromarray(colours).convert("L")) == 0
    assert_in_place("horse.png", save("scene.png", colours))


@pytest.mark.parametrize("ink", [0, 255])
def test_a_transparent_logo(ink):
    logo = np.dstack([np.full_like(SILHOUETTE, ink)] * 3 + [SILHOUETTE])
    assert_in_place(save("logo.png", logo), "horse.png")


@pytest.mark.parametrize(("name", "mode"), [("a.png", "P"), ("a.jpg", "CMYK"), ("a.png", "RGB")])
def test_palette_and_cmyk(name, mode):
    colours = np.where(HORSE[..., None], [200, 30, 30], [240, 240, 160]).astype(np.uint8)
    assert_in_place("horse.png", save(name, colours, mode))


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (1, 500), (17, 31), (200, 300)])
def test_odd_sizes_and_constant_images_say_why_nothing_is_found(shape, rng):
    constant = save("constant.png", np.full(shape, 7, np.uint8))
    assert match("horse.png", constant)["reason"] == "the scene has no boundaries"
    assert match(constant, "horse.png")["reason"] == "the query has no boundaries"
    noise = save("noise.png", rng.integers(0, 256, shape, np.uint8))
    assert match("horse.png", noise)["reason"] and match(noise, "horse.png")["reason"]


def test_convex_closed_curves():
    coins = save("coins.png", data.coins())
    assert_in_place(coins, coins)


def test_a_very_long_chain():
    serpentine = np.zeros((2048, 2048), bool)
    serpentine[8:-8, 8:-8] = (np.arange(2032) // 16 % 2 == 0)[:, None]
    for turn, row in enumerate(range(24, 2024, 32)):
        serpentine[row : row + 16, np.s_[8:24] if turn % 2 else np.s_[-24:-8]] = True
    assert match("horse.png", save("serpentine.png", serpentine))["instances"] == []


@pytest.mark.parametrize("rows", ["0,0\n5,5\n10,10\n", "0,0\n10,0\n0,0\n10,0\n"])
def test_an_outline_of_no_area(rows, tmp_path):
    (tmp_path / "line.csv").write_text(rows)
    assert "the query has no" in match("line.csv", "horse.png")["reason"]


@pytest.mark.parametrize("value", ["nan", "inf"])
def test_values_that_are_not_finite(value, tmp_path):
    (tmp_path / "bad.csv").write_text(f"x,y\n0,0\n{value},5\n9,0\n")
    save("bad.tif", np.where(HORSE, np.float32(value), np.float32(0)))
    for name in ("bad.csv", "bad.tif"):
        result = run("match", name, "horse.png")
        assert result.exit_code == 1 and name in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "name", ["-a.png", "é $b$ [1].png", "a\nb\x1b[2J.png", os.fsdecode(b"\xff.png")], ids=ascii
)
def test_any_file_name(name):
    if sys.platform != "linux" and "\udcff" in name:
        pytest.skip("the system refuses such a name")
    assert match(save(name, SILHOUETTE), name)["scene"] == name
    lines = run("match", "--plot", "found.svg", "--", name, name).stdout.split("\n")
    assert len(lines) == 4 and all(map(str.isprintable, lines))


def test_a_pipe_whose_reader_has_gone_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "pyshape", "match", "horse.png", "horse.png", "--json"]
    package = {"PYTHONPATH": os.path.dirname(ps.__path__[0])}
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=os.environ | package)
    os.close(writer)
    assert b"Error" not in done.stderr


def test_a_training_box_over_the_border_is_clipped_and_used(tmp_path):
    rows, columns = (np.flatnonzero(HORSE.any(axis=axis)) for axis in (1, 0))
    (tmp_path / "Horses").mkdir()
    save("Horses/a.jpg", SILHOUETTE[:, : columns[-1] + 1])
    box = columns[0], rows[0], columns[-1] + 3, rows[-1] + 1
    (tmp_path / "Horses/a_horses.groundtruth").write_text(" ".join(map(str, box)))
    trained = json.loads(run("train", "Horses", "-o", "model", "--json").stdout)
    assert trained["classes"]["Horses"]["objects"] == 1
    best = json.loads(run("detect", "model", "horse.png", "--json").stdout)["detections"][0]
    np.testing.assert_allclose(best["box"], box, atol=15)
    for shape in [(1, 1), (2, 2), (1, 500), (17, 31), (200, 300)]:
        blank = save("blank.png", np.full(shape, 7, np.uint8))
        assert json.loads(run("detect", "model", blank, "--json").stdout)["detections"] == []
