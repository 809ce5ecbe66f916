"""Mouse hairpins, labelled by the essential families of Ru et al. (2019), after Bartel (2018)."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment

from training import precursors, sources

MOUSE = "mmu"


def listed(name: str) -> list[str]:
    """The ids in one of the published FASTA files."""
    return sources.fasta(f"essential/{name}.fa").ids


def hairpins() -> pd.DataFrame:
    """All of miRBase's mouse hairpins, by name, with a `role`.

    That is `essential` for the paper's 85, `relative` for the rest of their families, which the
    paper dropped as redundant, and `other` for all else.
    """
    table = precursors.load()
    table = table[(table["species"] == MOUSE) & (table["source"] == "mirbase")].set_index("name")
    essential = table.index.isin(listed("ru2019_essential_85"))
    relative = table["family"].isin(table["family"][essential])
    return table.assign(role=np.select([essential, relative], ["essential", "relative"], "other"))


def matched(
    first: ArrayLike, second: ArrayLike, seed: int, within: float = np.inf
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Indices that pair off the values as closely as can be, and at most `within` apart."""
    order = np.random.default_rng(seed).permutation(np.size(second))
    gaps = np.abs(np.subtract.outer(np.asarray(first), np.asarray(second)[order]))
    rows, columns = linear_sum_assignment(np.where(gaps <= within, gaps**2, 1e9))
    close = gaps[rows, columns] <= within
    return rows[close], order[columns[close]]
