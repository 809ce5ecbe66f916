import itertools
import os
import subprocess
import sys
import threading

import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given, settings
from hypothesis import strategies as st

import mirsift
from genomes import (
    CLUSTER,
    CLUSTER_FILE,
    EXCERPT,
    LOCI,
    LOOSE,
    as_rna,
    calls_on,
    genome,
    noise,
    reverse_complement,
)
from mirsift.scanning.genome_pass import CHUNK_SIZE
from mirsift.scanning.sources import BLOCK_LETTERS

pytestmark = pytest.mark.filterwarnings("ignore:.*run past the end")

GENOME = genome()
MODELS = ["animal", "plant"]


def scan(source=GENOME, model="animal", **options):
    return list(mirsift.scan(source, model, **{"max_false_per_mb": LOOSE, "n_jobs": 1} | options))


@pytest.fixture(scope="module")
def hits():
    found = scan()
    assert len(found) > 30
    return found


def test_defaults_find_the_cluster():
    found = list(mirsift.scan(CLUSTER_FILE))
    calls = [len(calls_on(found, *locus, "-")) for locus in LOCI]
    assert max(calls) == 1 and sum(calls) >= 5
    assert all(hit.start > 3150 and hit.end < 4350 for hit in found)


@pytest.mark.parametrize("model", MODELS)
def test_hits_describe_the_genome(model):
    found = scan(model=model, max_false_per_mb=None, min_score=0)
    assert {hit.strand for hit in found} == {"+", "-"}
    folded = mirsift.fold([hit.sequence for hit in found])
    assert [hit.structure for hit in found] == list(folded.structures)
    assert [hit.mfe for hit in found] == pytest.approx(folded.energies)
    for hit in found:
        dna = GENOME[hit.seqid]
        cut = dna[hit.start : hit.end]
        assert hit.id == f"{hit.seqid}:{hit.start + 1}-{hit.end}:{hit.strand}"
        assert hit.sequence == as_rna(cut, hit.strand)
        assert hit.sequence_5p == as_rna(dna[hit.start_5p : hit.end_5p], hit.strand)
        assert hit.sequence_3p == as_rna(dna[hit.start_3p : hit.end_3p], hit.strand)
        five, three = hit.arms
        assert 0 <= five.start < five.stop <= three.start < three.stop <= len(cut)
        assert hit.masked == pytest.approx(sum(map(str.islower, cut)) / len(cut), abs=1e-3)


def test_hits_are_sorted_and_merged(hits):
    names = list(GENOME)
    keys = [(names.index(hit.seqid), hit.start, hit.end, hit.strand) for hit in hits]
    assert keys == sorted(set(keys))
    for a, b in itertools.combinations(hits, 2):
        if (a.seqid, a.strand) == (b.seqid, b.strand):
            assert 2 * (min(a.end, b.end) - b.start) <= min(len(a.sequence), len(b.sequence))


@pytest.mark.parametrize("model", MODELS)
def test_chunks_and_threads_change_nothing(model):
    everything = {"model": model, "max_false_per_mb": None, "min_score": 0}
    whole = scan(**everything)
    for size, threads in [(397, 2), (1000, 1), (4099, 3)]:
        assert scan(chunk_size=size, n_jobs=threads, **everything) == whole


@pytest.mark.parametrize("model", MODELS)
def test_the_reverse_complement_mirrors_the_hits(model):
    everything = {"model": model, "max_false_per_mb": None, "min_score": 0}
    mirrored = scan({name: reverse_complement(dna) for name, dna in GENOME.items()}, **everything)
    assert {
        (h.seqid, len(GENOME[h.seqid]) - h.end, h.strand == "-", h.sequence, h.score, str(h.arms))
        for h in mirrored
    } == {
        (h.seqid, h.start, h.strand == "+", h.sequence, h.score, str(h.arms))
        for h in scan(**everything)
    }


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(
    ("boundary", "size"),
    [(3000, 3000), (BLOCK_LETTERS, CHUNK_SIZE), (CHUNK_SIZE, CHUNK_SIZE)],
    ids=["small chunk", "read block", "default chunk"],
)
def test_a_hairpin_across_a_boundary_is_called_once(fasta, strand, boundary, size):
    piece = EXCERPT[3630:3763] if strand == "-" else reverse_complement(EXCERPT[3630:3763])
    starts = [boundary - 32 - inside for inside in (-1, 0, 1, 5, 35, 68, 69)]
    path = fasta({str(at): "N" * (at - 500) + noise(500) + piece + noise(2500) for at in starts})
    found = scan(path, chunk_size=size)
    calls = [
        calls_on([hit for hit in found if hit.seqid == str(at)], at + 32, at + 101, strand)
        for at in starts
    ]
    assert [len(each) for each in calls] == [1] * len(starts)
    assert len({(hit.sequence, hit.score) for (hit,) in calls}) == 1


