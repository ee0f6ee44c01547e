"""Facts about a module: control flow, effects, memory and calls."""
