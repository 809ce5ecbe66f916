"""Published criteria for a real miRNA. They describe a gene, and decide nothing."""

from mirsift._core.reads import MEASURES, Examined


def criteria(seen: Examined, plant: bool) -> tuple[str, ...]:
    """The sets of which a stack's hairpin meets every criterion."""
    measures = dict(zip(MEASURES, seen.measures, strict=True))
    if seen.star is None or not measures["star"]:
        return ()
    first, second = sorted([seen.mature, seen.star])
    length = seen.mature[1] - seen.mature[0]
    unpaired = length - 2 - measures["paired"]
    duplex = measures["mature"] + measures["star"]
    precise = duplex >= 0.75 * measures["total"]
    # Most reads of an arm may end a base short of the cut, or past it.
    overhangs = max(measures["drosha_error"], measures["dicer_error"]) <= 1
    met = {
        # Fromm et al. 2015
        "MirGeneDB": not plant
        and overhangs
        and duplex >= 0.9 * (measures["over_mature"] + measures["over_star"])
        and measures["paired"] >= 16
        and second[0] - first[1] >= 8,
        # Axtell and Meyers 2018
        "Axtell-Meyers": plant
        and overhangs
        and precise
        and second[1] - first[0] <= 300
        and unpaired <= 5
        and measures["bulged"] <= 3
        and 20 <= length <= 24
        and measures["libraries"] >= (4 if length >= 23 else 2),
        # Vanek, Griffiths-Jones, Meyers, Shahid and Axtell 2025
        "miRScore": overhangs
        and precise
        and measures["best_library"] >= 10
        and unpaired <= (5 if plant else 7),
    }
    return tuple(name for name, meets in met.items() if meets)
