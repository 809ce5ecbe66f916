"""What the `essential` model makes no call on: other clades' families, and what is no hairpin."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression

import mirsift
from mirsift._core.hairpin import names as stem_features
from mirsift._inputs import as_batch
from mirsift.features import shuffle
from mirsift.models.essential import (
    FAMILY_WORD,
    MAX_LENGTH,
    MIN_LENGTH,
    WORD,
    Conservation,
    Outsiders,
    Shape,
)
from mirsift.models.hairpin import Hairpin
from training import precursors, sources
from training.essential.conservation import word_numbers
from training.hairpin.genomic import words

#: Where a mature miRNA's words start: at its seed, and so as to end near its end.
OFFSETS = (1, 5)
#: The classifier's features of pairing and stability. Those of bases and of flanks are left out.
SHAPE = tuple(
    name
    for name in stem_features()
    if re.match("(stem|duplex|seed|upper|precursor|extended)_|loop_size|cut_to_loop", name)
    and not re.search("distinct|periodicity|below_cut", name)
)
#: The shares of vertebrate hairpins that get no call: of those without a conserved word, among
#: which miRBase has many doubtful ones, and of those with one.
REFUSED = (0.015, 0.01)
#: The species that `measure` leaves out of the table of families.
SPECIES = {
    "hsa": "Human",
    "gga": "Chicken",
    "dre": "Zebrafish",
    "dme": "Fruit fly",
    "cel": "C. elegans",
    "ath": "Arabidopsis",
}


@cache
def _known() -> pd.DataFrame:
    """Both databases' entries, with whether each is of a `vertebrate`, and a `family` for all."""
    known = precursors.load()
    listed = pd.read_csv(sources.data_path("mirgenedb_species.tsv"), sep="\t", index_col=0)
    curated = known["source"] == "mirgenedb"
    lineage = known["name"].str[:3].map(listed["lineage"]).where(curated, known["lineage"])
    # The newest entries have no family yet, but their numbers are those of their relatives.
    number = known["name"].str.extract(r"-(\D+\d+|[a-z]+)", expand=False).where(~curated, "")
    labelled = known["family"] != ""
    return known.assign(
        vertebrate=lineage.str.contains("Vertebrata", na=False),
        number=number,
        family=known["family"].where(labelled, number),
    )


def _matures() -> pd.DataFrame:
    """Both databases' mature miRNAs, each with the `name` of its precursor."""
    arms = pd.DataFrame(sources.records("mirgenedb_arms.fa.gz"), columns=["name", "mature"])
    arms = arms[~arms["name"].str.endswith("*")]
    arms["name"] = arms["name"].str.replace(r"_[53]p$", "_pre", regex=True)
    listed = precursors.matures()[["hairpin", "sequence"]].set_axis(["name", "mature"], axis=1)
    return pd.concat([listed, arms])


def _is_outsider(known: pd.DataFrame) -> pd.Series:
    """Entries whose family, number and 12-mers are all unknown in vertebrates."""
    inside = known[known["vertebrate"]]
    related = known["family"].isin(inside["family"])
    related |= known["number"].isin(known["number"][related & (known["number"] != "")])
    matures = _matures().merge(known[["name", "species", "vertebrate"]])
    matures["word"] = matures["mature"].str[1 : 1 + WORD]
    species = matures[matures["vertebrate"]].groupby("word")["species"].nunique()
    return ~related & ~known["name"].isin(matures["name"][matures["word"].map(species) > 2])


def outsiders(left_out: Collection[str] = ()) -> Outsiders:
    """The words of families that no vertebrate has, from all species but those `left_out`."""
    known = _known()[~_known()["species"].isin(left_out)]
    outside = _is_outsider(known)
    matures = _matures().merge(known.loc[outside, ["name", "family"]])
    table = pd.concat(matures.assign(word=matures["mature"].str[at:]) for at in OFFSETS)
    table["word"] = table["word"].str[:FAMILY_WORD]
    table = table[table["word"].str.count("[ACGU]") == FAMILY_WORD]
    # The commonest family of each word.
    table = table.value_counts(["word", "family"]).reset_index().drop_duplicates("word")
    table = table.assign(word=word_numbers(table["word"])).sort_values("word")
    # MirGeneDB joins families more widely (lin-4 with mir-10), so only miRBase clears a word.
    cleared = known["vertebrate"] | (~outside & (known["source"] == "mirbase"))
    shared = words("N".join(known["sequence"][cleared]), FAMILY_WORD)
    table = table[~table["word"].isin(shared)]
    families, names = pd.factorize(table["family"])
    text = np.frombuffer("\n".join(names).encode("ascii"), np.uint8)
    return Outsiders(table["word"].to_numpy(np.uint32), families.astype(np.uint16), text)


