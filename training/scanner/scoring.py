"""The rule by which a scan is scored against known loci."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

import mirsift
from mirsift.models import Model
from mirsift.scanning import Hit
from training.genomes import Piece


def scan(model: Model, pieces: Iterable[Piece], min_score: float = 0) -> pd.DataFrame:
    """The hits, in the coordinates of the pieces' records."""
    pieces = list(pieces)
    named = [(str(index), piece.sequence) for index, piece in enumerate(pieces)]
    found = mirsift.scan(named, model, min_score=min_score, n_jobs=1)
    hits = pd.DataFrame(found, columns=Hit._fields)
    sources = [pieces[int(index)] for index in hits["seqid"]]
    for column in ("start", "end", "start_5p", "end_5p", "start_3p", "end_3p"):
        hits[column] += [piece.offset for piece in sources]
    return hits.assign(seqid=[piece.seqid for piece in sources])


def _touching(hits: pd.DataFrame, loci: pd.DataFrame) -> pd.DataFrame:
    """A row for each `hit` and `locus`, by their labels, that share bases; and how many."""
    place = ["seqid", "start", "end", "strand"]
    left, right = hits[place].reset_index(names="hit"), loci[place].reset_index(names="locus")
    both = left.astype({"seqid": object}).merge(
        right.astype({"seqid": object}), on="seqid", suffixes=("", "_locus")
    )
    shared = np.minimum(both["end"], both["end_locus"])
    shared -= np.maximum(both["start"], both["start_locus"])
    return both.assign(shared=shared)[shared > 0]


def unannotated(hits: pd.DataFrame, loci: pd.DataFrame) -> pd.DataFrame:
    """The hits that touch no locus on either strand."""
    return hits[~hits.index.isin(_touching(hits, loci)["hit"])]


def recovered(hits: pd.DataFrame, loci: pd.DataFrame) -> pd.DataFrame:
    """For each locus, its best hit, or a row of NaN.

    A hit counts if it is on the locus's strand, covers half of it and has its midpoint inside it.
    """
    near = _touching(hits, loci)
    start, end = near["start_locus"], near["end_locus"]
    near = near[
        (near["strand"] == near["strand_locus"])
        & (2 * near["shared"] >= end - start)
        & ((near["start"] + near["end"]) / 2).between(start, end)
    ]
    near = near.assign(score=near["hit"].map(hits["score"])).sort_values("score")
    best = near.groupby("locus")["hit"].last().reindex(loci.index, fill_value=-1)
    return hits.reindex(best).set_axis(loci.index)


def threshold_at(scores: np.ndarray, per_mb: np.ndarray, rate: float) -> float:
    """The score above which calls, each worth `per_mb`, add up to at most `rate`."""
    order = np.argsort(-scores)
    allowed = np.searchsorted(np.cumsum(per_mb[order]), rate, side="right")
    return float(scores[order[allowed]]) if allowed < len(order) else -np.inf
