"""Scanning

Real sequence on both strands, beside the earlier release and ViennaRNA's local folding
(`mfe_window`, the routine of RNALfold). That is timed on a sample and scaled; it proposes hairpins
and scores none.
"""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import mirsift
from harness import RELEASE, Measure, Row, command, data, seconds, vienna

# The file, ViennaRNA's span, and the bases that are scanned.
GENOMES = {
    "animal": ("dme_dm3_chr2R.fa.gz", 120, 4_000_000),
    "plant": ("ath_TAIR10_chr1_first20Mb.fa.gz", 300, 2_000_000),
}
PEER_SAMPLE = 2_000
_LOCAL_FOLDING = """
model = RNA.md()
model.max_bp_span = model.window_size = {span}
for strand in sequences:
    compound = RNA.fold_compound(strand, model, RNA.OPTION_MFE | RNA.OPTION_WINDOW)
    compound.mfe_window_cb(lambda *found: None)
"""


def reverse_complement(rna: str) -> str:
    return rna.translate(str.maketrans("ACGU", "UGCA"))[::-1]


def scan_time(records: dict[str, str], model: str, threads: int = 1) -> float:
    loaded = mirsift.load_model(model)
    return seconds(lambda: list(mirsift.scan(records, loaded, n_jobs=threads)), budget=1)


def rows() -> Iterator[Row | Measure]:
    for model, (name, span, length) in GENOMES.items():
        genome = mirsift.read_fasta(data() / "genomes" / name).sequences[0][5_000_000:][:length]
        sample = genome[:PEER_SAMPLE]
        code = _LOCAL_FOLDING.format(span=span)
        release, taken = vienna(code, [sample, reverse_complement(sample)])
        # The windows at a sample's end are short, so half a span of it costs nothing.
        peer = (f"{release}, span {span}", taken * length / (PEER_SAMPLE - span / 2))
        size = f"{length / 1e6:g} Mb"

        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "genome.fa"
            path.write_text(f">genome\n{genome}\n")
            args = ("scan", path, "--model", model, "--threads", 1, "-o", f"{path}.gff3")
            sets = {f"`mirsift scan`, {model}": {}}
            if "avx2" in mirsift._core.instruction_sets()[1:]:
                sets[f"`mirsift scan`, {model}, AVX2"] = {"MIRSIFT_SIMD": "avx2"}
            for work, env in sets.items():
                runs = [
                    [command(*args, env=env, released=old)[0] for old in (False, True)]
                    for _ in range(2)
                ]
                now, before = map(min, zip(*runs, strict=True))
                yield Row(work, size, now, *peer)
                yield Row(work, size, now, RELEASE, before)
        one, two = (scan_time({"genome": genome}, model, threads) for threads in (1, 2))
        yield Measure(f"`mirsift.scan`, {model}, one thread", size, length / 1e6 / one, "Mb/s")
        yield Row(f"Two threads, {model}", size, two, "one thread", one)

        if model == "animal":
            contigs = {f"c{at}": genome[at : at + 500] for at in range(0, length, 500)}
            times = [scan_time(contigs, model, threads) for threads in (1, 2)]
            many = f"{len(contigs):,} contigs of 500 nt"
            yield Row("`mirsift.scan`, small contigs", many, times[0], *peer)
            yield Row("Two threads, small contigs", many, times[1], "one thread", times[0])
        yield from repeats(model, genome[:200_000])

    example = Path(__file__).parent.parent / "examples" / "mir-309-cluster.fa"
    yield Row("`mirsift scan`, start to finish", "8 kb", command("scan", example)[0])
    with tempfile.TemporaryDirectory() as folder:
        path, hit = Path(folder) / "hits.gff3", next(mirsift.scan(example))
        copies = (hit._replace(id=f"hit{number}") for number in range(50_000))
        mirsift.write_hits(copies, path)
        yield Row("`mirsift report`", "50,000 hits", command("report", path)[0])


def repeats(model: str, genome: str) -> Iterator[Measure]:
    """The worst of each kind of sequence, against as much real genome."""
    length, rng = len(genome), random.Random(0)

    def palindromes(arm: int) -> str:
        arms = (genome[at : at + arm] for at in range(0, length // 2, arm))
        return "".join(arm + reverse_complement(arm) for arm in arms)

    def mutated(rna: str) -> str:
        return "".join(rng.choice("ACGU") if rng.random() < 0.05 else base for base in rna)

    units = ("A", "AU", "GC", "GU", "CAG", "GAUC", "GGGGCC")
    tracts = [unit * (length // len(unit)) for unit in units]
    kinds = {
        "Microsatellites": [*tracts, mutated(tracts[1])],
        "Long palindromes": [palindromes(arm) for arm in (200, 5000)],
        "N runs": [
            "".join(genome[at : at + run] + "N" * run for at in range(0, length, 2 * run))
            for run in (5, 100, 5000)
        ],
    }
    loaded = mirsift.load_model(model)

    def timed(sequence: str) -> tuple[float, int]:
        hits = []

        def scan() -> None:
            hits[:] = mirsift.scan({"s": sequence}, loaded, n_jobs=1)

        return seconds(scan, budget=0.2), len(hits)

    usual, _ = timed(genome)
    for kind, sequences in kinds.items():
        times, calls = zip(*map(timed, sequences), strict=True)
        work, size = f"{kind}, {model}", f"{length // 1000} kb"
        yield Measure(f"{work}: time", size, max(times) / usual, "times a genome's")
        yield Measure(f"{work}: calls", size, max(calls), "calls")
