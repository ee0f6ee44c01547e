"""How a function uses its local variables."""

from __future__ import annotations

from spvopt.ir.core import Function, Instruction, claim_scratch
from spvopt.ir.debug import debug_kind
from spvopt.ir.module import Module
from spvopt.ir.types import is_numeric, is_pointer, pointee_of
from spvopt.spec.classes import is_access_chain
from spvopt.spec.enums import Decoration, MemoryAccess
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import MOVES_VALUES, NUMERIC, has


class Local:
    def __init__(self, variable: Instruction) -> None:
        self.variable = variable
        self.type = pointee_of(variable.type)
        # Each in the order of the blocks.
        self.accesses: list[Instruction] = []  # loads and stores, direct or through `chains`
        self.chains: list[Instruction] = []  # access chains and copies of the pointer
        # Whether anything else sees its address, or an access must happen as written.
        is_typed = variable.op in (Op.Variable, Op.FunctionParameter)
        self.escapes = not is_typed or variable.has(Decoration.Volatile)

    def stores(self) -> list[Instruction]:
        return [access for access in self.accesses if access.op == Op.Store]


def only_value(uses: list[Local]) -> Instruction | None:
    """The value that is all that one variable is ever given."""
    variable, stores = uses[0].variable, [store for local in uses for store in local.stores()]
    if any(local.escapes for local in uses) or not (stores or variable.args):
        return None
    value = variable.args[0] if variable.args else stores[0].args[1]
    same = all(store.args[0] is variable and store.args[1] is value for store in stores)
    return value if same else None


def scan_locals(function: Function) -> list[Local]:
    return scan_variables(function, function.variables)


def scan_variables(function: Function, variables: list[Instruction]) -> list[Local]:
    """How one function uses these variables, which need not be its own."""
    found = [Local(variable) for variable in variables]
    if not found:
        return found
    derived = claim_scratch()
    for slot, variable in enumerate(variables):
        variable.mark = derived
        variable.slot = slot
    others = function.variables.copy()
    for block in function.blocks:
        for phi in block.phis:
            if not _takes_no_pointer(phi):
                others.append(phi)
        if block.terminator.op not in (Op.Branch, Op.BranchConditional, Op.Switch):
            others.append(block.terminator)
        for inst in block.body:
            if _takes_no_pointer(inst):
                continue
            args = inst.args
            index = -1
            for pointer in args:
                index += 1
                if pointer.mark != derived:
                    continue
                local, op = found[pointer.slot], inst.op
                if index > 0:
                    local.escapes = True
                elif op in (Op.Load, Op.Store):
                    local.accesses.append(inst)
                    moved = inst.type if op == Op.Load else args[1].type
                    if moved is not pointee_of(pointer.type) or _is_volatile(inst):
                        local.escapes = True
                elif (is_access_chain(op) or op == Op.CopyObject) and is_pointer(inst.type):
                    local.chains.append(inst)
                    inst.mark = derived
                    inst.slot = pointer.slot
                else:
                    local.escapes = True
    for inst in others:
        for arg in inst.args:
            if arg.mark == derived:
                found[arg.slot].escapes = True
    return found


def _takes_no_pointer(inst: Instruction) -> bool:
    """Most code is arithmetic, whose operands need no look."""
    return has(inst.op, NUMERIC) or (has(inst.op, MOVES_VALUES) and is_numeric(inst.type))


def scan_globals(
    module: Module, storages: tuple[int, ...]
) -> dict[Instruction, dict[Function, Local]]:
    """How each function uses the variables of these classes that only code refers to."""
    candidates = {
        inst: None
        for inst in module.globals
        if inst.op == Op.Variable
        and inst.literals[0] in storages
        and not inst.has(Decoration.LinkageAttributes)
    }
    uses: dict[Instruction, dict[Function, Local]] = {}
    if candidates:
        for inst in module.globals:
            if inst.args and debug_kind(inst) < 0:
                for arg in inst.args:
                    candidates.pop(arg, None)
        for function in module.bodies():
            # Scanning for all of them in each of many small functions would take quadratic time.
            if len(candidates) <= function.size():
                wanted = list(candidates)
            else:
                wanted = [
                    variable for variable in _globals_used_by(function) if variable in candidates
                ]
            for local in scan_variables(function, wanted):
                if local.accesses or local.chains or local.escapes:
                    uses.setdefault(local.variable, {})[function] = local
    return uses


def _globals_used_by(function: Function) -> list[Instruction]:
    found: dict[Instruction, None] = {}
    for inst in function.instructions():
        if not _takes_no_pointer(inst):
            for arg in inst.args:
                if arg.op == Op.Variable and arg.block is None:
                    found[arg] = None
    return list(found)


def _is_volatile(access: Instruction) -> bool:
    return bool(access.literals) and bool(access.literals[0] & MemoryAccess.Volatile)
