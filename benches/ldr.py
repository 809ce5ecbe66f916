"""Discriminants, maps and groups of relatives."""

import runpy
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_approximation import RBFSampler
from sklearn.preprocessing import PolynomialFeatures
from training import sources

from harness import Row, seconds
from mirsift.groups import similarity_groups
from mirsift.ldr import LDRClassifier, PolynomialMap, RBFMap

oracle = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "tests/oracle/ldr.py")))


def gaussians(count: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    x, y = random.normal(size=(count, width)), random.random(count) < 0.2
    x[y] = x[y] @ (np.eye(width) + 0.1 * random.normal(size=(width, width))) + 0.5
    return x, y


def fit_and_predict(classifier: Any, x: np.ndarray, y: np.ndarray) -> None:
    classifier.fit(x, y).predict(x)


def against_scikit_learn(count: int) -> Iterator[Row]:
    (x, y), size = gaussians(count, 20), f"{count:,} x 20"
    # The default solver, svd, is the slowest.
    solvers = [LinearDiscriminantAnalysis(solver=name) for name in ("lsqr", "eigen")]
    peer = min(seconds(partial(fit_and_predict, lda, x, y), 0.2) for lda in solvers)
    ours = seconds(partial(fit_and_predict, LDRClassifier(), x, y), 0.2)
    yield Row("FDA, fit and predict", size, ours, "scikit-learn's fastest LDA", peer)

    x, size = x[:, :7].copy(), f"{count:,} x 7"
    maps = (kind(gamma=1.5, n_components=22, random_state=0) for kind in (RBFMap, RBFSampler))
    ours, peer = (seconds(partial(rbf.fit_transform, x), 0.2) for rbf in maps)
    yield Row("RBFMap to 22 columns", size, ours, "RBFSampler", peer)
    polynomials = PolynomialMap(), PolynomialFeatures(include_bias=False)
    ours, peer = (seconds(partial(each.fit_transform, x), 0.2) for each in polynomials)
    yield Row("PolynomialMap", size, ours, "PolynomialFeatures", peer)


def against_the_oracle(count: int) -> Iterator[Row]:
    x, y = gaussians(count, 20)
    for criterion in ("hda", "cda"):
        ours = seconds(partial(LDRClassifier(criterion, "quadratic", 2).fit, x, y), 0.2)
        peer = seconds(partial(oracle.fit, x, y, criterion, "quadratic", 2, 1e-9), 0.2)
        yield Row(f"{criterion.upper()} fit", f"{count:,} x 20", ours, "NumPy", peer)


def rows() -> Iterator[Row]:
    for count in (1_000, 1_000_000):
        yield from against_scikit_learn(count)
    for count in (1_000, 100_000):
        yield from against_the_oracle(count)
    hairpins = sources.fasta("mirbase/hairpin_22.fa.gz").sequences
    grouping = seconds(partial(similarity_groups, hairpins), 0)
    yield Row("similarity_groups", f"{len(hairpins):,} hairpins", grouping)
