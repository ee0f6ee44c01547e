"""What the OpenCL environments add about capabilities, addressing and images."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.enums import AddressingModel, Capability, Dim, MemoryModel
from spvopt.spec.needs import enumerant_needs
from spvopt.spec.opcodes import Op
from spvopt.validation.facts import Facts, require
from spvopt.validation.types import ARRAYED, DIM, FORMAT, MULTISAMPLED, SAMPLED

# The first version of OpenCL that has each, in its core or as an option.
_CAPABILITIES: Final = {
    "1.2": (
        Capability.Addresses, Capability.Linkage, Capability.Kernel, Capability.Vector16,
        Capability.Float16Buffer, Capability.Float16, Capability.Float64, Capability.Groups,
        Capability.Int8, Capability.Int16, Capability.Int64, Capability.ImageBasic,
    ),
    "2.0": (Capability.Pipes, Capability.DeviceEnqueue, Capability.GenericPointer),
    "2.2": (Capability.SubgroupDispatch, Capability.PipeStorage),
}  # fmt: skip
_WITH_IMAGES: Final = {
    "1.2": (
        Capability.LiteralSampler, Capability.Sampled1D, Capability.Image1D,
        Capability.SampledBuffer, Capability.ImageBuffer,
    ),
    "2.0": (Capability.ImageReadWrite,),
}  # fmt: skip


def check_for_opencl(facts: Facts) -> None:
    module, name = facts.module, facts.options.target_env.name
    tables = [_CAPABILITIES, _WITH_IMAGES] if facts.has(Capability.ImageBasic) else [_CAPABILITIES]
    version = name.removeprefix("opencl").removesuffix("embedded")
    allowed = {
        capability
        for table in tables
        for first, capabilities in table.items()
        for capability in capabilities
        if first <= version and not (capability == Capability.Int64 and name.endswith("embedded"))
    }
    for inst in module.capabilities:
        needs = enumerant_needs("Capability", inst.literals[-1])
        extended = needs is not None and not facts.extensions.isdisjoint(needs[1])
        require(extended or inst.literals[-1] in allowed, inst, f"{name} lacks this capability")
    model = module.memory_model[0]
    is_physical = facts.addressing in (AddressingModel.Physical32, AddressingModel.Physical64)
    require(is_physical, model, "in OpenCL, addressing is Physical32 or Physical64")
    require(model.literals[1] == MemoryModel.OpenCL, model, "in OpenCL, the memory model is OpenCL")
    for inst in module.globals:
        if inst.op == Op.TypeImage:
            _check_image(inst)


def _check_image(type: Instruction) -> None:
    fields = type.literals
    require(type.args[0].op == Op.TypeVoid, type, "in OpenCL, the sampled type is void")
    require(
        not fields[MULTISAMPLED] and not fields[SAMPLED], type, "in OpenCL, MS and Sampled are 0"
    )
    is_flat = fields[DIM] in (Dim.Dim1D, Dim.Dim2D)
    require(is_flat or not fields[ARRAYED], type, "in OpenCL, only 1D and 2D images are arrayed")
    require(len(fields) > FORMAT + 1, type, "in OpenCL, an image needs an access qualifier")
