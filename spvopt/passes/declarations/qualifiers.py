"""Which pointers and images lead to memory that is decorated Coherent or Volatile."""

from __future__ import annotations

from spvopt.analysis.calls import callee_of
from spvopt.analysis.locations import root_of
from spvopt.analysis.members import is_any_chain, selected_members, types_holding
from spvopt.hints import Final
from spvopt.ir.core import Function, Instruction
from spvopt.ir.module import Module
from spvopt.spec.opcodes import Op

_HANDLE_TYPES: Final = (
    Op.TypePointer,
    Op.TypeUntypedPointerKHR,
    Op.TypeImage,
    Op.TypeSampledImage,
)


class Qualifier:
    """Follows one decoration from variables, parameters and members to the values made of them.

    Where paths meet, at a phi or a parameter, one decorated source is enough.
    """

    def __init__(self, module: Module, kind: int) -> None:
        self._kind = kind
        structs = [inst for inst in module.globals if inst.op == Op.TypeStruct]
        self._members = {(s, d.member) for s in structs for d in s.decorations if d.kind == kind}
        decorated = [s for s in structs if any(d.kind == kind for d in s.decorations)]
        self._types = types_holding(module, decorated)
        self._carriers = types_holding(module, [t for t in module.globals if t.op in _HANDLE_TYPES])
        self._derived: dict[Instruction, list[Instruction]] = {}
        sources = [inst for inst in module.globals if inst.has(kind)]
        for function in module.functions:
            for inst in function.parameters + function.instructions():
                self._link(function, inst)
                if self._is_source(inst):
                    sources.append(inst)
        self._values = set(sources)
        while sources:
            for value in self._derived.get(sources.pop(), []):
                if value not in self._values:
                    self._values.add(value)
                    sources.append(value)

    def covers(self, value: Instruction, accessed: Instruction | None = None) -> bool:
        """Whether the decoration applies to `value`, or to a member of the type accessed there."""
        return value in self._values or accessed in self._types

    def _is_source(self, inst: Instruction) -> bool:
        if inst.has(self._kind):
            return True
        if not self._members or not is_any_chain(inst.op):
            return False
        return any((struct, at) in self._members for struct, at, _ in selected_members(inst))

    def _link(self, function: Function, inst: Instruction) -> None:
        if inst.op == Op.FunctionCall:
            for given, parameter in zip(inst.args[1:], callee_of(inst).parameters, strict=False):
                self._flows(given, parameter)
            self._derived.setdefault(inst.args[0], []).append(inst)
        elif inst.op == Op.ReturnValue:
            self._flows(inst.args[0], function)
        elif inst.op == Op.Store:
            self._flows(inst.args[1], root_of(inst.args[0]))
        elif inst.op == Op.CopyMemory:
            source = inst.args[1]
            if source.type.args and source.type.args[0] in self._carriers:
                self._flows(source, root_of(inst.args[0]))
        elif inst.type in self._carriers:
            for arg in inst.args:
                self._flows(arg, inst)

    def _flows(self, source: Instruction, target: Instruction) -> None:
        if source.type in self._carriers:
            self._derived.setdefault(source, []).append(target)
