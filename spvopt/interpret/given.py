"""Inputs that the user gives, as NAME=VALUE."""

from __future__ import annotations

import difflib
import itertools
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from spvopt.analysis.locations import data_type_of, is_variable
from spvopt.errors import Error, UsageError
from spvopt.interpret.constants import Constants
from spvopt.interpret.inputs import SPECIALIZATION, Inputs
from spvopt.interpret.layouts import BOOL, UNSIZED, Layout, Record, Row, Scalar, scalar_layout
from spvopt.interpret.program import Program
from spvopt.interpret.state import PUSH_CONSTANTS, Execution, binding_of, buffer_layout
from spvopt.ir.annotations import decoration_value, name_of
from spvopt.ir.core import Instruction
from spvopt.spec.enums import BuiltIn, Decoration, StorageClass

_BUFFERS: Final = (StorageClass.PushConstant, StorageClass.Uniform, StorageClass.StorageBuffer)
_NAME: Final = re.compile(r"([^.\[\]]+)((?:\.[^.\[\]]+|\[\d+\])*)")
_STEP: Final = re.compile(r"[^.\[\]]+")
_MOST_SHOWN: Final = 64
_SUBGROUP_SIZE: Final = "SubgroupSize"
_SUBGROUP_SIZES: Final = ("4", "8", "16", "32", "64")


@dataclass
class Given:
    """By ids and addresses, so that it serves any module with the same interface."""

    values: dict[Hashable, dict[Hashable, int]] = field(default_factory=dict)
    sizes: dict[Hashable, int] = field(default_factory=dict)
    built_ins: dict[int, Sequence[int]] = field(default_factory=dict)

    def apply(self, inputs: Inputs) -> None:
        inputs.given = self.values
        inputs.sizes.update(self.sizes)
        inputs.built_ins = self.built_ins
        if self.values.keys() - {SPECIALIZATION, PUSH_CONSTANTS}:
            inputs.may_alias = False


def parse_given(program: Program, assignments: Sequence[str]) -> Given:
    """Raises UsageError for a name that the module lacks, or a value that does not fit."""
    given, constants = Given(), _spec_constants(program)
    parts = [(text, *(part.strip() for part in text.partition("="))) for text in assignments]
    # Specialization constants first: they may set the lengths of arrays.
    for text, name, equals, value in sorted(parts, key=lambda each: each[1] not in constants):
        try:
            if not (name and equals and value):
                raise ValueError("expected name=value")
            if name in constants:
                bits = _bits(value, scalar_layout(constants[name].type))
                spec_id = decoration_value(constants[name], Decoration.SpecId)
                given.values.setdefault(SPECIALIZATION, {})[spec_id] = bits
            elif name == _SUBGROUP_SIZE:
                if value not in _SUBGROUP_SIZES:
                    raise ValueError(f"expected one of {', '.join(_SUBGROUP_SIZES)}")
                given.built_ins[BuiltIn.SubgroupSize] = (int(value),)
            else:
                _fill(given, *_place(program, given, name), value)
        except (ValueError, Error) as error:
            raise UsageError(f"the input {text!r}: {error}") from None
    return given


def _spec_constants(program: Program) -> dict[str, Instruction]:
    found = {}
    for inst in program.module.globals:
        if (spec_id := decoration_value(inst, Decoration.SpecId)) is not None:
            found.update(dict.fromkeys(filter(None, (str(spec_id), name_of(inst))), inst))
    return found


