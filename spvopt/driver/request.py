"""What a command line asks for."""

from __future__ import annotations

from spvopt.passes.context import PassOptions
from spvopt.passes.entry import Step
from spvopt.spec.additions import Additions


class Request:
    """It is not changed by a run, so one serves any number of modules."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.options = PassOptions()
        self.skip_validation = False
        self.copy_unsupported = False
        self.grammar: Additions | None = None
        self.format = ""  # without one it is a binary, or the form of an input that is overwritten
        self.array_name = ""
        self.quiet = False
        # Each watcher's `file:Class` under spvopt.driver, with the value of its flag.
        self.watchers: dict[str, str] = {}
        self.inputs: list[str] = []
        self.output: str | None = None
        self.query = ""  # "help" or "version", which take the place of a run
        # The flags alone, with -Oconfig files expanded and without --grammar: they mean
        # the same on any machine.
        self.flags: list[str] = []
