"""Wording a violation."""

from __future__ import annotations

import re

from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Instruction, Location
from spvopt.ir.debug import debug_kind
from spvopt.ir.stream import Stream
from spvopt.spec.opcodes import Debug, Op
from spvopt.spec.strings import unpack_string
from spvopt.text.printer import Printer
from spvopt.validation.facts import Violation

_LONGEST_LINE: Final = 400
_VUID: Final = re.compile(r" @([\w-]+-[0-9]{5})")


def message(stream: Stream, violation: Violation, for_vulkan: bool) -> str:
    """The rule; then the instruction; then its function and source line."""
    inst = violation.inst
    printer = Printer(stream)
    rule = _cited(violation.rule, for_vulkan)
    if violation.subject is not NOTHING:
        rule = rule.replace("{}", printer.name(violation.subject))
    lines = [f"invalid module: {rule}"]
    if inst is not NOTHING:
        line = printer.line(inst)
        lines.append(line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + " ...")
        function = _function_around(stream, inst)
        places = [] if function is None else [f"in function {printer.name(function)}"]
        source = "" if inst.location is None else _source_line(inst.location)
        if source:
            places.append(f"at {source}")
        if places:
            lines.append(", ".join(places))
    return "\n  ".join([_printable(line) for line in lines])


def _cited(rule: str, for_vulkan: bool) -> str:
    tag = _VUID.search(rule)
    if tag is None:
        return rule
    page = "StandaloneSpirv-" if tag[1].count("-") == 1 else ""
    return rule.replace(tag[0], "") + (f" [VUID-{page}{tag[1]}]" if for_vulkan else "")


def _printable(text: str) -> str:
    """A module's strings must not steer the terminal."""
    return "".join([c if c.isprintable() else ascii(c)[1:-1] for c in text])


def _function_around(stream: Stream, wanted: Instruction) -> Instruction | None:
    function: Instruction | None = None
    for inst in stream.instructions:
        if inst is wanted:
            break
        if inst.op == Op.Function:
            function = inst
        elif inst.op == Op.FunctionEnd:
            function = None
    return function


def _source_line(location: Location) -> str:
    """The markers may be invalid themselves."""
    if location.line is not None:
        return _place(location.line.args[0], location.line.literals[0])
    if location.debug_line is not None:
        source, start = location.debug_line.args[1:3]
        if debug_kind(source) == Debug.Source and len(source.args) > 1 and start.op == Op.Constant:
            return _place(source.args[1], start.literals[0])
    return ""


def _place(file: Instruction, line: int) -> str:
    name = unpack_string(file.literals) if file.op == Op.String else ""
    return f"{name}:{line}" if name else f"line {line}"
