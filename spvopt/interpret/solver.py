"""Changes to a run's inputs that should give an instruction another value.

    if (row < p.columns / 256)      with row = 3, the branch asks for p.columns = 1024

It works back from the instruction, through the values that the run left behind. At each operation
it tries likely values for one operand, and goes on with one that gives the wanted result. The
answer is a guess, which the next run tests.
"""

from __future__ import annotations

import math
import random
from typing import Any, Final

from spvopt.analysis.locations import is_variable
from spvopt.evaluate.operations import COMPOSITE, can_compute, compute, family_of
from spvopt.evaluate.values import UNDEFINED, scalars_of
from spvopt.interpret.evidence import Evidence, is_partly_defined
from spvopt.interpret.formats import format_of
from spvopt.interpret.inputs import SPECIALIZATION, Inputs
from spvopt.interpret.interface import Interface, built_in_at
from spvopt.interpret.layouts import Record, Row
from spvopt.interpret.memory import Buffer, Nowhere, Pointer, Visible
from spvopt.interpret.state import Invocation
from spvopt.ir.annotations import decoration_value
from spvopt.ir.constants import signed
from spvopt.ir.core import Instruction
from spvopt.ir.types import is_numeric, scalar_of, width_of
from spvopt.spec.classes import is_access_chain
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import ATOMIC, has

# What may be wanted of a scalar, other than its bits.
DEFINED: Final = -2
NONZERO: Final = -3

_MOST_VISITS: Final = 150  # which also bounds the recursion
_LARGEST_SIZE: Final = 1024  # for a specialization constant that sizes an array or a workgroup
_LARGEST_VALUE: Final = 256  # in scalars
_PASS_A_VALUE_ON: Final = (Op.Phi, Op.FunctionParameter, Op.FunctionCall)


