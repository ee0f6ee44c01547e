"""A binary as assembly."""

from __future__ import annotations

import re
from typing import Final

from spvopt.ir.core import Instruction
from spvopt.ir.stream import Stream
from spvopt.spec.classes import is_annotation, is_type
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.environments import version_text
from spvopt.spec.opcodes import Op
from spvopt.text.naming import Numbers
from spvopt.text.nesting import arranged
from spvopt.text.printer import COMMENT_COLOUR, Printer
from spvopt.text.tolerant import TolerantReading

__all__ = ["Printer", "disassemble"]

_OPCODE_COLUMN: Final = 15
_COMMENT_COLUMN: Final = 52
_COLOUR_CODE: Final = re.compile(r"\x1b\[[0-9]+m")
# The common tools, by the number that Khronos has registered for each.
_GENERATORS: Final = {
    0: "Khronos",
    6: "Khronos LLVM/SPIR-V Translator",
    7: "Khronos SPIR-V Tools Assembler",
    8: "Khronos Glslang Reference Front End",
    13: "Google Shaderc over Glslang",
    14: "Google spiregg",
    15: "Google rspirv",
    17: "Khronos SPIR-V Tools Linker",
    18: "Wine VKD3D Shader Compiler",
    21: "Google Clspv",
    22: "LLVM MLIR SPIR-V Serializer",
    23: "Google Tint Compiler",
    24: "Google ANGLE Shader Compiler",
    27: "Embark Studios Rust GPU Compiler Backend",
    28: "gfx-rs community Naga",
    40: "Khronos Slang Compiler",
    41: "Zig Software Foundation Zig Compiler",
    43: "LLVM LLVM SPIR-V Backend",
}


def disassemble(
    data: bytes,
    *,
    raw_ids: bool = False,
    header: bool = True,
    indent: bool = True,
    colour: bool = False,
    offsets: bool = False,
    comments: bool = False,
    nested_indent: bool = False,
    reorder_blocks: bool = False,
    unknown_opcodes: bool = False,
    renumber: bool = False,
) -> str:
    """The assembly of a binary, valid or not. The options are those of `spvopt dis`.

    Bytes of strings that are not UTF-8 come out as lone surrogates (`surrogateescape`).
    """
    reading = TolerantReading(bytes(memoryview(data)), unknown_opcodes)
    stream = reading.stream
    numbers = Numbers(1, renumber=True) if renumber else None
    printer = Printer(stream, raw_ids=raw_ids, colour=colour, numbers=numbers)
    levels = dict.fromkeys(stream.instructions, 0)
    if nested_indent or reorder_blocks:
        levels = arranged(stream.instructions, reorder_blocks)
    headings = _headings(stream, printer) if comments else {}
    remarks = _remarks(stream, printer) if comments else {}
    margin = _OPCODE_COLUMN if indent else 0

    lines = [printer.paint(line, COMMENT_COLOUR) for line in _header(stream)] if header else []
    for inst, level in levels.items():
        if inst in headings:
            lines += ["", " " * margin + printer.paint(f"; {headings[inst]}", COMMENT_COLOUR)]
        line = printer.assignment(inst)
        line = " " * (margin - _width(line)) + line
        if nested_indent:
            line += "  " * level
            if inst.op == Op.Label:
                lines.append("")
        unknown = reading.unknown.get(inst)
        line += _unknown_instruction(unknown) if unknown else printer.operation(inst)
        notes = [f"0x{reading.offsets[inst]:08x}"] if offsets else []
        notes += remarks.get(inst, ())
        if notes:
            line += " " * max(1, _COMMENT_COLUMN - _width(line))
            line += printer.paint("; " + ", ".join(notes), COMMENT_COLOUR)
        lines.append(line)
    return "".join(f"{line}\n" for line in lines)


def _width(text: str) -> int:
    return len(_COLOUR_CODE.sub("", text) if "\x1b" in text else text)


def _header(stream: Stream) -> list[str]:
    tool, tool_version = divmod(stream.generator, 1 << 16)
    return [
        "; SPIR-V",
        f"; Version: {version_text(stream.version)}",
        f"; Generator: {_GENERATORS.get(tool, f'Unknown({tool})')}; {tool_version}",
        f"; Bound: {stream.bound}",
        f"; Schema: {stream.schema}",
    ]


def _unknown_instruction(words: tuple[int, ...]) -> str:
    return " ".join([f"OpUnknown({words[0] & 0xFFFF}, {len(words)})", *map(str, words[1:])])


def _headings(stream: Stream, printer: Printer) -> dict[Instruction, str]:
    """The title of each section and function, by its first instruction."""
    first: dict[str, Instruction] = {}
    for inst in stream.instructions:
        if inst.op == Op.Function:
            first[f"Function {printer.name(inst)[1:]}"] = inst
        elif inst.op in CLASSES["Debug"] and inst.op not in (Op.Line, Op.NoLine):
            first.setdefault("Debug Information", inst)
        elif is_annotation(inst.op):
            first.setdefault("Annotations", inst)
        elif is_type(inst.op):
            first.setdefault("Types, variables and constants", inst)
    return {inst: title for title, inst in first.items()}


def _remarks(stream: Stream, printer: Printer) -> dict[Instruction, list[str]]:
    """Beside a name, the id that it hides; beside a definition, its decorations."""
    remarks: dict[Instruction, list[str]] = {}
    for inst in stream.instructions:
        if inst.op == Op.Name:
            remarks[inst] = [f"id %{inst.args[0].id}"]
        elif inst.op in (Op.Decorate, Op.DecorateId, Op.DecorateString):
            decoration = _COLOUR_CODE.sub("", " ".join(printer.operands(inst)[1:]))
            # A line end in a string would end the comment.
            remarks.setdefault(inst.args[0], []).append(" ".join(decoration.splitlines()))
    return remarks
