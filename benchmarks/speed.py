"""Measure the installed spvopt beside spirv-opt. docs/performance.md explains each part."""

import argparse
import functools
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
    row_text,
    table_head,
    table_row,
    total_wall_times,
)

PAGE = ROOT / "docs" / "performance.md"
COMPARISON = ("Work", "Level", "spvopt", "spirv-opt", "Ratio", "Target")
# The most time at -O, over spirv-opt's, on each set of real shaders.
TARGETS = {
    "spvoptc": {"samples": 0.5, "retro": 0.2, "ggml": 0.35},
    "spvopt": {"samples": 3.5},
    "batch": {"samples": 0.22, "retro": 0.13, "ggml": 0.25},
    "large": {"generated": 0.10},
}
MOST_GROWTH = 13


class Benchmark:
    def __init__(self, options, scratch):
        self.options = options
        self.scratch = scratch
        self.missed = 0
        self.tables = {}

    def row(self, heading, *cells):
        if heading not in self.tables:
            table_head(*heading)
        self.tables.setdefault(heading, []).append(cells)
        table_row(*cells)

    def update_page(self):
        """Replace the rows of each table that has one of our headings."""
        text = PAGE.read_text("utf-8")
        for heading, rows in self.tables.items():
            head = f"{row_text(*heading)}\n{'|---' * len(heading)}|\n"
            before, found, after = text.partition(head)
            if found:
                body = "".join(f"{row_text(*cells)}\n" for cells in rows)
                text = before + head + body + after[after.index("\n\n") + 1 :]
        PAGE.write_text(text, "utf-8")

    def verdict(self, target, met):
        self.missed += not met
        return f"{target}, {'met' if met else '**missed**'}"

    def best(self, *commands, runs=3):
        return best_of(commands, runs, self.options.cpu_time)

    def command(self, tool, level, path):
        return [tool, level, path, "-o", self.scratch / "out.spv"]

    def compare(self, work, level, ours, theirs, part, name):
        target = TARGETS[part].get(name) if level == "-O" else None
        verdict = self.verdict(target, ours / theirs <= target) if target else ""
        figures = _time(ours), _time(theirs), f"{ours / theirs:.2f}"
        self.row(COMPARISON, work, level, *figures, verdict)

    @functools.cached_property
    def sets(self):
        """The modules of each folder by its name, largest first."""
        return {folder.name: list(modules_in([folder])) for folder in self.options.folders}

    def single(self):
        for (name, paths), level in itertools.product(self.sets.items(), self.options.levels):
            paths = sorted(paths)[:: self.options.every]
            tools = "spvoptc", "spvopt", "spirv-opt"
            turns = [[self.command(tool, level, path) for tool in tools] for path in paths]
            *times, theirs = total_wall_times(turns)
            for tool, ours in zip(tools, times, strict=False):
                self.compare(f"`{tool}`, {len(paths)} of {name}", level, ours, theirs, tool, name)

    def batch(self):
        for name, paths in self.sets.items():
            folder, out = self.scratch / name, self.scratch / f"{name}.out"
            folder.mkdir()
            for index, path in enumerate(paths):
                shutil.copy(path, folder / f"{index}.spv")
            for level in self.options.levels:
                each = f'cd "$0" && ls *.spv | xargs -P2 -I@ spirv-opt {level} @ -o "$1"/@'
                costs = self.best(
                    ["spvopt", "batch", level, folder, "--out-dir", out, "-j", "2"],
                    ["sh", "-c", each, folder, out],
                )
                work = f"`spvopt batch`, all {len(paths)} of {name}"
                self.compare(work, level, *(cost.seconds for cost in costs), "batch", name)

    def large(self):
        path = generate(self.scratch, shapes.mixed, 500)
        work = f"`spvopt`, a generated program of {instructions_in(path):,} instructions"
        for level in self.options.levels:
            costs = self.best(
                *(self.command(tool, level, path) for tool in ("spvopt", "spirv-opt"))
            )
            self.compare(work, level, *(cost.seconds for cost in costs), "large", "generated")

    def memory(self):
        inputs = {f"The largest of {name}": paths[0] for name, paths in self.sets.items()}
        inputs["A generated program"] = generate(self.scratch, shapes.mixed, 2000)
        tiny = generate(self.scratch, shapes.mixed, 1)
        heading = "Module", "MiB", "Flags", "Peak MiB", "For each MiB, less start-up"
        for (name, path), flag in itertools.product(inputs.items(), ["--strip-debug", "-O"]):
            base, cost = self.best(*(self.command("spvopt", flag, p) for p in (tiny, path)), runs=1)
            size = path.stat().st_size / (1 << 20)
            figures = f"{cost.mib:.0f}", f"{(cost.mib - base.mib) / size:.0f}"
            self.row(heading, name, f"{size:.2f}", flag, *figures)

    def scaling(self):
        heading = "Ten times the", "Flag", "From", "To", "Time, less start-up", "Memory", "Target"
        for shape, size in shapes.SCALING.items():
            for flag in shapes.SCALING_FLAGS.get(shape, self.options.levels):
                paths = [generate(self.scratch, shape, n) for n in (1, size, 10 * size)]
                commands = [self.command("spvopt", flag, path) for path in paths]
                base, few, many = mean_of(commands, (10, 10, 2), cpu_time=self.options.cpu_time)
                # Less the cost of the smallest such module: start-up would hide the growth.
                time = (many.seconds - base.seconds) / max(few.seconds - base.seconds, 0.001)
                memory = (many.mib - base.mib) / max(few.mib - base.mib, 0.25)
                ends = f"{size:,} in {_time(few.seconds)}", _time(many.seconds)
                verdict = self.verdict(MOST_GROWTH, time <= MOST_GROWTH)
                name = shape.__name__.replace("_", " ")
                self.row(heading, name, flag, *ends, f"{time:.1f}", f"{memory:.1f}", verdict)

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
        series = {"spvopt": [], "spvoptc": [], "spirv-opt": []}
        for size in (1, 3, 10, 30, 100, 200, 500):
            path = generate(self.scratch, shapes.mixed, size)
            count = instructions_in(path)
            costs = best_of([self.command(tool, level, path) for tool in series])
            for line, cost in zip(series.values(), costs, strict=True):
                line.append((count, cost.seconds))
            times = (_time(cost.seconds) for cost in costs)
            self.row(("Instructions", "Level", *series), f"{count:,}", level, *times)
        if self.options.write:
            drawing = chart(f"Time for {level}, whole process", series)
            PAGE.with_name("time-by-size.svg").write_text(drawing, "utf-8")


