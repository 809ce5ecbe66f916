"""The conservation table: how many animal species have each word of a mature miRNA."""

import numpy as np
import pandas as pd

from mirsift.models.essential import CLADES, COUNTS, Conservation
from training import precursors

_DIGITS = str.maketrans("ACGU", "0123")
#: MirGeneDB's precursors run from the first base of the 5p miRNA to the last of the 3p one.
_MATURE = 22


def _clade(lineage: str) -> str:
    if "Mammalia" in lineage:
        return "mammals"
    if any(name in lineage for name in ("Aves", "Sauria", "Amphibia")):
        return "other_tetrapods"
    return "fishes" if "Vertebrata" in lineage else "invertebrates"


def _with_words(matures: pd.DataFrame) -> pd.DataFrame:
    matures = matures.assign(word=matures["sequence"].str[1:13], seed=matures["sequence"].str[1:8])
    return matures[matures["word"].str.fullmatch("[ACGU]{12}")]


def table(left_out: set[str]) -> Conservation:
    """Counts over the animals of miRBase and MirGeneDB, but for the species `left_out`."""
    known = precursors.load()
    known = known[(known["kingdom"] == "Metazoa") & ~known["species"].isin(left_out)]
    hosts = known[known["source"] == "mirbase"][["hairpin", "species", "lineage"]]
    mirbase = _with_words(precursors.matures().merge(hosts, on="hairpin"))
    curated = known[known["source"] == "mirgenedb"]
    ends = curated["sequence"].str[:_MATURE], curated["sequence"].str[-_MATURE:]
    mirgenedb = _with_words(pd.concat([curated.assign(sequence=end) for end in ends]))

    words = pd.Index(sorted({*mirbase["word"], *mirgenedb["word"]}))
    present = mirbase.drop_duplicates(["word", "species"])
    clades = present.groupby(["word", present["lineage"].map(_clade)]).size().unstack()
    counts = clades.reindex(index=words, columns=CLADES)
    counts["mirgenedb_species"] = mirgenedb.groupby("word")["species"].nunique()
    seeds = mirbase.groupby("seed")[["species", "hairpin"]].nunique().reindex(words.str[:7])
    counts["seed_species"] = seeds["species"].to_numpy()
    counts["seed_loci"] = (seeds["hairpin"] / seeds["species"]).round().to_numpy()

    # A word is called by the commonest name that miRBase gives it, or else by MirGeneDB's family.
    named = pd.DataFrame({"word": mirbase["word"], "name": mirbase["mature"].str.partition("-")[2]})
    commonest = named.groupby(["word", "name"]).size().sort_values(ascending=False, kind="stable")
    names = commonest.reset_index().groupby("word")["name"].first().reindex(words)
    names = names.fillna(mirgenedb.groupby("word")["family"].first())
    return Conservation(
        np.array([int(word.translate(_DIGITS), 4) for word in words], dtype=np.uint32),
        counts[list(COUNTS)].fillna(0).clip(upper=255).to_numpy(np.uint8),
        np.frombuffer("\n".join(names).encode("ascii"), dtype=np.uint8),
    )
