"""Turning images into combined image samplers."""

from __future__ import annotations

from spvopt.analysis.descriptors import slot_of, users_in_code
from spvopt.errors import Error
from spvopt.ir.annotations import decorate, describe
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.splice import Splicer
from spvopt.ir.types import pointee_of
from spvopt.passes.context import Context
from spvopt.spec.classes import opcode_name
from spvopt.spec.enums import Decoration, Dim
from spvopt.spec.environments import VERSION_1_6
from spvopt.spec.opcodes import Op

Slot = tuple[int, int]
Users = dict[Instruction, list[Instruction]]
_STORAGE_IMAGE = 2  # as the Sampled operand of OpTypeImage


def convert_to_sampled_images(module: Module, context: Context, slots: list[Slot]) -> bool:
    """
    texture2D t : binding 0; sampler s : binding 0;      sampler2D t : binding 0;
    texture(sampler2D(t, s), uv)                     ->  texture(t, uv)
    """
    images = _variables_at(module, set(slots), Op.TypeImage)
    samplers = _variables_at(module, set(slots), Op.TypeSampler)
    users = users_in_code(module)
    for slot, sampler in samplers.items():
        _check_sampler(sampler, images.get(slot), users)
    splicer = Splicer(module)
    changed = False
    for slot, image in images.items():
        loads = users.get(image, [])
        if others := [user for user in loads if user.op != Op.Load]:
            # Vulkan lets an image variable read a combined descriptor, so this still runs.
            context.warn(f"{describe(image)} stays an image: {opcode_name(others[0].op)} uses it")
        elif loads:
            _convert(module, image, samplers.get(slot), users, splicer)
            changed = True
    splicer.finish()
    return changed


def _variables_at(module: Module, slots: set[Slot], op: int) -> dict[Slot, Instruction]:
    found: dict[Slot, Instruction] = {}
    for inst in module.globals:
        slot = slot_of(inst)
        if slot is not None and slot in slots and pointee_of(inst.type).op == op:
            if slot in found:
                both = f"{describe(found[slot])} and {describe(inst)}"
                raise Error(f"{both} share binding {slot[0]}:{slot[1]}")
            found[slot] = inst
    return found


def _variable_behind(value: Instruction) -> Instruction | None:
    while value.op == Op.CopyObject:
        value = value.args[0]
    return value.args[0] if value.op == Op.Load else None


def _check_sampler(sampler: Instruction, image: Instruction | None, users: Users) -> None:
    if image is None:
        raise Error(f"sampler {describe(sampler)} has no image at its binding to combine with")
    values = [user for user in users.get(sampler, []) if user.op == Op.Load]
    for value in values:
        for user in users.get(value, []):
            if user.op == Op.CopyObject:
                values.append(user)
            elif user.op == Op.SampledImage and _variable_behind(user.args[0]) is not image:
                raise Error(
                    f"sampler {describe(sampler)} also samples other images than {describe(image)}"
                )


def _convert(
    module: Module, image: Instruction, sampler: Instruction | None, users: Users, splicer: Splicer
) -> None:
    type = pointee_of(image.type)
    if type.literals[4] == _STORAGE_IMAGE:
        raise Error(f"{describe(image)} is a storage image or an attachment, and takes no sampler")
    if type.literals[0] == Dim.Buffer and module.version >= VERSION_1_6:
        raise Error(f"{describe(image)} is a texel buffer, and takes no sampler")
    combined = module.types.get(Op.TypeSampledImage, [type])
    image.type = module.types.pointer(image.literals[0], combined)
    for load in users[image]:
        load.type = combined
        extracted: Instruction | None = None
        for user in users.get(load, []):
            if (
                user.op == Op.SampledImage
                and sampler is not None
                and _variable_behind(user.args[1]) is sampler
            ):
                user.replace_with(load)
                continue
            if extracted is None:
                extracted = splicer.after(load).emit(Op.Image, type, [load])
                if load.has(Decoration.NonUniform):
                    decorate(extracted, Decoration.NonUniform)
            user.args = [extracted if arg is load else arg for arg in user.args]
