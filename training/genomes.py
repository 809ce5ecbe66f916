"""The genomes, their known loci, and which parts of them may be trained on."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import pandas as pd

from training.sources import data_path, records

_LOCUS = ["seqid", "start", "end", "strand", "name"]


@dataclass(frozen=True)
class Piece:
    """A stretch of one record, beginning at `offset` in it."""

    seqid: str
    offset: int
    sequence: str

    @property
    def megabases(self) -> float:
        return (len(self.sequence) - self.sequence.count("N")) / 1e6


@dataclass(frozen=True)
class Genome:
    stem: str
    training_share: float
    """The leading share that is for training and tuning. The rest is for reporting only."""

    @cached_property
    def sequences(self) -> dict[str, str]:
        return dict(records(f"genomes/{self.stem}.fa.gz"))

    def part(self, start: float, end: float) -> list[Piece]:
        """What lies between two shares of the records laid end to end."""
        starts = [0, *accumulate(map(len, self.sequences.values()))]
        first, last = round(start * starts[-1]), round(end * starts[-1])
        pieces = []
        for (seqid, sequence), at in zip(self.sequences.items(), starts, strict=False):
            offset = max(first - at, 0)
            if text := sequence[offset : max(last - at, 0)]:
                pieces.append(Piece(seqid, offset, text))
        return pieces

    def mirbase(self, kind: str = "miRNA_primary_transcript") -> pd.DataFrame:
        """miRBase's hairpins, or with `kind="miRNA"` its mature arms, as 0-based slices."""
        path = data_path(f"genomes/{self.stem}.mirbase22.gff3")
        if not path.exists():
            return self._bed("mirbase22")
        names = ["seqid", "source", "kind", "start", "end", "score", "strand", "phase", "notes"]
        table = pd.read_csv(path, sep="\t", comment="#", names=names, dtype={"seqid": str})
        table["name"] = table["notes"].str.extract("Name=([^;]+)")
        table["start"] -= 1
        return table.loc[table["kind"] == kind, _LOCUS].reset_index(drop=True)

    def mirgenedb(self) -> pd.DataFrame:
        """MirGeneDB's precursors, as 0-based slices."""
        return self._bed("mirgenedb21")

    def _bed(self, database: str) -> pd.DataFrame:
        path = data_path(f"genomes/{self.stem}.{database}.bed")
        if not path.exists():
            return pd.DataFrame(columns=_LOCUS)
        names = ["seqid", "start", "end", "name", "score", "strand"]
        return pd.read_csv(path, sep="\t", names=names, dtype={"seqid": str})[_LOCUS]


GENOMES = {
    "human X": Genome("hsa_GRCh37_chrX_first40Mb", 1.0),
    "human 22": Genome("hsa_chr22_20-21Mb", 1.0),
    "yeast": Genome("neg_yeast_chrII", 1.0),
    "human 20": Genome("hsa_GRCh37_chr20", 0.25),
    "fly": Genome("dme_dm3_chr2R", 0.25),
    "Arabidopsis": Genome("ath_TAIR10_chr1_first20Mb", 0.25),
    "rapeseed": Genome("bna_Darmor_scaffolds", 0.25),
    "KSHV": Genome("kshv_NC_009333", 0.25),
    "E. coli": Genome("neg_ecoli_K12_MG1655", 0.25),
    "Plasmodium": Genome("quirk_pknowlesi_contigs", 0.25),
}
