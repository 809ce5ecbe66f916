"""Known mature miRNAs, found in hits by exact match."""

from collections import defaultdict
from collections.abc import Iterable

from mirsift.scanning.sources import Record, as_rna

MIN_LENGTH, MAX_LENGTH = 12, 50


class Known:
    """Names and sequences, indexed by their first bases."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.matures: list[tuple[str, str]] = []
        self._by_prefix: dict[str, list[int]] = defaultdict(list)
        for name, place, blocks in records:
            sequence = as_rna(b"".join(blocks))
            if not MIN_LENGTH <= len(sequence) <= MAX_LENGTH:
                raise ValueError(
                    f"{place}: '{name}' has {len(sequence):,} bases, but a known mature miRNA "
                    f"must have {MIN_LENGTH} to {MAX_LENGTH} (use mature.fa, not hairpin.fa)"
                )
            self._by_prefix[sequence[:MIN_LENGTH]].append(len(self.matures))
            self.matures.append((name, sequence))

    def names(self, rna: str) -> list[str]:
        """The miRNAs that occur in `rna`, in the order of their file."""
        found = {
            index
            for at in range(len(rna) if self.matures else 0)
            for index in self._by_prefix.get(rna[at : at + MIN_LENGTH], ())
            if rna.startswith(self.matures[index][1], at)
        }
        return list(dict.fromkeys(self.matures[index][0] for index in sorted(found)))
