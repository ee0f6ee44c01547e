"""How types, constants, operands and decorations are spelt."""

from __future__ import annotations

import math
from typing import Final

from spvopt.analysis.locations import is_variable
from spvopt.ir.constants import literal_bits, scalar_value, signed
from spvopt.ir.core import NOTHING, Annotation, Instruction, resolve
from spvopt.ir.operands import Field, fields_of
from spvopt.ir.types import is_scalar
from spvopt.listing.names import Names, snake_case
from spvopt.listing.syntax import ATOM, UNARY, Expression, quoted
from spvopt.spec import layout as forms
from spvopt.spec.classes import enumerant_name, opcode_name
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op
from spvopt.spec.strings import unpack_string
from spvopt.text.numbers import FloatFormat, ListedFormat, number_format
from spvopt.text.printer import literal_text, mask_text

_SPACES: Final = {
    StorageClass.Input: "in",
    StorageClass.Output: "out",
    StorageClass.StorageBuffer: "storage",
    StorageClass.UniformConstant: "handle",
    StorageClass.PhysicalStorageBuffer: "physical",
}
_ATTRIBUTES: Final = {
    "DescriptorSet": "group",
    "BuiltIn": "builtin",
    "SpecId": "id",
    "ArrayStride": "stride",
    "RelaxedPrecision": "relaxed",
    "NoContraction": "precise",
    "NonWritable": "readonly",
    "NonReadable": "writeonly",
    "LocalSize": "workgroup_size",
    "LocalSizeId": "workgroup_size",
}
# A variable's address space says the first two, and the last is the default.
_IMPLIED: Final = (Decoration.Block, Decoration.BufferBlock, Decoration.ColMajor)
_SHORT_SCALARS: Final = {"f32": "f", "f16": "h", "i32": "i", "u32": "u"}
_SUFFIXES: Final = {"f32": "", "f16": "h", "i32": "", "u32": "u"}


def space_name(storage: int) -> str:
    return _SPACES.get(storage) or snake_case(enumerant_name("StorageClass", storage))


def attribute(name: str, operands: list[str]) -> str:
    word = _ATTRIBUTES.get(name) or snake_case(name)
    return f"@{word}({', '.join(operands)}) " if operands else f"@{word} "


