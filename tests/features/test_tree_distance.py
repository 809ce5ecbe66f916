from hypothesis import given, settings
from hypothesis import strategies as st

import mirsift
import strategies
from mirsift._core import features as kernels
from oracle import micropred as oracle
from references import golden, vienna_distance
from strategies import random_sequences


def test_tree_distance_matches_the_golden_values():
    for case in golden("tree_edit"):
        distance = kernels.tree_distances(case["structure_a"], [case["structure_b"]])
        assert distance == [float(case["distance"])]


@settings(max_examples=40)
@given(strategies.structures(3), st.lists(strategies.structures(3), max_size=3))
def test_tree_distance_matches_the_oracle(fixed, others):
    others = [*others, fixed, ""]
    expected = [oracle.tree_distance(fixed, other) for other in others]
    assert kernels.tree_distances(fixed, others) == expected


def test_tree_distance_matches_vienna_on_long_folds():
    folds = mirsift.fold(random_sequences([400, 30, 85, 85, 250, 150, 60])).structures
    for fixed in folds:
        assert kernels.tree_distances(fixed, folds) == [vienna_distance(fixed, s) for s in folds]
