import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

import pyshape as ps
from pyshape.cli.main import main

OBJECT = {"id": 0, "image_id": 0, "category_id": 0, "bbox": [0, 0, 10, 10]}
LABEL = "$\\mug$\x1b[2J"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = {
        "images": [{"id": 0, "file_name": "a.png"}],
        "annotations": [OBJECT],
        "categories": [{"id": 0, "name": LABEL}],
    }
    Path("truth.json").write_text(json.dumps(truth))
    Path("found.json").write_text(json.dumps([OBJECT | {"score": 1}]))
    Path("none.json").write_text("[]")


def run(line):
    return CliRunner().invoke(main, ["evaluate", *line.split()], catch_exceptions=False)


@pytest.mark.parametrize(("name", "figure"), [("found", 1), ("none", 0)])
def test_a_perfect_detection_with_ids_from_zero_and_no_detection(name, figure):
    record = json.loads(run(f"{name}.json truth.json --json --fppi 0.1").stdout)
    assert record["ap"] == record["classes"][LABEL]["recall_at_fppi"]["0.1"] == figure


def test_table_and_picture():
    result = run("found.json . --plot curves.png")
    row = ["$\\mug$\\x1b[2J", "1", "1", "100.0%", "100.0%", "1.000"]
    assert (result.stdout.splitlines()[2].split(), result.stderr) == (row, "")
    assert ps.read_image("curves.png").std() > 0


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("gone.json truth.json", 1, "gone.json does not exist"),
        ("truth.json found.json", 1, "expected one COCO object"),
        ("found.json truth.json --plot truth.json", 1, "one of the inputs"),
        ("found.json truth.json --iou 50", 2, "above 1"),
    ],
)
def test_failures(line, status, cause):
    result = run(line)
    assert result.exit_code == status
    assert cause in result.stderr.splitlines()[-1]


def test_a_model_scores_as_its_detections_do():
    detector = ps.FragmentDetector(rescore=False).fit(*ps.synthetic_scenes(8))
    detector.save("model")
    scenes, boxes, labels = ps.synthetic_scenes(3, seed=1)
    paths = [f"{number}.png" for number in range(3)]
    for scene, path in zip(scenes, paths, strict=True):
        Image.fromarray(scene).save(path)
    ps.write_annotations("scenes.json", ps.Annotations(paths, boxes, labels))
    ps.write_detections("found.csv", paths, detector.predict(paths, fppi=None))
    by_model, by_file = (run(f"{name} scenes.json --json") for name in ("model", "found.csv"))
    assert by_model.stdout == by_file.stdout
    assert json.loads(by_model.stdout)["ap"] > 0.5
