"""Genes from families: what is found, how it is named, and what the options add."""

import csv
import gzip
import json
import random
import re

import pandas as pd
import pytest

import mirsift
from genomes import (
    CLUSTER,
    CLUSTER_FILE,
    EXAMPLES,
    EXCERPT,
    LOCI,
    as_rna,
    calls_on,
    genome,
    noise,
    reverse_complement,
    tool,
)

FAMILIES = ["Mir-2"] * 4 + ["Mir-9", "Mir-279", "Mir-3", "Mir-3"]
MIR_5 = "AAAGGAACGATCGTTGTGATATG"


def plant_gene(mature, seed):
    """A made-up plant precursor around a real mature."""
    arm = noise(22, seed) + mature + noise(25, seed + 1)
    other = list(arm)
    for at in (9, 20, 30, 36, 47, 58):
        other[at] = {"A": "C", "C": "A", "G": "A", "T": "C"}[other[at]]
    return noise(300, seed + 2) + arm + "TTCATTCTTA" + reverse_complement("".join(other)) + "A" * 9


PLANT = "".join(
    plant_gene(mature, 10 * number)
    for number, mature in enumerate(["TGACAGAAGAGAGTGAGCAC", "TGCCTGGCTCCCTGTATGCCA"])
)


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def column(table, name):
    return [row[name] for row in table]


@pytest.fixture
def annotate(cli, tmp_path):
    """Runs the command, and gives its folder."""

    def run(*args, name="out"):
        outcome = cli("annotate", *args, "-o", tmp_path / name)
        assert outcome.code == 0, outcome.err
        return tmp_path / name

    return run


def test_the_example_has_eight_named_genes():
    result = mirsift.annotate(CLUSTER_FILE, species="Dme")
    genes = pd.DataFrame(result.loci)
    assert list(genes.family) == FAMILIES
    assert list(genes.name[:5]) == [*(f"Dme-Mir-2_{n}" for n in range(1, 5)), "Dme-Mir-9_1"]
    assert all(len(calls_on(genes.itertuples(), *locus, "-")) == 1 for locus in LOCI)
    assert set(genes.cluster) == {"cluster_1"} and set(genes.evidence) == {"family"}
    mir_5 = result.loci[3]
    assert (mir_5["mature_arm"], mir_5["seed"]) == ("5p", as_rna(MIR_5)[1:8])
    assert mir_5["sequence_5p"].startswith(as_rna(MIR_5)[:21])
    families = {row["family"]: row for row in result.families}
    assert (families["Mir-2"]["loci"], families["Mir-2"]["status"]) == (4, "multiplied")
    assert (families["Let-7"]["expected"], families["Let-7"]["status"]) == (True, "missing")
    assert result.summary["model"] == "animal" and "Protostomia" in result.summary["lineage"]


def test_a_plant_is_told_from_an_animal():
    result = mirsift.annotate({"s": PLANT})
    assert column(result.loci, "family") == ["MIR156", "MIR160"]
    assert result.summary["model"] == "plant" and "2 of plants" in result.summary["model_reason"]
    mixed = mirsift.annotate({"fly": CLUSTER, "food": PLANT})
    assert column(mixed.loci, "family") == FAMILIES
    assert any("contaminant" in reason for reason in column(mixed.rejected, "reason"))


def test_coordinates_give_the_sequences():
    sequences = genome()
    genes = mirsift.annotate(sequences).loci
    assert len(genes) > 30 and len(set(column(genes, "name"))) == len(genes)
    for gene in genes:
        for part in ("", "_5p", "_3p"):
            dna = sequences[gene["seqid"]][gene[f"start{part}"] - 1 : gene[f"end{part}"]]
            assert as_rna(dna, gene["strand"]) == gene[f"sequence{part}"]
        assert gene["structure"] == mirsift.fold([gene["sequence"]]).structures[0]


def test_the_reverse_complement_gives_the_mirrored_genes():
    sequences = genome() | {"plant": PLANT}
    forward = mirsift.annotate(sequences).loci
    mirror = mirsift.annotate({k: reverse_complement(v) for k, v in sequences.items()}).loci
    same = ("seqid", "family", "sequence", "sequence_5p", "sequence_3p", "score", "copies")
    assert sorted((g["start"], *map(g.get, same)) for g in forward) == sorted(
        (len(sequences[g["seqid"]]) + 1 - g["end"], *map(g.get, same)) for g in mirror
    )


