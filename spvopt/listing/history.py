"""The states of a module through a run, and the page that shows them."""

from __future__ import annotations

import base64
import hashlib
import html
import json
from importlib.resources import files
from string import Template

from spvopt.ir.core import Instruction
from spvopt.ir.debug import debug_kind
from spvopt.ir.flatten import flatten
from spvopt.ir.module import Module
from spvopt.listing.diff import Hunk, hunks
from spvopt.listing.lister import list_module
from spvopt.listing.names import KEYWORDS, Names
from spvopt.listing.syntax import printable
from spvopt.spec.opcodes import Debug, Op
from spvopt.text.naming import Numbers
from spvopt.text.printer import Printer

# These are made anew, with new ids, whenever a module is laid out. Nothing uses the ids.
_MARKERS = (Debug.Line, Debug.NoLine, Debug.Scope, Debug.NoScope, Debug.Declare, Debug.Value)
# The first operand of each that holds source text. The set is operand 0.
_TEXT_OPERANDS = {Debug.Source: 2, Debug.SourceContinued: 1, Debug.MacroDef: 1}


class History:
    """Each state is kept as its difference from the one before, so the page stays small."""

    def __init__(self, module: Module, size: int) -> None:
        self._numbers = Numbers(module.bound)
        self._names = Names(self._numbers)
        self._globals: set[str] = set()
        self._lines: dict[str, list[str]] = {"listing": [], "assembly": []}
        self._instructions = self._bytes = 0
        self._source_texts: set[tuple[int, ...]] = set()  # the literals of such strings
        self._without_source: dict[str, str] = {}  # for each line of assembly that has some
        self._changes: list[dict[str, list[Hunk]] | None] = []
        self._steps: list[dict[str, object]] = []
        self.add_change("input", 0, module, size)

    def add_change(self, name: str, milliseconds: float, module: Module, size: int) -> None:
        """A step that left the module like this, and `size` bytes long."""
        listing = list_module(module, self._names)
        self._globals |= self._names.globals
        stream = flatten(module)
        printer = Printer(stream, numbers=self._numbers)
        lines = {
            "listing": listing,
            "assembly": [_assembly(inst, printer) for inst in stream.instructions],
        }
        self._find_source(stream.instructions, lines["assembly"])
        changes = {view: hunks(self._lines[view], lines[view]) for view in lines}
        self._lines, self._instructions, self._bytes = lines, len(stream.instructions), size
        self.add_step(name, milliseconds, changes)

    def add_step(
        self, name: str, milliseconds: float, changes: dict[str, list[Hunk]] | None = None
    ) -> None:
        self._changes.append(changes)
        self._steps.append(
            {
                "name": name,
                "milliseconds": round(milliseconds, 3),
                "instructions": self._instructions,
                "bytes": self._bytes,
            }
        )

    def _find_source(self, instructions: list[Instruction], lines: list[str]) -> None:
        for inst in instructions:
            if (start := _TEXT_OPERANDS.get(debug_kind(inst))) is not None:
                self._source_texts.update(
                    a.literals for a in inst.args[start:] if a.op == Op.String
                )
        for inst, line in zip(instructions, lines, strict=True):
            is_text = inst.op == Op.String and inst.literals in self._source_texts
            if (is_text or inst.op in (Op.Source, Op.SourceContinued)) and '"' in line:
                self._without_source[line] = line.partition('"')[0] + '"(source text left out)"'

    def _hidden(self, changes: dict[str, list[Hunk]]) -> dict[str, list[Hunk]]:
        assembly = [
            hunk._replace(added=[self._without_source.get(line, line) for line in hunk.added])
            for hunk in changes["assembly"]
        ]
        return {**changes, "assembly": assembly}

    def page(self, file: str, with_source: bool) -> str:
        """One file. Its policy lets only its own script and style run, and nothing load."""
        template, style, script = (
            files(__package__).joinpath(f"page.{kind}").read_text("utf-8")
            for kind in ("html", "css", "js")
        )
        steps = [
            {**step, "changes": self._hidden(changes) if changes and not with_source else changes}
            for step, changes in zip(self._steps, self._changes, strict=True)
        ]
        data = {"steps": steps, "globals": sorted(self._globals), "keywords": KEYWORDS}
        return Template(template).substitute(
            # With no `<`, no string of the module can end the element that holds it.
            data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
            title=html.escape(f"{printable(file)}: spvopt report" if file else "spvopt report"),
            style=style,
            style_hash=_digest(style),
            script=script,
            script_hash=_digest(script),
        )


def _assembly(inst: Instruction, printer: Printer) -> str:
    line = printer.operation(inst) if debug_kind(inst) in _MARKERS else printer.line(inst)
    return printable(line)


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
