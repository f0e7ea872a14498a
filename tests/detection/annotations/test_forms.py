"""One small data set, in every form and usual layout: a mug, a swan and an object-free photo."""

import json
import pickle
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import pyshape as ps
from pyshape.detection.annotations import model

EXPECTED = {"a": [("mug", [0, 0, 10, 10])], "b": [("swan", [10, 5, 30, 15])], "free": []}
YOLO = {"a": "0 0.125 0.25 0.25 0.5\n", "b": "1 0.5 0.5 0.5 0.5\n"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "up" / "here").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "up" / "here")


def write(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))


def photos(folder, stems=EXPECTED, suffix=".jpg", size=(40, 20)):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for stem in stems:
        Image.new("L", size).save(Path(folder, stem + suffix))


def coco(prefix="", size=(40, 20), **changes):
    images = [
        {"id": id, "file_name": f"{prefix}{stem}.jpg", "width": size[0], "height": size[1]}
        for id, stem in enumerate(EXPECTED)
    ]
    objects = [
        {"id": 0, "image_id": 0, "category_id": 0, "bbox": [0, 0, 10, 10]} | changes,
        {"id": 1, "image_id": 1, "category_id": 7, "bbox": [10, 5, 20, 10], "iscrowd": 0},
    ]
    categories = [{"id": 0, "name": "mug"}, {"id": 7, "name": "swan"}]
    return json.dumps({"images": images, "annotations": objects, "categories": categories})


def voc(stem, extra="", size=(40, 20)):
    objects = "".join(
        f"<object><part><name>foot</name><bndbox><xmin>3</xmin></bndbox></part>{extra}"
        f"<name> {label} </name><bndbox><ymax>{y1}</ymax><xmax>{x1}.0</xmax>"
        f"<xmin>{x0 + 1}</xmin><ymin>{y0 + 1}</ymin></bndbox></object>"
        for label, (x0, y0, x1, y1) in EXPECTED.get(stem, [])
    )
    sizes = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation><filename>stale.jpg</filename>{sizes}{objects}</annotation>"


def yolo(folder):
    for stem, text in YOLO.items():
        write(f"{folder}/{stem}.txt", text)


def contents(annotations):
    assert all(image.is_file() for image in annotations.images)
    assert len({image.stem for image in annotations.images}) == len(annotations)
    rows = zip(annotations.images, annotations.labels, annotations.boxes, strict=True)
    return {i.stem: list(zip(labels, boxes.tolist(), strict=True)) for i, labels, boxes in rows}


@pytest.mark.parametrize(
    ("file", "folder", "prefix"),
    [
        ("boxes.json", ".", ""),
        ("boxes.json", "images", ""),
        ("result.json", "images", "images\\"),
        ("labels.json", "data", "C:\\Users\\me\\"),
        ("annotations/instances_train2017.json", "train2017", ""),
        ("annotations/train.json", "images/train", ""),
        ("annotations/instances_default.json", "images/default", ""),
        ("train/_annotations.coco.json", "train", ""),
    ],
)
def test_coco_layouts(file, folder, prefix):
    photos(folder)
    write(file, coco(prefix), "utf-8-sig")
    write("results.json", "[]")
    for path in (file, ".", Path.cwd()):
        assert contents(ps.read_annotations(path)) == EXPECTED


@pytest.mark.parametrize(
    ("labels", "folder"),
    [
        (".", "."),
        ("Annotations", "JPEGImages"),
        ("annotations/train", "images/train"),
        ("train/labels", "train/images"),
    ],
)
def test_voc_layouts(labels, folder):
    photos(folder, suffix=".PNG")
    photos("SegmentationClass", suffix=".png")
    for stem in "ab":
        write(f"{labels}/{stem}.xml", voc(stem), "utf-16")
    for path in (".", labels, folder):
        assert contents(ps.read_annotations(path)) == EXPECTED
    assert contents(ps.read_annotations(f"{labels}/a.xml")) == {"a": EXPECTED["a"]}


@pytest.mark.parametrize(
    ("labels", "folder", "names", "text"),
    [
        (".", ".", "classes.txt", "mug\r\nswan\r\n\r\n"),
        ("labels", "images", "labels/classes.txt", "mug\nswan"),
        ("obj_train_data", "obj_train_data", "obj.names", "mug\nswan"),
        ("labels", "images", "data.yaml", "names: [mug, swan]"),
        ("labels/train", "images/train", "my.yml", "path: /gone\ntrain: images/train\nNAMES"),
        ("train/labels", "train/images", "data.yaml", "train: ../train/images\ntest: x\nNAMES"),
        ("train/labels", "train/images", "data.yaml", "train: /gone/set/train/images\nNAMES"),
        ("labels", "images", "data.yaml", "train: list.txt\ntest:\nNAMES"),
    ],
)
def test_yolo_layouts(labels, folder, names, text):
    photos(folder)
    yolo(labels)
    write(names, text.replace("NAMES", "names:\n  1: swan\n  0: mug"))
    write("list.txt", "".join(f"./images/{stem}.jpg\n" for stem in EXPECTED))
    for path in (".", labels, folder, names if ".y" in names else Path.cwd()):
        assert contents(ps.read_annotations(path)) == EXPECTED


