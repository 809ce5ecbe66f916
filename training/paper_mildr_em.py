"""Redoes the experiments of Shakiba and Rueda (2013), and prints their tables as Markdown.

    python -m training.paper_mildr_em [--nested]

The protocol is the paper's: stratified 10-fold Gm, with features and parameters chosen on the very
folds that score them. `--nested` adds the estimate without that bias, and takes far longer.
"""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import get_args

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from mirsift._fit.examples import Examples
from mirsift._fit.labelled import length_baseline
from mirsift._fit.nested import train
from mirsift._fit.plots import NEGATIVE, POSITIVE, figure, heat_map
from mirsift._fit.plots.training import subset_sizes
from mirsift._fit.tuning import Recipe
from mirsift.features import MICROPRED, MILDR_EM
from mirsift.groups import Folds
from mirsift.ldr.classifiers import Criterion, Mapping, MiLDREM, Rule, fold_rates
from mirsift.selection import BeamSelector
from training import sources
from training.mildr_em import micropred
from training.sources import ROOT, cached

IMAGES = ROOT / "docs" / "images"
SEEDS = range(10)


def print_table(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{100 * cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cell.replace("|", "\\|") for cell in cells), "|", flush=True)


@dataclass
class Protocol:
    """The paper's cross-validation, for each seed."""

    y: np.ndarray

    def __post_init__(self) -> None:
        splitters = (StratifiedKFold(10, shuffle=True, random_state=seed) for seed in SEEDS)
        self.folds: list[Folds] = [list(s.split(self.y, self.y)) for s in splitters]

    def gm(self, X: np.ndarray, settings: Sequence[dict]) -> np.ndarray:
        """The Gm of MiLDREM with each of the settings, of shape (seeds, settings)."""
        columns, found = list(range(X.shape[1])), []
        for seed, folds in zip(SEEDS, self.folds, strict=True):
            jobs = [(MiLDREM(**each, random_state=seed), columns) for each in settings]
            found.append(np.sqrt(fold_rates(X, self.y, folds, jobs, 1).prod(axis=2)).mean(axis=1))
        return np.array(found)


def defaults(protocol: Protocol, tables: dict[str, np.ndarray]) -> None:
    settings = [{}, {"n_components": 1}, {"n_components": 1, "ridge": 1e-9}]
    found = {name: protocol.gm(X, settings) for name, X in tables.items()}
    rows = [(name, gm[:, 0].min(), gm[:, 0].max(), *gm.mean(axis=0)) for name, gm in found.items()]
    header = ["Values", "Lowest", "Highest", "Mean", "One component", "That, with no ridge"]
    print_table("MiLDREM's defaults, ten seeds", header, rows)


def maps(protocol: Protocol, tables: dict[str, np.ndarray]) -> None:
    methods, rows = list(product(get_args(Criterion.__value__), get_args(Rule.__value__))), []
    for (name, X), mapping in product(tables.items(), get_args(Mapping.__value__)):
        settings = [{"mapping": mapping, "criterion": c, "rule": r} for c, r in methods]
        rows.append((name, mapping, *protocol.gm(X, settings).mean(axis=0)))
    header = ["Values", "Map", *(f"{criterion.upper()} {rule}" for criterion, rule in methods)]
    print_table("Maps compared, mean of ten seeds", header, rows)


def sizes(protocol: Protocol, examples: Examples) -> tuple[int, ...]:
    """Searches the 48 features, and returns the best seven."""
    search = BeamSelector(cv=protocol.folds[0], tol=None, n_jobs=-1).fit(examples.X, examples.y)
    best = search.best_by_size_
    rows = [(len(s), *score, ", ".join(MICROPRED[i] for i in s)) for s, score in best.items()]
    print_table("Subset sizes, from sequence", ["Size", "SE", "SP", "Gm", "Features"], rows)
    subset_sizes(best, IMAGES / "mildr-em-sizes.png")
    return next(subset for subset in best if len(subset) == 7)


