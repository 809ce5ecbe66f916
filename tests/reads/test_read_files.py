import gzip
import shutil
import subprocess
from compression import zstd
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirsift._core.reads import inserts
from mirsift.annotation.reads import Reads
from mirsift.annotation.reads.specs import libraries
from reads import made
from reads.made import collapsed, fastq, seeded, summary

needs_samtools = pytest.mark.skipif(not shutil.which("samtools"), reason="needs samtools")
READS = [made.bases(seeded(number), 22) for number in range(40)]
FASTQ = "".join(f"@r{i}\n{read}\n+\n{'I' * 22}\n" for i, read in enumerate(READS))
FASTA = "".join(f">seq_{i}_x{i + 1}\n{read}\n" for i, read in enumerate(READS))


def bam(path, rows):
    """From each record's name, flag, sequence and further fields."""
    lines = ["@SQ\tSN:t\tLN:900"]
    for name, flag, read, *tags in rows:
        where = ["*", 0, 0, "*"] if flag & 4 else ["t", 1, 255, f"{len(read)}M"]
        lines.append("\t".join(map(str, [name, flag, *where, "*", 0, 0, read, "*", *tags])))
    text = "\n".join(lines).encode() + b"\n"
    subprocess.run(["samtools", "view", "-b", "-o", path], input=text, check=True)
    return path


@pytest.mark.parametrize("text", [FASTQ, FASTA], ids=["fastq", "fasta"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: gzip.compress(text[:500].encode()) + gzip.compress(text[500:].encode()),
        lambda text: zstd.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: f"{text} \t\n\n\n\n\n ".encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip().encode(),
        lambda text: f"\n{text}\n\n".encode(),
        lambda text: text.lower().replace("t", "u").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text, save):
    (clean := tmp_path / "clean").write_text(text)
    (saved := tmp_path / "saved").write_bytes(save(text))
    assert Reads.load(saved).search.describe() == Reads.load(clean).search.describe()
    assert summary(saved)["distinct"] == len(READS)


@pytest.mark.parametrize("name", ["", "read_{}", "2520031{}", "SRR1.{} x_2", "1-{}", "seq1_{}"])
def test_numbers_in_an_uncollapsed_file_are_no_counts(tmp_path, name):
    found = summary(fastq(tmp_path / "a.fq", READS, name))
    assert (found["reads"], found["collapsed"]) == (len(READS), False)


def test_reads_with_no_bases_are_too_short_wherever_they_stand(tmp_path):
    found = summary(fastq(tmp_path / "a.fq", [""] * 30_000 + READS + [""], ""))
    assert (found["reads"], found["too_short"]) == (30_001 + len(READS), 30_001)


def test_a_file_that_repeats_its_sequences_is_not_collapsed(tmp_path):
    assert summary(fastq(tmp_path / "a.fq", READS * 2, "seq{}_7"))["reads"] == 2 * len(READS)
    assert summary(fastq(tmp_path / "b.fq", READS * 9, "seq_{}_x9"))["reads"] == 9 * len(READS)


def test_joined_collapsed_files_keep_their_counts(tmp_path):
    parts = [collapsed(tmp_path / "part", READS * n).read_text() for n in (5, 7)]
    (path := tmp_path / "a.fa").write_text("".join(parts))
    assert summary(path)["reads"] == 12 * len(READS)


def test_a_library_past_the_limit_is_refused(tmp_path):
    (path := tmp_path / "a.fa").write_text(f">seq_1_x{10**30}\n{READS[0]}\n")
    with pytest.raises(ValueError, match="at most 4 billion reads"):
        Reads.load(path)


@needs_samtools
def test_a_bam_gives_each_read_once_as_it_was_sequenced(tmp_path):
    a, b, c = READS[:3]
    rows = [("a", 0, a), ("b", 16, made.reverse(b)), ("c", 4, c), ("d", 0, a)]
    again = [("a", 256, a), ("b", 2048, b[:19]), ("a", 16, made.reverse(a))]
    path = bam(tmp_path / "a.bam", rows + again)
    assert list(map(made.dna, inserts(path, None))) == [a, b, c, a]
    weighed = bam(tmp_path / "b.bam", [("a", 0, a, "XW:i:300"), ("b", 4, b, "XW:i:7")])
    assert summary(weighed)["reads"] == 307


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FASTQ[:-10].encode(), "record 40: its bases and qualities differ"),
        (FASTQ[:-30].encode(), "record 40: the file ends within"),
        (FASTQ.replace(READS[6] + "\n+\n", READS[6] + "\n").encode(), "record 7: its third line"),
        (FASTA.replace(READS[2], "ACGT#ACGT").encode(), "record 3: '#' is not a nucleotide"),
        (b">a\nT0120301\n", "record 1: colour-space"),
        (gzip.compress(FASTQ.encode())[:-20], r"truncated.*after record \d+"),
        (b"sample\treads\n", "not FASTQ, FASTA or BAM"),
    ],
    ids=range(7),
)
def test_a_damaged_file_is_named_with_its_record(tmp_path, content, message):
    (path := tmp_path / "bad.fq").write_bytes(content)
    with pytest.raises(ValueError, match=f"bad.fq.*{message}"):
        Reads.load([made.LIBRARY, path], threads=2)


