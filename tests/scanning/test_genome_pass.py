"""The pass over a genome, with a search that only reports what it was given."""

import os
import pickle
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from genomes import mutations, noise
from mirsift.scanning.genome_pass import GenomePass
from mirsift.scanning.journal import Journal

GENOME = {"a": noise(900), "b": noise(70, 1), "c": noise(500, 2)}


class Seen(NamedTuple):
    number: int
    pieces: list


class Echo:
    def __init__(self, margin=5, stop_at=None):
        self.margin, self.stop_at, self.calls = margin, stop_at, 0

    def describe(self):
        return {"the margin": self.margin}

    def scan(self, chunk):
        if chunk.number == self.stop_at:
            raise KeyboardInterrupt
        self.calls += 1
        chunk = pickle.loads(pickle.dumps(chunk))
        return Seen(chunk.number, [(p.name, p.offset, p.letters, p.own) for p in chunk])


def run(path, source=GENOME, search=None, resume=True):
    with Journal(path, resume=resume) as journal:
        return list(GenomePass(source, search or Echo(), chunk_size=100).run(journal))


@pytest.fixture
def stopped(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "journal", search=Echo(stop_at=8))
    return tmp_path / "journal"


@settings(max_examples=150)
@given(st.lists(st.integers(0, 200), min_size=1), st.integers(0, 40), st.integers(1, 150))
def test_pieces_cover_each_base_once_with_their_margins(tmp_path_factory, lengths, margin, size):
    records = {f"s{n}": noise(length, n) for n, length in enumerate([*lengths, 1])}
    path = tmp_path_factory.getbasetemp() / "pieces.fa"
    path.write_text("".join(f">{name}\n{dna[:7]}\n{dna[7:]}\n" for name, dna in records.items()))
    genome_pass = GenomePass(path, Echo(margin), chunk_size=size, threads=2)
    results = list(genome_pass.stream())
    assert results == list(GenomePass(records, Echo(margin), chunk_size=size).stream())
    assert [seen.number for seen in results] == list(range(len(results)))
    assert list(genome_pass.lengths.items()) == [(name, len(x)) for name, x in records.items()]
    owned = dict.fromkeys(records, "")
    for name, offset, letters, (start, end) in (each for seen in results for each in seen.pieces):
        assert offset == max(offset + start - margin, 0)
        assert letters.decode() == records[name][offset : offset + end + margin]
        owned[name] += letters[start:end].decode()
    assert owned == records


def test_a_damaged_journal_costs_only_the_damaged_chunks(stopped):
    expected, saved, calls = run(stopped.with_name("clean")), stopped.read_bytes(), set()
    start = saved.index(b"}\n") + 1
    for content in mutations(saved[start:], 150):
        stopped.write_bytes(saved[:start] + content)
        search = Echo()
        assert run(stopped, search=search) == expected
        calls.add(len(expected) - search.calls)
    assert min(calls) >= 2 and 7 in calls and not stopped.exists()


def test_a_file_that_is_no_journal_gets_a_warning(tmp_path):
    (path := tmp_path / "journal").write_text('{"journal format": 1}\n[0, [], 5, 0]')
    with pytest.warns(UserWarning, match="damaged, or from another version"):
        assert run(path) == run(tmp_path / "clean")


def test_saved_results_are_not_used_for_other_sequence(stopped):
    changed = GENOME | {"a": GENOME["a"][:450] + "N" + GENOME["a"][451:]}
    expected = run(stopped.with_name("clean"), changed)
    search = Echo()
    assert run(stopped, changed, search) == expected
    assert search.calls == len(expected) - 4


def test_without_resume_everything_is_searched(stopped):
    search = Echo()
    assert len(run(stopped, search=search, resume=False)) == search.calls


def test_a_journal_runs_no_code(tmp_path):
    with Journal(tmp_path / "journal", resume=False) as journal:
        journal[b"k" * 16] = os.getcwd
        with pytest.raises(TypeError, match="not getcwd"):
            journal[b"k" * 16]


def test_a_second_run_is_refused(cli, fasta, tmp_path):
    with Journal(tmp_path / "hits.gff3.resume", resume=False):
        outcome = cli("scan", fasta(GENOME), "-o", tmp_path / "hits.gff3")
        assert outcome.code == 1 and "another run is writing" in outcome.err
        assert (tmp_path / "hits.gff3.resume").exists()
