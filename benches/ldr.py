"""Discriminants, the feature search, and training"""

import json
import pickle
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
from training import sources

from harness import RELEASE, Row, command, released, seconds
from mirsift.features import HairpinFeatures
from mirsift.groups import Folds, similarity_groups
from mirsift.ldr import LDRClassifier, MiLDREM, PolynomialMap, RBFMap
from mirsift.selection import BeamSelector

oracle = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "tests/oracle/ldr.py")))

#: The search that `search` times, for the earlier release. It prints its seconds and its scores.
RELEASED_SEARCH = """
import json, pickle, sys, time
from mirsift.selection import BeamSelector
x, y, folds = pickle.load(open(sys.argv[1], "rb"))
selector, start = BeamSelector(cv=folds, tol=None), time.perf_counter()
selector.fit(x, y)
print(json.dumps([time.perf_counter() - start, list(selector.scores_.items())]))
"""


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


def search(positives: list[str], negatives: list[str], folder: Path) -> Iterator[Row]:
    # The search costs the same however many shuffles are behind the z-scores.
    x = HairpinFeatures(n_shuffles=4, n_jobs=-1).transform(positives + negatives)
    y = np.arange(len(x)) < len(positives)
    folds = list(StratifiedKFold(10, shuffle=True, random_state=0).split(x, y))
    selector = BeamSelector(cv=folds, tol=None)
    ours = seconds(partial(selector.fit, x, y), 0)
    count = len(selector.scores_)
    row = partial(Row, "Feature search to size 12", f"{len(x):,} x 48, {count:,} subsets", ours)

    sample, found = list(selector.scores_)[60::120], []
    peer = seconds(lambda: found.extend(numpy_gm(x, y, folds, subset) for subset in sample), 0)
    np.testing.assert_allclose(found, [selector.scores_[s].gm for s in sample], atol=1e-9)
    yield row(f"NumPy and scikit-learn, from {len(sample)} subsets", peer * count / len(sample))

    (folder / "search").write_bytes(pickle.dumps((x, y, folds)))
    peer, scores = json.loads(released(RELEASED_SEARCH, folder / "search"))
    if {tuple(subset): tuple(score) for subset, score in scores} != selector.scores_:
        raise RuntimeError(f"the search's scores are not those of {RELEASE}")
    yield row(RELEASE, peer)


def commands(positives: list[str], negatives: list[str], folder: Path) -> Iterator[Row]:
    options: list[object] = ["--threads", 1]
    for name, chosen in (("positive", positives[:300]), ("negative", negatives[::13][:700])):
        path = folder / f"{name}.fa"
        path.write_text("".join(f">{i}\n{bases}\n" for i, bases in enumerate(chosen)))
        options += [f"--{name}", path]
    for name in ("train", "select"):
        # Each has its own model, and so its own store of scores.
        ours, peer = (
            command(name, *options, "-o", folder / f"model-{old}", released=old)[0]
            for old in (False, True)
        )
        yield Row(f"`mirsift {name}`", "1,000 hairpins", ours, RELEASE, peer)


def rows() -> Iterator[Row]:
    for count in (1_000, 1_000_000):
        yield from against_scikit_learn(count)
    for count in (1_000, 100_000):
        yield from against_the_oracle(count)
    hairpins = sources.fasta("mirbase/hairpin_22.fa.gz").sequences
    grouping = seconds(partial(similarity_groups, hairpins), 0)
    yield Row("similarity_groups", f"{len(hairpins):,} hairpins", grouping)
    positive, *negative = sources.MICROPRED_FILES
    classes = sources.fasta(positive).sequences, sources.fasta(*negative).sequences
    with tempfile.TemporaryDirectory() as folder:
        yield from search(*classes, Path(folder))
        yield from commands(*classes, Path(folder))
