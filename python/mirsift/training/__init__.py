"""What `mirsift train` and `mirsift select` do."""

from mirsift.training.examples import Examples, from_fasta, from_table
from mirsift.training.result import Result, train
from mirsift.training.tuning import Recipe

__all__ = ["Examples", "Recipe", "Result", "from_fasta", "from_table", "train"]
