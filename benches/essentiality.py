"""The vote and essentiality."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from training.sources import fasta_path

import mirsift
from harness import Measure, Row, command, seconds, vienna
from mirsift.encoders import Mismatch, PseDPC
from mirsift.voting import EliminationVote, RandomForest


def rows() -> Iterator[Row | Measure]:
    names = "ru2019_essential_85.fa", "ru2019_nonessential_88.fa"
    positive, negative = (fasta_path(f"essential/{name}") for name in names)
    sequences, y = mirsift.read_fasta([positive, negative])[1], np.repeat([1, 0], [85, 88])
    for encoder in (Mismatch(2, 1), PseDPC()):
        X = encoder.transform(sequences)
        ours, theirs = (
            seconds(partial(cls().fit, X, y)) for cls in (RandomForest, RandomForestClassifier)
        )
        yield Row("`RandomForest.fit`", "{} x {}".format(*X.shape), ours, "scikit-learn", theirs)

    elapsed = seconds(partial(EliminationVote().fit, sequences, y))
    yield Measure("`EliminationVote.fit`", "173 hairpins", elapsed, "s")
    with tempfile.TemporaryDirectory() as folder:
        options = "--positive", positive, "--negative", negative, "-o", Path(folder, "model")
        elapsed = command("vote", *options, "--threads", 2)[0]
    work = "`mirsift vote`, nested and with plots, on two cores"
    yield Measure(work, "173 hairpins", elapsed, "s")

    model = mirsift.load_model("essential")
    peer, folding = vienna("for s in sequences: RNA.fold(s)", sequences)
    for copies in (1, 200):
        elapsed = seconds(partial(model.predict_proba, sequences * copies, n_jobs=1))
        size = f"{len(sequences) * copies:,} hairpins"
        yield Row(
            "The `essential` model", size, elapsed, f"{peer}, folding alone", folding * copies
        )
    hairpins = fasta_path("mirbase/hairpin_22.fa.gz")
    elapsed = command("essential", hairpins, "--threads", 1)[0]
    yield Measure("`mirsift essential`", "all of miRBase", elapsed, "s")
