"""Accuracy of the scanner's recipes on families and sequence that they were not fitted on.

`python -m benches.scanner_accuracy animal` refits the model without the reported groups and prints
a table of docs/scanner-models.md. It takes minutes, so `benches/run.py` leaves it out.

To compare release 0.1.0's recipe, fit it with the same groups left out, and give the file as
`--baseline`. At the commit "Drop the reserved test split where the data sets are loaded", that is
`training.scanner.fit.fit(RECIPES[NAME], "tune").save(FILE)`.
"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from Bio.Seq import reverse_complement_rna
from training import precursors
from training.genomes import GENOMES, Piece
from training.scanner import datasets, scoring
from training.scanner.fit import fit
from training.scanner.recipes import RECIPES, Recipe, Split

from mirsift._core.sequence import Batch
from mirsift.models import Model, load_model
from mirsift.models.scanner import StemLoops

RATES = (1, 10)
RESAMPLES = 2000

type Scan = Callable[[list[Piece], float], pd.DataFrame]
"""The hits in some pieces, down to a rate of false calls per Mb at least."""


def by_model(model: Model, pieces: list[Piece], rate: float) -> pd.DataFrame:
    """Without clusters, so that each precursor stands alone."""
    alone = replace(model, step=replace(model.step, clusters=(0, 0.0)))
    return scoring.scan(alone, pieces, model.step.scanner.score_at(rate))


def by_stability(stem_loops: StemLoops, pieces: list[Piece], _rate: float) -> pd.DataFrame:
    """The simple baseline: stem-loops, ranked by how stable they are for their composition."""
    finder, tables = stem_loops.kernel(), []
    table = pd.DataFrame([(p.seqid, p.offset, len(p.sequence)) for p in pieces])
    for strand, read in (("+", str), ("-", reverse_complement_rna)):
        places = finder.candidates(Batch([read(piece.sequence) for piece in pieces])).places()
        record, start, end, merit = places.T
        seqid, offset, length = (table[column].to_numpy()[record] for column in table)
        start, end = offset + np.where(strand == "+", [start, end], [length - end, length - start])
        columns = {"seqid": seqid, "start": start, "end": end, "strand": strand, "score": merit}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def arabidopsis(recipe: Recipe) -> pd.DataFrame:
    """miRBase's hairpins of the reported groups, whatever their evidence, each counted once."""
    table = precursors.flanked("mirbase_arabidopsis")
    starts = precursors.matures().groupby("hairpin")["start"].agg(["min", "max"])
    table = table.join(precursors.load().set_index("name")["group"]).join(starts)
    second = (table["start"] + table["max"]).where(table["max"] > table["min"] + 20)
    table = table.assign(weight=1.0, first_arm=table["start"] + table["min"], second_arm=second)
    return table[recipe.is_reported(table["group"])].reset_index()


def locus_sets(recipe: Recipe, split: Split) -> dict[str, pd.DataFrame]:
    """Loci, each in a `sequence` of its own, with the 5' ends of their arms."""
    table = datasets.held_out(recipe, split).query("start >= 0 and end >= 0")
    second = (table["end"] - table["arm_3p"]).where(table["arm_3p"] > 0)
    table = table.assign(first_arm=table["start"], second_arm=second)
    sets = {"Weighted by family": table, "Each counted once": table.assign(weight=1.0)}
    if recipe.name == "plant" and split == "report":
        listed = arabidopsis(recipe)
        first = listed["name"].isin(GENOMES["Arabidopsis"].mirbase()["name"])
        sets |= {"Arabidopsis": listed, "Its first 20 Mb": listed[first]}
    return {name: loci.assign(seqid=loci["name"], strand="+") for name, loci in sets.items()}


def thresholds(scan: Scan, recipe: Recipe, split: Split, share: int) -> list[float]:
    """The scores that give `RATES` in every `share`-th block that the split did not train on."""
    scores, megabases = [], 0.0
    for name in recipe.reported if split == "report" else recipe.typical:
        cut = GENOMES[name].training_share
        pieces = list(datasets.blocks(name, (cut, 1) if split == "report" else (0, cut)))
        pieces = [p for n, p in enumerate(pieces) if split == "report" or datasets.is_held_out(n)]
        scores.append(scan(pieces[::share], 10 * max(RATES))["score"].to_numpy(float))
        megabases += sum(piece.megabases for piece in pieces[::share])
    found = np.concatenate(scores)
    return [scoring.threshold_at(found, np.full(len(found), 1 / megabases), r) for r in RATES]


