"""The rule by which a scan is scored against known loci."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

import mirsift
from mirsift.models import Model
from mirsift.scanning import Hit
from training.genomes import Piece


def scan(model: Model, pieces: Iterable[Piece]) -> pd.DataFrame:
    """Every hit at any score, in the coordinates of the pieces' records."""
    pieces = list(pieces)
    named = [(str(index), piece.sequence) for index, piece in enumerate(pieces)]
    hits = pd.DataFrame(mirsift.scan(named, model, min_score=0, n_jobs=1), columns=Hit._fields)
    sources = [pieces[int(index)] for index in hits["seqid"]]
    for column in ("start", "end", "start_5p", "end_5p", "start_3p", "end_3p"):
        hits[column] += [piece.offset for piece in sources]
    return hits.assign(seqid=[piece.seqid for piece in sources])


def _touching(hits: pd.DataFrame, seqid: str, start: int, end: int) -> pd.Series:
    return (hits["start"] < end) & (hits["end"] > start) & (hits["seqid"] == seqid)


def unannotated(hits: pd.DataFrame, loci: pd.DataFrame) -> pd.DataFrame:
    """The hits that touch no locus on either strand."""
    touched = np.zeros(len(hits), dtype=bool)
    for locus in loci.itertuples():
        touched |= _touching(hits, locus.seqid, locus.start, locus.end).to_numpy()
    return hits[~touched]


def recovered(hits: pd.DataFrame, loci: pd.DataFrame) -> pd.DataFrame:
    """For each locus, its best hit, or a row of NaN.

    A hit counts if it is on the locus's strand, covers half of it and has its midpoint inside it.
    """
    best = []
    for locus in loci.itertuples():
        near = hits[_touching(hits, locus.seqid, locus.start, locus.end)]
        covered = near["end"].clip(upper=locus.end) - near["start"].clip(lower=locus.start)
        near = near[
            (near["strand"] == locus.strand)
            & (2 * covered >= locus.end - locus.start)
            & ((near["start"] + near["end"]) / 2).between(locus.start, locus.end)
        ]
        best.append(near["score"].idxmax() if len(near) else -1)
    return hits.reindex(best).set_axis(loci.index)


def threshold_at(scores: np.ndarray, per_mb: np.ndarray, rate: float) -> float:
    """The score above which calls, each worth `per_mb`, add up to at most `rate`."""
    order = np.argsort(-scores)
    allowed = np.searchsorted(np.cumsum(per_mb[order]), rate, side="right")
    return float(scores[order[allowed]]) if allowed < len(order) else -np.inf
