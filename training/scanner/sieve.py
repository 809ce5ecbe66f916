"""Fits the scores of the quick search for duplexes, one point at a time."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from mirsift._core.sequence import Batch
from mirsift.models.scanner import Duplexes

_PAIRS = {"GC": 3, "CG": 3, "AU": 2, "UA": 2, "GU": 0, "UG": 0}
"""Each pair's share of a stack's score, to begin with."""
_SWEEPS = 6
_FLANK = 25
_NEAR = 12
"""A duplex is a precursor's own if their axes are this near."""


def _traits() -> tuple[np.ndarray, np.ndarray]:
    """The sets of steps whose scores move together, and the scores to begin with."""
    traits: dict[str, np.ndarray] = {}
    start = np.full((16, 16), -3)
    words = ["".join(word) for word in product("ACGU", repeat=2)]
    for (row, five), (column, three) in product(enumerate(words), repeat=2):
        rungs = five[0] + three[1], five[1] + three[0]
        names = ["every step"]
        names += [
            f"word {word}" for word in (five, three) if word in ("AA", "CG", "GG", "UA", "CC")
        ]
        names += ["rung " + "".join(sorted(rung)) for rung in rungs]
        if all(rung in _PAIRS for rung in rungs):
            start[row, column] = sum(_PAIRS[rung] for rung in rungs)
            names += ["stack", "stack " + "/".join(sorted([five, three]))]
        else:
            names.append("loop " + "".join(sorted("".join(r for r in rungs if r in _PAIRS))))
        for name in set(names):
            traits.setdefault(name, np.zeros((16, 16), int))[row, column] = 1
    return np.array([traits[name] for name in sorted(traits)]), start


class _Trial:
    def __init__(self, planted: pd.DataFrame, sample: list[str], span: int, rate: float) -> None:
        rows = planted.itertuples()
        self.true = Batch([row.sequence[row.start - _FLANK : row.end + _FLANK] for row in rows])
        self.axes = (planted["end"] - planted["start"] + 2 * _FLANK - 3).to_numpy()
        self.weights = (planted["weight"] / planted["weight"].sum()).to_numpy()
        self.false, self.span = Batch(sample), span
        self.allowed = rate * sum(map(len, sample)) / 2e6

    def score(self, sieve: Duplexes) -> tuple[float, int]:
        """A smoothed recall at the allowed rate, and the least score that keeps to that rate."""
        kernel = replace(sieve, min_score=max(int(0.8 * sieve.min_score), 1)).kernel()
        counts = np.bincount(kernel.peaks(self.false, self.span)[:, 2], minlength=256)
        passing = counts[::-1].cumsum()[::-1]
        record, axis, score = kernel.peaks(self.true, self.span).T
        own, best = np.abs(axis - self.axes[record]) <= _NEAR, np.zeros(len(self.axes), int)
        np.maximum.at(best, record[own], score[own])
        kept = 1 / (1 + ((passing - counts / 2)[best] / self.allowed) ** 3)
        return float(self.weights @ (kept * (best > 0))), max(
            int((passing > self.allowed).sum()), 1
        )


def fit_sieve(planted: pd.DataFrame, sample: list[str], span: int, rate: float) -> Duplexes:
    """The sieve that keeps most of the precursors at `rate` duplexes per Mb of the `sample`."""
    traits, start = _traits()
    trial = _Trial(planted, sample, span, rate)
    best = Duplexes(start.astype(np.int8), (5, 7), max(span // 24, 1), 1)
    best = replace(best, min_score=trial.score(best)[1])
    recall = trial.score(best)[0]

    def moved(sieve: Duplexes, index: int, by: int) -> Duplexes:
        one, two = sieve.bulges
        match index - len(traits):
            case 0:
                return replace(sieve, bulges=(max(one + by, 0), two))
            case 1:
                return replace(sieve, bulges=(one, max(two + by, 0)))
            case 2:
                spacing = sieve.bases_per_point
                return replace(sieve, bases_per_point=max(spacing + by * (1 + spacing // 4), 1))
        return replace(sieve, steps=(sieve.steps + by * traits[index]).astype(np.int8))

    for _ in range(_SWEEPS):
        before = recall
        for index in range(len(traits) + 3):
            for by in (1, -1):
                other = moved(best, index, by)
                gain, least = trial.score(other)
                if gain > recall + 1e-4:
                    best, recall = replace(other, min_score=least), gain
                    break
        if recall == before:
            break
    return best