def _place(program: Program, given: Given, name: str) -> tuple[Hashable, int, Layout]:
    """The region, address and layout that a name such as `lights[2].color` stands for."""
    inputs = Inputs(0)
    inputs.spec_constants, inputs.given = {}, given.values
    layouts = Constants(program, inputs).layouts
    blocks: dict[str, list[tuple[Hashable, int, Layout]]] = {}
    members: dict[str, list[tuple[Hashable, int, Layout]]] = {}
    for variable in program.module.globals:
        if is_variable(variable) and variable.literals[0] in _BUFFERS:
            is_pushed = variable.literals[0] == StorageClass.PushConstant
            key = PUSH_CONSTANTS if is_pushed else binding_of(variable)[0]
            layout = buffer_layout(data_type_of(variable), layouts)
            slot = ":".join(map(str, key)) if isinstance(key, tuple) else "push"
            for each in filter(None, (slot, name_of(variable), name_of(layout.type))):
                blocks.setdefault(each, [(key, 0, layout)])
            for index, (offset, member) in enumerate(
                layout.parts() if isinstance(layout, Record) else ()
            ):
                members.setdefault(name_of(layout.type, index), []).append((key, offset, member))
    match = _NAME.fullmatch(name)
    known = members | blocks
    if match is None or match[1] not in known:
        names = [*filter(None, known), *_spec_constants(program), _SUBGROUP_SIZE]
        close = difflib.get_close_matches(match[1] if match else name, names, 1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise ValueError(f"no specialization constant, push constant or buffer has this name{hint}")
    if len({place[:2] for place in known[match[1]]}) > 1:
        raise ValueError("several blocks have such a member: name the block too")
    key, address, layout = known[match[1]][0]
    for step in _STEP.findall(match[2]):
        offset, layout = _member(layout, step)
        address += offset
    return key, address, layout


def _member(layout: Layout, step: str) -> tuple[int, Layout]:
    if isinstance(layout, Record):
        for index, member in enumerate(layout.members):
            if step in (str(index), name_of(layout.type, index)):
                return member
    elif isinstance(layout, Row) and step.isdecimal():
        if layout.count == UNSIZED or int(step) < layout.count:
            return int(step) * layout.stride, layout.element
    raise ValueError(f"there is no member or element {step!r}")


def _fill(given: Given, key: Hashable, address: int, layout: Layout, value: str) -> None:
    known = given.values.setdefault(key, {})
    if value.startswith("@"):
        try:
            contents = Path(value[1:]).read_bytes()
        except OSError as error:
            raise ValueError(error.strerror) from None
        if layout.last == float("inf"):  # it ends in a runtime array
            given.sizes[key] = address + len(contents)
        elif len(contents) > max(-(-layout.size // 16) * 16 if not address else 0, layout.size):
            raise ValueError(
                f"the file has {len(contents)} bytes, and there is room for {layout.size}"
            )
        known.update(enumerate(contents, address))
        return
    words = [word.strip() for word in value.split(",")]
    places = list(itertools.islice(_scalars(layout, address), len(words)))
    if len(places) < len(words):
        raise ValueError(f"{len(words)} values are too many for {len(places)}")
    for word, (at, scalar) in zip(words, places, strict=True):
        known.update(enumerate(_bits(word, scalar).to_bytes(scalar.size, "little"), at))


def _scalars(layout: Layout, address: int) -> Iterator[tuple[int, Scalar]]:
    """Without end, in a runtime array."""
    if isinstance(layout, Scalar):
        yield address, layout
    elif isinstance(layout, Row) and layout.count == UNSIZED:
        for index in itertools.count() if layout.element.size else ():
            yield from _scalars(layout.element, address + index * layout.stride)
    else:
        for offset, part in layout.parts():
            yield from _scalars(part, address + offset)


def _bits(word: str, scalar: Scalar) -> int:
    truths = {"false": 0, "true": 1}
    try:
        if scalar.format is not None:
            return scalar.format.encode(float(word))
        number = truths[word] if word in truths else int(word, 16 if "x" in word.lower() else 10)
    except ValueError:
        raise ValueError(f"{word!r} is no {scalar.kind}") from None
    fits = (
        number in (0, 1)
        if scalar.kind == BOOL
        else -(1 << scalar.width - 1) <= number < 1 << scalar.width
    )
    if not fits:
        raise ValueError(f"{word} does not fit a {scalar.width}-bit {scalar.kind}")
    return number & ((1 << scalar.width) - 1)


def as_assignments(run: Execution) -> list[str]:
    """The specialization constants and the push constants that a run had, as they can be given."""
    named: dict[Hashable, str] = {}
    for name, inst in _spec_constants(run.program).items():
        spec_id = decoration_value(inst, Decoration.SpecId)
        if spec_id in run.inputs.known(SPECIALIZATION) and (
            name_of(inst) == name or spec_id not in named
        ):
            named[spec_id] = f"{name}={_shown(scalar_layout(inst.type), run.constants[inst])}"
    found = list(named.values())
    pushed, known = run.visible.get(PUSH_CONSTANTS), run.inputs.known(PUSH_CONSTANTS)
    for name, _, layout in pushed.views[:1] if pushed else ():
        for address, scalar in itertools.islice(_scalars(layout, 0), _MOST_SHOWN):
            if pushed and address in known:
                value = _shown(scalar, pushed.get(address, scalar))
                found.append(f"{name or 'push'}{layout.path_to(address)}={value}")
    return found


def _shown(scalar: Scalar, bits: int) -> str:
    return scalar.show(bits).partition(" ")[0]
