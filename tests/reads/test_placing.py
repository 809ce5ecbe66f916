import pickle
import shutil
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from training.reads import peers

from mirsift._core.reads import MARGIN, MAX_PLACES
from mirsift._core.sequence import Batch
from mirsift.annotation.reads import Reads
from mirsift.scanning.genome_pass import GenomePass
from reads import made
from reads.made import bases, collapsed, reverse, seeded


class Chunks:
    """A search that finds the chunks themselves."""

    margin = MARGIN

    def scan(self, chunk):
        return chunk


def chunks(genome, size):
    return list(GenomePass({"chr": genome}, Chunks(), chunk_size=size).stream())


def fate(tmp_path, read, genome):
    row = made.summary(collapsed(tmp_path / "a.fa", read), genome=genome, adapter="none")
    return [name for name in made.FATES if row[name]]


@pytest.mark.skipif(not shutil.which("bowtie"), reason="needs bowtie")
def test_exact_places_are_bowties(tmp_path):
    rng = seeded()
    unit = bases(rng, 60)
    copies = (rng.choice([unit, reverse(unit), unit[:40]]) + bases(rng, 90) for _ in range(30))
    gapped = made.GENOME[:3000] + "NNN" + made.GENOME[3000:].lower()
    genome = {"a": gapped, "b": "".join(copies), "c": bases(rng, 30)}
    reads = {bases(rng, 20) for _ in range(100)} | {genome["c"][:20], reverse(genome["c"][-19:])}
    for text in rng.choices([made.GENOME, genome["b"], reverse(genome["b"])], k=3000):
        at = rng.randrange(len(text) - 30)
        reads.add(text[at : at + rng.randint(18, 30)])
    placed = made.place(collapsed(tmp_path / "a.fa", reads), genome, 700, 2, adapter="none").kernel
    theirs = set(peers.bowtie(reads, genome, tmp_path, "-v", 0, "-a"))
    places = zip(genome, placed.exact_places(Batch(genome.values())), strict=True)
    ours = {(made.dna(read), name, *at) for name, found in places for read, *at in found}
    assert ours == theirs
    tags, copies = placed.exact_copies()
    assert dict(zip(map(made.dna, tags), copies, strict=True)) == Counter(
        read for read, *_ in theirs
    )


def test_tails_and_one_mismatch_are_allowed(tmp_path):
    genome = bases(seeded(), 200)
    read = genome[50:72]

    def changed(*positions):
        return "".join(reverse(base) if at in positions else base for at, base in enumerate(read))

    for positions in [(), (21,), (19, 20, 21), (0,), (9,), (18,), (9, 21)]:
        assert fate(tmp_path, [changed(*positions)] * 5, genome) == ["other"], positions
        assert fate(tmp_path, [changed(*positions)] * 5, reverse(genome)) == ["other"], positions
    for positions in [(3, 9), (9, 18), (17, 18, 19, 20, 21)]:
        assert fate(tmp_path, [changed(*positions)] * 5, genome) == ["unplaced"], positions


@pytest.mark.parametrize(
    ("copies", "expected"), [(MAX_PLACES, "other"), (MAX_PLACES + 1, "repeats")]
)
def test_the_limit_on_copies(tmp_path, copies, expected):
    rng = seeded()
    read = bases(rng, 22)
    assert fate(tmp_path, [read], "".join(read + bases(rng, 30) for _ in range(copies))) == [
        expected
    ]


def test_a_satellite_leaves_little_in_the_journal(tmp_path):
    unit = bases(seeded(), 171)
    reads = [(unit * 2)[at : at + 22] for at in range(171)] * 5
    search = Reads.load(collapsed(tmp_path / "a.fa", reads)).search
    sizes = [len(result) for result in GenomePass({"chr": unit * 12_000}, search).stream()]
    assert sizes[0] < 100_000
    assert max(sizes[1:]) < 10


@pytest.fixture(scope="module")
def repetitive(tmp_path_factory):
    """Reads, the chunks of a genome with many copies of two genes, and what is found there."""
    rng = seeded()
    few, many = (made.dna(g.before + g.sequence + g.after) for g in made.genes()[:2])
    parts = [few] * 20 + [many] * 70 + [reverse(many)] * 20 + [made.GENOME[3000:4500]]
    rng.shuffle(parts)
    genome = "".join(part + bases(rng, 40) for part in parts)
    whole = made.place(made.LIBRARY, genome)
    assert whole.count([]).libraries["repeats"][0] > 0
    return Reads.load(made.LIBRARY), chunks(genome, 1500), outcome(whole)


def outcome(placed):
    return placed.calls(made.judge()), placed.count(made.genes()), placed.count([])


@settings(max_examples=15)
@given(st.randoms(use_true_random=False))
def test_chunks_may_run_anywhere_in_any_order_and_twice(repetitive, rng):
    reads, pieces, expected = repetitive
    workers = [reads.search, pickle.loads(pickle.dumps(reads.search))]
    tasks = pieces * rng.randint(1, 3)
    if rng.random() < 0.7:
        rng.shuffle(tasks)
    results = {chunk.number: rng.choice(workers).scan(chunk) for chunk in tasks}
    assert outcome(reads.gather(results[number] for number in sorted(results))) == expected


def test_a_result_of_other_reads_is_refused(repetitive, tmp_path):
    reads, pieces, _ = repetitive
    other = Reads.load(collapsed(tmp_path / "a.fa", [made.GENOME[:22]]))
    assert other.search.describe() != reads.search.describe()
    with pytest.raises(ValueError, match="not those of these reads"):
        other.gather([reads.search.scan(pieces[0])])
