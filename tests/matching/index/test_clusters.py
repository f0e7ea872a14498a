import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster
from PIL import Image

import pyshape as ps
from pyshape.cli.main import main

from .collection import LOGOS, answers, save_pictures

pytestmark = pytest.mark.unsanitized


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": True}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def kill_a_worker(client):
    client.wait_for_workers(2, timeout=60)
    os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)


def test_one_shard_and_seven_give_identical_results(index, paths, tmp_path, client):
    seven = ps.ShapeIndex(tmp_path / "seven", shard_codes=1)
    seven.add(paths, executor=client)
    assert (index.info()["segments"], seven.info()["segments"]) == (1, 7)
    assert answers(seven, executor=client) == answers(seven, workers=2) == answers(index)
    result = index.search(LOGOS["key"].image, eps=1e4)
    matches = seven.code_index(client).search(result.query_codes, eps=1e4)
    assert len(matches)
    np.testing.assert_equal(vars(matches), vars(result.matches))
    here, there = index.search_self(), seven.search_self(executor=client)
    assert [result.as_dict() for result in here] == [result.as_dict() for result in there]


def test_the_command_line_takes_a_scheduler(paths, tmp_path, client):
    folder, option = str(tmp_path / "index"), ["--scheduler", client.scheduler.address]
    assert (
        not CliRunner().invoke(main, ["index", "add", folder, *map(str, paths), *option]).exit_code
    )
    search = ["search", folder, str(paths[0]), "--json"]
    here, there = (CliRunner().invoke(main, search + more).stdout for more in ([], option))
    assert here == there
    assert paths[3].name in here


@pytest.fixture(scope="module")
def scenes():
    return ps.synthetic_scenes(5, classes=["mug"], seed=0)


@pytest.fixture(scope="module")
def detector(scenes):
    return ps.FragmentDetector(rescore=False).fit(*scenes)


def test_detection_runs_on_a_cluster(scenes, detector, client):
    here, there = (
        detector.predict(scenes.images[:1], fppi=None, executor=e)[0] for e in (None, client)
    )
    assert len(here.boxes)
    np.testing.assert_equal(here.boxes, there.boxes)


def test_the_detect_command_takes_a_scheduler(scenes, detector, client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the workers stay in another folder
    detector.save("model")
    Image.fromarray(scenes.images[0]).save("a.png")
    Path("b.png").write_text("no image")
    command = ["detect", "model", "a.png", "b.png", "--json"]
    here = CliRunner().invoke(main, command)
    monkeypatch.setattr("pyshape.detection.finding.detect", None)  # only the workers can detect now
    there = CliRunner().invoke(main, [*command, "--scheduler", client.scheduler.address])
    assert there.stdout == here.stdout
    assert '"label": "mug"' in there.stdout
    assert there.exit_code == 1
    assert "b.png is not an image" in there.stderr


def test_a_killed_worker_changes_nothing(tmp_path, client):
    paths = save_pictures(tmp_path / "images", 12)
    calm, shaken = ps.ShapeIndex(tmp_path / "a"), ps.ShapeIndex(tmp_path / "b", shard_codes=2000)
    calm.add(paths)
    shaken.add(
        paths, executor=client, on_image=lambda p, _: p == paths[2] and kill_a_worker(client)
    )
    queries = [logo.image for logo in LOGOS.values()]
    results = shaken.search_many(queries * 2, executor=client)
    found = [next(results)]
    kill_a_worker(client)
    found = [result.as_dict()["instances"] for result in [*found, *results]]
    assert found == [answer["instances"] for answer in answers(calm)] * 2


def test_any_executor_will_do(index, paths, tmp_path):
    other = ps.ShapeIndex(tmp_path / "other")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        other.add(paths, executor=executor)
        assert answers(other, executor=executor) == answers(index)
    with pytest.raises(TypeError, match="executor is 'tcp"):
        other.add(paths, executor="tcp://127.0.0.1:8786")
