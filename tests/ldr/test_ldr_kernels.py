"""The maps, the scatter, the criteria and the threshold against the oracle."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.kernel_approximation import RBFSampler

from mirsift import _core
from mirsift._core import ldr as kernels
from mirsift.ldr import PolynomialMap, RBFMap
from mirsift.metrics import gm_score, gm_threshold
from oracle import ldr as oracle

seeds = st.integers(0, 2**32 - 1)
# Around the edges of a vector and of a tile.
row_counts = st.sampled_from([1, 2, 7, 8, 9, 127, 128, 129, 300])

EXAMPLE = (
    np.array([1, 0.5, -0.5]),
    np.array([[1, 0.3, 0], [0.3, 0.5, 0.1], [0, 0.1, 2]]),
    np.array([[2, -0.4, 0.2], [-0.4, 1.5, 0], [0.2, 0, 0.4]]),
    0.3,
)


@st.composite
def problems(draw):
    """Two Gaussian classes, a number of components, and a generator for more."""
    random, n = np.random.default_rng(draw(seeds)), draw(st.integers(2, 9))
    roots = random.normal(size=(2, n, 2 * n + 2))
    s1, s2 = roots @ roots.transpose(0, 2, 1) / n
    classes = random.normal(size=n), s1, s2, draw(st.floats(0.05, 0.95))
    return classes, draw(st.integers(1, min(n, 3))), random


def project(classes, criterion, d):
    return kernels.project(classes, criterion, d).reshape(d, -1)


def span(a):
    return np.linalg.pinv(a) @ a


@given(seeds, row_counts, st.integers(1, 9))
def test_polynomial_map(seed, rows, width):
    x = np.random.default_rng(seed).normal(size=(rows, width))
    assert np.array_equal(PolynomialMap().fit_transform(x), oracle.polynomial_map(x))


@given(seeds, row_counts, st.integers(1, 9), st.integers(1, 40), st.sampled_from([1e-3, 1, 1e3]))
def test_rbf_map(seed, rows, width, outputs, scale):
    x = np.random.default_rng(seed).normal(size=(rows, width)) * scale
    fitted = RBFMap(n_components=outputs, random_state=seed).fit(x)
    expected = oracle.rbf_map(x, fitted.random_weights_, fitted.random_offset_)
    assert_allclose(fitted.transform(x), expected, rtol=0, atol=3e-14 * max(scale, 1))


def test_rbf_map_is_scikit_learns():
    x, options = np.random.default_rng(0).random((50, 4)), {"gamma": 0.7, "n_components": 30}
    expected = RBFSampler(**options, random_state=5).fit_transform(x)
    assert_allclose(RBFMap(**options, random_state=5).fit_transform(x), expected, atol=1e-14)


@given(seeds, row_counts, row_counts, st.sampled_from([1, 2, 3, 4, 17, 96, 97, 130]))
@settings(max_examples=60)
def test_scatter(seed, positives, negatives, width):
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(positives + negatives) < positives)
    x = random.normal(size=(len(y), width)) + 1e6 + y[:, None]
    for found, expected in zip(kernels.scatter(x, y), oracle.scatter(x, y), strict=True):
        assert_allclose(found, expected.ravel(), rtol=1e-13, atol=1e-11)


@given(problems())
def test_fda_and_hda_span_the_oracles_subspaces(problem):
    classes, d, _ = problem
    assert_allclose(span(project(classes, "fda", 1)), span(oracle.fda(*classes)), atol=1e-9)
    assert_allclose(span(project(classes, "hda", d)), span(oracle.hda(*classes, d)), atol=1e-8)


@pytest.mark.parametrize("n", [1, 2, 3, 30, 96, 97])
@pytest.mark.parametrize("rank", [1, 5, 200])
def test_hda_at_any_width_and_with_repeated_eigenvalues(n, rank):
    random = np.random.default_rng(n)
    roots = random.normal(size=(2, n, rank))
    roots[:, 2::5] = 0
    s1, s2 = roots @ roots.transpose(0, 2, 1) + 0.01 * np.eye(n)
    classes, d = (random.normal(size=n), s1, s2, 0.3), min(n, 2)
    assert_allclose(span(project(classes, "hda", d)), span(oracle.hda(*classes, d)), atol=1e-7)


@given(problems())
@settings(max_examples=40)
def test_cda_reaches_the_oracles_maximum(problem):
    classes, d, _ = problem
    reached = oracle.chernoff(project(classes, "cda", d), *classes)
    assert reached == pytest.approx(oracle.chernoff(oracle.cda(*classes, d), *classes), rel=1e-6)
    assert reached >= oracle.chernoff(project(classes, "hda", d), *classes) - 1e-12


@given(problems())
@settings(max_examples=50)
def test_gradient_matches_the_oracle_and_finite_differences(problem):
    classes, d, random = problem
    a = oracle.orthonormal(random.normal(size=(d, len(classes[0])))) * 2
    a[-1] += a[0]
    value, gradient = kernels.chernoff(classes, a)
    assert value == pytest.approx(oracle.chernoff(a, *classes))
    assert_allclose(gradient, oracle.chernoff_gradient(a, *classes).ravel(), atol=1e-10)
    nudges = 1e-6 * np.eye(a.size).reshape(-1, *a.shape)
    up, down = ([kernels.chernoff(classes, a + s * h)[0] for h in nudges] for s in (1, -1))
    assert_allclose(gradient, np.subtract(up, down) / 2e-6, atol=1e-7)


def test_hda_is_fda_when_covariances_are_equal():
    m, s1, _, p1 = EXAMPLE
    assert_allclose(project((m, s1, s1, p1), "hda", 1), project((m, s1, s1, p1), "fda", 1))


def test_hda_finds_a_difference_in_spread_alone():
    classes = np.zeros(3), np.diag([1.0, 9, 1]), np.eye(3), 0.5
    assert_allclose(span(project(classes, "hda", 1)), np.diag([0, 1, 0]), atol=1e-12)


@pytest.mark.parametrize(
    ("a", "value", "gradient"),
    [
        ([[1, 2, 3]], 0.0652455622, [-0.0185353820, -0.0504974904, 0.0398434543]),
        ([[1, 0, 1], [0, 1, -1]], 0.2311753425, np.kron([0.0446395631, 0.1582749242], [1, -1, -1])),
        (np.eye(3), 0.8431744429, np.zeros(9)),
    ],
)
def test_worked_example_criterion(a, value, gradient):
    found = kernels.chernoff(EXAMPLE, np.array(a, dtype=float))
    assert found[0] == pytest.approx(value, abs=1e-10)
    assert_allclose(found[1], gradient, atol=1e-10)


@pytest.mark.parametrize(
    ("criterion", "d", "value", "direction", "tolerance"),
    [
        ("fda", 1, 0.3016696033, (0.6231263578, 0.4813856048, -0.6164263473), 1e-10),
        ("hda", 1, 0.4181276494, (0.3678106089, 0.2285747685, -0.9013705848), 1e-10),
        ("hda", 2, 0.6476686092, None, None),
        ("cda", 1, 0.4478699765, (0.224719, 0.120411, -0.966955), 1e-4),
        ("cda", 2, 0.6774604058, None, None),
    ],
)
def test_worked_example_projections(criterion, d, value, direction, tolerance):
    a = project(EXAMPLE, criterion, d)
    assert kernels.chernoff(EXAMPLE, a)[0] == pytest.approx(value, abs=1e-9)
    if direction:
        assert_allclose(a[0] / np.linalg.norm(a), direction, atol=tolerance)


@given(st.lists(st.tuples(st.booleans(), st.integers(-15, 15)), max_size=80))
def test_threshold_gives_the_best_gm(rows):
    y, scores = (np.array(column) for column in zip((True, 3), (False, -2), *rows, strict=True))
    threshold = gm_threshold(y, scores)
    assert threshold == oracle.gm_threshold(y, scores)
    best = max((scores[y] > cut).mean() * (scores[~y] <= cut).mean() for cut in scores)
    assert gm_score(y, scores > threshold) == pytest.approx(np.sqrt(best))


FIT = """
import sys, numpy as np
from mirsift._core import ldr
random = np.random.default_rng(0)
x, rbf = random.random((700, 4)), ("rbf", random.normal(size=(4, 20)) * 2, random.random(20))
arrays = ldr.fit(x, x[:, 0] > x[:, 1] ** 2, ldr.Settings(rbf, "hda", "quadratic", 2, 1e-6, None))
sys.stdout.buffer.write(ldr.apply(x, rbf, arrays, True).tobytes())
"""


def test_instruction_sets_agree():
    def scores(name):
        env = os.environ | {"MIRSIFT_SIMD": name}
        return np.frombuffer(subprocess.check_output([sys.executable, "-c", FIT], env=env))

    widest, *others = map(scores, _core.instruction_sets())
    assert len(widest) == 700
    for other in others:
        assert_allclose(other, widest, atol=1e-6)
