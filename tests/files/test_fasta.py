"""The FASTA reader, and the same normalisation in the Python API."""

import gzip
import io
import pickle
import random
import re
import shutil
import subprocess
import tarfile
from compression import zstd

import numpy as np
import pandas as pd
import pytest
from Bio import SeqIO, bgzf
from Bio.Seq import MutableSeq, Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given, settings
from hypothesis import strategies as st

from mirsift import read_fasta
from mirsift._inputs import as_batch, thread_count
from mirsift._io.fasta import read_batches

LONG = "UGAGGUAGUAGGUUGUAUAGUUUUAGGGUCACACCCACCACUGGGAGAUAACUAUACAAUCUACUGUCUUUCCUA"
CLEAN = f">let-7\n{LONG}\n>b|1:2\nACGUN\n".encode()
EXPECTED = (["let-7", "b|1:2"], [LONG, "ACGUN"])
AS_RNA = str.maketrans("TRYSWKMBDHV", "UNNNNNNNNNN")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("fasta") / "in.fa"

    def read(content):
        path.write_bytes(content)
        return read_fasta(path)

    return read


def as_bgzf(content):
    out = io.BytesIO()
    out.close = lambda: None
    with bgzf.BgzfWriter(fileobj=out) as writer:
        writer.write(content)
    return out.getvalue()


def piped(program, content, *options):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return subprocess.run(
        [program, "-c", *options], input=content, capture_output=True, check=True
    ).stdout


