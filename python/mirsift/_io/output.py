"""What an output's name says about its format and its compression."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

from mirsift._core.sequence import bgzf_blocks
from mirsift._io.files import StrPath, atomic_write

_COMPRESSED = (".gz", ".bgz", ".bgzf", ".zst", ".zstd")
_FORMATS = {
    "gff3": "gff3 gff",
    "bed": "bed bed6",
    "tsv": "tsv tab",
    "csv": "csv",
    "fasta": "fa fasta fna fas fsa ffn frn",
    "html": "html htm",
    # Formats that a user might hope for.
    "": "xlsx xls ods gtf gff2 json jsonl xml parquet feather h5 npy npz pkl rds sqlite vcf "
    "sam bam bb bigbed bw gb gbk genbank embl sto fq fastq 2bit pdf png svg docx "
    "bz2 xz lzma lz4 zip 7z tar tgz",
}
_BY_SUFFIX = {f".{end}": format for format, ends in _FORMATS.items() for end in ends.split()}
#: Sixteen whole BGZF blocks.
_BUFFER_BYTES = 16 * 0xFF00


def format_of(path: StrPath | None, offered: Sequence[str]) -> str:
    """The format that a name asks for, which must be `offered`. Other names get the first."""
    name = Path(str(path or "").lower())
    suffix = (Path(name.stem) if name.suffix in _COMPRESSED else name).suffix
    format = _BY_SUFFIX.get(suffix, offered[0])
    if format not in offered:
        raise ValueError(
            f"{path}: {suffix} cannot be written here; the formats are {', '.join(offered)}, "
            "and .gz or .zst may follow"
        )
    return format


def promises_a_format(path: StrPath) -> bool:
    """Whether a name ends as that of a known format, or of a compressed file."""
    suffix = Path(path).suffix.lower()
    return suffix in _BY_SUFFIX or suffix in _COMPRESSED


@contextmanager
def open_output(path: StrPath | None) -> Iterator[BinaryIO]:
    """`atomic_write`, compressed as the name says. Gzip is BGZF, which tabix can index."""
    suffix = Path(path or "").suffix.lower()
    with atomic_write(path) as stream:
        if suffix not in _COMPRESSED:
            yield stream
            return
        compressor = _Compressor(stream, zstd=suffix.startswith(".zst"))
        yield cast(BinaryIO, compressor)
        # Not reached after an error, so that a stream which was cut short has no end.
        compressor.finish()


class _Compressor(io.RawIOBase):
    def __init__(self, stream: BinaryIO, *, zstd: bool) -> None:
        self._stream, self._held, self._zstd = stream, bytearray(), None
        if zstd:
            from compression.zstd import CompressionParameter, ZstdCompressor

            self._zstd = ZstdCompressor(options={CompressionParameter.checksum_flag: 1})

    def write(self, data: Any) -> int:
        self._held += data
        if len(self._held) >= _BUFFER_BYTES:
            self._pass_on(len(self._held) - len(self._held) % _BUFFER_BYTES)
        return len(data)

    def finish(self) -> None:
        if self._held:
            self._pass_on(len(self._held))
        self._stream.write(self._zstd.flush() if self._zstd else bgzf_blocks(b""))

    def _pass_on(self, count: int) -> None:
        data, self._held = bytes(self._held[:count]), self._held[count:]
        self._stream.write(self._zstd.compress(data) if self._zstd else bgzf_blocks(data))

    def seekable(self) -> bool:
        return self._stream.seekable()

    def fileno(self) -> int:
        return self._stream.fileno()
