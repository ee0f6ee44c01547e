"""What Vulkan adds about capabilities, resources and entry points."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Instruction
from spvopt.ir.types import OWN_MEMORY
from spvopt.spec.classes import enumerant_name
from spvopt.spec.enums import Capability, Decoration, Dim, ExecutionMode, StorageClass
from spvopt.spec.environments import VERSION_1_4
from spvopt.spec.opcodes import Op
from spvopt.validation import stages, traits
from spvopt.validation.block_layout import check_block_layouts
from spvopt.validation.built_ins import check_built_ins
from spvopt.validation.decorations import decoration_error
from spvopt.validation.entry_points import EntryPoint
from spvopt.validation.facts import Facts, Violation, require
from spvopt.validation.interfaces import INTERPOLATIONS, check_components, check_interface
from spvopt.validation.needs import require_capability
from spvopt.validation.traits import has, without_array
from spvopt.validation.variables import data_type, initializer, is_variable

_MISSING_CAPABILITIES: Final = (
    Capability.Addresses, Capability.Linkage, Capability.Kernel, Capability.Vector16,
    Capability.Float16Buffer, Capability.ImageBasic, Capability.ImageReadWrite,
    Capability.ImageMipmap, Capability.Pipes, Capability.DeviceEnqueue, Capability.LiteralSampler,
    Capability.AtomicStorage, Capability.GenericPointer, Capability.ImageRect,
    Capability.SampledRect, Capability.SubgroupDispatch, Capability.NamedBarrier,
    Capability.PipeStorage, Capability.UniformDecoration,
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
_INTERFACE: Final = (StorageClass.Input, StorageClass.Output)
_LOCATED: Final = (
    *_INTERFACE, StorageClass.RayPayloadKHR, StorageClass.IncomingRayPayloadKHR,
    StorageClass.HitAttributeKHR, StorageClass.HitObjectAttributeNV,
    StorageClass.HitObjectAttributeEXT, StorageClass.CallableDataKHR,
    StorageClass.IncomingCallableDataKHR, StorageClass.ShaderRecordBufferKHR,
    StorageClass.TileImageEXT,
)  # fmt: skip
# The storage classes that each decoration suits.
_STORAGE_OF_DECORATION: Final[dict[int, tuple[tuple[int, ...], str]]] = {
    Decoration.Binding: (_DESCRIPTORS, " @DescriptorSet-06491"),
    Decoration.DescriptorSet: (_DESCRIPTORS, " @DescriptorSet-06491"),
    Decoration.Location: (_LOCATED, " @Location-06672"),
    Decoration.Component: (_LOCATED, " @Location-06672"),
    Decoration.Index: ((StorageClass.Output,), ""),
    Decoration.InputAttachmentIndex: (
        (StorageClass.UniformConstant,),
        " @InputAttachmentIndex-06678",
    ),
    Decoration.PerVertexKHR: ((StorageClass.Input,), " @PerVertexKHR-06777"),
    Decoration.Invariant: (_INTERFACE, " @Invariant-04677"),
    **dict.fromkeys(INTERPOLATIONS, (_INTERFACE, " @Flat-04670")),
}
_STAGES_OF_STORAGE: Final = {
    StorageClass.Workgroup: (stages.WORKGROUPS, "None-04645"),
    StorageClass.Output: (stages.all_but(stages.COMPUTE | stages.RAYS), "None-04644"),
    StorageClass.TileImageEXT: (stages.FRAGMENT, "None-08720"),
}
_ONE_PER_ENTRY_POINT: Final = {
    StorageClass.PushConstant: "OpVariable-06673",
    StorageClass.IncomingRayPayloadKHR: "IncomingRayPayloadKHR-04700",
    StorageClass.HitAttributeKHR: "HitAttributeKHR-04702",
    StorageClass.IncomingCallableDataKHR: "IncomingCallableDataKHR-04706",
}
_CAPABILITIES_CHECKED: Final = ("vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3", "vulkan1.4")
_BEFORE_LOCAL_SIZE_ID: Final = ("vulkan1.0", "vulkan1.1", "vulkan1.1spv1.4", "vulkan1.2")


def check_for_vulkan(facts: Facts, entries: list[EntryPoint]) -> None:
    module = facts.module
    if facts.options.target_env.name in _CAPABILITIES_CHECKED:
        for inst in module.capabilities:
            require(
                inst.literals[0] not in _MISSING_CAPABILITIES, inst, "Vulkan lacks this capability"
            )
            if inst.literals[0] == Capability.Groups:
                require(
                    "SPV_AMD_shader_ballot" in facts.extensions, inst, "this needs an extension"
                )
    for inst in module.globals:
        if is_variable(inst):
            _check_variable(facts, inst)
    for function in module.functions:
        for variable in function.variables:
            if has(data_type(variable), traits.HOLDS):
                _check_variable(facts, variable)
    for target in facts.decorated:
        _check_decorations(target)
        check_components(target)
    check_built_ins(facts, entries)
    for entry in entries:
        _check_modes(facts, entry)
        _check_used_variables(facts, entry)
        check_interface(entry)
    all_stages = [entry.stage for entry in entries]
    if any(stage & (stages.TASK_EXT | stages.MESH_EXT) for stage in all_stages):
        mixed = any(stage & (stages.TASK_NV | stages.MESH_NV) for stage in all_stages)
        require(
            not mixed, NOTHING, "a module cannot have both kinds of mesh shading @MeshEXT-07102"
        )
    check_block_layouts(facts)


def _check_variable(facts: Facts, variable: Instruction) -> None:
    storage, type = variable.literals[0], data_type(variable)
    value = initializer(variable)
    if value is not None:
        require(
            storage in _INITIALIZED,
            variable,
            "in Vulkan, this class takes no initializer @OpVariable-04651",
        )
        zeroed = storage != StorageClass.Workgroup or value.op == Op.ConstantNull
        rule = "in Vulkan, only OpConstantNull can initialize Workgroup memory @OpVariable-04734"
        require(zeroed, variable, rule)
    if has(type, traits.HOLDS_INVARIANT):
        rule = "in Vulkan, only inputs and outputs have Invariant members @Invariant-04677"
        require(storage in _INTERFACE, variable, rule)
    if storage in _DESCRIPTORS and not variable.has(Decoration.BuiltIn):
        bound = variable.has(Decoration.DescriptorSet) and variable.has(Decoration.Binding)
        rule = "in Vulkan, a resource needs a DescriptorSet and a Binding @UniformConstant-06677"
        require(bound or facts.before_legalization, variable, rule)
    if variable.op == Op.UntypedVariableKHR and not variable.args:
        rule = "in Vulkan, an untyped variable needs a data type @OpUntypedVariableKHR-11167"
        require(storage == StorageClass.UniformConstant, variable, rule)
        rule = "in Vulkan, only a descriptor heap needs no data type @OpUntypedVariableKHR-11347"
        require(variable.has(Decoration.BuiltIn), variable, rule)
        return
    if type.op == Op.TypeRuntimeArray:
        rule = "in Vulkan, only descriptors form runtime arrays @OpTypeRuntimeArray-04680"
        require(storage in _DESCRIPTORS, variable, rule)
        what = "a runtime array of descriptors @OpTypeRuntimeArray-04680"
        require_capability(facts, variable, Capability.RuntimeDescriptorArray, what)
    elif type.op == Op.TypeStruct and has(type, traits.HOLDS_RUNTIME_ARRAY):
        rule = "in Vulkan, only a buffer can end in a runtime array @OpTypeRuntimeArray-04680"
        require(storage in _DESCRIPTORS, variable, rule)
    if storage in _INTERFACE and has(type, traits.HOLDS_ADDRESS):
        rule = (
            "in Vulkan, an input or output cannot hold a PhysicalStorageBuffer pointer @Input-09557"
        )
        raise Violation(variable, rule)
    element = without_array(type)
    if storage == StorageClass.UniformConstant:
        rule = "in Vulkan, UniformConstant holds an opaque handle or an array of them, not {}"
        rule += " @UniformConstant-04655"
        require(element.op in _HANDLES or variable.op != Op.Variable, variable, rule, type)
        _check_not_laid_out(facts, variable)
    elif storage == StorageClass.TileAttachmentQCOM:
        image = element.args[0] if element.op == Op.TypeSampledImage else element
        rule = "in Vulkan, a tile attachment is 2D @OpTypeImage-10693"
        require(image.op != Op.TypeImage or image.literals[0] == Dim.Dim2D, variable, rule)
    elif storage == StorageClass.Uniform:
        rule = "in Vulkan, {} must be a Block or BufferBlock, or an array of them @"
        rule += "Uniform-06676" if element.op == Op.TypeStruct else "Uniform-06807"
        require(
            element.op == Op.TypeStruct and has(element, traits.HOLDS_BLOCK), variable, rule, type
        )
    elif storage == StorageClass.StorageBuffer:
        rule = "in Vulkan, {} must be a Block, or an array of them @"
        rule += "PushConstant-06675" if element.op == Op.TypeStruct else "Uniform-06807"
        require(has(element, traits.BLOCK), variable, rule, type)
    elif storage == StorageClass.PushConstant:
        vuid = "PushConstant-06675" if type.op == Op.TypeStruct else "PushConstant-06808"
        require(has(type, traits.BLOCK), variable, "in Vulkan, {} must be a Block @" + vuid, type)
    else:
        _check_not_laid_out(facts, variable)


def _check_not_laid_out(facts: Facts, variable: Instruction) -> None:
    storage, type = variable.literals[0], data_type(variable)
    if storage == StorageClass.Workgroup:
        allowed = has(type, traits.BLOCK)
    elif storage == StorageClass.UniformConstant:
        allowed = variable.has(Decoration.BuiltIn)
    else:
        private = storage in OWN_MEMORY
        allowed = not private or facts.version <= VERSION_1_4
    rule = "in Vulkan, this storage class cannot hold {}, which has an explicit layout @None-10684"
    require(
        allowed or not has(type, traits.HOLDS_LAYOUT | traits.HOLDS_BLOCK), variable, rule, type
    )


def _check_decorations(target: Instruction) -> None:
    for decoration in target.decorations:
        kind = decoration.kind
        if kind in (Decoration.GLSLShared, Decoration.GLSLPacked):
            rule = "is on {}, but Vulkan does not have it @GLSLShared-04669"
            raise decoration_error(target, kind, rule, target)
        if (
            kind in _STORAGE_OF_DECORATION
            and decoration.member < 0
            and target.op != Op.DecorationGroup
        ):
            classes, vuid = _STORAGE_OF_DECORATION[kind]
            if not has(target.type, traits.POINTER) or target.type.literals[0] not in classes:
                rule = "does not suit the storage class of {}" + vuid
                raise decoration_error(target, kind, rule, target)


def _check_modes(facts: Facts, entry: EntryPoint) -> None:
    modes = entry.modes
    for mode, vuid in (
        (ExecutionMode.OriginLowerLeft, "OriginLowerLeft-04653"),
        (ExecutionMode.PixelCenterInteger, "PixelCenterInteger-04654"),
    ):
        if mode in modes:
            raise Violation(modes[mode], "Vulkan does not have this mode @" + vuid)
    for mode, stage, vuid in (
        (ExecutionMode.NonCoherentTileAttachmentReadQCOM, stages.FRAGMENT, "Execution-10687"),
        (ExecutionMode.TileShadingRateQCOM, stages.COMPUTE, "Execution-10688"),
    ):
        if mode in modes and entry.stage != stage:
            raise Violation(
                modes[mode], f"this mode needs the model {stages.stage_names(stage)} @{vuid}"
            )
    if ExecutionMode.LocalSizeId in modes:
        options = facts.options
        allowed = options.allow_localsizeid or options.target_env.name not in _BEFORE_LOCAL_SIZE_ID
        require(allowed, modes[ExecutionMode.LocalSizeId], "LocalSizeId needs Vulkan 1.3")
    sized = ExecutionMode.LocalSize in modes or ExecutionMode.LocalSizeId in modes
    if ExecutionMode.TileShadingRateQCOM in modes:
        rule = "a tile shading rate takes the place of a workgroup size @TileShadingRateQCOM-10692"
        require(not sized, entry.inst, rule)
    elif entry.stage & stages.WORKGROUPS and entry.inst.op == Op.EntryPoint:
        rule = "in Vulkan, this stage needs LocalSize, LocalSizeId or a WorkgroupSize @None-10685"
        require(sized or facts.workgroup_size is not None, entry.inst, rule)
    if entry.stage == stages.MESH_EXT:
        for mode, vuid in (
            (ExecutionMode.OutputVertices, "MeshEXT-07330"),
            (ExecutionMode.OutputPrimitivesEXT, "MeshEXT-07331"),
        ):
            require(modes[mode].literals[1] != 0, modes[mode], "the count cannot be zero @" + vuid)
    if facts.has(Capability.TileShadingQCOM):
        rule = "TileShadingQCOM is for compute and fragment shaders @TileShadingQCOM-10686"
        require(entry.stage & (stages.COMPUTE | stages.FRAGMENT) != 0, entry.inst, rule)


def _check_used_variables(facts: Facts, entry: EntryPoint) -> None:
    for variable in entry.variables:
        allowed, vuid = _STAGES_OF_STORAGE.get(variable.literals[0], (stages.ALL, ""))
        if entry.stage & ~allowed:
            raise Violation(
                entry.inst, "this stage lacks the storage class of {} @" + vuid, variable
            )
    seen: set[int] = set()
    for variable in dict.fromkeys(entry.interface + entry.variables):
        storage = variable.literals[0]
        if storage in seen and storage in _ONE_PER_ENTRY_POINT:
            banked = storage == StorageClass.PushConstant and facts.has(
                Capability.PushConstantBanksNV
            )
            name = enumerant_name("StorageClass", storage)
            rule = (
                f"an entry point can use only one {name} variable @{_ONE_PER_ENTRY_POINT[storage]}"
            )
            require(banked, entry.inst, rule)
        seen.add(storage)
