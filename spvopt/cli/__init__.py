"""The `spvopt` command."""