class Solver:
    """Pins values in `inputs`, going by what one invocation computed."""

    def __init__(
        self, evidence: Evidence, values: Invocation, inputs: Inputs, rng: random.Random
    ) -> None:
        self._sources = evidence.flow.sources
        self._varying = evidence.varying
        self._values = values
        self._inputs = inputs
        self._random = rng
        self._visited: set[tuple[Instruction, int]] = set()

    def _value(self, inst: Instruction) -> Any:
        """None if it has not run."""
        values = self._values
        return values[inst] if inst in values else values.execution.constants.get(inst)

    def _scalars(self, inst: Instruction) -> list[int]:
        value = self._value(inst)
        return [value] if isinstance(value, int) else _flattened(value)

    def _shuffled(self, items: list[Any]) -> list[Any]:
        return self._random.sample(items, len(items))

    def solve(self, inst: Instruction, wanted: int, position: int = -1) -> bool:
        """`position` picks a scalar of a composite; by default any that is not yet as wanted."""
        if inst not in self._varying or len(self._visited) > _MOST_VISITS:
            return False
        value = self._value(inst)
        if isinstance(value, Pointer):
            return self._repair_pointer(inst)
        scalars = self._scalars(inst)
        if position < 0:
            unmet = [at for at, bits in enumerate(scalars) if not _meets(bits, wanted)]
            position = self._random.choice(unmet) if unmet else len(scalars)
        if position >= len(scalars) or (inst, position) in self._visited:
            return False
        self._visited.add((inst, position))
        op, literals = inst.op, inst.literals
        if op == Op.SpecConstantOp:
            op, literals = literals[0], literals[1:]
        elif op == Op.SpecConstantComposite:
            op = Op.CompositeConstruct
        if inst.has(Decoration.SpecId):
            return self._specialize(inst, wanted)
        if op == Op.Load or has(op, ATOMIC):
            return self._load(inst, scalars[position], wanted, position)
        if op in _PASS_A_VALUE_ON:
            return self._pass_on([each for each, _ in self._sources[inst]], inst, wanted, position)
        if op == Op.Select:
            return self._select(inst, wanted, position)
        if any(not self._scalars(arg) for arg in inst.args):
            return self._vary_operand(inst, wanted)
        if family_of(op) == COMPOSITE and op not in (
            Op.VectorExtractDynamic,
            Op.VectorInsertDynamic,
        ):
            return self._move(inst, op, literals, wanted, position)
        if can_compute(op, inst.type, [arg.type for arg in inst.args]):
            return self._invert(inst, op, literals, wanted, position)
        return self._vary_operand(inst, wanted)

    def _pass_on(self, sources: list[Instruction], inst: Instruction, wanted: int, at: int) -> bool:
        value = self._value(inst)
        ran = [each for each in self._shuffled(sources) if self._value(each) is not None]
        ran.sort(key=lambda each: self._value(each) != value)
        return any(self.solve(each, wanted, at) for each in ran)

    def _select(self, inst: Instruction, wanted: int, position: int) -> bool:
        conditions = self._scalars(inst.args[0])
        at = position if len(conditions) > 1 else 0
        if not conditions or conditions[at] == UNDEFINED:
            return self.solve(inst.args[0], DEFINED, at)
        taken, other = inst.args[1:] if conditions[at] else inst.args[:0:-1]
        if any(_meets(bits, wanted) for bits in self._scalars(other)[position : position + 1]):
            if self.solve(inst.args[0], 1 - conditions[at], at):
                return True
        return self.solve(taken, wanted, position)

    def _move(
        self, inst: Instruction, op: int, literals: tuple[int, ...], wanted: int, position: int
    ) -> bool:
        """Runs the operation on numbered scalars, to see which one lands at `position`."""
        origins = [(arg, at) for arg in inst.args for at in range(len(self._scalars(arg)))]
        numbers = iter(range(len(origins)))
        numbered = [_rebuilt(self._value(arg), numbers) for arg in inst.args]
        landed = scalars_of(compute(op, inst.type, [], numbered, literals))[position : position + 1]
        if not landed or landed[0] == UNDEFINED:
            return False
        return self.solve(origins[landed[0]][0], wanted, origins[landed[0]][1])

    def _invert(
        self, inst: Instruction, op: int, literals: tuple[int, ...], wanted: int, position: int
    ) -> bool:
        operands = [self._scalars(arg) for arg in inst.args]
        count = len(self._scalars(inst))
        slots = [
            (index, at)
            for index, scalars in enumerate(operands)
            for at in ([position] if len(scalars) == count else range(len(scalars)))
            if inst.args[index] in self._varying
        ]
        for index, at in self._shuffled(slots):
            if operands[index][at] == UNDEFINED:
                return self.solve(inst.args[index], DEFINED, at)
        if not is_numeric(inst.type):  # a pair, of which the second half may be wanted
            return self._vary_operand(inst, wanted)
        nearer = []
        for index, at in self._shuffled(slots)[:4]:
            error, bits = self._best(inst, op, literals, (index, at), wanted, position)
            if error == 0.0 and self.solve(inst.args[index], bits, at):
                return True
            if 0.0 < error < math.inf:
                nearer.append((error, index, at, bits))
        if any(self.solve(inst.args[index], bits, at) for _, index, at, bits in sorted(nearer)):
            return True
        # No one operand is enough, as in `a && b` or `0 * 0`.
        if wanted != NONZERO and any(scalar_of(arg.type).op != Op.TypeBool for arg in inst.args):
            return False
        unmet = [(index, at) for index, at in slots if not _meets(operands[index][at], wanted)]
        return sum(self.solve(inst.args[index], wanted, at) for index, at in unmet) > 0

    def _best(
        self,
        inst: Instruction,
        op: int,
        literals: tuple[int, ...],
        slot: tuple[int, int],
        wanted: int,
        position: int,
    ) -> tuple[float, int]:
        """Bits for one scalar of one operand, and how far they leave the result from `wanted`.

        The error is infinite if nothing does better than now.
        """
        (index, at), types = slot, [arg.type for arg in inst.args]
        type, operands = scalar_of(types[index]), [self._value(arg) for arg in inst.args]
        scalars, result_type = self._scalars(inst.args[index]), scalar_of(inst.type)

        def result_of(bits: int) -> int:
            changed = _rebuilt(operands[index], iter([*scalars[:at], bits, *scalars[at + 1 :]]))
            trial = [*operands[:index], changed, *operands[index + 1 :]]
            return scalars_of(compute(op, inst.type, types, trial, literals))[position]

        def error_of(bits: int) -> float:
            result = result_of(bits)
            if _meets(result, wanted):
                return 0.0
            if wanted < 0 or result == UNDEFINED or result_type.op == Op.TypeBool:
                return math.inf
            error = abs(_number(result, result_type) - _number(wanted, result_type))
            return math.inf if math.isnan(error) else error

        others = [
            _number(bits, scalar_of(arg.type))
            for other, arg in enumerate(inst.args)
            for bits in self._scalars(arg)[at : at + 1] or self._scalars(arg)[:1]
            if other != index and bits != UNDEFINED
        ]
        now, target = _number(scalars[at], type), _number(wanted if wanted >= 0 else 1, result_type)
        if wanted < 0 or result_type.op == Op.TypeBool:
            target = self._random.choice((1, 1, 2, 3))
        guesses = _guesses(now, others, target, type.op == Op.TypeFloat, self._random)
        candidates = [bits for each in guesses if (bits := _bits(each, type)) != scalars[at]]
        if type.op == Op.TypeFloat and result_type.op != Op.TypeBool and wanted >= 0:
            ends = [result_of(bits) for bits in (scalars[at], _bits(now + 0.125, type))]
            if UNDEFINED not in ends and ends[0] != ends[1]:  # one step of the secant method
                start, end = (_number(bits, result_type) for bits in ends)
                candidates.insert(0, _bits(now + (target - start) / (end - start or 1) / 8, type))
        limit, best = error_of(scalars[at]), (math.inf, 0)
        for bits in candidates:
            error = error_of(bits)
            if error == 0.0:
                return error, bits
            best = min(best, (error, bits)) if error < limit else best
        return best

    def _vary_operand(self, inst: Instruction, wanted: int) -> bool:
        """For an operation that cannot be tried out: mend an operand, or try an integer's luck."""
        for arg in self._shuffled(inst.args):
            value = self._value(arg)
            if value is not None and (
                not is_partly_defined(value) or UNDEFINED in self._scalars(arg)
            ):
                return self.solve(arg, DEFINED)
        for arg in self._shuffled(inst.args):
            value = self._value(arg)
            if arg.type.op == Op.TypeInt and value is not None:
                if self.solve(arg, self._random.choice((1, 2, 4, 64, value // 2, value * 2))):
                    return True
            elif type(value) is not int and not self._scalars(arg) and arg in self._varying:
                if len(self._visited) <= _MOST_VISITS and (arg, -2) not in self._visited:
                    self._visited.add((arg, -2))
                    if any(self._vary_operand(each, wanted) for each in self._origins(arg)):
                        return True
        return False

    def _origins(self, inst: Instruction) -> list[Instruction]:
        """What made a value that is not a number, looking through variables."""
        if inst.op != Op.Load or not is_variable(inst.args[0]):
            return [inst]
        return self._shuffled(
            [each for each, _ in self._sources[inst.args[0]] if each in self._values]
        )

    def _repair_pointer(self, inst: Instruction) -> bool:
        """Bring the indexes of an access chain into range."""
        if (inst, 0) in self._visited:
            return False
        self._visited.add((inst, 0))
        base = self._value(inst.args[0]) if is_access_chain(inst.op) else None
        if not isinstance(base, Pointer) or isinstance(base.region, Nowhere):
            sources = [each for each, _ in self._sources[inst]]
            return any(self.solve(each, DEFINED) for each in sources if not is_variable(each))
        layout = base.layout
        for index in inst.args[1:]:
            bits = self._values[index]
            if isinstance(layout, Record):
                layout = layout.members[bits][1]
                continue
            assert isinstance(layout, Row)
            if bits == UNDEFINED:
                return self.solve(index, DEFINED)
            count = layout.count if layout.count > 0 else 1 << 16
            if bits >= count:
                return self.solve(index, self._random.choice((0, min(count, 64) // 2, 1 % count)))
            layout = layout.element
        return self.solve(inst.args[-1], 0)

    def _specialize(self, constant: Instruction, wanted: int) -> bool:
        bits = self._concrete(wanted, constant.type)
        if constant in self._values.execution.program.sizes and bits > _LARGEST_SIZE:
            return False
        return self._inputs.pin(
            SPECIALIZATION, {decoration_value(constant, Decoration.SpecId): bits}
        )

    def _concrete(self, wanted: int, type: Instruction) -> int:
        return wanted if wanted >= 0 else _bits(self._random.choice((1, 1, 2, 3, 4)), type)

    def _load(self, load: Instruction, current: int, wanted: int, position: int) -> bool:
        pointer = self._value(load.args[0])
        if not isinstance(pointer, Pointer):
            if not isinstance(pointer, int) or pointer == UNDEFINED:
                return False
            pointer = self._values.pointer(load.args[0])
        region = pointer.region
        if isinstance(region, Nowhere):
            return self._repair_pointer(load.args[0])
        places = pointer.layout.places(pointer.address)
        if position >= len(places):
            return False
        address, scalar = places[position]
        if region.variable is not None:
            return self._stored(load, region.variable, address, current, wanted)
        if not isinstance(region, Visible) or region.inputs is None or not is_numeric(scalar.type):
            return False
        bits = self._concrete(wanted, scalar.type)
        if isinstance(region, Buffer):
            data = bits.to_bytes(8, "little")[: scalar.size]
            return self._inputs.pin(region.key, dict(enumerate(data, address)))
        if isinstance(region, Interface) and address in region.cells:
            return self._values.execution.group.steer(self._inputs, *built_in_at(address), bits)
        return self._inputs.pin(region.key, {address: bits})

    def _stored(
        self, load: Instruction, variable: Instruction, address: int, current: int, wanted: int
    ) -> bool:
        """Follows the stores to a variable: first those that put this value at this address."""
        options = []
        for writer, _ in self._shuffled(self._sources.get(variable, [])):
            if writer.op == Op.Store and writer in self._values:
                target, scalars = self._value(writer.args[0]), self._scalars(writer.args[1])
                if isinstance(target, Pointer) and scalars:
                    at = address - target.address
                    is_here = 0 <= at < len(scalars)
                    at %= len(scalars)
                    options.append((not is_here, scalars[at] != current, writer.args[1], at))
        options.sort(key=lambda option: option[:2])
        is_found = bool(options) and not options[0][0]
        for elsewhere, _, value, at in options:
            if not (elsewhere and is_found) and not _meets(self._scalars(value)[at], wanted):
                if self.solve(value, wanted, at):
                    return True
        # No store explains it: look elsewhere in the variable.
        return is_access_chain(load.args[0].op) and self.solve(load.args[0].args[-1], 0)


def _meets(bits: int, wanted: int) -> bool:
    return bits == wanted if wanted >= 0 else bits > (0 if wanted == NONZERO else UNDEFINED)


def _flattened(value: Any) -> list[int]:
    """The scalars of a modest value of numbers; none for any other."""
    found, pending = [], [value]
    while pending:
        each = pending.pop()
        if isinstance(each, int):
            found.append(each)
        elif type(each) is tuple and len(found) + len(pending) + len(each) <= _LARGEST_VALUE:
            pending += reversed(each)
        else:
            return []
    return found


def _rebuilt(value: Any, scalars: Any) -> Any:
    """A value of the same shape, from an iterator."""
    return next(scalars) if isinstance(value, int) else tuple([_rebuilt(x, scalars) for x in value])


def _number(bits: int, type: Instruction) -> Any:
    if type.op == Op.TypeFloat:
        return format_of(type).decode(bits)
    return bits if type.op == Op.TypeBool else signed(bits, type.literals[0])


def _bits(number: float, type: Instruction) -> int:
    if type.op == Op.TypeFloat:
        return format_of(type).encode(float(number))
    return int(number) & ((1 << width_of(type)) - 1) if math.isfinite(number) else 0


def _guesses(
    now: Any, others: list[Any], target: Any, is_float: bool, rng: random.Random
) -> list[Any]:
    """Values for an operand, from the other operands and the wanted result. Likelier ones first."""
    likely: list[Any] = []
    if not is_float:
        target = int(target) if math.isfinite(target) else 0
        others = [int(y) for y in others if math.isfinite(y)]
    for y in others:
        likely += [y, target + y, target - y, y - target, target * y]
        if is_float:
            likely += [y * 1.5, y * 0.6, y + 0.25, y - 0.25, target / (y or 1), y / (target or 1)]
        else:
            shift = y % 64
            likely += [
                y + 1,
                y - 1,
                y * 2,
                y * 8 + 7,
                -(-target // (y or 1)),
                y // (target or 1),
                target ^ y,
            ]
            likely += [now | target, now & ~y, now | y & -y, target << shift, target >> shift]
            likely += [now - now % (y or 1) + target]
    rng.shuffle(likely)
    if not is_float:  # a negative number is seldom a good size
        likely.sort(key=lambda guess: guess < 0)
    modest = [now * 2, now / 2, 1, 2, 4, 0, abs(now)]
    rng.shuffle(modest)
    return [*likely, target, *modest, *((math.nan, math.inf, -math.inf) if is_float else (-1,))]
