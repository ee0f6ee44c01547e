"""Choosing between OpExtInst and OpExtInstWithForwardRefsKHR."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.ir.debug import is_extended, is_non_semantic
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.spec.opcodes import Op
from spvopt.spec.strings import unpack_string

_EXTENSION: Final = "SPV_KHR_relaxed_extended_instruction"


def fix_forward_references(module: Module, context: Context) -> bool:
    """
    %a = OpExtInst %set DebugTypeFunction %b       %a = OpExtInstWithForwardRefsKHR ...
    %b = OpExtInstWithForwardRefsKHR %set %a   ->  %b = OpExtInst ...

    The extension is declared if and only if a forward reference is left.
    """
    declared: set[Instruction] = set()
    changed = needed = False
    for inst in module.instructions():
        if inst.block is None and is_non_semantic(inst):
            ahead = any(arg not in declared and _keeps_its_place(arg) for arg in inst.args)
            op = Op.ExtInstWithForwardRefsKHR if ahead else Op.ExtInst
            changed |= op != inst.op
            needed |= ahead
            inst.op = op
        declared.add(inst)
    if needed == module.has_extension(_EXTENSION):
        return changed
    if needed:
        module.add_extension(_EXTENSION)
        return True
    for function in module.functions:
        if any(inst.op == Op.ExtInstWithForwardRefsKHR for inst in function.instructions()):
            return changed
    for extension in module.extensions:
        if unpack_string(extension.literals) == _EXTENSION:
            extension.remove()
    return True


def _keeps_its_place(value: Instruction) -> bool:
    """The writer moves every other kind of operand ahead of its first use."""
    in_code = value.block is not None or value.op in (Op.Function, Op.FunctionParameter, Op.Label)
    return in_code or (value.id != 0 and is_extended(value))
