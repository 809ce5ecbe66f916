import random

import pytest

from genomes import mutations
from mirsift.loci.intervals import Annotation

#: Each has one feature, on bases 100,001 to 100,200 of BZh1.
FILES = {
    "geneA": "browser position BZh1:1-5\ntrack name=x\nBZh1\t100000\t100200\tgeneA\t0\t+\n",
    "": "chrom\tchromStart\tchromEnd\r\nBZh1\t100000\t100200\r\nBZh1\t7\t7\r\n",
    "from R": '"chr"\t"start"\t"end"\t"name"\n"BZh1"\t1e+05\t100200\t"from R"\n',
    "spaced": "BZh1  100000 100200 spaced\r",
    "sheet": "Chr;Start;End;Name\nBZh1;100000;100200;sheet\n;;;\n",
    "L1": "BZh1\t100000\t100200\tL1\tLINE\tretro\n",
    "exon:a;b": "##gff-version 3\nBZh1\tRefSeq\tregion\t1\t900000\t.\t+\t.\tID=BZh1\n"
    "%42Zh1\tRefSeq\texon\t100001\t100200\t.\t-\t.\tID=e1;Parent=t1;gene=a%3Bb\n"
    "##FASTA\n>BZh1\nACGT\n",
    "CDS:Abc1": 'BZh1\thavana\tCDS\t100001\t100200\t.\t+\t0\tgene_id "G1"; gene_name "Abc1";\n',
    "similarity:AluY": 'BZh1\tRM\tsimilarity\t100001\t100200\t9.1\t+\t.\tTarget "Motif:AluY" 1 9\n',
    "SINE/Alu:AluSx": "   SW  perc perc perc  query  position in query\n"
    "score  div. del. ins.  sequence  begin  end  (left)\n\n"
    " 1306  15.6  6.2  0.0  BZh1  100001  100200  (72) C  AluSx  SINE/Alu  (0)  299  1  7 *\n",
}


@pytest.mark.parametrize("label", FILES)
def test_each_format_gives_the_same_interval(tmp_path, label):
    (path := tmp_path / "features").write_text(FILES[label], newline="")
    file = Annotation(path, labelled=True)
    for span in [(0, 10**6), (100_000, 100_001), (100_199, 100_200)]:
        assert list(map(str, file.touching("BZh1", span))) == [label]
    for name, span in [("BZh1", (0, 100_000)), ("BZh1", (100_200, 10**6)), ("b", (0, 10**6))]:
        assert file.touching(name, span) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\t0\t5\na\t9\t3\n", "line 2: 9 to 3 is not an interval"),
        ("a\tx\tgene\t0\t5\t.\t+\t.\tID=1\n", "line 1: 0 to 5 is not an interval"),
        ("a\t-1\t5\n", "line 1: expected BED"),
        ("a\t1.000\t2.000\n", "line 1: expected BED"),
        ("a\t1,000\t2,000\n", "line 1: expected BED"),
        ("a\t3 200\t3 310\n", "line 1: expected BED"),
        (">a\nACGT\n", "line 1: expected BED"),
        ("a\t100\trs1\tA\tC\t.\tPASS\t.\n", "line 1: expected BED"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    (path := tmp_path / "features").write_text(text)
    with pytest.raises(ValueError, match=message):
        Annotation(path)


def test_a_search_agrees_with_looking_at_every_feature(tmp_path):
    rng, path = random.Random(0), tmp_path / "features"
    starts = rng.sample(range(100_000), 2000)
    spans = [(start, start + rng.choice([1, 30, 30, 30, 9000])) for start in starts]
    path.write_text("".join(f"a\t{start}\t{end}\t{start}\n" for start, end in spans))
    file = Annotation(path, labelled=True)
    for at in range(0, 110_000, 997):
        expected = sorted(start for start, end in spans if start < at + 80 and at < end)
        assert [int(each.name) for each in file.touching("a", (at, at + 80))] == expected


def test_fuzzed_files_are_read_or_refused(tmp_path):
    path, refused = tmp_path / "features", 0
    for content in (each for text in FILES.values() for each in mutations(text.encode(), 100)):
        path.write_bytes(content)
        try:
            Annotation(path, labelled=True).touching("BZh1", (0, 10**6))
        except ValueError as error:
            assert "features, line" in str(error)
            refused += 1
    assert 0 < refused < 1000
