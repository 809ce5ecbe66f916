"""Small genomes with real hairpins planted in them."""

import random
from dataclasses import replace
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"
CLUSTER_FILE = EXAMPLES / "mir-309-cluster.fa"
EXCERPT = "".join(CLUSTER_FILE.read_text().splitlines()[1:])
CLUSTER = EXCERPT[3100:4400].upper()
#: miRBase's eight hairpins in EXCERPT, all on the minus strand.
LOCI = [
    *[(3220, 3300), (3373, 3447), (3507, 3589), (3662, 3731)],
    *[(3793, 3874), (3926, 4026), (4099, 4168), (4210, 4279)],
]
#: A threshold that random sequence passes often, so that every boundary has hits near it.
LOOSE = 300


def noise(length, seed=0):
    return "".join(random.Random(seed).choices("ACGT", k=length))


def reverse_complement(dna):
    return dna.translate(str.maketrans("ACGTRYacgtry", "TGCAYRtgcayr"))[::-1]


def as_rna(dna, strand="+"):
    return (dna if strand == "+" else reverse_complement(dna)).upper().replace("T", "U")


def genome():
    """Both strands, lower case, gaps, ambiguity codes, palindromes, and tiny contigs."""
    arm = noise(45, 9)
    return {
        "one": noise(6000, 1) + CLUSTER + "N" * 500 + reverse_complement(CLUSTER) + noise(3000, 2),
        "empty": "",
        "tiny": "ACGT",
        "gap": "N" * 700,
        "edge": EXCERPT[3665:3729],
        "two": CLUSTER[:600].lower()
        + CLUSTER[600:]
        + noise(4000, 3)
        + arm
        + reverse_complement(arm),
        "vague": CLUSTER[:160] + "R" + CLUSTER[161:596] + "NY" + CLUSTER[598:],
        "repeats": "AT" * 300 + noise(300, 4) + EXCERPT[3640:3750] * 6,
    }


def calls_on(hits, start, end, strand):
    """The hits on a locus's strand that cover half of it and have their midpoint in it."""
    return [
        hit
        for hit in hits
        if hit.strand == strand
        and 2 * (min(hit.end, end) - max(hit.start, start)) >= end - start
        and start <= (hit.start + hit.end) / 2 < end
    ]


def values(locus):
    """A locus without its empty columns, which GFF3 leaves out."""
    return replace(locus, columns={k: v for k, v in locus.columns.items() if v not in ("", None)})
