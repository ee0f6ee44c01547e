"""OpenCL's pipes and asynchronous copies."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.spec.enums import AccessQualifier, AddressingModel, StorageClass
from spvopt.spec.opcodes import Op
from spvopt.validation.facts import Check, Facts, by_opcode, require
from spvopt.validation.signatures import Topic, require_operand_of

_SIGNATURES: Final = """
GroupAsyncCopy: any &scalar*@Workgroup/CrossWorkgroup &scalar* int int Event -> Event
GroupWaitEvents: any int32 &Event
ReadPipe WritePipe: Pipe &any@Generic int32 int32 -> int32
ReservedReadPipe ReservedWritePipe: Pipe ReserveId int32 &any@Generic int32 int32 -> int32
GetNumPipePackets GetMaxPipePackets: Pipe int32 int32 -> int32
ReserveReadPipePackets ReserveWritePipePackets: Pipe int32 int32 int32 -> ReserveId
CommitReadPipe CommitWritePipe: Pipe ReserveId int32 int32
GroupReserveReadPipePackets GroupReserveWritePipePackets: any Pipe int32 int32 int32 -> ReserveId
GroupCommitReadPipe GroupCommitWritePipe: any Pipe ReserveId int32 int32
IsValidReserveId: ReserveId -> bool
CreatePipeFromPipeStorage: -> Pipe
ConstantPipeStorage: -> PipeStorage
"""
_READING: Final = [
    Op.ReadPipe, Op.ReservedReadPipe, Op.ReserveReadPipePackets, Op.CommitReadPipe,
    Op.GroupReserveReadPipePackets, Op.GroupCommitReadPipe,
]  # fmt: skip
_WRITING: Final = [
    Op.WritePipe, Op.ReservedWritePipe, Op.ReserveWritePipePackets, Op.CommitWritePipe,
    Op.GroupReserveWritePipePackets, Op.GroupCommitWritePipe,
]  # fmt: skip


def _pipe_access(facts: Facts, inst: Instruction) -> None:
    pipe = inst.args[0 if inst.args[0].type.op == Op.TypePipe else 1]
    access = pipe.type.literals[0]
    if inst.op in _READING:
        require(access == AccessQualifier.ReadOnly, inst, "{} must be ReadOnly", pipe)
    elif inst.op in _WRITING:
        require(access == AccessQualifier.WriteOnly, inst, "{} must be WriteOnly", pipe)
    else:
        require(access != AccessQualifier.ReadWrite, inst, "{} cannot be ReadWrite", pipe)


def _asynchronous_copy(facts: Facts, inst: Instruction) -> None:
    target, source = inst.args[1].type, inst.args[2].type
    require(target.args[0] is source.args[0], inst, "both pointers must point to the same type")
    classes = {target.literals[0], source.literals[0]}
    rule = "the copy must be between Workgroup and CrossWorkgroup"
    require(classes == {StorageClass.Workgroup, StorageClass.CrossWorkgroup}, inst, rule)
    is_wide = facts.addressing == AddressingModel.Physical64
    for arg in inst.args[3:5]:
        require_operand_of(inst, arg, "int64" if is_wide else "int32")


_CHECKS: Final[dict[int, Check]] = by_opcode(
    (_pipe_access, [*_READING, *_WRITING, Op.GetNumPipePackets, Op.GetMaxPipePackets]),
    (_asynchronous_copy, [Op.GroupAsyncCopy]),
)
TOPIC: Final = Topic(_SIGNATURES, _CHECKS, [])
