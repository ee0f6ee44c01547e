"""What each id is called in assembly: spirv-dis's friendly names, or numbers."""

from __future__ import annotations

import re
from typing import Final

from spvopt.ir.core import Instruction
from spvopt.ir.stream import Stream
from spvopt.spec.classes import enumerant_name, opcode_name
from spvopt.spec.enums import BuiltIn, Decoration
from spvopt.spec.layout import layout_of
from spvopt.spec.opcodes import Op
from spvopt.spec.strings import unpack_string
from spvopt.text.numbers import FloatFormat, ListedFormat, number_format

# Names of nested types contain those of their parts, so without a limit they grow quadratically.
_LONGEST_DERIVED_NAME: Final = 500
_INTEGERS: Final = {8: "char", 16: "short", 32: "int", 64: "long"}
_NAMED_AFTER_OPCODE: Final = (
    Op.TypeEvent, Op.TypeDeviceEvent, Op.TypeReserveId, Op.TypeQueue, Op.TypePipeStorage,
    Op.TypeNamedBarrier,
)  # fmt: skip
_FIXED: Final = {
    Op.TypeVoid: "void",
    Op.TypeBool: "bool",
    Op.ConstantTrue: "true",
    Op.ConstantFalse: "false",
    **{op: opcode_name(op).removeprefix("OpType") for op in _NAMED_AFTER_OPCODE},
}


def built_in_name(built_in: int) -> str | None:
    """GLSL's name for a built-in variable of SPIR-V 1.0, or OpenCL's."""
    name = enumerant_name("BuiltIn", built_in)
    if BuiltIn.WorkDim <= built_in <= BuiltIn.SubgroupLocalInvocationId:
        return name
    if BuiltIn.SubgroupEqMask <= built_in <= BuiltIn.SubgroupLtMask:
        return name + "KHR"
    if built_in <= BuiltIn.InstanceIndex or built_in == BuiltIn.BaseInstance:
        return "gl_" + name.replace("Workgroup", "WorkGroup").replace("Id", "ID")
    return None


def _as_id(name: str) -> str:
    return re.sub(rb"\W", b"_", name.encode(errors="surrogateescape")).decode()


class Numbers:
    """Each result's id. One that has none gets the next number from `first` on, and keeps it.

    With `renumber` all do, so that text does not depend on ids.
    """

    def __init__(self, first: int, renumber: bool = False) -> None:
        self.renumber = renumber
        self._first = first
        self._given: dict[Instruction, int] = {}

    def of(self, inst: Instruction) -> str:
        if inst.id and not self.renumber:
            return str(inst.id)
        return str(self._given.setdefault(inst, self._first + len(self._given)))


class Names:
    def __init__(self, stream: Stream, friendly: bool, numbers: Numbers) -> None:
        self._numbers = numbers
        self._names: dict[Instruction, str] = {}
        self._repeats: dict[str, int] = {}  # for each name that is taken, the next suffix to try
        if friendly:
            for inst in stream.instructions:
                self._learn(inst)

    def of(self, inst: Instruction) -> str:
        """Its name, without the percent sign. No two instructions get the same."""
        return self._names.get(inst) or self._give(inst, self._numbers.of(inst))

    def _give(self, inst: Instruction, wanted: str) -> str:
        if inst not in self._names:
            name = base = wanted if wanted.isascii() and wanted.isalnum() else _as_id(wanted)
            while name in self._repeats:
                name = f"{base}_{self._repeats[base]}"
                self._repeats[base] += 1
            self._repeats[name] = 0
            self._names[inst] = name
        return self._names[inst]

    def _learn(self, inst: Instruction) -> None:
        if inst.op == Op.Name:
            self._give(inst.args[0], unpack_string(inst.literals) or "_")
        elif inst.op == Op.Decorate and inst.literals[0] == Decoration.BuiltIn:
            if name := built_in_name(inst.literals[1]):
                self._give(inst.args[0], name)
        elif inst not in self._names and layout_of(inst.op).has_result:
            name = self._derived(inst)
            self._give(
                inst, name if 0 < len(name) <= _LONGEST_DERIVED_NAME else self._numbers.of(inst)
            )

    def _part(self, inst: Instruction) -> str:
        """An operand within a name. A pointer type may be used before it has its own."""
        return self._names.get(inst) or ("forward" if self._numbers.renumber else str(inst.id))

    def _derived(self, inst: Instruction) -> str:
        """The name that a type or a constant gets from its operands; empty for all else."""
        args, literals = inst.args, inst.literals
        match inst.op:
            case Op.TypeInt:
                width, signed = literals
                if width in _INTEGERS:
                    return ("" if signed else "u") + _INTEGERS[width]
                return f"{'i' if signed else 'u'}{width}"
            case Op.TypeFloat:
                format = number_format(inst.op, literals)
                return (
                    format.name
                    if isinstance(format, FloatFormat | ListedFormat)
                    else f"fp{literals[0]}"
                )
            case Op.TypeVector:
                return f"v{literals[0]}{self._part(args[0])}"
            case Op.TypeMatrix:
                return f"mat{literals[0]}{self._part(args[0])}"
            case Op.TypeArray:
                return f"_arr_{self._part(args[0])}_{self._part(args[1])}"
            case Op.TypeRuntimeArray:
                return f"_runtimearr_{self._part(args[0])}"
            case Op.TypeNodePayloadArrayAMDX:
                return f"_payloadarr_{self._part(args[0])}"
            case Op.TypePointer | Op.TypeUntypedPointerKHR:
                storage = enumerant_name("StorageClass", literals[0])
                return "_".join(["_ptr", storage, *map(self._part, args)])
            case Op.TypeStruct:
                return f"_struct_{self._numbers.of(inst)}"
            case Op.TypePipe:
                return "Pipe" + enumerant_name("AccessQualifier", literals[0])
            case Op.TypeOpaque:
                return "Opaque_" + unpack_string(literals)
            case Op.Constant if format := number_format(inst.type.op, inst.type.literals):
                return f"{self._part(inst.type)}_{format.spell(literals).replace('-', 'n')}"
        return _FIXED.get(inst.op, "")
