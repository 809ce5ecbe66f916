"""Labelled candidates, cut out by the scanner's own first stage."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from Bio.Seq import reverse_complement_rna

from mirsift._core.cascade import Candidates, Network
from mirsift._core.sequence import Batch
from mirsift.models.scanner import StemLoops
from training.genomes import Piece
from training.scanner.network import Choices, Negatives

MAX_ERROR = 2
"""A reading counts as right if its cut is this near to the annotated one."""

_MARGIN = 50


@dataclass(frozen=True)
class Pool:
    """Candidates, a row of `table` for each, and their readings, candidate after candidate."""

    table: pd.DataFrame
    candidates: Candidates
    places: np.ndarray
    """For each reading: its candidate, and the precursor's start, 3p arm's start and end."""
    symbols: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, candidates: Candidates) -> Pool:
        return cls(table.reset_index(drop=True), candidates, *candidates.readings())

    @property
    def owners(self) -> np.ndarray:
        return self.places[:, 0]

    @property
    def firsts(self) -> np.ndarray:
        """Each candidate's first reading."""
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    def take(self, mask: np.ndarray | pd.Series) -> Pool:
        indices = np.flatnonzero(mask)
        return Pool.of(self.table.iloc[indices], self.candidates.take(indices))

    def joined(self, other: Pool) -> Pool:
        places = np.vstack([self.places, other.places + np.array([len(self.table), 0, 0, 0])])
        table = pd.concat([self.table, other.table], ignore_index=True)
        symbols = np.vstack([self.symbols, other.symbols])
        return Pool(table, self.candidates.joined(other.candidates), places, symbols)

    def choices(self, weights: pd.Series) -> Choices:
        return Choices(self.symbols, self.owners, self.errors(), weights.to_numpy())

    def choices_3p(self, best: np.ndarray, weights: pd.Series) -> Choices:
        """Where the 3p arm may begin after the cut of each candidate's `best` reading."""
        places, symbols = self.candidates.readings_3p(best - self.firsts)
        owners, start = places.T
        annotated = (self.table["end"] - self.table["arm_3p"]).where(self.table["arm_3p"] > 0, -99)
        errors = np.abs(start - annotated.to_numpy()[owners])
        return Choices(symbols, owners, errors, weights.to_numpy())

    def negatives(self, guide: Network | None = None) -> Negatives:
        """The readings; with a `guide`, only a weighted sample of those that it finds easy."""
        weights = (self.table["weight"] / self.table["weight"].sum()).to_numpy()[self.owners]
        if guide is None:
            return Negatives(self.symbols, weights)
        outputs = guide.predict(self.symbols)
        chance = np.exp((outputs - np.quantile(outputs, 0.95)).clip(max=0)).clip(min=0.05)
        kept = np.random.default_rng(0).random(len(chance)) < chance
        return Negatives(self.symbols[kept], (weights / chance)[kept])

    def errors(self) -> np.ndarray:
        """How far each reading's cut is from the annotated `start`, or failing that `end`."""
        start, end = self.table[["start", "end"]].to_numpy()[self.owners].T
        return np.abs(np.where(start >= 0, self.places[:, 1] - start, self.places[:, 3] - end))

    def assess(self, network: Network) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each candidate: its best reading, that one's output, and the pooled log-odds."""
        outputs, firsts = network.predict(self.symbols), self.firsts
        top = np.maximum.reduceat(outputs, firsts)
        below = outputs - top[self.owners]
        best = np.flatnonzero(below == 0)
        best = best[np.diff(self.owners[best], prepend=-1) > 0]
        return best, top, top + np.log(np.add.reduceat(np.exp(below), firsts))


def _rows(table: pd.DataFrame, candidates: Candidates) -> Pool:
    """The candidates of `table["sequence"]`, each with the row that it came from."""
    record, first, last, merit = candidates.places().T
    rows = table.iloc[record].assign(record=record, first=first, last=last, merit=merit)
    return Pool.of(rows, candidates)


def _find(stem_loops: StemLoops, table: pd.DataFrame) -> Pool:
    return _rows(table, stem_loops.kernel().candidates(Batch(table["sequence"])))


