import json
import os
from pathlib import Path

import numpy as np
import pytest

import pyshape as ps
from pyshape.detection.results import FORMS, ScoredBoxes

IMAGES = ["set/Mugs/a.jpg", "set/Swans/a.jpg", "=b,\n猫" + os.fsdecode(b"\xff.jpg")]
FOUND = [
    ScoredBoxes([[0.5, 1, 10, 20], [-2, 3, 4, 5]], [0.125, -7], ["mug", '=a;"b"']),
    ScoredBoxes([], [], []),
    ScoredBoxes([[1, 2, 3, 4]], [1e-9], ["007"]),
]
TRUTH = ps.Annotations(IMAGES, [[]] * 3, [[]] * 3, image_ids=[0, 5, 9], class_ids={"mug": 0})


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plain(detections):
    return [(np.ravel(d.boxes).tolist(), list(d.scores), d.labels) for d in detections]


def read(text):
    Path("found").write_text(text)
    return ps.read_detections("found", TRUTH)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("nothing", [False, True])
def test_round_trip(form, nothing):
    found = [FOUND[1]] * 3 if nothing else FOUND
    ps.write_detections("found", IMAGES, found, form)
    assert plain(ps.read_detections("found", TRUTH)) == plain(found)


def test_coco_results_take_the_annotations_ids_or_count_from_one():
    for annotations, ids in ((None, [1, 1, 1, 2, 3, 3]), (TRUTH, [0, 0, 0, 1, 9, 2])):
        ps.write_detections("found.json", IMAGES, FOUND, "coco", annotations)
        records = json.loads(Path("found.json").read_text())
        assert [r[key] for r in records for key in ("image_id", "category_id")] == ids
        assert records[0]["bbox"] == [0.5, 1, 9.5, 19]


@pytest.mark.parametrize(
    "text",
    [
        '[{"image_id": "5", "category_id": 0.0, "bbox": [1.5, 2, 1.5, 2], "score": "0.5"}]',
        "Run 1\n\nLabel;Image;Score;X0;Y0;X1;Y1;Note\n"
        " mug ;D:\\old\\Swans\\a.jpg;0,5;1,5;2;3;4\n;;\n",
        "image\tlabel\tscore\tx0\ty0\tx1\ty1\n/moved/Swans/a.jpg\tmug\t.5\t1.5\t2\t3\t4",
    ],
)
def test_files_from_other_tools_and_machines(text):
    assert plain(read(text)) == [([], [], []), ([1.5, 2, 3, 4], [0.5], ["mug"]), ([], [], [])]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"image_id": 1}]', "record 1: the annotations have no image_id 1"),
        ('{"image": "a.jpg", "detections": []}', "could be set/Mugs/a.jpg or set/Swans/a.jpg"),
        ('{"image": "c.jpg", "detections": []}', "c.jpg is not among the annotated images"),
        ('[{"image_id": 0, "category_id": 0, "bbox": [1, 1, 1, 1]}]', "'score' is missing"),
        ("image,label,score,x0,y0,x1,y1\nMugs/a.jpg,mug,0,5,1,2,3,4", "line 2: found 8 values"),
        ("", "is empty"),
        ("a,b\n1,2", "expected JSON, or the columns"),
    ],
)
def test_errors(text, cause):
    with pytest.raises(ValueError, match=f"^found.*{cause}"):
        read(text)


def test_another_photo_of_the_same_name_is_not_mistaken_for_it():
    for folder in ("set/Mugs", "other/Mugs"):
        Path(folder).mkdir(parents=True)
        Path(folder, "a.jpg").write_text(folder)
    with pytest.raises(ValueError, match="not among the annotated images"):
        read('{"image": "other/Mugs/a.jpg", "detections": []}')


def test_a_failure_leaves_no_file():
    with pytest.raises(ValueError, match="detections has 2 items; expected 3"):
        ps.write_detections("found.csv", IMAGES, FOUND[:2])
    assert not os.listdir()
