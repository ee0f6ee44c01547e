"""Vulkan's rules for inputs and outputs: built-ins, locations and interpolation."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.annotations import decoration_value
from spvopt.ir.core import Instruction
from spvopt.spec.classes import enumerant_name
from spvopt.spec.enums import BuiltIn, Decoration, StorageClass
from spvopt.spec.opcodes import Op
from spvopt.validation import stages, traits
from spvopt.validation.decorations import member_values
from spvopt.validation.entry_points import EntryPoint
from spvopt.validation.facts import Violation, require
from spvopt.validation.signatures import pattern_of, rows_by_number
from spvopt.validation.traits import has, is_array, known_value, lanes, width, without_array
from spvopt.validation.variables import data_type, is_variable

# In signature_table.py's notation. Arrays of these, such as one per vertex, are allowed too.
_BUILT_IN_TYPES: Final = rows_by_number(
    """
Position FragCoord: float32x4
PointSize FragDepth ClipDistance CullDistance TessLevelOuter TessLevelInner RayTminKHR RayTmaxKHR:
  float32
PointCoord SamplePosition: float32x2
TessCoord WorldRayOriginKHR WorldRayDirectionKHR ObjectRayOriginKHR ObjectRayDirectionKHR
  BaryCoordKHR BaryCoordNoPerspKHR: float32x3
ObjectToWorldKHR WorldToObjectKHR: float32x3xN
FrontFacing HelperInvocation FullyCoveredEXT: bool
InvocationId Layer ViewportIndex PatchVertices SampleId SampleMask VertexIndex
  InstanceIndex BaseVertex BaseInstance DrawIndex ViewIndex DeviceIndex LocalInvocationIndex
  SubgroupSize NumSubgroups SubgroupId SubgroupLocalInvocationId InstanceCustomIndexKHR HitKindKHR
  IncomingRayFlagsKHR RayGeometryIndexKHR ShadingRateKHR PrimitiveShadingRateKHR: int32
NumWorkgroups WorkgroupSize WorkgroupId LocalInvocationId GlobalInvocationId LaunchIdKHR
  LaunchSizeKHR: int32x3
