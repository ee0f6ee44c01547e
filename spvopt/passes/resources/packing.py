"""Laying out a struct by a packing rule."""

from __future__ import annotations

from spvopt.analysis.descriptors import innermost, is_array
from spvopt.errors import Error
from spvopt.ir.annotations import decorate, decoration_value, find_decoration, name_of
from spvopt.ir.clone import copy_of
from spvopt.ir.core import Instruction
from spvopt.ir.module import Module
from spvopt.ir.types import is_pointer, lanes_of, member_count, width_of
from spvopt.passes.context import Context
from spvopt.passes.legalize.pointers import fix_storage_class
from spvopt.spec.classes import is_any_constant, opcode_name
from spvopt.spec.enums import Decoration
from spvopt.spec.opcodes import Op


class _Layout:
    """Of a type under a rule."""

    def __init__(
        self, alignment: int, size: int, type: Instruction, matrix_stride: int = 0
    ) -> None:
        self.alignment = alignment
        self.size = size
        self.type = type  # itself if its strides and offsets follow the rule, else a copy that does
        self.matrix_stride = matrix_stride


_Key = tuple[Instruction, bool]  # a type, and whether matrices in it are row-major


def pack_struct(module: Module, context: Context, request: tuple[str, str]) -> bool:
    """With std430:  float a @0; float b[3] @16; float c @64  ->  a @0; b @4; c @16"""
    name, rule = request
    structs = [type for type in module.globals if type.op == Op.TypeStruct]
    struct = next((type for type in structs if name_of(type) == name), None)
    if struct is None:
        known = sorted({name_of(type) for type in structs} - {""})
        raise Error(f"no struct is named {name!r}; the module has {', '.join(known) or 'no names'}")
    packer = _Packer(rule)
    layouts = packer.members_of(struct)
    offsets = packer.offsets_of(layouts)
    before = (struct.decorations, struct.args.copy())
    for member, layout in enumerate(layouts):
        label = f"{name}.{name_of(struct, member) or member}"
        old = decoration_value(struct, Decoration.Offset, member)
        if old is None:
            raise Error(f"{label} has no offset to reassign")
        if offsets[member] > old:
            raise Error(f"{rule} would move {label} up, from offset {old} to {offsets[member]}")
        decorate(struct, Decoration.Offset, (offsets[member],), member)
        if _follows(struct, member, layout):
            continue
        if member + 1 < len(layouts) and _extent(struct, member) > layout.size:
            _adopt(struct, member, layout)
        else:
            context.warn(f"{label} keeps its inner layout, which is not {rule}")
    if struct.args != before[1]:
        if any(is_any_constant(inst.op) and inst.type is struct for inst in module.globals):
            raise Error(f"{name} needs new member types, but constants of it exist")
        module.globals += packer.copies_used_by(struct)
        fix_storage_class(module, context)
    return (struct.decorations, struct.args) != before


def follows_a_glsl_rule(block: Instruction) -> bool:
    """Whether all that lies inside its members does, or may."""
    try:
        return any(
            all(_follows(block, at, one) for at, one in enumerate(_Packer(rule).members_of(block)))
            for rule in ("std140", "std430", "scalar")
        )
    except Error:
        return True


def _round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def _key_of(struct: Instruction, member: int) -> _Key:
    return struct.args[member], find_decoration(struct, Decoration.RowMajor, member) is not None


def _vectors_of(matrix: Instruction, row_major: bool) -> tuple[int, int]:
    """How many vectors lie in memory, and their length."""
    columns, rows = member_count(matrix), member_count(matrix.args[0])
    return (rows, columns) if row_major else (columns, rows)


def _follows(struct: Instruction, member: int, layout: _Layout) -> bool:
    stride = decoration_value(struct, Decoration.MatrixStride, member)
    return layout.type is struct.args[member] and stride in (None, layout.matrix_stride)


def _adopt(struct: Instruction, member: int, layout: _Layout) -> None:
    struct.args[member] = layout.type
    if layout.matrix_stride:
        decorate(struct, Decoration.MatrixStride, (layout.matrix_stride,), member)


def _length_of(array: Instruction) -> int:
    """A specialization constant counts with its default."""
    if array.op == Op.TypeRuntimeArray:
        return 0
    if array.args[1].op not in (Op.Constant, Op.SpecConstant):
        raise Error("an array's length is computed from specialization constants")
    return array.args[1].literals[0]


