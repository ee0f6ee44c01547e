"""Words to instructions, and back."""
