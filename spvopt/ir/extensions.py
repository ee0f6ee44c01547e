"""Editing a module's list of extensions."""

from __future__ import annotations

from spvopt.ir.module import Module
from spvopt.spec.strings import pack_string


def remove_extension(module: Module, name: str) -> bool:
    """Takes effect at once. True if the module declared it."""
    words, count = pack_string(name), len(module.extensions)
    module.extensions = [inst for inst in module.extensions if inst.literals != words]
    return len(module.extensions) != count
