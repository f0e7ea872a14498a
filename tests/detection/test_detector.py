import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import pyshape as ps
from pyshape._native import core
from pyshape.detection.boxes import overlaps

CLASSES = ["fish", "mug"]


@pytest.fixture(scope="module")
def training():
    return ps.synthetic_scenes(24, classes=CLASSES, objects=1)


@pytest.fixture(scope="module")
def scenes():
    return ps.synthetic_scenes(8, classes=CLASSES, seed=1)


@pytest.fixture(scope="module")
def detector(training):
    return ps.FragmentDetector().fit(*training)


@pytest.fixture(scope="module")
def model_bytes(detector, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model"
    detector.save(path)
    return path.read_bytes()


def first(scenes, count):
    return [list(column[:count]) for column in scenes]


def assert_same(found, expected):
    for a, b in zip(found, expected, strict=True):
        for field in ("boxes", "scores", "labels"):
            np.testing.assert_array_equal(getattr(a, field), getattr(b, field))


def test_it_finds_new_objects(detector, scenes):
    assert detector.classes_.tolist() == CLASSES
    assert detector.score(*scenes) > 0.9


def test_the_papers_score_alone_finds_them_too(training, scenes):
    assert ps.FragmentDetector(rescore=False).fit(*first(training, 12)).score(*scenes) > 0.85


def test_fppi_holds_within_a_factor_of_two(detector):
    images, boxes, labels = ps.synthetic_scenes(60, classes=CLASSES, objects=1, seed=2)
    false = sum(
        ((overlaps(found.boxes, own)[:, 0] < 0.5) | (found.labels != label)).sum()
        for found, own, [label] in zip(
            detector.predict(images, fppi=0.5), boxes, labels, strict=True
        )
    )
    assert 0.25 < false / len(images) / len(CLASSES) < 1


def test_detections_are_sorted_and_supported_by_fragments_in_their_box(detector, scenes):
    [found] = detector.predict(scenes.images[:1], fppi=None)
    assert (np.diff(found.scores) <= 0).all()
    assert len(found.fragments) == len(found) > 4
    best = found[0]
    assert len(best.fragments[0]) > 10
    points = best.fragments[0].points
    assert (points > best.boxes[0, :2] - 10).all()
    assert (points < best.boxes[0, 2:] + 10).all()
    assert set(found[found.labels == "mug"].labels) == {"mug"}


def test_one_class_alone_with_integer_labels():
    images, boxes, _ = ps.synthetic_scenes(5, classes=["bird"], objects=1)
    detector = ps.FragmentDetector().fit(images, boxes, np.full((5, 1), 7))
    images, boxes, _ = ps.synthetic_scenes(4, classes=["bird"], objects=1, seed=1)
    assert detector.score(images, boxes, [[7]] * 4) > 0.9
    assert detector.predict(images)[0].labels[0] == 7


def test_one_tight_crop_is_enough(training):
    crop = np.asarray(
        Image.fromarray(training.images[0]).crop(tuple(training.boxes[0][0] + [-4, -4, 4, 4]))
    )
    detector = ps.FragmentDetector().fit([crop], [[[0, 0, *crop.shape[1::-1]]]], [["fish"]])
    assert detector.score(*ps.synthetic_scenes(4, classes=["fish"], objects=1, seed=1)) > 0.7


def test_mirrored_objects_are_an_option():
    training = ps.synthetic_scenes(6, classes=["bird"], objects=1)
    images, boxes, labels = ps.synthetic_scenes(6, classes=["bird"], objects=1, seed=1)
    flipped = (
        [i[:, ::-1] for i in images],
        [abs(b[:, [2, 1, 0, 3]] - [320, 0, 320, 0]) for b in boxes],
    )
    plain, both = (ps.FragmentDetector(mirror=m).fit(*training) for m in (False, True))
    without, with_it = (
        [f.scores[0] for f in d.predict(flipped[0], fppi=None)] for d in (plain, both)
    )
    assert np.mean(with_it) > np.mean(without) + 2
    assert both.score(*flipped, labels) > 0.8
    assert both.score(images, boxes, labels) > 0.8


def test_a_large_photo_gives_boxes_in_its_own_pixels(detector, scenes):
    [found] = detector.predict([Image.fromarray(scenes.images[0]).resize((2560, 1920))])
    assert overlaps(found.boxes[:2], 8 * scenes.boxes[0]).max(axis=0).min() > 0.75
    assert np.ptp(found.fragments[0].points[:, 0]) > 400


def test_a_crowd_is_found_whole(detector, scenes):
    x0, y0, x1, y1 = scenes.boxes[0][0].astype(int)
    tile = Image.fromarray(scenes.images[0][y0 - 4 : y1 + 4, x0 - 4 : x1 + 4]).resize((90, 60))
    [found] = detector.predict([np.tile(tile, (6, 7, 1))], fppi=0.1)
    assert 40 <= (found.labels == "fish").sum() <= 44


def test_the_callers_edge_maps_replace_the_photos(training, scenes):
    images, boxes, labels = first(training, 10)
    blank = [np.zeros(image.shape[:2]) for image in images]
    detector = ps.FragmentDetector().fit(blank, boxes, labels, map(ps.edge_map, images))
    assert detector.score(blank[:8], *scenes[1:], map(ps.edge_map, scenes.images)) > 0.85
    with pytest.raises(ValueError, match=r"edges\[0\] has 9 x 5 pixels; expected 320 x 240"):
        detector.predict(blank[:1], [np.zeros((5, 9))])


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (1, 500), (17, 31), (100, 100, 3), (3, 5000)])
def test_odd_and_blank_images_give_nothing(detector, rng, shape):
    blank, noise = detector.predict([np.zeros(shape), rng.random(shape)], fppi=1e-4)
    assert blank.boxes.shape == noise.boxes.shape == (0, 4)
    assert repr(blank) == "<Detections: none>"


