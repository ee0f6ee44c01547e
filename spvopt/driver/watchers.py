"""--print-all, --stats, --time-report and --validate-after-all."""

from __future__ import annotations

import sys
import time
from collections.abc import Sequence

from spvopt.driver.files import report
from spvopt.driver.observer import Watcher
from spvopt.driver.run import instruction_count
from spvopt.errors import Error, InternalError
from spvopt.ir.module import Module
from spvopt.validation.validator import validate_binary


class PrintAll(Watcher):
    def start(self) -> None:
        self.current = self.original

    def before(self, name: str, module: Module) -> None:
        self._print(f"before pass {name.removeprefix('--')}", self.current)

    def after(self, name: str, module: Module, changed: bool) -> None:
        if changed:
            self.current = self.binary()

    def finish(self, output: bytes) -> None:
        self._print("after last pass", output)

    def _print(self, when: str, binary: bytes) -> None:
        from spvopt.text.disassembler import disassemble

        report(f"; IR {when}\n{disassemble(binary)}")


class ValidateAfterAll(Watcher):
    def after(self, name: str, module: Module, changed: bool) -> None:
        if not changed:
            return
        try:
            binary = self.binary()
        except InternalError as fault:
            raise InternalError(f"{name} left an invalid module: {fault}") from fault
        try:
            validate_binary(binary, self.context.options.validator)
        except Error as error:
            raise InternalError(f"{name} left an invalid module: {error}") from None


class Statistics(Watcher):
    def start(self) -> None:
        self.size = _size(self.original)
        self.rows: list[Sequence[str]] = []

    def after(self, name: str, module: Module, changed: bool) -> None:
        before = self.size
        if changed:
            self.size = _size(self.binary())
        self._add(name, before, self.size)

    def finish(self, output: bytes) -> None:
        self._add("total", _size(self.original), _size(output))
        heading = ["pass", "instructions", "after", "change", "bytes", "after", "change"]
        _print_table([heading, *self.rows])

    def _add(self, name: str, before: tuple[int, int], after: tuple[int, int]) -> None:
        row = [name]
        for old, new in zip(before, after, strict=True):
            row += [str(old), str(new), f"{new - old:+}" if new != old else "0"]
        self.rows.append(row)


class TimeReport(Watcher):
    def start(self) -> None:
        self.started = (0.0, 0.0, 0.0)
        self.rows: list[tuple[str, list[float]]] = []

    def before(self, name: str, module: Module) -> None:
        self.started = _usage()

    def after(self, name: str, module: Module, changed: bool) -> None:
        self.rows.append(
            (name, [now - then for now, then in zip(_usage(), self.started, strict=True)])
        )

    def finish(self, output: bytes) -> None:
        total = [sum(used[column] for _, used in self.rows) for column in range(3)]
        rows = [
            [name, *(f"{x:.2f}" for x in used)] for name, used in [*self.rows, ("total", total)]
        ]
        _print_table([["pass", "CPU ms", "wall ms", "peak RSS +MiB"], *rows])


def _usage() -> tuple[float, float, float]:
    """CPU and wall milliseconds, and the peak of resident memory in MiB where that is known."""
    peak = 0.0
    if sys.platform != "win32":
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peak /= 1 << 20 if sys.platform == "darwin" else 1 << 10
    return time.process_time() * 1000, time.perf_counter() * 1000, peak


def _size(binary: bytes) -> tuple[int, int]:
    """Instructions and bytes."""
    return instruction_count(binary) or 0, len(binary)


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *figures in rows:
        cells = [figure.rjust(width) for figure, width in zip(figures, widths[1:], strict=True)]
        report("  ".join([name.ljust(widths[0]), *cells]))
