"""The finished chunks of a pass over a genome, kept on disk so that it can be resumed.

The file only grows. A record is a line with a key, a length and a checksum, and then that many
bytes. Each run starts with a record of its settings, as JSON. A chunk's key is a hash of the
settings and of all the sequence so far, so a result is never taken for another chunk's. A record
that is damaged or cut short is passed over, and its chunk is searched again.
"""

import io
import json
import os
import pickle
import re
import sys
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from mirsift._io.files import StrPath, claim, naming, release

FORMAT = 2
KEY_BYTES = 16

_SETTINGS = bytes(KEY_BYTES)
_HEADING = re.compile(rb"([0-9a-f]{32}) (\d{1,15}) ([0-9a-f]{8})\n")


class Journal:
    """Locked while open, and removed when its `with` block succeeds.

    Without `resume`, what an earlier run saved is not used, but stays until then.
    """

    def __init__(self, path: StrPath, *, resume: bool) -> None:
        self.path, self._resume = Path(path), resume
        self._file = claim(self.path)
        self._opening_size = self._file.seek(0, os.SEEK_END)
        self._places: dict[bytes, int] = {}
        self._added = False
        #: Whether the whole genome has been searched.
        self.complete = False
        #: The settings and the work folder of each earlier run.
        self.runs: list[dict[str, Any]] = []
        self._file.seek(0)
        for key, place, data in self._records():
            if key == _SETTINGS:
                self.runs.append(json.loads(data))
            elif resume:
                self._places[key] = place

    def begin(self, settings: dict[str, object], work_dir: Path) -> None:
        """Record all that decides the results. To resume, an earlier run must have had the same."""
        settings = json.loads(json.dumps({"journal format": FORMAT, **settings}))
        earlier = [run["settings"] for run in self.runs]
        if self._resume and earlier and settings not in earlier:
            changed = [k for k in settings | earlier[-1] if settings.get(k) != earlier[-1].get(k)]
            raise ValueError(
                f"cannot resume: {', '.join(changed)} changed since the work began; "
                "run without --resume to start again"
            )
        if self._resume and self._opening_size and not earlier:
            warnings.warn(f"{self.path} is damaged, or from another version", stacklevel=2)
        self._write(_SETTINGS, json.dumps({"settings": settings, "work": str(work_dir)}).encode())

    def __contains__(self, key: bytes) -> bool:
        return key in self._places

    def __setitem__(self, key: bytes, result: object) -> None:
        self._places[key] = self._write(key, pickle.dumps(result, protocol=5))
        self._added = True

    def __getitem__(self, key: bytes) -> Any:
        self._file.seek(self._places[key])
        found, _, data = next(self._records(), (None, 0, b""))
        if found != key:
            raise OSError(f"{self.path} was damaged during the run; run again with --resume")
        return _PlainData(io.BytesIO(data)).load()

    def _write(self, key: bytes, data: bytes) -> int:
        with naming(self.path):
            place = self._file.seek(0, os.SEEK_END)
            self._file.write(f"\n{key.hex()} {len(data)} {_checksum(key, data):08x}\n".encode())
            self._file.write(data)
            self._file.flush()
        return place

    def _records(self) -> Iterator[tuple[bytes, int, bytes]]:
        """The key, place and data of each sound record from here on."""
        size = os.fstat(self._file.fileno()).st_size
        while line := self._file.readline(4096):
            place = self._file.tell()
            if (heading := _HEADING.fullmatch(line)) and int(heading[2]) <= size - place:
                key, data = bytes.fromhex(heading[1].decode()), self._file.read(int(heading[2]))
                if _checksum(key, data) == int(heading[3], 16):
                    yield key, place - len(line), data
                else:
                    self._file.seek(place)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        # Bad input has to be changed, after which this run's work would not be resumed.
        useless = not self._added or (isinstance(error, ValueError) and not self.complete)
        if error is None or (useless and not self._opening_size):
            release(self._file, lambda: self.path.unlink(missing_ok=True))
        else:
            with suppress(OSError):  # A full disk has been reported already.
                self._file.close()


def _checksum(key: bytes, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(key))


class _PlainData(pickle.Unpickler):
    """Loads built-in values and named tuples, and so runs nothing that a file names."""

    def find_class(self, module: str, name: str) -> type:
        found = getattr(sys.modules.get(module), name, None)
        if not (isinstance(found, type) and issubclass(found, tuple) and hasattr(found, "_fields")):
            raise TypeError(f"a journal holds built-in values and named tuples, not {name}")
        return found
