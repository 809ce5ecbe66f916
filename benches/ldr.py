"""Discriminants, the feature search, and training"""

import runpy
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_approximation import RBFSampler
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import PolynomialFeatures

import mirsift
from harness import Row, command, data, seconds
from mirsift.features import HairpinFeatures
from mirsift.groups import Folds, similarity_groups
from mirsift.ldr import LDRClassifier, MiLDREM, PolynomialMap, RBFMap
from mirsift.selection import BeamSelector

oracle = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "tests/oracle/ldr.py")))

FILES = ("premirna_691", "pseudo_hairpins_8494", "other_ncrna_754")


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
    yield Row("FDA, fit and predict", size, ours, "scikit-learn's fastest LDA", peer, 2, 5)

    x, size = x[:, :7].copy(), f"{count:,} x 7"
    maps = (kind(gamma=1.5, n_components=22, random_state=0) for kind in (RBFMap, RBFSampler))
    ours, peer = (seconds(partial(rbf.fit_transform, x), 0.2) for rbf in maps)
    yield Row("RBFMap to 22 columns", size, ours, "RBFSampler", peer, 2, 5)
    polynomials = PolynomialMap(), PolynomialFeatures(include_bias=False)
    ours, peer = (seconds(partial(each.fit_transform, x), 0.2) for each in polynomials)
    yield Row("PolynomialMap", size, ours, "PolynomialFeatures", peer)


def against_the_oracle(count: int) -> Iterator[Row]:
    x, y = gaussians(count, 20)
    for criterion in ("hda", "cda"):
        ours = seconds(partial(LDRClassifier(criterion, "quadratic", 2).fit, x, y), 0.2)
        peer = seconds(partial(oracle.fit, x, y, criterion, "quadratic", 2, 1e-9), 0.2)
        yield Row(f"{criterion.upper()} fit", f"{count:,} x 20", ours, "NumPy", peer, 3, 10)


def numpy_gm(x: np.ndarray, y: np.ndarray, folds: Folds, subset: Sequence[int]) -> float:
    """One subset's score with MiLDREM's defaults, mapping each row once a fold."""
    rows, defaults, scores = x[:, subset], MiLDREM(), []
    sampler = RBFSampler(gamma=defaults.gamma, n_components=len(subset) + 15, random_state=0)
    sampler.fit(rows)
    for train, test in folds:
        fitted = rows[train]
        mapped = sampler.transform((rows - fitted.min(axis=0)) / np.ptp(fitted, axis=0))
        decide = oracle.fit(mapped[train], y[train], "hda", "quadratic", 2, defaults.ridge)
        calls, truth = decide(mapped[test]) > 0, y[test]
        scores.append(np.sqrt(calls[truth].mean() * (~calls[~truth]).mean()))
    return float(np.mean(scores))


def search(sequences: list[str]) -> Row:
    # The search costs the same however many shuffles are behind the z-scores.
    x, y = HairpinFeatures(n_shuffles=4, n_jobs=-1).transform(sequences), np.arange(9939) < 691
    folds = list(StratifiedKFold(10, shuffle=True, random_state=0).split(x, y))
    selector = BeamSelector(cv=folds, tol=None)
    ours = seconds(partial(selector.fit, x, y), 0)
    sample, found = list(selector.scores_)[60::120], []
    peer = seconds(lambda: found.extend(numpy_gm(x, y, folds, subset) for subset in sample), 0)
    np.testing.assert_allclose(found, [selector.scores_[s].gm for s in sample], atol=1e-9)
    count = len(selector.scores_)
    peer_name = f"NumPy and scikit-learn, from {len(sample)} subsets"
    size = f"9,939 x 48, {count:,} subsets"
    return Row(
        "Feature search to size 12", size, ours, peer_name, peer * count / len(sample), 15, 50
    )


def commands(sequences: list[str]) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        options: list[object] = ["-o", Path(folder, "model"), "--threads", 1]
        for name, chosen in (("positive", sequences[:300]), ("negative", sequences[691::13][:700])):
            path = Path(folder, f"{name}.fa")
            path.write_text("".join(f">{i}\n{bases}\n" for i, bases in enumerate(chosen)))
            options += [f"--{name}", path]
        for name in ("train", "select"):
            yield Row(f"mirsift {name}", "1,000 hairpins", command(name, *options)[0])


def rows() -> Iterator[Row]:
    for count in (1_000, 10_000, 1_000_000):
        yield from against_scikit_learn(count)
        yield from against_the_oracle(count)
    sequences = mirsift.read_fasta([data() / f"micropred/{name}.fa" for name in FILES]).sequences
    yield search(sequences)
    hairpins = mirsift.read_fasta(data() / "mirbase/hairpin_22.fa.gz").sequences
    grouping = seconds(partial(similarity_groups, hairpins))
    yield Row("similarity_groups", f"{len(hairpins):,} hairpins", grouping)
    yield from commands(sequences)
