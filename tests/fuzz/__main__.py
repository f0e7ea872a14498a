"""Fuzzes the C core and the file readers through the public interface.

    .ci/sanitize fuzz                             # each target for ten minutes
    .ci/sanitize fuzz match --first 71 --count 1  # replays one case

A case is made from its target's name and its number alone. It fails if it crashes, hangs, warns
or raises anything but a refusal. Once a failure is fixed, keep its input in test_findings.py.
`python -m tests.fuzz` runs the same cases faster, without AddressSanitizer and UBSan.
"""

import faulthandler
import multiprocessing
import resource
import signal
import sys
import time

import click

from .targets import TARGETS, run_case

HANG_SECONDS = 30  # of processor time; a case takes milliseconds
PROCESSES = multiprocessing.get_context("fork")


def run_cases(name, case, finished, stop, seconds):
    """Runs in a process of its own, whose death leaves the number of the guilty case in `case`."""
    faulthandler.register(signal.SIGPROF, chain=True)
    while case.value < stop and time.process_time() < seconds:
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        finished.value += run_case(name, case.value)
        case.value += 1


def processor_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def fuzz(name, first, count, seconds):
    """Returns the number of failures."""
    case, finished, failures = PROCESSES.RawValue("q", first), PROCESSES.RawValue("q", 0), 0
    start = processor_seconds()
    while True:
        arguments = (name, case, finished, first + count, start + seconds - processor_seconds())
        (process := PROCESSES.Process(target=run_cases, args=arguments)).start()
        process.join()
        if process.exitcode == 0:
            break
        click.echo(f"FAILED: .ci/sanitize fuzz {name} --first {case.value} --count 1")
        case.value, failures = case.value + 1, failures + 1
    click.echo(
        f"{name}: {case.value - first} cases, {finished.value} not refused, {failures} failed; "
        f"{processor_seconds() - start:.0f} s of processor time"
    )
    return failures


@click.command(help=__doc__.splitlines()[0])
@click.argument("targets", nargs=-1, type=click.Choice(list(TARGETS)))
@click.option("--seconds", default=600.0, help="Of processor time, for each target.")
@click.option("--first", default=0, help="The number of the first case.")
@click.option("--count", default=2**62, help="The most cases for each target.")
def main(targets, seconds, first, count):
    failures = sum(fuzz(name, first, count, seconds) for name in targets or TARGETS)
    sys.exit(failures > 0)


main()
