"""-O."""

from spvopt.passes.entry import FUNCTION, Pipeline, Step
from spvopt.passes.legalize import WARN_UNRESOLVED
from spvopt.passes.levels import steps as s
from spvopt.passes.loops.unroll import ILLEGAL, INDEXING, SHRINKING

UNROLL: Step = Step(
    "unroll", FUNCTION, "loops.unroll:unroll_loops", (INDEXING | SHRINKING | ILLEGAL,)
)
SELECTS: Step = Step("selects", FUNCTION, "control.selects:convert_ifs", (True,))
WEIGHTS: Step = Step("weights", FUNCTION, "control.guards:select_weighted_operands")
GUARDS: Step = Step("guards", FUNCTION, "control.guards:guard_costly_operands")
MATRICES: Step = Step("matrices", FUNCTION, "values.matrices:reorder_matrix_chains")
REASSOCIATE: Step = Step("reassociate", FUNCTION, "values.reassociate:reassociate")

ARITHMETIC: Pipeline = Pipeline(
    Pipeline(MATRICES, then=(s.DEAD_CODE,)),
    REASSOCIATE,
    then=(s.DEAD_CODE, s.SIMPLIFY, s.DEAD_CODE),
)

# Work on a callee is done once for all its copies, and while it still fits the processor's cache.
BEFORE_INLINING: Pipeline = Pipeline(
    s.COMBINE_CHAINS,
    s.SIMPLIFY,
    s.DEAD_CODE,
    s.MERGE_BLOCKS,
    SELECTS,
    s.SHORTCUTS,
    s.DEAD_LANES,
    should_run=s.INLINE.should_run,
)

FOR_SPEED: Pipeline = Pipeline(
    s.PREPARE,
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
        SELECTS,
        s.SHORTCUTS,
        s.PROPAGATE_ARRAYS,
        s.NARROW_LOADS,
        s.TO_VALUES,
        s.SPLIT_VALUES,
        s.SHARE_TABLES,
        s.COMBINE_CHAINS,
        s.DEAD_LANES,
        s.SIMPLIFY,
        s.DEAD_STORES,
        s.DEAD_CODE,
    ),
    s.STRUCTURE,
    s.MERGE_BLOCKS,
    SELECTS,
    ARITHMETIC,
    WEIGHTS,
    GUARDS,
    Pipeline(s.PLACE, then=(s.NUMBER_VALUES,)),
    s.FINISH,
    WARN_UNRESOLVED,
)
