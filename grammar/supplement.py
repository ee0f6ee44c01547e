"""Merges supplement.txt, whose first lines describe it, into Khronos's grammar."""

import re
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FILE = Path(__file__).with_name("supplement.txt")
SHORT_KINDS = {
    "type": "IdResultType",
    "result": "IdResult",
    "id": "IdRef",
    "number": "LiteralInteger",
}


def merge(core: Json, sets: dict[str, Json]) -> list[str]:
    """Returns the lines that add nothing, because the grammar has caught up with them."""
    lines = [line for line in FILE.read_text("utf-8").splitlines() if line and line[0] != "#"]
    needless = []
    for line in lines:
        head, *parts = re.split(r"\s+(\w+):", line)
        kind, number, name = head.split()
        fields = {key: words.split() for key, words in zip(parts[::2], parts[1::2], strict=True)}
        if kind == "Op":
            entries = core["instructions"]
        elif kind.startswith('"'):
            entries = sets.setdefault(kind.strip('"'), {"instructions": []})["instructions"]
        else:
            entries = enumerants_of(core, kind)
        if not amend(entries, int(number, 0), name, fields, kind == "Op" or kind[0] == '"'):
            needless.append(head)
    return needless


def enumerants_of(core: Json, kind: str) -> list[Json]:
    kinds: dict[str, list[Json]] = {k["kind"]: k.get("enumerants") for k in core["operand_kinds"]}
    return kinds[kind]


def amend(
    entries: list[Json], number: int, name: str, fields: dict[str, list[str]], is_instruction: bool
) -> bool:
    """Whether that changed anything."""
    number_key, name_key, operands_key = (
        ("opcode", "opname", "operands") if is_instruction else ("value", "enumerant", "parameters")
    )

    def number_of(entry: Json) -> int:
        return int(str(entry[number_key]), 0)

    entry = next((entry for entry in entries if number_of(entry) == number), None)
    if entry is None:
        # What a capability or an extension brings is in no version of the core.
        in_core = "needs" not in fields and "from" not in fields
        entry = {number_key: number, "version": "1.0" if in_core else "None"}
        entries.append(entry)
        entries.sort(key=number_of)
    for each in entry.get(operands_key, ()):
        each.pop("name", None)
    before = dict(entry)
    if entry.setdefault(name_key, name) != name:
        entry |= {name_key: name, "aliases": [entry[name_key], *entry.get("aliases", ())]}
    for field, words in fields.items():
        if field == "takes":
            entry[operands_key] = [operand(word) for word in words]
        elif field == "class":
            (entry["class"],) = words
        else:
            entry[{"needs": "capabilities", "from": "extensions"}[field]] = words
    return entry != before


def operand(word: str) -> Json:
    kind = word.rstrip("?*")
    return {"kind": SHORT_KINDS.get(kind, kind)} | (
        {"quantifier": word[-1]} if kind != word else {}
    )
