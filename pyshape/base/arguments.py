"""Checks of arguments, with errors that name the argument, what it was and what was expected."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .blocks import contiguous, parts

Array = NDArray[Any]


def real_array(name: str, value: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """`value` as a finite, aligned, C-contiguous array; copied only if it has to be."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths; expected an array") from error
    if array.dtype.kind not in "buif":
        raise TypeError(f"{name} holds {array.dtype.name} values; expected real numbers")
    with np.errstate(over="ignore"):
        array = contiguous(array, dtype or array.dtype.newbyteorder("="))
    if array.dtype.kind == "f" and not all(np.isfinite(part).all() for part in parts(array)):
        raise ValueError(f"{name} holds NaN or infinity; expected finite {array.dtype} values")
    return array


def point_array(name: str, value: ArrayLike) -> Array:
    """`value` as (n, 2) float64 points."""
    return row_array(name, value, 2, "points")


def row_array(name: str, value: ArrayLike, width: int, meaning: str) -> Array:
    """`value` as (n, width) float64 rows; an empty list has none."""
    rows = real_array(name, value, np.float64)
    if rows.shape == (0,):
        return rows.reshape(0, width)
    if rows.ndim != 2 or rows.shape[1] != width:
        raise ValueError(f"{name} has shape {rows.shape}; expected (n, {width}) {meaning}")
    return rows


def positive_number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} is {value!r}; expected a positive number")
    if not 0 < float(value) < math.inf:
        raise ValueError(f"{name} is {value}; expected a positive, finite number")
    return float(value)


def number_between(name: str, value: object, least: float, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} is {value!r}; expected a number from {least} to {most}")
    if not least <= float(value) <= most:
        raise ValueError(f"{name} is {value}; expected a number from {least} to {most}")
    return float(value)


def positive_integer(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} is {value!r}; expected a positive integer")
    if int(value) < 1:
        raise ValueError(f"{name} is {value}; expected a positive integer")
    return int(value)


def true_or_false(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} is {value!r:.40}; expected True or False")
    return bool(value)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} is {value!r}; expected one of {', '.join(map(repr, choices))}")
    return value
