import json

import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from PIL import Image

import pyshape as ps
from pyshape.cli.demo_detection import demo_detection
from pyshape.cli.main import main


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Scenes in COCO form, and a model trained on them."""
    folder = tmp_path_factory.mktemp("scenes")
    for name, count, seed in (("train", 8, 0), ("test", 3, 1)):
        images, boxes, labels = ps.synthetic_scenes(count, classes=["mug", "bird"], seed=seed)
        paths = [folder / name / f"{name}{index}.png" for index in range(count)]
        (folder / name).mkdir()
        for image, path in zip(images, paths, strict=True):
            Image.fromarray(image).save(path)
        ps.write_annotations(folder / name / "boxes.json", ps.Annotations(paths, boxes, labels))
    result = run("train", folder / "train", "-o", folder / "model", "--plot", folder / "model.png")
    assert "Learnt from 8 images" in result.stdout, result.output
    assert (folder / "model.png").exists()
    return folder


def test_table_and_picture(folder, tmp_path):
    result = run("detect", folder / "model", folder / "test", "--plot", tmp_path / "found.png")
    assert result.exit_code == 0
    assert result.stdout.split()[:3] == ["image", "class", "score"]
    assert result.stdout.count("mug") >= 3
    assert (tmp_path / "found.png").exists()


def test_json_has_a_line_per_image(folder):
    result = run("detect", folder / "model", folder / "test", "--json", "--fppi", 0.01)
    records = [json.loads(line) for line in result.stdout.splitlines()]
    labels = [{found["label"] for found in record["detections"]} for record in records]
    assert labels == [{"mug", "bird"}] * 3


@pytest.mark.parametrize("name", ["found.csv", "found.json", "coco.json"])
def test_written_detections_evaluate_well(folder, tmp_path, name):
    truth, output = folder / "test" / "boxes.json", tmp_path / name
    options = ["--format", "coco", "--ids", truth] if name == "coco.json" else []
    run("detect", folder / "model", folder / "test", "--all", "-o", output, *options)
    assert json.loads(run("evaluate", output, truth, "--json").stdout)["ap"] > 0.9


def test_an_unreadable_image_is_skipped_and_fails_the_run(folder, tmp_path):
    (tmp_path / "bad.png").write_text("no picture")
    result = run("detect", folder / "model", tmp_path / "bad.png", folder / "test", "--json")
    assert (result.exit_code, len(result.stdout.splitlines())) == (1, 3)
    assert "bad.png" in result.stderr


def test_no_output_replaces_an_input_or_an_earlier_result_with_nothing(folder, tmp_path):
    (tmp_path / "found.csv").write_text("earlier")
    for arguments in (
        ["detect", folder / "model", folder / "test", "-o", folder / "model"],
        ["train", folder / "train", "-o", folder / "train" / "boxes.json"],
    ):
        assert "is one of the inputs" in run(*arguments).stderr
    result = run("detect", folder / "model", "gone.png", "-o", tmp_path / "found.csv")
    assert (result.exit_code, (tmp_path / "found.csv").read_text()) == (1, "earlier")


def test_the_edge_maps_of_an_ethz_folder_are_no_photos(folder, tmp_path):
    def count():
        return len(run("detect", folder / "model", tmp_path, "--json").stdout.splitlines())

    for name in ("a.jpg", "a_edges.tif", "a.mask.0.png"):
        Image.new("L", (40, 30)).save(tmp_path / name)
    assert count() == 3
    (tmp_path / "a_mugs.groundtruth").write_text("1 1 20 20")
    assert count() == 1


def test_a_file_that_is_no_model(folder):
    result = run("detect", folder / "model.png", folder / "test")
    assert result.exit_code == 1
    assert "model.png is damaged or is no pyshape model" in result.stderr


def test_demo(capsys):
    axes = Figure().add_subplot()
    demo_detection([axes])
    assert len(axes.patches) == 3
    assert capsys.readouterr().out.count("%") == 3
