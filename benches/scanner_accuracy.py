"""Accuracy of the scanner's recipes on loci and sequence that they were not fitted on.

`python -m benches.scanner_accuracy animal` refits the model without the reported loci's family
groups, scans the reported genomes, and prints the tables of docs/scanner-models.md. It takes
minutes, so `benches/run.py` leaves it out.
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd
from Bio.Seq import reverse_complement_rna
from scipy.stats import binomtest
from training import precursors
from training.genomes import GENOMES
from training.scanner import datasets, scoring
from training.scanner.fit import fit
from training.scanner.recipes import RECIPES, Recipe

from mirsift._core.sequence import Batch
from mirsift.models import Model, load_model

RATE = 10
SEVERAL_SPECIES = 3


@dataclass(frozen=True)
class Scanned:
    hits: pd.DataFrame
    unannotated: np.ndarray
    """The scores of the unannotated calls in the reported part."""
    megabases: float


def scanned(model: Model, name: str) -> Scanned:
    genome = GENOMES[name]
    reported = genome.part(genome.training_share, 1)
    hits = scoring.scan(model, genome.part(0, 1) if len(genome.mirbase()) else reported)
    late = hits["start"] >= hits["seqid"].map({piece.seqid: piece.offset for piece in reported})
    scores = scoring.unannotated(hits[late], genome.mirbase())["score"].to_numpy()
    return Scanned(hits, scores, sum(piece.megabases for piece in reported))


def share(found: pd.Series | np.ndarray) -> str:
    """With its 95% Wilson interval."""
    count = int(found.sum())
    low, high = binomtest(count, len(found)).proportion_ci(method="wilson")
    return f"{count}/{len(found)}, {count / len(found):.0%} ({low:.0%}-{high:.0%})"


def locus_sets(recipe: Recipe) -> dict[str, dict[str, pd.DataFrame]]:
    """For each row of the recall table, the loci of each genome."""
    if recipe.name == "animal":
        fly, human = ({name: GENOMES[name].mirgenedb()} for name in ("fly", "human 20"))
        virus = {"KSHV": GENOMES["KSHV"].mirbase()}
        return {"Fly and human": fly | human, "Fly": fly, "Human": human, "KSHV": virus}
    table = precursors.load().query("kingdom == 'Viridiplantae' and family != ''")
    spread = table.groupby("family")["species"].transform("nunique") >= SEVERAL_SPECIES
    loci = GENOMES["Arabidopsis"].mirbase()
    conserved = loci[loci["name"].isin(table.loc[spread, "name"])]
    return {"Families in several species": {"Arabidopsis": conserved}, "All": {"Arabidopsis": loci}}


def threshold(scans: list[Scanned]) -> float:
    """The score above which there are `RATE` unannotated calls per Mb."""
    scores = np.concatenate([scan.unannotated for scan in scans])
    per_mb = np.full(len(scores), 1 / sum(scan.megabases for scan in scans))
    return scoring.threshold_at(scores, per_mb, RATE)


def arm_errors(best: pd.DataFrame, name: str) -> list[int]:
    """For each miRBase arm in a hit, the distance of its 5' end from the nearer predicted one."""
    arms, errors = GENOMES[name].mirbase("miRNA"), []
    for hit in best.itertuples():
        side = "start" if hit.strand == "+" else "end"
        predicted = np.array([getattr(hit, f"{side}_{arm}") for arm in ("5p", "3p")])
        inside = (arms["end"] > hit.start) & (arms["start"] < hit.end)
        ends = arms.loc[inside & (arms["strand"] == hit.strand), side].unique()
        errors += [np.abs(predicted - end).min() for end in ends]
    return errors


def length_only(recipe: Recipe, loci: dict[str, pd.DataFrame], typical: float) -> pd.Series:
    """The loci recovered at `RATE` by ranking stem-loops on the nearness of their length to that of
    the training precursors' stem-loops, with ties broken at random."""
    rng, finder = np.random.default_rng(0), recipe.stem_loops.kernel()

    def ranked(seqid: str, offset: int, text: str) -> pd.DataFrame:
        places = finder.candidates(Batch([text, reverse_complement_rna(text)])).places()
        reverse, start, end, _ = places.T
        score = rng.random(len(places)) / 2 - np.abs(end - start - typical)
        start, end = offset + np.where(reverse, [len(text) - end, len(text) - start], [start, end])
        strand = np.where(reverse, "-", "+")
        columns = {"seqid": seqid, "start": start, "end": end, "strand": strand, "score": score}
        return pd.DataFrame(columns)

    found = []
    for name, table in loci.items():
        genome = GENOMES[name]
        (piece,) = genome.part(genome.training_share, 1)
        sample = piece.sequence[:1_000_000]
        scores = ranked("", 0, sample)["score"].to_numpy()
        least = scoring.threshold_at(scores, np.full(len(scores), 1e6 / len(sample)), RATE)
        text = genome.sequences[piece.seqid]
        near = [ranked(piece.seqid, at - 400, text[at - 400 : at + 800]) for at in table["start"]]
        found.append(scoring.recovered(pd.concat(near, ignore_index=True), table)["score"] > least)
    return pd.concat(found)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(row), "|")
    print()


def report(recipe: Recipe, model: Model) -> None:
    scans = {name: scanned(model, name) for name in (*recipe.reported, "E. coli", "Plasmodium")}
    sets = locus_sets(recipe)
    # A virus is too small to set a threshold, so it takes that of the first row.
    pooled = threshold([scans[name] for name in next(iter(sets.values()))])
    true = datasets.positive_pool(recipe, datasets.known(recipe, "report")).table
    typical = (true["last"] - true["first"]).median()
    rows = []
    for title, loci in sets.items():
        least = pooled if "KSHV" in loci else threshold([scans[name] for name in loci])
        best = {name: scoring.recovered(scans[name].hits, table) for name, table in loci.items()}
        scores = pd.concat(best.values())["score"]
        found = {name: hits[hits["score"] > least] for name, hits in best.items()}
        errors = np.array([e for name, hits in found.items() for e in arm_errors(hits, name)])
        shares = scores > least, scores >= model.threshold, length_only(recipe, loci, typical)
        rows.append([title, *map(share, shares), share(errors <= 2)])
    header = ["Loci", f"At {RATE} per Mb", "At the default", f"Length only, at {RATE} per Mb"]
    print_table([*header, "Arms' 5' ends within 2 nt"], rows)

    scanner = model.step.scanner
    levels = [model.threshold, scanner.score_at(RATE), scanner.score_at(5 * RATE)]
    rows = []
    for name, scan in scans.items():
        counts = [(scan.unannotated >= level).sum() for level in levels]
        rates = [f"{count / scan.megabases:.2f} ({count})" for count in counts]
        rows.append([name, f"{scan.megabases:.1f}", *rates])
    expected = [f"Expected {scanner.false_per_mb(level):.3g}" for level in levels]
    print_table(["Genome", "Mb", *expected], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("--model", help="a model fitted on the report split, to skip the refit")
    arguments = parser.parse_args()
    recipe = RECIPES[arguments.recipe]
    report(recipe, load_model(arguments.model) if arguments.model else fit(recipe, "report"))
