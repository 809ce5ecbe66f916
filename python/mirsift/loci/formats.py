"""One way in and one way out for loci, in every format."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain, islice
from typing import BinaryIO

from mirsift._io.files import StrPath
from mirsift._io.table_writer import TableWriter
from mirsift._io.text import numbered_lines
from mirsift.loci import gff3, table
from mirsift.loci.locus import LociFile, Locus, Span, Strand

FORMATS = ("gff3", "bed", "tsv", "csv", "fasta")

#: The lines in which a table's header is looked for, as it may have a title.
_OPENING = 20
#: The starts of lines that bedtools takes for headers.
_BEDTOOLS_HEADER = re.compile(r"[#!]|track|browser|visibility|chrom$|.*\s", re.I | re.ASCII)
_BROWSER_LINE = re.compile(r"(track|browser) \D")
_BATCH_ROWS = 4096
_FASTA_NOTES = ("mfe", "known")


def write_loci(
    loci: Iterable[Locus],
    out: BinaryIO,
    format: str,
    *,
    columns: Sequence[str] = table.OWN,
    comments: Iterable[str] = (),
    header: bool = True,
    keep: gff3.Keep | None = None,
) -> None:
    """Write loci as they come. GFF3 is sorted if they come by sequence and start.

    Args:
        columns: a table's, in order; each is one of `table.OWN` or a further column.
        comments: lines for the top of a GFF3, without their `# `.
        header: whether to start with a table's header, or the version of GFF3.
        keep: chooses lines by their sequence and start, for one of several files to be joined.
    """
    # A pipe must not wait for loci that are still being sought.
    batch_rows = _BATCH_ROWS if isinstance(loci, Sequence) or out.seekable() else 1
    if format in ("gff3", "bed"):
        loci = _warning_of_names(loci, format)
    if format == "gff3":
        top = ["##gff-version 3\n"] * header + [f"# {comment}\n" for comment in comments]
        # mirtop needs this line, and takes the annotation's source from it.
        top += ["#microRNAs: mirsift\n"] * header
        return write_lines(chain(top, gff3.lines(loci, keep)), out)
    loci = (locus for locus in loci if keep is None or keep(locus.seqid, locus.span.start))
    if format in ("bed", "fasta"):
        return write_lines(map(_bed_line if format == "bed" else _fasta_record, loci), out)
    writer = TableWriter(out, columns if header else None, {"tsv": "\t", "csv": ","}[format])
    for rows in batched(table.rows(loci, columns), batch_rows, strict=False):
        writer.write_rows(rows)


def write_lines(lines: Iterable[str], out: BinaryIO) -> None:
    for line in lines:
        out.write(line.encode(errors="surrogateescape"))


def _warning_of_names(loci: Iterable[Locus], format: str) -> Iterator[Locus]:
    unfit, last = {}, None
    for locus in loci:
        if locus.seqid != last:
            last = locus.seqid
            if _BEDTOOLS_HEADER.match(last) or (format == "gff3" and gff3.IN_SEQID.search(last)):
                unfit[last] = repr(last)
        yield locus
    if unfit:
        warnings.warn(
            f"{format.upper()} cannot hold {len(unfit):,} of the sequences' names in a way that "
            f"tools such as bedtools read ({', '.join(islice(unfit.values(), 5))}); "
            "rename those sequences, or use the TSV",
            stacklevel=2,
        )


def _bed_line(locus: Locus) -> str:
    score = min(max(round(1000 * (locus.score or 0)), 0), 1000)
    cells = (locus.seqid, *locus.span, locus.name, score, locus.strand)
    return "\t".join(re.sub(r"[\t\r\n]", " ", str(cell)) for cell in cells) + "\n"


def _fasta_record(locus: Locus) -> str:
    if not locus.sequence:
        raise ValueError(f"'{locus.name}' has no sequence to write as FASTA")
    notes = {"score": locus.score} | {key: locus.columns.get(key) for key in _FASTA_NOTES}
    words = [f"{key}={value}" for key, value in notes.items() if value not in (None, "")]
    name = re.sub(r"\s", "_", locus.name, flags=re.ASCII)
    return f">{' '.join([name, *words])}\n{locus.sequence}\n"


def read_loci(path: StrPath) -> LociFile:
    """Read GFF3, BED6 or a table, told by its content, whole or as a spreadsheet saved it."""
    file, lines = LociFile(path), numbered_lines(path)
    opening = list(islice(lines, _OPENING))
    lines = chain(opening, lines)
    if any({"seqid", "strand"} <= set(re.findall(r"\w+", _heading(text))) for _, text in opening):
        table.read(file, lines)
        return file
    rows = _rows(lines, file.comments)
    if (first := next(rows, None)) is None:
        if not file.comments:
            raise ValueError(f"{path} is empty: expected GFF3, BED or a table of loci")
        return file
    cells, rows = first[1], chain([first], rows)
    if len(cells) > 2 and (cells[1].isdecimal() or "start" in cells[1].lower()):
        _read_bed(file, rows)
    elif len(cells) > 6 or file.comments:
        gff3.read(file, rows)
    else:
        raise ValueError(
            f"{path} begins with {opening[0][1][:40]!r}: expected GFF3, BED, or a table with "
            f"the columns {', '.join(table.REQUIRED)}"
        )
    return file


def _heading(line: str) -> str:
    """A line in lower case, unless it is a comment or a feature, whose words are no headings."""
    return "" if re.match(r"#|.*\t[-+]\t", line[:10_000]) else line[:10_000].lower()


def _rows(lines: Iterable[tuple[int, str]], comments: list[str]) -> Iterator[tuple[int, list[str]]]:
    """The cells of GFF3 or BED. These quote nothing, but a spreadsheet may have."""
    for number, line in lines:
        text = line.lstrip("\ufeff").strip(" \t")
        if text.startswith("##FASTA"):
            return
        cells = text.split("\t" if "\t" in text else None, 20)
        if text.startswith(("#", '"#')):
            comments.append(text.strip('"').lstrip("# "))
        elif text and not _BROWSER_LINE.match(text):
            if '"' in text or " " in text:
                # A name may have quotes of its own, but then no other cell has.
                first = 0 if '\t"' in text else 1
                cells = [cell.strip(" ") for cell in cells]
                cells[first:] = map(_unquoted, cells[first:])
            yield number, cells


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell


def _read_bed(file: LociFile, rows: Iterable[tuple[int, list[str]]]) -> None:
    for line, cells in rows:
        with file.locating(line):
            if len(cells) < 6:
                raise ValueError("a locus needs a strand, which BED has in its sixth column")
            seqid, start, end, name, _, strand = cells[:6]
            if "start" not in start.lower():
                span = Span.parse(start, end, origin=0)
                file.add(line, Locus("", seqid, span, Strand.parse(strand), name * (name != ".")))
