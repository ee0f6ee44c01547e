"""Checking a module."""

from __future__ import annotations

from spvopt.binary.reader import module_of, read_stream
from spvopt.errors import Error
from spvopt.ir.module import Module
from spvopt.ir.stream import Stream
from spvopt.validate.options import ValidatorOptions


def validate(stream: Stream, module: Module, options: ValidatorOptions) -> None:
    """Raise Error at the first broken rule. `module` is freshly built from `stream`."""
    if stream.bound > options.max_id_bound:
        raise Error(f"the id bound, {stream.bound}, is above the limit of {options.max_id_bound}")


def validate_binary(data: bytes, options: ValidatorOptions) -> None:
    stream = read_stream(data)
    validate(stream, module_of(stream, data), options)
