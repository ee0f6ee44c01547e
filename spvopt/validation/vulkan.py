"""What Vulkan adds about capabilities, resources and entry points."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.classes import enumerant_name
from spvopt.spec.enums import Capability, Decoration, ExecutionMode, StorageClass
from spvopt.spec.environments import VERSION_1_4
from spvopt.spec.opcodes import Op
from spvopt.validation import stages, traits
from spvopt.validation.block_layout import check_block_layouts
from spvopt.validation.decorations import decoration_error
from spvopt.validation.entry_points import EntryPoint
from spvopt.validation.facts import Facts, Violation, require
from spvopt.validation.interfaces import check_built_ins, check_interface
from spvopt.validation.needs import require_capability
from spvopt.validation.traits import has, without_array
from spvopt.validation.variables import data_type, initializer, is_variable

_MISSING_CAPABILITIES: Final = (
    Capability.Addresses, Capability.Linkage, Capability.Kernel, Capability.Vector16,
    Capability.Float16Buffer, Capability.ImageBasic, Capability.ImageReadWrite,
    Capability.ImageMipmap, Capability.Pipes, Capability.DeviceEnqueue, Capability.LiteralSampler,
    Capability.AtomicStorage, Capability.GenericPointer, Capability.ImageRect,
    Capability.SampledRect, Capability.SubgroupDispatch, Capability.NamedBarrier,
    Capability.PipeStorage,
)  # fmt: skip
_DESCRIPTORS: Final = (
    StorageClass.UniformConstant, StorageClass.Uniform, StorageClass.StorageBuffer,
    StorageClass.TileAttachmentQCOM,
)  # fmt: skip
_HANDLES: Final = (
    Op.TypeImage, Op.TypeSampler, Op.TypeSampledImage, Op.TypeAccelerationStructureKHR,
    Op.TypeTensorARM,
)  # fmt: skip
_INITIALIZED: Final = (
    StorageClass.Output, StorageClass.Private, StorageClass.Function, StorageClass.Workgroup,
)  # fmt: skip
_NEVER_LOCATED: Final = (
    *_DESCRIPTORS, StorageClass.Private, StorageClass.Function, StorageClass.Workgroup,
    StorageClass.PushConstant,
)  # fmt: skip
_INTERPOLATIONS: Final = (
    Decoration.Flat, Decoration.NoPerspective, Decoration.Sample, Decoration.Centroid,
)  # fmt: skip
_ONE_PER_ENTRY_POINT: Final = (
    StorageClass.PushConstant, StorageClass.IncomingRayPayloadKHR, StorageClass.HitAttributeKHR,
    StorageClass.IncomingCallableDataKHR,
)  # fmt: skip
_CAPABILITIES_CHECKED: Final = ("vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3", "vulkan1.4")
_BEFORE_LOCAL_SIZE_ID: Final = ("vulkan1.0", "vulkan1.1", "vulkan1.1spv1.4", "vulkan1.2")


def check_for_vulkan(facts: Facts, entries: list[EntryPoint]) -> None:
    module = facts.module
    if facts.options.target_env.name in _CAPABILITIES_CHECKED:
        for inst in module.capabilities:
            require(
                inst.literals[0] not in _MISSING_CAPABILITIES, inst, "Vulkan lacks this capability"
            )
    for inst in module.globals:
        if is_variable(inst):
            _check_variable(facts, inst)
    for function in module.functions:
        for variable in function.variables:
            _check_not_laid_out(facts, variable)
    used = {variable for entry in entries for variable in entry.variables}
    for target in facts.decorated:
        _check_decorations(target)
        if not is_variable(target) or target in used:
            check_built_ins(target)
    for entry in entries:
        _check_modes(facts, entry)
        _check_used_variables(facts, entry)
        check_interface(entry)
    check_block_layouts(facts)


def _check_variable(facts: Facts, variable: Instruction) -> None:
    storage, type = variable.literals[0], data_type(variable)
    value = initializer(variable)
    if value is not None:
        require(storage in _INITIALIZED, variable, "in Vulkan, this class takes no initializer")
        zeroed = storage != StorageClass.Workgroup or value.op == Op.ConstantNull
        require(zeroed, variable, "in Vulkan, only OpConstantNull can initialize Workgroup memory")
    if storage in _DESCRIPTORS and not variable.has(Decoration.BuiltIn):
        bound = variable.has(Decoration.DescriptorSet) and variable.has(Decoration.Binding)
        rule = "in Vulkan, a resource needs a DescriptorSet and a Binding"
        require(bound or facts.before_legalization, variable, rule)
    if variable.op == Op.UntypedVariableKHR and not variable.args:
        rule = "in Vulkan, an untyped variable needs a data type"
        require(storage == StorageClass.UniformConstant, variable, rule)
        return
    if type.op == Op.TypeRuntimeArray:
        require(
            storage in _DESCRIPTORS, variable, "in Vulkan, only descriptors form runtime arrays"
        )
        what = "a runtime array of descriptors"
        require_capability(facts, variable, Capability.RuntimeDescriptorArray, what)
    element = without_array(type)
    if storage == StorageClass.UniformConstant:
        rule = "in Vulkan, UniformConstant holds an opaque handle or an array of them, not {}"
        require(element.op in _HANDLES or variable.op != Op.Variable, variable, rule, type)
    elif storage == StorageClass.Uniform:
        rule = "in Vulkan, {} must be a Block or BufferBlock, or an array of them"
        require(has(element, traits.BLOCK | traits.BUFFER_BLOCK), variable, rule, type)
    elif storage == StorageClass.StorageBuffer:
        rule = "in Vulkan, {} must be a Block, or an array of them"
        require(has(element, traits.BLOCK), variable, rule, type)
    elif storage == StorageClass.PushConstant:
        require(has(type, traits.BLOCK), variable, "in Vulkan, {} must be a Block", type)
    else:
        _check_not_laid_out(facts, variable)


def _check_not_laid_out(facts: Facts, variable: Instruction) -> None:
    storage, type = variable.literals[0], data_type(variable)
    if storage == StorageClass.Workgroup:
        allowed = facts.has(Capability.WorkgroupMemoryExplicitLayoutKHR) or has(type, traits.BLOCK)
    else:
        private = storage in (StorageClass.Function, StorageClass.Private)
        allowed = not private or facts.version <= VERSION_1_4
    rule = "in Vulkan, this storage class cannot hold {}, which has an explicit layout"
    require(allowed or not has(type, traits.HOLDS_LAYOUT), variable, rule, type)


def _check_decorations(target: Instruction) -> None:
    for decoration in target.decorations:
        kind = decoration.kind
        if kind in (Decoration.GLSLShared, Decoration.GLSLPacked):
            raise decoration_error(target, kind, "is on {}, but Vulkan does not have it", target)
        if is_variable(target) and not _suits_storage(kind, target.literals[0]):
            raise decoration_error(target, kind, "does not suit the storage class of {}", target)


def _suits_storage(kind: int, storage: int) -> bool:
    if kind in (Decoration.Binding, Decoration.DescriptorSet):
        return storage in _DESCRIPTORS
    if kind == Decoration.Location:
        return storage not in _NEVER_LOCATED
    if kind == Decoration.Index:
        return storage == StorageClass.Output
    if kind == Decoration.InputAttachmentIndex:
        return storage == StorageClass.UniformConstant
    if kind == Decoration.PerVertexKHR:
        return storage == StorageClass.Input
    return kind not in _INTERPOLATIONS or storage in (StorageClass.Input, StorageClass.Output)


def _check_modes(facts: Facts, entry: EntryPoint) -> None:
    modes = entry.modes
    for mode in (ExecutionMode.OriginLowerLeft, ExecutionMode.PixelCenterInteger):
        if mode in modes:
            raise Violation(modes[mode], "Vulkan does not have this mode")
    if ExecutionMode.LocalSizeId in modes:
        options = facts.options
        allowed = options.allow_localsizeid or options.target_env.name not in _BEFORE_LOCAL_SIZE_ID
        require(allowed, modes[ExecutionMode.LocalSizeId], "LocalSizeId needs Vulkan 1.3")
    elif entry.stage & (stages.COMPUTE | stages.TASK_EXT | stages.MESH_EXT):
        sized = facts.has_workgroup_size or ExecutionMode.TileShadingRateQCOM in modes
        rule = "in Vulkan, this stage needs LocalSize, LocalSizeId or a WorkgroupSize"
        require(sized or ExecutionMode.LocalSize in modes, entry.inst, rule)


def _check_used_variables(facts: Facts, entry: EntryPoint) -> None:
    seen: set[int] = set()
    for variable in entry.variables:
        storage = variable.literals[0]
        if storage == StorageClass.Workgroup:
            rule = "the stage has no workgroups, but uses {}"
            require(entry.stage & stages.WORKGROUPS != 0, entry.inst, rule, variable)
        elif storage in _ONE_PER_ENTRY_POINT:
            if storage in seen and not facts.has(Capability.PushConstantBanksNV):
                name = enumerant_name("StorageClass", storage)
                raise Violation(entry.inst, f"an entry point can use only one {name} variable")
            seen.add(storage)
