"""Measure the `essential` model's recipe, and rebuild the model that ships.

python -m training.essential.model [--seeds N] [--dry-run]
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import click
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import mirsift
from mirsift._fit.labelled import length_baseline
from mirsift._inputs import Sequences
from mirsift.groups import grouped_folds
from mirsift.models.essential import CLADES, MAX_LENGTH, MIN_LENGTH, Conservation
from mirsift.models.steps import Floats
from training import precursors
from training.essential import conservation, mouse, recipe, scope
from training.sources import ROOT, records

VERSION = "2"
PATH = ROOT / "python/mirsift/models/builtin/essential.safetensors"
FOLDS = 10
VARIANTS = {
    "model": {},
    "no conservation": {"conservation": False},
    "conservation": {"core": False},
}
SPECIES = {
    "hsa": "Human",
    "gga": "Chicken",
    "dre": "Zebrafish",
}


@dataclass(frozen=True)
class Queries:
    """Hairpins to score, with their features and family groups."""

    X: Floats
    groups: NDArray[np.int64]


class HeldOut:
    """The recipe fitted on each of ten grouped folds. No model scores a family that it saw."""

    def __init__(self, data: Queries, y: NDArray[np.bool_], seed: int, **variant: bool) -> None:
        self.folds = grouped_folds(y, data.groups, FOLDS, seed)
        self.fold_of = {g: k for k, (_, test) in enumerate(self.folds) for g in data.groups[test]}
        self.fits = [recipe.fit(data.X[t], y[t], data.groups[t], **variant) for t, _ in self.folds]

    def score(self, queries: Queries) -> tuple[Floats, NDArray[np.bool_]]:
        """Scores and calls."""
        fold = np.array([self.fold_of.get(group, group % FOLDS) for group in queries.groups])
        scores = np.choose(fold, [expit(fit.margins(queries.X)) for fit in self.fits])
        return scores, scores >= np.array([fit.threshold for fit in self.fits])[fold]


def contrasts(
    table: pd.DataFrame, species: Floats, seed: int
) -> Iterator[tuple[str, NDArray[np.intp], NDArray[np.intp]]]:
    """Named sets of positive and of negative rows."""
    essential, other = (np.flatnonzero(table["role"] == role) for role in ("essential", "other"))
    lengths = table["sequence"].str.len().to_numpy()
    yield "All other mouse hairpins", essential, other
    yield "The same, with the 53 relatives", np.flatnonzero(table["role"] != "other"), other
    yield "High-confidence ones", essential, other[table["high_confidence"].to_numpy()[other]]
    for name, values, within in (
        ("Matched for length", lengths, np.inf),
        ("The 85 nearest in conservation", species, np.inf),
        ("Pairs matched for conservation, within two species", species, 2),
    ):
        first, second = mouse.matched(values[essential], values[other], seed, within)
        yield name, essential[first], other[second]
    published = {
        "The voting paper's set": ("ru2019_essential_85", "ru2019_nonessential_88"),
        "The miES and PESM set": ("mies_essential_77", "pesm_nonessential_77_matched"),
    }
    for name, files in published.items():
        yield name, *(table.index.get_indexer(mouse.listed(file)) for file in files)


def auc(scores: Floats, positives: NDArray[np.intp], negatives: NDArray[np.intp]) -> float:
    truth = np.repeat([True, False], [len(positives), len(negatives)])
    return float(roc_auc_score(truth, scores[np.append(positives, negatives)]))


def gain_interval(better: Floats, worse: Floats, y: NDArray[np.bool_], groups: Floats) -> Floats:
    """The 95% interval of a difference in AUC, from resampling whole groups."""
    rng, members = np.random.default_rng(0), np.unique(groups, return_inverse=True)[1]
    count = members.max() + 1
    draws = rng.multinomial(count, np.full(count, 1 / count), size=1000)[:, members]
    wins = [np.sign(np.subtract.outer(scores[y], scores[~y])) / 2 for scores in (better, worse)]
    gains = (draws[:, y] @ (wins[0] - wins[1]) * draws[:, ~y]).sum(axis=1)
    return np.quantile(gains / draws[:, y].sum(axis=1) / draws[:, ~y].sum(axis=1), [0.025, 0.975])


def other_queries(table: pd.DataFrame) -> Iterator[tuple[str, Queries, NDArray[np.bool_]]]:
    """What else users bring, each with a flag for the members of the essential families.

    A species is left out of the conservation table, as the mouse is, to score its own hairpins.
    """
    known = precursors.load()
    known = known[known["sequence"].str.len().between(MIN_LENGTH, MAX_LENGTH)]
    families = set(table["family"][table["role"] == "essential"])
    without_mouse = conservation.table({mouse.MOUSE})

    def queries(words: Conservation, sequences: Sequences, rows: pd.DataFrame) -> Queries:
        return Queries(recipe.features(words, sequences), rows["group"].to_numpy())

    flags = (table["role"] != "other").to_numpy()
    yield "Mouse, miRBase's hairpins", queries(without_mouse, table["sequence"], table), flags
    trimmed = known[(known["source"] == "mirgenedb") & (known["species"] == mouse.MOUSE)]
    trimmed = trimmed[trimmed["hairpin"].isin(table.index)]
    hosts = table.loc[trimmed["hairpin"]]
    curated = (hosts["role"] != "other").to_numpy()
    for name, rows in (("as miRBase's hairpins", hosts), ("cut as Drosha does", trimmed)):
        yield f"MirGeneDB's, {name}", queries(without_mouse, rows["sequence"], hosts), curated
    genome = next(records("genomes/hsa_chr22_20-21Mb.fa.gz"))[1]
    starts = np.random.default_rng(0).integers(len(genome) - 100, size=len(table))
    flanked = [
        genome[at : at + 50] + hairpin + genome[at + 50 : at + 100]
        for at, hairpin in zip(starts, table["sequence"], strict=True)
    ]
    yield "Mouse, with 50 nt of human DNA each side", queries(without_mouse, flanked, table), flags
    for code, name in SPECIES.items():
        rows = known[(known["source"] == "mirbase") & (known["species"] == code)]
        words = conservation.table({mouse.MOUSE, code})
        yield name, queries(words, rows["sequence"], rows), rows["family"].isin(families).to_numpy()


def measure(table: pd.DataFrame, data: Queries, seeds: int) -> dict[str, pd.DataFrame]:
    """The tables of docs/essentiality.md, as means over `seeds` ways of dealing the folds."""
    y = (table["role"] != "other").to_numpy()
    species = data.X[:, : len(CLADES)].sum(axis=1)
    lengths, others = table["sequence"].str.len().to_numpy(), list(other_queries(table))
    accuracy, carry = [], []
    for seed in range(seeds):
        models = {name: HeldOut(data, y, seed, **v) for name, v in VARIANTS.items()}
        scores = {name: model.score(data)[0] for name, model in models.items()}
        calls = models["model"].score(data)[1]
        for name, positives, negatives in contrasts(table, species, seed):
            rows = np.append(positives, negatives)
            truth, groups = np.arange(len(rows)) < len(positives), data.groups[rows]
            folds = grouped_folds(truth, groups, FOLDS, seed)
            aucs = {variant: auc(found, positives, negatives) for variant, found in scores.items()}
            low, high = gain_interval(
                scores["model"][rows], scores["conservation"][rows], truth, groups
            )
            accuracy.append(
                {"negatives": name, "n+": len(positives), "n-": len(negatives), **aucs}
                | {"gain": aucs["model"] - aucs["conservation"], "low": low, "high": high}
                | {"species count": auc(species, positives, negatives)}
                | {"length": length_baseline(lengths[rows], truth, folds)["auc"]}
                | {"found": calls[positives].mean(), "flagged": calls[negatives].mean()}
            )
        for name, queries, flags in others:
            called = pd.Series(models["model"].score(queries)[1])
            carry.append(
                {"queries": name, "n+": flags.sum(), "n-": (~flags).sum()}
                | {"found": called[flags].mean(), "flagged": called[~flags].mean()}
            )
    return {
        "accuracy": pd.DataFrame(accuracy).groupby("negatives", sort=False).mean(),
        "other_queries": pd.DataFrame(carry).groupby("queries", sort=False).mean(),
    }


@click.command(help=__doc__)
@click.option("--seeds", default=5, show_default=True, help="Ways of dealing the folds.")
@click.option("--dry-run", is_flag=True, help="Measure, and leave the model file as it is.")
def main(seeds: int, dry_run: bool) -> None:
    # With the mouse left out, a mouse hairpin is scored as in evaluation, and a hairpin of any
    # other species in the table gains its own species where it loses the mouse.
    table, words = mouse.hairpins(), conservation.table({mouse.MOUSE})
    data = Queries(recipe.features(words, table["sequence"]), table["group"].to_numpy())
    tables = measure(table, data, seeds) | {"no_call": scope.measure(words)}
    for measured in tables.values():
        print(measured.round(3).to_string(), end="\n\n")
    if dry_run:
        return
    y = (table["role"] != "other").to_numpy()
    fit = recipe.fit(data.X, y, data.groups)
    overall = tables["accuracy"].iloc[0].round(4)
    metadata = {
        "training": f"{y.sum()} mouse hairpins of essential families (Ru et al. 2019, "
        f"after Bartel 2018) and {(~y).sum()} outside their families (miRBase 22)",
        "conservation": "animals other than the mouse in miRBase 22 and MirGeneDB 2.1",
        "cross_validation": {
            "folds": f"{FOLDS}, grouped by family; mean of {seeds} seeds",
            "auc": overall["model"],
            "se": overall["found"],
            "sp": round(1 - overall["flagged"], 4),
            "length_only_auc": overall["length"],
        },
    }
    header = {"job": "essential", "version": VERSION, "threshold": fit.threshold}
    PATH.parent.mkdir(exist_ok=True)
    step = replace(fit.step(words), outsiders=scope.outsiders(), shape=scope.fit_shape(words))
    mirsift.save_model(step, PATH, metadata=metadata, **header)
    print(f"wrote {PATH.relative_to(ROOT)}, {PATH.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