def grids(protocol: Protocol, tables: dict[str, np.ndarray]) -> None:
    recipe, rows = Recipe(), []
    with figure(IMAGES / "mildr-em-grids.png", (14, 3.6), ncols=len(tables)) as panels:
        for axes, (name, X) in zip(panels, tables.items(), strict=True):
            widths = recipe.widths(X.shape[1])[::-1]
            settings = [{"n_mapped": n, "gamma": g} for n, g in product(widths, recipe.gammas)]
            gm = protocol.gm(X, settings)
            mean = gm.mean(axis=0)
            best = settings[mean.argmax()]
            where = f"{best['gamma']}, {best['n_mapped']}"
            rows.append((name, mean.min(), mean.max(), where, gm.max(axis=1).mean()))
            heat_map(axes, 100 * mean.reshape(len(widths), -1), widths, recipe.gammas, "Gm (%)")
            axes.set(title=name, xlabel="gamma", ylabel="Mapped columns")
    header = ["Values", "Worst cell", "Best cell", "Its gamma, width", "Each seed's best"]
    print_table("The grid, mean of ten seeds", header, rows)


def fault(y: np.ndarray, tables: dict[str, np.ndarray]) -> None:
    """An ensemble's free energy cannot lie above that of its best structure."""
    rows = []
    with figure(IMAGES / "mildr-em-nefe.png", (9, 4), ncols=len(tables)) as panels:
        for axes, (name, X) in zip(panels, tables.items(), strict=True):
            dg, _, nefe = X.T
            above = nefe > dg + 1e-3
            oddness = np.abs(dg - nefe - np.median(dg - nefe))
            rows.append((name, above[y].sum(), above[~y].sum(), roc_auc_score(y, oddness)))
            axes.scatter(dg[~y], nefe[~y], s=5, color=NEGATIVE, linewidths=0, label="Negative")
            axes.scatter(dg[y], nefe[y], s=5, color=POSITIVE, linewidths=0, label="Positive")
            axes.set(title=name, xlabel="dG", ylabel="NEFE")
            axes.legend(markerscale=3)
    header = ["Values", "Positives with NEFE above dG", "Negatives", "AUC of an unusual gap"]
    print_table("The NEFE fault", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nested", action="store_true")
    nested = parser.parse_args().nested

    examples = cached(micropred)(MICROPRED)
    table = sources.table("micropred/dG_zG_NEFE_9939.tsv.gz", "id")
    if table["id"].tolist() != examples.ids:
        raise SystemExit("The published table's rows are not those of the FASTA files.")
    published = table[list(MILDR_EM)].to_numpy()
    computed = examples.X[:, [MICROPRED.index(name) for name in MILDR_EM]]
    # The published dG is from older energy tables, so the computed gap is what carries over.
    mended = np.c_[published[:, :2], published[:, 0] + computed[:, 2] - computed[:, 0]]
    three = {"Published table": published, "From sequence": computed}

    IMAGES.mkdir(exist_ok=True)
    protocol = Protocol(examples.y)
    defaults(protocol, three | {"Published, NEFE mended": mended})
    length = length_baseline(examples.lengths, examples.y, protocol.folds[0])
    print(f"\nLength alone: Gm {100 * length['gm']:.1f}")
    fault(examples.y, three)
    maps(protocol, three)
    seven = sizes(protocol, examples)
    grids(protocol, three | {"Best seven, from sequence": examples.X[:, seven]})
    if nested:
        recipes = {"train": Recipe(), "select": Recipe(selector=BeamSelector())}
        for name, recipe in recipes.items():
            result = train(examples, recipe)
            rows = list(result.score_rows())
            print_table(
                f"mirsift {name}: {result.describe()}", list(rows[0]), [[*r.values()] for r in rows]
            )


if __name__ == "__main__":
    main()
