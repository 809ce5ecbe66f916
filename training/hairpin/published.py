"""The entries of the databases, in groups of relatives."""

import numpy as np
import pandas as pd

from mirsift.groups import similarity_groups
from training import precursors, sources

POSITIVE = ("MirGeneDB trimmed", "MirGeneDB hairpin", "plant", "other miRBase", "microPred miRNA")
MICROPRED = {
    "microPred miRNA": "premirna_691.fa",
    "microPred pseudo hairpin": "pseudo_hairpins_8494.fa",
    "microPred ncRNA": "other_ncrna_754.fa",
}
LONGEST = 700
_FLANKED = ("mirgenedb", "mirbase_animals", "mirbase_arabidopsis")


def true_flanks() -> pd.DataFrame:
    """What lies `before` and `after` known precursors in their genomes, by name."""
    windows = pd.concat(map(precursors.flanked, _FLANKED))
    sides = [(row.sequence[: row.start], row.sequence[row.end :]) for row in windows.itertuples()]
    return pd.DataFrame(sides, windows.index, ["before", "after"])


def _precursors() -> pd.DataFrame:
    known = precursors.load()
    curated = known[known["source"] == "mirgenedb"]
    arms = precursors.matures().groupby("hairpin").agg(start=("start", "min"), end=("end", "max"))
    arms = arms[arms["end"] - arms["start"] >= 50].reindex(known["name"])
    spanned = [
        text[int(start) : int(end)] if start == start else text
        for text, start, end in zip(known["sequence"], arms["start"], arms["end"], strict=True)
    ]
    trimmed = known["name"].map(curated.groupby("hairpin")["sequence"].first())
    rules = [known["source"] == "mirgenedb", trimmed.notna(), known["kingdom"] == "Viridiplantae"]
    lineages = known[known["source"] == "mirbase"].groupby("species")["lineage"].first()
    table = known[["name", "sequence"]].assign(
        kind=np.select(rules, POSITIVE[:3], POSITIVE[3]),
        core=trimmed.fillna(pd.Series(spanned)),
        family="miRNA " + known["group"].astype(str),
        lineage=known["species"].map(lineages).fillna("unknown"),
    )
    return table.join(true_flanks(), on="name")


@sources.cached
def load() -> pd.DataFrame:
    """A `sequence`, `kind` and `group` for each entry. A precursor also has a `core`, the part that
    no trimming may remove, and where they are known its flanks `before` and `after`."""
    rfam = [(text, title.split()[1]) for title, text in sources.titled("rfam7_ncrna.fa.gz")]
    tables = [_precursors(), pd.DataFrame(rfam, columns=["sequence", "family"]).assign(kind="Rfam")]
    for kind, name in MICROPRED.items():
        sequences = [text for _, text in sources.records(f"micropred/{name}")]
        tables.append(pd.DataFrame({"sequence": sequences, "kind": kind}))
    table = pd.concat(tables, ignore_index=True)
    too_long = (table["sequence"].str.len() > LONGEST) & (table["kind"] == "Rfam")
    table = table[~too_long].reset_index(drop=True)
    return table.assign(group=similarity_groups(table["sequence"], table["family"]))