PARTS = ("single", "batch", "large", "scaling", "memory", "limits", "chart")


def _time(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folders", nargs="*", type=Path, help="of real shaders: samples, retro, ggml or any other")
    add("--only", nargs="+", choices=PARTS, default=PARTS, help="measure these parts alone")
    add("--every", type=int, default=5, metavar="N", help="`single` takes one shader in N (5)")
    add("--levels", type=str.split, default=["-O"], help="as in --levels='-O -Os'")
    add("--write", action="store_true", help="put the tables and the chart into docs/")
    add(
        "--cpu-time", action="store_true", help="for a busy machine; `single` and `chart` ignore it"
    )
    options = parser.parse_args()
    require("spvopt", "spvoptc", "spirv-opt")
    for tool in ("spvopt", "spirv-opt"):
        version = subprocess.check_output([tool, "--version"], stderr=subprocess.STDOUT, text=True)
        print(version.splitlines()[0])
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options, Path(scratch))
        for part in options.only:
            if not options.folders and part in ("single", "batch"):
                print(f"{part}: not measured, since no folder is given", file=sys.stderr)
                continue
            try:
                getattr(benchmark, part)()
            except Failed as failure:
                benchmark.missed += 1
                print(f"{part}: {failure}", file=sys.stderr)
    if options.write:
        benchmark.update_page()
    return int(benchmark.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