VARIANTS = {
    "DNA": lambda: CLEAN.replace(b"U", b"T"),
    "lower case": lambda: CLEAN.lower(),
    "IUPAC": lambda: CLEAN.replace(b"N", b"y"),
    "CRLF": lambda: CLEAN.replace(b"\n", b"\r\n"),
    "CR": lambda: CLEAN.replace(b"\n", b"\r"),
    "BOM": lambda: b"\xef\xbb\xbf" + CLEAN,
    "a BOM on each record": lambda: CLEAN.replace(b">", b"\xef\xbb\xbf>"),
    "UTF-16": lambda: CLEAN.decode().encode("utf-16"),
    "blank lines": lambda: b"\n \n" + CLEAN.replace(b"\n", b"\n\n"),
    "trailing spaces": lambda: CLEAN.replace(b"\n", b" \t\n"),
    "indented": lambda: b"  " + CLEAN.replace(b"\n", b"\n  "),
    "no-break spaces": lambda: CLEAN.replace(b"GU", "G\N{NO-BREAK SPACE}U".encode()),
    "no final newline": lambda: CLEAN.rstrip(),
    "wrapped": lambda: CLEAN.replace(b"G", b"G\n"),
    "descriptions": lambda: CLEAN.replace(b"-7", "-7 Ångström >x\t微".encode()),
    "Latin-1 description": lambda: CLEAN.replace(b"-7", b"-7 \xc5"),
    "space before the id": lambda: CLEAN.replace(b">", b"> "),
    "comments": lambda: b"; old style\n" + CLEAN.replace(b"-7\n", b"-7\n;more\n"),
    "gzip": lambda: gzip.compress(CLEAN),
    "gzip members": lambda: gzip.compress(CLEAN[:20]) + gzip.compress(CLEAN[20:]),
    "gzip with a BOM": lambda: gzip.compress(b"\xef\xbb\xbf" + CLEAN),
    "BGZF": lambda: as_bgzf(CLEAN.rstrip()),
    "gzip padded with zeros": lambda: gzip.compress(CLEAN) + bytes(200_000),
    "BGZF padded with zeros": lambda: as_bgzf(CLEAN) + bytes(512),
    "zstd after a skippable frame": lambda: b"P*M\x18\4\0\0\0size" + zstd.compress(CLEAN),
    "zstd with a long window": lambda: piped("zstd", CLEAN, "--long=31"),
    "zstd frames": lambda: piped("zstd", CLEAN[:20]) + piped("zstd", CLEAN[20:]),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_users_save_it_reads_as_a_clean_one(read, name):
    assert read(VARIANTS[name]()) == EXPECTED


def test_ids_are_kept(read):
    ids = [b"a", b"a", "miR-ß微".encode(), b"\xe9", b'"q', b"a>b;c", b""]
    found = read(b"".join(b">" + name + b"\nA\n" for name in ids)).ids
    assert [name.encode(errors="surrogateescape") for name in found] == ids


@pytest.mark.parametrize(
    ("content", "expected"),
    [(b"", ([], [])), (b"\n", ([], [])), (b">a", (["a"], [""])), (b">a\nU", (["a"], ["U"]))],
)
def test_tiny_files(read, content, expected):
    assert read(content) == expected


FAULTS = {
    "line 1: this looks like FASTQ": lambda: b"@r\nACGU\n+\nIIII\n",
    "line 4: 'L' is not a nucleotide: this looks like protein": lambda: b">a\nAC\n>p\nMKVLA\n",
    "line 3: '-' is not a nucleotide: this looks like an alignment": lambda: b">a\r\nAC\r\nA-C",
    "line 3: '(' is not a nucleotide: this looks like a dot-bracket": lambda: b">a\rGC\r()",
    "line 2: '1' is not a nucleotide: remove the position": lambda: b">a\n 1 acgt\n",
    "line 2: 'é' is not a nucleotide": lambda: ">a\nACé\n".encode(),
    "line 2: this is not FASTA": lambda: b"\n  ACGU\n>a\nACGU\n",
    "line 1: this is not FASTA; if it is a scan's GFF3": lambda: b"##gff-version 3\n",
    "this is a zip archive": lambda: b"PK\x03\x04\x14\x00",
    "this is a tar archive": lambda: gzip.compress(tarfile.TarInfo(">a.fa").tobuf() + CLEAN),
    "this is a 2bit file": lambda: bytes.fromhex("4327411a00000000"),
    "this is GenBank format": lambda: b"\nLOCUS       NC_1    9 bp    DNA\n",
    "this is a web page": lambda: b"<!DOCTYPE html>\n<p>&gt;a<br>ACGU",
    "compressed twice": lambda: gzip.compress(gzip.compress(CLEAN)),
    "line 2: '>' in the middle of a line": lambda: b">a\nACGU>b\nACGU\n",
    "line 1: the id is longer than 10000 bytes": lambda: b">" + b"x" * 10_001,
    "line 1: the id holds a NUL": lambda: CLEAN.decode().encode("utf-16-le"),
    "the compressed file is truncated": lambda: gzip.compress(CLEAN)[:-9],
    "the compressed file is truncated;": lambda: piped("zstd", CLEAN)[:-9],
    "the compressed file is damaged": lambda: gzip.compress(CLEAN)[:-8] + bytes(8),
    "line 41: the compressed file is truncated": lambda: as_bgzf(CLEAN * 10)[:-28],
    "BGZF without its end block": lambda: as_bgzf(CLEAN)[:-28],
    "bzip2 and xz are not supported": lambda: b"BZh91AY&SY",
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_wrong_file_gets_its_own_message(read, message):
    with pytest.raises(ValueError, match=r"in\.fa.*" + re.escape(message)):
        read(FAULTS[message]())


def test_a_missing_file_is_found_before_any_work(fasta, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        next(read_batches([fasta(["A"]), tmp_path / "absent"]))


def test_buffer_boundaries_change_nothing(read):
    rng = random.Random(0)
    records = ["".join(rng.choices("ACGTacgtNr", k=rng.randrange(9000))) for _ in range(200)]
    text = ""
    for index, bases in enumerate(records):
        width = rng.choice([1, 31, 32, 33, 60, 10_000])
        lines = [bases[start : start + width] for start in range(0, len(bases), width)]
        text += "\r\n".join([f">{index:0900} {'d' * 900}", *lines, ""])
    parsed = list(SeqIO.parse(io.StringIO(text), "fasta"))
    expected = [r.id for r in parsed], [str(r.seq).upper().translate(AS_RNA) for r in parsed]
    assert read(text.encode()) == expected
    with pytest.raises(ValueError, match=f"line {text.count(chr(10)) + 1}: "):
        read(text.encode() + b"!")


def test_long_records_are_noted_and_not_kept(fasta):
    path = fasta(["A" * 100, "C" * 101, "G" * 300_000, "U"])
    first, second = read_batches(path, max_length=100, max_records=3)
    assert first.sequences.strings() == ["A" * 100, "", ""]
    assert first.too_long == {
        1: "too long: 101 nt (at most 100)",
        2: "too long: 300000 nt (at most 100)",
    }
    assert (second.ids, second.sequences.strings()) == ([b"s3"], ["U"])


def slow_reader(content):
    """The format's rules, for ASCII text. `None` for a file to refuse."""
    ids, sequences = [], []
    for line in re.split("[\r\n]", content.decode()):
        line = line.strip()
        if line.startswith(">"):
            ids.append([*line[1:].split(), ""][0])
            sequences.append("")
        elif line and not line.startswith(";"):
            bases = "".join(line.split()).upper().translate(AS_RNA)
            if not ids or set(bases) - set("ACGUN"):
                return None
            sequences[-1] += bases
    return ids, sequences


PIECES = [b">", b"\n>", b"\n", b"\r", b" ", b"\t", b";", b"acgt" * 9, b"N", b"r", b"U" * 31, b"-"]


@settings(max_examples=500)
@given(st.booleans(), st.lists(st.sampled_from(PIECES), max_size=16))
def test_fuzzed_text_follows_the_rules(read, header, pieces):
    content = b">a\n" * header + b"".join(pieces)
    if (expected := slow_reader(content)) is None:
        with pytest.raises(ValueError, match="line"):
            read(content)
    else:
        assert read(content) == expected


@pytest.mark.parametrize("name", ["UTF-16", "no-break spaces", "gzip", "BGZF", "zstd frames"])
def test_fuzzed_bytes_are_read_or_refused(read, name):
    rng, original, refused = random.Random(1), VARIANTS[name](), 0
    for _ in range(400):
        content, start = bytearray(original), rng.randrange(len(original))
        content[start : start + rng.choice([0, 1, 1, 1, 999])] = rng.randbytes(rng.randrange(3))
        try:
            assert set("".join(read(content).sequences)) <= set("ACGUN")
        except ValueError as error:
            assert "in.fa" in str(error)
            refused += 1
    assert 0 < refused < 400


GIVEN = ["acgt", "AC GU\nR"]


@pytest.mark.parametrize(
    "sequences",
    [
        tuple(GIVEN),
        (text for text in GIVEN),
        [text.encode() for text in GIVEN],
        np.array(GIVEN),
        np.array(GIVEN, dtype="S"),
        np.array(GIVEN, dtype=object)[:, None],
        pd.Series(GIVEN, index=[7, 3], dtype="string"),
        pd.DataFrame({"CAT": GIVEN}),
        [Seq(GIVEN[0]), MutableSeq(GIVEN[1])],
        [SeqRecord(Seq(text)) for text in GIVEN],
        pickle.loads(pickle.dumps(as_batch(GIVEN))),
    ],
)
def test_python_sequences_are_normalised_as_files_are(sequences):
    assert as_batch(sequences).strings() == ["ACGU", "ACGUN"]


@pytest.mark.parametrize(
    ("sequences", "error", "message"),
    [
        ("ACGU", TypeError, "wrap"),
        (b"ACGU", TypeError, "wrap"),
        (Seq("ACGU"), TypeError, "wrap"),
        (SeqRecord(Seq("ACGU")), TypeError, "wrap"),
        ({"a": "ACGU"}, TypeError, "values"),
        (pd.Series(["A", None]), TypeError, "sequence 1: expected str or bytes"),
        (pd.DataFrame({"a": ["A"], "c": ["C"]}), ValueError, "one column"),
        (["A", "A-C"], ValueError, "sequence 1: '-' is not a nucleotide"),
        (["A\ud800"], ValueError, "sequence 0"),
    ],
)
def test_other_python_values_are_refused(sequences, error, message):
    with pytest.raises(error, match=message):
        as_batch(sequences)


def test_n_jobs_means_what_it_does_in_joblib():
    cores = thread_count(-1)
    assert [thread_count(n) for n in (None, 3, np.int64(2), -2, -999)] == [
        1,
        3,
        2,
        max(cores - 1, 1),
        1,
    ]
    for bad in (0, 1.5, "2"):
        with pytest.raises(ValueError, match="n_jobs"):
            thread_count(bad)