@pytest.mark.parametrize("flank", [0, 1, 12])
def test_a_gene_that_fills_its_contig_is_found_once(flank):
    whole = mirsift.annotate(CLUSTER_FILE).loci[3]
    contig = EXCERPT[whole["start_3p"] - 1 - flank : whole["end_5p"] + flank]
    (gene,) = mirsift.annotate({"s": contig}).loci
    assert (gene["family"], gene["sequence_5p"]) == ("Mir-2", whole["sequence_5p"])


def test_copies_are_counted_and_kept_apart():
    genes = mirsift.annotate({"a": CLUSTER, "b": CLUSTER + noise(20_000) + CLUSTER}).loci
    assert column(genes, "copies") == [3] * 24
    assert column(genes, "cluster") == [f"cluster_{n}" for n in (1, 2, 3) for _ in range(8)]


def test_a_mature_with_no_hairpin_is_a_near_miss():
    result = mirsift.annotate({"s": noise(400, 1) + "TGAGGTAGTAGGTTGTATAGTT" + "CA" * 60})
    assert result.loci == []
    (miss,) = result.rejected
    assert miss["family"] == "Let-7" and "target site" in miss["reason"]


def test_a_precursor_whose_seed_has_decayed_is_no_gene():
    result = mirsift.annotate({"s": reverse_complement(CLUSTER).replace("TGACTAGA", "TGTCAAGA")})
    assert "Mir-279" not in column(result.loci, "family")
    assert "a decayed copy of Mir-279: its seed has changed" in column(result.rejected, "reason")


def test_repeats_do_not_flood_the_output():
    unit = EXCERPT[3640:3760]
    sequences = {
        "copies": "".join(unit + noise(80, seed) for seed in range(1500)),
        "simple": "".join(unit * 3000 for unit in ("TG", "AT", "GGA", "CATA", "TGAGGTAG")),
    }
    result = mirsift.annotate(sequences)
    assert len(result.loci) <= 100 and set(column(result.loci, "seqid")) <= {"copies"}
    assert len(result.rejected) <= 100
    assert any("a repeat" in reason for reason in column(result.rejected, "reason"))


def test_finding_nothing_is_a_success(annotate, fasta):
    folder = annotate(fasta([noise(50_000)]))
    for name in ("mirnas.tsv", "families.tsv"):
        assert len((folder / name).read_text().splitlines()) == 1
    assert (folder / "precursors.fa").read_text() == (folder / "mature.fa").read_text() == ""
    assert json.loads((folder / "summary.json").read_text())["genes"] == 0
    tool("gt", "gff3validator", folder / "mirnas.gff3")


def test_other_tools_read_the_files(annotate, fasta, tmp_path):
    path = fasta({name: bases for name, bases in genome().items() if bases})
    folder = annotate(path, "--species", "Dme")
    gff3, genes = folder / "mirnas.gff3", rows(folder / "mirnas.tsv")
    precursors, arms = (
        dict(re.findall(r">(\S+).*\n(.*)", (folder / name).read_text()))
        for name in ("precursors.fa", "mature.fa")
    )
    assert precursors == {gene["name"]: gene["sequence"] for gene in genes}
    tool("gt", "gff3validator", gff3)
    cut = tool("bedtools", "getfasta", "-s", "-tab", "-fi", path, "-bed", gff3).split()[1::2]
    assert sorted(map(as_rna, cut)) == sorted([*precursors.values(), *arms.values()])

    gene, sam = genes[3], tmp_path / "reads.sam"
    name, read = gene["name"], gene["sequence_5p"]
    start = gene["sequence"].index(read) + 1
    sam.write_text(
        f"@SQ\tSN:{name}\tLN:{len(gene['sequence'])}\n"
        f"r_x7\t0\t{name}\t{start}\t255\t{len(read)}M\t*\t0\t0\t{read.replace('U', 'T')}\t*\n"
    )
    inputs = "--hairpin", folder / "precursors.fa", "--gtf", gff3
    tool("mirtop", "gff", *inputs, "-o", tmp_path / "mirtop", sam)
    (line,) = (tmp_path / "mirtop" / "mirtop.gff").read_text().splitlines()[-1:]
    assert "\tref_miRNA\t" in line and f"{name}_5p" in line


def test_python_writes_the_commands_files(annotate, fasta, tmp_path):
    paths = [fasta({"a": CLUSTER}), fasta({"b": EXCERPT})]
    folder = annotate(*paths)
    mirsift.annotate(paths).write(tmp_path / "python")
    assert len(rows(folder / "mirnas.tsv")) == 16
    for path in folder.iterdir():
        assert path.read_bytes() == (tmp_path / "python" / path.name).read_bytes()


