"""The base classes for watching a run. They are not compiled, so any code can subclass them."""

from __future__ import annotations

from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.passes.finish import write_module


class Observer:
    """Watches a run, and changes nothing. It sees each step inside a level by itself."""

    def before(self, name: str, module: Module) -> None:
        """A step is about to run."""

    def after(self, name: str, module: Module, changed: bool) -> None:
        """A step has run. The module is finished, so it can be written."""


class Watcher(Observer):
    """An observer that a flag adds to a run. To stop the run, raise Error or InternalError."""

    def __init__(self, context: Context, original: bytes, value: str) -> None:
        self.context = context  # has the module, the options and `warn`
        self.original = original  # the input, as a binary
        self.value = value  # of the flag, if it takes one
        self.start()

    def start(self) -> None:
        """The input is read and validated, and no step has run."""

    def finish(self, output: bytes) -> None:
        """All steps have run. `output` is the binary, which is not yet written."""

    def binary(self) -> bytes:
        """The module as it is now."""
        return write_module(self.context.module, self.context.options.validator.max_id_bound)
