"""--legalize-hlsl."""

from spvopt.passes import legalize
from spvopt.passes.entry import FUNCTION, Pipeline, Step
from spvopt.passes.levels import steps as s
from spvopt.passes.loops.unroll import ILLEGAL, MARKED

UNROLL: Step = Step("unroll", FUNCTION, "loops.unroll:unroll_loops", (MARKED | ILLEGAL,))

# Each of these can uncover work for the others. They stop when none finds any.
RESOLVE: Pipeline = Pipeline(
    legalize.FIX_STORAGE_CLASS.step(),
    s.SPLIT,
    s.WHOLE_VECTORS,
    s.PROMOTE,
    s.COMBINE_CHAINS,
    s.PROPAGATE_CONSTANTS,
    s.SIMPLIFY,
    legalize.FIX_INTERPOLANTS.step(),
    s.DEAD_LANES,
    s.DEAD_CODE,
    UNROLL,
    s.MERGE_BLOCKS,
    s.PROPAGATE_ARRAYS,
    s.NARROW_LOADS,
    s.DEAD_STORES,
    rounds=256,
)

LEGALIZE_HLSL: Pipeline = Pipeline(
    s.INLINE,
    s.DEAD_FUNCTIONS,
    s.PRIVATE_TO_LOCAL,
    RESOLVE,
    Pipeline(legalize.FLATTEN_WHERE_POSSIBLE, legalize.NUMBER_RESOURCES, RESOLVE, rounds=16),
    legalize.PLACE_INTERLOCKS,
    s.DEAD_GLOBALS,
    legalize.FIX_FORWARD_REFERENCES.step(),
    legalize.WARN_UNRESOLVED,
)