def proposed(stem_loops: StemLoops, table: pd.DataFrame) -> Pool:
    """The stem-loops that the judge would weigh: for the 5p arm if it is known, or else the 3p."""
    arm_3p = (table["end"] - table["arm_3p"]).where(table["start"] < 0, -1)
    arms = table["start"].to_numpy(np.int64), arm_3p.to_numpy(np.int64)
    return _rows(table, stem_loops.kernel().holding(Batch(table["sequence"]), *arms))


def _strongest(pool: Pool) -> Pool:
    right = np.minimum.reduceat(pool.errors(), pool.firsts) <= MAX_ERROR
    strongest = pool.table[right].groupby("record")["merit"].idxmax()
    return pool.take(pool.table.index.isin(strongest))


def positive_pool(stem_loops: StemLoops, planted: pd.DataFrame) -> Pool:
    """For each planted precursor, the strongest candidate that has a right reading, if any."""
    return _strongest(_find(stem_loops, planted.assign(scanned=True)))


def with_missed(stem_loops: StemLoops, planted: pd.DataFrame) -> Pool:
    """The positive pool, and the judge's stem-loops for the precursors that a scan would miss."""
    found = positive_pool(stem_loops, planted)
    missed = planted[~np.isin(np.arange(len(planted)), found.table["record"])]
    return found.joined(_strongest(proposed(stem_loops, missed.assign(scanned=False))))


def negative_pool(stem_loops: StemLoops, windows: pd.DataFrame) -> Pool:
    """The candidates that `mine` cut its windows around."""
    candidates = stem_loops.kernel().candidates(Batch(windows["sequence"]))
    record, first, last, _ = candidates.places().T
    wanted = windows[["first", "last"]].to_numpy()[record]
    indices = np.flatnonzero((first == wanted[:, 0]) & (last == wanted[:, 1]))
    indices = indices[np.diff(record[indices], prepend=-1) > 0]
    return Pool.of(windows.iloc[record[indices]], candidates.take(indices))


def mine(
    stem_loops: StemLoops, blocks: Iterable[Piece], guide: Network | None, least: float
) -> pd.DataFrame:
    """Windows around a sample of the candidates on both strands.

    A candidate is drawn with a chance of at least `least`, or of `guide`'s odds for it if those
    are higher. Its `count` is the number of candidates that it stands for.
    """
    rng, rows = np.random.default_rng(0), []
    for block, piece in enumerate(blocks):
        strands = [piece.sequence, reverse_complement_rna(piece.sequence)]
        candidates = stem_loops.kernel().candidates(Batch(strands))
        places = candidates.places()
        chance = np.full(len(places), least)
        if guide and len(places):
            pool = Pool.of(pd.DataFrame(), candidates)
            chance = np.maximum(chance, np.exp(pool.assess(guide)[2].clip(max=0)))
        # Two axes can lead to one stem-loop.
        distinct = np.diff(places[:, :3], axis=0, prepend=-1).any(axis=1)
        for index in np.flatnonzero(distinct & (rng.random(len(places)) < chance)):
            strand, first, last, _ = places[index]
            at = max(first - _MARGIN, 0)
            window = strands[strand][at : last + _MARGIN]
            rows.append((window, first - at, last - at, 1 / chance[index], block))
    return pd.DataFrame(rows, columns=["sequence", "first", "last", "count", "block"])


def antisense(stem_loops: StemLoops, positives: Pool) -> pd.DataFrame:
    """Windows, like those of `mine`, around the stem-loops opposite true precursors."""
    table = positives.table
    middle = table["sequence"].str.len() - (table["first"] + table["last"]) / 2
    table = table.assign(sequence=table["sequence"].map(reverse_complement_rna))
    return centred_on(stem_loops, table, middle).table


def centred_on(stem_loops: StemLoops, table: pd.DataFrame, middle: pd.Series) -> Pool:
    """The candidates of each sequence that have about this `middle`."""
    found = _find(stem_loops, table.assign(middle=middle))
    return found.take(found.table.eval("abs((first + last) / 2 - middle) < 8"))
