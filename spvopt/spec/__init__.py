import sys
from types import SimpleNamespace


def namespace(table: str) -> SimpleNamespace:
    """An object with an attribute for each line `name number`, for opcodes.py and enums.py."""
    words = table.split()
    members = SimpleNamespace()
    vars(members).update(zip(map(sys.intern, words[::2]), map(int, words[1::2]), strict=True))
    return members
