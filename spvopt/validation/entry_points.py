"""Entry points: their functions, their execution modes and what their call trees use."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Function, Instruction
from spvopt.spec.enums import Capability, StorageClass
from spvopt.spec.environments import VERSION_1_4
from spvopt.spec.opcodes import Op
from spvopt.validation import stages
from spvopt.validation.facts import Facts, Violation, require, require_at_most
from spvopt.validation.modes import check_modes, missing_modes
from spvopt.validation.traits import BLOCK, BUILT_INS, has
from spvopt.validation.variables import data_type, is_variable

_HIT: Final = stages.ANY_HIT | stages.CLOSEST_HIT
_STAGES_OF_STORAGE: Final = {
    StorageClass.RayPayloadKHR: stages.TRACING,
    StorageClass.IncomingRayPayloadKHR: _HIT | stages.MISS,
    StorageClass.HitAttributeKHR: _HIT | stages.INTERSECTION,
    StorageClass.CallableDataKHR: stages.TRACING | stages.CALLABLE,
    StorageClass.IncomingCallableDataKHR: stages.CALLABLE,
    StorageClass.TaskPayloadWorkgroupEXT: stages.TASK_EXT | stages.MESH_EXT,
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
    return entries


def _entry_point(facts: Facts, inst: Instruction) -> EntryPoint:
    at = int(inst.op == Op.ConditionalEntryPointINTEL)
    function = inst.args[at]
    if not isinstance(function, Function):
        raise Violation(inst, "{} is not a function", function)
    entry = EntryPoint(inst, function, inst.args[at + 1 :])
    require(function.type.op == Op.TypeVoid, inst, "{} must return void", function)
    takes_none = entry.stage == stages.KERNEL or len(function.args[0].args) == 1
    require(takes_none, inst, "{} must have no parameters", function)
    listed: set[Instruction] = set()
    for variable in entry.interface:
        is_global = is_variable(variable) and variable.block is None
        require(is_global, inst, "{} is not a global variable", variable)
        type = data_type(variable)
        if has(type, BUILT_INS):
            require(has(type, BLOCK), type, "a struct of built-ins must be a Block")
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
        require(not reach.recursive, entry.inst, "Vulkan does not allow recursion")
    listed = set(entry.interface)
    for variable in entry.variables:
        if entry.stage & ~_STAGES_OF_STORAGE.get(variable.literals[0], stages.ALL):
            raise Violation(entry.inst, "this stage lacks the storage class of {}", variable)
        if facts.version >= VERSION_1_4 or _is_input_or_output(variable):
            rule = "the entry point uses {}, but does not list it"
            require(variable in listed, entry.inst, rule, variable)
    stage = entry.stage and entry.stage | missing_modes(entry.stage, entry.modes)
    if reach.barred & stage:
        raise _barred_instruction(facts, entry, stage)


def _barred_instruction(facts: Facts, entry: EntryPoint, stage: int) -> Violation:
    functions, seen = [entry.function], {entry.function}
    for function in functions:
        usage = facts.usages[function]
        for limit in usage.limits:
            if limit.barred & stage:
                where = f", but the {stages.stage_names(entry.stage)} entry point {{}} reaches it"
                return Violation(limit.inst, limit.rule + where, entry.function)
        functions += [callee for callee in dict.fromkeys(usage.callees) if callee not in seen]
        seen.update(usage.callees)
    raise AssertionError("a barred stage comes from some limit")
