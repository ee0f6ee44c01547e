"""`spvopt.optimize_pipeline`."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace

from spvopt.driver.api import check_flags
from spvopt.driver.files import report
from spvopt.driver.flags import parse_flags
from spvopt.errors import printable
from spvopt.pipeline.results import OptimizedPipeline
from spvopt.pipeline.run import PACK, Source, in_format, run_pipeline
from spvopt.pipeline.statistics import describe


def optimize_pipeline(
    modules: Iterable[bytes], flags: Sequence[str] = ("-O",)
) -> OptimizedPipeline:
    """The stages of one graphics pipeline, optimized together. `flags` may have --pack-varyings.

    Raises spvopt.Error if a module or the flags are refused, or if the stages do not match.
    """
    check_flags(flags)
    if isinstance(modules, bytes | bytearray | memoryview):
        raise TypeError("modules is a sequence of binaries, even if there is only one")
    request = parse_flags([flag for flag in flags if flag != PACK])
    sources = [Source(f"module {at}", bytes(memoryview(data))) for at, data in enumerate(modules)]
    pipeline, messages = run_pipeline(request, sources, PACK in flags)
    for message in [] if request.quiet else messages:
        warnings.warn(printable(message), stacklevel=2)
    if "--stats" in request.flags:
        report("\n".join(describe(pipeline, [source.name for source in sources])))
    results = zip(pipeline.modules, sources, strict=True)
    return replace(pipeline, modules=tuple(in_format(request, *pair) for pair in results))
