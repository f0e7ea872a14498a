import json
import pickle

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import pyshape as ps
from pyshape.detection.annotations import Ignored
from pyshape.detection.results import ScoredBoxes

BOX, FAR = [0, 0, 10, 10], [50, 50, 60, 60]
TRUTH = ps.Annotations(["a.jpg", "b.jpg"], [[BOX], [BOX]], [["mug"], ["mug"]])
NOTHING = ScoredBoxes([], [], [])


def random_coco(rng):
    """Crowded scenes on a coarse grid, so that scores and overlaps tie."""
    ids = rng.permutation(12).tolist()

    def record():
        box = [*rng.integers(0, 4, 2).tolist(), *rng.integers(3, 7, 2).tolist()]
        return {"image_id": int(rng.choice(ids)), "category_id": int(rng.integers(3)), "bbox": box}

    objects = [
        record() | {"id": id, "area": 1, "iscrowd": int(rng.random() < 0.1)} for id in range(1, 90)
    ]
    truth = {
        "info": {},
        "images": [{"id": id, "file_name": f"{id}.jpg"} for id in ids],
        "annotations": objects,
        "categories": [{"id": id, "name": name} for id, name in enumerate("abc")],
    }
    return truth, [record() | {"score": round(rng.random(), 1)} for _ in range(250)]


@pytest.mark.parametrize("seed", range(8))
def test_ap_agrees_with_pycocotools(tmp_path, seed):
    truth, results = random_coco(np.random.default_rng(seed))
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    (tmp_path / "theirs.json").write_text(json.dumps(results))
    annotations = ps.read_annotations(tmp_path / "truth.json")
    found = ps.read_detections(tmp_path / "theirs.json", annotations)
    ps.write_detections(tmp_path / "ours.json", annotations.images, found, "coco", annotations)
    coco = COCO(tmp_path / "truth.json")
    oracle = COCOeval(coco, coco.loadRes(str(tmp_path / "ours.json")), "bbox")
    oracle.evaluate()
    oracle.accumulate()
    for iou, at in ((0.5, 0), (0.75, 5)):
        expected = oracle.eval["precision"][at, :, :, 0, -1].mean(axis=0)
        result = ps.evaluate(annotations, found, iou)
        assert [one.ap for one in result.classes.values()] == pytest.approx(expected, abs=1e-9)
        assert result.ap == pytest.approx(expected.mean())


def test_curves_in_closed_form():
    found = [
        ScoredBoxes([BOX, BOX, FAR], [4, 3, 9], ["mug", "mug", "swan"]),
        ScoredBoxes([BOX], [2], ["mug"]),
    ]
    result = pickle.loads(pickle.dumps(ps.evaluate(TRUTH, found)))
    mug = result.classes["mug"]
    assert (mug.recall.tolist(), mug.fppi.tolist()) == ([0.5, 0.5, 1], [0, 0.5, 0.5])
    assert (result.recall_at(0.4), result.recall_at(0.5)) == (0.5, 1)
    assert result.voc_ap == pytest.approx(0.5 + 0.5 * 2 / 3)
    assert np.isnan(result.classes["swan"].ap)


def test_no_threshold_parts_equal_scores():
    result = ps.evaluate(TRUTH, [ScoredBoxes([BOX, FAR], [1, 1], ["mug"] * 2), NOTHING])
    assert (result.recall_at(0), result.recall_at(0.5)) == (0, 0.5)


def test_a_difficult_object_counts_neither_way():
    truth = ps.Annotations(["a"], [[BOX]], [["mug"]], [[Ignored(FAR, "mug", False)]])
    assert ps.evaluate(truth, [ScoredBoxes([FAR, FAR, BOX], [3, 2, 1], ["mug"] * 3)]).ap == 1


@pytest.mark.parametrize("detections", [[], [NOTHING, NOTHING]])
def test_nothing_detected(tmp_path, detections):
    result = ps.evaluate(TRUTH, detections)
    assert (result.ap, result.voc_ap, result.recall_at(1)) == (0, 0, 0)
    assert len(result.plot(tmp_path / "a.png").axes[0].lines) == 1


def test_bad_arguments():
    with pytest.raises(ValueError, match="has 1 items; expected 2"):
        ps.evaluate(TRUTH, [NOTHING])
    with pytest.raises(ValueError, match=r"detections\[1\].scores holds NaN"):
        ps.evaluate(TRUTH, [NOTHING, ScoredBoxes([BOX], [np.nan], ["mug"])])
    with pytest.raises(ValueError, match="iou is 50"):
        ps.evaluate(TRUTH, [], iou=50)
    with pytest.raises(TypeError, match="expected Annotations"):
        ps.evaluate([], TRUTH)