def _hairpins(conservation: Conservation) -> pd.DataFrame:
    """Vertebrate hairpins, a few of each family, each with a `fake`: a shuffle that keeps the
    conserved mature miRNA, if there is one."""
    known = _known()
    usable = known["vertebrate"] & known["sequence"].str.len().between(MIN_LENGTH, MAX_LENGTH)
    table = known[usable].sample(frac=1, random_state=0).groupby(["source", "group"]).head(10)
    seeds = conservation.seeds(as_batch(table["sequence"]))
    fakes = []
    for text, seed in zip(table["sequence"], seeds.tolist(), strict=True):
        start, end = (max(seed - 1, 0), seed + 21) if seed >= 0 else (0, 0)
        fakes.append((start, text[start:end], text[:start] + text[end:]))
    rests = shuffle([rest for _, _, rest in fakes], 1)
    joined = [
        rest[:at] + kept + rest[at:] for (at, kept, _), (rest,) in zip(fakes, rests, strict=True)
    ]
    return table.assign(conserved=seeds >= 0, fake=joined)


def fit_shape(conservation: Conservation, table: pd.DataFrame | None = None) -> Shape:
    """A logistic regression of hairpins against their fakes, and its two thresholds."""
    table = _hairpins(conservation) if table is None else table
    hairpin = mirsift.load_model("hairpin").step
    assert isinstance(hairpin, Hairpin)
    real, fake = as_batch(table["sequence"]), as_batch(table["fake"])
    shape = Shape(SHAPE, np.zeros(len(SHAPE)), hairpin.background, 0, 0)
    X = np.vstack([shape.best_stems(batch, np.full(len(table), -1))[0] for batch in (real, fake)])
    scaled, truth = (X - X.mean(0)) / X.std(0), np.repeat([1, 0], len(table))
    fitted = LogisticRegression(max_iter=1000).fit(scaled, truth)
    shape = replace(shape, weights=fitted.coef_[0] / X.std(0))
    sums, conserved = shape.best_stems(real, conservation.seeds(real))[1], table["conserved"]
    # A word that lies beside the hairpin is a chance match, and says nothing of shape.
    parts = sums[~conserved], sums[conserved & np.isfinite(sums)]
    least, least_conserved = map(float, map(np.quantile, parts, REFUSED, strict=True))
    return replace(shape, least=least, least_conserved=least_conserved)


def measure(conservation: Conservation) -> pd.DataFrame:
    """The shares that get no call: by shape with half of the families held out, and by family
    with `SPECIES` held out."""
    table = _hairpins(conservation)
    shape = fit_shape(conservation, table[table["group"] % 2 == 0])
    tested, refused = table[table["group"] % 2 == 1], {}
    for (source, conserved), part in tested.groupby(["source", "conserved"]):
        for column in ("sequence", "fake"):
            batch = as_batch(part[column])
            name = f"shape: {source}, {'' if conserved else 'not '}conserved, {column}"
            refused[name] = shape.lacking(batch, conservation.seeds(batch))
    known, families = _known(), outsiders(SPECIES)
    known = known.assign(outside=_is_outsider(known))[known["source"] == "mirbase"]
    elsewhere = known["family"].isin(known["family"][~known["species"].isin(SPECIES)])
    own = known[known["species"].isin(SPECIES) & (elsewhere | ~known["outside"])]
    for (species, outside), part in own.groupby(["species", "outside"]):
        noted = list(families.notes(as_batch(part["sequence"])))
        name = f"family: {SPECIES[str(species)]}, {'no' if outside else 'a'} vertebrate family"
        refused[name] = np.isin(np.arange(len(part)), noted)
    rows = {
        name: (len(flags), flags.mean(), *binomtest(flags.sum(), len(flags)).proportion_ci())
        for name, flags in refused.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["n", "no call", "low", "high"])
