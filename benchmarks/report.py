"""Turns pytest-benchmark's results into a table of ratios and a chart."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from pyshape._native.core import target_name
from pyshape.base.parallel import core_count

OURS, REFERENCE, THREADED = "pyshape", "reference", ", all cores"
THREADED_GROUP = " on all cores"  # in a group's name, says the same of all its contenders
START, END = "<!-- results -->", "<!-- end of results -->"


@dataclass
class Case:
    """The least seconds that each contender took on one input."""

    name: str
    seconds: dict[str, float] = field(default_factory=dict)

    def fastest_peer(self, threaded: bool = False) -> str | None:
        peers = [
            name
            for name in self.seconds
            if not name.startswith((OURS, REFERENCE)) and name.endswith(THREADED) == threaded
        ]
        return min(peers, key=self.seconds.__getitem__, default=None)

    def ratio(self, slower: str | None, faster: str = OURS) -> float | None:
        if slower not in self.seconds or faster not in self.seconds:
            return None
        return self.seconds[slower] / self.seconds[faster]


def read_cases(results: dict[str, Any]) -> list[Case]:
    cases: dict[str, Case] = {}
    for run in results["benchmarks"]:
        group = run["group"] or run["name"]
        contender = (run["params"] or {}).get("contender", OURS)
        name = group.replace(THREADED_GROUP, "")
        seconds = cases.setdefault(name, Case(name)).seconds
        seconds[contender if name == group else contender + THREADED] = run["stats"]["min"]
    return [case for case in cases.values() if OURS in case.seconds]


def describe_machine(results: dict[str, Any]) -> str:
    processor = results["machine_info"]["cpu"].get("brand_raw", "an unknown processor")
    return f"Measured on {processor}, with {core_count()} cores and the {target_name()} kernels."


def times(ratio: float | None) -> str:
    if ratio is None:
        return ""
    return f"{ratio:,.{0 if ratio >= 10 else 1 if ratio >= 1 else 2}f}×"


def duration(seconds: float) -> str:
    unit, name = (1, "s") if seconds >= 1 else (1e-3, "ms") if seconds >= 1e-3 else (1e-6, "µs")
    return f"{seconds / unit:.3g} {name}"


def table(cases: list[Case]) -> str:
    """Markdown, padded to read in a terminal too."""
    rows = [["Case", "Time", "Fastest peer", "Lead", "Over reference", "Threads", "Threaded lead"]]
    rows += [
        [
            case.name,
            duration(case.seconds[OURS]),
            case.fastest_peer() or "",
            times(case.ratio(case.fastest_peer())),
            times(case.ratio(REFERENCE)),
            times(case.ratio(OURS, OURS + THREADED)),
            times(case.ratio(case.fastest_peer(threaded=True), OURS + THREADED)),
        ]
        for case in cases
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def draw(cases: list[Case], path: Path) -> None:
    """A bar from 1 to each case's lead over its fastest peer, on a logarithmic axis."""
    shown = [(case, lead) for case in cases if (lead := case.ratio(case.fastest_peer()))]
    figure = Figure((9, 1 + 0.21 * len(shown)), layout="constrained")
    axes = figure.subplots()
    for row, (case, lead) in enumerate(shown):
        axes.barh(row, lead - 1, 0.7, 1, color="#2a6f97" if lead >= 1 else "#c8553d")
        axes.text(max(lead, 1), row, f" {times(lead)} {case.fastest_peer()}", va="center", size=8)
    leads = [1, *(lead for _, lead in shown)]
    axes.set(xscale="log", xlim=(min(leads) / 1.2, max(leads) * 6), ylim=(len(shown), -1))
    axes.set_yticks(range(len(shown)), [case.name for case, _ in shown], size=8)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_xlabel("The fastest peer's time over pyshape's, on one thread")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)
    figure.savefig(path, dpi=90)


def replace_results(page: Path, text: str) -> None:
    before, _, after = re.split(f"{START}|{END}", page.read_text(encoding="utf-8"))
    page.write_text(f"{before}{START}\n{text}\n{END}{after}", encoding="utf-8")
