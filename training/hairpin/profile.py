"""The profile of a Drosha cut: a logistic regression on the letters around it.

The letters are those of `rust/features/hairpin/cuts.rs`: a base and its role in the stem.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from mirsift._core.hairpin import CUT_DISTANCES, PROFILE_SHAPE, readings
from mirsift.models.hairpin import Description
from mirsift.models.steps import Floats

ROLES = 6
#: The prior standard deviations of the weights of a base, of a role, and of the two together.
PRIORS = (0.15, 0.25, 0.08)
#: Wrong readings are drawn from this many genomic hairpins.
RIVALS = 40_000


def _terms() -> sparse.csr_array:
    """From independent terms of unit prior to the weights of the letters of all slots."""
    slots, letters = PROFILE_SHAPE
    base, role = np.tile(np.eye(4), (ROLES, 1)), np.repeat(np.eye(ROLES), 4, axis=0)
    known = np.hstack(
        [p * part for p, part in zip(PRIORS, (base, role, np.eye(4 * ROLES)), strict=True)]
    )
    # An unknown base weighs nothing. The last two slots hold lengths.
    one = np.pad(known, ((0, letters - len(known)), (0, 0)))
    return sparse.block_diag([*[one] * (slots - 2), np.eye(2 * letters) / 2], "csr")


def fit_profile(described: Description, stems: NDArray[np.intp], examples: pd.DataFrame) -> Floats:
    """MirGeneDB's cuts, against other places on its stems and on genomic ones, all amid flanks.
    `examples` has a row for each of `stems`."""
    rng, cuts = np.random.default_rng(0), len(range(*CUT_DISTANCES))
    flanked, kind = (examples["form"] == "flanked").to_numpy(), examples["kind"]
    nth = described.spans[stems, 5].astype(int) - examples["start"].to_numpy() - CUT_DISTANCES[0]
    real = flanked & kind.str.startswith("MirGeneDB").to_numpy() & (nth >= 0) & (nth < cuts)
    if not real.any():
        return np.zeros(PROFILE_SHAPE)
    false = rng.choice(stems[flanked & (kind == "genomic hairpin").to_numpy()], RIVALS)
    wrong = (nth[real] + rng.integers(1, cuts, real.sum())) % cuts
    places = np.concatenate([nth[real], wrong, rng.integers(cuts, size=RIVALS)])
    letters = readings(
        described.cuts[np.concatenate([stems[real], stems[real], false])], places.tolist()
    )
    groups = examples["group"][real]
    own = groups.map(groups.value_counts()).to_numpy() ** -0.7
    weight = np.concatenate([own, own, np.full(RIVALS, 4 * own.sum() / RIVALS)])
    truth = np.arange(len(places)) < len(own)

    slots, width = PROFILE_SHAPE
    columns = (letters + np.arange(slots, dtype=np.int32) * width).ravel()
    starts = np.arange(0, len(columns) + 1, slots, dtype=np.int32)
    X = sparse.csr_array(
        (np.ones(len(columns), np.float32), columns, starts), (len(places), slots * width)
    )
    terms = _terms()

    def loss(values: Floats) -> tuple[float, Floats]:
        margins = X @ (terms @ values).astype(np.float32)
        errors = (weight * (expit(margins) - truth)).astype(np.float32)
        total = weight @ np.logaddexp(0, np.where(truth, -margins, margins))
        return total + values @ values / 2, terms.T @ (X.T @ errors) + values

    best = minimize(
        loss, np.zeros(terms.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": 60}
    )
    return np.asarray(terms @ best.x).reshape(PROFILE_SHAPE)