@pytest.mark.parametrize(
    ("row", "settings"),
    [
        ("0.0\t0,5\t0,5\t0,5\t0,5", ""),
        ("0,.5,.5,.5,.5,", ""),
        ("0 .5 .5 .5 .5 .93  # with a score", ""),
        ("0 .25 .25 .75 .3 .5 .75", ""),
        ("0 .5 .5 .5 .5 .1 .1 2 .9 .9 2", "kpt_shape: [2, 3]"),
    ],
)
def test_yolo_rows(row, settings):
    photos(".", "a")
    write("a.txt", row)
    write("data.yaml", f"names: [no]\n{settings}")
    assert contents(ps.read_annotations(".")) == {"a": [("no", [10, 5, 30, 15])]}


def test_a_label_has_one_spelling():
    assert model.label_text(" cafe\u0301\xa0cup\0") == "caf\xe9 cup"


def test_ethz_layout():
    photos("Mugs", ["same", "a_b"])
    photos("Mugs", ["same_edges", "same.mask.0", "same_mugs_outlines"], ".png")
    photos("Tea_pots", ["same"])
    photos("Background", ["free"])
    photos("models", ["mug"], ".tif")
    write("Mugs/same_mugs.groundtruth", "0 0 10 10 \n1.5 2 3 4\n\n")
    write("Mugs/a_b_mugs.groundtruth", "")
    write("Tea_pots/same_tea_pots.groundtruth", "10 5 30 15")
    read = ps.read_annotations(".")
    names = ["Background/free", "Mugs/a_b", "Mugs/same", "Tea_pots/same"]
    assert read.images == [Path(f"{name}.jpg") for name in names]
    assert read.labels == [[], [], ["Mugs", "Mugs"], ["Tea_pots"]]
    assert read.boxes[2].tolist() == [[0, 0, 10, 10], [1.5, 2, 3, 4]]
    assert read.boxes[0].shape == (0, 4)
    assert pickle.loads(pickle.dumps(read.select([3]))).image_ids == [4]


@pytest.mark.parametrize("form", ["coco", "voc", "yolo"])
def test_photos_in_a_folder_of_their_own(form):
    photos("elsewhere/pictures")
    if form == "coco":
        write("set/a.json", coco())
    elif form == "voc":
        for stem in EXPECTED:
            write(f"set/{stem}.xml", voc(stem))
    else:
        yolo("set")
        write("set/classes.txt", "mug\nswan")
    assert contents(ps.read_annotations("set", images="elsewhere/pictures")) == EXPECTED


@pytest.mark.parametrize("form", ["coco", "voc", "image sets", "yolo", "yaml"])
def test_splits_are_never_mixed(form):
    for split, stem in (("train", "a"), ("valid", "b")):
        if form == "image sets":
            photos("JPEGImages", stem)
            write(f"Annotations/{stem}.xml", voc(stem))
            write(f"ImageSets/Main/{split.removesuffix('id')}.txt", stem)
            continue
        photos(split, stem)
        if form == "coco":
            data = json.loads(coco())
            one = {key: [data[key]["ab".index(stem)]] for key in ("images", "annotations")}
            write(f"{split}/boxes.json", json.dumps(data | one))
        elif form == "voc":
            write(f"{split}/{stem}.xml", voc(stem))
        else:
            write(f"{split}/{stem}.txt", YOLO[stem])
            write(
                "data.yaml", "names: [mug, swan]" + "\ntrain: train\nval: valid" * (form == "yaml")
            )
    assert contents(ps.read_annotations(".")) == {"a": EXPECTED["a"]}
    for split in ("val", "valid", ("test", "val")):
        assert contents(ps.read_annotations(".", split)) == {"b": EXPECTED["b"]}
    with pytest.raises(ValueError, match=r"no split 'test'.*train, val"):
        ps.read_annotations(".", "test")


def test_crowds_and_difficult_objects_are_set_aside():
    photos(".")
    write("a.json", coco(iscrowd=1))
    write("a.xml", voc("a", "<difficult>1</difficult>"))
    for name, crowd in (("a.json", True), ("a.xml", False)):
        read = ps.read_annotations(name)
        assert (read.labels[0], read.ignored[0]) == ([], [((0, 0, 10, 10), "mug", crowd)])


