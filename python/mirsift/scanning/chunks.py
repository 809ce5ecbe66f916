"""Cuts a stream of sequence into chunks that can be scanned in any order, anywhere."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mirsift.scanning.sources import Record
from mirsift.scanning.targets import Interval, Targets, overlapping

CHUNK_SIZE = 1 << 17
# Larger chunks gain nothing, and a thread finishes its chunk before it heeds Ctrl-C.
MAX_CHUNK_SIZE = 1 << 20
# What a piece costs in time and memory beside its letters, counted in letters.
PIECE_COST = 32


class Piece(NamedTuple):
    """Part of one sequence, with a margin on either side. `letters` begins at `offset`.

    It answers for the hits that start in `own` and lie within one of `wanted`; both count from
    the first of `letters`.
    """

    name: str
    offset: int
    letters: bytes
    own: Interval
    wanted: list[Interval]


type Chunk = list[Piece]


def cut(records: Iterable[Record], targets: Targets, margin: int, size: int) -> Iterator[Chunk]:
    """Chunks of about `size` letters: a part of a chromosome, or many small contigs."""
    lengths: dict[str, int] = {}
    chunk: Chunk = []
    filled, size = 0, min(size, MAX_CHUNK_SIZE)
    for name, place, blocks in records:
        if not name:
            raise ValueError(f"{place}: the sequence has no name, so its hits would have no place")
        if name in lengths:
            raise ValueError(
                f"{place}: the name '{name}' is repeated, which makes coordinates ambiguous"
            )
        wanted = targets.wanted(name)
        for offset, letters, (start, end) in _windows(blocks, margin, size):
            lengths[name] = end
            if start == end or not (near := overlapping(wanted, start, end)):
                continue
            near = [(max(a - offset, 0), min(b - offset, len(letters))) for a, b in near]
            chunk.append(Piece(name, offset, letters, (start - offset, end - offset), near))
            filled += len(letters) + PIECE_COST
            if filled >= size:
                yield chunk
                chunk, filled = [], 0
    targets.check(lengths)
    if chunk:
        yield chunk


def _windows(
    blocks: Iterable[bytes], margin: int, size: int
) -> Iterator[tuple[int, bytes, Interval]]:
    """Offset, letters and own range of each window. They do not depend on the blocks' sizes."""
    held, offset, start = b"", 0, 0
    for block in blocks:
        held += block
        while offset + len(held) > start + size + margin:
            yield offset, held[: start + size + margin - offset], (start, start + size)
            start += size
            spent = max(start - margin - offset, 0)
            held, offset = held[spent:], offset + spent
    yield offset, held, (start, offset + len(held))
