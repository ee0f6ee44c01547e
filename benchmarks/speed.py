"""Measure the installed spvopt beside spirv-opt. docs/performance.md explains each part."""

import argparse
import itertools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import shapes
from chart import chart
from measure import (
    ROOT,
    Failed,
    best_of,
    generate,
    instructions_in,
    mean_of,
    modules_in,
    require,
    table_head,
    table_row,
)

COMPARISON = ("Work", "Level", "spvopt", "Reference", "Ratio", "Target", "Peak MiB")


class Benchmark:
    def __init__(self, options, scratch):
        self.options = options
        self.scratch = scratch
        self.missed = 0
        self.heading = None

    def row(self, heading, *cells):
        if heading != self.heading:
            self.heading = heading
            table_head(*heading)
        table_row(*cells)

    def verdict(self, target, met):
        self.missed += not met
        return f"{target}, {'met' if met else '**missed**'}"

    def best(self, *commands, runs=3):
        return best_of(commands, runs, self.options.cpu_time)

    def command(self, tool, level, path):
        return [tool, level, path, "-o", self.scratch / "out.spv"]

    def both(self, level, path):
        return self.best(*(self.command(tool, level, path) for tool in ("spvopt", "spirv-opt")))

    def compare(self, work, level, pairs, target, most_mib=None):
        ours, theirs = (sum(pair[side].seconds for pair in pairs) for side in (0, 1))
        our_peak, their_peak = (max(pair[side].mib for pair in pairs) for side in (0, 1))
        met = ours / theirs <= target and our_peak <= (most_mib or our_peak)
        verdict = self.verdict(f"{target:.2f}" + (f" in {most_mib} MiB" if most_mib else ""), met)
        figures = _time(ours), _time(theirs), f"{ours / theirs:.2f}"
        peaks = f"{our_peak:.0f} against {their_peak:.0f}"
        self.row(COMPARISON, work, level, *figures, verdict, peaks)

    def one_by_one(self, kind, paths, target, most_mib=None):
        work = f"{len(paths)} {kind}, {sum(map(instructions_in, paths)):,} instructions"
        for level in self.options.levels:
            self.compare(work, level, [self.both(level, path) for path in paths], target, most_mib)

    def given_or_mixed(self, paths, sizes):
        if paths:
            return list(modules_in(paths))
        return [generate(self.scratch, shapes.mixed, size) for size in sizes]

    def medium(self):
        paths = self.given_or_mixed(self.options.medium, range(80, 130, 10))
        self.one_by_one("medium programs", paths, 0.33)

    def real(self):
        paths = list(itertools.islice(modules_in(self.options.real), 10))
        self.one_by_one("largest real shaders", paths, 0.33)

    def large(self):
        self.one_by_one("large programs", self.given_or_mixed(self.options.large, [500]), 0.10, 300)

    def batch(self):
        folder = self.scratch / "batch"
        folder.mkdir()
        paths = list(modules_in(self.options.batch or self.options.real))
        for index, path in enumerate(paths):
            shutil.copy(path, folder / f"{index}.spv")
        out = self.scratch / "batch.out"
        for level in self.options.levels:
            each = f'cd "$0" && ls *.spv | xargs -P2 -I@ spirv-opt {level} @ -o "$1"/@'
            pair = self.best(
                ["spvopt", "batch", level, folder, "--out-dir", out, "-j", "2"],
                ["sh", "-c", each, folder, out],
            )
            self.compare(f"a batch of {len(paths)} shaders, two cores", level, [pair], 0.40)

    def startup(self):
        small = self.options.small
        for level in self.options.levels:
            ours, python, theirs = self.best(
                self.command("spvopt", level, small),
                [sys.executable, "-c", "import re, typing"],
                self.command("spirv-opt", level, small),
                runs=20,
            )
            work = f"one shader of {instructions_in(small)} instructions"
            self.compare(f"{work}, against Python's start", level, [(ours, python)], 1.5)
            figures = _time(ours.seconds), _time(theirs.seconds)
            ratio, peaks = ours.seconds / theirs.seconds, f"{ours.mib:.0f} against {theirs.mib:.0f}"
            self.row(COMPARISON, work, level, *figures, f"{ratio:.2f}", "none", peaks)

    def scaling(self):
        heading = (
            "Ten times the",
            "Level",
            "From",
            "To",
            "Time",
            "Less start-up",
            "Memory",
            "Target",
        )
        for (shape, size), level in itertools.product(shapes.SCALING.items(), self.options.levels):
            paths = [generate(self.scratch, shape, n) for n in (1, size, 10 * size)]
            commands = [self.command("spvopt", level, path) for path in paths]
            base, few, many = mean_of(commands, (10, 10, 2), cpu_time=self.options.cpu_time)
            # Less the cost of the smallest such module: start-up would hide the growth.
            time = (many.seconds - base.seconds) / max(few.seconds - base.seconds, 0.001)
            memory = (many.mib - base.mib) / max(few.mib - base.mib, 0.25)
            ends = [
                f"{n:,} in {_time(cost.seconds)}" for n, cost in ((size, few), (10 * size, many))
            ]
            verdict = self.verdict("15", max(time, memory) <= 15)
            growths = [f"{growth:.1f}" for growth in (many.seconds / few.seconds, time, memory)]
            self.row(heading, shape.__name__, level, *ends, *growths, verdict)

    def limits(self):
        for shape, size in ((shapes.nesting, 1023), (shapes.chain, 100_000)):
            path = generate(self.scratch, shape, size)
            for level in self.options.levels:
                [cost] = self.best(self.command("spvopt", level, path), runs=1)
                cells = (
                    f"{shape.__name__} of {size:,}",
                    level,
                    _time(cost.seconds),
                    f"{cost.mib:.0f}",
                )
                self.row(("Limit", "Level", "Time", "Peak MiB"), *cells)

    def chart(self):
        level = self.options.levels[0]
        series = {"spvopt": [], "spirv-opt": []}
        for size in (1, 3, 10, 30, 100, 200, 500):
            path = generate(self.scratch, shapes.mixed, size)
            count, costs = instructions_in(path), self.both(level, path)
            for line, cost in zip(series.values(), costs, strict=True):
                line.append((count, cost.seconds))
            times = (_time(cost.seconds) for cost in costs)
            self.row(("Instructions", "Level", *series), f"{count:,}", level, *times)
        self.options.chart.write_text(chart(f"Time for {level}, whole process", series), "utf-8")


