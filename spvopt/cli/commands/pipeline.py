"""spvopt pipeline"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict

import click

from spvopt.batch.plan import Item, find_items
from spvopt.cli.files import name_of, say, write_output
from spvopt.cli.optimizer_flags import WithOptimizerFlags
from spvopt.cli.outputs import write_together
from spvopt.driver.files import read_file, report
from spvopt.driver.options import FORMAT_SUFFIXES
from spvopt.driver.request import Request
from spvopt.errors import UsageError
from spvopt.pipeline.results import OptimizedPipeline
from spvopt.pipeline.run import PACK, Source, in_format, run_pipeline
from spvopt.pipeline.statistics import describe


@click.command(cls=WithOptimizerFlags, options_metavar="[FLAGS] STAGE... [OPTIONS]")
@click.option("--out-dir", metavar="DIR", help="Write the results here, under the inputs' names.")
@click.option(PACK, "packs", is_flag=True, help="Move varyings into the fewest locations.")
@click.option("--json", "as_json", is_flag=True, help="Print what was removed, as JSON.")
@click.pass_obj
def command(request: Request, out_dir: str | None, packs: bool, as_json: bool) -> None:
    """Optimize the stages of a graphics pipeline together.

    What the next stage does not read is removed, with all that computed it, so the results work
    only with each other. FLAGS are those of `spvopt --help`; --stats says what was removed. Stages
    come in any order, as files or as entry points of one file.
    """
    if request.query:
        raise UsageError(f"--{request.query} is not a flag of a pipeline")
    if request.output is not None or not out_dir:
        raise UsageError("a pipeline is written to a folder: give --out-dir DIR, and no -o")
    if not request.inputs or "-" in request.inputs:
        raise UsageError("name the file of each stage; the results take those names")
    items = find_items(request.inputs, out_dir, ["*.spv"], FORMAT_SUFFIXES.get(request.format, ""))
    sources = [Source(name_of(item.input), read_file(item.input)) for item in items]
    pipeline, warnings = run_pipeline(request, sources, packs)
    for message in [] if request.quiet else warnings:
        say("warning", message)
    write_together(
        {
            item.output: in_format(request, binary, source, item.output, item.overwrites)
            for item, source, binary in zip(items, sources, pipeline.modules, strict=True)
        }
    )
    if "--stats" in request.flags:
        report("\n".join(describe(pipeline, [source.name for source in sources])))
    if as_json:
        write_output("-", json.dumps(_document(pipeline, items), indent=2) + "\n")


def _document(pipeline: OptimizedPipeline, items: Sequence[Item]) -> dict[str, object]:
    return {
        "files": [
            {"input": item.input, "output": item.output, **asdict(summary)}
            for item, summary in zip(items, pipeline.summaries, strict=True)
        ],
        "boundaries": [asdict(boundary) for boundary in pipeline.boundaries],
    }
