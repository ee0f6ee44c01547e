"""Peephole rules, a file per topic, and the rewriter that applies them."""
