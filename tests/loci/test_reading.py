"""Loci from other people's files, and from ours after people have edited them."""

import io
import re
import warnings

import pandas as pd
import pytest

import mirsift
from genomes import CLUSTER_FILE, mutations, tool, values
from mirsift.loci import Locus, Span, Strand, read_loci, write_loci
from mirsift.loci.table import OWN

MIRBASE = """\
##gff-version 3
# microRNAs:               miRBase v22
c\t.\tmiRNA_primary_transcript\t101\t180\t.\t-\t.\tID=MI01;Alias=MI01;Name=xyz-mir-1
c\t.\tmiRNA\t151\t172\t.\t-\t.\tID=MIMAT01;Alias=MIMAT01;Name=xyz-miR-1;Derives_from=MI01
c\t.\tmiRNA_primary_transcript\t901\t980\t.\t+\t.\tID=MI01_2;Alias=MI01;Name=xyz-mir-1
c\t.\tmiRNA\t951\t972\t.\t+\t.\tID=MIMAT02_1;Name=xyz-miR-1-3p;Derives_from=MI01
"""
MIRGENEDB = """\
# MirGeneDB
c\t.\tmiRNA\t101\t122\t.\t+\t.\tID=Xyz-Mir-2-v2_5p*
c\t.\tpre_miRNA\t100\t160\t.\t+\t.\tID=Xyz-Mir-2-v1_pre;Alias=MI02
c\t.\tpre_miRNA\t101\t160\t.\t+\t.\tID=Xyz-Mir-2-v2_pre
c\t.\tmiRNA\t139\t160\t.\t+\t.\tID=Xyz-Mir-2-v1_3p;Alias=MIMAT03
"""
GENE = Locus(
    "c:11-22:-",
    "c",
    Span(10, 22),
    Strand.REVERSE,
    "Xyz-Mir-1",
    12.5,
    "GGGGAAAACCCU",
    Span(18, 22),
    columns={"evidence": "family,reads", "family": "Mir-1", "mfe": -3.5, "note": "a;b=c"},
)


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "loci").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_loci(tmp_path / "loci").loci

    return read


def written(loci, format):
    write_loci(loci, out := io.BytesIO(), format, columns=[*OWN, *GENE.columns])
    return out.getvalue()


def outline(locus):
    return locus.name, locus.arm_5p, locus.arm_3p, [arm.name for arm in locus.arms()]


def test_mirbase_arms_go_to_their_own_copy(read):
    assert list(map(outline, read(MIRBASE))) == [
        ("xyz-mir-1", (150, 172), None, ["xyz-miR-1"]),
        ("xyz-mir-1", None, (950, 972), ["xyz-miR-1-3p"]),
    ]


def test_mirgenedb_arms_go_by_name_and_place(read):
    assert list(map(outline, read(MIRGENEDB))) == [
        ("Xyz-Mir-2-v1_pre", None, (138, 160), ["Xyz-Mir-2-v1_3p"]),
        ("Xyz-Mir-2-v2_pre", (100, 122), None, ["Xyz-Mir-2-v2_5p*"]),
    ]


def test_real_annotations_are_read(data):
    for path in [*data.glob("genomes/*.gff3"), *data.glob("genomes/*.bed")]:
        text, loci = path.read_text(), read_loci(path).loci
        assert len(loci) == (text.count("primary_transcript") or text.count("\n"))
        assert sum(len(locus.arms()) for locus in loci) >= 0.9 * text.count("\tmiRNA\t")


@pytest.mark.parametrize("format", ["gff3", "tsv", "csv"])
def test_a_gene_survives_a_round_trip(read, format):
    assert list(map(values, read(written([GENE], format)))) == [GENE]
    assert read(written([], format)) == []


def test_bed_and_fasta_go_by_the_name(read):
    (locus,) = read(
        b"track name=x\nchrom\tstart\tend\tname\tscore\tstrand\n" + written([GENE], "bed")
    )
    assert locus == Locus("", "c", GENE.span, GENE.strand, GENE.name)
    assert written(GENE.arms(), "fasta") == b">Xyz-Mir-1_5p\nGGGG\n"


