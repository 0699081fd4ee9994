"""Measure the wall-clock time of functions and of subprocesses."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

_LAUNCHER = Path(__file__).with_name("launcher.py")
# A measurement is not repeated once its runs have taken this many seconds in total.
_TIME_BUDGET = 1.0


class ProcessResult(NamedTuple):
    """A command's duration, the peak resident memory of its largest process, and its stdout."""

    seconds: float
    megabytes: float
    output: str


def run_python(*arguments: object) -> ProcessResult:
    command = list(map(str, [sys.executable, "-I", "-S", _LAUNCHER, sys.executable, *arguments]))
    stdout = subprocess.check_output(command, encoding="utf-8")
    output, _, last_line = stdout.rstrip().rpartition("\n")
    seconds, megabytes = map(float, last_line.split())
    return ProcessResult(seconds, megabytes, output)


def time_call(function: Callable[[], object]) -> float:
    start = perf_counter()
    function()
    return perf_counter() - start


def measure_medians(measure: Callable[[], dict[str, float]], max_repeats: int) -> dict[str, float]:
    """Repeat `measure`, which returns the seconds per stage, and return each stage's median."""
    runs = [measure()]
    while len(runs) < max_repeats and sum(sum(run.values()) for run in runs) < _TIME_BUDGET:
        runs.append(measure())
    return {stage: median(run[stage] for run in runs) for stage in runs[0]}


def measure_median(function: Callable[[], object], max_repeats: int) -> float:
    return measure_medians(lambda: {"call": time_call(function)}, max_repeats)["call"]