def test_known_matures_and_overlaps_label_genes(fasta, tmp_path):
    (bed := tmp_path / "features.bed").write_text("mir-309-cluster\t4100\t4150\tan intron\n")
    known = [fasta({"dme-miR-5-5p": MIR_5}), fasta({"other": MIR_5[:20]})]
    genes = mirsift.annotate(CLUSTER_FILE, known=known, overlap=bed).loci
    assert column(genes, "known") == ["", "", "", "dme-miR-5-5p,other", "", "", "", ""]
    assert ["an intron" in label for label in column(genes, "overlaps")].index(True) == 6
    assert sum(map(bool, column(genes, "overlaps"))) == 1


def test_candidates_change_no_other_file(annotate, fasta):
    path = fasta({"s": EXCERPT})
    reference = fasta({"dme-mir-286": reverse_complement(EXCERPT[3926:4026])})
    plain = annotate(path, "--reference", reference)
    more = annotate(path, "--reference", reference, "--candidates", name="more")
    for file in plain.iterdir():
        assert file.read_bytes() == (more / file.name).read_bytes()
    genes, found = rows(more / "mirnas.tsv"), rows(more / "candidates.tsv")
    assert column(genes, "family") == ["Mir-286"]
    assert found and {"false_per_mb", "copies", "antisense_to"} <= found[0].keys()
    same_strand = [row for row in found if row["strand"] == "-"]
    assert not any(int(row["start"]) < 3975 < int(row["end"]) for row in same_strand)


@pytest.mark.parametrize("name", ["mirnas.tsv", "mirnas.gff3"])
def test_an_annotation_vets_itself(annotate, name):
    first = annotate(CLUSTER_FILE, "--species", "Dme")
    again = annotate(CLUSTER_FILE, "--loci", first / name, name="again")
    before, after = rows(first / "mirnas.tsv"), rows(again / "mirnas.tsv")
    for key in ("name", "start", "end", "family", "evidence", "sequence_5p", "mature_arm"):
        assert column(before, key) == column(after, key)


def test_listed_loci_keep_their_names_with_or_without_support(tmp_path):
    line = "mir-309-cluster\t.\tmiRNA_primary_transcript\t{}\t{}\t.\t-\t.\tID={};Name={}\n"
    (path := tmp_path / "old.gff3").write_text(
        "##gff-version 3\n"
        + line.format(1001, 1080, "MI1", "dme-mir-9999")
        + line.format(3663, 3731, "MI2", "dme-mir-5")
    )
    genes = mirsift.annotate(CLUSTER_FILE, loci=path).loci
    assert [(g["name"], g["start"], g["evidence"], g["family"]) for g in genes] == [
        ("dme-mir-9999", 1001, "none", ""),
        ("dme-mir-5", 3663, "family", "Mir-2"),
    ]
    path.write_text(line.format(7990, 8070, "MI3", "beyond"))
    with pytest.raises(ValueError, match="another assembly"):
        mirsift.annotate(CLUSTER_FILE, loci=path)


def test_the_arms_of_mirgenedb_are_counted_under_their_names(tmp_path):
    line = "mir-309-cluster\t.\t{}\t{}\t{}\t.\t-\t.\tID=Dme-Mir-2-P5_{}\n"
    features = ("pre_miRNA", 3668, 3727, "pre"), ("miRNA", 3705, 3727, "5p")
    (path := tmp_path / "dme.gff").write_text("".join(line.format(*each) for each in features))
    result = mirsift.annotate(CLUSTER_FILE, EXAMPLES / "simulated-reads.fq.gz", loci=path)
    assert result.counts[0]["name"] == "Dme-Mir-2-P5_5p"
    assert result.counts[0]["simulated-reads"] > 100


@pytest.mark.parametrize(
    ("precursor", "mature", "family"),
    [
        ("Xyz-Mir-77-P1_pre", "Xyz-Mir-77-P1_5p", "Mir-77"),
        ("xyz-mir-77a-1", "xyz-miR-77a-5p", "Mir-77"),
        ("my hairpin", "anything", "my"),
    ],
)
def test_a_reference_replaces_the_library(fasta, precursor, mature, family):
    hairpin = list(as_rna(EXCERPT[3667:3727], "-"))
    hairpin[30] = "C" if hairpin[30] != "C" else "A"
    references = [fasta({precursor: "".join(hairpin)}), fasta({mature: as_rna(MIR_5)})]
    result = mirsift.annotate(CLUSTER_FILE, reference=references)
    (gene,) = result.loci
    assert (gene["family"], gene["sequence_5p"]) == (family, as_rna(MIR_5))
    assert result.summary["clade"] is None


