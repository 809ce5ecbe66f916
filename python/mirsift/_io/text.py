"""The lines of a text file, decompressed and decoded."""

import io
from collections.abc import Iterator
from typing import Any

from mirsift._core.sequence import TextReader
from mirsift._io.files import StrPath

MAX_LINE = 1 << 24


class _Decompressed(io.RawIOBase):
    def __init__(self, path: StrPath) -> None:
        self._reader = TextReader(path)
        self._line = 1

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._reader.read(len(buffer), self._line)
        self._line += data.count(b"\n")
        buffer[: len(data)] = data
        return len(data)


def numbered_lines(path: StrPath) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, of a file that may be compressed."""
    with io.TextIOWrapper(
        io.BufferedReader(_Decompressed(path)), "utf-8", "surrogateescape"
    ) as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise ValueError(f"{path}, line {number}: longer than {MAX_LINE:,} characters")
            if not line.isspace():
                yield number, line.removesuffix("\n")
