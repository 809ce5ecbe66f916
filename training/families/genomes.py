"""Known loci in their true flanks, sequence with none, and how calls are scored."""

import random
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from mirsift.annotation.families.references import identify
from mirsift.annotation.hairpins import Place
from mirsift.loci import Span
from training import sources
from training.families.library import lineages
from training.genomes import GENOMES


class Known(NamedTuple):
    """A locus on the forward strand of its own window. `starts` are its matures' 5' ends."""

    name: str
    family: str
    window: str
    span: Span
    matures: tuple[str, ...]
    starts: tuple[int, ...]


@cache
def _matures() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, sequence in sources.records("mirgenedb_arms.fa.gz"):
        if not name.endswith("*"):
            found.setdefault(re.sub(r"(-v\d+)?_[53]p", "", name), []).append(sequence)
    for row in sources.table("mirbase/mature_22.tsv.gz").itertuples():
        found.setdefault(row.hairpin, []).append(row.sequence)
    return found


@cache
def _windows(name: str) -> list[tuple[str, str]]:
    return list(sources.titled(f"flanked/{name}.fa.gz"))


def _known(name: str, window: str, span: Span, matures: Iterable[str]) -> Known:
    matures = tuple(matures)
    starts = tuple(at for mature in matures if (at := window.find(mature, span.start)) >= 0)
    return Known(name, identify(name, lineages())[1], window, span, matures, starts)


def loci(prefix: str) -> list[Known]:
    """A species' loci. `Gma` is PmiREN's soybean, and any other plant but `ath` has no flanks, so
    its hairpins are set in random sequence."""
    source = {"ath": "mirbase_arabidopsis", "Gma": "pmiren_soybean"}.get(prefix, "mirgenedb")
    found = {}
    for title, window in _windows(source):
        name, *notes = title.split()
        if name.startswith(f"{prefix}-"):
            fields = dict(note.split("=") for note in notes)
            span = Span(int(fields["start"]), int(fields["end"]))
            key = re.sub(r"(-v\d+)?_pre", "", name)
            own = [fields["mature"].replace("T", "U")] if "mature" in fields else None
            found.setdefault(key, _known(name, window, span, own or _matures().get(key, ())))
    if not found:
        rng = random.Random(0)
        for name, hairpin in sources.records("mirbase/hairpin_22.fa.gz"):
            if name.startswith(f"{prefix}-"):
                window = f"{_noise(rng, 300)}{hairpin}{_noise(rng, 300)}"
                span = Span(300, 300 + len(hairpin))
                found[name] = _known(name, window, span, _matures().get(name, ()))
    return list(found.values())


def _noise(rng: random.Random, length: int) -> str:
    return "".join(rng.choices("ACGU", (3, 2, 2, 3), k=length))


def is_hit(call: Place, locus: Span, strand: str = "+") -> bool:
    """On its strand, covering half of it, and with its midpoint inside it."""
    shared = min(call.span.end, locus.end) - max(call.span.start, locus.start)
    inside = locus.start <= sum(call.span) / 2 < locus.end
    return call.strand == strand and 2 * shared >= locus.length and inside


def without_genes(name: str, start: float, end: float) -> dict[str, str]:
    """Part of a genome, with N for every locus of miRBase or MirGeneDB."""
    genome, pieces = GENOMES[name], {}
    for piece in genome.part(start, end):
        letters = bytearray(piece.sequence.encode())
        for table in (genome.mirbase(), genome.mirgenedb()):
            for row in table[table["seqid"] == piece.seqid].itertuples():
                first, last = max(row.start - piece.offset, 0), max(row.end - piece.offset, 0)
                letters[first:last] = b"N" * len(letters[first:last])
        pieces[f"{name} {piece.seqid}"] = letters.decode()
    return pieces


def backwards(sequences: Mapping[str, str]) -> dict[str, str]:
    """Read from end to start, a genome keeps its repeats and its stems, but has no gene."""
    return {f"{name} backwards": text[::-1] for name, text in sequences.items()}


def lookalikes(known: Iterable[Known], background: str, rounds: int) -> Iterator[str]:
    """Sequence that has a mature, with up to three changes, and is no gene: the other strand of a
    target site, or a precursor whose other arm was lost."""
    rng = random.Random(0)
    for locus in [one for one in known if one.starts] * rounds:
        at = rng.randrange(len(background) - 800)
        text, start = background[at : at + 800], locus.starts[0]
        mature = list(locus.window[start : start + 21])
        for _ in range(rng.randrange(4)):
            mature[rng.randrange(len(mature))] = rng.choice("ACGU")
        if rng.random() < 0.8:
            yield f"{text[:400]}{''.join(mature)}{text[400:]}"
        elif 2 * start + 21 < sum(locus.span):
            yield locus.window[: start + 35] + text
        else:
            yield text + locus.window[start - 14 :]
