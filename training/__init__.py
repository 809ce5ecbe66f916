"""The scripts that build each shipped model. Run one with `python -m training.NAME`."""
