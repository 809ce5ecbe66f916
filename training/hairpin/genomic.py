"""Stretches of genomes that hold no known miRNA, and the words that genomes repeat."""

import re
from collections.abc import Iterable
from functools import cache

import numpy as np
from Bio.Seq import reverse_complement_rna
from numpy.typing import NDArray

from mirsift.models.hairpin import REPEAT_WORD
from training.genomes import GENOMES
from training.hairpin import published
from training.scanner.negatives import genome_blocks
from training.sources import cached

#: How often each genome is drawn from. `flanks` are those of the miRNAs of over 100 species.
SHARES = {
    "human X": 0.12,
    "human 22": 0.03,
    "human 20": 0.2,
    "fly": 0.2,
    "Arabidopsis": 0.25,
    "E. coli": 0.08,
    "yeast": 0.04,
    "Plasmodium": 0.08,
    "flanks": 0.3,
}
#: A word is a repeat if a megabase of human sequence holds it this often, on either strand.
REPEAT_COPIES = 5
#: A flank that shares a word of this length with a known precursor may hold a neighbouring miRNA.
KNOWN_WORD = 16
#: The 20th to 33rd bases of most Alu elements, and the rest of their length less the tail of A.
_ALU = re.compile("[ACGU]{19}CCUGUAAUCCCAGC[ACGU]{247}")
_DIGITS = bytes.maketrans(b"ACGU", bytes(range(4)))


def words(text: str, length: int) -> NDArray[np.uint32]:
    """The word at each place, at two bits a base. One with an ambiguous base reads as all A."""
    digits = np.frombuffer(text.encode().translate(_DIGITS), np.uint8)
    count = len(digits) - length + 1
    numbers, largest = np.zeros(count, np.uint32), np.zeros(count, np.uint8)
    for at in range(length):
        numbers <<= 2
        numbers |= digits[at : at + count]
        np.maximum(largest, digits[at : at + count], out=largest)
    return numbers * (largest < 4)


def _flanks() -> str:
    entries = published.load().dropna(subset="core")
    known = "N".join(entries["sequence"])
    known_words = np.sort(words(known + reverse_complement_rna(known), KNOWN_WORD))
    flanks = entries[["before", "after"]].dropna().sample(6000, random_state=0).stack().tolist()
    own = words("N".join(flanks) + "N" * KNOWN_WORD, KNOWN_WORD)
    found = known_words.take(known_words.searchsorted(own), mode="clip") == own
    starts = np.cumsum([0, *(len(text) + 1 for text in flanks[:-1])])
    # A few words match by chance.
    shared = np.add.reduceat(found & (own > 0), starts, dtype=int)
    return "N".join(text for text, count in zip(flanks, shared, strict=True) if count < 6)


@cache
@cached
def _texts(training: bool) -> dict[str, str]:
    """The genomes' parts for training, or else their parts for testing."""
    texts = {"flanks": _flanks() if training else ""}
    for name in [name for name in SHARES if name in GENOMES]:
        split = GENOMES[name].training_share
        blocks = genome_blocks(name, *((0, split) if training else (split, 1)))
        texts[name] = "N".join(block.sequence for block in blocks)
    return {name: text for name, text in texts.items() if text}


def _human(training: bool) -> str:
    return "N".join(text for name, text in _texts(training).items() if name.startswith("human"))


def alus(*, training: bool) -> list[str]:
    """Copies of the commonest human repeat, each of 280 nt."""
    return _ALU.findall(_human(training))


@cached
def repeat_words() -> NDArray[np.uint32]:
    """The words that are repeats in the human sequence for training."""
    text = _human(True)[-20_000_000:]
    strands = (words(strand, REPEAT_WORD) for strand in (text, reverse_complement_rna(text)))
    counts = sum(np.bincount(strand, minlength=4**REPEAT_WORD) for strand in strands)
    return np.flatnonzero(counts >= REPEAT_COPIES * len(text) / 1e6).astype(np.uint32)


class Windows:
    """Draws from the genomes' parts for training, or else from their parts for testing."""

    def __init__(self, rng: np.random.Generator, *, training: bool) -> None:
        self.rng, self.texts = rng, _texts(training)

    def draw(self, lengths: Iterable[int]) -> list[str]:
        """A window of each length, from either strand, without ambiguous bases."""
        lengths, shares = list(lengths), np.array([SHARES[name] for name in self.texts])
        names = self.rng.choice(list(self.texts), len(lengths), p=shares / shares.sum())
        return list(map(self._one, names.tolist(), lengths, strict=True))

    def _one(self, name: str, length: int) -> str:
        # A flank has about 300 nt.
        text = self.texts["fly" if name == "flanks" and length > 280 else name]
        while True:
            start = int(self.rng.random() * (len(text) - length))
            window = text[start : start + length]
            if not window.strip("ACGU"):
                return reverse_complement_rna(window) if self.rng.random() < 0.5 else window
