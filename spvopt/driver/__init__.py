"""Running passes: the flag parser, the pass manager and `optimize`."""
