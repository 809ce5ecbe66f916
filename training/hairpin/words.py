"""Markov chains over the words of each class of sequence, as a table of log odds.

The vocabulary is that of `rust/features/hairpin/words.rs`: a frame and four bases, and then three
bases with their roles in the structure.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import block_diag
from scipy.special import softmax

from mirsift._core.hairpin import VOCABULARY
from mirsift.models.hairpin import RIVALS, Description
from mirsift.models.steps import Floats

FRAMED = 3 * 256
STOP_CODONS = ([3, 3, 3], [0, 0, 2], [0, 2, 0])
#: In each context, a class's chain is drawn toward the common one by this many observations.
PRIOR = 200
KINDS = {
    "animal": ["MirGeneDB trimmed", "MirGeneDB hairpin", "other miRBase", "microPred miRNA"],
    "plant": ["plant"],
    "pseudo": ["microPred pseudo hairpin"],
    "ncrna": ["Rfam", "microPred ncRNA"],
    "genome": ["genomic hairpin"],
}


def word_counts(described: Description) -> sparse.csr_array:
    ones = np.ones(len(described.words), np.float32)
    arrays = ones, described.words.astype(np.int32), described.bounds.astype(np.int32)
    return sparse.csr_array(arrays, shape=(len(described.values), VOCABULARY))


def _conditional(counts: Floats) -> Floats:
    """The probability of the last letter, which is the last axis, given the others."""
    return counts / counts.sum(axis=-1, keepdims=True)


def _rival_odds(counts: Floats) -> Floats:
    """From counts by class, context and last letter: a column for each class but the first."""
    chains = np.log(_conditional(counts + PRIOR * _conditional(counts.sum(axis=0) + 1)))
    return (chains[1:] - chains[0]).reshape(len(RIVALS), -1).T


def _coding_odds(counts: sparse.csr_array) -> Floats:
    """A column for each reading frame: the log odds of a chain that knows the codon position
    against one that does not. Pseudo hairpins come from coding sequence, in an unknown frame and
    on either strand, so it is fitted by expectation maximisation."""
    frame, word = np.divmod(np.arange(FRAMED), 256)
    forward = word % 64
    backward = 63 - (forward % 4 * 16 + forward // 4 % 4 * 4 + forward // 16)
    cells = np.column_stack(
        [
            (shift + sign * frame) % 3 * 64 + triplet
            for sign, triplet in ((1, forward), (-1, backward))
            for shift in range(3)
        ]
    )

    def chain(frames: Floats) -> Floats:
        tally = np.bincount(cells.ravel(), (counts.T @ frames).ravel())
        return np.log(_conditional(tally.reshape(3, 4, 4, 4) + 2))

    unframed = chain(np.ones((counts.shape[0], cells.shape[1])))
    framed = unframed.copy()
    framed[0][STOP_CODONS] -= 4
    for _ in range(60):
        framed = chain(softmax(counts @ framed.ravel()[cells], axis=1))
    return (framed - unframed).ravel()[cells]


def fit_word_odds(examples: pd.DataFrame, counts: sparse.csr_array) -> NDArray[np.float32]:
    """The `word_odds` of a model. Each group of each kind counts once."""
    entries = examples[examples["form"] == "entry"]
    weights = 1 / entries.groupby(["kind", "group"])["label"].transform("size")
    totals = np.array(
        [
            counts[entries.index].T @ (weights * entries["kind"].isin(KINDS[name])).to_numpy()
            for name in ("animal", *RIVALS)
        ]
    )
    bases = _rival_odds(totals[:, :FRAMED].reshape(-1, 3, 64, 4).sum(axis=1))
    pseudo = counts[entries.index[entries["kind"].isin(KINDS["pseudo"])]][:, :FRAMED]
    framed = np.hstack([_coding_odds(pseudo), np.tile(bases, (3, 1))])
    folds = _rival_odds(totals[:, FRAMED:].reshape(-1, 144, 12))
    return np.ascontiguousarray(block_diag(framed, folds), np.float32)
