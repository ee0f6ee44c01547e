"""Imports the packages of a plain run, ahead of their modules.

Compiled, importing a package by name is a direct call. Left to be imported as a module's parent, it
would be searched for and loaded from a file, which takes ten times as long.
"""

# ruff: noqa: F401, I001
import spvopt.ir
import spvopt.binary
import spvopt.evaluate
import spvopt.analysis
import spvopt.validation
import spvopt.rules
import spvopt.passes
import spvopt.driver
import spvopt.passes.levels
