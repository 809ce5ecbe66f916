"""The page of `mirsift annotate`, in a browser, and its file for MultiQC."""

import io
import json
import math
import random
import subprocess
import sys
import warnings
from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import mirsift
from genomes import CLUSTER, CLUSTER_FILE, EXAMPLES, EXCERPT, LOCI, as_rna, noise
from mirsift.annotation.result import Table
from mirsift.report.annotation import write_report
from mirsift.report.multiqc import write_multiqc

READS = EXAMPLES / "simulated-reads.fq.gz"
MARKUP = "</script><img/src=x>$body{x}&amp;'#?<!--"
SVG = "{http://www.w3.org/2000/svg}"


def annotate(*args, **options):
    """A failed library gives a warning, which other tests check."""
    with warnings.catch_warnings(action="ignore"):
        return mirsift.annotate(*args, threads=1, **options)


def written(write, annotation):
    write(annotation, out := io.BytesIO())
    return out.getvalue()


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """The example; 50 reads of one arm; and adapter dimers."""
    folder = tmp_path_factory.mktemp("reads")
    (folder / "one_arm.fa").write_text(">read\nAAAGGAACGATCGTTGTGATATG\n" * 50)
    (folder / "dimers.fa").write_text(">read\nTGGAATTCTCGGGTGCCAAGGAACTCCAGTCACAT\n" * 200)
    return {"example": READS, "one_arm": folder / "one_arm.fa", "dimers": folder / "dimers.fa"}


@pytest.fixture(scope="module")
def found(libraries):
    return annotate(CLUSTER_FILE, libraries)


@pytest.fixture
def show(visit, tmp_path):
    def opened(annotation):
        (tmp_path / "report.html").write_bytes(written(write_report, annotation))
        return visit()

    return opened


def texts(page, selector):
    return page.locator(f"{selector} >> visible=true").all_text_contents()


def follow(page, selector, view):
    page.click(f"{selector} >> visible=true")
    page.wait_for_selector(f"[data-view={view}]")


def listed(page):
    return texts(page, "[data-view=genes] tbody a")


def open_gene(page, name):
    follow(page, "nav [href='#genes']", "genes")
    page.fill("[data-view=genes] [type=search]", name)
    page.get_by_role("link", name=name, exact=True).click()
    page.wait_for_selector("[data-view=gene]")
    assert page.inner_text(".title h2") == name


def rows_of(drawing):
    """Each line of an alignment: its label, and its letters by their place across the page."""
    lines = {}
    for text in drawing.iter(f"{SVG}text"):
        lines.setdefault(text.get("y"), []).append(text)
    return [
        (label.text, {float(letter.get("x")): letter.text for letter in letters})
        for label, *letters in lines.values()
    ]


def saved(page, kind):
    with page.expect_download() as event:
        page.click(f"[data-save={kind}] >> visible=true")
    return event.value.suggested_filename, ElementTree.parse(event.value.path()).getroot()


def test_the_overview_says_what_was_found_and_what_failed(show, found):
    page = show(found)
    assert page.inner_text("h1") == "8 miRNA genes in mir-309-cluster.fa"
    assert texts(page, "#evidence li b") == ["8"]
    counts = found.summary["completeness"]
    statuses = [str(counts[status]) for status in ("single", "multiplied", "missing")]
    assert texts(page, "#completeness li b") == statuses
    assert "Many are missing" in page.inner_text("#completeness")

    assert page.inner_text(".alert").startswith("1 of 3 libraries failed: dimers.")
    names = [name.split() for name in texts(page, "#libraries tbody th")]
    assert names == [["dimers", "failed"], ["example"], ["one_arm"]]
    example, row = page.locator("#libraries tbody").nth(1), found.libraries[0]
    assert example.locator("code").inner_text() == "TGGAATTCTCGGGTGCCAAGG"
    fates = [part.get_attribute("title") for part in example.locator(".bar i").all()]
    assert fates[0].startswith(f"in miRNAs: {row['mirna']:,} ")
    assert sum(int(fate.split()[-2].replace(",", "")) for fate in fates) == 4000
    assert page.locator(".lengths svg").last.get_attribute("aria-label").endswith("have 23 nt")


