"""The search for features."""

import json
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.kernel_approximation import RBFSampler
from sklearn.model_selection import StratifiedKFold
from training import sources

from harness import RELEASE, Row, released, seconds
from ldr import oracle
from mirsift.features import HairpinFeatures
from mirsift.groups import Folds
from mirsift.ldr import MiLDREM
from mirsift.selection import BeamSelector

#: The search that `search` times, for the earlier release. It prints its seconds and its scores.
RELEASED_SEARCH = """
import json, pickle, sys, time
from mirsift.selection import BeamSelector
x, y, folds = pickle.load(open(sys.argv[1], "rb"))
selector, start = BeamSelector(cv=folds, tol=None), time.perf_counter()
selector.fit(x, y)
print(json.dumps([time.perf_counter() - start, list(selector.scores_.items())]))
"""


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


def rows() -> Iterator[Row]:
    positive, *negative = sources.MICROPRED_FILES
    classes = sources.fasta(positive).sequences, sources.fasta(*negative).sequences
    with tempfile.TemporaryDirectory() as folder:
        yield from search(*classes, Path(folder))
