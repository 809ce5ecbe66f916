"""From the values of `--reads` to named libraries and their files."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from mirsift._io.files import StrPath

type Specs = StrPath | Iterable[StrPath] | Mapping[str, StrPath | Iterable[StrPath]]

MAX_LIBRARIES = 10_000
# The tables that have a column for each library have these too.
RESERVED_NAMES = frozenset(
    ["name", "sequence", "loci", "known", "shift_5p", "shift_3p", "tail", "mismatch"]
)
_FORMAT = r"\.(fastq|fq|fasta|fa|fna|fas|bam)"
_COMPRESSION = r"(\.(gz|gzip|bgz|zst|bz2|xz))?$"


def libraries(specs: Specs) -> dict[str, list[Path]]:
    """Each library's files. Those given one name are joined; other clashes are refused."""
    found: dict[str, list[Path]] = {}
    joinable: set[str] = set()
    seen: set[Path] = set()
    for given, path in _files(specs):
        name = given or re.sub(f"({_FORMAT})?{_COMPRESSION}", "", path.name, flags=re.I)
        if (real := Path(os.path.realpath(path))) in seen and not given:
            raise ValueError(f"{path} is given twice as reads")
        if name in found and not (given and name in joinable):
            raise ValueError(
                f"{found[name][0]} and {path} would both be the library {name!r}; "
                "write each as NAME=FILE, with one name to join them or two to keep them apart"
            )
        if any(real == Path(os.path.realpath(other)) for other in found.get(name, [])):
            raise ValueError(f"{path} is given twice for the library {name!r}")
        if name in RESERVED_NAMES or not name.strip() or not name.isprintable():
            raise ValueError(f"{name!r} cannot head a column of counts; write NAME={path}")
        found.setdefault(name, []).append(path)
        seen.add(real)
        joinable.update([name] if given else [])
        if len(found) > MAX_LIBRARIES:
            raise ValueError(f"too many libraries of reads (at most {MAX_LIBRARIES:,})")
    if not found:
        raise ValueError("no file of reads was given")
    return found


def _files(specs: Specs) -> Iterator[tuple[str | None, Path]]:
    """Each file, with the name that the user gave it."""
    named: Iterable[tuple[str | None, StrPath]]
    if isinstance(specs, Mapping):
        named = ((str(name), path) for name, paths in specs.items() for path in _each(paths))
    else:
        named = map(_split, _each(specs))
    for name, path in named:
        for file in _listed(Path(path).expanduser() if name else Path(path)):
            yield name, file


def _each(paths: StrPath | Iterable[StrPath]) -> Iterable[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


def _split(spec: StrPath) -> tuple[str | None, StrPath]:
    if not isinstance(spec, str) or "=" not in spec or os.path.lexists(spec):
        return None, spec
    name, path = spec.split("=", 1)
    if not name or not path:
        raise ValueError(f"{spec!r} is neither a file of reads nor NAME=FILE")
    return name, path


def _listed(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for file in path.iterdir()
        if re.search(_FORMAT + _COMPRESSION, file.name, flags=re.I)
        and not file.name.startswith(".")
        and not file.is_dir()
    )
    if not files:
        raise ValueError(f"the folder {path} holds no FASTQ, FASTA or BAM file")
    return files
