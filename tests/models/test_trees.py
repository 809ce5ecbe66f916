import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirsift._core.trees import Trees


def random_arrays(rng, n_trees, n_features):
    nodes = []

    def grow(depth):
        index = len(nodes)
        nodes.append([-1, rng.integers(-2, 3), -1, -1, rng.normal()])
        if depth and rng.random() < 0.8:
            nodes[index][0] = rng.integers(n_features)
            nodes[index][2:4] = grow(depth - 1), grow(depth - 1)
        return index

    roots = [grow(5) for _ in range(n_trees)]
    columns = dict(zip(["feature", "threshold", "left", "right", "value"], np.array(nodes).T))  # noqa: B905
    types = {"threshold": np.float32, "value": np.float64}
    arrays = {name: column.astype(types.get(name, np.int32)) for name, column in columns.items()}
    return {"roots": np.array(roots, np.int32), **arrays, "n_features": n_features}


def walk(arrays, row):
    """The prediction and the contributions, one node at a time."""
    total, shares = 0, np.zeros(len(row))
    for at in arrays["roots"]:
        while (feature := arrays["feature"][at]) >= 0:
            child = arrays["left" if row[feature] <= arrays["threshold"][at] else "right"][at]
            shares[feature] += arrays["value"][child] - arrays["value"][at]
            at = child
        total += arrays["value"][at]
    return total, shares


@given(st.integers(0, 2**32), st.integers(1, 19), st.integers(1, 4))
def test_trees_agree_with_a_plain_walk(seed, n_trees, n_features):
    rng = np.random.default_rng(seed)
    arrays = random_arrays(rng, n_trees, n_features)
    rows = np.asfortranarray(rng.integers(-3, 4, (5, n_features)), np.float32)
    trees = Trees(**arrays)
    totals, shares = zip(*(walk(arrays, row) for row in rows), strict=True)
    np.testing.assert_allclose(trees.predict(rows), totals, atol=1e-12)
    np.testing.assert_allclose(trees.contributions(rows), shares, atol=1e-12)
    np.testing.assert_allclose(trees.baseline + np.sum(shares, axis=1), totals, atol=1e-12)


def test_threads_do_not_change_predictions():
    rng = np.random.default_rng(0)
    trees = Trees(**random_arrays(rng, 9, 3))
    rows = rng.normal(size=(1000, 3)).astype(np.float32)
    assert np.array_equal(trees.predict(rows, 1), trees.predict(rows, 3))
    assert trees.predict(rows[:0]).shape == (0,)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("roots", 1),
        ("feature", 3),
        ("left", 0),
        ("right", 10**6),
        ("right", -1),
        ("threshold", np.nan),
        ("value", np.inf),
    ],
)
def test_unsound_trees_are_refused(name, value):
    arrays = random_arrays(np.random.default_rng(0), 2, 3)
    arrays[name][0] = value
    with pytest.raises(ValueError, match="invalid trees"):
        Trees(**arrays)


def test_unsound_rows_are_refused():
    trees = Trees(**random_arrays(np.random.default_rng(0), 2, 3))
    with pytest.raises(ValueError, match="3 features"):
        trees.predict(np.zeros((1, 2), np.float32))
    with pytest.raises(ValueError, match="NaN"):
        trees.predict(np.full((1, 3), np.nan, np.float32))
