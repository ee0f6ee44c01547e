"""Scopes and memory semantics, and the atomics, barriers and group operations that take them."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.classes import is_any_constant
from spvopt.spec.core_layouts import CLASSES
from spvopt.spec.enums import Capability, GroupOperation, MemorySemantics, Scope, StorageClass
from spvopt.spec.environments import VERSION_1_3, VERSION_1_5
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import ATOMIC, span
from spvopt.spec.properties import has as has_property
from spvopt.validation import stages, traits
from spvopt.validation.facts import Check, Facts, Violation, by_opcode, require
from spvopt.validation.needs import has_any, require_capability
from spvopt.validation.signatures import pattern_of, require_operand
from spvopt.validation.traits import (
    UNKNOWN,
    has,
    is_32_bit_scalar,
    is_power_of_two,
    known_value,
    lanes,
    width,
)

_ACQUIRES: Final = MemorySemantics.Acquire | MemorySemantics.AcquireRelease
_RELEASES: Final = MemorySemantics.Release | MemorySemantics.AcquireRelease
_ORDERS: Final = _ACQUIRES | _RELEASES | MemorySemantics.SequentiallyConsistent
_VULKAN_STORAGE: Final = (
    MemorySemantics.UniformMemory
    | MemorySemantics.WorkgroupMemory
    | MemorySemantics.ImageMemory
    | MemorySemantics.OutputMemory
)
_VULKAN_MODEL_ONLY: Final = (
    MemorySemantics.OutputMemory
    | MemorySemantics.MakeAvailable
    | MemorySemantics.MakeVisible
    | MemorySemantics.Volatile
)
_ATOMIC_STORAGE: Final = (
    StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.Workgroup,
    StorageClass.CrossWorkgroup, StorageClass.Generic, StorageClass.AtomicCounter,
    StorageClass.Image, StorageClass.Function, StorageClass.PhysicalStorageBuffer,
    StorageClass.TaskPayloadWorkgroupEXT,
)  # fmt: skip
_BARRED_ORDERS: Final = {
    Op.AtomicLoad: (_RELEASES, "a load cannot release @MemorySemantics-10868"),
    Op.AtomicStore: (_ACQUIRES, "a store cannot acquire @MemorySemantics-10867"),
    Op.AtomicFlagClear: (_ACQUIRES, "a store cannot acquire"),
    Op.ControlBarrierArriveEXT: (_ACQUIRES, "an arrival cannot acquire @MemorySemantics-13556"),
    Op.ControlBarrierWaitEXT: (_RELEASES, "a wait cannot release @MemorySemantics-13557"),
}
_VULKAN_ATOMIC_STORAGE: Final = (
    StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.Workgroup, StorageClass.Image,
    StorageClass.PhysicalStorageBuffer, StorageClass.TaskPayloadWorkgroupEXT,
)  # fmt: skip
_FLOAT_ADD: Final = {
    16: Capability.AtomicFloat16AddEXT,
    32: Capability.AtomicFloat32AddEXT,
    64: Capability.AtomicFloat64AddEXT,
}
_FLOAT_MIN_MAX: Final = {
    16: Capability.AtomicFloat16MinMaxEXT,
    32: Capability.AtomicFloat32MinMaxEXT,
    64: Capability.AtomicFloat64MinMaxEXT,
}


def _control_value(facts: Facts, inst: Instruction, arg: Instruction) -> int:
    """The value of a scope or of memory semantics, or UNKNOWN."""
    require(is_32_bit_scalar(arg.type, traits.INT), inst, "{} must be a 32-bit integer", arg)
    value = known_value(arg)
    if value == UNKNOWN and facts.shader:
        cooperative = facts.has(Capability.CooperativeMatrixNV)
        cooperative = cooperative or facts.has(Capability.CooperativeMatrixKHR)
        require(cooperative and is_any_constant(arg.op), inst, "{} must be an OpConstant", arg)
    return value


def _scope(facts: Facts, inst: Instruction, arg: Instruction) -> int:
    scope = _control_value(facts, inst, arg)
    require(scope <= Scope.ShaderCallKHR, inst, "{} is not a scope", arg)
    return scope


def check_execution_scope(facts: Facts, inst: Instruction, arg: Instruction) -> None:
    scope = _scope(facts, inst, arg)
    if facts.vulkan and scope != UNKNOWN:
        rule = "in Vulkan, the execution scope must be Workgroup or Subgroup @None-04636"
        require(scope in (Scope.Workgroup, Scope.Subgroup), inst, rule)
        if scope == Scope.Workgroup:
            vuid = "OpControlBarrier-04682" if inst.op == Op.ControlBarrier else "None-04637"
            _bar_stages_without_workgroups(facts, inst, vuid)


def _bar_stages_without_workgroups(facts: Facts, inst: Instruction, vuid: str) -> None:
    rule = "in Vulkan, the Workgroup scope needs a stage with workgroups @"
    facts.bar_stages(inst, stages.all_but(stages.WORKGROUPS | stages.TESS_CONTROL), rule + vuid)


def check_memory_scope(facts: Facts, inst: Instruction, arg: Instruction) -> None:
    scope = _scope(facts, inst, arg)
    if scope == Scope.QueueFamily:
        require_capability(facts, inst, Capability.VulkanMemoryModel, "the QueueFamily scope")
    elif scope == Scope.Device and facts.has(Capability.VulkanMemoryModel):
        require_capability(facts, inst, Capability.VulkanMemoryModelDeviceScope, "the Device scope")
    elif facts.vulkan:
        rule = "Vulkan does not have the CrossDevice scope @None-04638"
        require(scope != Scope.CrossDevice, inst, rule)
        if scope == Scope.Workgroup:
            _bar_stages_without_workgroups(facts, inst, "None-07321")
            if not facts.vulkan_memory:
                rule = "this memory scope needs the Vulkan memory model here @ExecutionModel-07320"
                facts.bar_stages(inst, stages.TESS_CONTROL, rule)
        elif scope == Scope.ShaderCallKHR:
            rule = "the ShaderCallKHR scope needs a ray tracing stage @None-04640"
            facts.bar_stages(inst, stages.all_but(stages.RAYS), rule)
        elif scope == Scope.Subgroup and facts.options.target_env.name == "vulkan1.0":
            rule = "in Vulkan 1.0, the Subgroup scope needs SubgroupBallotKHR or SubgroupVoteKHR"
            allowed = has_any(facts, (Capability.SubgroupBallotKHR, Capability.SubgroupVoteKHR))
            require(allowed, inst, rule + " @SubgroupVoteKHR-07951")


def _check_semantics(facts: Facts, inst: Instruction, arg: Instruction, scope: Instruction) -> None:
    bits = _control_value(facts, inst, arg)
    if bits == UNKNOWN:
        return
    order = bits & _ORDERS
    require(
        order & (order - 1) == 0,
        inst,
        "{} names more than one memory order @MemorySemantics-10865",
        arg,
    )
    if bits & _VULKAN_MODEL_ONLY:
        require_capability(facts, inst, Capability.VulkanMemoryModel, "this memory semantics")
    if bits & MemorySemantics.UniformMemory:
        require_capability(facts, inst, Capability.Shader, "UniformMemory")
    if bits & MemorySemantics.MakeAvailable:
        require(
            order & _RELEASES != 0,
            inst,
            "MakeAvailable needs a releasing order @MemorySemantics-10872",
        )
    if bits & MemorySemantics.MakeVisible:
        require(
            order & _ACQUIRES != 0,
            inst,
            "MakeVisible needs an acquiring order @MemorySemantics-10873",
        )
    if facts.vulkan:
        rule = "Vulkan does not have the SequentiallyConsistent order @MemorySemantics-10866"
        require(order != MemorySemantics.SequentiallyConsistent, inst, rule)
        rule = "in Vulkan, the Invocation scope takes no memory order @None-04641"
        require(not order or known_value(scope) != Scope.Invocation, inst, rule)
    if facts.vulkan or facts.vulkan_memory:
        rule = "in Vulkan, memory semantics name both an order and a storage class, or neither"
        rule += " @MemorySemantics-10870" if order else " @MemorySemantics-10871"
        require((order != 0) == (bits & _VULKAN_STORAGE != 0), inst, rule)
        rule = "a memory barrier needs an order @MemorySemantics-10869"
        require(order != 0 or inst.op != Op.MemoryBarrier, inst, rule)
    if bits & MemorySemantics.Volatile:
        rule = "only an atomic can be Volatile @MemorySemantics-13551"
        require(has_property(inst.op, ATOMIC), inst, rule)
    if inst.op in _BARRED_ORDERS:
        barred, rule = _BARRED_ORDERS[inst.op]
        require(not order & barred, inst, rule)


def _barrier(facts: Facts, inst: Instruction) -> None:
    if inst.op == Op.ControlBarrier:
        check_execution_scope(facts, inst, inst.args[0])
        if facts.version < VERSION_1_3:
            allowed = stages.WORKGROUPS | stages.KERNEL | stages.TESS_CONTROL
            rule = "before SPIR-V 1.3, OpControlBarrier needs a stage with workgroups"
            facts.bar_stages(inst, stages.all_but(allowed), rule)
    check_memory_scope(facts, inst, inst.args[-2])
    _check_semantics(facts, inst, inst.args[-1], inst.args[-2])


def _split_barrier(facts: Facts, inst: Instruction) -> None:
    rule = "the execution scope must be Workgroup or Subgroup @OpControlBarrierArriveEXT-13553"
    scope = _scope(facts, inst, inst.args[0])
    require(not facts.vulkan or scope in (UNKNOWN, Scope.Workgroup, Scope.Subgroup), inst, rule)
    rule = "only a compute shader or a kernel has split barriers @SplitBarrierEXT-13552"
    facts.bar_stages(inst, stages.all_but(stages.COMPUTE | stages.KERNEL), rule)
    _barrier(facts, inst)


def _atomic(facts: Facts, inst: Instruction) -> None:
    op, pointer = inst.op, inst.args[0]
    storage = pointer.type.literals[0]
    allowed = storage in _ATOMIC_STORAGE and not (facts.shader and storage == StorageClass.Function)
    allowed = storage in _VULKAN_ATOMIC_STORAGE if facts.vulkan else allowed
    require(allowed, inst, "the storage class of {} has no atomics @None-04686", pointer)
    type = inst.args[3].type if op == Op.AtomicStore else inst.type
    if op in (Op.AtomicFlagTestAndSet, Op.AtomicFlagClear):
        is_flag = bool(pointer.type.args) and is_32_bit_scalar(pointer.type.args[0], traits.INT)
        require(is_flag, inst, "{} must point to a 32-bit integer", pointer)
    else:
        fits = not pointer.type.args or pointer.type.args[0] is type
        require(fits, inst, "the value must be of the type that {} points to", pointer)
        _check_atomic_type(facts, inst, type)
    check_memory_scope(facts, inst, inst.args[1])
    _check_semantics(facts, inst, inst.args[2], inst.args[1])
    if op in (Op.AtomicCompareExchange, Op.AtomicCompareExchangeWeak):
        _check_semantics(facts, inst, inst.args[3], inst.args[1])
        _check_unequal(facts, inst, known_value(inst.args[2]), known_value(inst.args[3]))


def _check_unequal(facts: Facts, inst: Instruction, equal: int, unequal: int) -> None:
    """The semantics of a comparison that fails."""
    if unequal == UNKNOWN:
        return
    problems = [(unequal & _RELEASES, "cannot release @UnequalMemorySemantics-10875")]
    if equal != UNKNOWN:
        gained = unequal & ~equal
        stronger = gained & MemorySemantics.SequentiallyConsistent or (
            0 if equal & _ORDERS & ~MemorySemantics.Release else unequal & MemorySemantics.Acquire
        )
        problems.append((stronger, "cannot have a stronger order @UnequalMemorySemantics-10876"))
        if facts.vulkan or facts.vulkan_memory:
            storage, visible = gained & _VULKAN_STORAGE, gained & MemorySemantics.MakeVisible
            problems.append((storage, "cannot add a storage class @UnequalMemorySemantics-10877"))
            problems.append((visible, "cannot add MakeVisible @UnequalMemorySemantics-10878"))
        volatile = (equal ^ unequal) & MemorySemantics.Volatile
        problems.append((volatile, "must agree about Volatile @UnequalMemorySemantics-10879"))
    for bits, problem in problems:
        require(not bits, inst, "the semantics of a failed comparison " + problem)


def _check_atomic_type(facts: Facts, inst: Instruction, type: Instruction) -> None:
    require(has(type, traits.NUMBER), inst, "{} is not a number type", type)
    if not has(type, traits.SCALAR):
        is_halves = has(type, traits.FLOAT) and width(type) == 16 and lanes(type) in (2, 4)
        require(is_halves, inst, "an atomic vector must have two or four 16-bit floats")
        require_capability(facts, inst, Capability.AtomicFloat16VectorNV, "an atomic vector")
    elif has(type, traits.INT) and width(type) == 64:
        require_capability(facts, inst, Capability.Int64Atomics, "a 64-bit atomic")
    elif inst.op in (Op.AtomicFAddEXT, Op.AtomicFMinEXT, Op.AtomicFMaxEXT):
        needs = _FLOAT_ADD if inst.op == Op.AtomicFAddEXT else _FLOAT_MIN_MAX
        if width(type) in needs:
            require_capability(facts, inst, needs[width(type)], "an atomic of this width")


def _subgroup_operation(facts: Facts, inst: Instruction) -> None:
    op, args = inst.op, inst.args
    scope = _scope(facts, inst, args[0])
    allowed = scope in (UNKNOWN, Scope.Subgroup)
    allowed = allowed or (
        scope == Scope.Workgroup and op == Op.GroupNonUniformRotateKHR and not facts.vulkan
    )
    require(allowed, inst, "the execution scope must be Subgroup @None-04642")
    if op in (Op.GroupNonUniformBroadcast, Op.GroupNonUniformQuadBroadcast):
        rule = "before SPIR-V 1.5, {} must be a constant"
        require(facts.version >= VERSION_1_5 or is_any_constant(args[2].op), inst, rule, args[2])
    elif op == Op.GroupNonUniformRotateKHR and len(args) > 3:
        size = known_value(args[3])
        rule = "the cluster size must be a power of two"
        require(size == UNKNOWN or is_power_of_two(size), inst, rule)
    elif op == Op.GroupNonUniformBallotBitCount:
        rule = "in Vulkan, bits are only reduced or scanned @OpGroupNonUniformBallotBitCount-04685"
        require(not facts.vulkan or inst.literals[0] <= GroupOperation.ExclusiveScan, inst, rule)
    elif inst.literals:
        partitioned = inst.literals[0] > GroupOperation.ClusteredReduce
        if len(args) > 2:
            require_operand(inst, args[2], pattern_of("intx4" if partitioned else "uint.constant"))
        elif inst.literals[0] >= GroupOperation.ClusteredReduce:
            raise Violation(inst, "this group operation needs a cluster size or a ballot")


def _clock(facts: Facts, inst: Instruction) -> None:
    scope = _scope(facts, inst, inst.args[0])
    rule = "in Vulkan, a clock's scope is Subgroup or Device @OpReadClockKHR-04652"
    require(not facts.vulkan or scope in (UNKNOWN, Scope.Subgroup, Scope.Device), inst, rule)
    fits = (lanes(inst.type), width(inst.type)) in ((1, 64), (2, 32))
    require(fits, inst, "the result must be one 64-bit integer or two of 32 bits")


CHECKS: Final[dict[int, Check]] = by_opcode(
    (_barrier, [Op.ControlBarrier, Op.MemoryBarrier, Op.MemoryNamedBarrier]),
    (_split_barrier, [Op.ControlBarrierArriveEXT, Op.ControlBarrierWaitEXT]),
    (_atomic, list(CLASSES["Atomic"])),
    (_subgroup_operation, list(span(Op.GroupNonUniformElect, Op.GroupNonUniformQuadSwap))),
    (_subgroup_operation, [Op.GroupNonUniformRotateKHR]),
    (_clock, [Op.ReadClockKHR]),
)