def test_results_do_not_depend_on_workers(training, scenes):
    one, two = (ps.FragmentDetector(workers=n).fit(*first(training, 4)) for n in (1, 2))
    assert_same(one.predict(scenes.images, fppi=None), two.predict(scenes.images, fppi=None))


def test_results_do_not_depend_on_the_simd_target(detector, scenes, simd_target):
    found = detector.predict(scenes.images[:2], fppi=None)
    core.use_target("baseline")
    assert_same(found, detector.predict(scenes.images[:2], fppi=None))


def test_scikit_learn_conventions(detector, scenes):
    fresh = clone(detector).set_params(mirror=True)
    assert fresh.get_params() == {"rescore": True, "mirror": True, "workers": 1}
    with pytest.raises(NotFittedError):
        fresh.predict(scenes.images)
    found = pickle.loads(pickle.dumps(detector)).predict(scenes.images[:2])
    assert_same(pickle.loads(pickle.dumps(found)), detector.predict(scenes.images[:2]))


def test_streaming_reads_images_only_as_they_are_needed(detector, scenes):
    images = iter([scenes.images[0], "missing.png", scenes.images[1]])
    results = detector.predict_iter(images, yield_errors=True)
    assert len(next(results)) >= 2
    assert images.__length_hint__() == 2
    assert [type(result) for result in results] == [FileNotFoundError, ps.Detections]


def test_an_overhanging_box_is_clipped_and_used(training):
    images, boxes, labels = first(training, 4)
    right = int(boxes[0][0, 2])
    images[0] = images[0][:, :right]
    stages = []

    def fit(end):
        boxes[0] = [[*training.boxes[0][0, :2], end, training.boxes[0][0, 3]]]
        detector = ps.FragmentDetector().fit(
            images, boxes, labels, progress=lambda items, name, total: stages.append(name) or items
        )
        return detector.predict(images[:2])

    assert_same(fit(right + 2), fit(right))
    assert stages[0] == "Finding contours"


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ([10, 10, 10, 50], "photo.png: the box 10, 10, 10, 50 is empty"),
        ([1e300] * 4, "photo.png: .* is empty"),
        ([0.2, 0.2, 0.6, 0.7], "photo.png: .* in pixels"),
        ([300, 10, 400, 50], "photo.png: the box 300, 10, 400, 50 lies mostly outside"),
        ([0, 0, 1e300, 1e300], "photo.png: .* mostly outside"),
        ([1, 2, 3], r"photo.png: boxes\[0\] has shape"),
        ([10, 10, 90, 90], "'fish' has no usable fragment: its boxes in .*photo.png"),
    ],
)
def test_bad_boxes_name_their_file(tmp_path, box, message):
    Image.new("L", (320, 240)).save(tmp_path / "photo.png")
    with pytest.raises(ValueError, match=message):
        ps.FragmentDetector().fit([tmp_path / "photo.png"], [[box]], [["fish"]])


