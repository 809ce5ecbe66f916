"""The matches of a family library in each chunk of a genome."""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mirsift._core.chunks import Chunk, Piece
from mirsift._core.families import MARGIN, Found
from mirsift._io.fasta import read_fasta
from mirsift._io.files import StrPath
from mirsift.annotation.families.building import build, members
from mirsift.annotation.families.references import entries
from mirsift.annotation.hairpins import Hairpin, Stretch
from mirsift.loci import Span
from mirsift.models import load_model
from mirsift.models.families import Library
from mirsift.models.scanner import Cascade
from mirsift.models.storage import deserialise, serialise
from mirsift.scanning.sources import as_rna

BUILT_IN = Path(__file__).with_name("library.safetensors")

# Of a family with more matches than this, which is a repeat, only the best are held.
_MAX_MATCHES = 4000


class Match(NamedTuple):
    """A profile on a genome. `rust/families/matching.rs` defines the evidence."""

    hairpin: Hairpin
    family: int
    profile: int
    consensus: str
    mature_bits: float
    rest_bits: float
    likeness: float
    bias: float
    seed_mismatches: int
    pairing: float
    structure: float | None

    @property
    def bits(self) -> float:
        return self.mature_bits + max(self.rest_bits, 0)


@cache
def built_in() -> Library:
    library, _ = deserialise(BUILT_IN)
    if not isinstance(library, Library):
        raise ValueError(f"{BUILT_IN} is no family library; install mirsift again")
    return library


def from_references(paths: list[StrPath], threads: int) -> Library:
    """A library of the user's precursors and matures."""
    lineages = dict(zip(built_in().species, built_in().lineages, strict=True))
    records: list[tuple[str, str]] = []
    for path in paths:
        names, sequences = read_fasta(path)
        if not names:
            raise ValueError(f"the reference {path} holds no sequence")
        records += zip(names, (as_rna(text.encode()) for text in sequences), strict=True)
    listed = ", ".join(map(str, paths))
    if not (precursors := entries(records, lineages)):
        raise ValueError(
            f"the reference ({listed}) has no precursors: give hairpin.fa as well as mature.fa"
        )
    if not (found := members(precursors, threads)):
        raise ValueError(f"no sequence of the reference ({listed}) folds into a hairpin")
    return build(found, lineages, threads)


@cache
def _judge(name: str) -> Cascade:
    step = load_model(name, job="scan").step
    assert isinstance(step, Cascade)
    return step


@dataclass(frozen=True)
class FamilySearch:
    library: Library
    margin = MARGIN

    def __post_init__(self) -> None:
        # Built now, rather than once by each thread.
        _ = self.library.index, _judge("animal").scanner, _judge("plant").scanner

    def describe(self) -> dict[str, object]:
        return {"the family library": hashlib.sha256(serialise(self.library, {})).hexdigest()}

    def scan(self, chunk: Chunk) -> list[Match]:
        found = self.library.index.search(_judge("animal").scanner, _judge("plant").scanner, chunk)
        return [self._match(chunk[one.piece], one) for one in found]

    def _match(self, piece: Piece, found: Found) -> Match:
        ends = (*found.arm_5p, *found.arm_3p)
        stretch = Stretch.around(piece, min(ends), max(ends), "+-"[found.reverse])
        a, b, c, d = (piece.offset + at for at in ends)
        family, is_3p = self.library.profiles[found.profile, :2].tolist()
        hairpin = Hairpin(stretch, Span(a, b), Span(c, d), "3p" if is_3p else "5p")
        return Match(hairpin, family, *(getattr(found, name) for name in Match._fields[2:]))


def gather(matches: Iterable[Match]) -> tuple[list[Match], Counter[int]]:
    """The matches that are held, and for each family the number that were let go."""
    best: dict[int, list[tuple[float, str, int, Match]]] = defaultdict(list)
    dropped = Counter[int]()
    for number, match in enumerate(matches):
        held = best[match.family]
        heapq.heappush(held, (match.bits, match.hairpin.stretch.rna, -number, match))
        if len(held) > _MAX_MATCHES:
            dropped[heapq.heappop(held)[-1].family] += 1
    return [entry[-1] for family in sorted(best) for entry in best[family]], dropped
