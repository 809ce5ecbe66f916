"""Where a genome comes from: FASTA files, or pairs in memory."""

import os
import string
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from mirsift._core.chunks import Chunk, Cutter
from mirsift._core.sequence import Batch
from mirsift._io.files import StrPath, is_stream

type Pairs = Iterable[tuple[str, str | bytes]] | Mapping[str, str | bytes]
type Source = StrPath | Sequence[StrPath] | Pairs
type Progress = Callable[[int], object]

BLOCK_LETTERS = 1 << 16
_FINGERPRINT_BYTES = 1 << 24

_NOT_LETTERS = bytes(set(range(256)) - set(string.ascii_letters.encode()))
_RNA = bytes.maketrans(b"T", b"U")
_COMPLEMENT = bytes.maketrans(b"ACGTURYKMBVDH", b"UGCAAYRMKVBHD")


def as_rna(letters: bytes, reverse: bool = False) -> str:
    """One strand in upper-case RNA, with ambiguity codes kept."""
    upper = letters.upper()
    return (upper.translate(_COMPLEMENT)[::-1] if reverse else upper.translate(_RNA)).decode()


class Genome:
    """A path or a list of them; (name, sequence) pairs, a mapping of them or Biopython records."""

    def __init__(self, source: Source) -> None:
        given: Any = [source] if isinstance(source, str | bytes | os.PathLike) else source
        listed = isinstance(given, list | tuple) and bool(given)
        if listed and any(map(_is_sequence, given)):
            raise TypeError('expected a path or pairs; wrap a sequence: [("name", sequence)]')
        are_paths = listed and all(isinstance(item, str | os.PathLike) for item in given)
        self.paths: list[StrPath] = list(given) if are_paths else []
        self._pairs: Iterable[Any] = [] if are_paths else given
        # A mistyped last name must not wait for the work on the others.
        for path in self.paths:
            if os.fspath(path) != "-":
                Path(path).stat()

    @property
    def rereadable(self) -> bool:
        if self.paths:
            return not any(map(is_stream, self.paths))
        return isinstance(self._pairs, Mapping | Sequence)

    def fingerprint(self) -> list[list[int]]:
        """The size of each file and a checksum of its start: quick, and enough for a message."""
        prints = []
        for path in self.paths if self.rereadable else ():
            with Path(path).open("rb") as file:
                start = file.read(_FINGERPRINT_BYTES)
                prints.append([file.seek(0, os.SEEK_END), zlib.crc32(start)])
        return prints

    def chunks(self, cutter: Cutter, on_progress: Progress) -> Iterator[Chunk]:
        """Once a chunk has been taken, `on_progress` gets the bytes read from files."""
        done = 0
        for path in self.paths:
            cutter.open(path)
            while chunk := cutter.read():
                yield chunk
                on_progress(done + cutter.position())
            done += cutter.position()
        pairs: Any = self._pairs.items() if isinstance(self._pairs, Mapping) else self._pairs
        for index, item in enumerate(pairs):
            pair = (item.id, item.seq) if hasattr(item, "seq") and hasattr(item, "id") else item
            if not (isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], str)):
                raise TypeError(
                    f"item {index}: expected a (name, sequence) pair with a str for a name, as in "
                    '[("chr1", sequence)]'
                )
            try:
                cutter.begin(pair[0])
            except ValueError as error:
                raise ValueError(f"item {index}: {error}") from None
            for block in filter(None, _blocks(pair[0], getattr(pair[1], "seq", pair[1]))):
                yield from cutter.extend(block)
            yield from cutter.extend(b"")
        if chunk := cutter.finish():
            yield chunk


def _is_sequence(item: object) -> bool:
    """Whether this is bases, given where a path or a pair belongs."""
    if not isinstance(item, str):
        return isinstance(item, bytes)
    return len(item) >= 20 and not item[:1000].upper().strip("ACGTUN\n")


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
