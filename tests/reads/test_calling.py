import pytest
from training.reads.trials import windows
from training.sources import records

from reads import made
from reads.made import annotated, bases, collapsed, dna, reverse, seeded

TRNA_GLY = "GCATTGGTGGTTCAGTGGTAGAATTCTCGCCTGCCACGCGGGAGGCCCGGGTTCGATTCCCGGCCAATGCA"


def arms(result):
    return sorted((gene.arm_sequence("5p"), gene.arm_sequence("3p")) for gene in result.genes)


@pytest.fixture(scope="module")
def example():
    return annotated(made.LIBRARY)


@pytest.fixture(scope="module")
def lone():
    """A genome with one gene of the example, and where its two arms start."""
    gene, rng = made.genes()[-1], seeded()
    before = bases(rng, 400) + dna(gene.before)
    genome = before + dna(gene.sequence + gene.after) + bases(rng, 400)
    return genome, len(before), len(before) + gene.arm_3p[0]


def test_reads_alone_find_the_eight_genes(example):
    assert [(row["strand"], row["evidence"]) for row in example.loci] == [("-", "reads")] * 8
    assert all(row["reads"] > 50 and "miRScore" in row["criteria"] for row in example.loci)


def test_their_arms_are_mirgenedbs(example, data):
    curated = {arm for name, arm in records("mirgenedb_arms.fa.gz") if name.startswith("Dme-")}
    assert {arm for both in arms(example) for arm in both} <= curated


def test_the_other_strand_gives_the_same_genes(example):
    assert arms(annotated(made.LIBRARY, reverse(made.GENOME))) == arms(example)


def test_a_genome_of_another_strain_gives_the_same_genes(example):
    genome = list(made.GENOME)
    for number, gene in enumerate(example.genes):
        if "UAUCACAGUGGCUG" not in gene.sequence:
            at = gene.arm(gene.columns["mature_arm"]).start + 5 + number
            genome[at] = {"A": "G", "G": "A", "C": "T", "T": "C"}[genome[at]]
    found = annotated(made.LIBRARY, "".join(genome))
    assert [gene.arm_5p for gene in found.genes] == [gene.arm_5p for gene in example.genes]
    assert found.libraries[0]["mirna"] >= 0.95 * example.libraries[0]["mirna"]


@pytest.mark.parametrize("depth", [10, 1000, 100_000])
@pytest.mark.parametrize("shift", [0, 1])
def test_reads_fix_the_arms_at_any_depth(tmp_path, lone, depth, shift):
    genome, five, three = lone
    mature, star = genome[three + shift : three + 22], genome[five : five + 22]
    path = collapsed(tmp_path / "a.fa", [mature] * depth + [star] * (depth // 10))
    (gene,) = annotated(path, genome).genes
    assert (gene.arm_5p, gene.arm_3p) == ((five, five + 22), (three + shift, three + 22))
    assert gene.columns["mature_arm"] == "3p"


@pytest.mark.parametrize("kind", ["degraded", "piRNA", "siRNA"])
def test_other_reads_on_a_good_hairpin_make_no_gene(tmp_path, lone, kind):
    (genome, five, _), rng = lone, seeded()
    lengths = {"degraded": range(18, 31), "piRNA": range(24, 30), "siRNA": [21]}[kind]
    starts = [rng.randrange(five - 200, five + 250) for _ in range(3000)] + [five] * 100
    reads = [genome[at : at + rng.choice(lengths)] for at in starts]
    if kind != "degraded":
        reads[:1500] = map(reverse, reads[:1500])
    assert not annotated(collapsed(tmp_path / "a.fa", reads), genome).loci


def test_a_near_miss_says_why(tmp_path, lone):
    genome, five, _ = lone
    around = [*range(five - 140, five - 40), *range(five + 90, five + 200)]
    reads = [genome[five : five + 22]] * 30 + [genome[at : at + 27] for at in around]
    result = annotated(collapsed(tmp_path / "a.fa", reads), genome)
    assert not result.loci
    (miss,) = result.rejected
    assert "scattered all around" in miss["reason"]


def test_sharp_fragments_of_a_trna_make_no_gene(tmp_path):
    rng = seeded()
    reads = [TRNA_GLY[:length] for length in rng.choices([19, 22, 23, 30, 31, 32], k=5000)]
    reads += [(TRNA_GLY + "CCA")[-length:] for length in rng.choices([18, 22], k=1000)]
    genome = bases(rng, 300) + TRNA_GLY + bases(rng, 300)
    result = annotated(collapsed(tmp_path / "a.fa", reads), genome)
    assert (result.loci, result.libraries[0]["other"]) == ([], pytest.approx(5500, abs=500))


def test_listed_loci_keep_their_names_and_are_counted(tmp_path, example):
    spans = [(row["start"], row["end"]) for row in example.loci] + [(101, 180)]
    lines = (
        f"chr\t.\tmiRNA_primary_transcript\t{start}\t{end}\t.\t-\t.\tID=m{start};Name=m{start}\n"
        for start, end in spans
    )
    (path := tmp_path / "loci.gff3").write_text("".join(lines))
    result = annotated(made.LIBRARY, loci=path)
    evidence = {f"m{start}": "reads" for start, _ in spans} | {"m101": "none"}
    assert {row["name"]: row["evidence"] for row in result.loci} == evidence
    assert result.libraries[0]["mirna"] == example.libraries[0]["mirna"]


def test_a_real_mirtron_is_found(data):
    fly = windows("Dme")
    locus = fly.truth.set_index("name").loc["Dme-Mir-1003_pre"]
    (gene,) = annotated(data / "reads/fly/deep_1.collapsed.fa.gz", fly.sequences[locus.seqid]).genes
    assert gene.arm_sequence("3p") == "UCUCACAUUUACAUAUUCACAG"


def test_a_real_long_plant_stem_is_found(data):
    plant = windows("ath")
    locus = plant.truth.set_index("name").loc["ath-MIR822"]
    reads = data / "reads/arabidopsis/GSM118373.fa.gz"
    genes = annotated(reads, plant.sequences[locus.seqid], model="plant").genes
    assert any(gene.arm_3p.end - gene.arm_5p.start > 200 for gene in genes)


def test_lone_sharp_stacks_like_a_nematodes_pirnas_are_not_enough(tmp_path):
    genome = "".join(seeded().choices("ACGT", [3, 2, 2, 3], k=250_000))
    starts = [genome.index("T", at) for at in range(250, len(genome) - 250, 500)]
    result = annotated(
        collapsed(tmp_path / "a.fa", [genome[at : at + 21] for at in starts] * 50), genome
    )
    assert len(result.loci) <= len(starts) / 100
