"""cutadapt and bowtie, as independent checks of trimming, placing and counting."""

import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path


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


def counts(
    inserts: Iterable[str], arms: Mapping[str, str], folder: Path, *options: object
) -> Counter[str]:
    """The reads of each arm, which is given with 2 bases before it and 10 after.

    A read counts if it starts within 2 bases of the arm. One that fits several arms equally is
    shared among them.
    """
    reads = Counter(read for read in inserts if 18 <= len(read) <= 28 and "N" not in read)
    fits = defaultdict(set)
    best = "--norc", "-a", "--best", "--strata"
    for read, arm, start, _ in bowtie(reads, arms, folder, *best, *options):
        if start <= 4:
            fits[read].add(arm)
    found: Counter[str] = Counter()
    for read, shared in fits.items():
        found.update(dict.fromkeys(shared, reads[read] / len(shared)))
    return found
