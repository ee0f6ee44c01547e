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

_WITHOUT_ENUMERANTS: Final = frozenset(["", "LiteralInteger", "IdRef"])  # as what follows one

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


class Enumerants:
    """Where an opcode's enumerants and masks are among its `literals`."""

    def __init__(self, op: int) -> None:
        literals = [each for each in reversed(layout.layout_of(op).stack) if each.form != layout.ID]
        self.places = [
            at for at, each in enumerate(literals) if each.form in (layout.ENUM, layout.MASK)
        ]
        self.only = literals[self.places[0]] if len(self.places) == 1 else None


def check_enumerants(facts: Facts, inst: Instruction, enumerants: Enumerants) -> None:
    literals, operand, at = inst.literals, enumerants.only, enumerants.places[0]
    if at >= len(literals):
        return
    if operand is not None:
        word = literals[at]
        key = word << 16 | inst.op
        if key in facts.allowed_enumerants:
            return
        # The common case needs no walk over the operands.
        follows = operand.enumerants.get(word)
        if operand.form == layout.MASK or (follows is not None and follows in _WITHOUT_ENUMERANTS):
            for value in layout.bits_of(word) if operand.form == layout.MASK else [word]:
                _check_enumerant(facts, inst, operand.kind, value)
            facts.allowed_enumerants.add(key)
            return
    for field in fields_of(inst):
        kind, form = field.operand.kind, field.operand.form
        if form == layout.ENUM:
            _check_enumerant(facts, inst, kind, field.words[0])
        elif form == layout.MASK:
            for bit in layout.bits_of(field.words[0]):
                _check_enumerant(facts, inst, kind, bit)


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
