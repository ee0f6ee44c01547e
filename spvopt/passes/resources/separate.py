"""Splitting combined image samplers into images and samplers."""

from __future__ import annotations

from spvopt.analysis.calls import callee_of
from spvopt.analysis.descriptors import code_of, innermost, is_array
from spvopt.analysis.uses import users_in
from spvopt.errors import Error
from spvopt.hints import Final
from spvopt.ir.annotations import decorate, describe, name_of, set_name
from spvopt.ir.clone import copy_of
from spvopt.ir.core import NOTHING, Function, Instruction
from spvopt.ir.module import Module
from spvopt.ir.splice import Splicer
from spvopt.ir.types import pointee_of
from spvopt.passes.context import Context
from spvopt.passes.resources.variables import retire_variables
from spvopt.spec.classes import opcode_name
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op

# These only pass their operands on, so each can be done once for images and once for samplers.
_CARRIERS: Final = (
    Op.AccessChain, Op.InBoundsAccessChain, Op.Load, Op.Store, Op.CopyMemory, Op.CopyObject,
    Op.CompositeExtract, Op.CompositeInsert, Op.CompositeConstruct, Op.Phi, Op.Select,
)  # fmt: skip
_HALVES: Final = ("image", "sampler")


def split_combined_image_samplers(module: Module, context: Context) -> bool:
    """
    sampler2D t : binding 0;      texture2D t_image : binding 0; sampler t_sampler : binding 0;
    texture(t, uv)            ->  texture(sampler2D(t_image, t_sampler), uv)
    """
    variables = [v for v in module.globals if v.op == Op.Variable and _is_combined(v.type)]
    roots = variables + [
        inst
        for function in module.functions
        for inst in function.parameters + function.variables
        if _is_combined(inst.type)
    ]
    if not roots:
        return False
    splitter = _Splitter(module)
    splitter.split(roots)
    retire_variables(module, {variable: splitter.halves[variable] for variable in variables})
    module.settle()
    _remove_unused_types(module)
    return True


def _is_combined(type: Instruction) -> bool:
    """Whether it is a sampled image, an array of them, or a pointer to either."""
    return innermost(pointee_of(type) if type.op == Op.TypePointer else type).op == (
        Op.TypeSampledImage
    )


class _Splitter:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.splicer = Splicer(module)
        self.halves: dict[Instruction, list[Instruction]] = {}
        self.rejoined: dict[Instruction, Instruction] = {}

    def split(self, roots: list[Instruction]) -> None:
        users = users_in(code_of(self.module))
        pending = roots.copy()
        for root in roots:
            self.halves[root] = [self._half_of(root, half) for half in range(2)]
        consumers: dict[Instruction, None] = {}
        for value in pending:
            for user in users.get(value, []):
                if user.op not in _CARRIERS or not (
                    user.type is NOTHING or _is_combined(user.type)
                ):
                    consumers[user] = None
                elif user not in self.halves:
                    self.halves[user] = [self._half_of(user, half) for half in range(2)]
                    pending.append(user)
        for inst in pending:
            self._place(inst)
        for function in self.module.functions:
            self._split_parameters(function, users.get(function, []))
        for user in consumers:
            user.args = [self._whole(arg, user) if arg in self.halves else arg for arg in user.args]
        self.splicer.finish()

    def _half_type(self, type: Instruction, half: int) -> Instruction:
        wrappers: list[Instruction] = []
        while type.op == Op.TypePointer or is_array(type):
            wrappers.append(type)
            type = type.args[0]
        type = self.module.types.get(Op.TypeSampler, []) if half else type.args[0]
        for outer in reversed(wrappers):
            type = self.module.types.get(outer.op, [type, *outer.args[1:]], outer.literals)
        return type

    def _half_of(self, inst: Instruction, half: int) -> Instruction:
        """A copy whose operands are still whole."""
        copy = copy_of(inst)
        copy.block = inst.block
        if inst.type is not NOTHING:
            copy.type = self._half_type(inst.type, half)
        if inst.names:
            set_name(copy, f"{name_of(inst)}_{_HALVES[half]}")
        return copy

    def _halves_of(self, value: Instruction) -> list[Instruction]:
        if value in self.halves:
            return self.halves[value]
        if value.op == Op.SampledImage:
            return value.args
        if value.op == Op.Undef:
            return [self.module.constants.undef(self._half_type(value.type, h)) for h in range(2)]
        raise Error(
            f"cannot split {describe(value)}, which {opcode_name(value.op)} takes from a struct, "
            "a call or an untyped pointer"
        )

    def _place(self, inst: Instruction) -> None:
        for half, copy in enumerate(self.halves[inst]):
            copy.args = [
                self._halves_of(arg)[half] if _is_combined(arg.type) else arg for arg in copy.args
            ]
            if inst.op == Op.FunctionParameter or (inst.op == Op.Variable and inst.block):
                continue
            if inst.block is None:
                self.module.add_global(copy)
            elif inst.op == Op.Phi:
                inst.block.phis.append(copy)
            else:
                self.splicer.before(inst).keep(copy)
        inst.remove()

    def _split_parameters(self, function: Function, calls: list[Instruction]) -> None:
        function.variables = [
            new for old in function.variables for new in self.halves.get(old, [old])
        ]
        if not any(parameter in self.halves for parameter in function.parameters):
            return
        for call in calls:
            if call.op != Op.FunctionCall or callee_of(call) is not function:
                raise Error(f"cannot split the parameters of {describe(function)}: it is passed on")
            call.args[1:] = [
                new
                for parameter, arg in zip(function.parameters, call.args[1:], strict=True)
                for new in (self._halves_of(arg) if parameter in self.halves else [arg])
            ]
        function.parameters = [
            new for old in function.parameters for new in self.halves.get(old, [old])
        ]
        types = [parameter.type for parameter in function.parameters]
        function.args[0] = self.module.types.function(function.type, types)

    def _whole(self, value: Instruction, user: Instruction) -> Instruction:
        if value.type.op != Op.TypeSampledImage or user.op in (*_CARRIERS, Op.ReturnValue):
            raise Error(f"cannot split {describe(value)}: {opcode_name(user.op)} uses it whole")
        if value not in self.rejoined:
            builder = self.splicer.after(value) if value.block else self.splicer.before(user)
            whole = builder.emit(Op.SampledImage, value.type, self.halves[value].copy())
            if value.has(Decoration.NonUniform):
                decorate(whole, Decoration.NonUniform)
            if value.block is None:
                return whole
            self.rejoined[value] = whole
        return self.rejoined[value]


def _remove_unused_types(module: Module) -> None:
    """Consumers that lack combined image samplers refuse their types as well."""
    leftovers = [
        type
        for type in module.globals
        if (_is_combined(type) and type.op != Op.TypeSampledImage)
        or (type.op == Op.TypeFunction and any(_is_combined(part) for part in type.args))
    ]
    unused = set(leftovers)
    pending = [inst for inst in module.instructions() if inst not in unused]
    for inst in pending:
        for needed in [inst.type, *inst.args]:
            if needed in unused:
                unused.remove(needed)
                pending.append(needed)
    for type in leftovers:
        if type in unused:
            type.remove()
