"""Entry points: their functions, their execution modes and what their call trees use."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Function, Instruction
from spvopt.spec.enums import Capability, Decoration, ExecutionMode, StorageClass
from spvopt.spec.environments import VERSION_1_4
from spvopt.spec.opcodes import Op
from spvopt.validation import stages
from spvopt.validation.facts import Facts, Violation, require, require_at_most
from spvopt.validation.modes import check_code_under_modes, check_modes, missing_modes
from spvopt.validation.needs import require_capability
from spvopt.validation.traits import BLOCK, BUILT_INS, has, known_value
from spvopt.validation.variables import data_type, is_variable

_HIT: Final = stages.ANY_HIT | stages.CLOSEST_HIT
_OUTPUT_COUNTS: Final = (ExecutionMode.OutputVertices, ExecutionMode.OutputPrimitivesEXT)
_STAGES_OF_STORAGE: Final = {
    StorageClass.RayPayloadKHR: (stages.TRACING, " @RayPayloadKHR-04698"),
    StorageClass.IncomingRayPayloadKHR: (_HIT | stages.MISS, " @IncomingRayPayloadKHR-04699"),
    StorageClass.HitAttributeKHR: (_HIT | stages.INTERSECTION, " @HitAttributeKHR-04701"),
    StorageClass.CallableDataKHR: (stages.TRACING | stages.CALLABLE, " @CallableDataKHR-04704"),
    StorageClass.IncomingCallableDataKHR: (stages.CALLABLE, " @IncomingCallableDataKHR-04705"),
    StorageClass.ShaderRecordBufferKHR: (stages.RAYS, " @ShaderRecordBufferKHR-07119"),
    StorageClass.HitObjectAttributeNV: (stages.TRACING, ""),
    StorageClass.HitObjectAttributeEXT: (stages.TRACING, ""),
    StorageClass.TaskPayloadWorkgroupEXT: (stages.TASK_EXT | stages.MESH_EXT, ""),
}


class EntryPoint:
    def __init__(self, inst: Instruction, function: Function, interface: list[Instruction]) -> None:
        self.inst = inst
        self.function = function
        self.interface = interface
        self.stage = stages.STAGE_OF_MODEL.get(inst.literals[0], 0)  # 0 for a newer one
        self.modes: dict[int, Instruction] = {}
        self.variables: list[Instruction] = []  # the globals that its call tree uses


class _Reach:
    """What a function and all that it calls use."""

    def __init__(self) -> None:
        self.variables = 0  # a bit for each global
        self.barred = 0
        self.recursive = False
        self.done = False


def check_entry_points(facts: Facts) -> list[EntryPoint]:
    module = facts.module
    if not module.entry_points:
        allowed = facts.has(Capability.Linkage) or facts.has(Capability.GraphARM)
        require(allowed, NOTHING, "a module needs an entry point, or the capability Linkage")
    entries = [_entry_point(facts, inst) for inst in module.entry_points]
    names: set[tuple[int, ...]] = set()
    modes: dict[Instruction, list[Instruction]] = {entry.function: [] for entry in entries}
    for inst in module.execution_modes:
        require(inst.args[0] in modes, inst, "{} is not an entry point", inst.args[0])
        modes[inst.args[0]].append(inst)
    for entry in entries:
        if entry.inst.op == Op.EntryPoint:
            rule = "two entry points have the same name and execution model"
            require(entry.inst.literals not in names, entry.inst, rule)
            names.add(entry.inst.literals)
        entry.modes = check_modes(facts, entry.inst, entry.stage, modes[entry.function])
    for function, usage in facts.usages.items():
        for callee in usage.callees:
            require(callee not in modes, function, "it calls the entry point {}", callee)

    variables = [inst for inst in module.globals if is_variable(inst)]
    require_at_most(facts.options.max_global_variables, len(variables), NOTHING, "global variables")
    reaches = _reaches(facts, [entry.function for entry in entries], variables)
    for entry in entries:
        reach = reaches[entry.function]
        bits = bin(reach.variables)[:1:-1]
        at = bits.find("1")
        while at >= 0:
            entry.variables.append(variables[at])
            at = bits.find("1", at + 1)
        _check_call_tree(facts, entry, reach)
        _check_interface(facts, entry)
        if entry.stage == stages.MESH_EXT:
            _check_output_counts(facts, entry)
    for mode in (ExecutionMode.FPFastMathDefault, ExecutionMode.MaximallyReconvergesKHR):
        roots = [entry.function for entry in entries if mode in entry.modes]
        if roots:
            check_code_under_modes(facts, mode, facts.call_tree(roots))
    return entries


def _check_interface(facts: Facts, entry: EntryPoint) -> None:
    by_storage: dict[int, list[Instruction]] = {}
    for variable in dict.fromkeys(entry.interface):
        by_storage.setdefault(variable.literals[0], []).append(variable)
    for storage in (StorageClass.Input, StorageClass.Output):
        blocks = [each for each in by_storage.get(storage, []) if has(data_type(each), BUILT_INS)]
        rule = "the inputs, and the outputs, can have only one struct of built-ins"
        require(len(blocks) < 2, entry.inst, rule)
    payloads = by_storage.get(StorageClass.TaskPayloadWorkgroupEXT, [])
    require(len(payloads) < 2, entry.inst, "an entry point can have only one task payload")
    if entry.stage & (stages.MESH_EXT | stages.FRAGMENT) and facts.has(Capability.MeshShadingEXT):
        wanted = StorageClass.Input if entry.stage == stages.FRAGMENT else StorageClass.Output
        for variable in entry.interface:
            if variable.has(Decoration.PerPrimitiveEXT):
                rule = "only mesh outputs and fragment inputs are PerPrimitiveEXT, not {}"
                require(variable.literals[0] == wanted, entry.inst, rule, variable)
    for variable in by_storage.get(StorageClass.Input, []) + by_storage.get(
        StorageClass.Output, []
    ):
        _check_offsets(facts, variable)
    _check_workgroup_blocks(facts, entry, by_storage.get(StorageClass.Workgroup, []))


def _check_output_counts(facts: Facts, entry: EntryPoint) -> None:
    most = [entry.modes[mode].literals[1] for mode in _OUTPUT_COUNTS]
    for function in facts.call_tree([entry.function]):
        for inst in facts.usages[function].output_counts:
            for count, limit in zip(inst.args, most, strict=True):
                rule = f"{{}} is more than the {limit} that the entry point's mode allows"
                require(known_value(count) <= limit, inst, rule, count)


def _check_offsets(facts: Facts, variable: Instruction) -> None:
    struct = data_type(variable)
    if any(
        decoration.kind == Decoration.Offset and decoration.member >= 0
        for decoration in struct.decorations
    ):
        rule = "the members of an input cannot have an Offset @Offset-12509"
        require(variable.literals[0] == StorageClass.Output, variable, rule)
        rule = "the members of an output have an Offset only for transform feedback @Offset-04716"
        require(facts.has(Capability.TransformFeedback), variable, rule)


def _check_workgroup_blocks(facts: Facts, entry: EntryPoint, variables: list[Instruction]) -> None:
    blocks = [variable for variable in variables if has(data_type(variable), BLOCK)]
    for variable in variables if facts.shader else []:
        rule = "in a shader, an untyped Workgroup variable must be a Block"
        require(variable.op == Op.Variable or has(data_type(variable), BLOCK), variable, rule)
    if not blocks:
        return
    needed = Capability.WorkgroupMemoryExplicitLayoutKHR
    require_capability(facts, blocks[0], needed, "a Workgroup Block")
    if not facts.has(Capability.UntypedPointersKHR):
        rule = "if one Workgroup variable is a Block, all must be"
        require(len(blocks) == len(variables), entry.inst, rule)
        for variable in blocks if len(blocks) > 1 else []:
            rule = "one of several Workgroup Blocks must be Aliased"
            require(variable.has(Decoration.Aliased), variable, rule)


def _entry_point(facts: Facts, inst: Instruction) -> EntryPoint:
    at = int(inst.op == Op.ConditionalEntryPointINTEL)
    function = inst.args[at]
    if not isinstance(function, Function):
        raise Violation(inst, "{} is not a function", function)
    entry = EntryPoint(inst, function, inst.args[at + 1 :])
    require(function.type.op == Op.TypeVoid, inst, "{} must return void @None-04633", function)
    takes_none = entry.stage == stages.KERNEL or len(function.args[0].args) == 1
    require(takes_none, inst, "{} must have no parameters @None-04633", function)
    listed: set[Instruction] = set()
    for variable in entry.interface:
        is_global = is_variable(variable) and variable.block is None
        require(is_global, inst, "{} is not a global variable", variable)
        type = data_type(variable)
        if has(type, BUILT_INS):
            require(has(type, BLOCK), type, "a struct of built-ins must be a Block @Location-04919")
        if facts.version >= VERSION_1_4:
            require(variable not in listed, inst, "{} is listed twice", variable)
            listed.add(variable)
        else:
            rule = "before SPIR-V 1.4, only Input and Output variables are listed, not {}"
            require(_is_input_or_output(variable), inst, rule, variable)
    return entry


def _is_input_or_output(variable: Instruction) -> bool:
    return variable.literals[0] in (StorageClass.Input, StorageClass.Output)


def _reaches(
    facts: Facts, roots: list[Function], variables: list[Instruction]
) -> dict[Function, _Reach]:
    """Callees first, so that each function is looked at once, however many entry points use it."""
    numbers = {variable: number for number, variable in enumerate(variables)}
    reaches: dict[Function, _Reach] = {}
    stack = roots.copy()
    while stack:
        function = stack[-1]
        usage = facts.usages[function]
        reach = reaches.get(function)
        if reach is None:
            reaches[function] = _Reach()
            stack += [callee for callee in usage.callees if callee not in reaches]
            continue
        stack.pop()
        if reach.done:
            continue
        reach.barred = usage.barred
        for variable in usage.variables:
            reach.variables |= 1 << numbers[variable]
        for callee in usage.callees:
            inner = reaches[callee]
            reach.variables |= inner.variables
            reach.barred |= inner.barred
            reach.recursive = reach.recursive or inner.recursive or not inner.done
        reach.done = True
    return reaches


def _check_call_tree(facts: Facts, entry: EntryPoint, reach: _Reach) -> None:
    if facts.vulkan:
        require(not reach.recursive, entry.inst, "Vulkan does not allow recursion @None-04634")
    listed = set(entry.interface)
    for variable in entry.variables:
        allowed, vuid = _STAGES_OF_STORAGE.get(variable.literals[0], (stages.ALL, ""))
        if entry.stage & ~allowed:
            raise Violation(entry.inst, "this stage lacks the storage class of {}" + vuid, variable)
        if facts.version >= VERSION_1_4 or _is_input_or_output(variable):
            rule = "the entry point uses {}, but does not list it"
            require(variable in listed, entry.inst, rule, variable)
    stage = entry.stage and entry.stage | missing_modes(entry.stage, entry.modes)
    if reach.barred & stage:
        raise _barred_instruction(facts, entry, stage)


def _barred_instruction(facts: Facts, entry: EntryPoint, stage: int) -> Violation:
    for function in facts.call_tree([entry.function]):
        for limit in facts.usages[function].limits:
            if limit.barred & stage:
                where = f", but the {stages.stage_names(entry.stage)} entry point {{}} reaches it"
                return Violation(limit.inst, limit.rule + where, entry.function)
    raise AssertionError("a barred stage comes from some limit")
