"""Merging equal constants."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.annotations import decorations_key
from spvopt.ir.core import Instruction, resolve
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.spec import additions
from spvopt.spec.classes import opcode_table
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.enums import Capability
from spvopt.spec.opcodes import Op

_CONSTANT: Final = 1
_DERIVED: Final = 2  # from specialization constants; it has no SpecId of its own
_UNDEF: Final = 4
_UNIQUE_TYPE: Final = 8  # a module may not declare it twice
_NEW_TYPE: Final = _UNIQUE_TYPE | 16  # it may be one, unless decorations set two apart
_KINDS: Final = opcode_table(
    (_CONSTANT, [Op.ConstantTrue, Op.ConstantFalse, Op.Constant, Op.ConstantNull]),
    (_CONSTANT, [Op.ConstantComposite, Op.ConstantCompositeReplicateEXT, Op.ConstantSampler]),
    (_DERIVED, [Op.SpecConstantOp, Op.SpecConstantComposite, Op.SpecConstantCompositeReplicateEXT]),
    (_UNDEF, [Op.Undef]),
    (_UNIQUE_TYPE, CLASSES["Type-Declaration"]),
    (_NEW_TYPE, additions.TYPES),
    (0, [Op.TypeStruct, Op.TypeArray, Op.TypeRuntimeArray, Op.TypeNodePayloadArrayAMDX]),
    (0, [Op.TypePointer, Op.TypeUntypedPointerKHR, Op.TypeForwardPointer]),
    (0, [Op.TypeStructContinuedINTEL]),
)


def unify_constants(module: Module, context: Context, thorough: bool) -> bool:
    """Merge constants that are defined alike. Those that a SpecId can set keep their identity.

        %a = OpConstant %int 7
        %b = OpConstant %int 7                 =>    %a = OpConstant %int 7
        %v = OpConstantComposite %v2 %a %b           %v = OpConstantComposite %v2 %a %a

    With `thorough`, OpUndefs merge too, and so do constants with the same decorations.
    """
    kinds = _CONSTANT | (_UNDEF if thorough else 0)
    if not context.options.preserve_spec_constants:
        kinds |= _DERIVED
    # The operands of a long composite go on in the instructions after it.
    continued = module.has_capability(Capability.LongCompositesINTEL)
    if not _merge(module.globals, kinds, thorough, continued):
        return False
    # Types that are sized by constants, such as cooperative matrices, may now be equal. Arrays and
    # structs stay apart: they may repeat, and an OpCopyLogical needs two distinct types.
    while _merge(module.globals, kinds | _UNIQUE_TYPE, thorough, continued):
        pass
    return True


def merge_unique_types(module: Module) -> None:
    """After replacing types: merge those that became equal and that a module may not repeat."""
    while _merge(module.globals, _UNIQUE_TYPE, False, False):
        pass


def _merge(declarations: list[Instruction], kinds: int, decorated: bool, continued: bool) -> bool:
    changed = False
    known: dict[tuple[object, ...], Instruction] = {}
    for inst in declarations:
        kind = _KINDS[inst.op]
        if not kind & kinds or inst.forward is not None:
            continue
        if continued and inst.op in (Op.ConstantComposite, Op.SpecConstantComposite):
            continue
        decorations: tuple[tuple[int, ...], ...] = ()
        if inst.decorations and kind != _UNIQUE_TYPE:
            if not decorated:
                continue
            decorations = decorations_key(inst)
        args = tuple([resolve(arg) for arg in inst.args])
        first = known.setdefault(
            (inst.op, resolve(inst.type), inst.literals, args, decorations), inst
        )
        if first is not inst:
            if not first.names:
                first.names = inst.names
            inst.replace_with(first)
            changed = True
    return changed
