"""Blocks: named arrays and plain data as one checksummed run of bytes, used where it lies."""

import json
import math
from collections.abc import Mapping
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from imagecodecs import deflate_crc32

from ...base.arguments import Array

ALIGNMENT = 64  # a cache line, and the widest vector
LENGTH_BYTES = 4


class Place(NamedTuple):
    """Where a block lies in its file, and its CRC-32."""

    start: int
    length: int
    checksum: int


def checksum(data: Array) -> int:
    return int(deflate_crc32(data.data))  # type: ignore[arg-type]


def pack(facts: Mapping[str, Any], arrays: Mapping[str, Array]) -> Array:
    """The length of a JSON header, the header, and the arrays that it describes, as bytes."""
    layout, end = {}, 0
    for name, array in arrays.items():
        layout[name] = array.dtype.str, array.shape, end
        end += _aligned(array.nbytes)
    header = json.dumps({"facts": facts, "arrays": layout}).encode()
    header = len(header).to_bytes(LENGTH_BYTES, "little") + header
    block = np.zeros(_aligned(len(header)) + end, np.uint8)
    block[: len(header)] = np.frombuffer(header, np.uint8)
    for name, view in unpack(block)[1].items():
        view[...] = arrays[name]
    return block


def unpack(block: Array) -> tuple[dict[str, Any], dict[str, Array]]:
    """The facts of a block, and views of its arrays."""
    end = LENGTH_BYTES + int.from_bytes(block[:LENGTH_BYTES].tobytes(), "little")
    header = json.loads(block[LENGTH_BYTES:end].tobytes())
    arrays = {
        name: np.frombuffer(block, dtype, math.prod(shape), _aligned(end) + start).reshape(shape)
        for name, (dtype, shape, start) in header["arrays"].items()
    }
    return header["facts"], arrays


def append(file: BinaryIO, block: Array) -> Place:
    place = Place(file.tell(), len(block), checksum(block))
    file.write(block.data)
    return place


def _aligned(size: int) -> int:
    return size + -size % ALIGNMENT
