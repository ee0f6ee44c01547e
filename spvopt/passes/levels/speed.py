"""-O."""

from spvopt.passes.entry import FUNCTION, MODULE, Pipeline, Step
from spvopt.passes.legalize import WARN_UNRESOLVED
from spvopt.passes.levels import steps as s
from spvopt.passes.loops.unroll import ILLEGAL, MARKED, SHRINKING

UNROLL_EARLY: Step = Step("unroll", MODULE, "loops.unroll:unroll_before_inlining")
UNROLL: Step = Step(
    "unroll", FUNCTION, "loops.unroll:unroll_loops", (MARKED | SHRINKING | ILLEGAL,)
)

# Work on a callee is done once for all its copies, and while it still fits the processor's cache.
BEFORE_INLINING: Pipeline = Pipeline(
    s.COMBINE_CHAINS,
    s.SIMPLIFY,
    s.DEAD_CODE,
    s.MERGE_BLOCKS,
    s.SELECTS,
    s.SHORTCUTS,
    s.HOIST_INVARIANTS,
    s.DEAD_LANES,
    should_run=s.INLINE.should_run,
)

FOR_SPEED: Pipeline = Pipeline(
    s.PREPARE,
    UNROLL_EARLY,
    BEFORE_INLINING,
    s.INLINE,
    s.DEAD_FUNCTIONS,
    s.PARAMETERS,
    s.AFTER_INLINING,
    s.COMBINE_CHAINS,
    s.WIDEN_LOADS,
    s.SIMPLIFY,
    s.DEAD_CODE,
    s.improve(
        UNROLL,
        s.MERGE_BLOCKS,
        s.SELECTS,
        s.SHORTCUTS,
        s.PROPAGATE_ARRAYS,
        s.NARROW_LOADS,
        s.TO_VALUES,
        s.SHARE_TABLES,
        s.COMBINE_CHAINS,
        s.HOIST_INVARIANTS,
        s.DEAD_LANES,
        s.SIMPLIFY,
        s.DEAD_STORES,
        s.DEAD_CODE,
    ),
    s.FINISH,
    WARN_UNRESOLVED,
)
