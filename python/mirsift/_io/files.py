"""Output files that are either complete or untouched."""

import errno
import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

type StrPath = str | os.PathLike[str]

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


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
        with Path(path).open("ab") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    partial = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.part")
    try:
        with partial.open("xb") as stream:
            # The target may be new, or on a file system without modes.
            with suppress(FileNotFoundError, PermissionError):
                shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    except OSError as error:
        if error.filename == str(partial) or (error.errno in _NO_ROOM and not error.filename):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        if partial.exists():
            partial.unlink()
