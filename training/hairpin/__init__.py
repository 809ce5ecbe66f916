"""The `hairpin` classifier: `python -m training.hairpin`."""
