"""A pipeline, from bytes to bytes.

Each module is optimized alone, up to the last level among the flags. Boundaries are then trimmed,
and that level repeated on what changed, until nothing does. The remaining passes come last.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

from spvopt.binary.reader import is_binary, read_module
from spvopt.driver.flags import parse_flags
from spvopt.driver.grammar import chosen_grammar
from spvopt.driver.names import NAMING_FLAGS, require_names, specializing_first
from spvopt.driver.request import Request
from spvopt.driver.run import as_binary, run
from spvopt.errors import Error, InternalError, UsageError
from spvopt.ir.module import Module
from spvopt.passes.entry import Step
from spvopt.passes.finish import write_module
from spvopt.passes.registry import is_level, passes_of
from spvopt.pipeline.link import Link, passes_through
from spvopt.pipeline.results import ModuleSummary, OptimizedPipeline
from spvopt.pipeline.stages import VERTEX, Stage, boundaries, find_stages
from spvopt.reflection import reflect
from spvopt.spec.layout import UsingGrammar
from spvopt.text.output import array_name_for, formatted, formatter_like
from spvopt.validation.validator import validate_binary

PACK: Final = "--pack-varyings"
# What follows a change of an interface when no level is given.
_CLEANUP: Final = (
    "--private-to-local",
    "--scalar-replacement",
    "--convert-local-access-chains",
    "--ssa-rewrite",
    "--simplify-instructions",
    "--vector-dce",
    "--eliminate-dead-code-aggressive",
)
_REFUSED: Final = {
    "--report": "describes one module",
    "--verify-input": "names the inputs of one module",
    "--array-name": "names one array",
    "--copy-unsupported": "would leave a stage that no longer matches",
}


class Source(NamedTuple):
    name: str
    data: bytes  # in any form


class Outcome(NamedTuple):
    pipeline: OptimizedPipeline  # its modules are binaries, whatever the format
    warnings: list[str]


def run_pipeline(request: Request, sources: Sequence[Source], packs: bool) -> Outcome:
    for flag, reason in _REFUSED.items():
        if _is_given(request, flag):
            raise UsageError(f"{flag} {reason}, so a pipeline does not take it")
    if not sources:
        raise UsageError("no input: give the module of each stage")
    try:
        with UsingGrammar(chosen_grammar(request.grammar)):
            return _Run(request, sources).run(packs)
    except (Error, InternalError, OSError, MemoryError):
        raise
    except Exception as fault:
        raise InternalError(f"linking failed: {type(fault).__name__}: {fault}") from fault


def in_format(
    request: Request, binary: bytes, source: Source, path: str = "", overwrites: bool = False
) -> bytes:
    """A result in the format that was asked for, or in that of the file which it replaces."""
    if request.format in ("", "binary") and (is_binary(source.data) or not overwrites):
        return binary
    if not overwrites:
        text = formatted(binary, request.format, array_name_for(path))
    else:
        try:
            text = formatter_like(source.data, request.format)(binary)
        except Error as error:
            raise Error(f"{source.name}: {error}") from None
    return text.encode(errors="surrogateescape")


def _is_given(request: Request, flag: str) -> bool:
    return any(each.partition("=")[0] == flag for each in request.flags)


def _phases(steps: list[Step]) -> tuple[list[Step], list[Step], list[Step]]:
    """What runs before the stages are linked, after each change, and at the end."""
    levels = [at for at, s in enumerate(steps) if is_level(s)]
    if levels:
        return steps[: levels[-1] + 1], [steps[levels[-1]]], steps[levels[-1] + 1 :]
    end, tidying = len(steps), {entry.name for entry in passes_of("tidy")}
    while end and steps[end - 1].name in tidying:
        end -= 1
    return steps[:end], parse_flags(_CLEANUP).steps, steps[end:]


class _Run:
    def __init__(self, request: Request, sources: Sequence[Source]) -> None:
        # --stats describes the pipeline here, and not each pass.
        flags = specializing_first(flag for flag in request.flags if flag != "--stats")
        self.request = request = parse_flags(flags)
        request.format = ""
        request.options.may_lack_names = NAMING_FLAGS
        self.names = [source.name for source in sources]
        version = request.options.validator.target_env.newest_version
        self.originals = [as_binary(data, name, version) for name, data in sources]
        self.binaries = self.originals.copy()
        self.files = range(len(sources))
        self.first, self.again, self.last = _phases(request.steps)
        self.stages: list[Stage] = []
        self.warnings: dict[str, None] = {}

    def run(self, packs: bool) -> Outcome:
        for file in self.files:
            self._optimize(file, self.first)
        require_names(self.request, self.originals)
        self.request.skip_validation = True
        modules = [read_module(binary) for binary in self.binaries]
        self.stages = find_stages(modules, self.names)
        opaque = [stage for stage in self.stages if passes_through(stage, modules[stage.file])]
        for stage in opaque:
            self._warn(stage, "varyings stay as they are around a passthrough geometry stage")
        links = [
            Link(producer, consumer, self._warn)
            for producer, consumer in boundaries(self.stages)
            if producer not in opaque and consumer not in opaque
        ]
        # What is unread travels backwards, and constants forwards.
        while any([self._change(link, link.trim) for link in reversed(links)]):  # noqa: C419
            pass
        for link in links if packs else []:
            self._change(link, link.pack)
        for file in self.files if self.last else []:
            self._optimize(file, self.last)
        result = OptimizedPipeline(
            tuple(self.binaries),
            tuple(map(self._summary, self.files)),
            tuple(link.boundary() for link in links),
        )
        return Outcome(result, list(self.warnings))

    def _optimize(self, file: int, steps: list[Step]) -> None:
        self.request.steps, all_steps = steps, self.request.steps
        result = run(self.request, self.binaries[file], self.names[file])
        self.request.steps = all_steps
        self.binaries[file] = result.output
        self.warnings |= {f"{self.names[file]}: {message}": None for message in result.warnings}

    def _change(self, link: Link, edit: Callable[[Module, Module], bool]) -> bool:
        files = link.producer.file, link.consumer.file
        modules = {file: read_module(self.binaries[file]) for file in dict.fromkeys(files)}
        if not edit(modules[files[0]], modules[files[1]]):
            return False
        before, rules = self.binaries.copy(), self.request.options.validator
        for file, module in modules.items():
            self.binaries[file] = write_module(module, rules.max_id_bound)
        self._check(link, before)
        for file in modules:
            self._optimize(file, self.again)
        return True

    def _check(self, link: Link, before: list[bytes]) -> None:
        what = f"linking the {link.producer.name} and {link.consumer.name} stages"
        verifies = _is_given(self.request, "--verify")
        if verifies or _is_given(self.request, "--validate-after-all"):
            for name, binary in zip(self.names, self.binaries, strict=True):
                try:
                    validate_binary(binary, self.request.options.validator)
                except Error as error:
                    raise InternalError(f"{what} left {name} invalid: {error}") from None
        if not verifies:
            return
        from spvopt.interpret.compare import DIFFERENT, NO_VERDICT
        from spvopt.pipeline.sequence import compare_boundary

        verdict = compare_boundary((link.producer, link.consumer), before, self.binaries)
        if verdict.status == DIFFERENT:
            raise InternalError(f"{what} changed the result: {verdict.message}")
        if verdict.status == NO_VERDICT:
            if "--verify=required" in self.request.flags:
                raise Error(f"--verify=required has no verdict on {what}: {verdict.message}")
            self._warn(link.consumer, f"--verify has no verdict on {what}: {verdict.message}")

    def _warn(self, stage: Stage, message: str) -> None:
        self.warnings[f"{stage.path}: {message}"] = None

    def _summary(self, file: int) -> ModuleSummary:
        before, after = self.originals[file], self.binaries[file]
        old, new = reflect(read_module(before)), reflect(read_module(after))
        stages = [stage for stage in self.stages if stage.file == file]
        vertex = [stage.name for stage in stages if stage.model == VERTEX]
        inputs = {(each.stage, each.location, each.component) for each in new.inputs}
        bindings = {(each.set, each.binding) for each in new.bindings}
        return ModuleSummary(
            tuple(stage.name for stage in stages),
            len(before),
            len(after),
            tuple(
                each
                for each in old.inputs
                if each.stage in vertex
                and (each.stage, each.location, each.component) not in inputs
            ),
            tuple(each for each in old.bindings if (each.set, each.binding) not in bindings),
        )
