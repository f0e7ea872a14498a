import warnings

import pytest


@pytest.fixture
def silence(capfd):
    """Nothing warns or prints, not even a C library."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    assert [str(warning.message) for warning in caught] == []
    assert capfd.readouterr() == ("", "")
