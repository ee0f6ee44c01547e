"""Finding what a spirv.core.grammar.json has that the built-in grammar lacks.

It only ever adds, so an older file, or one with nothing but an extension's entries, does no harm.
"""

from __future__ import annotations

import json
import re

from spvopt.hints import Any, Final
from spvopt.spec.additions import OPCODE, Additions, Requirement
from spvopt.spec.core_layouts import ENUMERANTS, MASKS, SIGNATURES
from spvopt.spec.layout import ID_KINDS, LITERAL_KINDS, PAIRS
from spvopt.spec.names import ENUMERANT_NAMES, OPCODE_NAMES
from spvopt.spec.opcodes import STAND_IN_BASE
from spvopt.spec.requirements import ENUMERANT_NEEDS, OPCODE_NEEDS

Json = dict[str, Any]

_NAME: Final = re.compile(r"\w+", re.ASCII)
_VERSION: Final = re.compile(r"([0-9])\.([0-9]{1,2})")
_NEEDS_NOTHING: Final[Requirement] = ((), (), 0x10000, 0)
_CATEGORIES: Final = {"ValueEnum": "enum:", "BitEnum": "mask:"}
_TYPE_NAMES: Final[dict[type, str]] = {list: "a list", str: "a string"}


def additions_in(data: bytes) -> Additions:
    """Raises ValueError, with the reason, for what is no grammar."""
    try:
        grammar = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not JSON: {error}") from None
    if not isinstance(grammar, dict) or grammar.keys().isdisjoint(
        ["instructions", "operand_kinds"]
    ):
        raise ValueError("it has no instructions and no operand_kinds")
    return _Comparison(grammar).run()


def _field(entry: Any, key: str, wanted: type, default: Any = None) -> Any:
    value = entry.get(key, default) if isinstance(entry, dict) else None
    if not isinstance(value, wanted):
        raise ValueError(f"{key} must be {_TYPE_NAMES[wanted]} in {json.dumps(entry)[:80]}")
    return value


def _words(words: list[Any]) -> tuple[str, ...]:
    """Names end up in messages and in assembly."""
    for word in words:
        if not isinstance(word, str) or not _NAME.fullmatch(word):
            raise ValueError(f"{json.dumps(word)[:80]} is not a name")
    return tuple(words)


def _names(entry: Json, key: str) -> tuple[str, ...]:
    return _words([_field(entry, key, str), *_field(entry, "aliases", list, [])])


def _number(entry: Json, key: str, name: str, bits: int) -> int:
    text = str(entry.get(key))
    if not re.fullmatch(r"0|[1-9][0-9]{0,9}|0[xX][0-9a-fA-F]{1,8}", text) or int(text, 0) >> bits:
        raise ValueError(f"the {key} of {name} must be a number of {bits} bits")
    return int(text, 0)


def _version(text: str) -> int:
    match = _VERSION.fullmatch(text)
    return 0 if match is None else int(match[1]) << 16 | int(match[2]) << 8


def _either(known: Requirement, other: Requirement) -> Requirement:
    """What is met by meeting either."""
    capabilities = tuple(dict.fromkeys(known[0] + other[0])) if known[0] and other[0] else ()
    first = min(known[2], other[2]) or max(known[2], other[2])
    return capabilities, tuple(dict.fromkeys(known[1] + other[1])), first, known[3]


