import gzip
from compression import zstd
from urllib.parse import unquote

import pytest

import mirsift
from genomes import CLUSTER, CLUSTER_FILE, LOOSE, as_rna, genome, tool, values
from mirsift.scanning.hit_files import read_hits

ODD_NAMES = [
    "gi|1|N_1.2|",
    "a;b=c,d&e",
    "100%25",
    "HLA:01:02",
    "é染",
    "x>y'\"<b>~",
    '"q',
    "1",
]
GENOME = genome() | dict.fromkeys(ODD_NAMES, CLUSTER)
FORMATS = ["gff3", "bed", "tsv", "fasta"]


@pytest.fixture(scope="module")
def hits():
    return list(mirsift.scan(GENOME, min_score=0))


@pytest.fixture
def scanned(cli, fasta, tmp_path):
    def scan(format, records=GENOME):
        path = tmp_path / f"hits.{format}"
        assert cli("scan", fasta(records), "--min-score", 0, "-o", path).code == 0
        return path

    return scan


def cells(path):
    return [line.split("\t") for line in path.read_text().splitlines() if line[0] != "#"]


def cut(seqid, first, last, strand):
    return as_rna(GENOME[seqid][int(first) - 1 : int(last)], strand)


def test_gff3(scanned, hits):
    rows = cells(scanned("gff3"))
    precursors, arms = [], []
    for seqid, _, kind, first, last, score, strand, _, text in rows:
        fields = {key: unquote(value) for key, value in (p.split("=") for p in text.split(";"))}
        assert fields["sequence"] == cut(unquote(seqid), first, last, strand)
        if kind == "miRNA_primary_transcript":
            precursors.append((fields["ID"], float(score), fields["structure"]))
        else:
            assert kind == "miRNA" and fields["Parent"] == fields["Derives_from"]
            arms.append(fields["Derives_from"])
    assert precursors == [(hit.id, hit.score, hit.structure) for hit in hits]
    assert sorted(arms) == sorted(2 * [hit.id for hit in hits])
    places = [(list(GENOME).index(unquote(row[0])), int(row[3])) for row in rows]
    assert places == sorted(places)


def test_tsv(cli, fasta, hits):
    rows = cli("scan", fasta(GENOME), "--min-score", 0, "--format", "tsv").rows
    leading = ["id", "seqid", "start", "end", "strand", "score", "sequence", "structure", "mfe"]
    assert list(rows[0])[:9] == leading
    assert [row["id"].lstrip("'") for row in rows] == [hit.id for hit in hits]
    for row in rows:
        for part in ("", "_5p", "_3p"):
            place = row["seqid"].lstrip("'"), row[f"start{part}"], row[f"end{part}"], row["strand"]
            assert row[f"sequence{part}"] == cut(*place)


def test_bed(scanned, hits):
    rows = cells(scanned("bed"))
    assert [(id, cut(name, int(a) + 1, b, strand)) for name, a, b, id, _, strand in rows] == [
        (hit.id, hit.sequence) for hit in hits
    ]
    assert all(0 <= int(row[4]) <= 1000 for row in rows)


def test_fasta(scanned, hits):
    lines = scanned("fasta").read_text().splitlines()
    ids = [line[1:].split()[0] for line in lines[::2]]
    assert ids == [hit.id for hit in hits]
    for id, sequence in zip(ids, lines[1::2], strict=True):
        seqid, span, strand = id.rsplit(":", 2)
        assert sequence == cut(seqid, *span.split("-"), strand)


@pytest.mark.parametrize("command", ["classify", "essential"])
def test_fasta_feeds_other_commands(cli, tmp_path, command):
    path = tmp_path / "hits.fa.gz"
    cli("scan", CLUSTER_FILE, "-o", path)
    rows = cli(command, path).rows
    assert [row["id"] for row in rows] == [hit.id for hit in mirsift.scan(CLUSTER_FILE)] != []
    assert all(bool(row["score"]) != ("outside vertebrates" in row["note"]) for row in rows)


@pytest.mark.parametrize("records", [GENOME, {"nothing": "A" * 500}], ids=["hits", "no hits"])
def test_genometools_accepts_the_gff3(scanned, records):
    path = scanned("gff3", records | {"#hash": CLUSTER} if len(records) > 1 else records)
    assert "valid GFF3" in tool("gt", "gff3validator", "-typecheck", "so", path)


