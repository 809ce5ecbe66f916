"""Slow, obvious NumPy implementations that the kernels are checked against."""
