"""Binaries drawn from Khronos's grammar JSON, without the help of spvopt's tables.

Every instruction is well-formed and every id is defined, but nothing else makes sense.
"""

import functools
import json
import runpy
import struct

from hypothesis import strategies as st

from spvopt.spec.opcodes import Op
from support.modules import ROOT

SETS = {
    "GLSL.std.450": "glsl.std.450",
    "OpenCL.std": "opencl.std.100",
    "OpenCL.DebugInfo.100": "opencl.debuginfo.100",
    "DebugInfo": "debuginfo",
    "NonSemantic.Shader.DebugInfo.100": "nonsemantic.shader.debuginfo.100",
    "SPV_AMD_shader_ballot": "spv-amd-shader-ballot",
}
# Opcode and operands.
NUMBER_TYPES = [
    *((Op.TypeInt, width, signed) for width in (8, 16, 32, 64) for signed in (0, 1)),
    *((Op.TypeFloat, width) for width in (16, 32, 64)),
]
NESTED_OPCODES = (Op.IAdd, Op.Select, Op.SNegate, Op.VectorShuffle, Op.CompositeExtract)
AWKWARD_TEXT = [b"", b"main", b"1", b'"', b"\\", b";", b"\r\n", b" ", b"\xff", "é".encode()]

merge_supplement = runpy.run_path(str(ROOT / "grammar" / "supplement.py"))["merge"]


@functools.cache
def grammar(stem="spirv.core"):
    published = json.loads((ROOT / "grammar" / f"{stem}.grammar.json").read_text("utf-8"))
    if stem == "spirv.core":
        merge_supplement(published, {})
    return published


@functools.cache
def kinds(stem):
    return {k["kind"]: k for s in ("spirv.core", stem) for k in grammar(s).get("operand_kinds", ())}


def string_words(data):
    data += bytes(4 - len(data) % 4)
    return list(struct.unpack(f"<{len(data) // 4}I", data))


class Drawing:
    def __init__(self, rng):
        self.rng = rng
        self.words = []
        self.last_id = 0
        self.sets = {self.define(Op.ExtInstImport, *string_words(n.encode())): n for n in SETS}
        self.types = {self.define(*type): type for type in NUMBER_TYPES}
        self.selectors = {}
        for type in list(self.types)[:8]:
            self.emit(Op.Undef, [type, self.new_id()])
            self.selectors[self.last_id] = type

    def binary(self):
        version = 0x10000 | self.rng.randrange(7) << 8
        words = [0x07230203, version, 0, self.last_id + 1, 0, *self.words]
        return struct.pack(f"<{len(words)}I", *words)

    def new_id(self):
        self.last_id += 1
        return self.last_id

    def emit(self, op, operands):
        self.words += [len(operands) + 1 << 16 | op, *operands]

    def define(self, op, *operands):
        self.emit(op, [self.new_id(), *operands])
        return self.last_id

    def instruction(self, entry):
        op, rng = entry["opcode"], self.rng
        self.type = rng.choice(list(self.types))
        if op == Op.ExtInstImport:
            self.define(op, *string_words(b"NonSemantic.Unheard.Of"))
        elif op in (Op.ExtInst, Op.ExtInstWithForwardRefsKHR):
            imported = rng.choice(list(self.sets))
            stem = f"extinst.{SETS[self.sets[imported]]}"
            inner = rng.choice(grammar(stem)["instructions"])
            operands = self.operands(inner.get("operands", ()), stem)
            self.emit(op, [self.type, self.new_id(), imported, inner["opcode"], *operands])
        elif op == Op.Switch:
            selector, self.type = rng.choice(list(self.selectors.items()))
            self.emit(op, [selector, *self.operands(entry["operands"][1:])])
        else:
            self.emit(op, self.operands(entry.get("operands", ())))

    def operands(self, operands, stem="spirv.core"):
        words = []
        for operand in operands:
            counts = {"?": (0, 1), "*": (0, 1, 3)}.get(operand.get("quantifier"), (1,))
            count = self.rng.choice(counts)
            if not count:
                break
            for _ in range(count):
                words += self.operand(operand["kind"], stem)
        return words

    def operand(self, name, stem):
        rng, kind = self.rng, kinds(stem)[name]
        if name == "IdResult":
            return [self.new_id()]
        if name == "IdResultType":
            return [self.type]
        if kind["category"] == "Id":
            return [rng.randint(1, self.last_id)]
        if name == "PairLiteralIntegerIdRef":
            return [*self.number(), *self.operand("IdRef", stem)]
        if kind["category"] == "Composite":
            return [word for base in kind["bases"] for word in self.operand(base, stem)]
        if name == "LiteralString":
            return string_words(b"".join(rng.choices(AWKWARD_TEXT, k=rng.randrange(4))))
        if name == "LiteralContextDependentNumber":
            return self.number()
        if name == "LiteralSpecConstantOpInteger":
            op = rng.choice(NESTED_OPCODES)
            (entry,) = (i for i in grammar()["instructions"] if i["opcode"] == op)
            return [op, *self.operands(entry["operands"][2:])]
        if kind["category"] == "Literal":
            return [rng.getrandbits(rng.choice((3, 32)))]
        by_value = {int(str(e["value"]), 0): e for e in kind["enumerants"]}
        if kind["category"] == "ValueEnum":
            values = [rng.choice(list(by_value))]
        else:
            values = [
                bit for bit in sorted(by_value) if bit.bit_count() == 1 and rng.random() < 0.3
            ]
        parameters = [p for value in values for p in by_value[value].get("parameters", ())]
        return [sum(values), *self.operands(parameters, stem)]

    def number(self):
        _, width, *signed = self.types[self.type]
        bits = self.rng.getrandbits(self.rng.choice((2, width)))
        if signed == [1] and bits >> width - 1:
            bits -= 1 << width
        return [bits >> shift & 0xFFFFFFFF for shift in range(0, width, 32)]


def drawn_module(rng, entries):
    drawing = Drawing(rng)
    for entry in entries:
        drawing.instruction(entry)
    return drawing.binary()


@st.composite
def grammar_modules(draw):
    instructions = grammar()["instructions"]
    tricky = (Op.Constant, Op.Switch, Op.ExtInst, Op.SpecConstantOp, Op.Decorate, Op.Name)
    entries = st.sampled_from(instructions) | st.sampled_from(
        [entry for entry in instructions if entry["opcode"] in tricky]
    )
    return drawn_module(draw(st.randoms(use_true_random=True)), draw(st.lists(entries, min_size=5)))