def test_a_reference_joins_plant_families_with_one_mature(fasta):
    mature = "TGACAGAAGAGAGTGAGCAC"
    names = ["Xyz-MIR156a", "Xyz-MIR156b", "Xyz-MIR157a"]
    hairpins = {name: plant_gene(mature, 50 + 3 * n)[300:] for n, name in enumerate(names)}
    matures = {name.replace("MIR", "miR"): mature for name in names}
    genome = {name: noise(200) + bases + noise(200, 1) for name, bases in hairpins.items()}
    result = mirsift.annotate(genome, reference=[fasta(hairpins), fasta(matures)])
    assert column(result.loci, "family") == ["MIR156"] * 3 and result.summary["model"] == "plant"


def test_a_damaged_reference_never_crashes(fasta):
    rng = random.Random(0)
    for _ in range(25):
        hairpin = list(EXCERPT[3662:3731].upper())
        for _ in range(rng.randrange(8)):
            at = rng.randrange(len(hairpin))
            hairpin[at : at + rng.choice([1, 9])] = rng.choice(["", "N", "N" * 12, noise(300)])
        bases = reverse_complement("".join(hairpin))
        start = rng.randrange(len(bases))
        arm = bases[start : start + rng.choice([1, 12, 22, 35])]
        name = rng.choice(["Dme-Mir-2_pre", "ath-MIR1", "x", "dme-mir-5"])
        try:
            result = mirsift.annotate({"s": CLUSTER}, reference=fasta({name: bases, "a": arm}))
        except ValueError as error:
            assert "reference" in str(error)
        else:
            assert len(result.loci) <= 2


def test_sequence_names_stay_text(annotate, fasta):
    names = ["=1+1", "HG002#1#chr1", "a;b=c", "<script>", "é"]
    folder = annotate(fasta(dict.fromkeys(names, EXCERPT[3600:3790])))
    assert column(rows(folder / "mirnas.tsv"), "seqid") == ["'=1+1", *names[1:]]
    again = mirsift.annotate(dict.fromkeys(names, EXCERPT[3600:3790]), loci=folder / "mirnas.tsv")
    assert column(again.loci, "seqid") == names


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--species", "D. melanogaster"], "short prefix"),
        (["--reference", "none"], "give reads"),
        (["--reference", "none", "--reference", "a.fa"], "only one"),
        (["--umi-dedup"], "none were given"),
        (["--reference", CLUSTER_FILE], "no miRNA precursor"),
        (["--known", "missing.fa"], "missing.fa"),
        ([CLUSTER_FILE], "mir-309-cluster"),
    ],
)
def test_misuse(cli, tmp_path, args, message):
    outcome = cli("annotate", CLUSTER_FILE, *args, "-o", tmp_path / "out")
    assert outcome.code in (1, 2) and message in outcome.err
    assert list(tmp_path.iterdir()) == []


def test_rapeseed_keeps_its_copies_apart(data):
    stem = data / "genomes" / "bna_Darmor_scaffolds"
    result = mirsift.annotate(f"{stem}.fa.gz")
    genes = pd.DataFrame(result.loci)
    listed = pd.read_csv(f"{stem}.mirbase22.bed", sep="\t", header=None).iloc[:, :6]
    conserved = listed[listed[3].str.contains(r"MIR(?:1[5-7]\d|39\d)(?!\d)")]
    assert result.summary["model"] == "plant" and len(conserved) > 20
    for seqid, start, end, _, _, strand in conserved.itertuples(index=False):
        here = genes[(genes.seqid == seqid) & (genes.strand == strand)]
        assert ((here.start < (start + end) / 2) & ((start + end) / 2 < here.end)).sum() == 1


def test_a_cut_genome_is_an_error(cli, tmp_path):
    (path := tmp_path / "genome.fa.gz").write_bytes(gzip.compress(CLUSTER_FILE.read_bytes())[:-99])
    outcome = cli("annotate", path, "-o", tmp_path / "out")
    assert outcome.code == 1 and "genome.fa.gz" in outcome.err
    assert list(tmp_path.iterdir()) == [path]
