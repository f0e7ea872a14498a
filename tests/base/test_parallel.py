import itertools

import pytest

from pyshape.base.parallel import chunks, parallel_map


@pytest.mark.parametrize("workers", [1, 3, -1])
def test_results_come_in_order(workers):
    assert list(parallel_map(lambda x: x * x, range(50), workers)) == [x * x for x in range(50)]


def test_an_endless_input_is_consumed_lazily():
    assert list(itertools.islice(parallel_map(abs, itertools.count(), 2), 3)) == [0, 1, 2]


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda x: 1 / x, [1, 0, 2], 2))


@pytest.mark.parametrize("workers", [0, -2, 1.5, "all"])
def test_bad_workers_are_named(workers):
    with pytest.raises((ValueError, TypeError), match="workers"):
        parallel_map(abs, [], workers)


@pytest.mark.parametrize("seconds", [0, 1e-3, 5])
def test_chunks_cover_each_item_once(seconds):
    assert [i for part in chunks(37, seconds) for i in range(37)[part]] == list(range(37))
