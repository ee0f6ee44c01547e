"""One module, from bytes to bytes."""

from __future__ import annotations

import gc
from collections.abc import Sequence

from spvopt.binary.reader import module_of, read_stream
from spvopt.binary.writer import write_stream
from spvopt.driver.manager import Manager
from spvopt.errors import UsageError
from spvopt.passes.context import Context, PassOptions
from spvopt.passes.entry import Step
from spvopt.passes.finish import write_module
from spvopt.passes.registry import find_pass
from spvopt.validate.validator import validate


def optimize(data: bytes, flags: Sequence[str] = ("-O",)) -> bytes:
    options = PassOptions()
    steps: list[Step] = []
    for flag in flags:
        name, equals, value = flag.partition("=")
        entry = find_pass(name)
        if entry is None:
            raise UsageError(f"unknown flag {name}")
        steps.append(entry.step(value if equals else None))
    collecting = gc.isenabled()
    gc.disable()
    try:
        stream = read_stream(data)
        module = module_of(stream, data)
        validate(stream, module, options.validator)
        if Manager(Context(module, options)).run(steps):
            return write_module(module, options.validator.max_id_bound)
        # The stream still has the markers and the order that the module does not keep.
        return write_stream(stream)
    finally:
        if collecting:
            gc.enable()
