"""Redo Tables 1 to 4 of Ru et al. (2019), as published, nested, and with lengths matched.

python -m training.essential.paper [--seeds N] [--threads N]
"""

from collections.abc import Iterator
from dataclasses import dataclass

import click
import numpy as np
import pandas as pd
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline

from mirsift._fit.labelled import length_baseline
from mirsift.encoders import Mismatch
from mirsift.groups import grouped_folds
from mirsift.metrics import summarise
from mirsift.models.steps import Floats
from mirsift.voting import EliminationVote, RandomForest, paper_encoders
from mirsift.voting.elimination import Flags, accuracies, elect
from mirsift.voting.grid import Choice, Grid, Predictions, Splits, nested_vote, random_folds
from training.essential import mouse

FOLDS = 10
#: Nesting takes most of the time, so only the first seeds get it.
NESTED_SEEDS = 3

#: Sensitivity, specificity and accuracy of each counter's best classifier.
TABLE_1 = {
    ("Kmer", 2): (67.0, 80.6, 73.9),
    ("Kmer", 3): (76.4, 85.2, 80.9),
    ("Kmer", 4): (83.5, 90.9, 87.2),
    ("Mismatch", 2): (96.4, 89.7, 93.0),
    ("Mismatch", 3): (94.1, 93.1, 93.6),
    ("Mismatch", 4): (89.4, 92.0, 90.7),
    ("Subsequence", 2): (91.7, 88.6, 90.1),
    ("Subsequence", 3): (96.4, 87.5, 90.7),
    ("Subsequence", 4): (90.5, 88.6, 89.5),
}
#: F-measure, AUC and accuracy.
TABLE_2 = {
    "Mismatch+forest": (93.2, 96.7, 93.0),
    "PseDPC+svm": (92.6, 93.0, 93.0),
    "Subsequence+logistic": (90.2, 95.1, 90.1),
}
#: Table 3 votes the first 9, 7, 5 and 3 of these. Where the paper names no classifier, the best.
RANKED = (*TABLE_2, "Kmer", "Triplet+forest", "PseSSC", "DACC", "GAC", "MAC")
TABLE_3 = {9: 91.9, 7: 94.7, 5: 95.3, 3: 94.7}
#: The third member, beside Mismatch and PseDPC.
TABLE_4 = {"Subsequence+logistic": 94.7, "Kmer": 91.9, "Triplet+forest": 94.7}


@dataclass(frozen=True)
class Protocol:
    """Predictions on some folds. With `inner` ones, choices are made again inside each fold."""

    y: Flags
    folds: Splits
    outer: Predictions
    inner: list[Predictions] | None = None

    def scores(self, choose: Choice) -> Floats:
        if self.inner is None:
            return self.outer.vote(choose(self.outer.calls, self.y))
        return nested_vote(choose, self.outer, self.inner, self.y, self.folds)

    def measures(self, choose: Choice) -> dict[str, float]:
        scores = self.scores(choose)
        found = summarise(self.y, scores, scores > 0.5)
        return found | {"f": f1_score(self.y, scores > 0.5)}


