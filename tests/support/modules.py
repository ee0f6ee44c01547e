"""Modules for tests, and their text."""

import re
from pathlib import Path

import spvopt

TESTS = Path(__file__).parent.parent
ROOT = TESTS.parent
EXAMPLES = ROOT / "examples"
_INCLUDE = re.compile(r"^[ \t]*; Include: *(\S+)[ \t]*$", re.MULTILINE)


def with_includes(text):
    """The text, with tests/passes/NAME.inc in place of each line `; Include: NAME`."""
    return _INCLUDE.sub(
        lambda line: with_includes((TESTS / "passes" / f"{line[1]}.inc").read_text("utf-8")), text
    )


def assembled(text):
    return spvopt.assemble(with_includes(text))


def compact(binary):
    """Assembly without header or indentation, whose numbers do not depend on the ids."""
    return spvopt.disassemble(binary, header=False, indent=False, renumber=True)
