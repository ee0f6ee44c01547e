"""Hypothesis strategies for structured programs and for sequences of passes.

    @given(programs(), flag_sequences())
    def test_something(program, flags):
        check(program, flags)

A program is assembly text. A shape is a function that takes a Writer and writes one statement:
add yours to `statements.SHAPES`, or pass it to `programs` to have it in every program.
"""

from support.programs.checking import check, flag_sequences
from support.programs.statements import programs

__all__ = ["check", "flag_sequences", "programs"]
