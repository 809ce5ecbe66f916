import csv
import random

import pandas
import pytest

import mirsift
from genomes import CLUSTER, CLUSTER_FILE, LOOSE, genome
from mirsift.report import render
from mirsift.scanning.hit_files import read_hits

MARKUP = "</script><img/src=x>$hits<!--"


def column(page, number):
    return page.locator(f"tbody td:nth-child({number})").all_text_contents()


def test_the_page_draws_sorts_and_filters(cli, fasta, tmp_path, visit):
    path, known = fasta(genome() | {MARKUP: CLUSTER}), fasta({MARKUP: "AAAGGAACGAUCGUUGUGAUAUG"})
    cli("scan", path, "--max-false-per-mb", LOOSE, "--known", known, "-o", tmp_path / "hits")
    assert (
        cli("report", tmp_path / "hits", "--title", MARKUP, "-o", tmp_path / "report.html").code
        == 0
    )
    hits = list(mirsift.scan(path, max_false_per_mb=LOOSE, known=known))
    page = visit()

    assert page.inner_text("h1") == f"{len(hits)} candidate miRNA precursors in {MARKUP}"
    assert page.locator("img").count() == 0 and MARKUP in page.inner_text("#positions")
    for chart in ("#scores", "#positions"):
        labels = page.locator(f"{chart} rect title").all_text_contents()
        assert sum(int(label.split(": ")[1]) for label in labels) == len(hits)

    best = sorted(hits, key=lambda hit: -hit.score)
    assert column(page, 1) == [hit.id for hit in best[:25]]
    for selector, bases in [
        ("text", best[0].sequence),
        (".arm0", best[0].sequence_5p),
        (".arm1", best[0].sequence_3p),
    ]:
        assert (
            "".join(page.locator(f"tbody tr:first-child svg {selector}").all_text_contents())
            == bases
        )
    page.click("[data-turn='1']")
    assert column(page, 1) == [hit.id for hit in best[25:50]]

    for sign in (1, -1):
        page.click("[data-key=mfe]")
        assert column(page, 1) == [hit.id for hit in sorted(hits, key=lambda h: sign * h.mfe)[:25]]
    page.click("[data-key=order]")
    page.fill("#find", "one:6,001-6,700")
    assert column(page, 1) == [
        hit.id for hit in hits if hit.seqid == "one" and hit.end > 6000 and hit.start < 6700
    ]
    page.fill("#find", "")
    page.select_option("#kind", "known")
    assert column(page, 7) == [MARKUP] * sum(bool(hit.known) for hit in hits) != []
    page.select_option("#kind", "")
    page.fill("#least", str(best[9].score))
    assert len(column(page, 1)) == sum(hit.score >= best[9].score for hit in hits)


def test_fifty_thousand_hits_and_any_structure(tmp_path, visit):
    seeds, rng = list(mirsift.scan(CLUSTER_FILE)), random.Random(0)
    shapes = ["", "(...)", "((...))((...))", "((..((...))((...)).((...))))", "(" * 20 + ")" * 20]
    hits = []
    for index in range(50_000):
        hit = rng.choice(seeds)
        structure = rng.choice([hit.structure, *shapes]).ljust(len(hit.sequence), ".")
        changes = {"id": f"hit{index}.", "seqid": f"c{index // 20}", "score": rng.random()}
        hits.append(hit._replace(structure=structure, **changes).locus())
    text = render(hits, "many")
    assert len(text) < 20e6
    (tmp_path / "report.html").write_text(text)
    page = visit()
    assert page.inner_text("output") == "1-25 of 50,000"
    assert page.locator("*").count() < 10_000
    page.click("[data-key=order]")
    assert column(page, 1)[0] == "hit0."
    page.fill("#find", "hit49999.")
    assert column(page, 1) == ["hit49999."]


def test_no_hits(cli, fasta, tmp_path, visit):
    cli("scan", fasta(["A" * 200]), "-o", tmp_path / "hits.tsv")
    assert cli("report", tmp_path / "hits.tsv", "-o", tmp_path / "report.html").code == 0
    assert visit().inner_text("output") == "No candidates"


@pytest.mark.parametrize(
    "options",
    [
        {"sep": "\t"},
        {"sep": "\t", "index": False, "quoting": csv.QUOTE_NONNUMERIC},
        {"sep": "\t", "decimal": ","},
        {"sep": ";", "decimal": ","},
        {"sep": ",", "decimal": ","},
        {"sep": ",", "index": False},
    ],
)
@pytest.mark.parametrize("title", ["", "My hits\r\n\r\n"])
def test_a_table_saved_by_pandas_or_a_spreadsheet_is_read(cli, tmp_path, options, title):
    path = tmp_path / "hits.tsv"
    cli("scan", CLUSTER_FILE, "-o", path)
    table = pandas.read_table(path).astype({"start": float}).rename(columns=str.upper)
    path.write_bytes((title + table.to_csv(lineterminator="\r\n", **options)).encode("utf-16"))
    assert read_hits(path).loci == [hit.locus() for hit in mirsift.scan(CLUSTER_FILE)]


def test_filtered_and_cut_files(cli, tmp_path):
    lines, path = cli("scan", CLUSTER_FILE).out.splitlines(keepends=True), tmp_path / "hits"
    path.write_text("".join(line for line in lines if "primary" in line))
    assert [(hit.id, hit.arm_5p) for hit in read_hits(path).loci] == [
        (hit.id, None) for hit in mirsift.scan(CLUSTER_FILE)
    ]
    assert cli("report", path).err == ""
    path.write_text("".join(lines[:5]))
    outcome = cli("report", path)
    assert "cut short" in outcome.err and "cut short" in outcome.out


@pytest.mark.parametrize(
    ("format", "old", "new", "message"),
    [
        ("bed", "", "", "expected the GFF3 or the TSV"),
        ("fasta", "", "", "expected GFF3, BED, or a table"),
        ("gff3", ";structure=", ";shape=", "line 4: no 'structure'"),
        ("gff3", "\t.\tID", " . ID", "line 4: GFF3 has 9 columns"),
        ("tsv", "\t0.", "\tabout 0.", "line 2: 'about 0."),
        ("tsv", "\t3218\t", "\t3218.7\t", "line 2: start is 3218.7, which is not a whole"),
        ("tsv", "((", "))", "line 2: the structure is not balanced"),
        ("tsv", "((", "(", "line 2: the coordinates, sequence and structure differ"),
    ],
)
def test_other_files_are_refused(cli, tmp_path, format, old, new, message):
    path = tmp_path / "hits"
    path.write_text(cli("scan", CLUSTER_FILE, "--format", format).out.replace(old, new))
    outcome = cli("report", path, "-o", tmp_path / "report.html")
    assert outcome.code == 1 and message in outcome.err
    assert list(tmp_path.iterdir()) == [path]
