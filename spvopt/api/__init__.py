"""The functions that the package exports, beside `optimize`, which must load sooner."""
