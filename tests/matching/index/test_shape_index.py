import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

import pyshape as ps
from pyshape.matching.index import writing

from ..scenery import Logo
from .collection import LOGOS, answers, found, picture, save_pictures


def test_each_logo_is_found_where_it_is(index, paths):
    instances = index.search(LOGOS["bracket"].image).instances
    assert sorted(instance.image for instance in instances) == paths[1::3]
    for instance in instances:
        truth = picture(paths.index(instance.image))[1]
        assert LOGOS["bracket"].error(instance.transform, truth) < 0.5
    assert (len(index), index.images(), index.info()["segments"]) == (7, paths, 1)


def test_the_nfa_is_that_of_the_whole_index(index, paths):
    alone = ps.match(LOGOS["key"].image, paths[2]).instances[0]
    (among,) = (i for i in index.search(LOGOS["key"].image).instances if i.image == paths[2])
    ratio = index.info()["codes"] / len(ps.encode(paths[2], frames="arcs"))
    assert among.log10_nfa == pytest.approx(alone.log10_nfa + np.log10(ratio), rel=0.1)
    assert among.log10_nfa != alone.log10_nfa


def test_a_copy_answers_without_the_images(index, tmp_path):
    before = answers(index)
    shutil.copytree(index.folder, tmp_path / "copy #1?")
    shutil.rmtree(index.folder)
    shutil.rmtree(tmp_path / "images")
    copy = ps.ShapeIndex(tmp_path / "copy #1?")
    assert answers(copy) == before
    result = pickle.loads(pickle.dumps(copy.search(LOGOS["blob"].image)))
    figure = result.plot(tmp_path / "sheet.png")
    assert len(figure.axes) == 4
    assert all(np.ptp(axes.images[0].get_array()) > 0 for axes in figure.axes)


def test_a_contact_sheet_never_replaces_the_outline_that_was_its_query(index, tmp_path):
    (path := tmp_path / "query.svg").write_text(text := '<svg><path d="M0 0H9L4 7z"/></svg>')
    with pytest.raises(ValueError, match="input"):
        index.search(path).plot(path)
    assert path.read_text() == text


def test_adding_again_skips_and_replaces(index, paths):
    os.utime(paths[1], (1, 1))
    Image.fromarray(picture(2)[0]).save(paths[0])
    assert index.add(paths[0].parent) == ps.AddReport(replaced=1, unchanged=6)
    assert found(index, "blob") == paths[3::3]
    assert found(index, "key") == [paths[0], *paths[2::3]]
    assert len(index) == 7


def test_images_replaced_during_merges_count_once(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "COMMIT_SECONDS", 0)
    index = ps.ShapeIndex(tmp_path / "index", shard_codes=3000)
    for shift in (0, 1):
        index.add({f"{n}": picture(n + shift)[0] for n in range(40)}, workers=2)
    fresh = ps.ShapeIndex(tmp_path / "fresh")
    fresh.add({f"{n}": picture(n + 1)[0] for n in range(40)})
    assert answers(index) == answers(fresh)
    assert len(list((index.folder / "segments").iterdir())) == index.info()["segments"]


@pytest.mark.parametrize("gone", [1, 4], ids=["masked", "rewritten"])
def test_removed_images_count_in_no_nfa(index, paths, tmp_path, gone):
    size = index.info()["bytes"]
    assert index.remove(paths[:gone]) == gone
    assert (index.info()["bytes"] < size) == (gone == 4)
    fresh = ps.ShapeIndex(tmp_path / "fresh")
    fresh.add(paths[gone:])
    assert answers(index) == answers(fresh)
    result = index.search(LOGOS["blob"].image, eps=1e4)
    codes = ps.Codes.concatenate(ps.encode(path, frames="arcs") for path in paths[gone:])
    expected = ps.CodeIndex(codes).search(result.query_codes, 1e4)
    assert len(expected)
    np.testing.assert_equal(vars(result.matches), vars(expected))


def test_removing_is_all_or_nothing_and_takes_folders(index, paths):
    for unknown in ("other.png", ""):
        with pytest.raises(ValueError, match="is not in the index"):
            index.remove([paths[0], unknown])
    shutil.rmtree(paths[0].parent)
    assert index.remove(paths[0].parent) == 7
    assert index.search(LOGOS["key"].image).reason == "the index is empty"
    assert not list((index.folder / "segments").iterdir())


