"""The rows of numbers in YOLO's and ETHZ's files."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

from ...base.files import read_text
from ...base.limits import MAX_LABEL_BYTES
from ...base.tables import COMMENT


def rows_of(file: Path) -> Iterator[tuple[str, list[str]]]:
    """Each row's place and cells. Commas divide the cells of a row that nothing else divides."""
    for line, text in enumerate(io.StringIO(read_text(file, MAX_LABEL_BYTES), newline=None), 1):
        if content := COMMENT.split(text)[0].strip().strip(",;"):
            cells = re.split(r"\s*[,;]\s+|\s*;|\s+,?", content)
            yield f"{file}, line {line}", cells if len(cells) > 1 else content.split(",")
