"""What SPIR-V is: opcodes, operand layouts, enumerants and target environments."""

import sys


class _Numbers:
    """Plain attributes, which are the fastest to look up."""


class Numbers:
    """Has an attribute for each line `name number`, for opcodes.py and enums.py.

    The lines are read on first use. Compiled code has the numbers inlined, so most never are.
    """

    def __init__(self, table: str) -> None:
        self._table = table

    def __getattr__(self, name: str) -> object:
        words = self._table.split()
        vars(self).update(zip(map(sys.intern, words[::2]), map(int, words[1::2]), strict=True))
        self.__class__ = _Numbers  # type: ignore[assignment]
        return getattr(self, name)
