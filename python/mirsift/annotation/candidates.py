"""The scanner's hairpins that have no other evidence."""

from collections import Counter
from collections.abc import Iterable, Sequence

from mirsift.annotation.hairpins import Place, Places
from mirsift.annotation.naming import with_column
from mirsift.loci import Locus
from mirsift.scanning import hits

COLUMNS = (*hits.COLUMNS, "copies", "antisense_to")


def candidates(found: Iterable[hits.Hit], genes: Sequence[Locus]) -> list[Locus]:
    """The hits that are no gene. `copies` counts the hits with the same sequence in both arms."""
    places = Places((Place.of(gene), gene.name) for gene in genes)
    loci = [hit.locus() for hit in found]
    copies = Counter(map(_arms, loci))
    loci = [locus for locus in loci if not places.at(Place.of(locus))]
    loci = with_column(loci, "copies", (copies[_arms(locus)] for locus in loci))
    opposite = (",".join(places.at(Place.of(locus).antisense)) for locus in loci)
    return with_column(loci, "antisense_to", opposite)


def _arms(locus: Locus) -> tuple[str, str]:
    return locus.arm_sequence("5p"), locus.arm_sequence("3p")
