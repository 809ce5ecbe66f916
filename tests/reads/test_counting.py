import re
import shutil
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from training.reads import peers

from reads import made
from reads.made import COLLAPSERS, KITS, annotated, collapsed, fastq, seeded, sequenced

MIR_6 = "UAUCACAGUGGCUGUUCUUUUU"


def column(result, library):
    return {row["sequence"]: row[library] for row in result.counts}


@settings(max_examples=4)
@given(st.integers(0, 1 << 32), st.sampled_from([50, 76, 100]))
def test_one_library_gives_one_column_however_it_was_made(seed, cycles):
    rng = seeded(seed)
    true = made.inserts(rng)
    with TemporaryDirectory() as name:
        folder = Path(name)
        for kit in KITS:
            reads = sequenced(true, kit, rng, cycles)
            fastq(folder / f"{kit}.fq", reads)
            collapsed(folder / f"{kit} collapsed.fa", reads, rng.choice(list(COLLAPSERS)))
        for collapser in COLLAPSERS:
            collapsed(folder / f"{collapser}.fa", true, collapser)
        fastq(folder / "trimmed.fq", true)
        result = annotated(folder)
    expected = column(result, "trimmed")
    assert sum(expected.values()) == 600
    assert len(result.libraries) == 2 * len(KITS) + len(COLLAPSERS) + 1
    for row in result.libraries:
        assert column(result, row["library"]) == expected, row
        assert sum(row[fate] for fate in made.FATES) == row["reads"] == len(true)


@pytest.mark.skipif(not all(map(shutil.which, ["bowtie", "cutadapt"])), reason="needs both peers")
@pytest.mark.parametrize(
    ("kit", "adapter", "clip"),
    [
        ("NEBNext", made.ILLUMINA, 0),
        ("QIAseq miRNA", "AACTGTAGGCACCATCAAT", 0),
        ("NEXTflex v3 or earlier", made.TRUSEQ, 4),
    ],
)
def test_that_column_is_the_one_of_cutadapt_and_bowtie(tmp_path, kit, adapter, clip):
    rng = seeded(len(kit))
    path = fastq(tmp_path / "a.fq", sequenced(made.inserts(rng), kit, rng))
    result = annotated(path)
    trimmed = [read[clip : len(read) - clip] for read in peers.cutadapt(path, adapter)]
    arms = peers.arms(result.genes, {"chr": made.GENOME})
    theirs = peers.counts(trimmed, arms, tmp_path, *peers.TAILS)
    assert theirs.total() > 500
    assert {row: count for row, count in column(result, "a").items() if count} == theirs


def test_paralogues_share_a_row_and_no_read_counts_twice():
    result, name = annotated(made.LIBRARY), "simulated-reads"
    (shared,) = [row for row in result.counts if row["sequence"] == MIR_6]
    assert len(shared["loci"].split(",")) == 3
    isomirs = pd.DataFrame(result.isomirs)
    assert isomirs["sequence"].is_unique
    totals = {row["name"]: row[name] for row in result.counts if row[name]}
    assert isomirs.groupby("name")[name].sum().to_dict() == totals
    assert sum(totals.values()) == result.libraries[0]["mirna"]


def test_isomirs_say_how_they_differ(tmp_path):
    gene = next(gene for gene in made.genes() if MIR_6 not in gene.sequence)
    text, (start, end) = made.dna(gene.before + gene.sequence + gene.after), gene.arm_3p
    start, end = start + len(gene.before), end + len(gene.before)
    arm, tail = text[start:end], made.reverse(text[end])
    variants = {
        arm: (0, 0, "", None),
        text[start + 1 : end + 2]: (1, 2, "", None),
        text[start - 2 : end - 1]: (-2, -1, "", None),
        arm + tail: (0, 0, tail.replace("T", "U"), None),
        arm[:9] + made.reverse(arm[9]) + arm[10:]: (0, 0, "", 10),
    }
    path = collapsed(tmp_path / "few.fa", [*variants, text[start + 3 : end + 3]])
    found = {
        made.dna(row["sequence"]): (row["shift_5p"], row["shift_3p"], row["tail"], row["mismatch"])
        for row in annotated([made.LIBRARY, path], adapter=made.TRUSEQ).isomirs
        if row["few"]
    }
    assert found == variants


def test_the_manuals_recipe_finds_a_changed_mirna(tmp_path, monkeypatch, cli):
    pytest.importorskip("pydeseq2")
    monkeypatch.chdir(tmp_path)
    rng, arguments = seeded(), []
    depths = {
        made.dna(gene.sequence[slice(*arm)]): rng.uniform(20, 300)
        for gene in made.genes()
        for arm in (gene.arm_5p, gene.arm_3p)
    }
    for name in (f"{group}_{n}" for group in ("control", "treated") for n in (1, 2, 3)):
        size, reads = rng.uniform(0.5, 2), []
        for arm, depth in depths.items():
            change = 8 if "treated" in name and arm == made.dna(MIR_6) else 1
            reads += [arm] * round(size * depth * change * rng.lognormvariate(0, 0.15))
        arguments += ["--reads", collapsed(tmp_path / f"{name}.fa", reads)]
    assert cli("annotate", made.EXAMPLE, *arguments, "-o", "mirnas").code == 0

    page = (made.EXAMPLES.parent / "docs" / "reads.md").read_text(encoding="utf-8")
    names = {}
    with warnings.catch_warnings(action="ignore"):
        exec(re.search(r"^```py\n(.*?)^```", page, re.M | re.S)[1], names)
    changed = names["results"].query("padj < 0.001")
    rows = pd.read_csv("mirnas/counts.tsv", sep="\t", index_col="name")
    assert list(rows.loc[changed.index, "sequence"]) == [MIR_6]
    assert changed["log2FoldChange"].item() == pytest.approx(3, abs=0.5)
