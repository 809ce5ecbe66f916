import shutil

import pytest
from training.reads import peers

from mirsift._core.reads import inserts
from reads import made
from reads.made import KITS, fastq, seeded, sequenced, summary

needs_cutadapt = pytest.mark.skipif(not shutil.which("cutadapt"), reason="needs cutadapt")


def cut(path, adapter=None):
    return [insert and made.dna(insert) for insert in inserts(path, adapter)]


@pytest.mark.parametrize("cycles", [50, 75, 150])
@pytest.mark.parametrize("kit", KITS)
def test_each_kit_is_named_and_its_inserts_are_recovered(tmp_path, kit, cycles):
    rng = seeded()
    true = made.inserts(rng)
    path = fastq(tmp_path / "a.fq", sequenced(true, kit, rng, cycles))
    assert summary(path)["kit"] == kit
    assert cut(path) == ([read.rstrip("A") for read in true] if "SMARTer" in kit else true)


def test_an_unlisted_adapter_is_reported_with_its_umi(tmp_path):
    rng = seeded()
    reads = [
        (insert + made.UNLISTED[:17] + made.bases(rng, 10) + made.ILLUMINA * 3)[:75]
        for insert in made.inserts(rng)
    ]
    found = summary(fastq(tmp_path / "a.fq", reads))
    assert (found["adapter"], found["umi"]) == (made.UNLISTED[:17], 10)


@pytest.mark.parametrize("kit", ["unlisted", "NEXTflex v3 or earlier"])
def test_one_dominant_mirna_is_not_taken_for_the_adapter(tmp_path, kit):
    rng = seeded()
    true = made.inserts(rng, 120) + ["TGGAGTGTGACAATGGTGTTTG"] * 3000
    assert cut(fastq(tmp_path / "a.fq", sequenced(true, kit, rng))) == true


@pytest.mark.parametrize("adapter", [None, "none", made.TRUSEQ])
def test_a_trimmed_library_is_left_alone(tmp_path, adapter):
    # This one ends as the adapter begins.
    true = made.inserts(seeded()) + ["TAGCAGCACGTAAATATTGG"] * 50
    assert cut(fastq(tmp_path / "a.fq", true), adapter) == true


def test_random_bases_go_even_if_the_adapter_has_gone(tmp_path):
    rng = seeded()
    true = made.inserts(rng)
    reads = [made.bases(rng, 4) + insert + made.bases(rng, 4) for insert in true]
    path = fastq(tmp_path / "a.fq", reads)
    assert cut(path) == true
    assert cut(path, "none") == reads


def test_a_given_adapter_overrides_the_one_found(tmp_path):
    rng = seeded()
    true = made.inserts(rng)
    path = fastq(tmp_path / "a.fq", sequenced(true, "Illumina v1.5", rng))
    assert cut(path, "ucguaugccgucuucug") == [insert + "ATC" for insert in true]
    with pytest.raises(ValueError, match="letters A, C, G and T"):
        cut(path, "illumina")


@needs_cutadapt
@pytest.mark.parametrize("cycles", [36, 75])
def test_inserts_are_cutadapts_despite_errors(tmp_path, cycles):
    rng = seeded()

    def misread(base):
        slips = [base, rng.choice("ACGTN"), "", base + rng.choice("ACGT")]
        return rng.choices(slips, [975, 21, 2, 2])[0]

    reads = sequenced(made.inserts(rng, 3000), "NEBNext", rng, cycles + 9)
    reads = ["".join(map(misread, read))[:cycles] for read in reads]
    path = fastq(tmp_path / "a.fq", reads)
    ours = [
        read if insert is None else insert for read, insert in zip(reads, cut(path), strict=True)
    ]
    theirs = map(made.dna, peers.cutadapt(path, made.ILLUMINA))
    assert sum(a == b for a, b in zip(ours, theirs, strict=True)) >= 0.995 * len(reads)


def test_molecules_are_counted_only_when_asked_and_only_by_a_true_umi(tmp_path):
    rng = seeded()
    true = made.inserts(rng)

    def row(kit, cycles=75, **options):
        reads = sequenced(true, kit, rng, cycles) * 3
        return summary(fastq(tmp_path / "a.fq", reads), **options)

    reads, molecules = row("QIAseq miRNA"), row("QIAseq miRNA", umi_dedup=True)
    assert (reads["duplicates"], reads["distinct"]) == (0, molecules["distinct"])
    assert molecules["duplicates"] == 2 * len(true)
    assert 3 * molecules["unplaced"] == reads["unplaced"]
    for other, cause in [
        (row("NEXTflex v3 or earlier", umi_dedup=True), "has no UMI"),
        (row("QIAseq miRNA", 50, umi_dedup=True), "end before their UMI"),
    ]:
        assert other["duplicates"] == 0
        assert cause in other["note"]


def test_libraries_with_no_small_rna_fail_and_spoil_no_other(tmp_path):
    rng = seeded()
    fastq(tmp_path / "dimers.fq", sequenced([""] * 500 + made.inserts(rng, 12), "NEBNext", rng))
    fastq(tmp_path / "empty.fq", [])
    fastq(tmp_path / "mrna.fq", [made.bases(rng, 100) for _ in range(500)])
    found = made.place([tmp_path, made.LIBRARY]).count(made.genes())
    assert found.libraries["status"] == ["failed", "failed", "failed", "ok"]
    for warning, cause in zip(found.warnings, ["dimers", "no reads", "--adapter"], strict=True):
        assert cause in warning
    alone = made.place(made.LIBRARY).count(made.genes())
    assert found.counts["simulated-reads"] == alone.counts["simulated-reads"]


@pytest.mark.parametrize(
    ("name", "kit"),
    [
        ("kits/illumina_v1.fq.gz", "Illumina v1"),
        ("kits/illumina_v1.5.fq.gz", "Illumina v1.5"),
        ("kits/mouse_qiaseq_umi.fq.gz", "QIAseq miRNA"),
        ("kits/tomato_truseq.fq.gz", "TruSeq small RNA or NEXTflex v4"),
        ("fly/ovary.fq.gz", "NEBNext"),
        ("human/trimmed.fq.gz", ""),
        ("fly/deep_4.collapsed.fa.gz", ""),
        ("fly/aligned.bam", ""),
    ],
)
def test_real_libraries(data, name, kit):
    found = summary(data / "reads" / name)
    assert (found["kit"], found["random_5p"], found["random_3p"]) == (kit, 0, 0)
    assert found["status"] == "ok"


def test_a_real_failed_run(data):
    assert summary(data / "reads/kits/failed_run.fq.gz")["status"] == "failed"