def share(loci: pd.DataFrame, right: pd.Series, counted: pd.Series | int = 1) -> str:
    """The weighted share, with a 95% interval from resampling the groups."""
    parts = pd.DataFrame({"right": right * loci["weight"], "all": counted * loci["weight"]})
    sums = parts.groupby(loci["group"]).sum().to_numpy(float)
    drawn = sums[np.random.default_rng(0).integers(len(sums), size=(RESAMPLES, len(sums)))].sum(1)
    low, high = 100 * np.quantile(drawn[:, 0] / drawn[:, 1], [0.025, 0.975])
    return f"{sums[:, 0].sum() / sums[:, 1].sum():.1%} ({low:.0f}-{high:.0f})"


def measures(hits: pd.DataFrame, loci: pd.DataFrame, least: list[float]) -> dict[str, str]:
    best = scoring.recovered(hits, loci)
    found = {
        f"Found at {rate} per Mb": share(loci, best["score"] > score)
        for rate, score in zip(RATES, least, strict=True)
    }
    found["Found at any score"] = share(loci, best["score"].notna())
    if "start_5p" not in best:
        return found
    other = scoring.recovered(hits, loci.assign(strand="-"))["score"].fillna(-1)
    found["Own strand scores higher"] = share(loci, best["score"] > other, best["score"].notna())
    arms = loci[["first_arm", "second_arm"]]
    errors = np.minimum(*(arms.sub(best[f"start_{arm}"], axis=0).abs() for arm in ("5p", "3p")))
    known = errors.notna()
    for title, most in (("exact", 0), ("within 2 nt", 2)):
        found[f"Arms {title}"] = share(loci, (errors <= most).sum(axis=1), known.sum(axis=1))
    for title, arm in (("First", "first_arm"), ("Second", "second_arm")):
        found[f"{title} arm exact"] = share(loci, errors[arm] == 0, known[arm])
    return found


def print_table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    header = list(header)
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(row), "|")
    print()


def report(recipe: Recipe, split: Split, models: dict[str, Model]) -> None:
    scans: dict[str, Scan] = {name: partial(by_model, model) for name, model in models.items()}
    least = {name: thresholds(scan, recipe, split, 1) for name, scan in scans.items()}
    scans["Stability alone"] = simple = partial(by_stability, datasets.first_stage(recipe)[0])
    least["Stability alone"] = thresholds(simple, recipe, split, 4)
    sets = locus_sets(recipe, split)
    hits: dict[frozenset[str], dict[str, pd.DataFrame]] = {}
    for title, loci in sets.items():
        pieces = [Piece(row.seqid, 0, row.sequence) for row in loci.itertuples()]
        if (names := frozenset(loci["name"])) not in hits:
            hits[names] = {name: scan(pieces, np.inf) for name, scan in scans.items()}
        columns = {name: measures(hits[names][name], loci, least[name]) for name in scans}
        table = pd.DataFrame(columns).reindex(list(columns["Now"])).fillna("")
        size = f"{title}: {len(loci)} loci of {loci['group'].nunique()} groups"
        print_table([size, *table], table.itertuples())


def rates(model: Model) -> None:
    """A model's unannotated calls per Mb: in whole genomes, or in the parts that it left out."""
    scanner, rows = model.step.scanner, []
    levels = [model.threshold, scanner.score_at(10), scanner.score_at(50)]
    for name, genome in GENOMES.items():
        pieces = genome.part(0 if model.metadata["split"] == "ship" else genome.training_share, 1)
        if not pieces:
            continue
        megabases = sum(piece.megabases for piece in pieces)
        loci = pd.concat([genome.mirbase(), genome.mirgenedb()], ignore_index=True)
        hits = scoring.unannotated(scoring.scan(model, pieces, min(levels)), loci)
        counts = [(hits["score"] >= level).sum() for level in levels]
        rows.append([name, f"{megabases:.1f}", *(f"{n / megabases:.2f} ({n})" for n in counts)])
    print_table(
        ["Genome", "Mb", *(f"{scanner.false_per_mb(s):.2g} expected" for s in levels)], rows
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument(
        "--split",
        choices=["tune", "report"],
        default="report",
        help="`tune` scores other groups, for choosing settings",
    )
    parser.add_argument("--model", help="a model fitted on that split, to skip the refit")
    parser.add_argument("--baseline", help="another model, to score beside it")
    parser.add_argument(
        "--rates", action="store_true", help="count calls; the shipped model's by default"
    )
    arguments = parser.parse_args()
    recipe, split = RECIPES[arguments.recipe], arguments.split
    if arguments.rates:
        rates(load_model(arguments.model or recipe.name))
    else:
        models = {"Now": load_model(arguments.model) if arguments.model else fit(recipe, split)}
        if arguments.baseline:
            models["Baseline"] = load_model(arguments.baseline)
        report(recipe, split, models)
