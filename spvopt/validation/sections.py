"""The order of a module's sections, and of the instructions at the ends of a block."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.ir.debug import debug_kind, is_extended, is_non_semantic
from spvopt.spec.additions import is_stand_in
from spvopt.spec.classes import is_annotation, is_any_constant, is_type, opcode_name
from spvopt.spec.opcodes import Debug, Op
from spvopt.validation.facts import Facts, Violation, require

_PREAMBLE: Final = (
    ("capabilities", (Op.Capability, Op.ConditionalCapabilityINTEL)),
    ("extensions", (Op.Extension, Op.ConditionalExtensionINTEL)),
    ("imports", (Op.ExtInstImport,)),
    ("memory model", (Op.MemoryModel, Op.SamplerImageAddressingModeNV)),
    ("entry points", (Op.EntryPoint, Op.ConditionalEntryPointINTEL)),
    ("execution modes", (Op.ExecutionMode, Op.ExecutionModeId)),
    ("sources", (Op.String, Op.Source, Op.SourceContinued, Op.SourceExtension)),
    ("names", (Op.Name, Op.MemberName)),
    ("OpModuleProcessed", (Op.ModuleProcessed,)),
)
_PREAMBLE_SECTIONS: Final = {op: at for at, row in enumerate(_PREAMBLE) for op in row[1]}
_TITLES: Final = [row[0] for row in _PREAMBLE] + ["decorations", "types", "functions", "graphs"]
ANNOTATIONS: Final = 9
GLOBALS: Final = 10
FUNCTIONS: Final = 11
GRAPHS: Final = 12
# For opcodes that have no one section:
CODE: Final = 13
GLOBALS_OR_CODE: Final = 14

_EITHER: Final = (
    Op.Variable, Op.UntypedVariableKHR, Op.Undef, Op.PoisonKHR, Op.Line, Op.NoLine, Op.ExtInst,
    Op.ExtInstWithForwardRefsKHR, Op.AsmTargetINTEL, Op.AsmINTEL, Op.ConditionalCopyObjectINTEL,
    Op.ConstantPipeStorage,
)  # fmt: skip
_ALIASING: Final = (Op.AliasDomainDeclINTEL, Op.AliasScopeDeclINTEL, Op.AliasScopeListDeclINTEL)
_GRAPH_OPCODES: Final = (
    Op.GraphEntryPointARM, Op.GraphARM, Op.GraphInputARM, Op.GraphSetOutputARM, Op.GraphEndARM,
)  # fmt: skip
_LOCAL_DEBUG: Final = (Debug.Scope, Debug.NoScope, Debug.Declare, Debug.Value)
_LOCAL_SHADER_DEBUG: Final = (Debug.Line, Debug.NoLine, Debug.FunctionDefinition)

# How far a block has come.
VARIABLES: Final = 0
PHIS: Final = 1
BODY: Final = 2


def section_of(op: int) -> int:
    if op in _PREAMBLE_SECTIONS:
        return _PREAMBLE_SECTIONS[op]
    if is_annotation(op):
        return ANNOTATIONS
    if op in _EITHER or op in _ALIASING:
        return GLOBALS_OR_CODE
    if is_type(op) or is_any_constant(op) or op == Op.GraphConstantARM:
        return GLOBALS
    if op == Op.Function:
        return FUNCTIONS
    if op in _GRAPH_OPCODES:
        return GRAPHS
    return GLOBALS_OR_CODE if is_stand_in(op) else CODE


def section_after(inst: Instruction, section: int, current: int) -> int:
    """The section that is current after an instruction outside functions."""
    if section == GLOBALS_OR_CODE:
        if is_stand_in(inst.op):
            return current
        if inst.op in _ALIASING:
            return max(current, ANNOTATIONS)
        floats = inst.op in (Op.Line, Op.NoLine)
        if is_extended(inst):
            require(not _is_local_debug(inst), inst, "this debug instruction must be in a function")
            floats = debug_kind(inst) < 0
            if floats and current != GRAPHS and not is_non_semantic(inst):
                raise Violation(inst, "an extended instruction must be in a block")
        section = max(current, GLOBALS) if floats else GLOBALS
    elif section == CODE:
        if current != GRAPHS or inst.op != Op.CompositeExtract:
            raise Violation(inst, f"{opcode_name(inst.op)} must be in a block")
        return GRAPHS
    if section < current:
        raise Violation(inst, f"{opcode_name(inst.op)} must come before the {_TITLES[current]}")
    return section


def part_after(facts: Facts, inst: Instruction, section: int, part: int) -> int:
    """How far the current block has come after one of its instructions."""
    op = inst.op
    if section < CODE:
        raise Violation(inst, f"{opcode_name(op)} must be outside functions")
    if op == Op.Phi:
        require(part == PHIS, inst, "OpPhi must be at the start of a block other than the first")
    elif op in (Op.Variable, Op.UntypedVariableKHR):
        require(part == VARIABLES, inst, "variables must be at the start of the first block")
    elif is_extended(inst) and debug_kind(inst) >= 0:
        require(_is_local_debug(inst), inst, "this debug instruction must be among the globals")
        if is_non_semantic(inst) and facts.block is not None:
            return BODY
    elif op not in (Op.Line, Op.NoLine):
        require(op != Op.FunctionParameter, inst, "parameters must directly follow OpFunction")
        return BODY
    return part


def check_neighbours(inst: Instruction, following: Instruction) -> None:
    if inst.op == Op.LoopMerge:
        rule = "OpLoopMerge must directly precede an OpBranch or OpBranchConditional"
        require(following.op in (Op.Branch, Op.BranchConditional), inst, rule)
    elif inst.op == Op.SelectionMerge:
        rule = "OpSelectionMerge must directly precede an OpBranchConditional or OpSwitch"
        require(following.op in (Op.BranchConditional, Op.Switch), inst, rule)
    elif following.op == Op.SourceContinued:
        rule = "OpSourceContinued must directly follow the text that it continues"
        require(inst.op in (Op.Source, Op.SourceContinued), following, rule)


def _is_local_debug(inst: Instruction) -> bool:
    kind = debug_kind(inst)
    return kind in _LOCAL_DEBUG or kind in _LOCAL_SHADER_DEBUG
