"""The conservation table: how many animal species have each 12-mer of a known miRNA."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirsift.models.essential import COUNTS, WORD, Conservation
from training import precursors

_DIGITS = str.maketrans("ACGU", "0123")


def _clade(lineage: str) -> str:
    if "Mammalia" in lineage:
        return "mammals"
    if any(name in lineage for name in ("Aves", "Sauria", "Amphibia")):
        return "other_tetrapods"
    return "fishes" if "Vertebrata" in lineage else "invertebrates"


def word_numbers(words: Iterable[str]) -> NDArray[np.uint32]:
    """At two bits a base."""
    return np.array([int(word.translate(_DIGITS), 4) for word in words], dtype=np.uint32)


def _matures(mirbase: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """The counts and the commonest name for positions 2 to 13 of each mature miRNA."""
    matures = precursors.matures().merge(mirbase[["hairpin", "species", "lineage"]], on="hairpin")
    matures["word"], matures["seed"] = (matures["sequence"].str[1 : 1 + n] for n in (WORD, 7))
    matures = matures[matures["word"].str.count("[ACGU]") == WORD]
    present = matures.drop_duplicates(["word", "species"])
    counts = present.groupby(["word", present["lineage"].map(_clade)]).size().unstack(fill_value=0)
    seeds = matures.groupby("seed")[["species", "hairpin"]].nunique().loc[counts.index.str[:7]]
    counts["seed_species"] = seeds["species"].to_numpy()
    counts["seed_loci"] = (seeds["hairpin"] / seeds["species"]).round().to_numpy()
    named = matures.assign(name=matures["mature"].str.partition("-")[2]).groupby(["word", "name"])
    commonest = named.size().sort_values(ascending=False, kind="stable").reset_index()
    return counts[list(COUNTS)], commonest.groupby("word")["name"].first()


def _precursor_words(mirgenedb: pd.DataFrame) -> pd.Series:
    """The number of vertebrates with each word, where that is more than one."""
    # MirGeneDB's file gives no lineages, but only vertebrates have the MIR-19 family.
    vertebrates = mirgenedb["species"][mirgenedb["family"] == "Mir-19"]
    counts: Counter[str] = Counter()
    for _, own in mirgenedb[mirgenedb["species"].isin(vertebrates)].groupby("species"):
        counts.update({s[i : i + WORD] for s in own["sequence"] for i in range(len(s))})
    species = pd.Series(counts).sort_index()
    return species[(species > 1) & (species.index.str.count("[ACGU]") == WORD)]


def table(left_out: set[str]) -> Conservation:
    """Counts over the animals of miRBase and MirGeneDB, but for the species `left_out`."""
    known = precursors.load()
    known = known[(known["kingdom"] == "Metazoa") & ~known["species"].isin(left_out)]
    counts, names = _matures(known[known["source"] == "mirbase"])
    species = _precursor_words(known[known["source"] == "mirgenedb"])
    return Conservation(
        word_numbers(counts.index),
        counts.clip(upper=255).to_numpy(np.uint8),
        np.frombuffer("\n".join(names).encode("ascii"), dtype=np.uint8),
        word_numbers(species.index),
        species.to_numpy(np.uint8),
    )
