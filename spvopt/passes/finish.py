"""What follows every change, so that no pass has to remember it."""

from __future__ import annotations

from spvopt.analysis.flow import flow_of
from spvopt.binary.writer import write_stream
from spvopt.ir.clone import copy_of
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Block, Function, Instruction
from spvopt.ir.flatten import flatten
from spvopt.ir.module import Module
from spvopt.ir.types import is_pointer, storage_of
from spvopt.spec.classes import is_type
from spvopt.spec.enums import Capability, StorageClass
from spvopt.spec.environments import DEFAULT_MAX_ID_BOUND
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import ADDRESS, MOVES_VALUES, NUMERIC, has


def finish_function(module: Module, function: Function) -> None:
    function.settle()
    _restore_form(module, function)


def finish_module(module: Module) -> None:
    module.settle()
    for function in module.bodies():
        _restore_form(module, function)


def write_module(module: Module, max_bound: int = DEFAULT_MAX_ID_BOUND) -> bytes:
    """The binary of a finished module. Writing changes nothing that is written later."""
    for function in module.bodies():
        if any(block.notes for block in function.blocks):
            flow_of(function)
    declared = len(module.globals)
    originals = _hide_negative_indexes(module)
    try:
        return write_stream(flatten(module), max_bound)
    finally:
        for chain, args in originals.items():
            chain.args = args
        module.truncate_globals(declared)


def _restore_form(module: Module, function: Function) -> None:
    if not function.in_order:
        flow_of(function)
    if module.types.find(Op.TypeSampler, []) is not None:
        for block in function.blocks:
            _localize_sampled_images(block)
    if module.has_capability(Capability.VariablePointers) or module.has_capability(
        Capability.VariablePointersStorageBuffer
    ):
        for block in function.blocks:
            _access_null_instead_of_undefined(module, block)


def _hide_negative_indexes(module: Module) -> dict[Instruction, list[Instruction]]:
    """An index may turn out negative in code that never runs, but no constant one may be.

    The unsigned constant with the same bits is valid, and means the same. Returns the operands
    that each edited chain had.
    """
    originals: dict[Instruction, list[Instruction]] = {}
    if not any(_is_negative(inst) for inst in module.globals):
        return originals
    for function in module.functions:
        for block in function.blocks:
            for chain in block.body:
                for at in range(_first_index(chain), len(chain.args)):
                    index = chain.args[at]
                    if _is_negative(index):
                        originals.setdefault(chain, chain.args.copy())
                        unsigned = module.types.integer(index.type.literals[0])
                        chain.args[at] = module.constants.scalar(unsigned, scalar_value(index))
    return originals


def _first_index(inst: Instruction) -> int:
    """Where its indexes start among its operands; at their end if it is no access chain."""
    if not has(inst.op, ADDRESS):
        return len(inst.args)
    steps = inst.op in (
        Op.PtrAccessChain, Op.InBoundsPtrAccessChain, Op.UntypedPtrAccessChainKHR,
        Op.UntypedInBoundsPtrAccessChainKHR,
    )  # fmt: skip
    return 1 + int(is_type(inst.args[0].op)) + int(steps)


def _is_negative(inst: Instruction) -> bool:
    if inst.op != Op.Constant or inst.type.op != Op.TypeInt:
        return False
    return inst.type.literals[1] != 0 and inst.literals[-1] >> 31 != 0


def _access_null_instead_of_undefined(module: Module, block: Block) -> None:
    """A variable pointer may turn out undefined in code that never runs. Only null is valid."""
    for inst in block.body:
        if not has(inst.op, NUMERIC | MOVES_VALUES | ADDRESS) and inst.op != Op.FunctionCall:
            for at, arg in enumerate(inst.args):
                if arg.op == Op.Undef and is_pointer(arg.type):
                    if storage_of(arg.type) in (StorageClass.StorageBuffer, StorageClass.Workgroup):
                        inst.args[at] = module.constants.null(arg.type)


def _localize_sampled_images(block: Block) -> None:
    """An OpSampledImage must stand in the block of its users: repeat any that is elsewhere."""
    if not any(_uses_foreign_sampled_image(inst, block) for inst in block.body):
        return
    repeated: dict[Instruction, Instruction] = {}
    body: list[Instruction] = []
    for inst in block.body:
        for index, arg in enumerate(inst.args):
            if arg.op == Op.SampledImage and arg.block is not block:
                if arg not in repeated:
                    repeated[arg] = copy_of(arg)
                    repeated[arg].block = block
                    body.append(repeated[arg])
                inst.args[index] = repeated[arg]
        body.append(inst)
    block.body = body


def _uses_foreign_sampled_image(inst: Instruction, block: Block) -> bool:
    if not has(inst.op, NUMERIC):
        for arg in inst.args:
            if arg.op == Op.SampledImage and arg.block is not block:
                return True
    return False
