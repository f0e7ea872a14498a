"""Builds a small extension against the installed .pxd, as another package would."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pyshape as ps

CLIENT = """
from libc.stdint cimport int64_t
from pyshape cimport cython_kernels as kernels

def hausdorff(const double[:, ::1] a, const double[:, ::1] b):
    cdef double distance = 0
    cdef int64_t[2] witness = [0, 0]
    cdef kernels.Status status
    with nogil:
        status = kernels.hausdorff(
            &a[0, 0], a.shape[0], &b[0, 0], b.shape[0], False, 100, False, &distance, witness
        )
    return "invalid" if status == kernels.INVALID else (distance, witness[0], witness[1])

def shape_context(const double[:, ::1] points, float[:, ::1] counts):
    cdef kernels.Binning binning = kernels.Binning(5, 12, 0.125, 2, 0, False)
    cdef int64_t n = points.shape[0]
    with nogil:
        kernels.shape_context(&points[0, 0], n, &points[0, 0], n, NULL, binning, &counts[0, 0])

def nearest(const double[:, ::1] rows, double[:, ::1] distances, int64_t[:, ::1] indices):
    cdef kernels.Rows view = kernels.Rows(&rows[0, 0], rows.shape[0], rows.shape[1], True)
    cdef kernels.Index index
    with nogil:
        if kernels.prepare_index(view, NULL, 0, &index) == kernels.OK:
            kernels.nearest(index, view, indices.shape[1], False, &distances[0, 0], &indices[0, 0])
            kernels.free_index(index)
"""
SETUP = """
from Cython.Build import cythonize
from setuptools import Extension, setup
client = Extension("client", ["client.pyx"], extra_compile_args=["-O0", "-g0"])
setup(ext_modules=cythonize([client], include_path=[{site!r}]))
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    (folder / "client.pyx").write_text(CLIENT)
    (folder / "setup.py").write_text(SETUP.format(site=str(Path(ps.__file__).parents[1])))
    subprocess.run([sys.executable, "setup.py", "-q", "build_ext", "-i"], cwd=folder, check=True)
    spec = importlib.util.spec_from_file_location("client", next(folder.glob("client*.so")))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_hausdorff(client, rng):
    a, b = rng.normal(size=(2, 50, 2))
    assert client.hausdorff(a, b) == ps.hausdorff_witness(a, b)
    assert client.hausdorff(a * np.nan, b) == "invalid"


def test_shape_context(client, rng):
    points, counts = rng.normal(size=(50, 2)), np.zeros((50, 60), np.float32)
    client.shape_context(points, counts)
    assert_array_equal(counts, ps.shape_context(points))


def test_nearest(client, rng):
    rows, found = rng.normal(size=(300, 20)), (np.zeros((300, 3)), np.zeros((300, 3), np.int64))
    client.nearest(rows, *found)
    assert_array_equal(found, ps.nearest(rows, rows, 3))


def test_the_kernels_import_no_heavy_library():
    script = (
        "import sys, pyshape as p; p.hausdorff, p.nearest, p.shape_context; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-P", "-c", script], text=True).split()
    assert not {"scipy", "skimage", "sklearn", "matplotlib", "PIL"} & set(loaded)
