"""The finished chunks of a scan, kept beside its output so that it can be resumed.

JSON lines: a header with the format's version and all that decides the result, then one line
for each chunk. A line cut short by a kill is passed over, and its chunk is scanned again.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType
from typing import Self

from mirsift.scanning.hits import Findings, Hit

FORMAT = 1


class Journal:
    """Removed on success, and after bad input; kept if the scan is stopped from outside."""

    def __init__(self, path: Path, settings: dict[str, object], *, resume: bool) -> None:
        self._path = path
        header = {"journal format": FORMAT, **settings}
        self._resumed = resume and path.exists() and path.stat().st_size > 0
        if self._resumed:
            self._compare(header)
            self._file = path.open("a+b")
            self.finished = sum(1 for _ in self)
        else:
            path.unlink(missing_ok=True)
            self._file = path.open("a+b")
            self.finished = 0
            self._write(json.dumps(header))

    def _compare(self, header: dict[str, object]) -> None:
        advice = "run without --resume to start again"
        try:
            with self._path.open("rb") as file:
                stored = dict(json.loads(file.readline()))
        except ValueError, TypeError:
            raise ValueError(f"cannot resume: {self._path} is damaged; {advice}") from None
        if changed := [key for key, value in header.items() if stored.get(key) != value]:
            raise ValueError(
                f"cannot resume: {', '.join(changed)} changed since the scan began; {advice}"
            )

    def append(self, findings: Findings) -> None:
        self._write("\n" + json.dumps([self.finished, *findings]))
        self.finished += 1

    def _write(self, text: str) -> None:
        self._file.write(text.encode())
        self._file.flush()

    def __iter__(self) -> Iterator[Findings]:
        """The chunks from the first on, as far as none is missing."""
        self._file.seek(0)
        self._file.readline()
        expected = 0
        for line in self._file:
            try:
                index, hits, bases, masked = json.loads(line)
                findings = Findings([Hit(*fields) for fields in hits], bases, masked)
            except ValueError, TypeError:
                continue
            if index == expected:
                expected += 1
                yield findings

    def replay(self) -> Iterator[Findings]:
        """Every finished chunk, or an error."""
        count = 0
        for findings in self:
            count += 1
            yield findings
        if count != self.finished:
            raise OSError(f"{self._path} was damaged during the scan; run again with --resume")

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self._file.close()
        bad_input = isinstance(error, ValueError) and not self._resumed
        if error is None or bad_input or not self.finished:
            self._path.unlink(missing_ok=True)
