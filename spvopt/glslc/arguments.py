"""As much of glslc's command line as it takes to replace its optimizer. glslc judges the rest."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from spvopt.hints import Final
from spvopt.spec.environments import ENVIRONMENTS

_LEVELS: Final = ("-O0", "-O", "-Os")
_NO_MODULE: Final = {"-E", "-M", "-MM", "-h", "--help", "--version", "--show-limits"}
_TAKE_A_VALUE: Final = {"-o", "-I", "-x", "-MF", "-MT", "-flimit-file"}
_BINDING_BASE: Final = re.compile(r"-f\w+-binding-base")
_STAGE_SUFFIXES: Final = ("vert", "frag", "tesc", "tese", "geom", "comp")
_STAGES: Final = {
    *_STAGE_SUFFIXES, "vertex", "fragment", "tesscontrol", "tesseval", "geometry", "compute",
    "rgen", "rahit", "rchit", "rmiss", "rint", "rcall", "task", "mesh",
}  # fmt: skip
# As with glslc's optimizer: the layout is the device's business, and HLSL may break more rules.
_LENIENCE: Final = ("--skip-block-layout", "--relax-logical-pointer", "--before-hlsl-legalization")


class Invocation:
    def __init__(self, arguments: Sequence[str]) -> None:
        self.inputs: list[str] = []
        # Each flag with its separate values, in order.
        self._groups: list[list[str]] = []
        # The last value of each flag; a switch has an empty one.
        self._flags: dict[str, str] = {}
        self._is_complete = True
        at = 0
        while at < len(arguments):
            end = at + 1 + _count_values(arguments[at], arguments[at + 1 :])
            self._is_complete = end <= len(arguments)
            self._add(*arguments[at:end])
            at = end

    def _add(self, word: str, *values: str) -> None:
        self._groups.append([word, *values])
        if word == "-" or not word.startswith("-"):
            self.inputs.append(word)
        elif word in _LEVELS:
            self._flags["-O"] = word
        elif values:
            self._flags[word] = values[-1]
        elif word.startswith("-o"):
            self._flags["-o"] = word[2:]
        else:
            name, _, value = word.partition("=")
            self._flags[name] = value

    def is_optimized(self) -> bool:
        """Whether glslc would run its optimizer, and not refuse the line or do something else."""
        flags = self._flags
        separate = ("-c" in flags or "-S" in flags) and not flags.get("-o")
        return (
            flags.get("-O", "-O0") != "-O0"
            and self._is_complete
            and _NO_MODULE.isdisjoint(flags)
            and not ("-S" in flags and "-mfmt" in flags)
            and (separate or len(self.inputs) == 1)
            and bool(self.outputs())
        )

    def outputs(self) -> dict[str, str]:
        """Each file to optimize, and its source. glslc only assembles a .spvasm file."""
        is_linked = "-c" not in self._flags and "-S" not in self._flags
        named = self._flags.get("-o") or ("a.spv" if is_linked else "")
        sources = {named or self._named_after(source): source for source in self.inputs}
        return {path: source for path, source in sources.items() if not source.endswith(".spvasm")}

    def _named_after(self, source: str) -> str:
        stem, dot, suffix = source.rpartition(".")
        kept = stem if dot and suffix not in _STAGE_SUFFIXES else source
        return os.path.basename(kept) + (".spvasm" if "-S" in self._flags else ".spv")

    def unoptimized(self) -> list[str]:
        return [*(word for group in self._groups for word in group), "-O0"]

    def unoptimized_to_stdout(self) -> list[str]:
        """For one input: the binary goes to standard output, and the depfile is as it would be."""
        words = [word for group in self._groups if group != ["-S"] for word in group]
        if "-MD" in self._flags:
            target = self._flags.get("-o") or self._named_after(self.inputs[0])
            words += ["-MT", self._flags.get("-MT") or target]
            words += ["-MF", self._flags.get("-MF") or f"{target}.d"]
        return [*words, "-O0", "-mfmt=bin", "-o", "-"]

    def optimizer_flags(self, added: Sequence[str]) -> list[str]:
        """A level among the `added` flags takes the place of glslc's."""
        flags = self._flags
        has_level = any(re.fullmatch("--?O[a-z]*", word) and word != "-Oconfig" for word in added)
        form = "assembly" if "-S" in flags else flags.get("-mfmt", "")
        return [
            *_LENIENCE,
            *(f"--target-env={name}" for name in [self._environment()] if name in ENVIRONMENTS),
            *([f"--format={form}"] if form in ("assembly", "c", "num") else []),
            *(["--preserve-bindings"] if "-fpreserve-bindings" in flags else []),
            *([] if has_level else [flags["-O"]]),
            *added,
            *([] if "-g" in flags else ["--strip-debug"]),  # last, since added flags may use names
        ]

    def _environment(self) -> str:
        name = self._flags.get("--target-env", "vulkan")
        name = {"vulkan": "vulkan1.0", "opengl": "opengl4.5"}.get(name, name)
        version = self._flags.get("--target-spv", "")
        # An extension can let a device take a newer SPIR-V than its Vulkan does.
        return version if ENVIRONMENTS.get(version, 0) > ENVIRONMENTS.get(name, 0) else name


def _count_values(word: str, rest: Sequence[str]) -> int:
    """How many of the arguments after a word are its values."""
    if word in _TAKE_A_VALUE:
        return 1
    count = 1 if rest and rest[0] in _STAGES else 0
    if _BINDING_BASE.fullmatch(word):
        return count + 1
    if word != "-fresource-set-binding":
        return 0
    while count + 3 <= len(rest) and not any(w.startswith("-") for w in rest[count : count + 3]):
        count += 3  # a register, a set and a binding
    return count
