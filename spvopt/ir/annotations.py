"""Reading and editing names and decorations. Grouped decorations look like any other."""

from __future__ import annotations

from spvopt.ir.core import Annotation, Instruction, fresh_number, resolve
from spvopt.spec.opcodes import Op
from spvopt.spec.strings import pack_string, unpack_string


def order_of(serial: int) -> int:
    """Leaves room after each annotation for the copies that a decoration group makes of it."""
    return serial << 26


def find_decoration(target: Instruction, kind: int, member: int = -1) -> Annotation | None:
    for decoration in target.decorations:
        if decoration.kind == kind and decoration.member == member:
            return decoration
    return None


def decoration_value(target: Instruction, kind: int, member: int = -1) -> int | None:
    """The first literal of a decoration such as Binding or Offset."""
    decoration = find_decoration(target, kind, member)
    return decoration.literals[0] if decoration is not None and decoration.literals else None


def decorate(
    target: Instruction, kind: int, literals: tuple[int, ...] = (), member: int = -1
) -> None:
    """Add a decoration, or change the operands of the one of its kind where it stands."""
    old = find_decoration(target, kind, member)
    if old is None:
        new = Annotation(Op.Decorate, member, kind, literals, [], order_of(fresh_number()))
        target.decorations = [*target.decorations, new]
    elif old.literals != literals:
        new = Annotation(old.op, member, kind, literals, [], old.order)
        target.decorations = [new if each is old else each for each in target.decorations]


def undecorate(target: Instruction, kind: int) -> bool:
    """Remove a kind of decoration from the target and its members. True if there was any."""
    kept = [decoration for decoration in target.decorations if decoration.kind != kind]
    changed = len(kept) != len(target.decorations)
    target.decorations = kept
    return changed


def only(decorations: list[Annotation], kind: int) -> list[Annotation]:
    """The decorations of one kind, such as those that a new value inherits."""
    if not decorations:
        return decorations
    return [decoration for decoration in decorations if decoration.kind == kind]


def for_member(annotation: Annotation, member: int) -> Annotation:
    """The same name or decoration for another member, or with -1 for a whole target."""
    return Annotation(
        annotation.op,
        member,
        annotation.kind,
        annotation.literals,
        annotation.args,
        annotation.order,
    )


def decoration_key(decoration: Annotation) -> tuple[int, ...]:
    """Equal for decorations that say the same."""
    ids = [resolve(arg).serial for arg in decoration.args]
    return (decoration.member, decoration.kind, *decoration.literals, *ids)


def decorations_key(target: Instruction) -> tuple[tuple[int, ...], ...]:
    """Equal for targets that are decorated alike."""
    return tuple(sorted({decoration_key(decoration) for decoration in target.decorations}))


def same_decorations(first: Instruction, second: Instruction) -> bool:
    if first.decorations is second.decorations:
        return True
    return decorations_key(first) == decorations_key(second)


def name_of(target: Instruction, member: int = -1) -> str:
    """Its OpName or OpMemberName, or an empty string."""
    for name in target.names:
        if name.member == member:
            return unpack_string(name.literals)
    return ""


def set_name(target: Instruction, text: str, member: int = -1) -> None:
    name = Annotation(Op.Name, member, -1, pack_string(text), [], order_of(fresh_number()))
    target.names = [*[old for old in target.names if old.member != member], name]


def describe(target: Instruction) -> str:
    """How a message refers to an instruction."""
    name = name_of(target)
    return repr(name) if name else f"%{target.id}" if target.id else "an unnamed value"
