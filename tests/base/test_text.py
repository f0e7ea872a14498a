import csv
import os
from pathlib import Path

import numpy as np
import pytest

from pyshape.base.text import csv_cell_text, csv_line, json_text, printable


def test_printable():
    assert printable("猫 é\\") == "猫 é\\"
    assert printable("a\x1b[2J\n\u202e" + os.fsdecode(b"\xff")) == r"a\x1b[2J\n\u202e\xff"


def test_json_is_strict():
    record = {"a": np.array([[1, np.nan]]), "b": (np.float32("-inf"), np.int64(2), Path("é"))}
    assert json_text(record) == r'{"a": [[1.0, null]], "b": [null, 2, "\u00e9"]}'


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", " =a", "'=a", "'a", 'a,"b";=c'])
def test_csv_text_stays_text(text):
    cell, number = next(csv.reader([csv_line([text, -1.5])]))
    assert cell.strip()[0] not in "=+-@"
    assert (csv_cell_text(cell), number) == (text, "-1.5")
