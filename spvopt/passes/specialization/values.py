"""Setting and freezing the values of specialization constants."""

from __future__ import annotations

from spvopt.errors import Error
from spvopt.hints import Final
from spvopt.ir.annotations import decoration_value, describe, name_of, undecorate
from spvopt.ir.constants import literal_bits
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.passes.context import Context
from spvopt.passes.specialization.fold import is_array_length
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op
from spvopt.text.numbers import number_format

_FROZEN: Final = {
    Op.SpecConstantTrue: Op.ConstantTrue,
    Op.SpecConstantFalse: Op.ConstantFalse,
    Op.SpecConstant: Op.Constant,
    Op.SpecConstantDataKHR: Op.ConstantDataKHR,
    Op.SpecConstantStringAMDX: Op.ConstantStringAMDX,
}
_BOOLEANS: Final = {"true": True, "1": True, "false": False, "0": False}


def set_defaults(module: Module, context: Context, values: dict[int | str, str]) -> bool:
    """With 3:16, for the constant whose SpecId is 3:

    %n = OpSpecConstant %int 4    =>    %n = OpSpecConstant %int 16
    """
    chosen: dict[Instruction, str] = {}
    for constant in _settable(module):
        spec_id = _spec_id(constant)
        if spec_id is not None and spec_id in values:
            chosen[constant] = values[spec_id]
    return _assign(module, chosen)


def freeze_all(module: Module, context: Context) -> bool:
    """Make every default final.

    OpDecorate %n SpecId 3
    %n = OpSpecConstant %int 4    =>    %n = OpConstant %int 4
    """
    constants = _settable(module)
    for constant in constants:
        _freeze(constant)
    return bool(constants)


def specialize(module: Module, context: Context, values: dict[int | str, str]) -> bool:
    """With 3:16, or with n:16:

    OpDecorate %n SpecId 3
    %n = OpSpecConstant %int 4    =>    %n = OpConstant %int 16
    """
    chosen: dict[Instruction, str] = {}
    for key, text in values.items():
        if "--specialize" in context.options.may_lack_names and not constants_named(module, key):
            continue
        for constant in addressed_by(module, key):
            if chosen.setdefault(constant, text) != text:
                raise Error(f"{_label(constant)} is given both {chosen[constant]} and {text}")
    _assign(module, chosen)
    for constant in chosen:
        _freeze(constant)
    return bool(chosen)


def constants_named(module: Module, key: int | str) -> list[Instruction]:
    """By SpecId or by name."""
    return [each for each in _settable(module) if key in (_spec_id(each), name_of(each))]


def _settable(module: Module) -> list[Instruction]:
    return [inst for inst in module.globals if inst.op in _FROZEN]


def _spec_id(constant: Instruction) -> int | None:
    return decoration_value(constant, Decoration.SpecId)


def _label(constant: Instruction) -> str:
    spec_id, name = _spec_id(constant), name_of(constant)
    if spec_id is None:
        return describe(constant)
    return f"{spec_id} ({name!r})" if name else str(spec_id)


def addressed_by(module: Module, key: int | str) -> list[Instruction]:
    """Constants that share a SpecId always change together, as they do in a pipeline."""
    constants, found = _settable(module), constants_named(module, key)
    if not found:
        known = dict.fromkeys(_label(c) for c in constants if name_of(c) or _spec_id(c) is not None)
        listing = ", ".join(known) or "none"
        raise Error(f"no specialization constant is {key!r}; the module has {listing}")
    ids = {_spec_id(each) for each in found}
    if len(ids) > 1:
        raise Error(f"{key!r} is ambiguous: it names {', '.join(map(_label, found))}")
    return found if None in ids else [each for each in constants if _spec_id(each) in ids]


def _assign(module: Module, texts: dict[Instruction, str]) -> bool:
    lengths = {inst.args[1] for inst in module.globals if inst.op == Op.TypeArray}
    changed = False
    for constant, text in texts.items():
        try:
            op, literals = _parse(constant, text)
            type = constant.type
            if constant in lengths and not is_array_length(type, literal_bits(type, literals)):
                raise ValueError("it is the length of an array, so it must be at least 1")
        except ValueError as reason:
            problem = f"bad value {text!r} for specialization constant {_label(constant)}"
            raise Error(f"{problem}: {reason}") from None
        changed |= (op, literals) != (constant.op, constant.literals)
        constant.become(op, [], literals)
    return changed


def _parse(constant: Instruction, text: str) -> tuple[int, tuple[int, ...]]:
    if constant.type.op == Op.TypeBool:
        if text not in _BOOLEANS:
            raise ValueError("expected true or false")
        return Op.SpecConstantTrue if _BOOLEANS[text] else Op.SpecConstantFalse, ()
    number = number_format(constant.type.op, constant.type.literals)
    if number is None:
        raise ValueError("only booleans and numbers can be set")
    return Op.SpecConstant, number.parse(text)


def _freeze(constant: Instruction) -> None:
    constant.op = _FROZEN[constant.op]
    for decoration in constant.decorations:
        if decoration.kind == Decoration.SpecId and decoration.group is not None:
            decoration.group.source.args[0].remove()  # its other targets keep their own copies
    undecorate(constant, Decoration.SpecId)
