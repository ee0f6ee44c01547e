"""Rules for phis."""

from __future__ import annotations

from spvopt.ir.core import Instruction, block_of, resolve
from spvopt.spec.opcodes import Op


def only_value(phi: Instruction) -> Instruction | None:
    """What can stand for a phi that has one value, apart from itself and undefined ones."""
    value: Instruction | None = None
    undefined: Instruction | None = None
    args = phi.args
    for at in range(0, len(args), 2):
        arg = resolve(args[at])
        if arg.op == Op.Undef and arg.block is None:
            undefined = arg
        elif arg is not phi and arg is not value:
            if value is not None:
                return None
            value = arg
    if value is None:
        return undefined
    home = value.block
    if home is None or (home is not phi.block and home.dominates(block_of(phi))):
        return value
    return None