def test_genes_are_searched_filtered_and_sorted(show, found):
    page, genes = show(found), found.loci

    def names(keep):
        chosen = [gene["name"] for gene in genes if keep(gene)]
        assert 0 < len(chosen) < len(genes)
        return chosen

    follow(page, "nav [href='#families']", "families")
    follow(page, "a:has-text('Mir-2 ')", "genes")
    assert listed(page) == names(lambda gene: gene["family"] == "Mir-2")
    follow(page, "tbody tr:first-child a", "gene")
    page.click("[data-step='1']")
    page.wait_for_selector(".title h2:text-is('Mir-2_2')")
    follow(page, ".title [href='#genes']", "genes")
    assert len(listed(page)) == sum(gene["family"] == "Mir-2" for gene in genes)
    page.click("text=Clear >> visible=true")
    page.wait_for_selector("output:text-is('1-8 of 8')")

    mature = genes[4]["sequence_5p"]
    for typed, keep in [
        ("mir-9", lambda gene: gene["family"] == "Mir-9"),
        (mature.replace("U", "T").lower(), lambda gene: mature in gene["sequence"]),
        (f"{genes[0]['seqid']}:3,300-3,600", lambda gene: gene["start"] <= 3600),
    ]:
        page.fill("[data-view=genes] [type=search]", typed)
        assert listed(page) == names(keep)
    page.fill("[data-view=genes] [type=search]", "")
    most = sorted(genes, key=lambda gene: -gene["reads"])
    page.click("[data-view=genes] [data-key=reads]")
    assert listed(page) == [gene["name"] for gene in most]
    page.fill("[data-view=genes] [name=reads]", str(most[0]["reads"]))
    assert listed(page) == names(lambda gene: gene["reads"] == most[0]["reads"])


def test_a_gene_shows_its_fold_reads_and_counts_and_saves_them(show, found):
    page, at = show(found), 3
    gene = found.loci[at]
    page.emulate_media(color_scheme="dark")
    open_gene(page, gene["name"])
    for side, arm in ("5p", ".arm0"), ("3p", ".arm1"):
        assert "".join(texts(page, f"#fold text{arm}")) == gene[f"sequence_{side}"]
    assert "".join(texts(page, "#fold text.mature")) == gene[f"sequence_{gene['mature_arm']}"]

    counts = {row["sequence"]: row for row in found.counts}
    for number, library in enumerate(found.libraries, 1):
        arms = [counts[gene[f"sequence_{side}"]][library["library"]] for side in ("5p", "3p")]
        rate = round(1e6 * sum(arms) / max(library["mirna"], 1))
        cells = texts(page, f"#counts tbody tr:nth-child({number}) .number")
        assert cells == [f"{value:,}" for value in (*arms, rate)]

    name, fold = saved(page, "fold")
    assert name == f"{gene['name']}-fold.svg"
    letters = list(fold.iter(f"{SVG}text"))
    assert "".join(letter.text for letter in letters) == gene["sequence"] + "5\u20323\u2032"
    # The file has the light colours, and needs no style sheet.
    assert fold.find(f"{SVG}circle").get("fill") == "rgb(255, 255, 255)"
    assert len({letter.get("fill") for letter in letters}) == 3

    lines = rows_of(saved(page, "alignment")[1])
    places = list(dict(lines)["this gene"])
    assert "".join(dict(lines)["this gene"].values()) == gene["sequence"]
    consensus = {
        x: base for x, base in zip(places, found.consensus[at], strict=True) if base != "-"
    }
    assert dict(lines)["family's consensus"] == consensus != {}
    reads = [
        (places.index(min(bases)), "".join(bases.values()), int(label.replace(",", "")))
        for label, bases in lines[4:]
    ]
    assert reads == list(found.stacks[at]) != []


