"""Where a scan's input comes from: FASTA files and pairs in memory."""

import string
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from mirsift._core.scan import GenomeReader
from mirsift._core.sequence import Batch
from mirsift._io.files import StrPath

BLOCK_LETTERS = 1 << 16

_NOT_LETTERS = bytes(set(range(256)) - set(string.ascii_letters.encode()))
_RNA = bytes.maketrans(b"T", b"U")
_COMPLEMENT = bytes.maketrans(b"ACGTURYKMBVDH", b"UGCAAYRMKVBHD")


class Record(NamedTuple):
    """A sequence as blocks of valid letters. `place` locates it in a message."""

    name: str
    place: str
    blocks: Iterator[bytes]


def as_rna(letters: bytes, reverse: bool = False) -> str:
    """One strand in upper-case RNA, with ambiguity codes kept."""
    upper = letters.upper()
    return (upper.translate(_COMPLEMENT)[::-1] if reverse else upper.translate(_RNA)).decode()


def from_fasta(
    paths: Iterable[StrPath], on_progress: Callable[[int], object] = lambda _: None
) -> Iterator[Record]:
    """Each record's blocks must be used before the next. `on_progress` gets the bytes read."""
    done = 0

    def blocks(reader: GenomeReader) -> Iterator[bytes]:
        while True:
            yield (block := reader.read(BLOCK_LETTERS))
            on_progress(done + reader.position())
            if len(block) < BLOCK_LETTERS:
                return

    for path in paths:
        reader = GenomeReader(path)
        while header := reader.next_record():
            yield Record(header[0].decode(errors="surrogateescape"), header[1], blocks(reader))
        done += reader.position()


def from_pairs(pairs: Iterable[Any]) -> Iterator[Record]:
    """Records from (name, sequence) pairs, a mapping of them, or Biopython records."""
    items: Iterable[Any] = pairs.items() if isinstance(pairs, Mapping) else pairs
    for index, item in enumerate(items):
        pair = (item.id, item.seq) if hasattr(item, "seq") and hasattr(item, "id") else item
        if not (isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], str)):
            raise TypeError(
                f"item {index}: expected a (name, sequence) pair with a str for a name, as in "
                'scan([("chr1", sequence)])'
            )
        yield Record(pair[0], f"item {index}", _blocks(pair[0], getattr(pair[1], "seq", pair[1])))


def _blocks(name: str, sequence: Any) -> Iterator[bytes]:
    if not (isinstance(sequence, str | bytes) or hasattr(sequence, "__bytes__")):
        raise TypeError(f"sequence '{name}': expected str or bytes, not {type(sequence).__name__}")
    for start in range(0, len(sequence), BLOCK_LETTERS):
        part = sequence[start : start + BLOCK_LETTERS]
        block = part.encode(errors="replace") if isinstance(part, str) else bytes(part)
        try:
            Batch([block])
        except ValueError as error:
            raise ValueError(f"sequence '{name}':{str(error).partition(':')[2]}") from None
        yield block.translate(None, _NOT_LETTERS)
