import click
import pytest
from click.testing import CliRunner

from pyshape.cli import output


@click.command()
@click.option("--eps", type=output.POSITIVE, default=1.0)
@output.workers_option
def command(eps, workers):
    output.print_json([eps, workers])


def test_tables_are_aligned_and_harmless(capsys):
    output.print_table(["name", "n"], [["猫", 100], ["a\x1b", "2.5%"]])
    assert capsys.readouterr().out.splitlines() == ["name      n", "猫      100", r"a\x1b  2.5%"]


def test_all_cores_by_default():
    assert CliRunner().invoke(command).stdout == "[1.0, -1]\n"


@pytest.mark.parametrize("option", ["--eps=nan", "--eps=inf", "--eps=0", "--eps=a", "--workers=0"])
def test_wrong_numbers_are_wrong_usage(option):
    assert CliRunner().invoke(command, [option]).exit_code == 2


def test_quick_work_shows_no_progress(capsys):
    assert list(output.progress(range(3))) == [0, 1, 2]
    assert capsys.readouterr() == ("", "")
