"""The table writer."""

import csv
import io

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mirsift._io.fasta import read_batches
from mirsift._io.table_reader import read_table
from mirsift._io.table_writer import write_table
from mirsift.cli.record_table import RecordTable


def written(table, path, threads=1, **options):
    out = io.BytesIO()
    table.write(read_batches(path, **options), out, threads)
    return [line.split("\t") for line in out.getvalue().decode().splitlines()]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=50)
@given(st.lists(st.floats() | st.integers(-(2**33), 2**33).map(float), min_size=1))
def test_numbers_read_back_exactly(fasta, values):
    table = RecordTable(["x"] * len(values), lambda _: [np.array([values])])
    cells = written(table, fasta(["A"]))[1][1:-1]
    np.testing.assert_array_equal([float(cell or "nan") for cell in cells], values)


def test_every_kind_of_block_around_a_note(fasta):
    blocks = [
        np.asfortranarray([[1, 0.5], [12, -3]], dtype=np.float32),
        np.array([[0, 2, 0], [1, 0, 0]]),
        np.array([True, False]),
        ["a\tb\nc", "é"],
    ]
    table = RecordTable(list("abcdef"), lambda _: blocks, extra_columns=["g"])
    assert written(table, fasta(["A", "", "C"])) == [
        ["id", "a", "b", "c", "d", "e", "f", "note", "g"],
        ["s0", "1", "0.5", "0", "2", "0", "true", "", "a b c"],
        ["s1", "", "", "", "", "", "", "empty sequence", ""],
        ["s2", "12", "-3", "1", "0", "0", "false", "", "é"],
    ]


@pytest.mark.parametrize(("threads", "max_records"), [(1, 1), (1, 7), (3, 1000)])
def test_rows_stay_with_their_records(fasta, threads, max_records):
    lengths = np.random.default_rng(0).integers(0, 4, 300)
    table = RecordTable(["x"] * 2000, lambda batch: [np.tile(batch.lengths()[:, None], 2000)])
    rows = written(table, fasta(["A" * n for n in lengths]), threads, max_records=max_records)
    assert [(row[0], row[1], row[2000], bool(row[2001])) for row in rows[1:]] == [
        (f"s{i}", str(n or ""), str(n or ""), n == 0) for i, n in enumerate(lengths)
    ]


def text_of(table, delimiter="\t"):
    out = io.BytesIO()
    write_table(out, table, delimiter)
    return out.getvalue()


def test_columns_and_rows_give_the_same_text():
    columns = {
        "=lib": np.array([2**40, -1]),
        "strand": ["+", "-"],
        "name": ["-3", "caf\udce9"],
        "mixed": [None, np.float32(0.5)],
        "flag": np.array([True, False]),
    }
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    expected = b"'=lib\tstrand\tname\tmixed\tflag\n1099511627776\t+\t'-3\t\ttrue\n"
    assert text_of(columns) == text_of(rows) == expected + b"-1\t-\tcaf\xe9\t0.5\tfalse\n"
    with pytest.raises(ValueError, match="one length"):
        text_of({"a": [1], "b": [1, 2]})


@pytest.mark.parametrize("delimiter", ["\t", ","])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.lists(st.text("=+-@\"'a,;\xa0", min_size=1, max_size=4), min_size=1))
def test_text_is_no_formula_and_reads_back(tmp_path, delimiter, texts):
    path = tmp_path / "table"
    path.write_bytes(text_of({"n": range(len(texts)), "@text": texts, "m": texts}, delimiter))
    assert read_table(path, ["n"]).column("@text") == texts
    shown = [row[1] for row in csv.reader(path.read_text().splitlines(), delimiter=delimiter)]
    assert all(cell in ("+", "-") or cell[0] not in '=+-@"' for cell in shown)
