"""Vulkan's rules for inputs and outputs: locations and interpolation."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.annotations import decoration_value
from spvopt.ir.core import Instruction
from spvopt.spec.enums import Decoration, StorageClass
from spvopt.spec.opcodes import Op
from spvopt.validation import stages, traits
from spvopt.validation.decorations import member_values
from spvopt.validation.entry_points import EntryPoint
from spvopt.validation.facts import Violation, require
from spvopt.validation.traits import (
    has,
    is_array,
    is_scalar_or_vector_of,
    known_value,
    lanes,
    width,
    without_array,
    without_arrays,
)
from spvopt.validation.variables import data_type, is_variable

_GRAPHICS: Final = stages.VERTEX | stages.TESSELLATION | stages.GEOMETRY | stages.FRAGMENT
INTERPOLATIONS: Final = (
    Decoration.Flat, Decoration.NoPerspective, Decoration.Sample, Decoration.Centroid,
)  # fmt: skip
_NEVER_PASSED: Final = (
    (traits.HOLDS_BFLOAT16, "BFloat16 @OpTypeFloat-10370"),
    (
        traits.HOLDS_FLOAT8 | traits.HOLDS_MICROSCALING,
        "floats of 8 bits or fewer @OpTypeFloat-10823",
    ),
)
# Overlaps past this are not looked for, so that a huge array costs nothing.
_LAST_LOCATION: Final = 4095


def check_components(target: Instruction) -> None:
    """Of a variable, or of a struct's members."""
    if is_variable(target):
        first = decoration_value(target, Decoration.Component)
        if first is not None:
            _check_component(target, data_type(target), first)
    elif target.op == Op.TypeStruct:
        for member, first in member_values(target, Decoration.Component).items():
            _check_component(target, target.args[member], first)


def _check_component(target: Instruction, type: Instruction, first: int) -> None:
    type = without_arrays(type)
    rule = "in Vulkan, only scalars and vectors of numbers have a Component @Component-10583"
    require(is_scalar_or_vector_of(type, traits.NUMBER), target, rule)
    require(first <= 3, target, "a Component is at most 3 @Component-04920")
    count, vuid = lanes(type), "04921"
    if width(type) == 64:
        rule = "a vector of more than two 64-bit numbers cannot have a Component @Component-07703"
        require(count <= 2, target, rule)
        require(first % 2 == 0, target, "a 64-bit number needs an even Component @Component-04923")
        count, vuid = 2 * count, "04922"
    require(first + count <= 4, target, "the components overflow their location @Component-" + vuid)


def check_interface(entry: EntryPoint) -> None:
    # For each storage class, patch or not and blend index: the components taken, by location.
    spaces: dict[tuple[int, bool, int], dict[int, int]] = {}
    for variable in dict.fromkeys(entry.interface):
        storage = variable.literals[0]
        if storage == StorageClass.TileImageEXT:
            location = decoration_value(variable, Decoration.Location)
            taken = spaces.setdefault((storage, False, 0), {})
            if location is None or location in taken:
                rule = "in Vulkan, a tile image needs a Location of its own @TileImageEXT-08723"
                raise Violation(variable, rule)
            taken[location] = 1
        elif storage in (StorageClass.Input, StorageClass.Output):
            _check_interpolation(entry, variable, storage)
            _check_contents(entry, variable, storage)
            if entry.stage & _GRAPHICS and not variable.has(Decoration.BuiltIn):
                index = decoration_value(variable, Decoration.Index) or 0
                key = (storage, variable.has(Decoration.Patch), index)
                _assign_locations(spaces.setdefault(key, {}), entry, variable)


def _check_contents(entry: EntryPoint, variable: Instruction, storage: int) -> None:
    type, is_input = data_type(variable), storage == StorageClass.Input
    for held, what in _NEVER_PASSED:
        if has(type, held):
            raise Violation(variable, "in Vulkan, an input or output cannot hold " + what)
    if variable.has(Decoration.Index):
        rule = "only a fragment output has an Index"
        require(entry.stage == stages.FRAGMENT and not is_input, variable, rule)
    if variable.has(Decoration.PerVertexKHR):
        rule = "only a fragment input is PerVertexKHR @PerVertexKHR-06777"
        require(entry.stage == stages.FRAGMENT, variable, rule)
        require(is_array(type), variable, "a PerVertexKHR input must be an array @Input-06778")
    if entry.stage == stages.MESH_EXT and not is_input and not variable.has(Decoration.BuiltIn):
        require(type.op == Op.TypeArray, variable, "a mesh shader's output must be an array")


def _check_interpolation(entry: EntryPoint, variable: Instruction, storage: int) -> None:
    is_input = storage == StorageClass.Input
    if entry.stage == (stages.VERTEX if is_input else stages.FRAGMENT):
        for kind in INTERPOLATIONS:
            rule = "vertex inputs and fragment outputs are not interpolated @"
            rule += "Flat-06202" if is_input else "Flat-06201"
            require(not variable.has(kind), variable, rule)
    elif entry.stage == stages.FRAGMENT:
        type = data_type(variable)
        if has(type, traits.SCALAR | traits.VECTOR) and (
            has(type, traits.INT) or width(type) == 64
        ):
            rule = "in Vulkan, a fragment input of integers or doubles must be Flat @Flat-04744"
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
        rule = "in Vulkan, a variable and its members cannot both have a Location @Location-04918"
        require(not member_values(type, Decoration.Location), variable, rule)
        first = decoration_value(variable, Decoration.Component) or 0
        _occupy(taken, variable, type, location, first)
        return
    rule = "in Vulkan, an input or output needs a Location @"
    rule += "Location-04917" if type.op == Op.TypeStruct else "Location-04916"
    require(has(type, traits.BLOCK), variable, rule)
    locations = member_values(type, Decoration.Location)
    components = member_values(type, Decoration.Component)
    for member, member_type in enumerate(type.args):
        if member not in locations:
            rule = f"in Vulkan, member {member} of {{}} needs a Location @Location-04919"
            raise Violation(variable, rule, type)
        rule = "in Vulkan, only a block's own members have a Location @Location-04918"
        require(not member_values(without_arrays(member_type), Decoration.Location), variable, rule)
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
            rule = "only numbers, and aggregates of them, have locations"
            require(has(type, traits.COMPONENT | traits.POINTER), variable, rule)
            wide = width(type) == 64 or has(type, traits.POINTER)
            count = min(max(lanes(type), 1), 4) * (2 if wide else 1)
            components = ((1 << count) - 1) << min(first, 3)
            while components:
                if taken.get(location, 0) & components & 15:
                    vuid = "08721" if variable.literals[0] == StorageClass.Input else "08722"
                    rule = f"location {location} is assigned twice @OpEntryPoint-{vuid}"
                    raise Violation(variable, rule)
                taken[location] = taken.get(location, 0) | components & 15
                components >>= 4
                location += 1
