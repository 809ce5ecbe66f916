"""Feature tables and family tables, as spreadsheets save them."""

import gzip
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genomes import mutations
from mirsift._fit import feature_table
from mirsift._io.numbers import BadNumberError, read_numbers
from mirsift._io.table_reader import TableReader, read_table

CLEAN = "id,label,dG,count\na,1,-0.445,1250\nb,0,-0.35,12\nc,0,1e-05,7\n"


@pytest.fixture
def write(tmp_path):
    def write(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def read(path):
    table = read_table(path)
    uses = feature_table.column_uses(table, None, ())
    labels = feature_table.read_labels(table, uses["classes"][0], None)
    return feature_table.row_ids(table), labels.tolist(), table.numbers(uses["features"]).tolist()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode("utf-8-sig"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
        CLEAN.replace("1250", '"1,250"').replace("-0", "\u22120"),
        CLEAN.replace(",", " , ").replace("a , 1", "a , TRUE"),
        CLEAN.replace("\n", ",,\n,,,,,\n"),
        CLEAN.replace("-0.35", "-35%"),
        CLEAN.replace("id,", ",", 1),
        CLEAN.replace("id,", "", 1),
        CLEAN.replace("\nb", "\nid,label,dG,count\nb"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "My hairpins,,,\nExported,today,,\n\n" + CLEAN,
        CLEAN.replace("count", 'count,"a\nremark"').replace("12\n", '12,"see, above\nand below"\n'),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
    ids=lambda _: "",
)
def test_dialects_read_alike(write, content):
    values = [[-0.445, 1250], [-0.35, 12], [1e-5, 7]]
    assert read(write(content)) == (["a", "b", "c"], [True, False, False], values)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("-0.35", ""), "line 3: column 'dG' is empty"),
        (CLEAN.replace("-0.35", "#DIV/0!"), "line 3: '#DIV/0!' in column 'dG'"),
        (CLEAN.replace("-0.35", "NaN"), "line 3: 'NaN' in column 'dG'"),
        (CLEAN.replace("-0.35", "-0,35"), "line 3: 5 cells, but the header has 4"),
        (CLEAN.replace("-0.35", '"-0,35"'), "line 3: .* points and commas are mixed"),
        (
            "id;label;n\na;1;1,250\nb;0;12\n",
            "line 2: '1,250' in column 'n' may have a decimal mark",
        ),
        (CLEAN.replace("-0.445", "(0.4)").replace("-0.35", "(0.3)"), "line 2: .* in column 'dG'"),
        ("id;label;n\na;1;730\nb;0;2.500\n", "line 3: '2.500' in column 'n' may have a decimal"),
        (CLEAN.replace("b,0", "b,maybe"), "line 3: the label 'maybe'"),
        (CLEAN.replace("a,1", "a,0"), "has no positives"),
        (CLEAN.replace("label", "kind"), "--label"),
        (CLEAN.replace("count", "dG"), "2 columns named 'dG'"),
        (CLEAN.partition("\n")[0], "no rows"),
        ("", "is empty"),
        ("id label\na 1\n", "no columns"),
        (">a\nACGU\n", "is FASTA"),
        (b"PK\x03\x04\0\0", "save the sheet as CSV"),
    ],
    ids=lambda _: "",
)
def test_faults_are_located(write, content, message):
    with pytest.raises(ValueError, match=message):
        read(write(content))


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("second", ['"r8', 'r8"', "r8"])
def test_a_stray_quote_swallows_no_row(write, delimiter, second):
    ids = [f"r{row}" for row in range(12)]
    ids[2], ids[8] = '"r2', second
    table = read_table(write("".join(f"{id}{delimiter}1\n" for id in ["id", *ids])))
    assert (table.column("id"), table.lines) == (ids, list(range(2, 14)))


def test_rows_are_streamed(write):
    reader = TableReader(write("a\tb\n" + "1\t2\n" * 500 + "1\t2\t3\n"))
    assert reader.read(400).lines[-1] == 401
    with pytest.raises(ValueError, match="line 502: 3 cells"):
        reader.read()


def test_fuzzed_tables_are_read_or_refused(write):
    quoted = 'id;"label";dG\n"a\nb";yes;-0,5\nc;no;"1.250,5"\n\'=d;no;3%\n'
    refused = 0
    for content in (each for text in (CLEAN, quoted) for each in mutations(text.encode(), 300)):
        try:
            ids, labels, values = read(write(content))
        except ValueError as error:
            assert "table.csv" in str(error)
            refused += 1
        else:
            assert len(ids) == len(labels) == len(values) and np.isfinite(values).all()
    assert 0 < refused < 600


@given(
    st.lists(st.integers(-(10**10), 10**10), min_size=1, max_size=4),
    st.sampled_from(["{:f}", "{:,f}", "{:.3f}", "{:,.3f}", "{:,.0f}", "{:g}", "{:e}"]),
    st.sampled_from([".,", ",."]),
)
def test_numbers_in_any_locale_are_right_or_refused(thousandths, style, marks):
    cells = [style.format(number / 1000) for number in thousandths]
    rows = [[cell.translate(str.maketrans(".,", marks))] for cell in cells]
    try:
        found = read_numbers(rows, [0], empty=False)
    except BadNumberError as error:
        assert re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", rows[error.row][0])
    else:
        assert found[:, 0].tolist() == [float(cell.replace(",", "")) for cell in cells]
