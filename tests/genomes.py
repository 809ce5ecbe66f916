"""Small genomes with real hairpins planted in them."""

import random
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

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


def tool(name, *args):
    """The output of another program, which must succeed."""
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    done = subprocess.run([name, *map(str, args)], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def mutations(content, count, seed=0):
    """Copies of a file with a few bytes changed, added or cut."""
    rng = random.Random(seed)
    scraps = [
        b"",
        b"\t",
        b"\n",
        b"-",
        b".",
        b'"',
        b";",
        b"=",
        b"%",
        b"0",
        b"9" * 30,
        b"\xff",
        b"\0",
    ]
    for _ in range(count):
        changed = bytearray(content)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(changed) + 1)
            changed[at : at + rng.choice([0, 1, 1, 5, 60])] = rng.choice(scraps)
        yield bytes(changed)
