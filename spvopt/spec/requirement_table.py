"""What opcodes and enumerants require, kept as text so that importing it costs nothing."""

from __future__ import annotations

from spvopt.spec.additions import Requirement


class RequirementTable:
    """Rows of `key:capabilities|extensions|first|last`, by key. What needs nothing has none."""

    def __init__(self, rows: str) -> None:
        self._rows = rows
        self._parsed: dict[int, Requirement | None] = {}

    def get(self, key: int) -> Requirement | None:
        if key not in self._parsed:
            self._parsed[key] = self._search(key)
        return self._parsed[key]

    def _search(self, key: int) -> Requirement | None:
        rows = self._rows
        low, high = 1, len(rows)  # each is where a row starts
        while low < high:
            start = rows.rfind("\n", 0, (low + high) // 2) + 1
            colon = rows.find(":", start)
            end = rows.find("\n", colon)
            found = int(rows[start:colon])
            if found == key:
                return _parse(rows[colon + 1 : end])
            low, high = (end + 1, high) if found < key else (low, start)
        return None


def _parse(row: str) -> Requirement:
    capabilities, extensions, first, last = row.split("|")
    numbers = tuple([int(capability) for capability in capabilities.split()])
    return numbers, tuple(extensions.split()), int(first, 16), int(last, 16)