def test_bedtools_reads_bed_and_gff3(scanned, hits, fasta):
    bed, gff3 = scanned("bed"), scanned("gff3")
    reference = fasta({name: dna for name, dna in GENOME.items() if dna})
    cuts = tool("bedtools", "getfasta", "-s", "-tab", "-fi", reference, "-bed", bed)
    assert [as_rna(line.split("\t")[1]) for line in cuts.splitlines()] == [h.sequence for h in hits]
    # merge refuses input that is not sorted.
    merged = [tool("bedtools", "merge", "-i", path) for path in (bed, gff3)]
    assert merged[0] == merged[1].replace("100%2525", "100%25") != ""


@pytest.mark.parametrize("format", ["gff3", "tsv"])
def test_hits_are_read_back(scanned, hits, format):
    scan = read_hits(scanned(format))
    assert (
        list(map(values, scan.loci)) == [values(hit.locus()) for hit in hits] and not scan.cut_short
    )


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("text", ["", ">a\nNNNN\n", ">a\n" + "A" * 500])
def test_no_hits_is_a_success(cli, tmp_path, format, text):
    (tmp_path / "in.fa").write_text(text)
    outcome = cli("scan", tmp_path / "in.fa", "--format", format)
    assert outcome.code == 0 and "0 candidates" in outcome.err
    assert len(outcome.out.splitlines()) == {"gff3": 4, "tsv": 1}.get(format, 0)


def test_header_and_summary_name_the_model(cli, fasta):
    outcome = cli("scan", fasta({"a": CLUSTER + CLUSTER.lower() * 3 + "N" * 900}))
    version = f"model animal version {mirsift.load_model('animal').version}"
    assert outcome.out.startswith("##gff-version 3\n") and version in outcome.out.splitlines()[1]
    assert version in outcome.err and "in 5.2 kb (75.0% soft-masked)" in outcome.err
    assert outcome.err.count("\n") == 1


def test_known_names_stay_text(cli, fasta):
    known = fasta({"miR;5=x%": "AAAGGAACGAUCGUUGUGAUAUG", "too": "AAAGGAACGAUCGUUGUGAUAU"})
    out = cli("scan", CLUSTER_FILE, "--known", known, "--max-false-per-mb", LOOSE).out
    assert ";Alias=miR%3B5%3Dx%25,too;" in out and ";known=miR%3B5%3Dx%25,too\n" in out


def test_names_that_are_not_utf8_are_kept(cli, tmp_path):
    (tmp_path / "in.fa.gz").write_bytes(gzip.compress(b">caf\xe9\n" + CLUSTER.encode()))
    for suffix, name in [("bed", b"caf\xe9\t"), ("gff3", b"\ncaf\xe9\t")]:
        assert cli("scan", tmp_path / "in.fa.gz", "-o", tmp_path / f"hits.{suffix}").code == 0
        assert name in (tmp_path / f"hits.{suffix}").read_bytes()


@pytest.mark.parametrize("source", ["gff3", "tsv"])
@pytest.mark.parametrize("target", ["fasta", "bed", "tsv"])
def test_converting_gives_what_a_scan_writes(cli, fasta, tmp_path, source, target):
    genome = fasta({"a;b=%41,é": CLUSTER, "two": CLUSTER})
    scan = ("scan", genome, "--known", fasta({"miR;5": "AAAGGAACGAUCGUUGUGAUAUG"}))
    cli(*scan, "-o", tmp_path / f"hits.{source}")
    assert cli("convert", tmp_path / f"hits.{source}", "-o", tmp_path / f"new.{target}").code == 0
    expected = cli(*scan, "--format", target).out
    assert "two" in expected
    assert (tmp_path / f"new.{target}").read_text(encoding="utf-8") == expected


