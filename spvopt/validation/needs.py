"""The capabilities, extensions and versions that the grammar asks for."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.ir.operands import fields_of
from spvopt.spec import layout
from spvopt.spec.classes import enumerant_name, opcode_name
from spvopt.spec.enums import BuiltIn, Capability, Decoration, GroupOperation
from spvopt.spec.environments import version_text
from spvopt.spec.needs import enumerant_needs, opcode_needs
from spvopt.spec.opcodes import Op
from spvopt.spec.properties import GLSL, has
from spvopt.validation.facts import Facts, Violation

NO_ENUMERANT: Final = -1
SEVERAL_ENUMERANTS: Final = -2

STORAGE_16: Final = (
    Capability.StorageBuffer16BitAccess,
    Capability.StoragePushConstant16,
    Capability.StorageInputOutput16,
    Capability.WorkgroupMemoryExplicitLayout16BitAccessKHR,
)
STORAGE_8: Final = (
    Capability.StorageBuffer8BitAccess,
    Capability.StoragePushConstant8,
    Capability.WorkgroupMemoryExplicitLayout8BitAccessKHR,
)


def has_any(facts: Facts, capabilities: tuple[int, ...]) -> bool:
    for capability in capabilities:
        if facts.has(capability):
            return True
    return False


def require_capability(facts: Facts, inst: Instruction, capability: int, what: str) -> None:
    if not facts.has(capability):
        raise Violation(inst, f"{what} {_capabilities_text((capability,))}")


def require_version(facts: Facts, inst: Instruction, version: int, what: str) -> None:
    if facts.version < version:
        raise Violation(inst, f"{what} {_availability_problem(facts, (), version, 0)}")


def check_opcode(facts: Facts, inst: Instruction) -> None:
    op = inst.op
    needs = opcode_needs(op)
    if needs is None:
        return
    capabilities, extensions, first, last = needs
    if "SPV_AMD_shader_ballot" in extensions and "SPV_AMD_shader_ballot" in facts.extensions:
        return
    if capabilities and not has_any(facts, capabilities):
        problem = _capabilities_text(capabilities)
    elif op == Op.TerminateInvocation:
        problem = _availability_problem(facts, extensions, first, last)
    elif has(op, GLSL) or (capabilities and not 0 < last < facts.version):
        problem = ""  # a capability has its own version and extensions
    else:
        problem = _availability_problem(facts, extensions, first, last)
    if problem:
        raise Violation(inst, f"{opcode_name(op)} {problem}")


def enumerant_position(op: int) -> int:
    """Which of an opcode's `literals` is its only enumerant or mask."""
    forms = [operand.form for operand in reversed(layout.layout_of(op).stack)]
    literals = [form for form in forms if form != layout.ID]
    found = [at for at, form in enumerate(literals) if form in (layout.ENUM, layout.MASK)]
    if not found:
        return NO_ENUMERANT
    return found[0] if len(found) == 1 else SEVERAL_ENUMERANTS


def check_enumerants(facts: Facts, inst: Instruction, position: int) -> None:
    literals = inst.literals
    if position >= len(literals):
        return
    key = literals[position] << 16 | inst.op if position >= 0 else 0
    if key in facts.allowed_enumerants:
        return
    count = 0
    for field in fields_of(inst):
        operand = field.operand
        if operand.form == layout.ENUM:
            count += 1
            _check_enumerant(facts, inst, operand.kind, field.words[0])
        elif operand.form == layout.MASK:
            count += 1
            for bit in layout.bits_of(field.words[0]):
                _check_enumerant(facts, inst, operand.kind, bit)
    if key and count == 1:
        facts.allowed_enumerants.add(key)


def _check_enumerant(facts: Facts, inst: Instruction, kind: str, value: int) -> None:
    needs = enumerant_needs(kind, value)
    if needs is None or _is_exempt(facts, kind, value):
        return
    capabilities, extensions, first, last = needs
    if kind != "Capability" and capabilities and not has_any(facts, capabilities):
        problem = _capabilities_text(capabilities)
    else:
        problem = _availability_problem(facts, extensions, first, last)
    if problem:
        raise Violation(inst, f"{kind} {enumerant_name(kind, value)} {problem}")


def _is_exempt(facts: Facts, kind: str, value: int) -> bool:
    if kind == "BuiltIn":  # compilers declare all of gl_PerVertex, used or not
        return value in (BuiltIn.PointSize, BuiltIn.ClipDistance, BuiltIn.CullDistance)
    if kind == "GroupOperation":
        return value <= GroupOperation.ExclusiveScan and "SPV_AMD_shader_ballot" in facts.extensions
    return kind == "Decoration" and value == Decoration.FPRoundingMode


def _capabilities_text(capabilities: tuple[int, ...]) -> str:
    names = [enumerant_name("Capability", capability) for capability in capabilities]
    return f"needs the capability {' or '.join(names)}"


def _availability_problem(facts: Facts, extensions: tuple[str, ...], first: int, last: int) -> str:
    if 0 < last < facts.version:
        return f"was removed after SPIR-V {version_text(last)}"
    if 0 < first <= facts.version or not facts.extensions.isdisjoint(extensions):
        return ""
    ways = [f"SPIR-V {version_text(first)}"] if first else []
    ways += [f"the extension {name}" for name in extensions]
    return f"needs {' or '.join(ways)}" if ways else ""  # its capability is all that it needs
