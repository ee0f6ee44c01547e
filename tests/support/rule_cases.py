"""The validator's cases, in tests/validation/*.cases.

A case starts with `== title`. `error: TEXT` says that the module is refused with TEXT in the
message, and `flags: ...` gives options of `spvopt val`. `version: 1.5` replaces SPIR-V 1.3.
The other lines are assembly. They go to their sections of a small compute shader, and code goes to
`%main`, between `%entry = OpLabel` and a final OpReturn. A line that starts with `!` stays in the
code whatever it is, and one that starts with `^` goes among the globals. `{LF}` is a line end.

`use: NAME` starts a case with the lines of the part `=== NAME` of the same file.
"""

import re

import spvopt
from support.modules import TESTS

# Where the lines that match go, and what is there already.
SECTIONS = [
    ("OpCapability", "OpCapability Shader"),
    ("OpExtension", ""),
    ("OpExtInstImport", '%glsl = OpExtInstImport "GLSL.std.450"'),
    ("OpMemoryModel", ""),
    ("OpEntryPoint", ""),
    ("OpExecutionMode", ""),
    ("OpString|OpSource", ""),
    ("OpName|OpMemberName", ""),
    ("Op(Group)?(Member)?Decorat", ""),
    (
        r"OpType|Op(Spec)?Constant|OpVariable \S+ (?!Function)",
        """%void = OpTypeVoid
        %action = OpTypeFunction %void
        %bool = OpTypeBool
        %int = OpTypeInt 32 1
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %vec2 = OpTypeVector %float 2
        %vec3 = OpTypeVector %float 3
        %vec4 = OpTypeVector %float 4
        %local = OpTypePointer Function %int
        %true = OpConstantTrue %bool
        %i0 = OpConstant %int 0
        %i1 = OpConstant %int 1
        %u2 = OpConstant %uint 2
        %u3 = OpConstant %uint 3
        %f1 = OpConstant %float 1
        %v2 = OpConstantNull %vec2
        %v3 = OpConstantNull %vec3""",
    ),
    ("", "%main = OpFunction %void None %action\n%entry = OpLabel"),
]


def shader(lines, version="1.3"):
    if not any("OpMemoryModel" in line for line in lines):
        lines = [*lines, "OpMemoryModel Logical GLSL450"]
    if not any("OpEntryPoint" in line for line in lines):
        start = ['OpEntryPoint GLCompute %main "main"', "OpExecutionMode %main LocalSize 1 1 1"]
        lines = start + lines
    sections = [[given] for _, given in SECTIONS]
    for line in lines:
        found = (at for at, (pattern, _) in enumerate(SECTIONS) if re.search(pattern, line))
        at = {"!": -1, "^": -2}.get(line[0]) or next(found)
        sections[at].append(line.lstrip("!^").replace("{LF}", "\n"))
    text = "\n".join(line for section in sections for line in section)
    return spvopt.assemble(f"; Version: {version}\n{text}\nOpReturn\nOpFunctionEnd\n")


class Case:
    def __init__(self, topic, text):
        title, *lines = [line for line in text.splitlines() if line]
        self.name = f"{topic}: {title}"
        settings = dict(line.split(": ", 1) for line in lines if re.match(r"[a-z]+: ", line))
        self.error = settings.get("error", "")
        self.flags = settings.get("flags", "").split()
        self.version = settings.get("version", "1.3")
        self.lines = [line for line in lines if not re.match(r"[a-z]+: ", line)]

    def binary(self):
        return shader(self.lines, self.version)


def _cases_in(path):
    cases, *rest = re.split(r"^=== ", path.read_text("utf-8"), flags=re.MULTILINE)
    parts = dict(part.split("\n", 1) for part in rest)
    cases = re.sub(r"^use: (\w+)$", lambda use: parts[use[1]], cases, flags=re.MULTILINE)
    return [Case(path.stem, text) for text in re.split(r"^== ", cases, flags=re.MULTILINE)[1:]]


CASES = [
    case for path in sorted((TESTS / "validation").glob("*.cases")) for case in _cases_in(path)
]