def _extent(struct: Instruction, member: int) -> int:
    """The bytes that a member spans by its own strides and offsets, padding included."""
    start = 0
    while True:
        type, row_major = _key_of(struct, member)
        if is_array(type):
            return start + _length_of(type) * (decoration_value(type, Decoration.ArrayStride) or 0)
        if type.op == Op.TypeMatrix:
            stride = decoration_value(struct, Decoration.MatrixStride, member) or 0
            return start + _vectors_of(type, row_major)[0] * stride
        if type.op != Op.TypeStruct:
            return start + (8 if is_pointer(type) else width_of(type) // 8 * lanes_of(type))
        if not type.args:
            return start
        struct = type
        offset, member = max(
            (decoration_value(type, Decoration.Offset, at) or 0, at) for at in range(len(type.args))
        )
        start += offset


class _Packer:
    def __init__(self, rule: str) -> None:
        self.scalar = rule.startswith("scalar")
        self.hlsl = rule.startswith("hlsl")
        # What arrays, matrices and structs are aligned to at least.
        self.register = 16 if self.hlsl or rule.startswith("std140") else 1
        self.layouts: dict[_Key, _Layout] = {}
        self.copies: set[Instruction] = set()

    def members_of(self, struct: Instruction) -> list[_Layout]:
        members = [_key_of(struct, at) for at in range(len(struct.args))]
        stack = members.copy()
        while stack:
            type, row_major = key = stack.pop()
            inner = [(type.args[0], row_major)] if is_array(type) else []
            if type.op == Op.TypeStruct:
                inner = [_key_of(type, at) for at in range(len(type.args))]
            if missing := [each for each in inner if each not in self.layouts]:
                stack += [key, *missing]
            elif key not in self.layouts:
                self.layouts[key] = self._lay_out(key, [self.layouts[each] for each in inner])
        return [self.layouts[key] for key in members]

    def offsets_of(self, members: list[_Layout]) -> list[int]:
        offsets: list[int] = []
        end = 0
        for member in members:
            offsets.append(_round_up(end, member.alignment))
            end = offsets[-1] + member.size
        return offsets

    def copies_used_by(self, struct: Instruction) -> list[Instruction]:
        used = [struct]
        for type in used:
            for inner in type.args:
                if inner in self.copies:
                    self.copies.remove(inner)
                    used.append(inner)
        return used[1:]

    def _lay_out(self, key: _Key, inner: list[_Layout]) -> _Layout:
        type, row_major = key
        if type.op == Op.TypeStruct:
            return self._struct(type, inner)
        if is_array(type):
            element = inner[0]
            padded = element.type.op == Op.TypeStruct or is_array(element.type)
            alignment, stride, size = self._repeat(element, _length_of(type), padded)
            declared = decoration_value(type, Decoration.ArrayStride)
            if element.type is not type.args[0] or declared not in (None, stride):
                type = self._copy(type)
                type.args[0] = element.type
                decorate(type, Decoration.ArrayStride, (stride,))
            return _Layout(alignment, size, type, element.matrix_stride)
        if type.op == Op.TypeMatrix:
            count, lanes = _vectors_of(type, row_major)
            alignment, stride, size = self._repeat(self._vector(type, lanes), count, False)
            return _Layout(alignment, size, type, stride)
        if is_pointer(type):
            return _Layout(8, 8, type)
        if type.op not in (Op.TypeInt, Op.TypeFloat, Op.TypeVector) or width_of(type) < 8:
            raise Error(f"{opcode_name(innermost(type).op)} has no size in memory")
        return self._vector(type, lanes_of(type))

    def _vector(self, type: Instruction, lanes: int) -> _Layout:
        component = width_of(type) // 8
        return _Layout(
            component * (1 if self.scalar else min(4, lanes + lanes // 3)), component * lanes, type
        )

    def _repeat(self, element: _Layout, count: int, padded: bool) -> tuple[int, int, int]:
        """The alignment, stride and size. HLSL lets the next member use the last padding."""
        alignment = max(element.alignment, self.register)
        stride = _round_up(element.size, alignment)
        spare = stride - element.size if self.hlsl and count and not padded else 0
        return alignment, stride, stride * count - spare

    def _struct(self, type: Instruction, members: list[_Layout]) -> _Layout:
        offsets = self.offsets_of(members)
        alignment = max([self.register, *[member.alignment for member in members]])
        size = _round_up(offsets[-1] + members[-1].size, alignment) if members else 0
        if not all(
            _follows(type, at, member)
            and decoration_value(type, Decoration.Offset, at) in (None, offsets[at])
            for at, member in enumerate(members)
        ):
            type = self._copy(type)
            for at, member in enumerate(members):
                decorate(type, Decoration.Offset, (offsets[at],), at)
                _adopt(type, at, member)
        return _Layout(alignment, size, type)

    def _copy(self, type: Instruction) -> Instruction:
        """Other blocks may share the type, so it stays as it is."""
        copy = copy_of(type)
        copy.names = type.names
        self.copies.add(copy)
        return copy
