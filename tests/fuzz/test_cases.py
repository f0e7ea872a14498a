import pytest

from .targets import TARGETS, run_case


@pytest.mark.parametrize("name", TARGETS)
def test_the_first_cases_pass_and_are_not_all_refused(name):
    assert sum(run_case(name, seed) for seed in range(18)) >= 3
