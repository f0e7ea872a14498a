import pytest

import pyshape as ps

from .collection import save_pictures


@pytest.fixture
def paths(tmp_path):
    return save_pictures(tmp_path / "images", 7)


@pytest.fixture
def index(tmp_path, paths):
    index = ps.ShapeIndex(tmp_path / "index")
    index.add(paths)
    return index