def test_names_reach_other_tools_intact(cli, fasta, tmp_path):
    names = ["HG002#1#chr1", "node_len=1300", "a,b;c", "5%x"]
    reference, gff3 = fasta(dict.fromkeys(names, CLUSTER)), tmp_path / "hits.gff3"
    assert "warning" not in cli("scan", reference, "-o", gff3).err
    cuts = tool("bedtools", "getfasta", "-tab", "-fi", reference, "-bed", gff3).splitlines()
    assert len(cuts) == len(cells(gff3))
    assert {line.split("\t")[0] for line in tool("gffread", gff3).splitlines()} >= set(names)


@pytest.mark.parametrize("format", ["bed", "gff3"])
def test_names_that_bedtools_would_drop_get_a_warning(cli, fasta, format):
    names = ["#1", "track_2", "browser", "chromosome_1"]
    err = cli("scan", fasta(dict.fromkeys(names, CLUSTER)), "--format", format).err
    assert "cannot hold 3 of" in err and "'track_2'" in err and "chromosome_1" not in err


@pytest.mark.parametrize("format", ["tsv", "csv", "gff3"])
def test_names_are_no_formulas_and_come_back(cli, fasta, tmp_path, format):
    names = ["=2*3", "+7", "-8", "@A1", '"x"', "'=y", "#1", "seqid", "NA", "1e3", "a,b", "9%41"]
    path = tmp_path / f"hits.{format}"
    cli("scan", fasta(dict.fromkeys(names, CLUSTER)), "-o", path)
    assert list(dict.fromkeys(locus.seqid for locus in read_hits(path).loci)) == names
    if format == "tsv":
        assert not any(cell[0] in '=+-@"' for row in cells(path) for cell in row[:2])
        assert {row[4] for row in cells(path)[1:]} <= {"+", "-"}


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("hits.csv", b"id,seqid,start,"),
        ("HITS.BED", b"mir-309-cluster\t3"),
        ("hits.fna", b">mir-309-cluster:"),
        ("hits.html", b"<!doctype html"),
        ("hits.tsv.zst", b"id\tseqid\t"),
        ("hits.gff3.bgz", b"##gff-version"),
        ("hits.TSV.GZ", b"id\tseqid\t"),
        ("hits.v2", b"##gff-version"),
    ],
)
def test_the_name_of_the_output_is_heeded(cli, tmp_path, name, start):
    unpack = {"zst": zstd.decompress, "bgz": gzip.decompress, ".GZ": gzip.decompress}
    assert cli("scan", CLUSTER_FILE, "-o", tmp_path / name).code == 0
    mirsift.write_hits(mirsift.scan(CLUSTER_FILE), tmp_path / f"python-{name}")
    for path in tmp_path.iterdir():
        assert unpack.get(name[-3:], bytes)(path.read_bytes()).lower().startswith(start.lower())


@pytest.mark.parametrize("format", ["gff3", "bed"])
def test_tabix_indexes_compressed_output(cli, fasta, tmp_path, format):
    path = tmp_path / f"hits.{format}.gz"
    cli("scan", fasta(genome()), "--min-score", 0, "-o", path)
    tool("tabix", "-p", format[:3], path)
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    assert tool("tabix", path, "two").splitlines() == [x for x in lines if x[:4] == "two\t"] != []


def test_mirtop_counts_a_read_of_a_known_mature(cli, fasta, tmp_path):
    mature = "AAAGGAACGATCGTTGTGATATG"
    gff3, hairpins, sam = (tmp_path / name for name in ("hits.gff3", "hits.fa", "reads.sam"))
    known = fasta({"miR-5-5p": mature})
    for path in (gff3, hairpins):
        cli("scan", CLUSTER_FILE, "--known", known, "-o", path)
    (hit,) = (hit for hit in mirsift.scan(CLUSTER_FILE, known=known) if hit.known)
    sam.write_text(
        f"@SQ\tSN:{hit.id}\tLN:{len(hit.sequence)}\n"
        f"read_x7\t0\t{hit.id}\t{hit.arms[0].start + 1}\t255\t23M\t*\t0\t0\t{mature}\t*\n"
    )
    tool("mirtop", "gff", "--hairpin", hairpins, "--gtf", gff3, "-o", tmp_path / "out", sam)
    ((*_, kind, _, _, _, _, _, attributes),) = cells(tmp_path / "out" / "mirtop.gff")
    assert kind == "ref_miRNA" and f"{hit.id}_5p" in attributes
