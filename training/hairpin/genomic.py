"""Random stretches of genomes that hold no known miRNA."""

from collections.abc import Iterable

import numpy as np
from Bio.Seq import reverse_complement_rna

from training.genomes import GENOMES
from training.scanner.negatives import generated_blocks, genome_blocks

#: How often each genome is drawn from.
SHARES = {
    "human X": 0.12,
    "human 22": 0.03,
    "human 20": 0.2,
    "fly": 0.2,
    "Arabidopsis": 0.25,
    "E. coli": 0.08,
    "yeast": 0.04,
    "Plasmodium": 0.08,
}
#: For training only: sequence of any composition, and tandem and inverted repeats.
GENERATED = {"random": 0.04, "repeats": 0.03}


class Windows:
    """Draws from the genomes' parts for training, or else from their parts for reporting."""

    def __init__(self, rng: np.random.Generator, *, training: bool) -> None:
        self.rng = rng
        self.texts = {name: text for name in SHARES | GENERATED if (text := _text(name, training))}

    def draw(self, lengths: Iterable[int]) -> list[str]:
        """A window of each length, from either strand, without ambiguous bases."""
        lengths, shares = (
            list(lengths),
            np.array([(SHARES | GENERATED)[name] for name in self.texts]),
        )
        names = self.rng.choice(list(self.texts), len(lengths), p=shares / shares.sum())
        return [self._one(self.texts[name], n) for name, n in zip(names, lengths, strict=True)]

    def _one(self, text: str, length: int) -> str:
        while True:
            start = int(self.rng.random() * (len(text) - length))
            window = text[start : start + length]
            if set(window) <= set("ACGU"):
                return reverse_complement_rna(window) if self.rng.random() < 0.5 else window


def _text(name: str, training: bool) -> str:
    if name in GENERATED:
        blocks = generated_blocks(name, 10 if training else 0)
    else:
        split = GENOMES[name].training_share
        blocks = genome_blocks(name, *((0, split) if training else (split, 1)))
    return "N".join(block.sequence for block in blocks)
