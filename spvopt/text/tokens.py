"""Splitting assembly into tokens, and saying where one of them is."""

from __future__ import annotations

import re
from itertools import islice
from typing import Final

from spvopt.errors import Error

# A comment gives an empty match. A string that is never closed gives a lone quote.
_TOKEN: Final = re.compile(
    r""" ;[^\r\n]* | ( "(?:[^"\\]++|\\.)*+" | [^\s;"=(),]+ | \S ) """, re.VERBOSE | re.DOTALL
)
_LONGEST_QUOTATION: Final = 40


class Source:
    def __init__(self, text: str, name: str) -> None:
        text = text.removeprefix("\ufeff")
        # Strings may span lines and hold any byte, so a CR in one goes only if every line has it.
        if text.count("\r\n") == text.count("\n"):
            text = text.replace("\r\n", "\n")
        self.text = text
        self.name = name

    def tokens(self) -> list[str]:
        return [token for token in _TOKEN.findall(self.text) if token]

    def start(self) -> int:
        """The offset of the first token."""
        return next(
            (match.start() for match in _TOKEN.finditer(self.text) if match[1]), len(self.text)
        )

    def error(self, index: int, problem: str) -> Error:
        """An error at a token. Positions are worked out only now, since few runs need one."""
        tokens = (match for match in _TOKEN.finditer(self.text) if match[1])
        return self.error_at(next(islice(tokens, index, None)).start(), problem)

    def error_at(self, offset: int, problem: str) -> Error:
        line_end = "\n" if "\n" in self.text else "\r"
        line = self.text.count(line_end, 0, offset) + 1
        column = offset - self.text.rfind(line_end, 0, offset)
        return Error(f"{self.name}:{line}:{column}: {problem}")


def quoted(token: str) -> str:
    """A token as a message shows it: short, on one line, and with no control characters."""
    return repr(token if len(token) <= _LONGEST_QUOTATION else token[:_LONGEST_QUOTATION] + "...")


def string_value(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1], flags=re.DOTALL)


def string_token(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
