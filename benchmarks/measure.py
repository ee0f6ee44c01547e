"""Timing whole processes, and the inputs that the benchmarks share. For Linux and macOS."""

import functools
import itertools
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import spvopt
from spvopt.binary.reader import read_stream

ROOT = Path(__file__).resolve().parent.parent
# A child's peak memory starts at its parent's, so commands start from this small process.
_LAUNCHER = """\
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, used = os.wait4(child, 0)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    seconds: float
    mib: float


class Failed(Exception):
    """A command that is being measured did not succeed."""


def run_once(command, cpu_time=False):
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launch, capture_output=True, text=True)
    if done.returncode:
        raise Failed(f"{' '.join(launch[4:])} failed: {done.stderr.strip()}")
    wall, cpu, peak = map(float, done.stdout.split())
    return Cost(cpu if cpu_time else wall, peak / (1 << (20 if sys.platform == "darwin" else 10)))


def best_of(commands, runs=3, cpu_time=False):
    """Each command's least cost. They take turns, and one that takes over 2 s runs only once."""
    costs = [[] for _ in commands]
    for _ in range(runs):
        for command, found in zip(commands, costs, strict=True):
            if not found or found[0].seconds < 2:
                found.append(run_once(command, cpu_time))
    return [min(found) for found in costs]


def total_wall_times(turns, runs=3):
    """For each side of the turns, the sum of its commands' best times, with no launcher between."""

    def seconds(command):
        start = time.perf_counter()
        if subprocess.run(command, stderr=subprocess.DEVNULL).returncode:
            raise Failed(f"{' '.join(map(str, command))} failed")
        return time.perf_counter() - start

    best = [
        [min(side) for side in zip(*([*map(seconds, turn)] for _ in range(runs)), strict=True)]
        for turn in turns
    ]
    return [sum(side) for side in zip(*best, strict=True)]


def mean_of(commands, counts, rounds=3, cpu_time=False):
    """Each command's mean cost, with `counts` runs of each in every round.

    The best of several runs would favour a short command, which can fit into a quiet moment.
    """
    costs = [[] for _ in commands]
    for _, turn in itertools.product(range(rounds), range(max(counts))):
        for command, count, found in zip(commands, counts, costs, strict=True):
            if turn < count:
                found.append(run_once(command, cpu_time))
    return [Cost(*map(statistics.fmean, zip(*found, strict=True))) for found in costs]


def require(*programs):
    for program in programs:
        if shutil.which(program) is None:
            sys.exit(f"{program} is not on PATH")


def modules_in(paths):
    """The .spv files in these files and folders that both tools accept, lazily, largest first."""
    files = []
    for path in map(Path, paths):
        files += sorted(path.rglob("*.spv")) if path.is_dir() else [path]
    if not files or not all(file.is_file() for file in files):
        sys.exit(f"no .spv files in {' '.join(map(str, paths))}")
    for file in sorted(files, key=lambda file: -file.stat().st_size):
        commands = ([tool, file, "-o", "-"] for tool in ("spirv-opt", "spvoptc"))
        if not any(subprocess.run(each, capture_output=True).returncode for each in commands):
            yield file


def generate(folder, shape, size):
    path = Path(folder, f"{shape.__name__}-{size}.spv")
    if not path.exists():
        path.write_bytes(spvopt.assemble(shape(size)))
    return path


@functools.cache
def instructions_in(path):
    return len(read_stream(path.read_bytes()).instructions)


def row_text(*cells):
    return "| " + " | ".join(map(str, cells)) + " |"


def table_row(*cells):
    print(row_text(*cells), flush=True)


def table_head(*cells):
    print()
    table_row(*cells)
    print("|---" * len(cells) + "|")
