"""Fits what each kind of evidence counts, on species and sequence that are set aside for tuning.

Each species is searched with a library that lacks its relatives, beside sequence that has no gene.
Every term is a monotone curve, and their sum is fitted by logistic regression. The threshold is
then moved to `FALSE_PER_MB`.
"""

from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from mirsift.annotation.families.search import FamilySearch, Match
from mirsift.annotation.families.weighing import Candidate, weigh
from mirsift.annotation.families.weights import Weights, log_odds, terms
from mirsift.models.families import ANIMAL, KINGDOMS, PLANT, Library
from mirsift.scanning.genome_pass import GenomePass
from training.families import genomes
from training.families.genomes import Known, backwards, is_hit, without_genes
from training.families.library import library

FALSE_PER_MB = 0.006
#: The lookalikes that a megabase is taken to hold, in animals and in plants.
LOOKALIKES_PER_MB = (0.15, 2.0)

#: Each species, and the relatives that its library lacks. None is among those that are reported.
TUNING = {
    ANIMAL: {
        "Mmu": ("Mus", "Primates"),
        "Bta": (),
        "Xtr": ("Xenopus",),
        "Gmo": ("Gadus",),
        "Pma": ("Petromyzon",),
        "Cin": ("Ciona",),
        "Bfl": ("Branchiostoma",),
        "Sko": ("Saccoglossus",),
        "Aae": ("Aedes",),
        "Hme": ("Heliconius",),
        "Dpu": ("Daphnia",),
        "Isc": ("Ixodes",),
        "Lgi": ("Lottia",),
        "Efe": ("Eisenia",),
        "Sme": ("Schmidtea",),
        "Asu": ("Ascaris",),
    },
    PLANT: {
        "Gma": ("Fabaceae",),
        "osa": ("monocotyledons",),
        "sly": ("Solanaceae",),
        "ppe": (),
    },
}

#: Each term's knots, and whether its curve rises or falls.
KNOTS = {
    "mature_bits": ([-12, 0, 8, 16, 24, 32, 42], 1),
    "rest_bits": ([-16, -6, 0, 8, 20, 45], 1),
    "likeness": ([0.4, 0.7, 1], 1),
    "bias": ([0, 2, 6], -1),
    "seed_mismatches": ([0, 1], -1),
    "pairing": ([0.2, 0.35, 0.5, 0.7], 1),
    "structure": ([-20, -12, -8, -4, 0, 8], 1),
    "clade": ([-6.3, -3, -1, 0], 1),
    "paralogues": ([0, 1.5, 4], 1),
}
#: The rise of each curve over its whole range before any fitting, and towards which it is drawn.
START = {"mature_bits": 24, "rest_bits": 18, "likeness": 4, "structure": 22, "clade": 6}
START |= {"bias": 3, "seed_mismatches": 1, "pairing": 4, "paralogues": 2}


def search(sequences: dict[str, str], families: Library) -> list[Match]:
    found = GenomePass(sequences, FamilySearch(families), chunk_size=1 << 20).stream()
    return list(chain.from_iterable(found))


@dataclass
class Trial:
    species: str
    kingdom: int
    library: Library
    known: dict[str, Known]
    matches: list[Match]
    megabases: float
    lookalikes: int

    def is_right(self, one: Candidate) -> bool:
        """Whether it is the locus of its window, under the right name."""
        locus = self.known.get(one.match.hairpin.stretch.seqid)
        place = one.match.hairpin.place._replace(span=one.match.hairpin.locus(self.kingdom).span)
        named = locus is not None and (self.kingdom == PLANT or locus.family == one.family)
        return locus is not None and named and is_hit(place, locus.span)