def lines(grid: Grid) -> Iterator[tuple[str, str, Choice, dict[str, float]]]:
    """Each line of the tables: where it goes, its name, its choice, and the published values."""
    candidates = grid.candidates
    paper_k = {name: getattr(e, "k", None) for name, [e] in paper_encoders(choose_k=False).items()}

    def rows(member: str, k: int | None = None) -> list[int]:
        return [
            row
            for row, c in enumerate(candidates)
            if member in (c.seat, c.name) and c.k == (k or paper_k[c.seat])
        ]

    def fixed(*seats: list[int]) -> Choice:
        return lambda calls, y: [s[accuracies(calls[s], y).argmax()] for s in seats]

    def eliminating(allowed: list[int]) -> Choice:
        seats = [grid.seats[row] for row in allowed]
        return lambda calls, y: [allowed[m] for m in elect(seats, calls[allowed], y)]

    for (name, k), values in TABLE_1.items():
        published = dict(zip(("se", "sp", "accuracy"), values, strict=True))
        yield "Table 1", f"{name}, k = {k}", fixed(rows(name, k)), published
    for name, values in TABLE_2.items():
        published = dict(zip(("f", "auc", "accuracy"), values, strict=True))
        yield "Table 2", name, fixed(rows(name)), published
    for size, value in TABLE_3.items():
        yield (
            "Table 3",
            f"The paper's {size}",
            fixed(*map(rows, RANKED[:size])),
            {"accuracy": value},
        )
    sixty = [row for name in paper_k for row in rows(name)]
    yield "Table 3", "Chosen by elimination", eliminating(sixty), {"accuracy": TABLE_3[5]}
    everything = list(range(len(candidates)))
    yield "Table 3", "The same, choosing k too", eliminating(everything), {"accuracy": np.nan}
    for name, value in TABLE_4.items():
        yield "Table 4", name, fixed(*map(rows, (*RANKED[:2], name))), {"accuracy": value}


def one_seed(table: pd.DataFrame, seed: int, threads: int) -> Iterator[dict[str, object]]:
    essential, other = (table[table["role"] == role] for role in ("essential", "other"))
    essential = essential.loc[mouse.listed("ru2019_essential_85")]
    lengths = (hairpins["sequence"].str.len() for hairpins in (essential, other))
    negatives = {
        "measured": other.loc[mouse.listed("ru2019_nonessential_88")],
        "length-matched": other.iloc[mouse.matched(*lengths, seed)[1]],
    }
    for column, chosen_negatives in negatives.items():
        data = pd.concat([essential, chosen_negatives])
        y = (data["role"] == "essential").to_numpy()
        grid = EliminationVote(random_state=seed, n_jobs=threads).grid(data["sequence"], y)
        folds = random_folds(y, FOLDS, seed)
        protocols = {column: Protocol(y, folds, grid.out_of_fold(folds))}
        if column == "measured" and seed < NESTED_SEEDS:
            folds = grouped_folds(y, data["group"], FOLDS, seed)
            protocols["nested"] = Protocol(y, folds, grid.out_of_fold(folds), grid.inner(folds))
        if column == "measured":
            best = make_pipeline(Mismatch(2, 1), RandomForest(random_state=seed))
            called = best.fit(data["sequence"], y).predict(
                other["sequence"].drop(data.index, errors="ignore")
            )
            yield cell("Beyond", RANKED[0], "share of unseen others called", column, called.mean())
        for name, protocol in protocols.items():
            for where, line, choose, published in lines(grid):
                found = protocol.measures(choose)
                for measure, value in published.items():
                    yield cell(where, line, measure, "published", value / 100)
                    yield cell(where, line, measure, name, found[measure])
            baseline = length_baseline(data["sequence"].str.len(), y, list(protocol.folds))
            for measure in ("auc", "accuracy"):
                yield cell("Baseline", "Length alone", measure, name, baseline[measure])


def cell(table: str, line: str, measure: str, column: str, value: float) -> dict[str, object]:
    return {"table": table, "line": line, "measure": measure, "column": column, "%": 100 * value}


@click.command(help=__doc__)
@click.option("--seeds", default=10, show_default=True, help="Ways of dealing the folds.")
@click.option("--threads", default=-1, help="By default, all cores.")
def main(seeds: int, threads: int) -> None:
    table = mouse.hairpins()
    cells = pd.DataFrame(row for seed in range(seeds) for row in one_seed(table, seed, threads))
    for name, part in cells.groupby("table", sort=False):
        values = part.groupby(["line", "measure", "column"], sort=False)["%"]
        summary = values.mean().map("{:.1f}".format) + values.std().map(" ± {:.1f}".format)
        summary = summary.str.removesuffix(" ± 0.0").str.removesuffix(" ± nan")
        print(name, summary.unstack(sort=False).to_string(), sep="\n", end="\n\n")


if __name__ == "__main__":
    main()