def test_gff3_that_r_has_quoted(read):
    quoted = re.sub(r"(?m)(^|\t)([^#\d\t\n][^\t\n]*)", r'\1"\2"', MIRBASE)
    assert read(quoted) == read(MIRBASE)


def test_a_table_typed_in_a_spreadsheet(read):
    text = "My loci\n\nName;Seqid;Strand;Start;End;Start 5p;End 5p\nm;c;\u2212;1 001;1 080;;\n;;;\n"
    assert read(text.encode("utf-16")) == [Locus("", "c", Span(1000, 1080), Strand.REVERSE, "m")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("c\t5\t80\n", "line 1: a locus needs a strand"),
        ("c\t5\t80\tm\t0\t.\n", "line 1: the strand is '.'"),
        ("seqid,start,end,strand\nc,80,5,+\n", "line 2: 80 to 5 is not an interval"),
        ("seqid,start,end,strand\nc,,5,+\n", "line 2: the start or the end is empty"),
        ("c\t.\tgene\t1\t9\t.\t+\t.\tID=g\n", "has no miRNA_primary_transcript.*only gene"),
    ],
)
def test_unusable_loci_are_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_fuzzed_files_are_read_or_refused(read):
    samples = [MIRBASE.encode(), MIRGENEDB.encode()]
    samples += [written([GENE] * 2, format) for format in ("gff3", "tsv", "csv", "bed")]
    refused = 0
    for content in (each for sample in samples for each in mutations(sample, 80)):
        try:
            loci = read(content)
        except ValueError as error:
            assert "loci" in str(error)
            refused += 1
        else:
            with warnings.catch_warnings(action="ignore"):
                assert len(read(written(loci, "gff3"))) == len(loci)
    assert 0 < refused < 480


def test_added_columns_are_kept(cli, tmp_path):
    table, gff3 = tmp_path / "hits.tsv", tmp_path / "hits.gff3"
    added = {"Verdict": "keep; x=1", "log2fc": -1.25, "sample": "007"}
    hits = pd.DataFrame(mirsift.scan(CLUSTER_FILE)).assign(**added).sort_values("score")
    mirsift.write_hits(hits, table)
    assert cli("convert", table, "-f", "tsv").out == table.read_text()
    assert cli("convert", table, "-o", gff3).code == 0
    rows = cli("convert", gff3, "-f", "tsv").rows
    assert [row["id"] for row in rows] == list(hits.sort_index().id)
    assert list(rows[0].items())[-3:] == [(k.lower(), str(v)) for k, v in added.items()]
    assert "valid GFF3" in tool("gt", "gff3validator", gff3)


def test_arms_that_were_filtered_out_stay_empty(cli, tmp_path):
    lines = cli("scan", CLUSTER_FILE).out.splitlines(keepends=True)
    (path := tmp_path / "hits.gff3").write_text("".join(x for x in lines if "\tmiRNA\t" not in x))
    rows = cli("convert", path, "-f", "tsv").rows
    assert {value for row in rows for key, value in row.items() if key[-1] == "p"} == {""}
    assert "\tmiRNA\t" not in cli("convert", path, "-f", "gff3").out


def test_a_table_joined_twice_gives_each_hit_once(cli, tmp_path):
    (path := tmp_path / "hits.tsv").write_text(
        2 * (text := cli("scan", CLUSTER_FILE, "-f", "tsv").out)
    )
    outcome = cli("convert", path, "-f", "tsv")
    assert outcome.out == text and "which are taken once" in outcome.err


def test_a_table_with_python_positions_is_explained(cli, tmp_path):
    pd.DataFrame(mirsift.scan(CLUSTER_FILE)).to_csv(path := tmp_path / "hits.csv")
    outcome = cli("report", path)
    assert outcome.code == 1 and "count from 0" in outcome.err and "write_hits" in outcome.err
    mirsift.write_hits(pd.read_csv(path, index_col=0), tmp_path / "hits.tsv")
    assert (tmp_path / "hits.tsv").read_text() == cli("scan", CLUSTER_FILE, "-f", "tsv").out