def test_a_coco_polygon_stands_in_for_its_box():
    photos(".")
    write("a.json", coco(bbox=[], segmentation=[[0, 5, 10, 0, 5, 10]]))
    assert contents(ps.read_annotations("a.json")) == EXPECTED


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_on_a_photo_that_its_metadata_turns(orientation):
    stored, exif = np.zeros((20, 40), np.uint8), Image.Exif()
    stored[:10, :10], exif[0x0112] = 255, orientation
    Image.fromarray(stored).save("a.png", exif=exif)
    write("a.xml", voc("a"))
    x0, y0, x1, y1 = ps.read_annotations("a.xml").boxes[0][0].astype(int)
    assert ps.read_image("a.png")[y0:y1, x0:x1].sum() == stored.sum()
    write("a.xml", voc("a", size=(20, 40)))
    assert ps.read_annotations("a.xml").boxes[0].tolist() == [[0, 0, 10, 10]]
    write("a.txt", "0 .5 .5 1 1")
    assert ps.read_annotations(".", form="yolo").boxes[0].tolist() == [[0, 0, 20, 40]]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", coco()[:-9], "not valid JSON at line 1"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", "[]", "expected one COCO object"),
        ("a.json", coco(bbox=[0, 0, 10]), r"annotations\[0\]: 'bbox' has 3 values"),
        ("a.json", coco(bbox=[0, 0, float("nan"), 1]), "finite number"),
        ("a.json", coco(bbox=[9, 9, -5, 1]), "the box is empty"),
        ("a.json", coco(image_id=9), "no image has the id 9"),
        ("a.json", coco(category_id=9), "no category has the id 9"),
        ("a.json", coco(size=(80, 40)), r"a\.jpg has 40 x 20 pixels, but was annotated at 80 x 40"),
        ("a.xml", voc("a")[:-9], "not valid XML"),
        ("a.xml", voc("a").replace("<ymin>1</ymin>", ""), "object 1: ymin is missing"),
        ("a.txt", "0 20 10 5 5", "line 1: .*not pixels"),
        ("a.txt", "0 .5 .5 .5 .5\n0 .5", "line 2: found 2 values"),
        ("a.txt", "2 .5 .5 .5 .5", "class 2 has no name"),
        ("gone.txt", "0 .5 .5 .5 .5", "has no photo"),
        ("a_mug.groundtruth", "1 2 3", "line 1: found 3 values"),
    ],
    ids=range(16),
)
def test_errors_name_the_file_and_the_cause(name, text, cause):
    photos(".")
    write("classes.txt", "mug\nswan")
    write(name, text)
    if name.endswith(".txt"):
        write("b.txt", YOLO["b"])
    with pytest.raises((ValueError, OSError), match=f"^{name}.*{cause}"):
        ps.read_annotations("." if name.endswith(".txt") else name)


def test_folders_of_no_form_or_of_two():
    photos(".")
    with pytest.raises(ValueError, match="holds no annotations"):
        ps.read_annotations(".")
    write("a.json", coco())
    yolo(".")
    with pytest.raises(ValueError, match=r"as coco .* and yolo .* choose a form"):
        ps.read_annotations(".")
    assert ps.read_annotations(".", form="yolo").labels == [["0"], ["1"], []]


def test_limits(monkeypatch):
    photos(".")
    with open("a.json", "wb") as file:
        file.truncate(513 << 20)
    with pytest.raises(ValueError, match="limit of 512 MB"):
        ps.read_annotations("a.json")
    monkeypatch.setattr(model, "MAX_BOXES_PER_IMAGE", 2)
    write("a_mug.groundtruth", "0 0 1 1\n" * 3)
    with pytest.raises(ValueError, match=r"line 3: .*limit of 2"):
        ps.read_annotations("a_mug.groundtruth")


def test_voc_counts_from_one_each_time_it_is_written():
    photos("photos")
    boxes = np.array([[0.0, 0, 10, 10]])
    annotations = ps.Annotations(["photos/a.jpg"], [boxes], [["mug"]])
    for folder in ("first", "second"):
        ps.write_annotations(folder, annotations, "voc")
        corners = ElementTree.parse(f"{folder}/a.xml").find("object/bndbox")
        assert [corner.text for corner in corners] == ["1", "1", "10", "10"]
        assert contents(ps.read_annotations(folder)) == {"a": EXPECTED["a"]}
    assert boxes.tolist() == annotations.boxes[0].tolist() == [[0, 0, 10, 10]]
    with pytest.raises(ValueError, match="one of the inputs"):
        ps.write_annotations("first", ps.read_annotations("first"), "voc")


def test_coco_ids_are_written_from_one():
    photos("in")
    write("in/a.json", coco())
    read = ps.read_annotations("in")
    ps.write_annotations("out.json", read)
    written = json.loads(Path("out.json").read_text())
    for key, ids in (("images", [1, 2, 3]), ("annotations", [1, 2]), ("categories", [1, 2])):
        assert [record["id"] for record in written[key]] == ids
    assert contents(ps.read_annotations("out.json")) == EXPECTED
    with pytest.raises(ValueError, match="one of the inputs"):
        ps.write_annotations("in/a.json", read)