def trials(kingdom: int) -> list[Trial]:
    def tuning(*names: str) -> dict[str, str]:
        parts = (without_genes(name, 0, genomes.GENOMES[name].training_share) for name in names)
        return {name: text for part in parts for name, text in part.items()}

    human = tuning("human X", "human 22", "human 20")
    others = tuning("fly", "Arabidopsis", "Plasmodium", "yeast", "E. coli")
    pool = "".join(backwards(human | others).values()) + "".join(others.values())
    found, size = [], 20_000_000
    for number, (species, relatives) in enumerate(TUNING[kingdom].items()):
        families = library(relatives)
        known = {one.name: one for one in genomes.loci(species) if one.family in families.families}
        start = number * 17_000_000 % (len(pool) - size)
        empty = {"empty": pool[start : start + size]}
        if species in ("Mmu", "Bta"):
            empty = human
        elif kingdom == PLANT:
            empty |= tuning("Arabidopsis")
        background = max(tuning("Arabidopsis" if kingdom == PLANT else "fly").values(), key=len)
        rounds = max(1, (1500 if kingdom == PLANT else 300) // len(known))
        decoys = list(genomes.lookalikes(known.values(), background, rounds))
        sequences = {name: one.window for name, one in known.items()} | empty
        sequences |= {f"lookalike {at}": text for at, text in enumerate(decoys)}
        megabases = sum(len(text) - text.count("N") for text in empty.values()) / 1e6
        matches = search(sequences, families)
        found.append(Trial(species, kingdom, families, known, matches, megabases, len(decoys)))
    return found


def _basis(values: dict[str, np.ndarray]) -> np.ndarray:
    """For each stretch between two knots, how much of it a value has passed."""
    return np.column_stack(
        [
            sign * np.clip((values[name] - low) / (high - low), 0, 1)
            for name, (knots, sign) in KNOTS.items()
            for low, high in pairwise(knots)
        ]
    )


def _curves(rises: np.ndarray, intercept: float) -> dict[str, list[list[float]]]:
    curves, remaining = {}, iter(rises)
    for name, (knots, sign) in KNOTS.items():
        heights = np.cumsum([0, *(sign * next(remaining) for _ in knots[1:])])
        curves[name] = [knots, (heights + intercept * (name == "structure")).round(3).tolist()]
    return curves


def fit(kingdom: int, runs: list[Trial]) -> dict[str, list[list[float]]]:
    start = np.concatenate([np.diff(k) / (k[-1] - k[0]) * START[n] for n, (k, _) in KNOTS.items()])
    curves = _curves(start, -42)
    megabases = sum(run.megabases for run in runs)
    decoy = LOOKALIKES_PER_MB[kingdom] * megabases / sum(run.lookalikes for run in runs)
    for _ in range(3):
        weights: Weights = dict.fromkeys(KINGDOMS[:2], curves)
        rows, offsets, labels, counts = [], [], [], []
        for run in runs:
            weighed = weigh(run.matches, run.library, kingdom, weights)
            open_ = [one for one in weighed.candidates if not one.veto]
            seqids = [one.match.hairpin.stretch.seqid for one in open_]
            right = np.array([run.is_right(one) for one in open_])
            wrong = np.array([seqid not in run.known for seqid in seqids])
            values = terms([one.match for one in open_], run.library, weighed.clade.chances)
            own = log_odds(values, np.zeros(len(open_), bool), weights)
            count = np.where([seqid.startswith("lookalike") for seqid in seqids], decoy, 1)
            count = np.where(right, 40 / len(run.known), count)
            used = right | wrong
            rows.append(_basis(values)[used])
            offsets.append((np.array([one.log_odds for one in open_]) - own)[used])
            labels.append(right[used])
            counts.append(count[used])
        X, offset, y, count = map(np.concatenate, (rows, offsets, labels, counts))

        def loss(theta, X=X, offset=offset, y=y, count=count):
            z, pull = X @ theta[1:] + theta[0] + offset, theta[1:] - start
            error = count * (expit(z) - y)
            value = count @ (np.logaddexp(0, z) - y * z) + 0.15 * pull @ pull
            return value, np.r_[error.sum(), X.T @ error + 0.3 * pull]

        bounds = [(None, None)] + [(0.02, None)] * len(start)
        theta = minimize(loss, np.r_[-42, start], jac=True, bounds=bounds).x
        false = (X @ theta[1:] + theta[0] + offset)[~y]
        shift = _threshold(false, count[~y], FALSE_PER_MB * megabases)
        curves = _curves(theta[1:], theta[0] - shift)
    return curves


def _threshold(scores: np.ndarray, counts: np.ndarray, allowed: float) -> float:
    """The score that `allowed` false calls exceed, from the exponential tail of the best forty."""
    order = np.argsort(-scores)
    tail = order[np.cumsum(counts[order]) <= 40]
    least = scores[tail[-1]]
    scale = np.average(scores[tail] - least, weights=counts[tail])
    return float(least + scale * np.log(counts[tail].sum() / allowed))


def report(runs: list[Trial], weights: Weights) -> None:
    for run in runs:
        weighed = weigh(run.matches, run.library, None, weights)
        genes = [one for one in weighed.candidates if one.log_odds >= 0 and not one.veto]
        seqids = [one.match.hairpin.stretch.seqid for one in genes]
        found = {seqid for seqid, one in zip(seqids, genes, strict=True) if run.is_right(one)}
        decoys = sum(seqid.startswith("lookalike") for seqid in seqids)
        false = sum(seqid not in run.known for seqid in seqids) - decoys
        print(
            f"{run.species}: {len(found)} of {len(run.known)} ({len(found) / len(run.known):.0%}); "
            f"false: {false} in {run.megabases:.0f} Mb, {decoys} of {run.lookalikes} lookalikes; "
            f"{weighed.clade.name}"
        )
