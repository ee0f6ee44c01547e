"""How often `spvopt verify` gives a verdict, raises a false alarm, and catches a planted change.

    python benchmarks/verify.py SHADER.spv...

Each shader is compared with its -O and -Os outputs. If there is a verdict on the first, changes
are planted in it one at a time, at places drawn evenly from its code. Some change no result.
"""

import argparse
import collections
import random
import time
import warnings
from pathlib import Path

import spvopt
from spvopt.binary.reader import module_of, read_stream
from spvopt.interpret.compare import DIFFERENT, NO_VERDICT, SAME, compare
from spvopt.ir.constants import scalar_value
from spvopt.passes.finish import write_module
from spvopt.spec.classes import opcode_name
from spvopt.spec.opcodes import Glsl, Op

OTHER_OPERATION = {
    Op.FAdd: Op.FSub, Op.FSub: Op.FAdd, Op.FMul: Op.FSub, Op.FDiv: Op.FMul, Op.IAdd: Op.ISub,
    Op.ISub: Op.IAdd, Op.IMul: Op.IAdd, Op.UDiv: Op.UMod, Op.UMod: Op.UDiv,
    Op.BitwiseAnd: Op.BitwiseOr, Op.BitwiseOr: Op.BitwiseAnd, Op.LogicalAnd: Op.LogicalOr,
    Op.LogicalOr: Op.LogicalAnd, Op.ShiftLeftLogical: Op.ShiftRightLogical,
    Op.ShiftRightLogical: Op.ShiftLeftLogical, Glsl.FMin: Glsl.FMax, Glsl.FMax: Glsl.FMin,
    Glsl.Sin: Glsl.Cos, Glsl.Cos: Glsl.Sin,
}  # fmt: skip
ORDERED = (Op.FSub, Op.FDiv, Op.ISub, Op.FOrdLessThan, Op.FOrdGreaterThan, Op.ULessThan, Op.Select)
WITH_CONSTANTS = (*OTHER_OPERATION, *ORDERED, Op.VectorTimesScalar, Op.CompositeConstruct)


def other_operation(inst, _module):
    inst.op = OTHER_OPERATION[inst.op]


def swapped_operands(inst, _module):
    inst.args = [*inst.args[:-2], inst.args[-1], inst.args[-2]]


def other_constant(inst, module):
    at = next(at for at, arg in enumerate(inst.args) if arg.op == Op.Constant)
    old = inst.args[at]
    # For a float, the top bit of the fraction; zero becomes one.
    width, bits = old.type.literals[0], scalar_value(old)
    half, one = {16: (1 << 9, 0x3C00), 32: (1 << 22, 0x3F800000)}.get(width, (1 << 51, 0x3FF << 52))
    new = bits ^ 1 if old.type.op == Op.TypeInt else bits ^ half if bits else one
    inst.args[at] = module.constants.scalar(old.type, new)


def dropped_store(inst, _module):
    inst.block.body.remove(inst)


def changes_for(inst):
    if inst.op in OTHER_OPERATION:
        yield other_operation
    if inst.op in (*ORDERED, Op.BranchConditional) and inst.args[-1] is not inst.args[-2]:
        yield swapped_operands
    if inst.op in WITH_CONSTANTS and any(arg.op == Op.Constant for arg in inst.args):
        yield other_constant
    if inst.op == Op.Store:
        yield dropped_store


def planted(binary, seed):
    """The binary with one change and an account of it, or None if it has no place for one."""
    module = module_of(read_stream(binary), binary)
    code = [inst for function in module.functions for inst in function.instructions()]
    places = [(inst, change) for inst in code for change in changes_for(inst)]
    if not places:
        return None
    inst, change = random.Random(seed).choice(places)
    account = f"{change.__name__}: {opcode_name(inst.op)} %{inst.id} in block %{inst.block.id}"
    change(inst, module)
    return write_module(module, 1 << 22), account


def measure(path, arguments, counts):
    def verdict_on(output, what, usual):
        verdict = compare(binary, output, fast_math=arguments.fast_math)
        if verdict.status != usual:
            print(f"{path.name}: {what}: {verdict.message.splitlines()[0]}", flush=True)
        return verdict.status

    binary = path.read_bytes()
    flags = ["--fast-math"] * arguments.fast_math
    outputs = {level: spvopt.optimize(binary, [level, *flags]) for level in arguments.levels}
    counts["shaders"] += 1
    for level, output in outputs.items():
        start = time.process_time()
        status = verdict_on(output, level, SAME)
        counts[f"{level} seconds"] += time.process_time() - start
        counts[f"{level} verdicts"] += status != NO_VERDICT
        counts[f"{level} alarms"] += status == DIFFERENT
        for number in range(arguments.changes if (level, status) == ("-O", SAME) else 0):
            if change := planted(output, f"{path.name} {number}"):
                found = verdict_on(*change, DIFFERENT)
                counts["planted"] += 1
                counts["caught"] += found == DIFFERENT
                counts["left without a verdict"] += found == NO_VERDICT


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shaders", nargs="+", type=Path)
    parser.add_argument("--changes", type=int, default=2, help="to plant in each shader")
    parser.add_argument("--levels", type=str.split, default=["-O", "-Os"])
    parser.add_argument("--fast-math", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    counts = collections.Counter()
    for path in arguments.shaders:
        try:
            measure(path, arguments, counts)
        except spvopt.Error as error:
            print(f"{path.name}: refused: {error}")
    print(", ".join(f"{name}: {count:.0f}" for name, count in counts.items()))


if __name__ == "__main__":
    main()