def test_bad_arguments(detector, training):
    images, boxes, labels = first(training, 2)
    fit = ps.FragmentDetector().fit
    for error, message, call in [
        (OSError, "gone.png does not exist", lambda: fit(["gone.png"], boxes[:1], labels[:1])),
        (ValueError, "boxes has fewer items", lambda: fit(images, boxes[:1], labels)),
        (ValueError, "has 2 labels; expected 1", lambda: fit(images, boxes, [["a", "b"]] * 2)),
        (TypeError, "a label for each box", lambda: fit(images, boxes, ["a", "b"])),
        (TypeError, "both strings and integers", lambda: fit(images, boxes, [["a"], [1]])),
        (ValueError, "no image has a box", lambda: fit(images, [[], []], [[], []])),
        (TypeError, "rescore is 'no'", lambda: ps.FragmentDetector("no").fit(*training)),
        (TypeError, "expected a list", lambda: detector.predict(images[0])),
        (TypeError, "expected a list", lambda: detector.predict("photo.png")),
        (ValueError, "fppi is 0", lambda: detector.predict(images, fppi=0)),
        (ValueError, "edges has more items", lambda: detector.predict([], images)),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_pictures(detector, scenes, tmp_path):
    [found] = detector.predict(scenes.images[:1])
    [axes] = found.plot(tmp_path / "found.png").axes
    assert len(axes.patches) == len(found)
    assert len(axes.collections[-1].get_segments()) == len(found.fragments[0])
    assert [a.get_title() for a in detector.plot(tmp_path / "model.svg").axes] == CLASSES
    assert (tmp_path / "found.png").read_bytes().startswith(b"\x89PNG")


def test_a_saved_detector_gives_the_same_results(detector, scenes, model_bytes, tmp_path):
    (tmp_path / "model").write_bytes(model_bytes)
    loaded = ps.FragmentDetector.load(tmp_path / "model")
    assert_same(
        loaded.predict(scenes.images, fppi=None), detector.predict(scenes.images, fppi=None)
    )
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == model_bytes


def test_damage_is_noticed_or_harmless(model_bytes, rng, tmp_path):
    path = tmp_path / "broken.model"
    for at in [0, 40, *rng.integers(len(model_bytes), size=30), *range(-300, 0, 7)]:
        flipped = bytearray(model_bytes)
        flipped[at] ^= 0x55
        for data in (model_bytes[:at], flipped):
            path.write_bytes(data)
            try:
                ps.FragmentDetector.load(path).save(path)
            except ValueError as error:
                assert "broken.model is damaged" in str(error)
            else:
                assert path.read_bytes() == model_bytes


def rewritten(model_bytes, path, name, change):
    with zipfile.ZipFile(io.BytesIO(model_bytes)) as old, zipfile.ZipFile(path, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return path


@pytest.mark.parametrize(
    "array", [np.array([print], object), np.zeros((3, 2), "f4"), np.full((3, 60), np.nan, "f4")]
)
def test_pickles_and_wrong_arrays_are_refused(model_bytes, tmp_path, array):
    np.save(buffer := io.BytesIO(), array)
    path = rewritten(model_bytes, tmp_path / "m", "background.npy", lambda _: buffer.getvalue())
    with pytest.raises(ValueError, match="is damaged"):
        ps.FragmentDetector.load(path)


def test_a_newer_format_says_so(model_bytes, tmp_path):
    def newer(text):
        return json.dumps(json.loads(text) | {"version": 2})

    with pytest.raises(ValueError, match=r"model format 2.*upgrade"):
        ps.FragmentDetector.load(rewritten(model_bytes, tmp_path / "m", "detector.json", newer))


def test_a_file_of_format_1_still_finds_its_class():
    detector = ps.FragmentDetector.load(Path(__file__).with_name("version1.model"))
    assert detector.score(*ps.synthetic_scenes(4, classes=["fish"], objects=1, seed=1)) > 0.9
