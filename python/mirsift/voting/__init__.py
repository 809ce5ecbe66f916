"""The grid of encoders and classifiers, and the vote, of Ru et al. (2019)."""

from mirsift.voting.candidates import PAPER_MEMBERS, default_classifiers, paper_encoders
from mirsift.voting.estimator import EliminationVote
from mirsift.voting.forest import RandomForest
from mirsift.voting.grid import anova_ranking

__all__ = [
    "PAPER_MEMBERS",
    "EliminationVote",
    "RandomForest",
    "anova_ranking",
    "default_classifiers",
    "paper_encoders",
]