def test_each_criterion_is_marked(show, found, libraries):
    gene = next(gene for gene in found.loci if gene["criteria"] == "MirGeneDB,miRScore")
    page = show(found)
    open_gene(page, gene["name"])
    assert texts(page, "[data-set]") == ["met", "met"]
    assert texts(page, "#criteria li.y") == texts(page, "#criteria li")

    lopsided = annotate(CLUSTER_FILE, libraries["one_arm"])
    page = show(lopsided)
    open_gene(page, next(gene["name"] for gene in lopsided.loci if gene["reads"] == 50))
    assert texts(page, "[data-set]") == ["not met", "not met"]
    assert texts(page, "#criteria li.n") == ["reads of both arms"] * 2
    assert "at least 10 reads in one library" in texts(page, "#criteria li.y")


def test_near_misses_give_their_reasons(show):
    # A miR-286 with another seed, and a miR-6 in no hairpin.
    mature = "AAAAAGAACAGCCACTGTGATA"
    decayed = CLUSTER.replace("TCTAGTCA", "TCTTGACA")
    broken = annotate({"decayed": decayed, "bare": noise(300) + mature + noise(300, 1)}.items())
    assert len(broken.rejected) >= 2
    page, misses = show(broken), {row["id"]: row["reason"] for row in broken.rejected}
    follow(page, "#evidence a:has-text('near miss')", "misses")
    shown = zip(texts(page, "td [data-show=id]"), texts(page, "td.reason"), strict=True)
    assert {id: reason.lower().rstrip(".") for id, reason in shown} == {
        id: reason.lower() for id, reason in misses.items()
    }
    page.fill("[data-view=misses] [type=search]", "its seed")
    assert texts(page, "td.reason") == ["A decayed copy of Mir-279: its seed has changed."]
    assert texts(page, ".if-reads") == []


def test_users_text_stays_text(show, tmp_path):
    genome, loci, known = (tmp_path / name for name in ("<img>&lt;.fa", "<img>.tsv", "known.fa"))
    genome.write_text(f">{MARKUP}\n{EXCERPT}\n")
    known.write_text(f">{MARKUP}\nAAAGGAACGAUCGUUGUGAUAUG\n")
    rows = [
        ("name", "seqid", "start", "end", "strand", "<img/src=y>"),
        (MARKUP, MARKUP, LOCI[3][0] + 1, LOCI[3][1], "-", MARKUP),
        ("nothing", MARKUP, 101, 180, "+", ""),
    ]
    loci.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    vetted = annotate(genome, {MARKUP: READS}, loci=loci, known=known)
    page = show(vetted)
    assert page.inner_text("h1") == "2 vetted loci in <img>&lt;.fa"
    assert page.inner_text("#libraries tbody th").strip() == MARKUP
    assert "--loci <img>.tsv" in page.inner_text("#run")
    assert str(tmp_path) not in page.content()

    open_gene(page, MARKUP)
    page.reload()
    assert page.inner_text(".title h2") == page.inner_text("#facts [data-show=known]") == MARKUP
    assert f"<img/src=y>\n{MARKUP}" in page.inner_text("#facts")
    assert page.locator("img").count() == 0 and page.locator("script").count() == 2
    assert saved(page, "fold")[1].tag == f"{SVG}svg"

    follow(page, "nav [href='#overview']", "overview")
    follow(page, "#evidence a:has-text('no support')", "genes")
    assert listed(page) == ["nothing"]
    follow(page, "tbody a", "gene")
    assert page.inner_text("[data-show=verdict]").lower() == vetted.loci[0]["reason"].lower() + "."
    assert not set("<>'&") & set("".join(json.loads(written(write_multiqc, vetted))["data"]))


def test_no_genes(show):
    page = show(annotate([("noise", noise(2000))]))
    assert "No gene was found" in page.inner_text("#evidence")
    for view, says in ("genes", "No genes"), ("families", "No family"), ("misses", "No near"):
        follow(page, f"nav [href='#{view}']", view)
        assert says in page.inner_text(f"[data-view={view}]")


