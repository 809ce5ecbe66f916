"""Regions and exclusions as users give them."""

import pytest
from Bio import bgzf
from hypothesis import given
from hypothesis import strategies as st

import mirsift
from genomes import CLUSTER, noise
from mirsift.scanning.search import HairpinSearch
from mirsift.scanning.targets import Targets

GENOME = {"Chr1": CLUSTER, "2": CLUSTER}


@pytest.fixture
def bed(tmp_path):
    def write(text):
        (path := tmp_path / f"{len(list(tmp_path.iterdir()))}.bed").write_text(text)
        return path

    return write


@pytest.mark.parametrize(
    ("region", "meaning"),
    [
        ("2:-700", "2:1-700"),
        ("2:500", "2:500-1300"),
        ("2:500-", "2:500-1300"),
        ("2:0.5k-1.1K", "2:500-1100"),
        ("2:5e2-1M", "2:500-1300"),
    ],
)
def test_regions_have_the_syntax_of_samtools(region, meaning):
    found, expected = (list(mirsift.scan(GENOME, regions=text)) for text in (region, meaning))
    assert found == expected != []


def test_every_excluded_file_counts(cli, fasta, bed):
    files = bed("Chr1\t0\t1300\n2\t0\t50\n"), bed("2\t20\t700\n")
    outcome = cli("scan", fasta(GENOME), "-f", "tsv", *(f"--exclude={file}" for file in files))
    expected = [hit.id for hit in mirsift.scan(GENOME, regions="2:701-")]
    assert [row["id"] for row in outcome.rows] == expected != []
    assert [hit.id for hit in mirsift.scan(GENOME, exclude=files)] == expected
    assert "; 2,000 bases excluded;" in outcome.err


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--exclude", "2\t0\t9\nchr1\t0\t9\n", "has 'chr1' where the input has 'Chr1'"),
        ("--exclude", "Chr1\t0\t9\nchr2\t0\t9\n", "has 'chr2' where the input has '2'"),
        ("--exclude", "NC_1\t0\t9\n", "names none of the sequences"),
        ("--exclude", "2 \t1\t900\t972\tAla\tTGC\t0\t0\t71.5\n", "line 1: this is not BED"),
        ("--region", "chr1:1-900", "no such sequence; did you mean 'Chr1'"),
    ],
)
def test_mistakes_are_found_before_any_folding(
    cli, fasta, bed, monkeypatch, option, value, message
):
    monkeypatch.setattr(HairpinSearch, "scan", None)
    wanted = ["--region", "Chr1", "--chunk-size", 100]
    outcome = cli("scan", fasta(GENOME), *wanted, option, bed(value) if "\t" in value else value)
    assert (outcome.code, outcome.out) == (1, "") and message in outcome.err


def test_a_file_that_fits_in_part_gets_one_warning(cli, fasta, bed):
    file = bed("2\t0\t9\n2\t1200\t1301\n2\t5000\t5100\nUn_7\t0\t9\n")
    warning, _ = cli("scan", fasta(GENOME), "--exclude", file).err.splitlines()
    assert "1 of its 2 names match no sequence ('Un_7'); 2 of its intervals run past" in warning


def test_cut_bgzf_is_refused_as_any_input(cli, fasta, tmp_path):
    path = tmp_path / "cut.gz"
    for text, args in [
        ("2\t0\t9\n", ["scan", fasta(GENOME), "--exclude"]),
        (f">m\n{noise(22)}\n", ["scan", fasta(GENOME), "--known"]),
        (f">a\n{CLUSTER}\n", ["scan"]),
        ("##gff-version 3\n", ["convert"]),
    ]:
        with bgzf.BgzfWriter(path) as writer:
            writer.write(text)
        assert cli(*args, path).code == 0
        path.write_bytes(path.read_bytes()[:-28])
        assert "BGZF without its end block" in cli(*args, path).err


def test_an_empty_genome_or_exclusion_gets_a_warning(cli, fasta, bed):
    outcome = cli("scan", fasta({}), "--exclude", bed(""))
    assert outcome.code == 0 and "warning: the input holds no sequence" in outcome.err
    assert "holds no features" in outcome.err


@given(st.text("2:-{},.0159kMe+ ", max_size=12))
def test_fuzzed_regions_are_read_or_refused(text):
    targets = Targets(f"2:{text}")
    targets.cutter(10, 100)
    try:
        targets.check({"2": 1300})
    except ValueError as error:
        assert str(error).startswith("region '2:")
    else:
        assert text and not set(text) & set("{}: ")
