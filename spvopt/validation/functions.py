"""Functions, calls, returns, branches and phis."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Block, Function, Instruction
from spvopt.spec.classes import is_type
from spvopt.spec.enums import AddressingModel, Capability, LoopControl, StorageClass
from spvopt.spec.environments import VERSION_1_6
from spvopt.spec.layout import bits_of
from spvopt.spec.opcodes import Op
from spvopt.validation import traits
from spvopt.validation.composites import check_narrow_literals, types_match
from spvopt.validation.facts import Check, Facts, Violation, by_opcode, require, require_at_most
from spvopt.validation.operands import require_value
from spvopt.validation.traits import POINTER, has
from spvopt.validation.variables import is_imported, is_variable, is_variable_pointer

_PASSABLE: Final = (
    StorageClass.UniformConstant, StorageClass.Function, StorageClass.Private,
    StorageClass.Workgroup, StorageClass.AtomicCounter, StorageClass.TileAttachmentQCOM,
)  # fmt: skip


def check_function(facts: Facts, function: Function) -> None:
    signature = function.args[0]
    require(signature.op == Op.TypeFunction, function, "{} is not a function type", signature)
    rule = "the result type must be the one that {} returns"
    require(signature.args[0] is function.type, function, rule, signature)
    omitted = len(signature.args) - 1 - len(function.parameters)
    if omitted < 0 or (omitted and facts.strict):
        rule = f"{{}} has {len(signature.args) - 1} parameters, not {len(function.parameters)}"
        raise Violation(function, rule, signature)
    for index, parameter in enumerate(function.parameters):
        type = signature.args[index + 1]
        require(parameter.type is type, parameter, "the function's type asks for {}", type)
    limit = facts.options.max_local_variables
    require_at_most(limit, len(function.variables), function, "local variables")
    rule = "a function has either a body or the linkage type Import"
    require(bool(function.blocks) != is_imported(function), function, rule)


def _call(facts: Facts, inst: Instruction) -> None:
    callee = inst.args[0]
    if not isinstance(callee, Function):
        raise Violation(inst, "{} is not a function", callee)
    facts.usage.callees.append(callee)
    require(inst.type is callee.type, inst, "the result type must be what {} returns", callee)
    signature = callee.args[0]
    require(signature.op == Op.TypeFunction, callee, "{} is not a function type", signature)
    if len(inst.args) != len(signature.args):
        rule = f"{{}} takes {len(signature.args) - 1} arguments, not {len(inst.args) - 1}"
        raise Violation(inst, rule, callee)
    for index in range(1, len(inst.args)):
        arg, wanted = inst.args[index], signature.args[index]
        require_value(inst, arg)
        if arg.type is not wanted:
            relaxed = facts.before_legalization and _pointees_match(facts, arg.type, wanted)
            require(relaxed, inst, "{} is not of its parameter's type", arg)
        if has(wanted, traits.HOLDS_LOGICAL_POINTER) and has(wanted, POINTER):
            _check_pointer_argument(facts, inst, arg)


def _pointees_match(facts: Facts, first: Instruction, second: Instruction) -> bool:
    if first.op != Op.TypePointer or second.op != Op.TypePointer:
        return False
    given = [(d.kind, d.literals) for d in first.decorations]
    if any((d.kind, d.literals) not in given for d in second.decorations):
        return False
    return types_match(facts, first.args[0], second.args[0], False)


def _check_pointer_argument(facts: Facts, inst: Instruction, arg: Instruction) -> None:
    if not facts.has_logical_pointers or facts.relaxed_pointers:
        return
    storage = arg.type.literals[0]
    if is_variable_pointer(facts, arg.type):
        return
    require(storage in _PASSABLE, inst, "the storage class of {} cannot be passed", arg)
    whole = is_variable(arg) or arg.op == Op.FunctionParameter
    rule = "{} must be a variable or a parameter, not a pointer derived from one"
    require(whole or storage == StorageClass.UniformConstant, inst, rule, arg)


def _return(facts: Facts, inst: Instruction) -> None:
    assert facts.function is not None
    wanted = facts.function.type
    if inst.op == Op.Return:
        require(wanted.op == Op.TypeVoid, inst, "the function must return a {}", wanted)
    else:
        value = inst.args[0]
        require(value.type.op != Op.TypeVoid, inst, "{} is void", value)
        require(value.type is wanted, inst, "the function must return a {}", wanted)


def _branch(facts: Facts, inst: Instruction) -> None:
    chooser = inst.args[0]
    require_value(inst, chooser)
    require(chooser.serial < inst.serial, inst, "{} is used before its definition", chooser)
    if inst.op == Op.Switch:
        require_at_most(facts.options.max_switch_branches, len(inst.args) - 2, inst, "cases")
        check_narrow_literals(inst, chooser.type)
    else:
        require(len(inst.literals) in (0, 2), inst, "there must be two branch weights, or none")
        rule = "from SPIR-V 1.6, the two targets must differ"
        require(facts.version < VERSION_1_6 or inst.args[1] is not inst.args[2], inst, rule)


def _loop_merge(facts: Facts, inst: Instruction) -> None:
    rule = "the merge block and the continue target must differ"
    require(inst.args[0] is not inst.args[1], inst, rule)
    require(inst.args[0] is not inst.block, inst, "a loop's header cannot be its merge block")
    control = inst.literals[0]
    if control & LoopControl.DontUnroll:
        unrolling = LoopControl.Unroll | LoopControl.PeelCount | LoopControl.PartialCount
        require(not control & unrolling, inst, "DontUnroll contradicts the other loop controls")
    if control & LoopControl.IterationMultiple:
        earlier = (
            LoopControl.DependencyLength | LoopControl.MinIterations | LoopControl.MaxIterations
        )
        multiple = inst.literals[1 + len(bits_of(control & earlier))]
        require(multiple != 0, inst, "IterationMultiple cannot be zero")


def _output_counts(facts: Facts, inst: Instruction) -> None:
    facts.usage.output_counts.append(inst)


def _abort(facts: Facts, inst: Instruction) -> None:
    type, message = inst.args[0], inst.args[1]
    is_concrete = is_type(type.op) and not has(type, traits.HOLDS_OPAQUE) and type.op != Op.TypeVoid
    require(is_concrete, inst, "{} is not a concrete type", type)
    rule = "the message must match {} in everything but decorations"
    require(types_match(facts, type, message.type, False), inst, rule, type)


def check_phi(facts: Facts, function: Function, block: Block, phi: Instruction) -> None:
    """Once all of its function has been walked."""
    type, args = phi.type, phi.args
    require(type.op != Op.TypeVoid, phi, "a value cannot be void")
    if has(type, POINTER) and facts.addressing == AddressingModel.Logical:
        rule = "a phi of pointers needs a VariablePointers capability"
        require(facts.variable_pointers, phi, rule)
    if type.op in (Op.TypeImage, Op.TypeSampler, Op.TypeSampledImage):
        allowed = facts.before_legalization or facts.has(Capability.BindlessTextureNV)
        require(allowed, phi, "an image or a sampler cannot pass through a phi")
    if len(args) != 2 * len(block.predecessors):
        rule = f"there must be a value for each of the {len(block.predecessors)} predecessors"
        raise Violation(phi, rule)
    for predecessor in block.predecessors:
        predecessor.mark = -phi.serial
    for index in range(0, len(args), 2):
        value, source = args[index], args[index + 1]
        require_value(phi, value)
        require(value.type is type, phi, "{} is not of the result type", value)
        if not isinstance(source, Block) or source.mark != -phi.serial:
            raise Violation(phi, "{} is not a predecessor, or is named twice", source)
        source.mark = 0
        home = value.block
        if home is not None and source.reachable:
            ours = function.serial < home.serial <= function.blocks[-1].serial
            require(ours, phi, "{} belongs to another function", value)
            rule = "the definition of {} does not dominate the predecessor that gives it"
            require(home.dominates(source), phi, rule, value)


CHECKS: Final[dict[int, Check]] = by_opcode(
    (_call, [Op.FunctionCall]),
    (_return, [Op.Return, Op.ReturnValue]),
    (_branch, [Op.BranchConditional, Op.Switch]),
    (_abort, [Op.AbortKHR]),
    (_output_counts, [Op.SetMeshOutputsEXT]),
    (_loop_merge, [Op.LoopMerge]),
)