def test_gaps_split_a_sequence_as_contig_ends_do():
    parts = [CLUSTER[:640], CLUSTER[640:]]
    apart = scan(list(zip("ab", parts, strict=True)))
    joined = scan({"a": ("N" * 10).join(parts)})
    assert [(h.sequence, h.score) for h in joined] == [(h.sequence, h.score) for h in apart] != []


def test_a_higher_threshold_only_filters(hits):
    least = sorted(hit.score for hit in hits)[len(hits) // 2]
    assert scan(max_false_per_mb=None, min_score=least) == [h for h in hits if h.score >= least]
    assert max(hit.false_per_mb for hit in hits) <= LOOSE


def test_lower_case_is_scanned_unless_skipped():
    upper, lower = scan({"a": CLUSTER}), scan({"a": CLUSTER.lower()})
    assert lower == [hit._replace(masked=1) for hit in upper] != []
    half = scan({"a": CLUSTER[:660].lower() + CLUSTER[660:]}, skip_masked=True)
    assert half == scan({"a": "N" * 660 + CLUSTER[660:]}) != []


intervals = st.lists(st.tuples(st.integers(0, 12_000), st.integers(1, 3000)), max_size=4)


@settings(max_examples=20)
@given(regions=intervals, excluded=intervals, size=st.integers(1500, 20_000))
def test_regions_and_exclusions_only_filter(hits, tmp_path_factory, regions, excluded, size):
    bed = tmp_path_factory.mktemp("bed") / "excluded.bed"
    bed.write_text("".join(f"one\t{start}\t{start + length}\n" for start, length in excluded))
    wanted = {at for start, n in regions or [(0, 20_000)] for at in range(start, start + n)}
    wanted -= {at for start, length in excluded for at in range(start, start + length)}
    texts = [f"one:{start + 1:,}-{start + length}" for start, length in regions] or "one"
    assert scan(regions=texts, exclude=bed if excluded else (), chunk_size=size) == [
        hit for hit in hits if hit.seqid == "one" and wanted.issuperset(range(hit.start, hit.end))
    ]


def test_regions_and_exclusions_are_exact_to_the_base(hits, tmp_path):
    hit, bed = hits[0], tmp_path / "excluded.bed"
    for left, right in [(0, 0), (1, 0), (0, 1)]:
        start, end = hit.start + left, hit.end - right
        bed.write_text(f"track name=x\r\n# note\r\none 0 {start}\r\none\t{end}\t99999\tx\r\n")
        assert (hit in scan(regions=f"one:{start + 1}-{end}")) == (left == right)
        assert (hit in scan(regions="one", exclude=bed)) == (left == right)


def test_region_names_may_hold_colons():
    records = {"HLA:01:02": CLUSTER, "a": CLUSTER, "a:1-700": CLUSTER}
    whole = len(scan({"a": CLUSTER}))
    part = len(scan({"a": CLUSTER}, regions="a:1-700"))
    assert 0 < part < whole
    for region, name, count in [
        ("HLA:01:02", "HLA:01:02", whole),
        ("HLA:01:02:1-700", "HLA:01:02", part),
        ("{a:1-700}", "a:1-700", whole),
        ("{a}:1-700", "a", part),
    ]:
        assert [hit.seqid for hit in scan(records, regions=region)] == [name] * count
    with pytest.raises(ValueError, match="both a sequence and a part"):
        scan(records, regions="a:1-700")


def test_known_matures_name_their_hits(fasta):
    matures = {"miR-5-5p": "AAAGGAACGAUCGUUGUGAUAUG", "as-dna": "aaaggaacgatcgttgtgatatg"}
    found = scan(CLUSTER_FILE, known=fasta(matures | {"near": "AAAGGAACGAUCGUUGUGAUAUC"}))
    named = [hit for hit in found if hit.known]
    assert named == calls_on(found, *LOCI[3], "-")
    assert named[0].known == "miR-5-5p,as-dna"
    with pytest.raises(ValueError, match="'s0' has 80 bases"):
        scan(known=fasta([noise(80)]))


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("reach", [-3, 0, 4])
def test_a_known_mature_becomes_the_arm(fasta, strand, reach):
    dna = CLUSTER if strand == "-" else reverse_complement(CLUSTER)
    plain = max(scan({"a": dna}), key=lambda hit: hit.score)
    start = plain.start - reach
    mature = as_rna(dna[start : start + 22], plain.strand)
    files = [fasta({"other": noise(22)}), fasta({"mine": mature})]
    found = scan({"a": dna}, known=files)
    (hit,) = (hit for hit in found if hit.known and hit.strand == plain.strand)
    assert mature == (hit.sequence_5p if hit.strand == "+" else hit.sequence_3p)
    assert (hit.start, hit.end, hit.score) == (min(start, plain.start), plain.end, plain.score)
    assert [hit.structure] == mirsift.fold([hit.sequence]).structures
    assert [each.start for each in found] == sorted(each.start for each in found)
    assert scan({"a": dna}, known=files, chunk_size=plain.start) == found


def test_records_too_short_to_scan_are_counted(cli, fasta):
    records = {"long": CLUSTER, "empty": ""} | {f"r{n}": noise(60 + 30 * n, n) for n in range(3)}
    with pytest.warns(UserWarning, match="3 of 5 sequences are too short.*mirsift classify"):
        list(mirsift.scan(records))
    assert "3 of 5 sequences are too short" in cli("scan", fasta(records)).err


def test_sources_are_alike(fasta):
    expected = scan({"a": CLUSTER})
    wrapped = "\r\n".join(CLUSTER[at : at + 60] for at in range(0, len(CLUSTER), 60))
    for sequence in (CLUSTER.encode(), as_rna(CLUSTER), Seq(CLUSTER), wrapped):
        assert scan(iter([("a", sequence)])) == expected
    assert scan([fasta({"a": CLUSTER}), fasta({"b": "A" * 300})]) == expected
    assert scan([SeqRecord(Seq(CLUSTER), id="a")]) == expected
    assert scan(fasta({"a with a description": wrapped})) == expected


@pytest.mark.parametrize("threads", [1, 2])
def test_the_iterator_is_lazy(threads):
    numbers, before = itertools.count(), threading.active_count()
    endless = ((f"c{number}", CLUSTER) for number in numbers)
    found = mirsift.scan(endless, n_jobs=threads, chunk_size=1000)
    assert next(numbers) == 0
    assert next(found).seqid == "c1"
    found.close()
    assert next(numbers) < 20
    assert threading.active_count() == before


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"source": [("a", "ACGT"), ("a", "ACGT")]}, ValueError, "'a' is repeated"),
        ({"source": [("", "ACGT")]}, ValueError, "no name"),
        ({"source": [("a", "AC-GT")]}, ValueError, "sequence 'a': '-' is not a nucleotide"),
        ({"source": [("a", None)]}, TypeError, "expected str or bytes"),
        ({"source": [CLUSTER]}, TypeError, "pair"),
        ({"source": CLUSTER}, TypeError, "wrap a sequence"),
        ({"source": "missing.fa"}, FileNotFoundError, "missing.fa"),
        ({"min_score": 0.5}, ValueError, "not both"),
        ({"min_score": float("nan"), "max_false_per_mb": None}, ValueError, "from 0 to 1"),
        ({"max_false_per_mb": float("nan")}, ValueError, "above 0"),
        ({"chunk_size": 0}, ValueError, "positive"),
        ({"regions": "three"}, ValueError, "no such sequence"),
        ({"regions": "tiny:5-9"}, ValueError, "only 4 bases"),
        ({"regions": ["one", "one:90-10"]}, ValueError, "backwards"),
        ({"regions": "one:0-10"}, ValueError, "count from 1"),
    ],
)
def test_bad_arguments_are_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        scan(**arguments)


@pytest.mark.parametrize("model", MODELS)
def test_repeats_cause_no_flood(model):
    units = ["A", "AT", "GC", "GT", "CA", "CAG", "AAT", "GATC", "GGGGCC", "TTAGGG", "N"]
    records = {unit: unit * (4000 // len(unit)) for unit in units}
    for seed, length in enumerate([5000, *[200] * 20]):
        arm = noise(length, seed)
        records[f"palindrome{seed}"] = noise(100) + arm + reverse_complement(arm) + noise(100)
    assert len(list(mirsift.scan(records, model))) <= 2


def test_instruction_sets_agree_without_scikit_learn():
    script = (
        "import sys, mirsift\n"
        f"for hit in mirsift.scan({str(CLUSTER_FILE)!r}, min_score=0): print(hit.id, hit.score)\n"
        "assert 'sklearn' not in sys.modules"
    )
    expected = scan(CLUSTER_FILE, max_false_per_mb=None, min_score=0)
    for name in mirsift._core.instruction_sets():
        env = os.environ | {"MIRSIFT_SIMD": name}
        lines = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
        scores = {id: float(score) for id, score in map(str.split, lines.splitlines())}
        assert scores == pytest.approx({hit.id: hit.score for hit in expected}, abs=1e-4)
