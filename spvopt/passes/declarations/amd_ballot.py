"""SPV_AMD_shader_ballot in terms of the subgroup operations of SPIR-V 1.3."""

from __future__ import annotations

from spvopt.analysis.calls import CallGraph, entry_function
from spvopt.hints import Final
from spvopt.ir.annotations import decorate, decoration_value
from spvopt.ir.builder import Builder
from spvopt.ir.core import Function, Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import lanes_of, width_of
from spvopt.spec.enums import BuiltIn, Capability, Decoration, ExecutionModel, Scope, StorageClass
from spvopt.spec.opcodes import Op

GROUP_OPERATIONS: Final = {
    Op.GroupIAddNonUniformAMD: Op.GroupNonUniformIAdd,
    Op.GroupFAddNonUniformAMD: Op.GroupNonUniformFAdd,
    Op.GroupFMinNonUniformAMD: Op.GroupNonUniformFMin,
    Op.GroupUMinNonUniformAMD: Op.GroupNonUniformUMin,
    Op.GroupSMinNonUniformAMD: Op.GroupNonUniformSMin,
    Op.GroupFMaxNonUniformAMD: Op.GroupNonUniformFMax,
    Op.GroupUMaxNonUniformAMD: Op.GroupNonUniformUMax,
    Op.GroupSMaxNonUniformAMD: Op.GroupNonUniformSMax,
}
_ABOVE_LOW_FIVE_BITS: Final = 0xFFFFFFE0


class Ballot:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.is_used = False
        self._inputs: dict[int, Instruction] = {}
        for inst in module.globals:
            built_in = decoration_value(inst, Decoration.BuiltIn)
            if inst.op == Op.Variable and built_in is not None:
                self._inputs.setdefault(built_in, inst)
        self._reads: dict[Function, dict[Instruction, None]] = {}

    def replace_group_operation(self, inst: Instruction) -> None:
        self._require(Capability.GroupNonUniformArithmetic)
        inst.op = GROUP_OPERATIONS[inst.op]

    def emit(
        self, name: str, builder: Builder, function: Function, inst: Instruction
    ) -> Instruction:
        """The code for the extended instruction `inst`, which is called `name`."""
        uint, constants, args = self.module.types.integer(), self.module.constants, inst.args[1:]

        def compute(op: int, *operands: Instruction) -> Instruction:
            return builder.emit(op, uint, list(operands))

        if name == "MbcntAMD":
            return self._count_below(builder, function, args[0], inst.type)
        self._require(Capability.GroupNonUniform)
        lane = self._read(builder, function, BuiltIn.SubgroupLocalInvocationId, uint)
        if name == "WriteInvocationAMD":
            chosen = builder.emit(Op.IEqual, self.module.types.boolean(), [lane, args[2]])
            return self._select(builder, chosen, args[1], args[0])
        if name == "SwizzleInvocationsAMD":
            in_quad = compute(Op.BitwiseAnd, lane, constants.uint(3))
            offset = builder.emit(Op.VectorExtractDynamic, args[1].type.args[0], [args[1], in_quad])
            source = compute(Op.IAdd, compute(Op.BitwiseXor, lane, in_quad), offset)
        else:  # the three masks act on the low five bits
            keep, add, flip = (builder.extract(args[1], at) for at in range(3))
            keep = compute(Op.BitwiseOr, keep, constants.uint(_ABOVE_LOW_FIVE_BITS))
            source = compute(Op.BitwiseOr, compute(Op.BitwiseAnd, lane, keep), add)
            source = compute(Op.BitwiseXor, source, flip)
        return self._fetch(builder, args[0], source)

    def list_inputs(self) -> None:
        """Put the built-ins that are now read into the interface of each stage that reads them."""
        module, graph = self.module, CallGraph(self.module)
        for entry in module.entry_points:
            for function in graph.reachable_from([entry_function(entry)]):
                for variable in self._reads.get(function, {}):
                    if variable not in entry.args:
                        entry.args.append(variable)
                    if entry.literals[0] == ExecutionModel.Fragment:
                        decorate(variable, Decoration.Flat)

    def _require(self, capability: int) -> None:
        self.is_used = True
        self.module.add_capability(capability)

    def _read(
        self, builder: Builder, function: Function, built_in: int, type: Instruction
    ) -> Instruction:
        variable = self._inputs.get(built_in)
        if variable is None:
            pointer = self.module.types.pointer(StorageClass.Input, type)
            variable = Instruction(Op.Variable, pointer, [], (StorageClass.Input,))
            decorate(variable, Decoration.BuiltIn, (built_in,))
            self._inputs[built_in] = self.module.add_global(variable)
        self._reads.setdefault(function, {})[variable] = None
        return builder.load(variable)

    def _count_below(
        self, builder: Builder, function: Function, mask: Instruction, type: Instruction
    ) -> Instruction:
        """Word by word, since Vulkan's OpBitCount takes 32 bits."""
        self._require(Capability.GroupNonUniformBallot)
        types = self.module.types
        uint = types.integer()
        below = self._read(builder, function, BuiltIn.SubgroupLtMask, types.vector(uint, 4))
        words = [mask]
        if width_of(mask.type) == 64:
            pair = builder.emit(Op.Bitcast, types.vector(uint, 2), [mask])
            words = [builder.extract(pair, at) for at in range(2)]
        counts: list[Instruction] = []
        for at, word in enumerate(words):
            bits = builder.emit(Op.BitwiseAnd, uint, [builder.extract(below, at), word])
            counts.append(builder.emit(Op.BitCount, type, [bits]))
        return builder.emit(Op.IAdd, type, counts) if len(counts) > 1 else counts[0]

    def _fetch(self, builder: Builder, value: Instruction, lane: Instruction) -> Instruction:
        """The value in another lane; zero if that lane is inactive."""
        self._require(Capability.GroupNonUniformBallot)
        self._require(Capability.GroupNonUniformShuffle)
        types, constants = self.module.types, self.module.constants
        scope, lanes = constants.uint(Scope.Subgroup), types.vector(types.integer(), 4)
        active = builder.emit(Op.GroupNonUniformBallot, lanes, [scope, constants.boolean(True)])
        is_active = builder.emit(
            Op.GroupNonUniformBallotBitExtract, types.boolean(), [scope, active, lane]
        )
        fetched = builder.emit(Op.GroupNonUniformShuffle, value.type, [scope, value, lane])
        return self._select(builder, is_active, fetched, constants.null(value.type))

    def _select(
        self, builder: Builder, condition: Instruction, chosen: Instruction, other: Instruction
    ) -> Instruction:
        """Before SPIR-V 1.4, a vector needs a vector of conditions."""
        lanes = lanes_of(chosen.type)
        if lanes > 1:
            conditions = self.module.types.vector(condition.type, lanes)
            condition = builder.emit(Op.CompositeConstruct, conditions, [condition] * lanes)
        return builder.emit(Op.Select, chosen.type, [condition, chosen, other])
