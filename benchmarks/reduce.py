"""`spvopt reduce` beside spirv-reduce: the size of the results, and the test runs that they cost.

    python benchmarks/reduce.py MODULE.spv... [--cache FILE.json]

Each module is reduced under three kinds of test. Both tools run the same small script, which asks
this process for the answer, so that a test costs no interpreter start-up.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import select
import subprocess
import sys
import tempfile
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Final, NamedTuple

from spvopt.interpret.compare import DIFFERENT, compare
from spvopt.spec.classes import opcode_name
from spvopt.spec.enums import BuiltIn, Decoration, ExecutionMode
from spvopt.spec.opcodes import Op

Test = Callable[[bytes], bool]

ASK: Final = '#!/bin/sh\necho "$1" > question\nread status < answer\nexit "$status"\n'
TOOLS: Final = {
    "spirv-reduce": ["spirv-reduce"],
    "spvopt": [sys.executable, "-m", "spvopt", "reduce"],
}
ARITHMETIC: Final = range(Op.ConvertFToU, Op.BitCount + 1)
# The faults of an imaginary compiler, which takes one opcode for another.
CONFUSIONS: Final = {
    Op.IAdd: Op.ISub,
    Op.ISub: Op.IAdd,
    Op.IMul: Op.IAdd,
    Op.UDiv: Op.UMod,
    Op.BitwiseOr: Op.BitwiseXor,
    Op.BitwiseXor: Op.BitwiseOr,
    Op.ShiftLeftLogical: Op.ShiftRightLogical,
    Op.ShiftRightArithmetic: Op.ShiftRightLogical,
}


class Outcome(NamedTuple):
    size: int
    instructions: int  # in functions
    runs: int
    crashed: bool = False  # then the figures are those of its best candidate so far


def instructions(words: array[int]) -> Iterator[tuple[int, int]]:
    """Each opcode, with its position."""
    at = 5
    while at < len(words):
        yield words[at] & 0xFFFF, at
        at += words[at] >> 16


def opcodes(binary: bytes) -> list[int]:
    return [op for op, _ in instructions(array("I", binary))]


def opcodes_in_loops(binary: bytes) -> list[int]:
    words, found = array("I", binary), []
    merges: set[int] = set()
    for op, at in instructions(words):
        if op == Op.LoopMerge:
            merges.add(words[at + 1])
        elif op == Op.Label:
            merges.discard(words[at + 1])
        elif merges:
            found.append(op)
    return found


def goes_wrong(confused: int, binary: bytes) -> bool:
    words = with_one_invocation(binary)
    right = words.tobytes()
    places = [at for op, at in instructions(words) if op == confused]
    for at in places:
        words[at] += CONFUSIONS[confused] - confused
    if not places:
        return False
    return (
        compare(right, words.tobytes(), runs=1, step_limit=10_000, coverage=0).status == DIFFERENT
    )


def with_one_invocation(binary: bytes) -> array[int]:
    """A whole workgroup would make the test many times slower."""
    words = array("I", binary)
    for op, at in reversed(list(instructions(words))):
        operands = tuple(words[at + 2 : at + 4])
        if op == Op.ExecutionMode and operands[0] == ExecutionMode.LocalSize:
            words[at + 3 : at + 6] = array("I", [1, 1, 1])
        elif op == Op.Decorate and operands == (Decoration.BuiltIn, BuiltIn.WorkgroupSize):
            del words[at : at + 4]
    return words


def contains(listing: Callable[[bytes], list[int]], op: int, binary: bytes) -> bool:
    return op in listing(binary)


def tests_for(binary: bytes) -> Iterator[tuple[str, Test]]:
    """One of each kind, about the rarest opcode that makes the module interesting."""
    counts = Counter(opcodes(binary))
    rarest = sorted((op for op in counts if op in ARITHMETIC), key=lambda op: (counts[op], op))
    kinds: list[tuple[str, Callable[[int, bytes], bool], list[int]]] = [
        ("present", partial(contains, opcodes), rarest),
        ("in a loop", partial(contains, opcodes_in_loops), rarest),
        ("wrong", goes_wrong, [op for op in rarest if op in CONFUSIONS]),
    ]
    for kind, test, choices in kinds:
        for op in choices:
            if test(op, binary):
                yield f"{opcode_name(op)} {kind}", cache(partial(test, op))
                break


def reduce_with(tool: str, binary: bytes, test: Test) -> Outcome:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in.spv").write_bytes(binary)
        (folder / "ask").write_text(ASK)
        (folder / "ask").chmod(0o755)
        os.mkfifo(folder / "question")
        os.mkfifo(folder / "answer")
        command = [*TOOLS[tool], "in.spv", "-o", "out.spv", "--", "./ask"]
        with (
            open(folder / "question", "r+b", buffering=0) as questions,
            open(folder / "answer", "r+b", buffering=0) as answers,
            open(folder / "log", "wb") as log,
            subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
        ):
            runs, best = 0, binary
            while process.poll() is None:
                if select.select([questions], [], [], 0.05)[0]:
                    candidate = (folder / os.fsdecode(questions.readline().strip())).read_bytes()
                    best = candidate if test(candidate) else best
                    answers.write(b"0\n" if test(candidate) else b"1\n")
                    runs += 1
        if process.returncode and tool == "spvopt":
            sys.exit(f"{tool} failed:\n{(folder / 'log').read_text()[-2000:]}")
        crashed = process.returncode < 0
        result = best if crashed else (folder / "out.spv").read_bytes()
    if not test(result):
        sys.exit(f"the result of {tool} is not interesting")
    ops = opcodes(result)
    return Outcome(len(result), len(ops) - ops.index(Op.Function), runs, crashed)


def cells(rows: list[tuple[Outcome, Outcome]]) -> str:
    """The sums of the three figures, as ours / theirs."""
    return " | ".join(
        f"{sum(ours[at] for ours, _ in rows)} / {sum(theirs[at] for _, theirs in rows)}"
        for at in range(3)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("modules", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, help="keep spirv-reduce's figures in this file")
    arguments = parser.parse_args()
    version = subprocess.check_output(["spirv-reduce", "--version"])
    store: Path | None = arguments.cache
    known = json.loads(store.read_text()) if store and store.exists() else {}
    rows: list[tuple[Outcome, Outcome]] = []
    print("| Module | Test | Bytes | Instructions in functions | Test runs |")
    print("|---|---|---|---|---|")
    for path in arguments.modules:
        binary = path.read_bytes()
        for title, test in tests_for(binary):
            key = f"{hashlib.sha256(version + binary).hexdigest()} {title}"
            if key not in known:
                known[key] = reduce_with("spirv-reduce", binary, test)
                if store:
                    store.write_text(json.dumps(known, indent=1))
            rows.append((reduce_with("spvopt", binary, test), Outcome(*known[key])))
            note = " (spirv-reduce crashed)" if rows[-1][1].crashed else ""
            print(f"| {path.name} | {title}{note} | {cells(rows[-1:])} |", flush=True)
    print(f"| all | {len(rows)} cases | {cells(rows)} |")
    behind = sum(ours.size > theirs.size or ours.runs > theirs.runs for ours, theirs in rows)
    print(f"\nEach cell is spvopt / spirv-reduce. spvopt is behind in {behind} cases.")
    return int(behind > 0)


if __name__ == "__main__":
    sys.exit(main())
