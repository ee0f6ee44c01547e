"""Imports the engines of the levels at once, topics first.

Compiled, each of these imports is a direct call. Left to `load`, each would be searched for and
loaded from a file, which in all takes longer than optimizing a small shader.
"""

# ruff: noqa: F401, I001
import spvopt.passes.calls
import spvopt.passes.control
import spvopt.passes.dead
import spvopt.passes.declarations
import spvopt.passes.legalize
import spvopt.passes.loops
import spvopt.passes.memory
import spvopt.passes.specialization
import spvopt.passes.tidy
import spvopt.passes.values
import spvopt.passes.calls.parameters
import spvopt.passes.calls.policies
import spvopt.passes.control.blocks
import spvopt.passes.control.selects
import spvopt.passes.control.shortcuts
import spvopt.passes.dead.code
import spvopt.passes.dead.globals
import spvopt.passes.dead.lanes
import spvopt.passes.dead.members
import spvopt.passes.dead.sweep
import spvopt.passes.declarations.capabilities
import spvopt.passes.loops.invariants
import spvopt.passes.loops.unroll
import spvopt.passes.memory.chains
import spvopt.passes.memory.copies
import spvopt.passes.memory.loads
import spvopt.passes.memory.outputs
import spvopt.passes.memory.private
import spvopt.passes.memory.promote
import spvopt.passes.memory.split
import spvopt.passes.specialization.fold
import spvopt.passes.tidy.constants
import spvopt.passes.values.propagate
import spvopt.passes.values.simplify
