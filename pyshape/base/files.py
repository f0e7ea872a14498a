"""Opening inputs, finding images, and writing outputs without ever losing a file."""

import io
import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".webp"}
    | {".pbm", ".pgm", ".ppm", ".pnm", ".pfm", ".jp2", ".avif"}
)


def open_input(path: PathLike) -> BinaryIO:
    """Open a file or pipe for reading and seeking, or raise one line that names it."""
    try:
        file = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise _explained(error, path, "read") from None
    if file.seekable():
        return file
    with file:
        return io.BytesIO(file.read())


def read_bytes(path: PathLike, limit: int) -> bytes:
    """A file's contents, unless it is longer than `limit` bytes."""
    with open_input(path) as file:
        if file.seek(0, os.SEEK_END) > limit:
            raise ValueError(f"{path} is larger than the limit of {limit >> 20} MB")
        size = file.tell()
        file.seek(0)
        return file.read(size)


def read_text(path: PathLike, limit: int) -> str:
    """The contents of a file in any of Unicode's encodings."""
    data = read_bytes(path, limit)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None


def write_lines(path: PathLike, lines: Iterable[str], inputs: Iterable[object] = ()) -> None:
    """Write UTF-8 text as `replacing` does."""
    with replacing(path, inputs) as file:
        file.writelines(f"{line}\n".encode() for line in lines)


def _explained(error: OSError, path: PathLike, action: str) -> OSError:
    if isinstance(error, IsADirectoryError):
        return IsADirectoryError(f"{path} is a folder; expected a file")
    if isinstance(error, FileNotFoundError) and action == "read":
        return FileNotFoundError(f"{path} does not exist")
    return type(error)(f"{path} cannot be {action}: {error.strerror or error}")


def find_images(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """The given files, and the images at any depth under the given folders, each once.

    Files are kept whatever their suffix, even if missing: reading them tells what is wrong. A
    folder's images come in the order of their paths, and a folder without any is an error.
    """
    found: dict[str, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        images = files_under(path, is_image_name) if os.path.isdir(path) else [path]
        if not images:
            raise ValueError(f"{path} is a folder without images")
        for image in images:
            found.setdefault(os.path.abspath(image), image)
    return list(found.values())


def absolute_if_path(image: Any) -> Any:
    """What a worker with another current folder needs to find the same image."""
    return Path(image).absolute() if isinstance(image, str | os.PathLike) else image


def is_image_name(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in IMAGE_SUFFIXES


def files_under(folder: PathLike, wanted: Callable[[str], bool]) -> list[Path]:
    """The files with a wanted name, sorted. Hidden names are skipped; links are followed once."""

    def fail(error: OSError) -> None:
        raise _explained(error, error.filename, "read")

    found, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        found += [Path(parent, name) for name in names if name[0] != "." and wanted(name)]
    return sorted(found, key=lambda path: path.parts)


def check_output(path: PathLike | None, inputs: Iterable[object] = ()) -> None:
    """Refuse, before long work, an output that cannot be written or that is one of the inputs.

    Inputs that are not paths are ignored, and so is an output of None.
    """
    if path is None:
        return
    target = Path(os.path.realpath(path))
    if os.path.isdir(target) or os.fspath(path).endswith(os.sep):
        raise IsADirectoryError(f"{path} is a folder; expected the name of a file to write")
    if is_stream(path):
        return
    if not target.parent.is_dir():
        raise FileNotFoundError(f"{path} cannot be written: its folder does not exist")
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise PermissionError(f"{path} cannot be written: its folder is read-only")
    if target.exists() and not os.access(path, os.W_OK):
        raise PermissionError(f"{path} cannot be written: permission denied")
    for source in inputs if target.exists() else ():
        is_file = isinstance(source, str | os.PathLike) and os.path.exists(source)
        if is_file and os.path.samefile(source, target):  # type: ignore[arg-type]
            raise ValueError(f"{path} is one of the inputs; choose another name for the output")


def is_stream(path: PathLike) -> bool:
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


@contextmanager
def replacing(path: PathLike, inputs: Iterable[object] = ()) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` only once it is complete and on disk."""
    check_output(path, inputs)
    if is_stream(path):  # a pipe or a device is written to, never replaced
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))  # a link keeps pointing at the result
    draft = target.with_name(f".pyshape-{secrets.token_hex(8)}.part")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(draft)):
            raise  # about another file, which the caller was reading
        raise _explained(error, path, "written") from error
    finally:
        draft.unlink(missing_ok=True)
