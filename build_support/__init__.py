"""What setup.py needs. None of it is installed."""
