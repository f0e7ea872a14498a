import contextlib
import os
import signal
import sqlite3
import subprocess
import sys
import time

import pytest

import pyshape as ps
from pyshape.matching.index import shape_index

from .collection import LOGOS, answers, found, save_pictures

ADD = """
import os, resource, signal, sys
import pyshape as ps
from pyshape.matching.index import catalogue, writing
writing.COMMIT_SECONDS = writing.GRACE_SECONDS = 0
def die_after(owner, name, calls):
    function, left = getattr(owner, name), iter(range(calls - 1, -1, -1))
    def dying(*arguments):
        result = function(*arguments)
        return result if next(left) else os.kill(os.getpid(), signal.SIGKILL)
    setattr(owner, name, dying)
index = ps.ShapeIndex(sys.argv[1])
{}
index.add(sys.argv[2], on_image=lambda name, error: print(name, flush=True))
"""


def start_adding(folder, images, prelude=""):
    command = [sys.executable, "-c", ADD.format(prelude), folder, images]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def assert_finishes(folder, paths, committed, expected):
    index = ps.ShapeIndex(folder)
    kept = len(index)
    assert kept >= committed
    if kept:
        assert found(index, "blob") == paths[:kept:3]
    assert index.add(paths) == ps.AddReport(added=len(paths) - kept, unchanged=kept)
    assert answers(index) == expected
    assert len(os.listdir(folder / "segments")) == index.info()["segments"]


@pytest.mark.parametrize(
    "moment",
    [
        "catalogue, 'write_state', 1",  # while creating the catalogue
        "os, 'fsync', 5",  # with a file that is not yet listed
        "catalogue, 'write_state', 5",  # within a transaction
        "writing, 'merge', 1",
        "writing.Writer, 'commit', 9",  # with the merged files still there
    ],
)
def test_a_kill_loses_nothing_that_was_committed(index, paths, tmp_path, moment):
    writer = start_adding(tmp_path / "killed", paths[0].parent, f"die_after({moment})")
    committed = writer.communicate(timeout=60)[0].splitlines()
    assert writer.returncode == -signal.SIGKILL
    assert_finishes(tmp_path / "killed", paths, len(committed), answers(index))


def test_readers_work_and_writers_are_told_during_a_write(tmp_path):
    paths = save_pictures(tmp_path / "images", 6)
    stall = "import time; writing.merge = lambda *_: time.sleep(60)"
    with start_adding(tmp_path / "index", paths[0].parent, stall) as writer:
        try:
            index = ps.ShapeIndex(tmp_path / "index", wait=0.1)
            for number in range(6):
                writer.stdout.readline()
                assert set(found(index, "blob")) >= set(paths[: number + 1 : 3])
            began = time.monotonic()
            with pytest.raises(TimeoutError, match="another writer"):
                index.remove(paths[0])
            assert time.monotonic() - began >= 0.1
        finally:
            writer.kill()
    assert index.remove(paths[0]) == 1


def test_a_search_outlives_the_files_that_it_began_with(index, paths, monkeypatch):
    prepare, changes = shape_index.prepare_query, [paths[:4]]

    def prepare_and_change(*arguments):
        if changes:
            index.remove(changes.pop())
        return prepare(*arguments)

    monkeypatch.setattr(shape_index, "prepare_query", prepare_and_change)
    assert found(index, "blob") == [paths[6]]


@pytest.mark.parametrize("limit", [5_000, 100_000], ids=["catalogue", "merge"])
def test_a_refused_write_loses_nothing(index, paths, tmp_path, limit):
    prelude = f"resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))"
    output, errors = start_adding(tmp_path / "full", paths[0].parent, prelude).communicate()
    assert errors.splitlines()[-1].startswith(f"OSError: {tmp_path / 'full'}")
    assert_finishes(tmp_path / "full", paths, len(output.splitlines()), answers(index))


def test_a_full_disk_loses_nothing(index, paths, tmp_path):
    (tmp_path / "disk").mkdir()
    mounted = ["unshare", "-rm", "sh", "-c"]
    mount = "mount -t tmpfs -o size=120k none disk"
    try:
        subprocess.run([*mounted, mount], cwd=tmp_path, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("this system lets no test mount a small disk")
    script = f'{mount}; "$0" -c "$1" disk/index images; cp -r disk/index full'
    command = [*mounted, script, sys.executable, ADD.format("")]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert "No space left" in run.stderr or "disk is full" in run.stderr
    assert run.stdout
    assert_finishes(tmp_path / "full", paths, len(run.stdout.splitlines()), answers(index))


@pytest.mark.parametrize("name", ["segments/*", "catalogue.sqlite"])
def test_an_altered_byte_never_gives_a_wrong_answer(index, name, rng):
    (path,) = index.folder.glob(name)
    sound, expected, refusals = path.read_bytes(), index.search(LOGOS["key"].image).as_dict(), 0
    used = [at for at, byte in enumerate(sound) if byte]
    for at in [0, len(sound) - 1, *rng.choice(used, 40)]:
        path.unlink()
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 16]) + sound[at + 1 :])
        time.sleep(0.005)  # a tick of the file system's clock
        if name != "catalogue.sqlite":
            assert index.check() == [path]
        try:
            assert index.search(LOGOS["key"].image).as_dict() == expected
        except (ValueError, OSError) as error:
            assert str(index.folder) in str(error)
            refusals += 1
    assert refusals


@pytest.mark.parametrize("size", [None, 0, 5000])
def test_a_lost_or_truncated_segment_is_named_and_repaired(index, paths, size):
    expected = answers(index)
    (path,) = index.folder.glob("segments/*")
    path.unlink() if size is None else os.truncate(path, size)
    with pytest.raises(ps.DamagedIndexError, match=path.name):
        answers(index, on_error=print)
    assert index.repair() == 7
    index.add(paths)
    assert answers(index) == expected


def test_segments_survive_the_loss_of_their_catalogue(index, paths):
    (index.folder / "catalogue.sqlite").unlink()
    with pytest.raises(ps.DamagedIndexError, match="missing"):
        index.add(paths)
    assert list(index.folder.glob("segments/*"))


def test_a_schema_with_bytes_that_are_no_text_is_damage(index):
    path = index.folder / "catalogue.sqlite"
    path.write_bytes(path.read_bytes().replace(b"tablestatestate", b"table\xfftatestate"))
    with pytest.raises(ps.DamagedIndexError):
        len(index)


def test_a_newer_format_is_refused(index):
    with contextlib.closing(sqlite3.connect(index.folder / "catalogue.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(ValueError, match=r"format 2.*upgrade"):
        ps.ShapeIndex(index.folder)


def test_a_folder_of_other_things_is_left_alone(paths):
    with pytest.raises(FileExistsError, match="not an index"):
        ps.ShapeIndex(paths[0].parent).add(paths)
    with pytest.raises(NotADirectoryError):
        ps.ShapeIndex(paths[0])
    assert sorted(paths[0].parent.iterdir()) == paths
