"""Sequence without miRNAs: genomes less their known loci, and generated stand-ins for others."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from Bio.Seq import reverse_complement_rna

from training import precursors
from training.genomes import GENOMES, Piece
from training.sources import records

BLOCK = 50_000
_WORD = 18
_LETTERS = np.frombuffer(b"ACGU", np.uint8)


def genome_blocks(name: str, start: float, end: float) -> Iterator[Piece]:
    """A part of a genome in blocks, with its miRBase hairpins replaced by N."""
    genome = GENOMES[name]
    loci = genome.mirbase()
    for piece in genome.part(start, end):
        text = bytearray(piece.sequence, "ascii")
        for locus in loci[loci["seqid"] == piece.seqid].itertuples():
            span = slice(max(locus.start - piece.offset, 0), max(locus.end - piece.offset, 0))
            text[span] = b"N" * len(text[span])
        for at in range(0, len(text), BLOCK):
            yield Piece(piece.seqid, piece.offset + at, text[at : at + BLOCK].decode())


def flank_blocks() -> Iterator[Piece]:
    """The flanks of the miRBase hairpins of 105 animals, each once, between runs of N."""
    rows = precursors.flanked("mirbase_animals").itertuples()
    flanks = (side for row in rows for side in (row.sequence[: row.start], row.sequence[row.end :]))
    text = ("N" * 10).join(dict.fromkeys(flanks))
    for at in range(0, len(text), BLOCK):
        yield Piece("flanks", at, text[at : at + BLOCK])


@cache
def _known_words() -> frozenset[str]:
    hairpins = (
        precursors.load().query("source == 'mirbase'").set_index("name")["sequence"].to_dict()
    )
    arms = [hairpins[arm.hairpin][arm.start : arm.end] for arm in precursors.matures().itertuples()]
    arms += [arm for _, arm in records("mirgenedb_arms.fa.gz")]
    words = {arm[1 : 1 + _WORD] for arm in arms}
    # Simple words are in repeats, which must stay among the negatives.
    words = {word for word in words if len({word[at : at + 3] for at in range(_WORD - 2)}) > 9}
    return frozenset(words | set(map(reverse_complement_rna, words)))


def holds_known_arm(windows: pd.DataFrame) -> np.ndarray:
    """Whether each mined stem-loop has a word of a known miRNA, on either strand."""
    known = _known_words()
    rows = zip(windows["sequence"], windows["first"], windows["last"], strict=True)
    return np.array(
        [
            any(text[at : at + _WORD] in known for at in range(first, last - _WORD + 1))
            for text, first, last in rows
        ]
    )


def generated_blocks(kind: str, count: int) -> Iterator[Piece]:
    """Blocks of `random` sequence of any composition, or of `repeats`."""
    rng = np.random.default_rng(0)
    make = {"random": _biased, "repeats": _repeat}[kind]
    for block in range(count):
        text = ""
        while len(text) < BLOCK:
            text += make(rng)
        yield Piece(kind, block * BLOCK, text[:BLOCK])


def _random(rng: np.random.Generator, length: int, gc: float) -> str:
    shares = rng.dirichlet(150 * np.array([1 - gc, gc, gc, 1 - gc]))
    return rng.choice(_LETTERS, length, p=shares).tobytes().decode()


def _biased(rng: np.random.Generator) -> str:
    return _random(rng, 2000, rng.uniform(0.15, 0.78))


def _mutated(rng: np.random.Generator, text: str, rate: float) -> str:
    letters = list(text)
    for at in np.flatnonzero(rng.random(len(text)) < rate):
        new = "ACGU"[rng.integers(4)]
        letters[at] = ("", letters[at] + new, new)[min(rng.integers(12), 2)]
    return "".join(letters)


def _repeat(rng: np.random.Generator) -> str:
    """A tandem repeat or a long inverted one, more or less decayed, and a spacer."""
    gc = rng.uniform(0.2, 0.7)
    kind = rng.random()
    if kind < 0.6:
        unit = _random(rng, rng.integers(1, 7) if kind < 0.3 else rng.integers(4, 30), gc)
        if rng.random() < 0.5:
            unit = _mutated(rng, unit + reverse_complement_rna(unit), 0.1) or unit
        text = _mutated(rng, (unit * 400)[: rng.integers(60, 400)], rng.uniform(0, 0.2))
    else:
        arm = _random(rng, rng.integers(25, 200), gc)
        if rng.random() < 0.3:
            arm = _mutated(rng, (arm[: rng.integers(2, 7)] * 100)[: len(arm)], 0.1)
        # A short one that has decayed far is what a young miRNA is, so it is no negative.
        decay = rng.uniform(0, 0.03 if len(arm) < 70 else 0.1)
        loop = _random(rng, rng.integers(0, 25), gc)
        text = _mutated(rng, arm + loop + reverse_complement_rna(arm), decay)
    return text + _random(rng, 60, gc)
