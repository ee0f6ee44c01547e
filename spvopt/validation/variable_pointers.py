"""What a variable pointer may point to: that depends on where it comes from, through any calls."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Function, Instruction
from spvopt.spec.enums import Capability
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import ADDRESS
from spvopt.spec.properties import has as has_property
from spvopt.validation import traits
from spvopt.validation.facts import Facts, require
from spvopt.validation.memory import MAKE_VARIABLE, indexed_types
from spvopt.validation.traits import HOLDS_LOGICAL_POINTER, POINTER, has, is_array
from spvopt.validation.variables import data_type, initializer, is_variable

_CHOOSERS: Final = (Op.Select, Op.Phi)


def _is_pointer(value: Instruction) -> bool:
    return has(value.type, POINTER) and has(value.type, HOLDS_LOGICAL_POINTER)


def _base(chain: Instruction) -> Instruction:
    return chain.args[0 if chain.type.args else 1]


class _Flows:
    """Where each logical pointer goes. A function stands for its result, and a variable that holds
    pointers has a second node for its contents."""

    def __init__(self, facts: Facts) -> None:
        self.users: dict[Instruction, list[Instruction]] = {}
        self.pointers: list[Instruction] = []
        self.accesses: list[Instruction] = []
        self.roots: dict[Instruction, Instruction] = {}
        self.contents: dict[Instruction, Instruction] = {}
        for inst in facts.module.globals:
            self._visit(inst, NOTHING)
        for function in facts.module.functions:
            for inst in [*function.parameters, *function.instructions()]:
                self._visit(inst, function)

    def _visit(self, inst: Instruction, function: Instruction) -> None:
        op, args = inst.op, inst.args
        if op == Op.FunctionCall and isinstance(args[0], Function):
            for argument, parameter in zip(args[1:], args[0].parameters, strict=False):
                self._flow(argument, parameter)
        elif op == Op.ReturnValue:
            self._flow(args[0], function)
        elif op == Op.Store:
            self._flow(args[1], self._held_in(args[0]))
        if op in (Op.Load, Op.Store, Op.ArrayLength, Op.UntypedArrayLengthKHR):
            self.accesses.append(inst)
        if not _is_pointer(inst):
            return
        self.pointers.append(inst)
        if op == Op.Load:
            self.users.setdefault(self._held_in(args[0]), []).append(inst)
        elif is_variable(inst):
            self._flow(initializer(inst) or NOTHING, self._held_in(inst))
        elif has_property(op, ADDRESS) or op == Op.CopyObject:
            base = args[0] if op == Op.CopyObject else _base(inst)
            self.roots[inst] = self.roots.get(base, base)
            self._flow(base, inst)
        elif op in _CHOOSERS or op == Op.FunctionCall:
            for arg in args[:1] if op == Op.FunctionCall else args:
                self._flow(arg, inst)

    def _flow(self, source: Instruction, target: Instruction) -> None:
        if _is_pointer(source):
            self.users.setdefault(source, []).append(target)

    def _held_in(self, pointer: Instruction) -> Instruction:
        root = self.roots.get(pointer, pointer)
        if root not in self.contents:
            self.contents[root] = Instruction(Op.Nop, NOTHING, [])
        return self.contents[root]

    def reached_from(
        self, sources: list[Instruction], through_chains: bool = True
    ) -> set[Instruction]:
        found, pending = set(sources), sources.copy()
        while pending:
            for user in self.users.get(pending.pop(), []):
                if user not in found and (through_chains or not has_property(user.op, ADDRESS)):
                    found.add(user)
                    pending.append(user)
        return found


def check_variable_pointers(facts: Facts) -> None:
    flows = _Flows(facts)
    pointers = flows.pointers
    variable = flows.reached_from([each for each in pointers if each.op in MAKE_VARIABLE])
    if not variable:
        return
    in_matrix = flows.reached_from([each for each in pointers if _enters_matrix(each)])
    to_blocks = flows.reached_from([each for each in pointers if _is_block_array(each)], False)
    for pointer in pointers:
        if pointer in variable:
            rule = "a variable pointer cannot point to an array of blocks"
            require(pointer not in to_blocks, pointer, rule)
            rule = "a variable pointer cannot point to a matrix, into one, or to what holds one"
            holds_matrix = any(has(type, traits.HOLDS_MATRIX) for type in pointer.type.args)
            require(pointer not in in_matrix and not holds_matrix, pointer, rule)
    for inst in flows.accesses:
        if inst.op in (Op.ArrayLength, Op.UntypedArrayLengthKHR):
            require(inst.args[-1] not in variable, inst, "{} is a variable pointer", inst.args[-1])
        elif has(inst.type if inst.op == Op.Load else inst.args[1].type, traits.HOLDS_MATRIX):
            rule = "a matrix cannot be accessed through the variable pointer {}"
            require(inst.args[0] not in variable, inst, rule, inst.args[0])
    if not facts.has(Capability.VariablePointers):
        _check_one_buffer(flows)


def _enters_matrix(pointer: Instruction) -> bool:
    return has_property(pointer.op, ADDRESS) and any(
        type.op == Op.TypeMatrix for type in indexed_types(pointer)
    )


def _is_block_array(pointer: Instruction) -> bool:
    types = [data_type(pointer)] if is_variable(pointer) else pointer.type.args
    blocks = traits.BLOCK | traits.BUFFER_BLOCK
    return any(is_array(type) and has(type.args[0], blocks) for type in types)


def _check_one_buffer(flows: _Flows) -> None:
    """Each pointer learns of two buffers at most, so this takes linear time."""
    buffers: dict[Instruction, list[Instruction]] = {}
    pending = [(each, each) for each in flows.pointers if is_variable(each)]
    while pending:
        pointer, buffer = pending.pop()
        known = buffers.setdefault(pointer, [])
        if buffer not in known and len(known) < 2:
            known.append(buffer)
            pending += [(user, buffer) for user in flows.users.get(pointer, [])]
    for pointer in flows.pointers:
        if pointer.op in _CHOOSERS:
            rule = "without VariablePointers, the pointers to choose from must be into one buffer"
            require(len(buffers.get(pointer, [])) < 2, pointer, rule)
