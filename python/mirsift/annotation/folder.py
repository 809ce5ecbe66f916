"""An output folder that appears whole or not at all, and replaces only mirsift's own files."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from mirsift._io.files import StrPath, claim, naming, release

#: The version of the folder's format, which `summary.json` records.
FORMAT = 1
SUMMARY = "summary.json"
#: The summary has a checksum of every other file, but must not depend on whether this one exists.
CANDIDATES = "candidates.tsv"

type Writer = Callable[[BinaryIO], object]


class Folder:
    """Made by `claimed`."""

    def __init__(self, given: StrPath) -> None:
        self._given = os.fspath(given)
        self.path = Path(os.path.realpath(given))
        self._new, self._old = (self.beside(f".{{}}.{end}") for end in ("part", "old"))

    def beside(self, pattern: str) -> Path:
        return self.path.with_name(pattern.format(self.path.name))

    def check(self, inputs: Iterable[StrPath] = ()) -> None:
        """Refuse a folder that cannot be replaced without loss."""
        if not self.path.exists():
            return
        if not self.path.is_dir():
            raise NotADirectoryError(errno.ENOTDIR, "the output must be a folder", self._given)
        if self.path.is_mount() or Path.cwd().is_relative_to(self.path):
            raise ValueError(
                f"{self._given} is in use as a whole, so it cannot be replaced; name a new folder "
                f"within it, such as {Path(self._given, 'mirnas')}"
            )
        if inside := [p for p in inputs if Path(os.path.realpath(p)).parent == self.path]:
            raise ValueError(f"the output {self._given} holds the input {inside[0]}; name another")
        if foreign := sorted(_visible(self.path) - _own(self.path)):
            raise ValueError(
                f"{self._given} holds files that mirsift did not write, or that were changed "
                f"since ({', '.join(foreign[:3])}); move them, or name another folder"
            )

    def write(self, files: Mapping[str, Writer], summary: Mapping[str, Any]) -> None:
        with naming(self._given):
            try:
                self._new.mkdir()
                sums = {name: self._write(name, writer) for name, writer in files.items()}
                sums.pop(CANDIDATES, None)
                text = json.dumps({"format": FORMAT, **summary, "sha256": sums}, indent=2) + "\n"
                self._write(SUMMARY, lambda out: out.write(text.encode()))
                self.check()
                if self.path.exists():
                    with suppress(PermissionError):
                        shutil.copymode(self.path, self._new)
                    self.path.rename(self._old)
                self._new.rename(self.path)
            finally:
                self.tidy()

    def _write(self, name: str, writer: Writer) -> str:
        with (self._new / name).open("xb") as out:
            writer(out)
            out.flush()
            os.fsync(out.fileno())
        return _checksum(self._new / name)

    def tidy(self) -> None:
        """Finish or undo a replacement, wherever it was stopped."""
        if self._old.exists() and not self.path.exists():
            self._old.rename(self.path)
        elif self._old.exists():
            # Hidden files, such as a file manager's, stay with the folder.
            for hidden in self._old.glob(".*"):
                hidden.replace(self.path / hidden.name)
            shutil.rmtree(self._old)
        shutil.rmtree(self._new, ignore_errors=True)


@contextmanager
def claimed(path: StrPath, inputs: Iterable[StrPath] = ()) -> Iterator[Folder]:
    """A folder that no other run is writing, and that may be replaced."""
    if os.fspath(path) in ("", "-") or not Path(os.path.realpath(path)).name:
        raise ValueError(f"the output must be a folder with a name, not '{path}'")
    folder = Folder(path)
    lock = folder.beside(".{}.lock")
    with naming(path, lock):
        folder.path.parent.mkdir(parents=True, exist_ok=True)
        file = claim(lock)
    try:
        folder.tidy()
        folder.check(inputs)
        yield folder
    finally:
        release(file, lock.unlink)


def _visible(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir() if not path.name.startswith(".")}


def _own(folder: Path) -> set[str]:
    """The files that are as mirsift wrote them."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        sums = dict(summary["sha256"]) if "mirsift" in summary else None
    except OSError, ValueError, LookupError, TypeError:
        sums = None
    if sums is None:
        return set()
    files = [path for path in folder.iterdir() if path.is_file() and not path.is_symlink()]
    own = {path.name for path in files if path.name in sums and _checksum(path) == sums[path.name]}
    written = (folder / SUMMARY).stat().st_mtime_ns
    return {SUMMARY, *own} | {
        path.name
        for path in files
        if path.name == CANDIDATES and path.stat().st_mtime_ns <= written
    }


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