def test_a_long_precursor_keeps_its_reads_in_line(show, fasta, tmp_path):
    start, end = LOCI[3]
    stem = as_rna(EXCERPT[start:end], "-").replace("U", "T")
    long = stem[:33] + noise(200, 5) + stem[33:]
    (loci := tmp_path / "loci.bed").write_text(f"long\t100\t{100 + len(long)}\tlong\t0\t+\n")
    vetted = annotate(fasta({"long": noise(100) + long + noise(100, 1)}), READS, loci=loci)
    page = show(vetted)
    open_gene(page, "long")
    lines = rows_of(saved(page, "alignment")[1])
    gene = dict(lines)["this gene"]
    (gap,) = (text for text in gene.values() if len(text) > 1)
    assert len(gene) - 1 + int(gap.strip("[ nt]")) == len(long) > 2 * len(gene)
    reads = [bases for label, bases in lines if label.isdigit()]
    assert {min(bases) > min(gene) + 300 for bases in reads} == {False, True}
    for bases in reads:
        assert sum(gene.get(x) == base for x, base in bases.items()) >= 0.75 * len(bases)


def test_no_view_is_wider_than_a_phone(show, found):
    page = show(found)
    page.set_viewport_size({"width": 360, "height": 700})
    views = [
        (f"nav [href='#{view}']", view) for view in ("families", "misses", "overview", "genes")
    ]
    for link, view in [*views, ("tbody tr:first-child a", "gene")]:
        follow(page, link, view)
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def enlarged(found, genes, libraries):
    """Copies of the example's genes, each with arms and counts of its own."""
    rng, names = random.Random(0), [f"library{number}" for number in range(libraries)]
    picks = [number % len(found.genes) for number in range(genes)]
    loci = [
        replace(
            found.genes[at],
            name=f"gene{number}.",
            sequence="".join(rng.choices("ACGU", k=found.genes[at].span.length)),
        )
        for number, at in enumerate(picks)
    ]
    counts = (
        (arm.name, arm.sequence, locus.name, *(int(rng.lognormvariate(3, 2)) for _ in names))
        for locus in loci
        for arm in locus.arms()
    )
    first = found.libraries[0]
    return replace(
        found,
        genes=loci,
        **{key: [getattr(found, key)[at] for at in picks] for key in ("consensus", "calls")},
        stacks=[(list(found.stacks[at]) * 30)[:30] for at in picks],
        counts=Table(["name", "sequence", "loci", *names], counts),
        libraries=Table(first, ((first | {"library": name}).values() for name in names)),
        read_lengths=dict.fromkeys(names, found.read_lengths["example"]),
    )


def test_five_thousand_genes_in_a_hundred_libraries(show, found, tmp_path):
    large = enlarged(found, 5000, 100)
    page = show(large)
    assert (tmp_path / "report.html").stat().st_size < 15e6
    assert page.locator("#libraries tbody").count() == 100
    follow(page, "nav [href='#genes']", "genes")
    assert texts(page, "output") == ["1-25 of 5,000"]
    assert page.locator("*").count() < 10_000
    open_gene(page, "gene4999.")
    shown = texts(page, "#counts tbody td:nth-child(3)")
    assert shown == [f"{large.counts[-1][row['library']]:,}" for row in large.libraries]


def test_the_same_input_gives_the_same_bytes(tmp_path, monkeypatch):
    for seed in "1", "2":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        options = "--reads", READS, "-t", seed, "-o", tmp_path / seed
        command = sys.executable, "-m", "mirsift", "annotate", CLUSTER_FILE, *options
        subprocess.run(command, check=True, capture_output=True)
    for name in "report.html", "mirsift_mqc.json":
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()


def test_multiqc_gets_a_row_for_each_library_or_for_the_genome(found):
    content = json.loads(written(write_multiqc, found))
    rows = content["data"]
    assert content["plot_type"] == "table" and list(content["headers"]) == list(rows["example"])
    assert Counter(row["status"] for row in rows.values()) == {"ok": 2, "failed": 1}
    assert rows["one_arm"] == {
        **{"status": "ok", "reads": 50, "adapter": "none", "length": 23},
        **{"too_short": 0, "placed": 100, "mirna": 100, "detected": 1},
    }
    alone = annotate(CLUSTER_FILE)
    expected = [row["loci"] > 0 for row in alone.families if row["expected"]]
    (row,) = json.loads(written(write_multiqc, alone))["data"].values()
    assert (row["genes"], row["families"]) == (8, 4)
    assert math.isclose(row["complete"], 100 * sum(expected) / len(expected), abs_tol=0.01)
