"""Random webs of composite, vector and cast instructions keep their meaning."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support.modules import assembled

import spvopt
from spvopt.interpret.compare import SAME, compare

SCALARS = ("uint", "int")
# Each composite's members. `Twin` differs from `Pair` only in its identity.
MEMBERS = {f"{scalar}{n}": [scalar] * n for scalar in SCALARS for n in (2, 3, 4)} | {
    "Row": ["uint2", "uint2"],
    "Pair": ["int", "Row"],
    "Twin": ["int", "Row"],
}
VECTORS = [name for name in MEMBERS if name[0].islower()]
RESULTS = 6

PROLOGUE = f"""
OpCapability Shader
OpCapability Int16
OpCapability Int64
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %data
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %Slots ArrayStride 16
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
; Include: types
%ushort = OpTypeInt 16 0
%ulong = OpTypeInt 64 0
{"".join(f"%{v} = OpTypeVector %{v[:-1]} {v[-1]} " for v in VECTORS)}
{"".join(f"%bool{n} = OpTypeVector %bool {n} " for n in (2, 3, 4))}
{"".join(f"%{s}_{n} = OpConstant %{s} {n} " for s in SCALARS for n in range(RESULTS + 1))}
%true = OpConstantTrue %bool
%false = OpConstantFalse %bool
%Row = OpTypeArray %uint2 %uint_2
%Pair = OpTypeStruct %int %Row
%Twin = OpTypeStruct %int %Row
{"".join(f"%null_{name} = OpConstantNull %{name} " for name in MEMBERS)}
%Slots = OpTypeArray %uint4 %uint_{RESULTS}
%Data = OpTypeStruct %Slots
%buffer_Data = OpTypePointer StorageBuffer %Data
%buffer_uint4 = OpTypePointer StorageBuffer %uint4
%data = OpVariable %buffer_Data StorageBuffer
%main = OpFunction %void None %void_function
%entry = OpLabel
{"".join(f"%at{n} = OpAccessChain %buffer_uint4 %data %uint_0 %uint_{n} " for n in range(RESULTS))}
%a = OpLoad %uint4 %at0
%b = OpLoad %uint4 %at1
%x = OpCompositeExtract %uint %a 0
%y = OpCompositeExtract %uint %b 3
%less = OpULessThan %bool %x %y
"""


def paths_in(type):
    """Each path of indexes into a type, with the type that it ends at."""
    for at, member in enumerate(MEMBERS.get(type, [])):
        yield (at,), member
        yield from (((at, *path), inner) for path, inner in paths_in(member))


class Web:
    """Grows from the result backwards, so that nearly every instruction is used."""

    def __init__(self, random):
        self.random = random
        self.lines = []
        self.values = {"uint4": ["%a", "%b"], "uint": ["%x", "%y"]}

    def emit(self, op, type, *operands):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = Op{op} %{type} {' '.join(map(str, operands))}")
        self.values.setdefault(type, []).append(name)
        return name

    def value(self, type, depth):
        known = self.values.get(type)
        if known and (depth <= 0 or self.random.random() < 0.15):
            return self.random.choice(known)
        if depth <= 0 and (type in SCALARS or self.random.random() < 0.3):
            return f"%null_{type}" if type in MEMBERS else f"%{type}_{self.random.randrange(4)}"
        ways = [self.extract, self.select]
        if type in MEMBERS:
            ways += [self.construct, self.insert] * 2 if depth > 0 else []
        if type in VECTORS:
            ways += [self.shuffle, self.insert_lane]
        if type in SCALARS:
            ways += [self.extract, self.extract_lane, self.resize]
        if type in SCALARS or type in VECTORS:
            ways += [self.cast, self.arithmetic]
        elif type != "Row":
            ways += [self.copy_logical]
        return (self.random.choice(ways) if depth > 0 else self.construct)(type, depth - 1)

    def extract(self, type, depth):
        homes = [(home, path) for home in MEMBERS for path, end in paths_in(home) if end == type]
        if not homes:
            return self.emit("CopyObject", type, self.value(type, depth))
        home, path = self.random.choice(homes)
        return self.emit("CompositeExtract", type, self.value(home, depth), *path)

    def insert(self, type, depth):
        path, member = self.random.choice(list(paths_in(type)))
        operands = self.value(member, depth), self.value(type, depth)
        return self.emit("CompositeInsert", type, *operands, *path)

    def construct(self, type, depth):
        members, style = MEMBERS[type], self.random.randrange(4)
        if style == 0 and depth > 0:  # taken apart and put together again
            whole = self.value({"Pair": "Twin"}.get(type, type), depth)
            parts = [self.emit("CompositeExtract", m, whole, at) for at, m in enumerate(members)]
        elif style == 1 and depth > 0 and type in VECTORS:
            parts = [self.arithmetic(member, depth - 1, "IAdd") for member in members]
        else:
            if style == 2 and len(members) > 2:
                members = self.random.sample([f"{members[0]}2", *members[2:]], len(members) - 1)
            parts = [self.value(member, depth) for member in members]
        return self.emit("CompositeConstruct", type, *parts)

    def shuffle(self, type, depth):
        counts = [self.random.randint(2, 4) for _ in range(2)]
        sources = [self.value(f"{type[:-1]}{count}", depth) for count in counts]
        picks = [self.random.randrange(sum(counts)) for _ in MEMBERS[type]]
        return self.emit("VectorShuffle", type, *sources, *picks)

    def lane(self):
        if self.random.random() < 0.5:
            return f"%int_{self.random.randrange(2)}"
        if "lane" not in self.values:
            self.values["lane"] = self.emit("BitwiseAnd", "uint", "%x", "%uint_1")
        return self.values["lane"]

    def extract_lane(self, type, depth):
        return self.emit("VectorExtractDynamic", type, self.value(f"{type}3", depth), self.lane())

    def insert_lane(self, type, depth):
        operands = self.value(type, depth), self.value(type[:-1], depth), self.lane()
        return self.emit("VectorInsertDynamic", type, *operands)

    def select(self, type, depth):
        conditions = ["%less", "%less", "%true", "%false"]
        condition = self.random.choice(conditions)
        if type in VECTORS:
            lanes = [self.random.choice([condition, *conditions[2:]]) for _ in MEMBERS[type]]
            condition = self.emit("CompositeConstruct", f"bool{type[-1]}", *lanes)
        return self.emit("Select", type, condition, *[self.value(type, depth) for _ in range(2)])

    def cast(self, type, depth):
        return self.emit("Bitcast", type, self.value(other_sign(type), depth))

    def resize(self, type, depth):
        ops = [self.random.choice(["SConvert", "UConvert"]) for _ in range(2)]
        between = self.emit(
            ops[0], self.random.choice(["ushort", "ulong"]), self.value(type, depth)
        )
        return self.emit(ops[1] if type == "uint" else "SConvert", type, between)

    def arithmetic(self, type, depth, op=None):
        op = op or self.random.choice(["IAdd", "ISub", "BitwiseXor", "IMul"])
        types = [self.random.choice([type, other_sign(type)]) for _ in range(2)]
        return self.emit(op, type, *[self.value(each, depth) for each in types])

    def copy_logical(self, type, depth):
        source = self.value("Pair" if type == "Twin" else "Twin", depth)
        return self.emit("CopyLogical", type, source)


def other_sign(type):
    return type[1:] if type[0] == "u" else f"u{type}"


@pytest.mark.parametrize(
    "flags", ["--simplify-instructions", "--vector-dce --eliminate-dead-inserts --ccp", "-Os"]
)
@settings(max_examples=settings().max_examples // 2, phases=[Phase.generate])
@given(random=st.randoms(use_true_random=True))
def test_web_keeps_its_meaning(flags, random):
    web = Web(random)
    for slot in range(RESULTS):
        result = web.value("uint4", 4)
        web.lines.append(f"OpStore %at{slot} {result}")
    binary = assembled(PROLOGUE + "\n".join(web.lines) + "\nOpReturn\nOpFunctionEnd")
    verdict = compare(binary, spvopt.optimize(binary, flags.split()), runs=2)
    assert verdict.status == SAME, verdict.message
