"""Passes that turn a front end's raw output into valid Vulkan SPIR-V."""

from spvopt.ir.module import Module
from spvopt.passes.entry import MODULE, Pass, Step
from spvopt.passes.legalize.legality import may_need_legalizing
from spvopt.spec.enums import Capability


def _has_interlocks(module: Module) -> bool:
    return module.has_extension("SPV_EXT_fragment_shader_interlock")


def _interpolates(module: Module) -> bool:
    return module.has_capability(Capability.InterpolationFunction)


FIX_STORAGE_CLASS: Pass = Pass(
    "--fix-storage-class",
    "Give every pointer the storage class and pointee type of the variable that it comes from.",
    MODULE,
    "legalize.pointers:fix_storage_class",
)
FLATTEN_RESOURCE_ARRAYS: Pass = Pass(
    "--legalize-multidim-array",
    "Give arrays of arrays of resources a single dimension, as Vulkan requires.",
    MODULE,
    "legalize.arrays:flatten_resource_arrays",
    (True,),
)
FIX_INTERPOLANTS: Pass = Pass(
    "--interpolate-fixup",
    "Make InterpolateAt* take a pointer to the input, where HLSL front ends pass its value.",
    MODULE,
    "legalize.interpolants:fix_interpolants",
    should_run=_interpolates,
)
FIX_FORWARD_REFERENCES: Pass = Pass(
    "--fix-opextinst-opcodes",
    "Use OpExtInstWithForwardRefsKHR exactly where a non-semantic instruction refers ahead.",
    MODULE,
    "legalize.forward_references:fix_forward_references",
)
PASSES: list[Pass] = [
    FIX_STORAGE_CLASS,
    FLATTEN_RESOURCE_ARRAYS,
    FIX_INTERPOLANTS,
    FIX_FORWARD_REFERENCES,
]

# Steps of --legalize-hlsl that have no flag.
FLATTEN_WHERE_POSSIBLE: Step = Step(
    FLATTEN_RESOURCE_ARRAYS.name, MODULE, FLATTEN_RESOURCE_ARRAYS.engine, (False,)
)
PLACE_INTERLOCKS: Step = Step(
    "place-interlocks", MODULE, "legalize.interlocks:place_interlocks", should_run=_has_interlocks
)
WARN_UNRESOLVED: Step = Step("warn-unresolved", MODULE, "legalize.unresolved:warn_unresolved")
NUMBER_RESOURCES: Step = Step(
    "number-resources", MODULE, "legalize.tags:number_resources", should_run=may_need_legalizing
)
