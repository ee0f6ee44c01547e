"""From a binary to a module that can be listed."""

from __future__ import annotations

from spvopt.binary.reader import module_of, read_stream
from spvopt.errors import Error
from spvopt.ir.module import Module
from spvopt.listing.lister import list_module
from spvopt.validation.options import ValidatorOptions
from spvopt.validation.validator import validate


def listing_of(binary: bytes, name: str) -> str:
    return "".join(f"{line}\n" for line in list_module(load_module(binary, name)))


def load_module(binary: bytes, name: str) -> Module:
    """Refusals start with `name`, if there is one."""
    start = f"{name}: " if name else ""
    try:
        stream = read_stream(binary)
        module = module_of(stream, binary)
    except Error as error:
        raise Error(f"{start}{error}") from None
    try:
        validate(stream, module, _most_lenient())
    except Error as error:
        raise Error(f"{start}{error}\n`spvopt dis` lists invalid modules too.") from None
    return module


def _most_lenient() -> ValidatorOptions:
    """A module that is valid under any relaxation can be listed."""
    options = ValidatorOptions()
    options.max_id_bound = 0xFFFFFFFF
    options.skip_block_layout = options.before_hlsl_legalization = True
    options.relax_logical_pointer = options.relax_struct_store = True
    return options
