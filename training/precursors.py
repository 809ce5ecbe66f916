"""Known precursors from miRBase and MirGeneDB, and the family groups that folds respect."""

import re
from collections import defaultdict

import pandas as pd

from mirsift.groups import similarity_groups
from training import sources
from training.sources import cached, records

_KEY = 24


def matures() -> pd.DataFrame:
    """miRBase's mature miRNAs, with `start` and `end` as a slice of their `hairpin`."""
    table = sources.table("mirbase/mature_22.tsv.gz")
    return table.assign(start=table["start"] - 1)


def flanked(name: str) -> pd.DataFrame:
    """Hairpins in their genomic flanks, by name: `sequence`, `start`, `end` and any other notes."""
    rows = []
    for title, sequence in sources.titled(f"flanked/{name}.fa.gz"):
        first, *notes = title.split()
        rows.append({"name": first, "sequence": sequence} | dict(n.split("=") for n in notes))
    table = pd.DataFrame(rows).astype({"start": int, "end": int})
    return table.drop_duplicates("name").set_index("name")


def _mirbase() -> pd.DataFrame:
    notes = sources.table("mirbase/hairpin_22_annotations.tsv.gz")
    return pd.DataFrame(
        {
            "name": notes["hairpin"],
            "source": "mirbase",
            "species": notes["species"],
            "lineage": notes["lineage"],
            "family": notes["family_21"].fillna(""),
            "high_confidence": notes["high_conf_22.1"] == 1,
            "sequence": notes["hairpin"].map(dict(records("mirbase/hairpin_22.fa.gz"))),
            "hairpin": notes["hairpin"],
        }
    )


def _mirgenedb_family(name: str) -> str:
    """`Mir-92` for `Dme-Mir-92-P5_pre`. Novel families are numbered within their species."""
    species, family = re.findall(r"^(\w+)-([A-Za-z]+(?:-\d+)?)", name)[0]
    return f"{species}-{family}" if family.startswith("Novel") else family


def _mirgenedb(mirbase: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(records("mirgenedb_precursors.fa.gz"), columns=["name", "sequence"])
    table["species"] = table["name"].str[:3].str.lower()
    starting = defaultdict(list)
    for row in table.itertuples():
        starting[row.sequence[:_KEY]].append(row)
    hosts = defaultdict(list)
    for host in mirbase[mirbase["lineage"].str.startswith("Metazoa")].itertuples():
        for at in range(len(host.sequence) - _KEY):
            for row in starting.get(host.sequence[at : at + _KEY], ()):
                if host.sequence.startswith(row.sequence, at):
                    flank = min(at, len(host.sequence) - at - len(row.sequence))
                    hosts[row.name].append((host.species == row.species, flank, host.name))
    return table.assign(
        source="mirgenedb",
        lineage="Metazoa;",
        family=table["name"].map(_mirgenedb_family),
        high_confidence=True,
        hairpin=[max(hosts[name])[-1] if name in hosts else "" for name in table["name"]],
    )


@cached
def load() -> pd.DataFrame:
    """One row for each entry of either database.

    The columns are `name`, `source` (`mirbase` or `mirgenedb`), `species`, `lineage`, `kingdom`,
    `family`, `high_confidence`, `sequence`, `hairpin` and `group`. `hairpin` names the miRBase
    hairpin that contains the entry, of the same species if there is one, or is empty. Groups are
    the connected components of family labels, that containment and sequence similarity.
    """
    mirbase = _mirbase()
    table = pd.concat([mirbase, _mirgenedb(mirbase)], ignore_index=True)
    table["kingdom"] = table["lineage"].str.split(";").str[0]
    # Both databases give a family the number of its first member, in their own letter case.
    label = (table["kingdom"] + table["family"].str.lower()).where(table["family"] != "", "")
    table["group"] = similarity_groups(table["sequence"], label, table["hairpin"])
    return table