SubgroupEqMask SubgroupGeMask SubgroupGtMask SubgroupLeMask SubgroupLtMask: int32x4
""",
    BuiltIn,
)
_GRAPHICS: Final = stages.VERTEX | stages.TESSELLATION | stages.GEOMETRY | stages.FRAGMENT
_INTERPOLATIONS: Final = (
    Decoration.Flat, Decoration.NoPerspective, Decoration.Sample, Decoration.Centroid,
)  # fmt: skip
# Overlaps past this are not looked for, so that a huge array costs nothing.
_LAST_LOCATION: Final = 4095


def check_built_ins(target: Instruction) -> None:
    for decoration in target.decorations:
        if decoration.kind != Decoration.BuiltIn or target.op == Op.DecorationGroup:
            continue
        built_in = decoration.literals[0]
        if is_variable(target):
            located = target.has(Decoration.Location) or target.has(Decoration.Component)
            require(not located, target, "a built-in cannot have a Location or a Component")
            type = data_type(target)
        elif target.op == Op.TypeStruct and 0 <= decoration.member < len(target.args):
            type = target.args[decoration.member]
        else:
            type = target.type
        if built_in in _BUILT_IN_TYPES:
            pattern = pattern_of(_BUILT_IN_TYPES[built_in].strip())
            problem = pattern.mismatch(target, without_array(without_array(type)))
            if problem:
                name = enumerant_name("BuiltIn", built_in)
                raise Violation(target, f"in Vulkan, the built-in {name} must {problem}")


def check_interface(entry: EntryPoint) -> None:
    # For each storage class, patch or not and blend index: the components taken, by location.
    spaces: dict[tuple[int, bool, int], dict[int, int]] = {}
    located: set[Instruction] = set()
    built_ins: set[tuple[int, int]] = set()
    for variable in entry.interface:
        storage = variable.literals[0]
        if storage not in (StorageClass.Input, StorageClass.Output):
            continue
        _check_interpolation(entry, variable, storage)
        built_in = decoration_value(variable, Decoration.BuiltIn)
        if built_in is not None:
            rule = "{} repeats a built-in of the entry point"
            require((storage, built_in) not in built_ins, entry.inst, rule, variable)
            built_ins.add((storage, built_in))
        elif entry.stage & _GRAPHICS and variable not in located:
            located.add(variable)
            index = decoration_value(variable, Decoration.Index) or 0
            key = (storage, variable.has(Decoration.Patch), index)
            _assign_locations(spaces.setdefault(key, {}), entry, variable)


def _check_interpolation(entry: EntryPoint, variable: Instruction, storage: int) -> None:
    is_input = storage == StorageClass.Input
    if entry.stage == (stages.VERTEX if is_input else stages.FRAGMENT):
        for kind in _INTERPOLATIONS:
            rule = "vertex inputs and fragment outputs are not interpolated"
            require(not variable.has(kind), variable, rule)
    elif entry.stage == stages.FRAGMENT:
        type = data_type(variable)
        if has(type, traits.SCALAR | traits.VECTOR) and (
            has(type, traits.INT) or width(type) == 64
        ):
            rule = "in Vulkan, a fragment input of integers or doubles must be Flat"
            require(variable.has(Decoration.Flat), variable, rule)


def _is_per_vertex(stage: int, variable: Instruction) -> bool:
    is_input = variable.literals[0] == StorageClass.Input
    if stage == stages.FRAGMENT:
        return is_input and variable.has(Decoration.PerVertexKHR)
    if stage == stages.GEOMETRY:
        return is_input or variable.has(Decoration.PassthroughNV)
    arrayed = stage == stages.TESS_CONTROL or (stage == stages.TESS_EVALUATION and is_input)
    return arrayed and not variable.has(Decoration.Patch)


def _assign_locations(taken: dict[int, int], entry: EntryPoint, variable: Instruction) -> None:
    type = data_type(variable)
    if _is_per_vertex(entry.stage, variable):
        type = without_array(type)
    if has(type, traits.BUILT_INS):
        return
    location = decoration_value(variable, Decoration.Location)
    if location is not None:
        first = decoration_value(variable, Decoration.Component) or 0
        _occupy(taken, variable, type, location, first)
        return
    require(has(type, traits.BLOCK), variable, "in Vulkan, an input or output needs a Location")
    locations = member_values(type, Decoration.Location)
    components = member_values(type, Decoration.Component)
    for member, member_type in enumerate(type.args):
        if member not in locations:
            raise Violation(variable, f"in Vulkan, member {member} of {{}} needs a Location", type)
        _occupy(taken, variable, member_type, locations[member], components.get(member, 0))


def _occupy(
    taken: dict[int, int], variable: Instruction, type: Instruction, location: int, first: int
) -> None:
    pending = [type]
    steps = 0
    while pending and location <= _LAST_LOCATION and steps < 16 * _LAST_LOCATION:
        steps += 1
        del pending[: -_LAST_LOCATION - 1]
        type = pending.pop()
        if type.op == Op.TypeStruct:
            pending += type.args[_LAST_LOCATION::-1]
        elif type.op == Op.TypeMatrix:
            pending += [type.args[0]] * type.literals[0]
        elif is_array(type):
            length = known_value(type.args[1]) if type.op == Op.TypeArray else 1
            pending += [type.args[0]] * min(max(length, 1), _LAST_LOCATION + 1)
        else:
            wide = width(type) == 64 or has(type, traits.POINTER)
            count = min(max(lanes(type), 1), 4) * (2 if wide else 1)
            components = ((1 << count) - 1) << min(first, 3)
            while components:
                if taken.get(location, 0) & components & 15:
                    raise Violation(variable, f"location {location} is assigned twice")
                taken[location] = taken.get(location, 0) | components & 15
                components >>= 4
                location += 1