def test_arrays_need_ids(tmp_path):
    index, images = ps.ShapeIndex(tmp_path / "index"), [picture(0)[0], np.zeros((1, 1))]
    assert index.add(images, ["a", "blank"]).added == 2
    assert index.add({"a": images[0]}).unchanged == 1
    assert found(index, "blob") == ["a"]
    for ids, message in (
        (None, "ids="),
        (["a"], "None"),
        (["", "", ""], "''"),
        ([*"aa"], "twice"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            index.add(images, ids)


def test_an_unreadable_image_is_reported_and_keeps_its_entry(index, paths):
    paths[0].write_bytes(b"no image")
    with pytest.warns(UserWarning, match="skipped 2"):
        report = index.add([*paths, "missing.png"])
    assert list(report.failed) == [paths[0], Path("missing.png").absolute()]
    assert index.images() == paths


def test_searching_no_index_is_an_error(tmp_path):
    index = ps.ShapeIndex(tmp_path / "none")
    with pytest.raises(FileNotFoundError, match="no index"):
        index.search(LOGOS["key"].image)
    assert len(index) == 0
    assert not index.folder.exists()


def test_settings_are_kept(tmp_path, paths):
    ps.ShapeIndex(tmp_path / "index", "similarity").add(paths[0])
    assert ps.ShapeIndex(tmp_path / "index").info()["invariance"] == "similarity"
    with pytest.raises(ValueError, match="created with 'similarity'"):
        ps.ShapeIndex(tmp_path / "index", "affine")


def test_a_logo_is_found_in_every_one_of_many_equal_images(tmp_path):
    index = ps.ShapeIndex(tmp_path / "index")
    images = {f"{n:03}": picture(0 if n < 80 else 3 * n)[0] for n in range(86)}
    index.add(images)
    assert found(index, "blob") == list(images)


def test_every_copy_in_an_image_is_found(tmp_path):
    logo, index = Logo("bracket", 40), ps.ShapeIndex(tmp_path / "index")
    poses = [logo.at(60 + 110 * (n % 5), 60 + 110 * (n // 5), 31 * n) for n in range(20)]
    index.add({"tray": logo.paint(poses, np.zeros((450, 560))), "other": picture(0)[0]})
    assert [instance.image for instance in index.search(logo.image).instances] == ["tray"] * 20


def test_self_search_pairs_the_images_that_share_a_shape(tmp_path):
    index, paths = ps.ShapeIndex(tmp_path / "index"), save_pictures(tmp_path / "images", 6)
    index.add(paths)
    pairs = {r.query: [i.image for i in r.instances] for r in index.search_self()}
    assert pairs == {str(path): [paths[(n + 3) % 6]] for n, path in enumerate(paths)}


def test_self_search_finds_a_logo_that_unrelated_photos_share(tmp_path):
    logo, index = Logo("key", 70), ps.ShapeIndex(tmp_path / "index")
    photos = {name: getattr(data, name)()[:300, :380] / 255 for name in ("coins", "moon", "brick")}
    photos["camera"] = data.camera()[::2, ::2] / 255
    poses = {"coins": logo.at(150, 150, 20), "brick": logo.at(250, 120, 130, 1.1, 1.3)}
    index.add(photos | {name: logo.paint([poses[name]], photos[name], 1) for name in poses})
    results = {result.query: result for result in index.search_self()}
    shared = {name: [found.image for found in result.instances] for name, result in results.items()}
    assert shared == {"coins": ["brick"], "brick": ["coins"], "moon": [], "camera": []}
    centre = results["coins"].instances[0].transform @ [150, 150, 1]
    np.testing.assert_allclose(centre[:2] / centre[2], [250, 120], atol=1)
    assert results["coins"].plot(tmp_path / "sheet.png").axes[1].collections


def test_self_search_finds_negatives_and_on_request_mirror_images(tmp_path):
    index, photo = ps.ShapeIndex(tmp_path / "index"), data.camera()[40:300, 120:380]
    index.add({"a": photo, "negative": ~photo, "mirror": photo[:, ::-1], "coins": data.coins()})
    for mirror, expected in ((False, {"negative"}), (True, {"negative", "mirror"})):
        assert {i.image for i in next(index.search_self(mirror=mirror)).instances} == expected


def test_format_1_still_opens_answers_and_grows(tmp_path):
    index = ps.ShapeIndex(shutil.copytree(Path(__file__).with_name("version1"), tmp_path / "old"))
    assert (index.images(), index.check()) == (["bracket", "key", "key again"], [])
    (instance,) = index.search(LOGOS["bracket"].image).instances
    assert LOGOS["bracket"].error(instance.transform, picture(1)[1]) < 0.5
    index.add({"new": picture(3)[0]})
    assert found(index, "blob") == ["new"]
