"""The difference between the listings of two modules, whatever their ids.

Names that depend on ids or on order are blanked, and the lines compared without them. Lines that
then agree say which name of one module is which of the other, so one new value renames no other.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Final

from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.listing.diff import Hunk, hunks
from spvopt.listing.lister import list_module
from spvopt.listing.names import KEYWORDS, Names, prefix_of
from spvopt.spec.opcodes import Op
from spvopt.text.naming import Numbers

# A placeholder is a stem, a letter that no source uses, and two more that tell it from others. Its
# length is fixed because that decides where lines break. Strings are skipped.
_MARK: Final = "\u01c2"
_FIRST_DIGIT: Final = 0x4E00
_DIGITS: Final = 20_000
_TOKEN: Final = re.compile(rf'"(?:[^"\\]|\\.)*"|(?<!\w)(?P<stem>\w*){_MARK}\w\w(?!\w)')


class _Placeholders(Names):
    def __init__(self) -> None:
        super().__init__(Numbers(1))
        self._count = 0

    def _wanted(self, inst: Instruction) -> str:
        name = self._source_name(inst)
        if name and inst.block is None and inst.op not in (Op.FunctionParameter, Op.Label):
            return name
        self._count += 1
        digits = "".join(chr(_FIRST_DIGIT + digit) for digit in divmod(self._count, _DIGITS))
        return f"{name or prefix_of(inst) + '_'}{_MARK}{digits}"


def unified_diff(old: Module, new: Module, names: tuple[str, str], context: int) -> list[str]:
    """As `diff -u` prints it; empty if the listings are the same."""
    first, second = _renamed(list_module(old, _Placeholders()), list_module(new, _Placeholders()))
    lines = [line for run in _runs(hunks(first, second), context) for line in _format(first, *run)]
    return [f"--- {names[0]}", f"+++ {names[1]}", *lines] if lines else []


def _renamed(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    twins: dict[str, str] = {}  # for a placeholder of the new listing, that of the old
    paired: set[str] = set()
    for old_line, new_line in _likely_pairs(old, new):
        for one, other in zip(_placeholders(old_line), _placeholders(new_line), strict=False):
            if one[0] not in paired and other[0] not in twins and one["stem"] == other["stem"]:
                twins[other[0]] = one[0]
                paired.add(one[0])
    taken = {*KEYWORDS, *(w for line in old + new for w in re.findall(r"(?<![.\w])\w+", line))}
    given: dict[tuple[bool, str], str] = {}
    counts = Counter[str]()

    def name(match: re.Match[str], is_new: bool) -> str:
        stem = match["stem"]
        if stem is None:
            return match[0]
        key = (False, twins[match[0]]) if is_new and match[0] in twins else (is_new, match[0])
        if key not in given:
            text = stem
            while text in taken or text.endswith("_"):
                counts[stem] += 1
                text = f"{stem.removesuffix('_')}_{counts[stem]}"
            given[key] = text
            taken.add(text)
        return given[key]

    return (
        [_TOKEN.sub(lambda match: name(match, False), line) for line in old],
        [_TOKEN.sub(lambda match: name(match, True), line) for line in new],
    )


def _placeholders(line: str) -> list[re.Match[str]]:
    return [match for match in _TOKEN.finditer(line) if match["stem"] is not None]


def _likely_pairs(old: list[str], new: list[str]) -> list[tuple[str, str]]:
    """First the lines that agree but for placeholders, then those that take each other's place."""
    blank = [
        [_TOKEN.sub(lambda match: match["stem"] or match[0], line) for line in lines]
        for lines in (old, new)
    ]
    same: list[tuple[str, str]] = []
    replaced: list[tuple[str, str]] = []
    at = shift = 0
    for start, removed, added in [*hunks(*blank), Hunk(len(old), 0, [])]:
        same += zip(old[at:start], new[at + shift : start + shift], strict=True)
        at, other = start + removed, start + shift
        replaced += zip(old[start:at], new[other : other + len(added)], strict=False)
        shift += len(added) - removed
    return same + replaced


def _runs(changes: list[Hunk], context: int) -> Iterator[tuple[list[Hunk], int, int]]:
    """Changes that share their context, with the lines added before them less those removed."""
    run: list[Hunk] = []
    shift = 0
    for change in changes:
        if run and change.start - run[-1].start - run[-1].removed > 2 * context:
            yield run, shift, context
            shift += sum(len(each.added) - each.removed for each in run)
            run = []
        run.append(change)
    if run:
        yield run, shift, context


def _format(old: list[str], run: list[Hunk], shift: int, context: int) -> list[str]:
    start = at = max(run[0].start - context, 0)
    end = min(run[-1].start + run[-1].removed + context, len(old))
    lines: list[str] = []
    for change in [*run, Hunk(end, 0, [])]:
        lines += [f" {line}" for line in old[at : change.start]]
        at = change.start + change.removed
        lines += [f"-{line}" for line in old[change.start : at]]
        lines += [f"+{line}" for line in change.added]
    length = end - start + sum(len(each.added) - each.removed for each in run)
    return [f"@@ -{_span(start, end - start)} +{_span(start + shift, length)} @@", *lines]


def _span(start: int, length: int) -> str:
    return f"{start + (length > 0)},{length}"
