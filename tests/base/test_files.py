import errno
import os
import threading

import pytest

from pyshape.base.files import check_output, find_images, read_text, replacing, write_lines


def test_images_are_found_once_and_in_order(tmp_path):
    names = ["A.PNG", "b/a.jpg", "b/c/a.tif", "b.webp"]
    for name in [*names, "notes.txt", "._A.PNG", ".cache/a.png", "__MACOSX/a.png"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    found = find_images([tmp_path, tmp_path / "b.webp", str(tmp_path / "missing")])
    assert found == [tmp_path / name for name in [*names, "missing"]]


def test_a_folder_without_images(tmp_path):
    with pytest.raises(ValueError, match="without images"):
        find_images(tmp_path)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_failed_write_keeps_the_old_file(tmp_path, error):
    (tmp_path / "out").write_text("old")
    with pytest.raises(type(error)), replacing(tmp_path / "out") as file:
        file.write(b"half")
        raise error
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


def test_replacing_keeps_links_and_permissions(tmp_path):
    (tmp_path / "out").touch(0o600)
    (tmp_path / "link").symlink_to("out")
    write_lines(tmp_path / "link", ["new"])
    assert (tmp_path / "out").read_text() == "new\n"
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o600


def test_an_input_is_never_an_output(tmp_path):
    (tmp_path / "in").write_text("kept")
    (tmp_path / "soft").symlink_to("in")
    (tmp_path / "hard").hardlink_to(tmp_path / "in")
    for name in ("in", "soft", "hard", f"../{tmp_path.name}/in"):
        with pytest.raises(ValueError, match="one of the inputs"):
            write_lines(tmp_path / name, ["lost"], [None, "missing", tmp_path / "in"])
    assert (tmp_path / "in").read_text() == "kept"


def test_impossible_outputs(tmp_path):
    with pytest.raises(OSError, match="is a folder"):
        check_output(tmp_path)
    with pytest.raises(OSError, match="its folder does not exist"):
        check_output(tmp_path / "missing" / "out")


def test_pipes_are_read_and_written(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=write_lines, args=(tmp_path / "pipe", ["é"]))
    writer.start()
    assert read_text(tmp_path / "pipe", 99) == "é\n"
    writer.join()
    assert (tmp_path / "pipe").is_fifo()


def test_text_that_is_too_long_or_not_unicode(tmp_path):
    (tmp_path / "a").write_bytes("ab\ncafé".encode("cp1252"))
    with pytest.raises(ValueError, match="line 2: not UTF-8"):
        read_text(tmp_path / "a", 99)
    with pytest.raises(ValueError, match="larger than the limit"):
        read_text(tmp_path / "a", 6)
