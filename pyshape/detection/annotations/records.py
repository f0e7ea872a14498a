"""Fields of the JSON records in COCO and detections files, checked as they are taken."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ...base.limits import MAX_JSON_RECORDS
from ...base.tables import number
from .model import Box, check_box

FLAGS = {"": False, "none": False, "0": False, "0.0": False, "false": False, "no": False}
FLAGS |= {"unspecified": False, "1": True, "1.0": True, "true": True, "yes": True}
SPACE = re.compile(r"\s*")


def json_values(text: str) -> Iterator[Any]:
    """The one value of a JSON text, or each of JSON Lines."""
    if text.count("{") + text.count("[") > MAX_JSON_RECORDS:
        raise ValueError(f"there are more objects and lists than the limit of {MAX_JSON_RECORDS:,}")
    decoder, end = json.JSONDecoder(object_hook=_without_masks), 0
    while (start := SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise ValueError(f"not valid JSON at {place} ({error.msg})") from None
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None
        yield value


def _without_masks(record: dict[str, Any]) -> dict[str, Any]:
    if record.get("bbox"):  # masks would take nine tenths of the memory
        record.pop("segmentation", None)
    return record


def required(record: object, key: str) -> Any:
    if not isinstance(record, dict):
        raise ValueError(f"found {record!r:.40}; expected an object with {key!r}")
    if record.get(key) is None:
        raise ValueError(f"{key!r} is missing")
    return record[key]


def listed(record: object, key: str) -> list[Any]:
    if not isinstance(value := required(record, key), list):
        raise ValueError(f"{key!r} is {value!r:.40}; expected a list")
    return value


def identifier(record: object, key: str) -> int | str:
    """An id. Compare ids as text: tools write 7, 7.0 and "7" for the same one."""
    value = required(record, key)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, bool) or not isinstance(value, int | str):
        raise ValueError(f"{key!r} is {value!r:.40}; expected an integer or a text")
    return value


def flag(value: object, name: str) -> bool:
    if (text := str(value).strip().lower()) not in FLAGS:
        raise ValueError(f"{name} is {value!r:.40}; expected 0 or 1")
    return FLAGS[text]


def box_of(record: object, key: str) -> Box:
    """The corners under "box", or under COCO's "bbox" of x, y, width and height."""
    values = listed(record, key)
    if len(values) != 4:
        raise ValueError(f"{key!r} has {len(values)} values; expected 4")
    x, y, across, down = (number(value, f"a value of {key!r}", False) for value in values)
    box = (x, y, x + across, y + down) if key == "bbox" else (x, y, across, down)
    check_box(box)
    return box
