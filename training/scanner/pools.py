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

MAX_ERROR = 2
"""A reading counts as right if its cut is this near to the annotated one."""

_MARGIN = 40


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


def _find(stem_loops: StemLoops, table: pd.DataFrame) -> Pool:
    """Every candidate in `table["sequence"]`, with the row that it came from."""
    candidates = stem_loops.kernel().candidates(Batch(table["sequence"]))
    record, first, last, merit = candidates.places().T
    rows = table.iloc[record].assign(record=record, first=first, last=last, merit=merit)
    return Pool.of(rows, candidates)


def positive_pool(stem_loops: StemLoops, planted: pd.DataFrame) -> Pool:
    """For each planted precursor, the strongest candidate that has a right reading, if any."""
    pool = _find(stem_loops, planted)
    right = np.minimum.reduceat(pool.errors(), pool.firsts) <= MAX_ERROR
    strongest = pool.table[right].groupby("record")["merit"].idxmax()
    return pool.take(pool.table.index.isin(strongest))


def negative_pool(stem_loops: StemLoops, windows: pd.DataFrame) -> Pool:
    """The candidates that `mine` cut its windows around."""
    candidates = stem_loops.kernel().candidates(Batch(windows["sequence"]))
    record, first, last, _ = candidates.places().T
    wanted = windows[["first", "last"]].to_numpy()[record]
    indices = np.flatnonzero((first == wanted[:, 0]) & (last == wanted[:, 1]))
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
        for index in np.flatnonzero(rng.random(len(places)) < chance):
            strand, first, last, _ = places[index]
            at = max(first - _MARGIN, 0)
            window = strands[strand][at : last + _MARGIN]
            rows.append((window, first - at, last - at, 1 / chance[index], block))
    return pd.DataFrame(rows, columns=["sequence", "first", "last", "count", "block"])


def antisense(stem_loops: StemLoops, positives: Pool) -> pd.DataFrame:
    """Windows, like those of `mine`, around the stem-loops opposite true precursors."""
    table = positives.table
    middle = table["sequence"].str.len() - (table["first"] + table["last"]) / 2
    table = table.assign(sequence=table["sequence"].map(reverse_complement_rna), middle=middle)
    found = _find(stem_loops, table).table
    return found[((found["first"] + found["last"]) / 2 - found["middle"]).abs() < 8]
