"""The feature search of Shakiba and Rueda (2013)."""

from mirsift.selection.beam import BeamSelector
from mirsift.selection.scores import Score

__all__ = ["BeamSelector", "Score"]
