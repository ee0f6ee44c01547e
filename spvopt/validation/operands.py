"""What an id operand may be, and where it must be defined."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Block, Function, Instruction
from spvopt.ir.debug import debug_kind, is_extended, is_non_semantic
from spvopt.ir.operands import fields_of
from spvopt.spec.additions import is_stand_in
from spvopt.spec.classes import is_annotation, is_type
from spvopt.spec.enums import Capability
from spvopt.spec.opcodes import Op
from spvopt.validation.facts import Facts, Violation, require
from spvopt.validation.traits import HOLDS_STORED_ONLY, POINTER, has

# What an opcode takes besides values that are defined before it.
TYPES: Final = 1
TYPELESS: Final = 2  # labels, strings and imports
FUNCTIONS: Final = 4
LATER: Final = 8  # ids that are defined after it
NON_SEMANTIC: Final = 16
FUNCTION_TYPES: Final = 32
LATER_FUNCTIONS: Final = 64
ANYTHING: Final = 127
_ANYTHING_EARLIER: Final = ANYTHING & ~(LATER | LATER_FUNCTIONS)

_TAKES: Final[list[tuple[int, list[int]]]] = [
    (ANYTHING, [Op.Name, Op.MemberName]),
    (_ANYTHING_EARLIER, [Op.Source, Op.Line]),
    (TYPES | FUNCTION_TYPES, [Op.Function, Op.AsmINTEL]),
    (TYPES | LATER, [Op.TypeForwardPointer]),
    (TYPES | TYPELESS, [Op.SizeOf]),
    (TYPES | TYPELESS | FUNCTIONS | LATER, [Op.ExecutionModeId]),
    (LATER, [Op.ConditionalCapabilityINTEL, Op.ConditionalExtensionINTEL]),
    (TYPES, [
        Op.UntypedVariableKHR, Op.UntypedAccessChainKHR, Op.UntypedInBoundsAccessChainKHR,
        Op.UntypedPtrAccessChainKHR, Op.UntypedInBoundsPtrAccessChainKHR, Op.UntypedArrayLengthKHR,
        Op.UntypedImageTexelPointerEXT, Op.CooperativeMatrixLengthKHR, Op.AbortKHR,
        Op.CooperativeMatrixLengthNV, Op.ConstantSizeOfEXT, Op.IsNodePayloadValidAMDX,
        Op.UntypedVariableLengthArrayINTEL, Op.SpecConstantOp,
    ]),
    (TYPELESS | LATER, [
        Op.Branch, Op.BranchConditional, Op.Switch, Op.SelectionMerge, Op.LoopMerge, Op.Phi,
    ]),
    (TYPELESS, [Op.AliasDomainDeclINTEL, Op.AliasScopeDeclINTEL, Op.AliasScopeListDeclINTEL]),
    (FUNCTIONS | LATER, [
        Op.EntryPoint, Op.ConditionalEntryPointINTEL, Op.ExecutionMode, Op.GraphEntryPointARM,
    ]),
    (FUNCTIONS | LATER_FUNCTIONS, [
        Op.FunctionCall, Op.EnqueueKernel, Op.GetKernelNDrangeSubGroupCount,
        Op.GetKernelNDrangeMaxSubGroupSize, Op.GetKernelWorkGroupSize,
        Op.GetKernelPreferredWorkGroupSizeMultiple, Op.GetKernelLocalSizeForSubgroupCount,
        Op.GetKernelMaxNumSubgroups, Op.CooperativeMatrixPerElementOpNV,
        Op.CooperativeMatrixReduceNV, Op.CooperativeMatrixLoadTensorNV,
        Op.ConstantFunctionPointerINTEL, Op.TaskSequenceCreateALTERA,
    ]),
]  # fmt: skip
_TAKES_BY_OPCODE: Final = {op: takes for takes, opcodes in _TAKES for op in opcodes}
_NEVER_TAKE_SAMPLED_IMAGE: Final = (Op.Phi, Op.Select)


def operands_taken(op: int) -> int:
    if op in _TAKES_BY_OPCODE:
        return _TAKES_BY_OPCODE[op]
    if is_annotation(op):
        return ANYTHING
    if is_stand_in(op):
        return ANYTHING & ~LATER
    return TYPES | TYPELESS if is_type(op) else 0


def extended_operands_taken(inst: Instruction) -> int:
    if is_non_semantic(inst):
        return ANYTHING if inst.op == Op.ExtInstWithForwardRefsKHR else _ANYTHING_EARLIER
    return ANYTHING if debug_kind(inst) >= 0 else TYPELESS


def check_result_type(inst: Instruction) -> None:
    type = inst.type
    require(is_type(type.op), inst, "the result type, {}, is not a type", type)
    require(type.serial < inst.serial, inst, "{} is used before its definition", type)
    if type.op == Op.TypeFunction and not is_non_semantic(inst):
        raise Violation(inst, "only OpFunction can use the function type {}", type)


def check_operands(facts: Facts, inst: Instruction, takes: int) -> None:
    block = facts.block
    for arg in inst.args:
        op = arg.op
        if arg.serial >= inst.serial and not takes & LATER:
            announced = is_type(inst.op) and arg in facts.forward_pointers
            announced = announced or (op == Op.Function and takes & LATER_FUNCTIONS != 0)
            require(announced, inst, "{} is used before its definition", arg)
        if arg.type is NOTHING or op in (Op.Function, Op.ExtInst, Op.ExtInstWithForwardRefsKHR):
            _check_category(facts, inst, arg, takes)
        if facts.strict:
            _check_strictly(facts, inst, arg, takes)
        if block is None:
            continue
        if arg.block is not None or op == Op.FunctionParameter:
            if arg.block is not block or arg.serial >= inst.serial or op == Op.SampledImage:
                _check_local(facts, inst, arg, block)
        elif op in (Op.Variable, Op.UntypedVariableKHR):
            if (
                inst.op in (Op.Load, Op.Store, Op.AccessChain)
                or facts.strict
                or not _is_only_a_scope(inst, arg)
            ):
                facts.usage.variables[arg] = None


def _is_only_a_scope(inst: Instruction, arg: Instruction) -> bool:
    """spirv-val counts that as no use of a variable."""
    kinds = [field.operand.kind for field in fields_of(inst) if field.arg is arg]
    return all(kind in ("IdScope", "IdMemorySemantics") for kind in kinds)


def _check_category(facts: Facts, inst: Instruction, arg: Instruction, takes: int) -> None:
    if isinstance(arg, Function):
        require(takes & FUNCTIONS != 0, inst, "{} is a function, where a value is needed", arg)
    elif is_extended(arg):
        if not takes & NON_SEMANTIC and is_non_semantic(arg):
            raise Violation(inst, "{} is non-semantic, so nothing semantic can use it", arg)
    elif is_type(arg.op):
        require(takes & TYPES != 0, inst, "{} is a type, where a value is needed", arg)
        if arg.op == Op.TypeFunction and not takes & FUNCTION_TYPES:
            allowed = inst.op == Op.TypePointer and facts.has(Capability.FunctionPointersINTEL)
            require(allowed, inst, "only OpFunction can use the function type {}", arg)
    elif arg.op == Op.AliasScopeListDeclINTEL and inst.literals:
        return  # a memory operand
    elif facts.strict or arg.op not in (Op.String, Op.ExtInstImport):
        require(takes & TYPELESS != 0, inst, "{} is not a value", arg)


def _check_strictly(facts: Facts, inst: Instruction, arg: Instruction, takes: int) -> None:
    if arg.type.op == Op.TypeVoid and arg.op != Op.Function and not is_extended(arg):
        require(takes & NON_SEMANTIC != 0, inst, "{} is void", arg)
    is_local = arg.block is not None or arg.op in (Op.Label, Op.FunctionParameter)
    if is_local and (facts.function is not None or is_extended(inst)):
        function = facts.function
        ours = function is not None and arg.serial > function.serial
        require(ours, inst, "{} belongs to another function", arg)


def _check_local(facts: Facts, inst: Instruction, arg: Instruction, block: Block) -> None:
    function, home = facts.function, arg.block
    assert function is not None
    if arg.op == Op.SampledImage and debug_kind(inst) < 0:
        rule = "the result of OpSampledImage, {}, can be used only in its own block"
        require(home is block, inst, rule, arg)
        rule = "the result of OpSampledImage, {}, cannot pass through OpPhi or OpSelect"
        require(inst.op not in _NEVER_TAKE_SAMPLED_IMAGE, inst, rule, arg)
    if home is None:
        require(arg in facts.parameters, inst, "{} belongs to another function", arg)
    elif block.reachable and inst.op != Op.Phi:
        require(arg.serial > function.serial, inst, "{} belongs to another function", arg)
        require(home.dominates(block), inst, "the definition of {} does not dominate this use", arg)


def check_stored_only_operands(inst: Instruction) -> None:
    if inst.op not in (Op.Store, Op.CopyObject, Op.FConvert, Op.UConvert, Op.SConvert):
        for arg in inst.args:
            rule = "without Int8, Int16 or Float16, {} can only be stored, copied and converted"
            require(arg.op == Op.Function or not has(arg.type, HOLDS_STORED_ONLY), inst, rule, arg)


def require_value(inst: Instruction, arg: Instruction) -> None:
    """For an operand of an opcode that also takes types, labels or functions."""
    is_value = arg.type is not NOTHING and arg.op != Op.Function
    require(is_value, inst, "{} is not a value", arg)


def require_type(inst: Instruction, arg: Instruction) -> None:
    require(is_type(arg.op), inst, "{} is not a type", arg)


def require_pointer(inst: Instruction, arg: Instruction) -> None:
    require(has(arg.type, POINTER), inst, "{} is not a pointer", arg)
