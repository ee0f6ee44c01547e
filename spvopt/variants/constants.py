"""Checking every name and value against the module, before any work starts."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

from spvopt.errors import Error
from spvopt.evaluate.floats import is_ieee, to_float
from spvopt.ir.annotations import decoration_value
from spvopt.ir.constants import literal_bits, signed
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import is_unsigned, width_of
from spvopt.passes.context import Context, PassOptions
from spvopt.passes.specialization import spec_id_or_name
from spvopt.passes.specialization.values import addressed_by, constants_named, set_defaults
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op
from spvopt.variants.combinations import Combination, label

JsonValue = bool | int | float | str


class Variant(NamedTuple):
    label: str
    flag: str  # that makes it
    values: dict[str, JsonValue]


class Constants:
    """`fixed` are those that --specialize sets. The module's defaults are overwritten."""

    def __init__(self, module: Module, fixed: Iterable[int | str]) -> None:
        self._context = Context(module, PassOptions())
        self._fixed = {constant for key in fixed for constant in constants_named(module, key)}
        self._settings: dict[tuple[str, str], tuple[int, JsonValue]] = {}

    def variants(self, combinations: Iterable[Combination]) -> list[Variant]:
        """Without repeats."""
        found: dict[frozenset[tuple[int, str]], Variant] = {}
        for combination in combinations:
            settings = [self._setting(*pair) for pair in combination.items()]
            texts = {id: text for (id, _), text in zip(settings, combination.values(), strict=True)}
            if len(texts) < len(settings):
                raise Error(f"{label(combination)} sets one constant twice")
            flag = "--specialize=" + " ".join(f"{id}:{text}" for id, text in texts.items())
            values = {name: value for name, (_, value) in zip(combination, settings, strict=True)}
            key = frozenset((id, repr(value)) for id, value in settings)
            found.setdefault(key, Variant(label(combination), flag, values))
        return list(found.values())

    def _setting(self, name: str, text: str) -> tuple[int, JsonValue]:
        if (name, text) not in self._settings:
            module = self._context.module
            try:
                constant = addressed_by(module, spec_id_or_name(name))[0]
            except ValueError:
                raise Error(f"{name!r} is neither a name nor a SpecId") from None
            spec_id = decoration_value(constant, Decoration.SpecId)
            if spec_id is None:
                raise Error(f"the constant {name!r} has no SpecId")
            if constant in self._fixed:
                raise Error(f"{name} is both varied and given to --specialize")
            set_defaults(module, self._context, {spec_id: text})
            self._settings[name, text] = spec_id, _value_of(constant, text)
        return self._settings[name, text]


def _value_of(constant: Instruction, text: str) -> JsonValue:
    """As text only if JSON has no number for it."""
    type = constant.type
    if type.op == Op.TypeBool:
        return constant.op == Op.SpecConstantTrue
    bits = literal_bits(type, constant.literals)
    if type.op == Op.TypeInt:
        return bits if is_unsigned(type) else signed(bits, width_of(type))
    if not is_ieee(type) or not math.isfinite(to_float(bits, width_of(type))):
        return text
    try:
        return float(text)  # 0.1, and not its nearest float of 32 bits
    except ValueError:
        return to_float(bits, width_of(type))
