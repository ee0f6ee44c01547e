"""Vulkan's rules for offsets and strides in buffers."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.annotations import decoration_value
from spvopt.ir.core import Instruction
from spvopt.spec.enums import AddressingModel, Decoration, StorageClass
from spvopt.spec.opcodes import Op
from spvopt.validation import traits
from spvopt.validation.decorations import member_values
from spvopt.validation.facts import Facts, Violation, require
from spvopt.validation.traits import has, is_array, known_value, lanes, width, without_array
from spvopt.validation.variables import data_type, is_variable

_SCALAR: Final = 0
_BASE: Final = 1
_EXTENDED: Final = 2
_NAMES: Final = ("scalar", "std430", "std140")
_ADDRESS_BYTES: Final = 8
_BLOCKS: Final = traits.BLOCK | traits.BUFFER_BLOCK
_UNSPECIFIED: Final = 0xFFFFFFFF  # as an offset or a stride
_BUFFERS: Final = (
    StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.PushConstant,
    StorageClass.PhysicalStorageBuffer,
)  # fmt: skip


def check_block_layouts(facts: Facts) -> None:
    if facts.options.skip_block_layout:
        return
    roots = [
        (inst.literals[0], without_array(data_type(inst)))
        for inst in facts.module.globals
        if is_variable(inst)
    ]
    if facts.addressing == AddressingModel.PhysicalStorageBuffer64:
        physical = StorageClass.PhysicalStorageBuffer
        for type in dict.fromkeys([inst.type for inst in facts.module.instructions()]):
            if type.op == Op.TypePointer and type.literals[0] == physical:
                roots.append((physical, type.args[0]))
    roots += [
        (storage, without_array(type) if has(without_array(type), _BLOCKS) else type)
        for storage, type in facts.viewed_types
    ]
    layouts: dict[int, _Layout] = {}
    for storage, type in roots:
        shared_block = storage == StorageClass.Workgroup and has(type, traits.BLOCK)
        if storage in _BUFFERS or shared_block:
            rules = _rules(facts, storage, type)
            if rules not in layouts:
                layouts[rules] = _Layout(facts, rules)
            layouts[rules].check(type)


def _rules(facts: Facts, storage: int, type: Instruction) -> int:
    options = facts.options
    if storage == StorageClass.Workgroup:
        return _SCALAR if options.workgroup_scalar_block_layout else _BASE
    if options.scalar_block_layout:
        return _SCALAR
    is_uniform = storage == StorageClass.Uniform and not has(type, traits.BUFFER_BLOCK)
    return _EXTENDED if is_uniform and not options.uniform_buffer_standard_layout else _BASE


def _round_up(number: int, multiple: int) -> int:
    return (number + multiple - 1) // multiple * multiple


class _Extent:
    def __init__(self, alignment: int, size: int, core: Instruction) -> None:
        self.alignment = alignment
        self.size = size
        self.core = core  # the type inside all its arrays


class _Layout:
    """One set of rules. A matrix is measured with its member's stride and majorness."""

    def __init__(self, facts: Facts, rules: int) -> None:
        self.rules = rules
        self.relaxed = facts.options.relax_block_layout
        self.relaxed = self.relaxed or facts.options.target_env.name != "vulkan1.0"
        self.extents: dict[tuple[Instruction, int, bool], _Extent] = {}
        self.placed: set[tuple[Instruction, int]] = set()

    def check(self, root: Instruction) -> None:
        if root.op == Op.TypeStruct or is_array(root):
            self._measure_structs(root)
            self._extent(root, 0, False)
            if self.relaxed and self.rules != _SCALAR:
                self._check_straddling(root)

    def _fail(self, type: Instruction, problem: str) -> Violation:
        relaxed = "relaxed " if self.relaxed and self.rules != _SCALAR else ""
        return Violation(type, f"{problem}, under the {relaxed}{_NAMES[self.rules]} layout")

    def _measure_structs(self, root: Instruction) -> None:
        """Inner ones first: a type is declared after those that it holds."""
        found, seen = [root], {root}
        for type in found:
            if (type, 0, False) not in self.extents:
                for inner in type.args:
                    if inner not in seen and (inner.op == Op.TypeStruct or is_array(inner)):
                        seen.add(inner)
                        found.append(inner)
        for type in sorted(found, key=lambda type: type.serial):
            if type.op == Op.TypeStruct and (type, 0, False) not in self.extents:
                self.extents[type, 0, False] = self._struct(type)

    def _aggregate_alignment(self, alignment: int) -> int:
        return _round_up(alignment, 16) if self.rules == _EXTENDED else alignment

    def _vector_alignment(self, scalar: int, count: int) -> int:
        return scalar if self.rules == _SCALAR or count < 2 else scalar * (2 if count == 2 else 4)

    def _extent(self, type: Instruction, stride: int, row_major: bool) -> _Extent:
        arrays: list[Instruction] = []
        while is_array(type) and (type, stride, row_major) not in self.extents:
            arrays.append(type)
            type = type.args[0]
        if type.op == Op.TypeStruct:
            extent = self.extents[type, 0, False]
        else:
            extent = self.extents.get((type, stride, row_major)) or self._leaf(
                type, stride, row_major
            )
        for array in reversed(arrays):
            extent = self.extents[array, stride, row_major] = self._array(array, extent)
        return extent

    def _leaf(self, type: Instruction, stride: int, row_major: bool) -> _Extent:
        if has(type, traits.POINTER):
            return _Extent(_ADDRESS_BYTES, _ADDRESS_BYTES, type)
        rule = "in Vulkan, a vector in a buffer cannot be sized by specialization @Function-12294"
        require(not has(type, traits.HOLDS_UNSIZED_VECTOR), type, rule)
        scalar = max(width(type) // 8, 1)
        if type.op != Op.TypeMatrix:
            count = max(lanes(type), 0)
            return _Extent(self._vector_alignment(scalar, count), scalar * count, type)
        rows, columns = lanes(type.args[0]), type.literals[0]
        alignment = self._vector_alignment(scalar, columns if row_major else rows)
        size = (rows - 1) * stride + columns * scalar if row_major else columns * stride
        return _Extent(self._aggregate_alignment(alignment), size, type)

    def _array(self, array: Instruction, element: _Extent) -> _Extent:
        alignment = self._aggregate_alignment(element.alignment)
        stride = decoration_value(array, Decoration.ArrayStride)
        if stride is None or stride == _UNSPECIFIED:
            laid_out = stride is not None or array.has(Decoration.ArrayStrideIdEXT)
            laid_out = laid_out or has(array.args[0], _BLOCKS)
            require(laid_out, array, "an array in a buffer needs an ArrayStride")
            return _Extent(alignment, 0, element.core)
        if stride % alignment:
            raise self._fail(array, f"the stride, {stride}, is not a multiple of {alignment}")
        if stride < max(element.size, 1):
            raise self._fail(array, f"the stride, {stride}, is too small for {element.size} bytes")
        length = known_value(array.args[1]) if array.op == Op.TypeArray else 0
        size = (length - 1) * stride + element.size if length > 0 else 0
        return _Extent(alignment, size, element.core)

    def _struct(self, struct: Instruction) -> _Extent:
        offsets = member_values(struct, Decoration.Offset)
        if len(offsets) < len(struct.args):
            by_id = member_values(struct, Decoration.OffsetIdEXT)
            for member in range(len(struct.args)):
                if member not in offsets and member not in by_id:
                    raise Violation(
                        struct, f"member {member} is in a buffer, so it needs an Offset"
                    )
        strides = member_values(struct, Decoration.MatrixStride)
        row_majors = member_values(struct, Decoration.RowMajor)
        column_majors = member_values(struct, Decoration.ColMajor)
        alignment, free, size = 1, 0, 0
        for offset, member in sorted([(offset, member) for member, offset in offsets.items()]):
            if offset == _UNSPECIFIED:
                break
            type = struct.args[member]
            if type.op == Op.TypeRuntimeArray and offset < max(offsets.values()):
                rule = "a runtime array must have the largest offset @OpTypeRuntimeArray-04680"
                raise Violation(struct, rule)
            stride, row_major = strides.get(member, 0), member in row_majors
            extent = self._extent(type, stride, row_major)
            if extent.core.op == Op.TypeMatrix:
                if not stride or not (row_major or member in column_majors):
                    rule = f"member {member} needs a MatrixStride, and RowMajor or ColMajor"
                    raise Violation(struct, rule)
                needed = self._extent(extent.core, stride, row_major).alignment
                if stride % needed:
                    problem = f"the MatrixStride of member {member} is not a multiple of {needed}"
                    raise self._fail(struct, problem)
            needed = extent.alignment
            if self.relaxed and has(type, traits.VECTOR):
                needed = max(width(type) // 8, 1)
            if offset % needed:
                raise self._fail(
                    struct, f"member {member}, at {offset}, is not aligned to {needed}"
                )
            if offset < free:
                problem = f"member {member}, at {offset}, overlaps one that ends at {free}"
                raise self._fail(struct, problem)
            size = free = offset + extent.size
            if self.rules != _SCALAR and (type.op == Op.TypeStruct or is_array(type)):
                free = _round_up(free, extent.alignment)
            alignment = max(alignment, needed)
        return _Extent(self._aggregate_alignment(alignment), size, struct)

    def _check_straddling(self, root: Instruction) -> None:
        """A vector must not cross a 16-byte boundary needlessly, wherever its struct lands."""
        pending = [(root, 0)]
        while pending:
            type, start = pending.pop()
            if (type, start) in self.placed:
                continue
            self.placed.add((type, start))
            if is_array(type):
                stride = decoration_value(type, Decoration.ArrayStride) or 0
                length = known_value(type.args[1]) if type.op == Op.TypeArray else 1
                for index in range(min(max(length, 1), 16)):
                    pending.append((type.args[0], (start + index * stride) % 16))
            elif type.op == Op.TypeStruct:
                for member, offset in member_values(type, Decoration.Offset).items():
                    inner, at = type.args[member], (start + offset) % 16
                    if offset == _UNSPECIFIED:
                        continue
                    if not has(inner, traits.VECTOR):
                        pending.append((inner, at))
                    elif at and at + self._leaf(inner, 0, False).size > 16:
                        raise self._fail(type, f"member {member} straddles a 16-byte boundary")
