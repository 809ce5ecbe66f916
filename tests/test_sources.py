"""No loader yields a name of the reserved test split."""

import gzip
import re

import pytest
from training import sources

RESERVED = [name for n in range(150) for name in (f"xyz-mir-{n}", f"Xyz-Mir-{n}_pre")]
#: The data sets that hold named hairpins.
HAIRPIN_DATA = r"(mirbase/|mirgenedb_(precursors|arms)|micropred|essential|flanked)"


def test_each_loader_drops_reserved_names(tmp_path, monkeypatch):
    arms = [name.replace("_pre", "_3p*") for name in RESERVED if name.endswith("_pre")]
    names = [*RESERVED[:200], "kept-mir-1", *RESERVED[200:], *arms, "hsa-mir-500"]
    records = "".join(f">{name} a remark\nacgt\n" for name in names)
    (tmp_path / "all.fa.gz").write_bytes(gzip.compress(records.encode()))
    (tmp_path / "all.tsv").write_text("\n".join(["hairpin", *names]))
    (tmp_path / "reserved.txt").write_text("\n".join(RESERVED))
    monkeypatch.setenv("MIRSIFT_DATA", str(tmp_path))
    monkeypatch.setattr(sources, "CACHE", tmp_path / "cache")
    assert list(sources.titled("all.fa.gz")) == [("kept-mir-1 a remark", "ACGU")]
    assert list(sources.records("all.fa.gz")) == [("kept-mir-1", "ACGU")]
    assert sources.fasta("all.fa.gz") == (["kept-mir-1"], ["ACGU"])
    assert sources.fasta_path("all.fa.gz").read_text() == ">kept-mir-1 a remark\nACGU\n"
    assert sources.table("all.tsv").hairpin.tolist() == ["kept-mir-1"]
    assert len(list(sources.records("all.fa.gz", reserved=True))) == len(names)


def test_micropred_holds_no_reserved_hairpin_under_another_name(data):
    every = sources.records("mirbase/hairpin_22.fa.gz", reserved=True)
    names = (data / "reserved.txt").read_text().split()
    reserved = {bases for name, bases in every if name in names}
    assert reserved
    assert not reserved.intersection(sources.fasta("micropred/premirna_691.fa").sequences)


@pytest.mark.parametrize("folder", ["training", "benches"])
def test_nothing_goes_around_the_loaders(folder):
    direct = re.compile(rf"""(data_path\(|data(\(\))?( / |\.glob\())f?["']{HAIRPIN_DATA}""")
    found = []
    for path in (sources.ROOT / folder).rglob("*.py"):
        text, name = path.read_text(encoding="utf-8"), path.relative_to(sources.ROOT).as_posix()
        allowed = name.startswith(("training/families/", "training/sources"))
        if direct.search(text) or (not allowed and "reserved=True" in text):
            found.append(name)
    assert found == []
