"""The operands of debug information, in the shader set and in OpenCL.DebugInfo.100."""

from __future__ import annotations

from spvopt.hints import Final
from spvopt.ir.core import Instruction
from spvopt.ir.debug import debug_kind, is_non_semantic
from spvopt.spec.classes import is_any_constant
from spvopt.spec.opcodes import Debug, Op
from spvopt.spec.strings import pack_string
from spvopt.validation import traits
from spvopt.validation.facts import Facts, Violation, require
from spvopt.validation.signatures import rows_by_number
from spvopt.validation.traits import is_32_bit_scalar
from spvopt.validation.variables import is_variable

# An operand is `#`, a number, which the OpenCL set writes as a literal; or `any`; or choices
# joined by `|`, each an opcode, a debug instruction or one of _FAMILIES. `?` and `*` are as in the
# grammar. One that starts with `-` is only in the OpenCL set, and one with `+` only in the other.
_TABLE: Final = """
CompilationUnit: # # Source #
Source: OpString OpString?
SourceContinued: OpString
TypeBasic: OpString OpConstant # +# +#?
TypePointer: type # #
TypeQualifier: type #
TypeArray: type length*
TypeVector: TypeBasic #
TypeMatrix: TypeVector # any
Typedef: OpString type Source # # scope
TypeFunction: # type|OpTypeVoid type*
TypeEnum: OpString type Source # # scope any #
TypeComposite: OpString +any Source # # scope OpString OpConstant|InfoNone # member*
TypeMember: OpString type Source # # -TypeComposite OpConstant OpConstant # OpConstant?
TypeInheritance: -TypeComposite -TypeComposite
TypeTemplate: TypeComposite|Function TypeTemplateParameter|TypeTemplateTemplateParameter*
TypeTemplateParameter: OpString type OpConstant|InfoNone Source # #
GlobalVariable: OpString type Source # # scope OpString any # TypeMember?
FunctionDeclaration: OpString TypeFunction Source # # scope OpString #
Function: OpString TypeFunction Source # # scope OpString # # -OpFunction|InfoNone
  FunctionDeclaration?
FunctionDefinition: Function OpFunction
LexicalBlock: Source # # scope OpString?
Scope: scope InlinedAt?
NoScope:
InlinedAt: # scope InlinedAt?
LocalVariable: OpString type Source # # scope # #?
Declare: LocalVariable OpVariable|OpFunctionParameter|+any Expression any*
Value: LocalVariable any Expression any*
Operation: # #*
Expression: Operation*
Line: Source # # # #
NoLine:
BuildIdentifier: OpString #
StoragePath: OpString
EntryPoint: Function CompilationUnit OpString OpString
"""
_FAMILIES: Final = {
    "scope": "CompilationUnit|Function|LexicalBlock|TypeComposite",
    "member": "TypeMember|Function|FunctionDeclaration|TypeInheritance|TypeComposite",
    "length": "OpConstant|OpSpecConstant|OpSpecConstantOp|LocalVariable|GlobalVariable",
    "type": "TypeBasic|TypePointer|TypeQualifier|TypeArray|TypeVector|Typedef|TypeFunction|"
    "TypeEnum|TypeComposite|TypeMember|TypeInheritance|TypePtrToMember|TypeTemplate|TypeMatrix|"
    "TypeTemplateParameter|TypeTemplateTemplateParameter|TypeVectorIdEXT|"
    "TypeCooperativeMatrixKHR|InfoNone",
}
_ROWS: Final = rows_by_number(_TABLE, Debug)
_FIRST_SET: Final = pack_string("DebugInfo")


class _Operand:
    def __init__(self, text: str, in_shader_set: bool) -> None:
        self.optional = text[-1] in "?*"
        self.repeats = text[-1] == "*"
        self.choices = [choice for choice in text.strip("+-?*").split("|") if choice != "+any"]
        self.is_number = self.choices == ["#"]
        self.is_free = self.choices == ["any"] or (in_shader_set and "+any" in text)
        self.opcodes: set[int] = set()
        self.kinds: set[int] = set()
        if not self.is_number and not self.is_free:
            for choice in self.choices:
                for name in _FAMILIES.get(choice, choice).split("|"):
                    if name.startswith("Op") and name != "Operation":
                        self.opcodes.add(getattr(Op, name[2:]))
                    else:
                        self.kinds.add(getattr(Debug, name))

    def admits(self, arg: Instruction) -> bool:
        if self.is_number:
            return arg.op == Op.Constant and is_32_bit_scalar(arg.type, traits.UNSIGNED)
        return self.is_free or arg.op in self.opcodes or debug_kind(arg) in self.kinds

    def text(self) -> str:
        if self.is_number:
            return "a 32-bit unsigned constant"
        return " or ".join([_choice_text(choice) for choice in self.choices])


def _choice_text(choice: str) -> str:
    if choice in _FAMILIES:
        return f"a debug {choice}"
    return (
        f"an {choice}" if choice.startswith("Op") and choice != "Operation" else f"a Debug{choice}"
    )


_SIGNATURES: Final[dict[int, list[_Operand]]] = {}


def _signature(kind: int, in_shader_set: bool) -> list[_Operand]:
    key = kind << 1 | in_shader_set
    if key not in _SIGNATURES:
        absent = "-" if in_shader_set else "+#"
        words = [word for word in _ROWS[kind].split() if word[0] not in absent]
        _SIGNATURES[key] = [_Operand(word, in_shader_set) for word in words]
    return _SIGNATURES[key]


def check_debug_instruction(facts: Facts, inst: Instruction) -> None:
    kind, args = inst.literals[0], inst.args
    if args[0].literals == _FIRST_SET:
        return
    require(inst.type.op == Op.TypeVoid, inst, "the result type must be void")
    in_shader_set = is_non_semantic(inst)
    if inst.op == Op.ExtInst and kind not in (Debug.Function, Debug.TypeComposite):
        for arg in args:
            require(arg.serial < inst.serial, inst, "{} is used before its definition", arg)
    if kind not in _ROWS:
        return
    at = 1
    signature = _signature(kind, in_shader_set)
    if kind == Debug.InlinedAt and len(args) > 4 and not facts.strict:
        signature = signature[:2]  # with surplus operands, spirv-val skips the optional one
    for operand in signature:
        if at == len(args):
            require(operand.optional, inst, "an operand is missing")
            break
        end = len(args) if operand.repeats else at + 1
        while at < end:
            if not operand.admits(args[at]):
                raise Violation(inst, "{} must be " + operand.text(), args[at])
            at += 1
    if kind in (Debug.Declare, Debug.Value) and facts.strict:
        for arg in [args[2], *args[4:]]:
            is_value = arg.type.op not in (Op.Nop, Op.TypeVoid) or debug_kind(arg) == Debug.InfoNone
            require(is_value, inst, "{} is not a value", arg)
    elif kind == Debug.GlobalVariable:
        held = args[8 if in_shader_set else 6]
        fits = is_variable(held) or is_any_constant(held.op) or debug_kind(held) >= 0
        require(fits, inst, "{} must be a variable, a constant or DebugInfoNone", held)
    elif kind == Debug.Line:
        ordered = args[2].literals <= args[3].literals
        require(ordered, inst, "the last line cannot come before the first")
