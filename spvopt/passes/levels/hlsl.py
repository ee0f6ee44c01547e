"""--legalize-hlsl."""

from spvopt.passes import legalize
from spvopt.passes.entry import FUNCTION, Pipeline, Step
from spvopt.passes.levels import steps as s

UNROLL = Step("unroll", FUNCTION, "loops.unroll:unroll_loops")

LEGALIZE_HLSL = Pipeline(
    s.INLINE,
    s.DEAD_FUNCTIONS,
    s.PRIVATE_TO_LOCAL,
    Pipeline(
        legalize.FIX_STORAGE_CLASS.step(),
        s.SPLIT,
        s.WHOLE_VECTORS,
        s.PROMOTE,
        s.COMBINE_CHAINS,
        s.SIMPLIFY,
        s.DEAD_LANES,
        s.DEAD_CODE,
        UNROLL,
        s.PROPAGATE_ARRAYS,
        s.NARROW_LOADS,
        s.DEAD_STORES,
        rounds=64,
    ),
    legalize.FLATTEN_WHERE_POSSIBLE,
    legalize.FIX_INTERPOLANTS.step(),
    legalize.PLACE_INTERLOCKS,
    s.DEAD_CODE,
    s.DEAD_GLOBALS,
    legalize.FIX_FORWARD_REFERENCES.step(),
    legalize.WARN_UNRESOLVED,
)
