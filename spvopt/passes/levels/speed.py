"""-O."""

from spvopt.passes.entry import FUNCTION, Pipeline, Step
from spvopt.passes.legalize import TRACE_RESOURCES
from spvopt.passes.levels import steps as s
from spvopt.passes.loops.unroll import MARKED, SHRINKING

UNROLL = Step("unroll", FUNCTION, "loops.unroll:unroll_loops", (MARKED | SHRINKING,))
TO_VALUES = Pipeline(s.SPLIT, s.WHOLE_VECTORS, s.PROMOTE)

FOR_SPEED = Pipeline(
    s.DEAD_FUNCTIONS,
    s.FOLD_SPEC_CONSTANTS,
    s.UNIFY_CONSTANTS,
    s.EXPAND_COPIES,
    TO_VALUES,
    s.INLINE,
    s.DEAD_FUNCTIONS,
    s.PRIVATE_TO_LOCAL,
    s.GATHER_OUTPUTS,
    Pipeline(
        TO_VALUES,
        s.COMBINE_CHAINS,
        s.WIDEN_LOADS,
        s.SIMPLIFY,
        s.DEAD_LANES,
        s.DEAD_CODE,
        UNROLL,
        s.MERGE_BLOCKS,
        s.SELECTS,
        s.SHORTCUTS,
        s.PROPAGATE_ARRAYS,
        s.NARROW_LOADS,
        s.HOIST_INVARIANTS,
        s.DEAD_STORES,
        rounds=8,
    ),
    TRACE_RESOURCES,
    Pipeline(TO_VALUES, s.SIMPLIFY, s.DEAD_CODE, s.MERGE_BLOCKS),
    s.TABLES,
    s.DEAD_CODE,
    s.DEAD_GLOBALS,
)
