"""The recipe's accuracy on families, and on whole clades, that it was not trained on."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from mirsift._fit.labelled import length_baseline
from mirsift.groups import grouped_folds
from mirsift.metrics import summarise
from training.hairpin.examples import BANDS, MICROPRED
from training.hairpin.recipe import Trainer

FOLDS = 5
CLADES = ("Mammalia", "Arthropoda")


def _tested(trainer: Trainer, training: pd.DataFrame, testing: pd.DataFrame) -> pd.DataFrame:
    """`testing` with the scores and calls of the whole recipe."""
    threshold = trainer.threshold(training)
    scores = trainer.scores(trainer.fit(training), testing)
    return testing.assign(score=scores, call=scores >= threshold)


def _length_alone(tested: pd.DataFrame) -> dict[str, float]:
    folds = grouped_folds(tested["label"], tested["group"], FOLDS)
    return length_baseline(tested["length"].to_numpy(), tested["label"].to_numpy(int), folds)


def _measures(name: str, tested: pd.DataFrame) -> Iterator[pd.Series]:
    yield pd.Series(summarise(tested["label"], tested["score"], tested["call"]), name=name)
    yield pd.Series(_length_alone(tested), name="  length alone")


def _by_band(tested: pd.DataFrame) -> pd.DataFrame:
    """The share of right calls: over sequences, and as the mean over families."""
    table = tested.assign(right=tested["call"] == tested["label"])
    bands = [f"{start}-{end - 1}" for start, end in pairwise(BANDS)]
    table["band"] = pd.cut(table["length"], BANDS, right=False, labels=bands)
    table = pd.concat([table.dropna(subset="band"), table.assign(band="all")])
    table["family"] = table["family"].where(table["kind"] == "Rfam", table["group"])
    families = table.groupby(["kind", "band", "family"])["right"].mean().groupby(level=[0, 1])
    sequences = table.groupby(["kind", "band"])["right"]
    shares = {
        "% of sequences": 100 * sequences.mean(),
        "% of families": 100 * families.mean(),
        "sequences": sequences.size(),
        "families": families.size(),
    }
    return pd.concat(shares).unstack().reindex(columns=[*bands, "all"])


def _held_out_clade(examples: pd.DataFrame, trainer: Trainer, clade: str) -> pd.DataFrame:
    """Training sees no entry of the clade, and no relative of one in any species. Test negatives
    are from the first fold."""
    inside = examples["lineage"].str.contains(clade, na=False)
    inside |= (examples["kind"] == "microPred miRNA") & (clade == "Mammalia")
    false = ~examples["label"] & (examples["fold"] == 0)
    left_out = examples["group"].isin(examples.loc[inside | false, "group"])
    training = examples["training"]
    return _tested(trainer, examples[training & ~left_out], examples[~training & (inside | false)])


def report(examples: pd.DataFrame, trainer: Trainer) -> dict[str, float]:
    """Prints the tables, and returns each kind's percentage of right calls over families."""
    fold = np.empty(len(examples), int)
    for number, (_, rows) in enumerate(grouped_folds(examples["label"], examples["group"], FOLDS)):
        fold[rows] = number
    examples, training = examples.assign(fold=fold), examples["training"]
    tested = pd.concat(
        _tested(trainer, examples[training & (fold != k)], examples[~training & (fold == k)])
        for k in range(FOLDS)
    )
    by_band = _by_band(tested).round(1)
    print("Right calls by length, families held out", by_band.to_string(), sep="\n")
    micropred = tested[tested["kind"].isin(list(MICROPRED))]
    rows = _measures("microPred, families held out", micropred)
    print((100 * pd.DataFrame(rows)).round(1).to_string(), flush=True)
    for clade in CLADES:
        tested = _held_out_clade(examples, trainer, clade)
        print(
            f"\n{clade} held out", _by_band(tested)["all"].unstack(0).round(1).to_string(), sep="\n"
        )
        micropred = tested[tested["kind"].isin(list(MICROPRED))]
        if micropred["label"].any():
            print((100 * pd.DataFrame(_measures("microPred", micropred))).round(1).to_string())
    return by_band.loc["% of families", "all"].to_dict()
