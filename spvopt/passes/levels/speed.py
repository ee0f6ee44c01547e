"""-O."""

from spvopt.passes.entry import FUNCTION, Pipeline, Step
from spvopt.passes.levels import steps as s
from spvopt.passes.loops.unroll import MARKED, SHRINKING

UNROLL_MARKED = Step("unroll", FUNCTION, "loops.unroll:unroll_loops", (MARKED,))
UNROLL = Step("unroll", FUNCTION, "loops.unroll:unroll_loops", (MARKED | SHRINKING,))

FOR_SPEED = Pipeline(
    s.PREPARE,
    s.INLINE,
    s.AFTER_INLINING,
    UNROLL_MARKED,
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
)
