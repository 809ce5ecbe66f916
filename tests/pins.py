"""The scores of the built-in models on the examples, kept by model and version.

    python tests/pins.py

adds those of a new version. It never changes the scores of a version that is stored.
"""

import json
from pathlib import Path

import numpy as np

import mirsift
from mirsift.models import builtin_models

EXAMPLES = Path(__file__).parents[1] / "examples"
PINS = Path(__file__).parent / "stored" / "builtin-scores.json"
#: From miRBase 22. `essential` makes no call on the examples' precursors, which are a fly's.
HUMAN = {
    "hsa-mir-21": "UGUCGGGUAGCUUAUCAGACUGAUGUUGACUGUUGAAUCUCAUGGCAACACCAGUCGAUGGGCUGUCUGACA",
    "hsa-mir-1275": (
        "CCUCUGUGAGAAAGGGUGUGGGGGAGAGGCUGUCUUGUGUCUGUAAGUAUGCCAAACUUAUUUUCCCCAAGGCAGAGGGA"
    ),
}


def current(name):
    """A built-in model's name and version, and its score for each id."""
    model = mirsift.load_model(name)
    if model.job == "scan":
        hits = mirsift.scan(EXAMPLES / "mir-309-cluster.fa", model=name, min_score=0.05)
        scores = {hit.id: hit.score for hit in hits}
    else:
        ids, sequences = mirsift.read_fasta(EXAMPLES / "hairpins.fa")
        if model.job == "essential":
            ids, sequences = [*ids, *HUMAN], [*sequences, *HUMAN.values()]
        found = zip(ids, model.predict_proba(sequences)[:, 1].tolist(), strict=True)
        scores = {id: score for id, score in found if not np.isnan(score)}
    return f"{name} {model.version}", scores


if __name__ == "__main__":
    stored = json.loads(PINS.read_text()) if PINS.exists() else {}
    pins = {key: stored.get(key, scores) for key, scores in map(current, builtin_models())}
    PINS.write_text(json.dumps(pins, indent=1) + "\n")
