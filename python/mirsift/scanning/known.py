"""Known mature miRNAs, found in precursors by exact match."""

from collections import defaultdict
from typing import NamedTuple

from mirsift._io.fasta import read_fasta
from mirsift._io.files import Paths, as_paths

MIN_LENGTH, MAX_LENGTH = 12, 50


class Match(NamedTuple):
    """A mature miRNA, and where it lies in the RNA that was searched."""

    name: str
    start: int
    end: int


class Known:
    """The names and sequences of FASTA files, indexed by their first bases."""

    def __init__(self, paths: Paths | None) -> None:
        self.matures: list[tuple[str, str]] = []
        self._by_prefix: dict[str, list[int]] = defaultdict(list)
        for path in as_paths(paths):
            names, sequences = read_fasta(path)
            if not names:
                raise ValueError(f"{path} holds no mature miRNAs")
            for name, sequence in zip(names, sequences, strict=True):
                if not MIN_LENGTH <= len(sequence) <= MAX_LENGTH:
                    raise ValueError(
                        f"{path}: '{name}' has {len(sequence):,} bases, but a known mature miRNA "
                        f"must have {MIN_LENGTH} to {MAX_LENGTH} (use mature.fa, not hairpin.fa)"
                    )
                self._by_prefix[sequence[:MIN_LENGTH]].append(len(self.matures))
                self.matures.append((name, sequence))

    def matches(self, rna: str) -> list[Match]:
        """The miRNAs that occur in `rna`, in the order of their files."""
        found = sorted(
            (index, at)
            for at in range(len(rna) if self.matures else 0)
            for index in self._by_prefix.get(rna[at : at + MIN_LENGTH], ())
            if rna.startswith(self.matures[index][1], at)
        )
        return [Match(self.matures[i][0], at, at + len(self.matures[i][1])) for i, at in found]

    def names(self, rna: str) -> list[str]:
        """The distinct names of `matches`."""
        return list(dict.fromkeys(match.name for match in self.matches(rna)))
