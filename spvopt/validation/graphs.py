"""Arm's data graphs: their types, constants, entry points, inputs and outputs."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.debug import is_non_semantic
from spvopt.spec.classes import is_any_constant
from spvopt.spec.enums import StorageClass
from spvopt.spec.opcodes import Op
from spvopt.validation.facts import Facts, require
from spvopt.validation.signatures import require_operand_of
from spvopt.validation.traits import UNKNOWN, is_array, known_value, length_of, without_array

# The parts of a graph, in order. Other instructions are its body.
_OUTSIDE: Final = 0
_INPUTS: Final = 1
_BODY: Final = 2
_OUTPUTS: Final = 3


def check_graphs(facts: Facts, instructions: list[Instruction]) -> None:
    constants: set[tuple[int, ...]] = set()
    for inst in facts.module.globals:
        if inst.op == Op.TypeGraphARM:
            require(len(inst.args) > inst.literals[0], inst, "a graph needs an output")
            for type in inst.args:
                is_tensor = without_array(type).op == Op.TypeTensorARM
                require(is_tensor, inst, "{} is not a tensor or an array of them", type)
        elif inst.op == Op.GraphConstantARM:
            require(inst.type.op == Op.TypeTensorARM, inst, "the result must be a tensor")
            require(inst.literals not in constants, inst, "two constants have this number")
            constants.add(inst.literals)
    _check_bodies(facts, instructions)
    names: set[tuple[int, ...]] = set()
    for inst in instructions:
        if inst.op == Op.GraphEntryPointARM:
            require(inst.literals not in names, inst, "two entry points have the same name")
            names.add(inst.literals)
            _check_entry_point(inst)
    require(bool(names), NOTHING, "the capability GraphARM needs an OpGraphEntryPointARM")


def _check_bodies(facts: Facts, instructions: list[Instruction]) -> None:
    part, graph = _OUTSIDE, NOTHING
    taken: dict[tuple[int, int], set[int]] = {}
    for inst in instructions:
        op = inst.op
        if op in (Op.GraphARM, Op.GraphEntryPointARM):
            require(part == _OUTSIDE, inst, "the graph before it has no OpGraphEndARM")
            if op == Op.GraphARM:
                require(inst.type.op == Op.TypeGraphARM, inst, "the result type must be a graph's")
                part, graph, taken = _INPUTS, inst, {}
        elif op == Op.GraphInputARM:
            require(part == _INPUTS, inst, "inputs must be at the start of a graph")
            _check_port(facts, inst, graph.type.args[: graph.type.literals[0]], taken)
        elif op == Op.GraphSetOutputARM:
            require(part != _OUTSIDE, inst, "outputs must be in a graph")
            _check_port(facts, inst, graph.type.args[graph.type.literals[0] :], taken)
            part = _OUTPUTS
        elif op == Op.GraphEndARM:
            require(part == _OUTPUTS, inst, "a graph must end with its outputs")
            part = _OUTSIDE
        elif part != _OUTSIDE and not is_non_semantic(inst):
            require(part != _OUTPUTS, inst, "outputs must be at the end of a graph")
            part = _BODY
    require(part == _OUTSIDE, graph, "the last graph has no OpGraphEndARM")


def _check_port(
    facts: Facts,
    inst: Instruction,
    types: list[Instruction],
    taken: dict[tuple[int, int], set[int]],
) -> None:
    """An input or an output. `taken` has the elements so far, with UNKNOWN for a whole one."""
    is_input = inst.op == Op.GraphInputARM
    value, indexes = (inst, inst.args) if is_input else (inst.args[0], inst.args[1:])
    vuid = "OpGraphInputARM-09931" if is_input else "OpGraphSetOutputARM-09932"
    for arg in indexes:
        require_operand_of(inst, arg, "int32")
        rule = "in Vulkan, {} must be a constant @" + vuid
        require(not facts.vulkan or is_any_constant(arg.op), inst, rule, arg)
    index = known_value(indexes[0])
    if index == UNKNOWN:
        return
    require(index < len(types), inst, f"the index must be less than {len(types)}")
    type, element = types[index], UNKNOWN
    if len(indexes) > 1:
        require(is_array(type), inst, "{} has no elements", type)
        element = known_value(indexes[1])
        within = length_of(type) == UNKNOWN or element < length_of(type)
        require(within, inst, "the element is outside {}", type)
        type = type.args[0]
    require(value.type is type, inst, "the value must be of the type {}", type)
    if len(indexes) == 1 or element != UNKNOWN:
        earlier = taken.setdefault((inst.op, index), set())
        repeats = bool(earlier) if element == UNKNOWN else element in earlier or UNKNOWN in earlier
        require(not repeats, inst, "the graph has this input or output twice")
        earlier.add(element)


def _check_entry_point(inst: Instruction) -> None:
    graph, interface = inst.args[0], inst.args[1:]
    require(graph.op == Op.GraphARM, inst, "{} is not a graph", graph)
    rule = "there must be a variable for each input and output of {}"
    require(len(interface) == len(graph.type.args), inst, rule, graph)
    for variable, type in zip(interface, graph.type.args, strict=True):
        fits = variable.op == Op.Variable and variable.literals[0] == StorageClass.UniformConstant
        rule = "{} must be a UniformConstant variable of the type that the graph has there"
        require(fits and variable.type.args[0] is type, inst, rule, variable)
