"""Portable code for three of AMD's extensions."""

from __future__ import annotations

from spvopt.errors import Error
from spvopt.evaluate.floats import from_float
from spvopt.hints import Final
from spvopt.ir.builder import Builder
from spvopt.ir.core import Instruction
from spvopt.ir.extensions import remove_extension
from spvopt.ir.module import Module
from spvopt.ir.splice import Splicer
from spvopt.ir.types import width_of
from spvopt.passes.context import Context
from spvopt.passes.declarations.amd_ballot import GROUP_OPERATIONS, Ballot
from spvopt.spec.enums import Capability, Scope
from spvopt.spec.environments import VERSION_1_3
from spvopt.spec.layout import extended_set
from spvopt.spec.needs import opcode_needs
from spvopt.spec.opcodes import Glsl, Op
from spvopt.spec.strings import unpack_string

_EXTENSIONS: Final = (
    "SPV_AMD_shader_ballot",
    "SPV_AMD_gcn_shader",
    "SPV_AMD_shader_trinary_minmax",
)
_ORDERINGS: Final = {
    "F": (Glsl.FMin, Glsl.FMax, Glsl.FClamp),
    "U": (Glsl.UMin, Glsl.UMax, Glsl.UClamp),
    "S": (Glsl.SMin, Glsl.SMax, Glsl.SClamp),
}


def replace_amd_extensions(module: Module, context: Context) -> bool:
    """Subgroup operations raise the module to SPIR-V 1.3.

    %m = OpExtInst %int %amd SMax3AMD %a %b %c    =>    %t = OpExtInst %int %glsl SMax %a %b
                                                        %m = OpExtInst %int %glsl SMax %t %c
    """
    sets = {i: name for i in module.imports if (name := unpack_string(i.literals)) in _EXTENSIONS}
    if not sets and not any(map(module.has_extension, _EXTENSIONS)):
        return False
    splicer, ballot = Splicer(module), Ballot(module)
    for function in module.bodies():
        for inst in function.instructions():
            if inst.op in GROUP_OPERATIONS:
                ballot.replace_group_operation(inst)
            elif inst.op == Op.ExtInst and inst.args[0] in sets:
                extension, builder = sets[inst.args[0]], splicer.before(inst)
                name = (extended_set(extension) or {})[inst.literals[0]][0]
                if extension == "SPV_AMD_shader_ballot":
                    result = ballot.emit(name, builder, function, inst)
                else:
                    result = _emit(name, builder, inst.type, inst.args[1:])
                # The last instruction of the new code takes over the id, name and decorations.
                builder.block.body.remove(result)
                inst.become(result.op, result.args, result.literals)
    splicer.finish()
    if ballot.is_used and module.version < VERSION_1_3:
        environment = context.options.validator.target_env
        if environment.newest_version < VERSION_1_3:
            raise Error(f"subgroup operations need SPIR-V 1.3, which {environment.name} lacks")
        module.version = VERSION_1_3
    ballot.list_inputs()
    for imported in sets:
        imported.remove()
    for name in _EXTENSIONS:
        remove_extension(module, name)
    # Vulkan allows this capability only with the extension.
    if not any(Capability.Groups in choices for choices in _opcode_needs(module)):
        for inst in module.capabilities:
            if inst.literals[-1] == Capability.Groups:
                inst.remove()
    return True


def _opcode_needs(module: Module) -> list[tuple[int, ...]]:
    opcodes = dict.fromkeys(inst.op for inst in module.instructions())
    return [needs[0] for needs in map(opcode_needs, opcodes) if needs is not None]


def _emit(name: str, builder: Builder, type: Instruction, args: list[Instruction]) -> Instruction:
    module = builder.module
    if name == "TimeAMD":
        module.add_capability(Capability.ShaderClockKHR)
        module.add_extension("SPV_KHR_shader_clock")
        return builder.emit(Op.ReadClockKHR, type, [module.constants.uint(Scope.Subgroup)])
    if name == "CubeFaceIndexAMD":
        return _Cube(builder, args[0]).face()
    if name == "CubeFaceCoordAMD":
        return _Cube(builder, args[0]).coordinates(type)
    least, greatest, clamp = _ORDERINGS[name[0]]
    if "Mid3" in name:
        bounds = [builder.emit(op, type, args[1:]) for op in (least, greatest)]
        return builder.emit(clamp, type, [args[0], *bounds])
    op = least if "Min3" in name else greatest
    return builder.emit(op, type, [builder.emit(op, type, args[:2]), args[2]])


class _Cube:
    """Where a direction meets a cube map. Among equal magnitudes, z wins over y, and y over x."""

    def __init__(self, builder: Builder, direction: Instruction) -> None:
        self.builder = builder
        self.real = direction.type.args[0]
        self.axes = [builder.extract(direction, axis) for axis in range(3)]
        x, y, self.z_size = (self._compute(Glsl.FAbs, axis) for axis in self.axes)
        self.xy_size = self._compute(Glsl.FMax, x, y)
        self.is_z = self._compare(Op.FOrdGreaterThanEqual, self.z_size, self.xy_size)
        self.is_y = self._compare(Op.FOrdGreaterThanEqual, y, x)
        zero = self._number(0)
        self.negative = [self._compare(Op.FOrdLessThan, axis, zero) for axis in self.axes]

    def face(self) -> Instruction:
        numbers = [self._number(face) for face in range(6)]
        return self._by_axis(*[self._by_sign(at, *numbers[2 * at : 2 * at + 2]) for at in range(3)])

    def coordinates(self, type: Instruction) -> Instruction:
        x, _, z = self.axes
        minus_x, minus_y, minus_z = (self._compute(Op.FNegate, axis) for axis in self.axes)
        s = self._by_axis(self._by_sign(0, minus_z, z), x, self._by_sign(2, x, minus_x))
        t = self._by_axis(minus_y, self._by_sign(1, z, minus_z), minus_y)
        size = self._compute(Glsl.FMax, self.xy_size, self.z_size)
        width = self._compute(Op.FAdd, size, size)
        emit = self.builder.emit
        pair = emit(Op.CompositeConstruct, type, [s, t])
        scaled = emit(Op.FDiv, type, [pair, emit(Op.CompositeConstruct, type, [width, width])])
        halves = self.builder.module.constants.composite(type, [self._number(0.5)] * 2)
        return emit(Op.FAdd, type, [scaled, halves])

    def _by_axis(self, x: Instruction, y: Instruction, z: Instruction) -> Instruction:
        return self._compute(Op.Select, self.is_z, z, self._compute(Op.Select, self.is_y, y, x))

    def _by_sign(self, axis: int, positive: Instruction, negative: Instruction) -> Instruction:
        return self._compute(Op.Select, self.negative[axis], negative, positive)

    def _compute(self, op: int, *args: Instruction) -> Instruction:
        return self.builder.emit(op, self.real, list(args))

    def _compare(self, op: int, *args: Instruction) -> Instruction:
        return self.builder.emit(op, self.builder.module.types.boolean(), list(args))

    def _number(self, value: float) -> Instruction:
        return self.builder.module.constants.scalar(
            self.real, from_float(value, width_of(self.real))
        )
