import itertools

import numpy as np
import pytest
from PIL import Image

import pyshape as ps
from pyshape.matching import matcher

from .scenery import Logo

LOGOS = [Logo(name, 50) for name in ("blob", "bracket", "key")]
QUERIES = [logo.image for logo in LOGOS]
SCENES = [logo.paint([logo.at(90, 80, 30)], np.zeros((160, 200))) for logo in LOGOS]


@pytest.mark.parametrize("workers", [1, 3])
def test_each_pair_gives_what_match_gives_scene_by_scene(workers):
    results = list(ps.match_many(QUERIES, SCENES, workers=workers))
    assert [(r.scene, r.query) for r in results] == list(itertools.product(range(3), repeat=2))
    assert [len(r.instances) for r in results] == np.eye(3).ravel().tolist()
    for result in results[::4]:
        alone = ps.match(QUERIES[result.query], SCENES[result.scene])
        assert result.instances[0].as_dict() == alone.instances[0].as_dict()


def test_each_image_is_prepared_once(monkeypatch):
    calls = []
    for name in ("prepare_query", "prepare_scene"):
        real = getattr(matcher, name)
        monkeypatch.setattr(matcher, name, lambda *a, real=real: calls.append(1) or real(*a))
    assert len(list(ps.match_many(QUERIES, SCENES[:2]))) == 6 and len(calls) == 5


def test_scenes_are_read_as_they_are_needed():
    results = ps.match_many(QUERIES[0], itertools.cycle(SCENES), workers=2)
    assert [len(r.instances) for r in itertools.islice(results, 4)] == [1, 0, 0, 1]


def test_one_image_a_stack_and_a_folder(tmp_path):
    for name, scene in zip("abc", SCENES, strict=True):
        Image.fromarray((scene * 255).astype(np.uint8)).save(tmp_path / f"{name}.png")
    assert len(list(ps.match_many(np.stack(QUERIES), np.dstack([SCENES[0]] * 3)))) == 3
    found = [result.scene for result in ps.match_many(QUERIES[1], tmp_path) if result.instances]
    assert found == [str(tmp_path / "b.png")]


@pytest.mark.parametrize("workers", [1, 2])
def test_an_unreadable_scene_is_raised_in_its_turn_or_skipped(workers):
    scenes, errors = [SCENES[0], "nowhere.png", SCENES[1]], []
    results = ps.match_many(QUERIES[:2], scenes, workers=workers)
    assert [next(results).scene, next(results).scene] == [0, 0]
    with pytest.raises(OSError, match="nowhere"):
        next(results)
    results = ps.match_many(QUERIES[:2], scenes, workers=workers, on_error=errors.append)
    assert [result.scene for result in results] == [0, 0, 2, 2] and len(errors) == 1


def test_bad_options_and_queries_fail_before_the_first_result_is_asked_for():
    with pytest.raises(ValueError, match="eps"):
        ps.match_many(QUERIES, SCENES, eps=-1)
    with pytest.raises(ValueError, match=r"queries\[1\]"):
        ps.match_many([QUERIES[0], np.zeros(3)], SCENES)


@pytest.mark.parametrize("workers", [1, 2])
def test_an_unreadable_query_is_skipped_and_the_others_keep_their_places(workers):
    queries, errors = [QUERIES[0], "nowhere.svg", QUERIES[1]], []
    results = ps.match_many(queries, SCENES[:2], workers=workers, on_error=errors.append)
    assert [(r.query, len(r.instances)) for r in results] == [(0, 1), (2, 0), (0, 0), (2, 1)]
    assert [str(error) for error in errors] == ["nowhere.svg does not exist"]
    assert not list(ps.match_many("nowhere.png", itertools.cycle(SCENES), on_error=errors.append))
