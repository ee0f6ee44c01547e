"""An estimate of the registers that a loop needs."""

from __future__ import annotations

from spvopt.analysis.locations import is_variable
from spvopt.ir.core import Instruction
from spvopt.spec.opcodes import Op


def register_pressure(code: list[Instruction]) -> int:
    """The most values that are live at once in this code, which is a loop's, in order.

    A value lives from its definition to its last use. One that comes from outside lives
    throughout, unless it only starts a phi; one that a phi takes round lives to the end.
    """
    born = {inst: at for at, inst in enumerate(code)}
    dies: dict[Instruction, int] = {}
    for at, inst in enumerate(code):
        for arg in inst.args:
            if arg in born:
                dies[arg] = max(dies.get(arg, 0), at if born[arg] < at else len(code))
            elif inst.op != Op.Phi and not is_variable(arg):
                if arg.block is not None or arg.op == Op.FunctionParameter:
                    dies[arg] = len(code)
    changes = [0] * (len(code) + 1)
    for value, end in dies.items():
        changes[born.get(value, 0)] += 1
        changes[end] -= 1
    live = most = 0
    for change in changes:
        live += change
        most = max(most, live)
    return most
