"""Large arrays a part at a time: temporary copies stay in the cache, and Ctrl-C gets in between."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

BLOCK_VALUES = 1 << 17


def strips(count: int, values_each: int) -> list[slice]:
    """Runs of whole items, such as rows."""
    step = max(1, BLOCK_VALUES // max(values_each, 1))
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def blocks(shape: tuple[int, ...]) -> list[tuple[slice, ...]]:
    """Indices that cut an array into runs of rows or, if those are too long, pieces of one row."""
    if (row_values := math.prod(shape[1:])) <= BLOCK_VALUES:
        return [(rows,) for rows in strips(shape[0], row_values)]
    return [(slice(y, y + 1), *rest) for y in range(shape[0]) for rest in blocks(shape[1:])]


def parts(array: NDArray[Any]) -> list[NDArray[Any]]:
    """Views that together hold each value once."""
    return [array] if array.size <= BLOCK_VALUES else [array[at] for at in blocks(array.shape)]


def copied(array: NDArray[Any], dtype: DTypeLike | None = None) -> NDArray[Any]:
    """A C-contiguous copy."""
    result = np.empty(array.shape, array.dtype if dtype is None else dtype)
    for target, source in zip(parts(result), parts(array), strict=True):
        target[...] = source
    return result


def contiguous(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """An aligned, C-contiguous array of that type; copied only if it has to be."""
    is_ready = array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned
    return array if is_ready else copied(array, dtype)


def extremes(array: NDArray[Any]) -> tuple[float, float]:
    """The least and the greatest of at least one value."""
    lows, highs = zip(*((part.min(), part.max()) for part in parts(array)), strict=True)
    return float(min(lows)), float(max(highs))