def test_the_command_refuses_damaged_reads_before_it_reads_the_genome(tmp_path, cli):
    (reads := tmp_path / "cut.fq").write_text(FASTQ[:-30])
    (genome := tmp_path / "genome.fa").write_text(">chr\nACGT#\n")
    outcome = cli("annotate", genome, "--reads", reads, "-o", tmp_path / "out")
    assert outcome.code == 1
    assert "cut.fq, record 40" in outcome.err
    assert sorted(tmp_path.iterdir()) == [reads, genome]


@needs_samtools
@pytest.mark.parametrize("lost", [28, 60])
def test_a_cut_bam_is_refused(tmp_path, lost):
    path = bam(tmp_path / "cut.bam", [(f"r{i}", 4, read) for i, read in enumerate(READS)])
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(ValueError, match=r"cut\.bam"):
        Reads.load(path)


@pytest.fixture(
    scope="module", params=["fastq", "fasta", "raw", pytest.param("bam", marks=needs_samtools)]
)
def whole(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "reads"
    if request.param == "bam":
        rows = [(f"r{i}", 16 * (i % 2), read, "XW:i:3") for i, read in enumerate(READS[:6])]
        return path, gzip.decompress(bam(path, rows).read_bytes())
    raw = fastq(path, made.sequenced(READS[:12], "QIAseq miRNA", seeded())).read_text()
    return path, {"fastq": FASTQ[:400], "fasta": FASTA[:400], "raw": raw}[request.param].encode()


@settings(max_examples=150)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 40), st.binary(max_size=3)), max_size=4))
def test_any_damage_gives_an_error_or_numbers_that_add_up(whole, edits):
    path, content = whole
    for share, lost, new in edits:
        at = int(share * len(content))
        content = content[:at] + new + content[at + (len(new) if lost % 2 else lost) :]
    path.write_bytes(content)
    with suppress(ValueError):
        row = summary(path, umi_dedup=True)
        assert row["reads"] == sum(row[fate] for fate in made.FATES)


def test_names_come_from_files_and_folders_or_are_given(tmp_path):
    (folder := tmp_path / "run").mkdir()
    for name in "b.1.FASTQ.gz", "a.bam", "x=y.fa", "notes.txt", "._a.bam", "a.bam.bai":
        (folder / name).touch()
    assert list(libraries(folder)) == ["a", "b.1", "x=y"]
    assert list(libraries(str(folder / "x=y.fa"))) == ["x=y"]
    lanes = [tmp_path / "1.fq", tmp_path / "2.fq"]
    assert (
        libraries([f"leaf={lane}" for lane in lanes])
        == libraries({"leaf": lanes})
        == {"leaf": lanes}
    )


@pytest.mark.parametrize(
    ("specs", "message"),
    [
        (["x/a.fq", "y/a.fa.gz"], "would both be the library 'a'"),
        (["a.fq", "a=b.fq"], "would both be the library 'a'"),
        (["a.fq", "./a.fq"], "given twice"),
        (["n=a.fq", "n=a.fq"], "given twice"),
        (["sequence.fq"], "cannot head a column"),
        (["=a.fq"], "NAME=FILE"),
        ([f"{number}.fq" for number in range(10_001)], "at most 10,000"),
    ],
)
def test_clashing_names_and_too_many_are_refused(specs, message):
    with pytest.raises(ValueError, match=message):
        libraries(specs)


def test_lanes_are_joined_and_progress_reaches_the_end(tmp_path):
    lanes = [fastq(tmp_path / "1.fq", READS), collapsed(tmp_path / "2.fa", READS * 2)]
    told = []
    found = summary({"leaf": lanes}, on_progress=lambda *numbers: told.append(numbers))
    assert (found["reads"], found["distinct"]) == (3 * len(READS), len(READS))
    assert told[-1] == (sum(lane.stat().st_size for lane in lanes),) * 2
