"""From the matches in a whole genome to its kingdom, its clade and the odds of each locus."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np

from mirsift.annotation.families.clades import Clade, Clades
from mirsift.annotation.families.search import Match, gather
from mirsift.annotation.families.weights import Values, Weights, fitted, log_odds, terms
from mirsift.annotation.hairpins import Places
from mirsift.models.families import ANIMAL, KINGDOMS, PLANT, VIRUS, Library

# A third of animal genes lie this near to another, where a random place seldom does. That adds
# the first log-odds, or the second if the two are of one family.
_NEIGHBOURHOOD = 1500
_BESIDE_A_GENE, _BESIDE_A_PARALOGUE = 2.0, 4.0
# Only a locus with these log-odds vouches for its neighbours, or for a clade.
_SURE = 1.0
# Between two matches at a locus, which may differ in their mature: the log-odds for each e-fold of
# profiles that agree on the seed, and in animals for the whole range of likeness.
_USUAL_CUT, _CLOSER = 0.6, 20.0
# Below both of these, a match is most likely chance.
_NEAR_LOG_ODDS, _NEAR_BITS = -3.0, 32.0
# A match with these bits in its loop and star is a copy of the precursor, not just of its mature.
_COPY_BITS = 8.0
# Below this pairing of mature and star there is no duplex, unless the hairpin is a known one.
_LEAST_PAIRING = {ANIMAL: 0.25, PLANT: 0.35, VIRUS: 0.25}
_KNOWN_LIKENESS = 0.85
# Young plant families arise from genes and transposons, whose other copies resemble them. A match
# must be all but the known gene, in a clade that may have it; or be like it, and a good hairpin.
_YOUNG_CHANGES, _YOUNG_CHANCE = 2, 0.01
_YOUNG_LIKENESS, _YOUNG_STRUCTURE = 0.7, -4.0
# A family is a repeat if it has more copies than the first number, plus the second times the most
# that any species is known to have. The second pair is for widespread families.
_REPEAT_LIMITS = ((10, 5), (30, 15))
# In a family that never has more than a few copies, each further one loses these log-odds.
_FEW_COPIES, _SURPLUS = 3, 3.0
# The limits grow with the copies of the genome itself, if there are this many families to tell by.
_PLOIDY_FAMILIES = 6


class Candidate(NamedTuple):
    """The best match at a locus. One with a `veto`, which says why, is no gene at any odds."""

    match: Match
    family: str
    log_odds: float
    expected: bool
    veto: str = ""

    @property
    def is_near(self) -> bool:
        """Whether it passes, or is like enough to its family to be listed if it does not."""
        return self.log_odds >= _NEAR_LOG_ODDS or self.match.bits >= _NEAR_BITS

    @property
    def reason(self) -> str:
        """Why its odds are low."""
        match = self.match
        if self.veto:
            return self.veto
        if match.rest_bits >= _COPY_BITS:
            return f"a decayed copy of {self.family}: its hairpin is too unlike a precursor's"
        if match.mature_bits >= 25:
            return (
                f"it matches the mature of {self.family} but forms no good hairpin, as opposite "
                "a target site"
            )
        distant = "" if self.expected else ", a family that is not expected in this clade"
        return f"too weak a likeness to {self.family}{distant}"


@dataclass(frozen=True)
class Weighed:
    """`why` gives the reason for the kingdom."""

    kingdom: int
    why: str
    clade: Clade
    candidates: list[Candidate]


def weigh(
    found: Iterable[Match], library: Library, kingdom: int | None, weights: Weights | None = None
) -> Weighed:
    """`kingdom` is found from the families unless it is given."""
    matches, dropped = gather(found)
    families = np.array([match.family for match in matches], np.intp)
    is_plant = library.kingdoms[families] == PLANT
    vetoes = [_flaw(match, library) for match in matches]

    usual = _USUAL_CUT * np.log(library.agreeing[[match.profile for match in matches]])
    favour = usual + _CLOSER * np.array([match.likeness for match in matches]) * ~is_plant

    def odds(chances: Values) -> Values:
        return log_odds(terms(matches, library, chances), is_plant, weights or fitted())

    def sure(scores: Values) -> list[Match]:
        return [matches[at] for at in _best(matches, scores, favour, vetoes, _SURE)]

    clades = {kind: Clades(library, kind) for kind in (ANIMAL, PLANT)}
    anywhere = np.maximum(*(each.nearest(()).chances for each in clades.values()))
    genes = sure(odds(anywhere))
    kingdom, why = _kingdom(genes, library) if kingdom is None else (kingdom, "as asked")
    for at in np.flatnonzero(~np.isin(library.kingdoms[families], (kingdom, VIRUS))):
        name, other = library.families[families[at]], KINGDOMS[library.kingdoms[families[at]]]
        vetoes[at] = vetoes[at] or (
            f"{name} is a family of {other}s, unlike this genome; the sequence may be a contaminant"
        )
    for _ in range(2):
        clade = clades[kingdom].nearest({gene.family for gene in genes})
        scores = odds(clade.chances)
        genes = sure(scores)
    for at in np.flatnonzero(is_plant & ~library.widespread[families]):
        vetoes[at] = vetoes[at] or _young_flaw(matches[at], library, clade.chances[families[at]])
    if kingdom == ANIMAL:
        scores += support(matches, genes)
    candidates = [
        Candidate(
            matches[at],
            library.families[families[at]],
            float(scores[at]),
            bool(clade.chances[families[at]] >= 0.5),
            vetoes[at],
        )
        for at in _best(matches, scores, favour, vetoes, -np.inf)
    ]
    return Weighed(kingdom, why, clade, _without_repeats(candidates, dropped, library))


def without_families(kingdom: int | None) -> Weighed:
    """What stands in for `weigh` when families are turned off."""
    why = "as asked" if kingdom is not None else "families are turned off"
    return Weighed(kingdom or ANIMAL, why, Clade((), np.zeros(0), np.zeros(0, bool)), [])


def support(matches: Sequence[Match], genes: Iterable[Match]) -> Values:
    """The log-odds that each match gains from the genes beside it."""
    places = Places((gene.hairpin.place, gene) for gene in genes)

    def gain(match: Match) -> float:
        near = {gene.family for gene in places.beside(match.hairpin.place, _NEIGHBOURHOOD)}
        return _BESIDE_A_PARALOGUE if match.family in near else _BESIDE_A_GENE * bool(near)

    return np.array([gain(match) for match in matches], float)


def _flaw(match: Match, library: Library) -> str:
    """Why a match is no gene at any odds, or nothing."""
    name, is_copy = library.families[match.family], match.rest_bits >= _COPY_BITS
    if match.seed_mismatches > 1:
        if is_copy:
            return f"a decayed copy of {name}: its seed has changed"
        return f"it is like the mature of {name}, but lacks its seed"
    least_pairing = _LEAST_PAIRING[library.kingdoms[match.family]]
    if match.pairing < least_pairing and match.likeness < _KNOWN_LIKENESS:
        if is_copy:
            return f"a decayed copy of {name}: its arms no longer pair"
        return f"it matches the mature of {name} but forms no hairpin, as opposite a target site"
    return ""


def _young_flaw(match: Match, library: Library, chance: float) -> str:
    """The same for a young plant family, which has this chance of being in the genome."""
    same = sum(map(str.__eq__, match.consensus, match.hairpin.sequence, strict=True))
    is_known = library.profiles[match.profile, 2] - same <= _YOUNG_CHANGES
    is_good = match.structure is not None and match.structure >= _YOUNG_STRUCTURE
    if (is_known and chance >= _YOUNG_CHANCE) or (is_good and match.likeness >= _YOUNG_LIKENESS):
        return ""
    name = library.families[match.family]
    return f"too weak a likeness to {name}, a young family that is known from few plants"


def _best(
    matches: Sequence[Match], scores: Values, favour: Values, vetoes: list[str], least: float
) -> list[int]:
    """The best match at each locus, best first. With a `least` score, none that has a veto.

    `favour` counts only between rivals.
    """
    eligible = [
        at for at in np.flatnonzero(scores >= least).tolist() if least == -np.inf or not vetoes[at]
    ]

    def passes(at: int) -> bool:
        return scores[at] >= 0 and not vetoes[at]

    def rank(at: int) -> tuple[object, ...]:
        # The sequence breaks ties, as it is the same in the reverse complement.
        match = matches[at]
        return not passes(at), -scores[at] - favour[at], match.hairpin.stretch.rna, match.profile

    places, best = Places[int](), []
    for at in sorted(eligible, key=rank):
        place, mature = matches[at].hairpin.place, matches[at].hairpin.mature
        # Among genes in tandem, the star of one also pairs with the mature of the next.
        if not places.at(place) and not any(
            passes(other) or matches[other].hairpin.mature == mature
            for other in places.crossing(place)
        ):
            places.add(place, at)
            best.append(at)
    return best


def _kingdom(genes: list[Match], library: Library) -> tuple[int, str]:
    counts = Counter(int(library.kingdoms[family]) for family in {gene.family for gene in genes})
    animals, plants = counts[ANIMAL], counts[PLANT]
    if not animals and not plants:
        found = "only families of viruses were" if counts else "no family was"
        return ANIMAL, f"the default, as {found} found"
    kingdom = PLANT if plants > animals else ANIMAL
    return kingdom, f"good matches to families: {animals:,} of animals, {plants:,} of plants"


def _without_repeats(
    candidates: list[Candidate], dropped: Counter[int], library: Library
) -> list[Candidate]:
    """Of candidates, best first: copies beyond a family's known number need more evidence. Where
    there are far too many, only those most like a known gene stay."""

    def is_copy(one: Candidate) -> bool:
        return one.match.rest_bits >= _COPY_BITS or (one.log_odds >= 0 and not one.veto)

    copies = dropped + Counter(one.match.family for one in candidates if is_copy(one))
    by_profile = Counter(one.match.profile for one in candidates if is_copy(one))
    found = {one.match.family for one in candidates if one.log_odds >= 0 and not one.veto}
    excess = [copies[family] / int(library.copies[family]) for family in found]
    ploidy = max(median(excess), 1) if len(excess) >= _PLOIDY_FAMILIES else 1
    seen, kept = Counter[int](), Counter[int]()

    def vetted(one: Candidate) -> Candidate:
        family, profile = one.match.family, one.match.profile
        least, factor = _REPEAT_LIMITS[int(library.widespread[family])]
        known = int(library.copies[family])
        seen[family] += not one.veto
        if min(copies[family] / (least + factor * known), by_profile[profile] / 10) <= ploidy:
            is_surplus = known <= _FEW_COPIES and seen[family] > ploidy * known
            return one._replace(log_odds=one.log_odds - _SURPLUS * is_surplus)
        kept[profile] += 1
        if kept[profile] <= known and one.match.likeness >= _KNOWN_LIKENESS:
            return one
        return one._replace(
            veto=f"a repeat: the genome has {copies[family]:,} copies that are like {one.family}"
        )

    return [vetted(one) for one in candidates]
