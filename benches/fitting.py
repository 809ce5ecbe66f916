"""Training from the command line."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from training import sources

from harness import RELEASE, Row, command


def commands(folder: Path) -> Iterator[Row]:
    real, *others = sources.MICROPRED_FILES
    positives, negatives = sources.fasta(real).sequences, sources.fasta(*others).sequences
    options: list[object] = ["--threads", 1]
    for name, chosen in (("positive", positives[:300]), ("negative", negatives[::13][:700])):
        path = folder / f"{name}.fa"
        path.write_text("".join(f">{i}\n{bases}\n" for i, bases in enumerate(chosen)))
        options += [f"--{name}", path]
    for name in ("train", "select"):
        # Each has its own model, and so its own store of scores.
        ours, peer = (
            command(name, *options, "-o", folder / f"model-{old}", released=old)[0]
            for old in (False, True)
        )
        yield Row(f"`mirsift {name}`", "1,000 hairpins", ours, RELEASE, peer)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from commands(Path(folder))
