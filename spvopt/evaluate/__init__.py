"""The value of each operation on concrete operands: folding and the interpreter share it."""
