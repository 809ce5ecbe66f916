"""Fits the weights by which stacks of reads are scored: `python -m training.reads`."""
