"""Inputs of the kinds that once failed under the fuzzer."""

import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pytest

import pyshape as ps
from pyshape.matching.index import blocks

from .readers import small_detector, small_index


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("0.ranks", lambda ranks: ranks + np.uint32(2**31)),
        ("0.tiles", lambda tiles: tiles[:1]),
        ("0.tiles", lambda tiles: ~tiles),
        ("1.points", lambda points: points[:1]),
        ("1.points", np.zeros_like),
        ("frames", lambda frames: frames[:1]),
        ("frames", lambda frames: frames * np.nan),
        ("0.ids", lambda ids: ids + 1335),
        ("0.ids", lambda ids: ~ids),
        ("0.starts", lambda starts: np.r_[starts[-2::-1], starts[-1:]]),
        ("extents", lambda extents: -extents),
        ("images", lambda images: images * [1, 0, 1, 1, 1]),
    ],
)
def test_an_index_with_right_checksums_and_wrong_values_is_damaged(
    name, change, tmp_path, monkeypatch
):
    def pack_wrongly(facts, arrays):
        return pack(facts, {key: change(a) if key == name else a for key, a in arrays.items()})

    picture, index, pack = small_index()[0], ps.ShapeIndex(tmp_path), blocks.pack
    monkeypatch.setattr(blocks, "pack", pack_wrongly)
    index.add({"picture": picture})
    with pytest.raises(ps.DamagedIndexError):
        index.search(picture)
    assert len(index.check()) == index.repair() == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("channels", [2, 3, 4])
def test_channels_at_both_ends_of_their_type_do_not_overflow(rng, dtype, channels):
    signs = rng.choice([-1, 0, 1], (9, 9, channels)).astype(dtype)
    unit = np.finfo(dtype).max / dtype(1.25)
    huge, usual = (ps.level_lines(signs * scale, [0.05 * scale]) for scale in (unit, dtype(1)))
    np.testing.assert_allclose(huge.points, usual.points, atol=1e-4)


def test_an_index_with_a_number_for_a_name_is_damaged(tmp_path):
    (index := ps.ShapeIndex(tmp_path)).add({"picture": small_index()[0]})
    with closing(sqlite3.connect(tmp_path / "catalogue.sqlite")) as database, database:
        database.execute("UPDATE images SET name = 1")
    with pytest.raises(ps.DamagedIndexError):
        index.images()


@pytest.mark.parametrize("name", ["1/descriptors.npy", "0/support.npy", "background.npy"])
def test_a_model_whose_vectors_are_too_long_is_damaged(name, tmp_path):
    small_detector().save(tmp_path / "sound")
    with (
        zipfile.ZipFile(tmp_path / "sound") as sound,
        zipfile.ZipFile(tmp_path / "wrong", "w") as wrong,
    ):
        for other in set(sound.namelist()) - {name}:
            wrong.writestr(other, sound.read(other))
        with sound.open(name) as before, wrong.open(name, "w") as after:
            np.save(after, np.load(before) * np.float32(1.9))
    with pytest.raises(ValueError, match="is damaged"):
        ps.FragmentDetector.load(tmp_path / "wrong")


def test_a_contact_beyond_the_largest_float_stays_finite():
    angle = np.linspace(0.01, 6 * np.pi, 200)
    wave = np.c_[angle / 20, np.sin(angle) / abs(np.sin(angle)).max()] * np.finfo(float).max
    found = ps.robust_directions(ps.Curves.from_list([wave], closed=False), wiggle=1e306)
    assert abs(found.contacts).max() == np.finfo(float).max