class Terms:
    """What stands for each instruction where it is used: the text in `inline`, or its name."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.inline: dict[Instruction, Expression] = {}

    def of(self, inst: Instruction) -> Expression:
        found = self.inline.get(inst)
        if found is not None:
            return found
        if inst.op == Op.String:
            return Expression(quoted(unpack_string(inst.literals)))
        return Expression(self.names.of(inst), is_place=is_variable(inst))

    def text(self, inst: Instruction) -> str:
        """A type, or a value that needs no parentheses."""
        return self.of(inst).value().text

    def index(self, inst: Instruction) -> str:
        constant = inst.op == Op.Constant and inst in self.inline
        return self.scalar(inst, bare=True).text if constant else self.text(inst)

    def operands(self, inst: Instruction) -> list[str]:
        return [self._operand(inst, field) for field in fields_of(inst)]

    def _operand(self, inst: Instruction, field: Field) -> str:
        if field.arg is None:
            is_string = field.operand.form == forms.STRING
            return quoted(unpack_string(field.words)) if is_string else literal_text(inst, field)
        if field.arg.op == Op.Constant and field.operand.kind == "IdScope":
            return enumerant_name("Scope", scalar_value(field.arg))
        if field.arg.op == Op.Constant and field.operand.kind == "IdMemorySemantics":
            return mask_text("MemorySemantics", scalar_value(field.arg))
        return self.text(field.arg)

    def attributes(self, target: Instruction) -> str:
        return self.decorations([each for each in target.decorations if each.member < 0])

    def decorations(self, decorations: list[Annotation]) -> str:
        text = ""
        for each in sorted(decorations, key=lambda each: each.kind != Decoration.DescriptorSet):
            if each.kind not in _IMPLIED:
                args = [NOTHING, *map(resolve, each.args)]
                inst = Instruction(each.op, NOTHING, args, (each.kind, *each.literals))
                name, *operands = (self._operand(inst, field) for field in fields_of(inst)[1:])
                if each.kind == Decoration.BuiltIn:
                    operands = [snake_case(operands[0])]
                text += attribute(name, operands)
        return text

    def scalar(self, constant: Instruction, bare: bool = False) -> Expression:
        """A boolean or a number; unless `bare`, in a form that shows its type."""
        if constant.type.op == Op.TypeBool:
            true = constant.op in (Op.ConstantTrue, Op.SpecConstantTrue)
            return Expression("true" if true else "false")
        bits = literal_bits(constant.type, constant.literals or (0,))
        text, type = number_text(constant.type, bits), _scalar_type(constant.type)
        if not bare and text[-1].isdigit() and type in _SUFFIXES:
            text += _SUFFIXES[type]
        elif not bare:
            text = f"{type}({text})"
        return Expression(text, UNARY if text[0] == "-" else ATOM)

    def type(self, type: Instruction) -> str:
        """Any type but a struct, spelt out."""
        if is_scalar(type):
            return _scalar_type(type)
        args, literals = [self.index(arg) for arg in type.args], type.literals
        match type.op:
            case Op.TypeVector:
                return _of_scalars(f"vec{literals[0]}", args[0])
            case Op.TypeMatrix:
                column = type.args[0]
                shape = f"mat{literals[0]}x{column.literals[0]}"
                return _of_scalars(shape, self.text(column.args[0]))
            case Op.TypeArray | Op.TypeRuntimeArray:
                return _generic("array", args)
            case Op.TypePointer | Op.TypeUntypedPointerKHR:
                return _generic("ptr", [space_name(literals[0]), *args])
            case Op.TypeFunction:
                return f"fn({', '.join(args[1:])}) -> {args[0]}"
            case Op.TypeImage:
                return self._image(type)
            case Op.TypeSampledImage:
                return _generic("sampled", args)
        return _generic(snake_case(opcode_name(type.op)[len("OpType") :]), self.operands(type))

    def _image(self, type: Instruction) -> str:
        texel, dim, depth, arrayed, multisampled, sampled, *rest = self.operands(type)
        words = [
            "texture",
            "storage" if sampled == "2" and dim != "SubpassData" else "",
            "depth" if depth == "1" else "",
            "multisampled" if multisampled == "1" else "",
            snake_case(dim),
            "array" if arrayed == "1" else "",
        ]
        details = [snake_case(each) for each in rest if each != "Unknown"]
        return _generic("_".join(filter(None, words)), [texel, *details])


def number_text(type: Instruction, bits: int) -> str:
    """A float gets the fewest digits that tell it from its neighbours."""
    if type.op == Op.TypeInt:
        return str(signed(bits, type.literals[0]) if type.literals[1] else bits)
    format = number_format(type.op, type.literals)
    if isinstance(format, ListedFormat):
        return repr(format.value(bits))
    if not isinstance(format, FloatFormat):
        return hex(bits)
    value = format.value(bits)
    if not math.isfinite(value) or format.width == 64:
        return repr(value)
    # At a power of two, the neighbour toward zero is the nearer.
    spacing = abs(value - format.value(bits - 1)) if value else 1
    shorter = (float(f"{value:.{digits}g}") for digits in range(1, 18))
    return repr(next(each for each in shorter if abs(each - value) < spacing / 2))


def _scalar_type(type: Instruction) -> str:
    if type.op == Op.TypeBool:
        return "bool"
    if type.op == Op.TypeInt:
        return f"{'i' if type.literals[1] else 'u'}{type.literals[0]}"
    format = number_format(type.op, type.literals)
    if len(type.literals) > 1 and isinstance(format, FloatFormat | ListedFormat):
        return format.name
    return f"f{type.literals[0]}"


def _of_scalars(shape: str, scalar: str) -> str:
    return shape + _SHORT_SCALARS.get(scalar, f"<{scalar}>")


def _generic(name: str, parameters: list[str]) -> str:
    return f"{name}<{', '.join(parameters)}>" if parameters else name
