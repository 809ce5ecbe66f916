"""Paths, and output files that are either complete or untouched."""

import errno
import io
import os
import shutil
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

type StrPath = str | os.PathLike[str]
type Paths = StrPath | Iterable[StrPath]

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def as_paths(paths: Paths | None) -> list[StrPath]:
    """None, one or several, as a list."""
    if isinstance(paths, str | os.PathLike):
        return [paths]
    return [] if paths is None else list(paths)


def is_stream(path: StrPath | None) -> bool:
    """Whether `path` is standard output, a device, a pipe or an open descriptor."""
    if path is None or os.fspath(path) == "-":
        return True
    path = Path(path)
    # /dev/stdout may lead to a regular file, which the shell holds open.
    folder = path.absolute().parent
    if folder == Path("/dev") or folder.resolve() == Path("/dev/fd").resolve():
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def total_size(inputs: Iterable[StrPath]) -> int | None:
    """The bytes in the inputs, if all are regular files."""
    paths = [Path(path) for path in inputs]
    return sum(path.stat().st_size for path in paths) if all(map(Path.is_file, paths)) else None


def _standard_output() -> AbstractContextManager[BinaryIO]:
    # Under PYTHONUNBUFFERED it is a raw file, which may take only a part of what is written.
    if isinstance(sys.stdout.buffer, io.RawIOBase):
        return open(sys.stdout.fileno(), "wb", closefd=False)
    return nullcontext(sys.stdout.buffer)


@contextmanager
def atomic_write(path: StrPath | None) -> Iterator[BinaryIO]:
    """Write to a temporary file that replaces `path` only if the block succeeds.

    `None` and `-` are standard output. Streams are written directly, and a symbolic link is
    followed.
    """
    if path is None or os.fspath(path) == "-":
        with _standard_output() as out:
            yield out
            out.flush()
        return
    if is_stream(path):
        with Path(path).open("ab") as device:
            yield device
        return
    target = Path(os.path.realpath(path))
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    # Always the same name, so that a second run meets the first, or clears up after its kill.
    mark = zlib.crc32(os.fsencode(target.name))
    partial = target.with_name(f".{target.name[:50]}.{mark:08x}.part")
    with naming(path, partial):
        stream = claim(partial)
        try:
            stream.truncate(0)
            # The target may be new, or on a file system without modes.
            with suppress(FileNotFoundError, PermissionError):
                shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            release(stream, lambda: partial.replace(target))
        except BaseException:
            with suppress(OSError):
                release(stream, partial.unlink)
            raise


@contextmanager
def naming(path: StrPath, stand_in: Path | None = None) -> Iterator[None]:
    """Makes a full disk, and any error of `stand_in`, an error of `path`."""
    try:
        yield
    except OSError as error:
        if error.filename == str(stand_in) or (error.errno in _NO_ROOM and not error.filename):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise


def claim(path: Path) -> BinaryIO:
    """Open or create a file to read and write, unless another run has claimed it."""
    flags = os.O_CREAT | getattr(os, "O_NOFOLLOW", 0)
    while True:
        file = open(path, "r+b", opener=lambda name, mode: os.open(name, mode | flags, 0o666))  # noqa: SIM115
        try:
            _lock(file.fileno())
        except BlockingIOError, PermissionError:
            file.close()
            raise OSError(errno.EBUSY, "another run is writing this", os.fspath(path)) from None
        except OSError:
            return file  # This file system has no locks.
        # Its last holder may have moved it away in the meantime.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                return file
        file.close()


def release(file: BinaryIO, last: Callable[[], object]) -> None:
    """Move or remove a claimed file by `last`, and close it. Windows needs the other order."""
    try:
        if sys.platform == "win32":
            file.close()
        last()
    finally:
        with suppress(OSError):  # What could not be flushed is not wanted.
            file.close()


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