PARTS = ("medium", "real", "large", "batch", "startup", "scaling", "limits", "chart")


def _time(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, default=PARTS, help="measure these parts alone")
    add("--real", nargs="+", metavar="DIR", help="real shaders, for `real` and `batch`")
    add("--batch", nargs="+", metavar="DIR", help="the shaders of the batch (those of --real)")
    add("--medium", nargs="+", metavar="DIR", help="programs of about 9,000 instructions")
    add("--large", nargs="+", metavar="DIR", help="programs of about 45,000 instructions")
    add("--small", type=Path, default=ROOT / "examples" / "blur.comp.spv", metavar="FILE")
    add("--levels", type=str.split, default=["-O", "-Os"], help="as in --levels=-Os")
    add("--chart", type=Path, default=ROOT / "docs" / "time-by-size.svg", metavar="FILE")
    add("--cpu-time", action="store_true", help="instead of wall time, for a busy machine")
    options = parser.parse_args()
    require("spvopt", "spirv-opt")
    for tool in ("spvopt", "spirv-opt"):
        version = subprocess.check_output([tool, "--version"], stderr=subprocess.STDOUT, text=True)
        print(version.splitlines()[0])
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options, Path(scratch))
        for part in options.only:
            if not options.real and (part == "real" or (part == "batch" and not options.batch)):
                print(f"{part}: not measured, since it needs --real", file=sys.stderr)
                continue
            try:
                getattr(benchmark, part)()
            except Failed as failure:
                benchmark.missed += 1
                print(f"{part}: {failure}", file=sys.stderr)
    return int(benchmark.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
