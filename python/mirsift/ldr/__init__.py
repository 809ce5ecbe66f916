"""Linear dimensionality reduction with explicit feature maps (Shakiba and Rueda 2013)."""

from mirsift.ldr.classifiers import LDRClassifier, MiLDREM
from mirsift.ldr.maps import PolynomialMap, RBFMap
from mirsift.metrics import gm_score, gm_scorer

__all__ = ["LDRClassifier", "MiLDREM", "PolynomialMap", "RBFMap", "gm_score", "gm_scorer"]
