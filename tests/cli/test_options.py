"""What holds for the options and outputs of every command."""

import click
import pytest

from mirsift._io.files import atomic_write
from mirsift.cli import COMMANDS, mirsift


@pytest.mark.parametrize("name", COMMANDS)
def test_no_repeated_option_drops_a_file(cli, name):
    options = mirsift.get_command(None, name).params
    single = [o for o in options if isinstance(o, click.Option) and not o.multiple]
    texts = [o for o in single if o.type.name in ("text", "path", "file", "directory")]
    assert texts
    for option in texts:
        outcome = cli(name, option.opts[0], "a", f"{option.opts[-1]}=b")
        assert outcome.code == 2 and "can be given only once" in outcome.err


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("scan", "hits.xlsx"),
        ("scan", "hits.gff3.bz2"),
        ("scan", "hits.GTF.gz"),
        ("convert", "hits.html"),
        ("report", "hits.pdf"),
        ("fold", "folds.xlsx"),
        ("classify", "calls.fa"),
    ],
)
def test_a_format_that_is_not_written_is_refused(cli, fasta, tmp_path, command, name):
    outcome = cli(command, fasta(["ACGU"]), "-o", tmp_path / name)
    assert outcome.code == 2 and "cannot be written here" in outcome.err


def test_two_runs_cannot_share_an_output(cli, fasta, tmp_path):
    path, output = fasta(["ACGU"]), tmp_path / "out.tsv"
    with atomic_write(output) as first:
        first.write(b"first")
        first.flush()
        outcome = cli("fold", path, "-o", output)
        (part,) = tmp_path.glob(".*.part")
    assert outcome.code == 1 and f"{output}: another run is writing" in outcome.err
    assert output.read_text() == "first"
    part.write_text("left by a killed run" * 99)
    assert cli("fold", path, "-o", output).code == 0
    assert output.read_text() == cli("fold", path).out and not part.exists()
