"""The steps that the levels are made of. mypyc needs their types spelt out."""

from spvopt.analysis.permissions import may_go_to_webgl
from spvopt.ir.core import FLOW, UNIFORMITY
from spvopt.passes.calls import has_several_functions
from spvopt.passes.control.once import has_single_run
from spvopt.passes.entry import FUNCTION, MODULE, Pipeline, Step
from spvopt.passes.legalize import FIX_FORWARD_REFERENCES, NUMBER_RESOURCES
from spvopt.passes.legalize.legality import may_need_legalizing
from spvopt.rules.numbering import HOIST_FREE
from spvopt.spec.enums import Capability

DEAD_FUNCTIONS: Step = Step(
    "dead-functions", MODULE, "dead.globals:sweep_functions", should_run=has_several_functions
)
DEAD_GLOBALS: Step = Step("dead-globals", MODULE, "dead.sweep:sweep_globals")
DEAD_STORES: Step = Step("dead-stores", MODULE, "dead.sweep:remove_unread_stores")
DEAD_CODE: Step = Step("dead-code", FUNCTION, "dead.code:sweep_function", keeps=FLOW | UNIFORMITY)
DEAD_LANES: Step = Step("dead-lanes", FUNCTION, "dead.lanes:remove_dead_lanes", (False,))
FOLD_SPEC_CONSTANTS: Step = Step(
    "fold-spec-constants", MODULE, "specialization.fold:fold_spec_constants"
)
UNIFY_CONSTANTS: Step = Step("unify-constants", MODULE, "tidy.constants:unify_constants", (True,))

INLINE: Step = Step(
    "inline", MODULE, "calls.policies:inline_everything", (True,), should_run=has_several_functions
)
PARAMETERS: Step = Step(
    "parameters", MODULE, "calls.parameters:tighten_parameters", should_run=has_several_functions
)
PRIVATE_TO_LOCAL: Step = Step(
    "private-to-local", MODULE, "memory.private:private_to_local", (True,)
)
GATHER_OUTPUTS: Step = Step("gather-outputs", MODULE, "memory.outputs:gather_outputs")
EXPAND_COPIES: Step = Step("expand-copies", FUNCTION, "memory.copies:expand_memory_copies")
SPLIT: Step = Step("split-aggregates", FUNCTION, "memory.split:split_where_useful")
WHOLE_VECTORS: Step = Step("whole-vectors", FUNCTION, "memory.chains:convert_chains", (False,))
PROMOTE: Step = Step("promote", FUNCTION, "memory.promote:promote_locals")
COMBINE_CHAINS: Step = Step("combine-chains", FUNCTION, "memory.chains:combine_chains")
WIDEN_LOADS: Step = Step("widen-loads", FUNCTION, "memory.loads:widen_loads")
NARROW_LOADS: Step = Step("narrow-loads", FUNCTION, "memory.loads:reduce_load_size", (0.5,))
PROPAGATE_ARRAYS: Step = Step("propagate-arrays", FUNCTION, "memory.copies:propagate_arrays")
SHARE_TABLES: Step = Step("share-tables", FUNCTION, "memory.copies:share_tables")

SIMPLIFY: Step = Step("simplify", FUNCTION, "values.simplify:simplify_fully", (HOIST_FREE,))
NUMBER_VALUES: Step = Step("number-values", FUNCTION, "values.simplify:number_values")
PROPAGATE_CONSTANTS: Step = Step(
    "propagate-constants", FUNCTION, "values.propagate:propagate_constants"
)
MERGE_BLOCKS: Step = Step("merge-blocks", FUNCTION, "control.blocks:merge_blocks")
SHORTCUTS: Step = Step("shortcuts", FUNCTION, "control.shortcuts:take_shortcuts")
SELECTS: Step = Step("selects", FUNCTION, "control.selects:convert_ifs")
PLACE: Step = Step("place", FUNCTION, "values.placement:place_code")

SPLIT_VALUES: Step = Step("split-values", FUNCTION, "values.aggregates:split_aggregate_values")

TO_VALUES: Pipeline = Pipeline(SPLIT, WHOLE_VECTORS, PROMOTE)
PREPARE: Pipeline = Pipeline(
    DEAD_FUNCTIONS, FOLD_SPEC_CONSTANTS, UNIFY_CONSTANTS, EXPAND_COPIES, TO_VALUES
)
AFTER_INLINING: Pipeline = Pipeline(PRIVATE_TO_LOCAL, GATHER_OUTPUTS, TO_VALUES)
FOR_FORM: Step = Step(
    "for-form", FUNCTION, "loops.for_form:restore_for_form", should_run=may_go_to_webgl
)
SINGLE_RUNS: Step = Step("single-runs", FUNCTION, "control.once:remove_single_runs")
STRUCTURE: Pipeline = Pipeline(
    SINGLE_RUNS, SIMPLIFY, DEAD_CODE, rounds=8, should_run=has_single_run
)
BUFFER_REFERENCES: Step = Step(
    "buffer-references",
    MODULE,
    "declarations.references:mark_buffer_references",
    should_run=lambda module: module.has_capability(Capability.PhysicalStorageBufferAddresses),
)
FINISH: Pipeline = Pipeline(
    SHORTCUTS,
    MERGE_BLOCKS,
    Pipeline(FOR_FORM, then=(DEAD_CODE,)),
    DEAD_GLOBALS,
    BUFFER_REFERENCES,
    Pipeline(
        FIX_FORWARD_REFERENCES.step(),
        should_run=lambda module: module.has_extension("SPV_KHR_relaxed_extended_instruction"),
    ),
)


def improve(*steps: Step | Pipeline) -> Pipeline:
    """These steps for as long as they pay, and to the end where that may make the module legal."""
    to_the_end = Pipeline(PROPAGATE_CONSTANTS, *steps, rounds=16)
    return Pipeline(
        Pipeline(*steps, rounds=8, thrifty=True),
        Pipeline(to_the_end, NUMBER_RESOURCES, to_the_end, should_run=may_need_legalizing),
    )
