"""The `hairpin` classifier: `python -m training.hairpin fit` or `evaluate`."""
