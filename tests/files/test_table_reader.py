"""Feature tables and family tables, as spreadsheets save them."""

import gzip

import pytest

from mirsift._fit.feature_tables import FeatureTable
from mirsift._fit.labelled import family_groups, read_families

CLEAN = "id,label,dG,count\na,1,-0.445,1250\nb,0,-0.35,12\nc,0,1e-05,7\n"


@pytest.fixture
def write(tmp_path):
    def write(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def read(path):
    table = FeatureTable.read(path)
    label = table.label_column()
    values = table.numbers(table.feature_columns(label))
    return table.ids(), table.labels(label, None).tolist(), values.tolist()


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
        (CLEAN.replace("b,0", "b,maybe"), "line 3: the label 'maybe'"),
        (CLEAN.replace("a,1", "a,0"), "has no positives"),
        (CLEAN.replace("label", "kind"), "--label"),
        (CLEAN.replace("count", "dG"), "2 columns named 'dG'"),
        (CLEAN.partition("\n")[0], "no rows"),
        ("", "no columns"),
        (">a\nACGU\n", "is FASTA"),
        (b"PK\x03\x04\0\0", "save the sheet as CSV"),
    ],
    ids=lambda _: "",
)
def test_faults_are_located(write, content, message):
    with pytest.raises(ValueError, match=message):
        read(write(content))


@pytest.mark.parametrize(
    "content",
    [
        "a\tlet-7\nb\tmir-1\n",
        "family;id\r\nlet-7;a\r\nmir-1;b\r\n;c\r\nmir-9;other\r\n",
        'Families\n\nspecies,name,Family\nhsa,">a first",let-7\nmmu,b,mir-1\nmmu,b,mir-1\n',
    ],
)
def test_family_tables(write, content):
    assert read_families(write(content), ["b", "c", "a"]) == ["mir-1", "", "let-7"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,let-7\n", "none of the sequences' ids"),
        ("a,let-7\na,mir-1\n", "line 2: a is in both"),
        ("a,hsa,let-7\n", "headed 'family'"),
    ],
)
def test_unusable_family_tables(write, content, message):
    with pytest.raises(ValueError, match=message):
        read_families(write(content), ["a", "b"])


def test_sequences_without_a_family_join_those_like_them():
    mature, other = "UGAGGUAGUAGGUUGUAUAGUU", "UGGAAUGUAAAGAAGUAUGUAU"
    sequences = [mature, "ACG", mature + "A", other, other + "C", "GGG", "CCC"]
    groups = family_groups(["let-7", "LET-7", "", "x", "y", "NA", "NA"], sequences)
    assert groups.tolist() == [0, 0, 0, 1, 2, 3, 4]
