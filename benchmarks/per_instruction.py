"""Microseconds per input instruction for each phase: installed, interpreted and spirv-opt."""

import argparse
import gc
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import shapes
from measure import (
    ROOT,
    best_of,
    generate,
    instructions_in,
    modules_in,
    require,
    table_head,
    table_row,
)

from spvopt.binary.reader import module_of, read_stream
from spvopt.cli.help import version_text
from spvopt.driver.flags import parse_flags
from spvopt.driver.manager import Manager
from spvopt.passes.context import Context
from spvopt.passes.finish import write_module
from spvopt.validation.validator import validate

PHASES = ("read", "write", "validate", "optimize")


def phases_once(data, request):
    """The CPU seconds of each phase. What is written is the input, so that sizes compare."""
    marks = [time.process_time()]
    stream = read_stream(data)
    module = module_of(stream, data)
    marks.append(time.process_time())
    validate(stream, module, request.options.validator)
    marks.append(time.process_time())
    write_module(module)
    marks.append(time.process_time())
    Manager(Context(module, request.options)).run(request.steps)
    marks.append(time.process_time())
    read, check, write, optimize = (end - start for start, end in itertools.pairwise(marks))
    return read, write, check, optimize


def phases_here(paths, flags):
    request = parse_flags(flags)
    totals = [0.0] * len(PHASES)
    gc.disable()  # as in any run
    for path in paths:
        runs = []
        for _ in range(3):
            runs.append(phases_once(Path(path).read_bytes(), request))
            gc.collect()
        for phase, times in enumerate(zip(*runs, strict=True)):
            totals[phase] += min(times)
    return totals


def phases_interpreted(paths, flags):
    command = [sys.executable, __file__, "--raw", f"--flags={' '.join(flags)}", *paths]
    return json.loads(subprocess.check_output(command, env={**os.environ, "PYTHONPATH": str(ROOT)}))


def phases_of_spirv_opt(paths, flags, scratch):
    """Differences between whole runs, since spirv-opt does not time its phases."""
    tiny = generate(scratch, shapes.chain, 0)
    totals = [0.0] * 3
    for path in paths:
        runs = [tiny], ["--skip-validation", path], [path], [*flags, path]
        commands = [["spirv-opt", *run, "-o", Path(scratch, "out.spv")] for run in runs]
        for phase, (less, more) in enumerate(itertools.pairwise(best_of(commands, cpu_time=True))):
            totals[phase] += more.seconds - less.seconds
    return totals


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", help="files or folders; the ten largest are measured")
    parser.add_argument("--flags", type=str.split, default=["-O"], help="as in --flags=-Os")
    parser.add_argument("--raw", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.raw:
        print(json.dumps(phases_here(options.paths, options.flags)))
        return
    require("spirv-opt")
    with tempfile.TemporaryDirectory() as scratch:
        paths = options.paths or [generate(scratch, shapes.mixed, 100)]
        paths = list(itertools.islice(modules_in(paths), 10))
        count = sum(map(instructions_in, paths))
        print(f"{len(paths)} modules, {count:,} instructions, {' '.join(options.flags)}")

        def row(name, parts, *seconds):
            cells = [f"{figure * 1e6 / count:.2f}" for figure in (*seconds, sum(seconds[-3:]))]
            table_row(name, *[""] * (2 - parts), *cells)

        def our_row(name, seconds):
            read, write, *others = seconds
            row(name, 2, read, write, read + write, *others)

        table_head("µs per instruction", *PHASES[:2], "read and write", *PHASES[2:], "all")
        if "compiled" in version_text():
            our_row("spvopt, compiled", phases_here(paths, options.flags))
        our_row("spvopt, interpreted", phases_interpreted(paths, options.flags))
        row("spirv-opt", 0, *phases_of_spirv_opt(paths, options.flags, scratch))


if __name__ == "__main__":
    main()
