"""How well `annotate` finds genes by their family: `python -m benches.family_accuracy`.

Each species is searched with a library that lacks its relatives. None of them took part in fitting
the weights. The baseline looks for exact copies of the same library's matures.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np
from scipy.stats import binomtest
from training.families import library
from training.families.genomes import Known, is_hit, loci
from training.genomes import GENOMES

import mirsift
from mirsift.annotation import job
from mirsift.annotation.hairpins import Place
from mirsift.loci import Locus
from mirsift.models.families import PLANT

#: Each species' prefix, and the relatives that are left out.
LEFT_OUT = {
    "Human": ("Hsa", "Primates"),
    "Chicken": ("Gga", "Gallus"),
    "Zebrafish": ("Dre", "Danio"),
    "Fly": ("Dme", "Drosophila"),
    "Beetle": ("Tca", "Tribolium"),
    "Oyster": ("Cgi", "Crassostrea"),
    "Capitella": ("Cte", "Capitella"),
    "Urchin": ("Spu", "Strongylocentrotus"),
    "Nematode": ("Cel", "Caenorhabditis"),
    "Arabidopsis": ("ath", "Brassicaceae"),
}
IN_THE_LIBRARY = ("Human", "Zebrafish", "Fly", "Nematode")
#: The library joins these families, whose matures are all but the same.
JOINED = {"MIR157": "MIR156", "MIR165": "MIR166", "MIR170": "MIR171"}
#: A plant family is shared if monocots and eudicots have it, and this many species in all.
SHARED_BY = 10
#: The baseline compares this many leading bases.
WORD = 20


def words(text: str) -> np.ndarray:
    """Each word of `WORD` bases as a number."""
    digits = np.frombuffer(text.encode().translate(bytes.maketrans(b"ACGU", b"\0\1\2\3")), np.uint8)
    count = len(digits) - WORD + 1
    found = np.zeros(max(count, 0), np.uint64)
    for at in range(WORD if count > 0 else 0):
        found <<= np.uint64(2)
        found |= digits[at : at + count] & 3
    return found


def matures(members: Iterable[library.Member]) -> dict[str, set[str]]:
    """The families of each mature's first bases."""
    found = defaultdict(set)
    for one in members:
        if len(one.sequence) >= WORD and set(one.sequence) <= set("ACGU"):
            found[one.sequence[:WORD]].add(JOINED.get(one.entry.family, one.entry.family))
    return found


@dataclass
class Score:
    loci: int = 0
    found: int = 0
    exact: int = 0
    baseline: int = 0

    def __str__(self) -> str:
        cells = self.found, self.loci, self.baseline, self.loci, self.exact, self.found
        return f"{self.loci} | " + " | ".join(map(share, cells[::2], cells[1::2], strict=True))


def share(count: int, total: int) -> str:
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count / total:.1%} ({low:.0%}-{high:.0%})"


def score(known: list[Known], genes: Iterable[Locus], exact: Mapping[str, set[str]]) -> Score:
    by_window = defaultdict(list)
    for gene in genes:
        by_window[gene.seqid].append(gene)
    total = Score(len(known))
    for locus in known:
        family, hairpin = JOINED.get(locus.family, locus.family), locus.window[slice(*locus.span)]
        for gene in by_window[locus.name]:
            if gene.columns["family"] == family and is_hit(Place.of(gene), locus.span):
                total.found += 1
                total.exact += gene.arm(gene.columns["mature_arm"]).start in locus.starts
                break
        places = range(len(hairpin))
        total.baseline += any(family in exact.get(hairpin[at : at + WORD], ()) for at in places)
    return total


def shared_by_flowering_plants(members: Iterable[library.Member]) -> set[str]:
    holders = defaultdict(set)
    for one in members:
        if one.entry.kingdom == PLANT:
            name = JOINED.get(one.entry.family, one.entry.family)
            holders[name].add(library.lineages()[one.entry.species])
    return {
        family
        for family, lineages in holders.items()
        if len(lineages) >= SHARED_BY
        and all(any(clade in each for each in lineages) for clade in ("monocot", "eudicot"))
    }


def held_out(prefix: str, relatives: str) -> Score:
    members, families = library.kept([relatives]), library.library([relatives])
    wanted = shared_by_flowering_plants(members) if prefix == "ath" else set(families.families)
    known = loci(prefix)
    with patch.object(job, "built_in", lambda: families):
        genes = mirsift.annotate({one.name: one.window for one in known}).genes
    known = [one for one in known if JOINED.get(one.family, one.family) in wanted]
    return score(known, genes, matures(members))


def in_the_library(prefix: str) -> Score:
    known = loci(prefix)
    genes = mirsift.annotate({one.name: one.window for one in known}).genes
    return score(known, genes, matures(library.kept()))


def exact_places(sequences: Mapping[str, str]) -> Iterator[tuple[str, int, int]]:
    listed = list(matures(library.kept()))
    listed += [word[::-1].translate(str.maketrans("ACGU", "UGCA")) for word in listed]
    wanted = np.concatenate([words(word) for word in listed])
    sieve = np.zeros(1 << 26, bool)
    sieve[wanted % len(sieve)] = True
    for seqid, text in sequences.items():
        codes = words(text)
        places, last = np.flatnonzero(sieve[codes % len(sieve)]), -100
        for at in places[np.isin(codes[places], wanted)].tolist():
            if at >= last + 100 and "N" not in text[at : at + WORD]:
                yield seqid, (last := at), at + WORD


def unannotated(name: str) -> str:
    """On the part of a genome that no fitting saw."""
    genome = GENOMES[name]
    pieces = {piece.seqid: piece for piece in genome.part(genome.training_share, 1)}
    tables = genome.mirbase(), genome.mirgenedb()
    known = [row for table in tables for row in table.itertuples()]

    def count(places: Iterable[tuple[str, int, int]]) -> int:
        return sum(
            not any(k.seqid == seqid and k.start < end and start < k.end for k in known)
            for seqid, start, end in places
            if seqid in pieces and start >= pieces[seqid].offset
        )

    genes = mirsift.annotate(genome.sequences).genes
    ours = count((gene.seqid, *gene.span) for gene in genes)
    size = sum(piece.megabases for piece in pieces.values())
    return f"{size:.1f} | {ours} | {count(exact_places(genome.sequences))}"


def main() -> None:
    print("| Species | Left out | Loci | Found and named | Exact matures | 5' end exact |")
    for name, (prefix, relatives) in LEFT_OUT.items():
        print(f"| {name} | {relatives} | {held_out(prefix, relatives)} |", flush=True)
    for name in IN_THE_LIBRARY:
        print(f"| {name} | Nothing | {in_the_library(LEFT_OUT[name][0])} |", flush=True)
    print("\n| Sequence | Mb | Unannotated genes | Unannotated exact matures |")
    for name in ("human 20", "fly", "Arabidopsis", "E. coli", "Plasmodium"):
        print(f"| {name} | {unannotated(name)} |", flush=True)


if __name__ == "__main__":
    main()
