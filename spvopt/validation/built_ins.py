"""Holding built-in variables to built_in_table.py, and to the rules that it cannot state."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import NOTHING, Annotation, Instruction
from spvopt.spec.classes import enumerant_name
from spvopt.spec.enums import BuiltIn, Capability, Decoration, ExecutionMode, StorageClass
from spvopt.spec.opcodes import Op
from spvopt.validation import stages, traits
from spvopt.validation.built_in_table import BUILT_INS
from spvopt.validation.entry_points import EntryPoint
from spvopt.validation.facts import Facts, Violation, require
from spvopt.validation.needs import has_any
from spvopt.validation.signatures import pattern_of, rows_by_number
from spvopt.validation.traits import UNKNOWN, has, is_array, length_of, without_arrays
from spvopt.validation.variables import data_type, is_variable

_ROWS: Final = rows_by_number(BUILT_INS, BuiltIn)
_STAGES: Final = {
    "all": stages.ALL,
    "vertex": stages.VERTEX,
    "control": stages.TESS_CONTROL,
    "evaluation": stages.TESS_EVALUATION,
    "geometry": stages.GEOMETRY,
    "arrayed": stages.TESSELLATION | stages.GEOMETRY,
    "fragment": stages.FRAGMENT,
    "compute": stages.COMPUTE,
    "task": stages.TASK,
    "mesh": stages.MESH,
    "nv": stages.MESH_NV,
    "rays": stages.RAYS,
    "intersection": stages.INTERSECTION,
    "hit": stages.ANY_HIT | stages.CLOSEST_HIT,
    "miss": stages.MISS,
}
# For a mesh shader's: the VUIDs of PerPrimitiveEXT, and of the size as a variable and as a member.
_PER_PRIMITIVE: Final = {
    BuiltIn.PrimitiveId: ("07040", "10596", "10597"),
    BuiltIn.Layer: ("07039", "10593", "10594"),
    BuiltIn.ViewportIndex: ("07060", "10602", "10603"),
    BuiltIn.PrimitiveShadingRateKHR: ("07059", "10599", "10600"),
    BuiltIn.CullPrimitiveEXT: ("07038", "10589", "10590"),
}
# The mode that each needs, and the VUIDs of that and of its size.
_INDICES: Final = {
    BuiltIn.PrimitivePointIndicesEXT: (ExecutionMode.OutputPoints, "07042", "07046"),
    BuiltIn.PrimitiveLineIndicesEXT: (ExecutionMode.OutputLinesEXT, "07048", "07052"),
    BuiltIn.PrimitiveTriangleIndicesEXT: (ExecutionMode.OutputTrianglesEXT, "07054", "07058"),
}
# What lets a vertex or an evaluation shader write them, besides ShaderViewportIndexLayerEXT.
_EARLY_OUTPUTS: Final = {
    BuiltIn.Layer: (Capability.ShaderLayer, "04273"),
    BuiltIn.ViewportIndex: (Capability.ShaderViewportIndex, "04405"),
}
_HEAPS: Final = {BuiltIn.SamplerHeapEXT: "11239", BuiltIn.ResourceHeapEXT: "11241"}
_NEVER_MEMBERS: Final = (
    BuiltIn.SubgroupSize, BuiltIn.SubgroupId, BuiltIn.NumSubgroups,
    BuiltIn.SubgroupLocalInvocationId, BuiltIn.SubgroupEqMask, BuiltIn.SubgroupGeMask,
    BuiltIn.SubgroupGtMask, BuiltIn.SubgroupLeMask, BuiltIn.SubgroupLtMask,
    BuiltIn.SamplerHeapEXT, BuiltIn.ResourceHeapEXT, BuiltIn.WorkgroupSize,
)  # fmt: skip
_WITH_PRIMITIVES: Final = (
    Capability.Geometry, Capability.Tessellation, Capability.MeshShadingEXT,
    Capability.MeshShadingNV,
)  # fmt: skip


def _stage_bits(text: str) -> int:
    bits = 0
    for word in text.split()[1:]:
        bits = bits & ~_STAGES[word[1:]] if word[0] == "-" else bits | _STAGES[word]
    return bits


class _Row:
    def __init__(self, text: str) -> None:
        type, inputs, outputs, vuids = text.split(",")
        self.may_be_arrayed = type.endswith("^")
        self.pattern = pattern_of(type.strip(" ^"))
        self.inputs = _stage_bits(inputs)
        self.outputs = _stage_bits(outputs)
        self.stage_vuid, storage, self.type_vuid = vuids.split()
        self.storage_vuids = (storage.split("/") * 3)[:3]


_PARSED: Final[dict[int, _Row]] = {}


def _row_of(built_in: int) -> _Row | None:
    if built_in not in _PARSED and built_in in _ROWS:
        _PARSED[built_in] = _Row(_ROWS[built_in])
    return _PARSED.get(built_in)


class _Declaration:
    """A built-in as one variable has it: as a whole, or as a member of its struct."""

    def __init__(
        self, decoration: Annotation, target: Instruction, variable: Instruction, kinds: set[int]
    ) -> None:
        self.built_in = decoration.literals[0]
        self.member = decoration.member
        self.target = target
        self.variable = variable  # NOTHING for a constant, or for a struct by itself
        self.kinds = kinds  # of the decorations on its variable and on any member of its struct
        self.row = _row_of(self.built_in)

    def require(self, holds: bool, problem: str, vuid: str = "-") -> None:
        if not holds:
            name = enumerant_name("BuiltIn", self.built_in)
            tag = "" if vuid == "-" else f" @{vuid if '-' in vuid else f'{name}-{name}-{vuid}'}"
            where = self.target if self.variable is NOTHING else self.variable
            raise Violation(where, f"in Vulkan, the built-in {name} {problem}{tag}")

    def type(self) -> Instruction:
        if self.member >= 0:
            return self.target.args[self.member]
        return data_type(self.target) if is_variable(self.target) else self.target.type

    def check_type(self, row: _Row, arrayed: bool) -> None:
        type = self.type()
        problem = row.pattern.mismatch(self.target, type)
        if problem and arrayed and is_array(type):
            problem = row.pattern.mismatch(self.target, type.args[0]) and problem
        if problem:
            self.require(False, f"must {problem}", row.type_vuid)

    def has(self, kind: int) -> bool:
        return kind in self.kinds


def _declarations_on(target: Instruction, variable: Instruction) -> list[_Declaration]:
    if not any(decoration.kind == Decoration.BuiltIn for decoration in target.decorations):
        return []
    is_struct = target.op == Op.TypeStruct
    kinds = {decoration.kind for decoration in target.decorations + variable.decorations}
    return [
        _Declaration(decoration, target, variable, kinds)
        for decoration in target.decorations
        if decoration.kind == Decoration.BuiltIn
        and (0 <= decoration.member < len(target.args) if is_struct else decoration.member < 0)
    ]


def check_built_ins(facts: Facts, entries: list[EntryPoint]) -> None:
    declared: dict[Instruction, list[_Declaration]] = {}
    for inst in facts.module.globals:
        if is_variable(inst):
            struct = without_arrays(data_type(inst))
            found = _declarations_on(inst, inst)
            for each in found:
                _check_declaration(each)
            found += _declarations_on(struct, inst) if has(struct, traits.BUILT_INS) else []
            for each in found:
                _check_storage(each)
            declared[inst] = found
        elif inst.decorations:
            for each in _declarations_on(inst, NOTHING):
                _check_declaration(each)
    for entry in entries:
        seen: set[tuple[int, int]] = set()
        used = set(entry.variables)
        for variable in dict.fromkeys(entry.interface):
            for each in declared[variable]:
                storage = variable.literals[0]
                is_input = storage == StorageClass.Input
                if is_input or storage == StorageClass.Output:
                    vuid = "OpEntryPoint-09658" if is_input else "OpEntryPoint-09659"
                    is_new = (storage, each.built_in) not in seen
                    each.require(is_new, "repeats a built-in of the entry point", vuid)
                    seen.add((storage, each.built_in))
                if entry.stage == stages.MESH_EXT and not is_input and variable in used:
                    _check_mesh_output(entry, each)
        for variable in entry.variables:
            for each in declared[variable]:
                _check_use(facts, entry, each)
    _check_workgroup_size(facts, entries)


def _check_declaration(each: _Declaration) -> None:
    row = each.row
    each.require(each.built_in != BuiltIn.VertexId, "does not exist", "BuiltIn-04668")
    located = each.has(Decoration.Location) or each.has(Decoration.Component)
    each.require(not located, "cannot have a Location or a Component", "Location-04915")
    if each.member >= 0:
        each.require(each.built_in not in _NEVER_MEMBERS, "cannot be a member")
    if row is not None and not row.may_be_arrayed:  # else the stage decides
        each.check_type(row, False)
    if each.built_in in (BuiltIn.TessLevelInner, BuiltIn.TessLevelOuter):
        each.require(each.has(Decoration.Patch), "needs Patch", "TessLevelInner-10880")


def _check_storage(each: _Declaration) -> None:
    storage, row = each.variable.literals[0], each.row
    if each.built_in in _HEAPS:
        is_constant = storage == StorageClass.UniformConstant or each.variable.op == Op.Variable
        each.require(is_constant, "must be UniformConstant", _HEAPS[each.built_in])
    elif row is not None:
        fits = row.inputs if storage == StorageClass.Input else 0
        fits = row.outputs if storage == StorageClass.Output else fits
        if not fits:
            classes = ["an Input"] * bool(row.inputs) + ["an Output"] * bool(row.outputs)
            each.require(False, f"must be {' or '.join(classes)}", row.storage_vuids[2])


def _check_use(facts: Facts, entry: EntryPoint, each: _Declaration) -> None:
    row, stage, built_in = each.row, entry.stage, each.built_in
    if row is None or not stage:
        return
    allowed = row.inputs | row.outputs
    if not stage & allowed:
        problem = f"is not in the {stages.stage_names(stage)} stage"
        each.require(False, problem, row.stage_vuid)
    is_input = each.variable.literals[0] == StorageClass.Input
    if row.may_be_arrayed:
        arrayed = (
            stage & _STAGES["arrayed"] or stage & stages.MESH or built_in == BuiltIn.PrimitiveId
        )
        each.check_type(row, bool(arrayed) and each.member < 0)
    if is_input:
        each.require(stage & row.inputs != 0, "is an Output in this stage", row.storage_vuids[0])
    else:
        each.require(stage & row.outputs != 0, "is an Input in this stage", row.storage_vuids[1])
    if built_in == BuiltIn.FragDepth:
        each.require(ExecutionMode.DepthReplacing in entry.modes, "needs DepthReplacing", "04216")
    elif built_in == BuiltIn.PrimitiveId and stage == stages.FRAGMENT:
        problem = "needs a capability for geometry, tessellation or mesh shaders"
        each.require(has_any(facts, _WITH_PRIMITIVES), problem, "PrimitiveId-Fragment-04333")
    elif built_in in _EARLY_OUTPUTS and stage & (stages.VERTEX | stages.TESS_EVALUATION):
        capability, vuid = _EARLY_OUTPUTS[built_in]
        enabled = has_any(facts, (capability, Capability.ShaderViewportIndexLayerEXT))
        each.require(enabled, "needs ShaderViewportIndexLayerEXT in this stage", vuid)


def _check_mesh_output(entry: EntryPoint, each: _Declaration) -> None:
    if each.built_in in _PER_PRIMITIVE:
        vuids = _PER_PRIMITIVE[each.built_in]
        each.require(each.has(Decoration.PerPrimitiveEXT), "needs PerPrimitiveEXT", vuids[0])
        size_vuid = vuids[1] if each.member < 0 else vuids[2]
    elif each.built_in in _INDICES:
        mode, vuid, size_vuid = _INDICES[each.built_in]
        each.require(mode in entry.modes, "is for another kind of primitive", vuid)
    else:
        return
    count = entry.modes[ExecutionMode.OutputPrimitivesEXT].literals[1]
    fits = length_of(data_type(each.variable)) in (UNKNOWN, count)
    each.require(fits, f"needs an element for each of the {count} primitives", size_vuid)


def _check_workgroup_size(facts: Facts, entries: list[EntryPoint]) -> None:
    """It is a constant, so no entry point lists it."""
    size = facts.workgroup_size
    roots = [entry.function for entry in entries if entry.stage & ~stages.WORKGROUPS]
    for function in facts.call_tree(roots) if size is not None else []:
        for inst in function.instructions():
            rule = "in Vulkan, only a stage with workgroups has the built-in WorkgroupSize"
            require(size not in inst.args, inst, rule + " @WorkgroupSize-WorkgroupSize-04425")
