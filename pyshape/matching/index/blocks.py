"""Blocks: named arrays and plain data as one checksummed run of bytes, used where it lies."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from imagecodecs import deflate_crc32

from ...base.arguments import Array

ALIGNMENT = 64  # a cache line, and the widest vector
LENGTH_BYTES = 4
JOINED_BYTES = 1 << 20  # below this, a copy costs less than handing the GIL over for each part
PADDING = np.zeros(ALIGNMENT, np.uint8)


class Place(NamedTuple):
    """Where a block lies in its file, and its CRC-32."""

    start: int
    length: int
    checksum: int


def checksum(*parts: Array) -> int:
    value = 0
    for part in parts:
        value = deflate_crc32(part.data, value)  # type: ignore[arg-type]
    return value


def pack(facts: Mapping[str, Any], arrays: Mapping[str, Array]) -> list[Array]:
    """A block's bytes, in parts: a JSON header's length, the header, and the arrays themselves."""
    layout, end = {}, 0
    for name, array in arrays.items():
        layout[name] = array.dtype.str, array.shape, end
        end += _aligned(array.nbytes)
    header = json.dumps({"facts": facts, "arrays": layout}).encode()
    parts = [np.frombuffer(len(header).to_bytes(LENGTH_BYTES, "little") + header, np.uint8)]
    parts += [array.ravel().view(np.uint8) for array in arrays.values() if array.size]
    return [piece for part in parts for piece in (part, PADDING[: -len(part) % ALIGNMENT])]


def unpack(block: Array) -> tuple[dict[str, Any], dict[str, Array]]:
    """The facts of a block, and views of its arrays."""
    end = LENGTH_BYTES + int.from_bytes(block[:LENGTH_BYTES].tobytes(), "little")
    header = json.loads(block[LENGTH_BYTES:end].tobytes())
    arrays = {
        name: np.frombuffer(block, dtype, math.prod(shape), _aligned(end) + start).reshape(shape)
        for name, (dtype, shape, start) in header["arrays"].items()
    }
    return header["facts"], arrays


def append(file: BinaryIO, parts: Sequence[Array]) -> Place:
    if (length := sum(map(len, parts))) < JOINED_BYTES and len(parts) > 1:
        parts = [np.frombuffer(b"".join(part.data for part in parts), np.uint8)]
    place = Place(file.tell(), length, checksum(*parts))
    file.writelines(part.data for part in parts)
    return place


def _aligned(size: int) -> int:
    return size + -size % ALIGNMENT
