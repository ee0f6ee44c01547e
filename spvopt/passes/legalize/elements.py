"""Finding where code picks one resource out of an array or struct of them, and redirecting it."""

from __future__ import annotations

from spvopt.ir.annotations import decorate
from spvopt.ir.builder import Builder
from spvopt.ir.constants import scalar_value
from spvopt.ir.core import Instruction
from spvopt.ir.splice import Splicer
from spvopt.ir.types import member_type, pointee_of
from spvopt.spec.classes import is_access_chain
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op


class Selection:
    """A pointer into a variable, or a value loaded through one."""

    def __init__(
        self,
        inst: Instruction,
        type: Instruction,
        path: list[Instruction | int],
        load: Instruction | None,
        non_uniform: bool,
    ) -> None:
        self.inst = inst
        self.type = type  # of what `path` leads to
        self.path = path  # from the variable; an extract's indexes are plain numbers
        self.load = load  # where the value was read, if it is no pointer
        self.non_uniform = non_uniform
        self.beyond = 0  # how many more indexes `inst` has, which lead into the element


def known_index(index: Instruction | int) -> int:
    """-1 if it is no constant."""
    return index if isinstance(index, int) else scalar_value(index)


class Elements:
    """All uses of a variable, followed until they leave the types that are to be dissolved."""

    def __init__(
        self,
        variable: Instruction,
        dissolved: set[Instruction],
        users: dict[Instruction, list[Instruction]],
    ) -> None:
        self.picks: list[Selection] = []  # access chains and extracts that reach an element
        self.obstacle: Instruction | None = None  # a use of several elements as a whole
        self._partial = [Selection(variable, pointee_of(variable.type), [], None, False)]
        for outer in self._partial:
            for user in users.get(outer.inst, []):
                indexes: list[Instruction | int] = []
                if is_access_chain(user.op):
                    indexes += user.args[1:]
                elif user.op == Op.CompositeExtract:
                    indexes += user.literals
                elif user.op not in (Op.Load, Op.CopyObject):
                    self.obstacle = user
                    continue
                inner = _descend(outer, user, indexes, dissolved)
                (self._partial if inner.type in dissolved else self.picks).append(inner)

    def remove_partial(self) -> None:
        """Remove what led up to the picks, once all are redirected."""
        for selection in self._partial[1:]:
            selection.inst.remove()


def _descend(
    outer: Selection,
    user: Instruction,
    indexes: list[Instruction | int],
    dissolved: set[Instruction],
) -> Selection:
    type, taken = outer.type, 0
    while taken < len(indexes) and type in dissolved:
        type = member_type(type, known_index(indexes[taken]))
        taken += 1
    load = user if user.op == Op.Load else outer.load
    non_uniform = outer.non_uniform or user.has(Decoration.NonUniform)
    inner = Selection(user, type, outer.path + indexes[:taken], load, non_uniform)
    inner.beyond = len(indexes) - taken
    return inner


def builder_for(pick: Selection, splicer: Splicer) -> Builder:
    """Where to compute the indexes for `redirect`."""
    return splicer.before(pick.load or pick.inst)


def redirect(
    pick: Selection, base: Instruction, indexes: list[Instruction], splicer: Splicer
) -> None:
    """Make a pick find its element at `base[indexes]`."""
    inst = pick.inst
    made = [inst]
    if pick.load is None:
        indexes = indexes + inst.args[len(inst.args) - pick.beyond :]
        if not indexes:
            inst.replace_with(base)
            return
        inst.args = [base, *indexes]
    else:
        builder = builder_for(pick, splicer)
        if indexes:
            base = builder.chain(base, indexes, pick.type)
            made.append(base)
        value = builder.emit(Op.Load, pick.type, [base, *pick.load.args[1:]], pick.load.literals)
        made.append(value)
        if pick.beyond:
            inst.become(Op.CompositeExtract, [value], inst.literals[-pick.beyond :])
        else:
            value.decorations = inst.decorations
            inst.replace_with(value)
    if pick.non_uniform:
        for each in made:
            decorate(each, Decoration.NonUniform)
