"""cutadapt and bowtie, as independent checks of trimming, placing and counting."""

import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from operator import ne
from pathlib import Path

from Bio.Seq import reverse_complement

from mirsift.loci import Locus

#: bowtie's options for one mismatch in the first 18 bases and up to four in all, as tails make.
TAILS = "-n", 1, "-l", 18, "-e", 120


def _run(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True
    ).stdout


def cutadapt(path: Path, adapter: str, *options: object) -> list[str]:
    """The sequence of each read that it writes, as RNA."""
    lines = _run("cutadapt", "--quiet", "--fasta", "-a", adapter, *options, path).split("\n")
    return [line.replace("T", "U") for line in lines[1::2]]


def bowtie(
    reads: Iterable[str], targets: Mapping[str, str], folder: Path, *options: object
) -> Iterator[tuple[str, str, int, bool]]:
    """Each alignment: the read, its target, its first base there, and whether it is reversed."""
    reads = list(reads)
    for name, named in ("targets", targets.items()), ("reads", enumerate(reads)):
        text = "".join(f">{title}\n{bases.replace('U', 'T')}\n" for title, bases in named)
        (folder / f"{name}.fa").write_text(text)
    _run("bowtie-build", "-q", folder / "targets.fa", folder / "index")
    found = _run("bowtie", "-f", *options, "-x", folder / "index", folder / "reads.fa")
    for line in found.splitlines():
        number, strand, target, start = line.split("\t")[:4]
        yield reads[int(number)], target, int(start), strand == "-"


def arms(genes: Iterable[Locus], genome: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each arm of each gene, alone and with 2 bases before it and 10 after."""
    found = []
    for gene, side in product(genes, ("5p", "3p")):
        if arm := gene.arm(side):
            left, right = (2, 10) if gene.strand == "+" else (10, 2)
            text = genome[gene.seqid][arm.start - left : arm.end + right].upper()
            text = text if gene.strand == "+" else reverse_complement(text)
            found.append((gene.arm_sequence(side), text.replace("T", "U")))
    return found


def counts(
    inserts: Iterable[str], arms: Sequence[tuple[str, str]], folder: Path, *options: object
) -> Counter[str]:
    """The reads of each distinct arm: those that start within 2 bases of it.

    A read goes where it has the fewest mismatches, and is shared if that is several arms.
    """
    reads = Counter(read for read in inserts if 18 <= len(read) <= 28 and "N" not in read)
    targets = {str(index): text for index, (_, text) in enumerate(arms)}
    fits = defaultdict(list)
    for read, target, start, _ in bowtie(reads, targets, folder, "--norc", "-a", *options):
        arm, text = arms[int(target)]
        if start <= 4:
            fits[read].append((sum(map(ne, read, text[start:], strict=False)), arm))
    found: Counter[str] = Counter()
    for read, places in fits.items():
        shared = {arm for mismatches, arm in places if mismatches == min(places)[0]}
        found.update(dict.fromkeys(shared, reads[read] / len(shared)))
    return found