class _Comparison:
    def __init__(self, grammar: Json) -> None:
        self.instructions: list[Any] = _field(grammar, "instructions", list, [])
        self.kinds: dict[str, Any] = {
            _names(kind, "kind")[0]: kind for kind in _field(grammar, "operand_kinds", list, [])
        }
        self.found = Additions("")
        self.capabilities = {
            name: value for value, names in ENUMERANT_NAMES["Capability"].items() for name in names
        }
        for entry in _field(self.kinds.get("Capability", {}), "enumerants", list, []):
            for name in _names(entry, "enumerant"):
                self.capabilities[name] = _number(entry, "value", name, 32)

    def run(self) -> Additions:
        instructions = [entry for entry in self.instructions if self._instruction(entry)]
        kinds: list[Json] = []
        for name, kind in self.kinds.items():
            entries = [e for e in _field(kind, "enumerants", list, []) if self._enumerant(name, e)]
            if entries or name not in ENUMERANTS:
                kinds.append(
                    {"kind": name, "category": kind.get("category"), "enumerants": entries}
                )
        self.found.text = json.dumps({"instructions": instructions, "operand_kinds": kinds})
        return self.found

    def _instruction(self, entry: Any) -> bool:
        """Whether it adds anything."""
        names = _names(entry, "opname")
        if not all(re.match("Op[A-Z]", name) for name in names):
            raise ValueError(f"{names[0]} is no instruction of the core; is this an extended set?")
        number = _number(entry, "opcode", names[0], 16)
        signature = self._signature(_field(entry, "operands", list, []))
        if signature is None:
            return False
        if number >= STAND_IN_BASE or number not in SIGNATURES:
            return self._add(OPCODE, number, names, signature, self._needs(entry))
        # A known instruction can gain optional operands at its end, and nothing else.
        old, new = SIGNATURES[number].split(), signature.split()
        gained = new[len(old) :] if new[: len(old)] == old else []
        longer = bool(gained) and all(operand[-1] in "?*" for operand in gained)
        return self._add(
            OPCODE,
            number,
            tuple([name for name in names if name not in OPCODE_NAMES[number]]),
            signature if longer else None,
            self._wider_needs(entry, OPCODE_NEEDS.get(number)),
        )

    def _enumerant(self, kind: str, entry: Any) -> bool:
        names = _names(entry, "enumerant")
        value = _number(entry, "value", names[0], 32)
        if value not in ENUMERANTS.get(kind, {}):
            operands = self._signature(_field(entry, "parameters", list, []))
            return operands is not None and self._add(
                kind, value, names, operands, self._needs(entry)
            )
        new_names = tuple([name for name in names if name not in ENUMERANT_NAMES[kind][value]])
        known = ENUMERANT_NEEDS[kind].get(value)
        needs = self._wider_needs(entry, known, implies=kind == "Capability")
        return self._add(kind, value, new_names, None, needs)

    def _add(
        self,
        kind: str,
        number: int,
        names: tuple[str, ...],
        operands: str | None,
        needs: Requirement | None,
    ) -> bool:
        if names:
            self.found.names.setdefault(kind, {}).setdefault(number, names)
        if operands is not None:
            self.found.operands.setdefault(kind, {})[number] = operands
        if needs is not None:
            self.found.needs.setdefault(kind, {})[number] = needs
        return bool(names) or operands is not None or needs is not None

    def _signature(self, operands: list[Any]) -> str | None:
        """None if an operand is a new kind of literal, whose size the grammar does not tell."""
        words: list[str] = []
        for operand in operands:
            kind = _field(operand, "kind", str)
            quantifier = _field(operand, "quantifier", str, "")
            if quantifier not in ("", "?", "*"):
                raise ValueError(f"{quantifier!r} is not a quantifier")
            if not any(
                kind in known for known in (ID_KINDS, LITERAL_KINDS, PAIRS, ENUMERANTS, MASKS)
            ):
                if kind not in self.kinds:
                    raise ValueError(f"the operand kind {kind!r} is not defined")
                category = _field(self.kinds[kind], "category", str)
                if category != "Id" and category not in _CATEGORIES:
                    return None
                kind = "IdRef" if category == "Id" else _CATEGORIES[category] + kind
            words.append(kind + quantifier)
        return " ".join(words)

    def _needs(self, entry: Json) -> Requirement:
        names = _words(_field(entry, "capabilities", list, []))
        for name in names:
            if name not in self.capabilities:
                raise ValueError(f"the capability {name} is not defined")
        extensions = _words(_field(entry, "extensions", list, []))
        return (
            tuple([self.capabilities[name] for name in names]),
            extensions,
            _version(_field(entry, "version", str, "None" if extensions else "1.0")),
            _version(_field(entry, "lastVersion", str, "None")),
        )

    def _wider_needs(
        self, entry: Json, known: Requirement | None, implies: bool = False
    ) -> Requirement | None:
        """The needs of something known, if there are new ways to meet them."""
        known, other = known or _NEEDS_NOTHING, self._needs(entry)
        needs = _either(known, other)
        if implies:
            needs = (known[0], needs[1], needs[2], needs[3])
        return None if needs == known else needs
