"""Modules, functions, blocks and instructions; their types, constants and decorations."""
