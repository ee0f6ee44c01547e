"""Making many variants of one module from its specialization constants."""
