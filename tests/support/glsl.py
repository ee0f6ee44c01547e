"""Shaders written in GLSL, and questions about what becomes of them."""

import functools
import re
import tempfile
from pathlib import Path

import spvopt
from support.tools import run_tool, spirv_val


def compiled(source, stage="comp", env="vulkan1.2", flags=()):
    return _compiled(source, stage, env, tuple(flags))


@functools.cache  # glslang takes longer to start than most tests take to run
def _compiled(source, stage, env, flags):
    text = source if stage == "hlsl" or source.startswith("#version") else f"#version 460\n{source}"
    language = ["-D", "-Od", "-e", "main", "-S", "frag"] if stage == "hlsl" else ["-S", stage]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.spv")
        arguments = ["-V", "--target-env", env, "--amb", *flags, "-o", output, "--stdin", *language]
        run_tool("glslang", *arguments, data=text.encode())
        return output.read_bytes()


class Optimized:
    """The valid result of some flags. Patterns match lines of its assembly."""

    def __init__(self, binary, flags):
        self.input = binary
        self.binary = spvopt.optimize(binary, flags.split())
        assert spirv_val(self.binary) == ""
        self.lines = spvopt.disassemble(self.binary, header=False, indent=False).splitlines()

    def _at(self, pattern):
        return [at for at, line in enumerate(self.lines) if re.search(pattern, line)]

    def count(self, pattern):
        return len(self._at(pattern))

    def inside(self, merge, pattern):
        """How many matches are in a construct that this merge instruction opens."""
        starts = self._at(f"^{merge} ")
        ends = [self._at(f"^{self.lines[at].split()[1]} = OpLabel")[0] for at in starts]
        if merge == "OpLoopMerge":  # a loop's header is inside it
            starts = [max(at for at in self._at("= OpLabel") if at < start) for start in starts]
        spans = list(zip(starts, ends, strict=True))
        return sum(any(start < at < end for start, end in spans) for at in self._at(pattern))

    def loads(self, variable):
        """A pattern for the loads from a variable."""
        pointers = [f"%{variable}"]
        for words in map(str.split, self.lines):
            if len(words) > 4 and "AccessChain" in words[2] and words[4] in pointers:
                pointers.append(words[0])
        return rf"OpLoad \S+ ({'|'.join(pointers)})( |$)"
