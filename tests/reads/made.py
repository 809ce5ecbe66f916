"""Made-up libraries of the example's genes, as each kit and each collapser would write them."""

import random
import warnings
from collections import Counter
from functools import cache
from pathlib import Path

import mirsift
from mirsift.annotation.reads import Gene, Reads
from mirsift.models import load_model
from mirsift.scanning.genome_pass import GenomePass

EXAMPLES = Path(__file__).parents[2] / "examples"
LIBRARY = EXAMPLES / "simulated-reads.fq.gz"
EXAMPLE = EXAMPLES / "mir-309-cluster.fa"
GENOME = "".join(EXAMPLE.read_text().upper().splitlines()[1:])

TRUSEQ = "TGGAATTCTCGGGTGCCAAGG"
ILLUMINA = "AGATCGGAAGAGCACACGTCT"
UNLISTED = "CTGACGTTAGCATGCAGTCAT"
_END = "ATCTCGTATGCCGTCTTCTGCTTG"
_INDEX = "GAACTCCAGTCACATCACG" + _END
# What a kit adds before and after an insert. N is a random base.
KITS = {
    "TruSeq small RNA or NEXTflex v4": ("", TRUSEQ + _INDEX[1:]),
    "NEXTflex v3 or earlier": ("NNNN", "NNNN" + TRUSEQ + _INDEX[1:]),
    "NEBNext": ("", ILLUMINA + _INDEX),
    "QIAseq miRNA": ("", "AACTGTAGGCACCATCAAT" + "N" * 12 + ILLUMINA + _INDEX),
    "Illumina v1.5": ("", _END),
    "Illumina v1": ("", _END[3:]),
    "SMARTer or CATS": ("NNN", "A" * 15 + ILLUMINA + _INDEX),
    "BGI or MGI": ("", "AGTCGGAGGCCAAGCGGTCTTAGGAAGACAA"),
    "unlisted": ("", UNLISTED + ILLUMINA + _INDEX),
}
FATES = ["no_adapter", "too_short", "too_long", "ambiguous", "duplicates"]
FATES += ["unplaced", "repeats", "other", "mirna"]
COLLAPSERS = {
    "miRDeep2": "seq_{rank}_x{count}",
    "miRge": "seq{rank}_{count}",
    "fastx_collapser": "{rank}-{count}",
    "UEA Workbench": "{read}({count})",
    "VSEARCH": "read{rank};size={count};",
}


def bases(rng, length):
    return "".join(rng.choices("ACGT", k=length))


def reverse(dna):
    return dna.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def dna(rna):
    return rna.replace("U", "T")


def sequenced(inserts, kit, rng, cycles=75):
    before, after = KITS[kit]
    reads = ((before + insert + after).ljust(cycles, "G")[:cycles] for insert in inserts)
    return ["".join(rng.choice("ACGT") if c == "N" else c for c in read) for read in reads]


def fastq(path, reads, name="r{}"):
    records = (f"@{name.format(i)}\n{r}\n+\n{'I' * len(r)}\n" for i, r in enumerate(reads))
    path.write_text("".join(records))
    return path


def collapsed(path, reads, collapser="miRDeep2"):
    ranked = enumerate(Counter(reads).most_common(), 1)
    name = COLLAPSERS[collapser].format
    path.write_text("".join(f">{name(rank=i, count=n, read=r)}\n{r}\n" for i, (r, n) in ranked))
    return path


def place(specs, genome=GENOME, chunk_size=1 << 17, threads=1, **options):
    reads = Reads.load(specs, **options)
    source = {"chr": genome} if isinstance(genome, str) else genome
    search = GenomePass(source, reads.search, chunk_size=chunk_size, threads=threads)
    return reads.gather(search.stream())


def annotated(reads, genome=GENOME, **options):
    """By the reads alone."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "library .*: only .* have a place")
        return mirsift.annotate({"chr": genome}, reads, reference="none", threads=1, **options)


def summary(path, **options):
    """The library's row of libraries.tsv."""
    return {name: cells[0] for name, cells in place(path, **options).count([]).libraries.items()}


@cache
def judge(name="animal"):
    return load_model(name)


def passed(placed, model="animal", **options):
    calls = placed.calls(judge(model), plant=model == "plant", **options)
    return [call for call in calls if call.log_odds >= 0]


def gene(call, name):
    def within(arm):
        forward = arm[0] - call.start, arm[1] - call.start
        return forward if call.strand == "+" else (call.end - arm[1], call.end - arm[0])

    arms = within(call.arm_5p), within(call.arm_3p)
    names = f"{name}_5p", f"{name}_3p"
    return Gene(name, call.sequence, call.flank_5p, call.flank_3p, *arms, call.mature_arm, names)


@cache
def genes():
    return [gene(call, f"g{index}") for index, call in enumerate(passed(place(LIBRARY)))]


def inserts(rng, size=600):
    """Reads of the genes' arms with loose ends and tails, and some that have no place."""
    arms = [
        (dna(g.before + g.sequence + g.after), len(g.before) + start, len(g.before) + end)
        for g in genes()
        for start, end in (g.arm_5p, g.arm_3p)
    ]
    made = [bases(rng, rng.randint(18, 30)) for _ in range(size // 6)]
    for text, start, end in rng.choices(arms, [rng.expovariate() for _ in arms], k=size):
        start += rng.choices([-1, 0, 1], [1, 18, 1])[0]
        end += rng.choices([-1, 0, 1], [2, 7, 1])[0]
        made.append(text[start:end] + rng.choices(["", "T"], [9, 1])[0])
    rng.shuffle(made)
    return made


def seeded(seed=0):
    return random.Random(seed)
