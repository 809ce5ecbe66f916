"""Expresses a network's first layer in shared, smooth terms, which generalise better.

A base's weights are the sum of terms for its letter, its role and whether it is paired, at its own
position and over broad neighbourhoods. A binned total's weights vary smoothly with it.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from mirsift._core.cascade import DICER_RUNS, DICER_TOTALS, RUNGS, RUNS, SYMBOLS, TOTALS

type Kind = Literal["bases", "totals", "motifs", "rungs"]

_MOTIFS = 3
"""The last totals say whether a motif is there."""
_KNOWN = np.arange(SYMBOLS - 1)


def _bumps(count: int, spacing: int) -> np.ndarray:
    distance = np.arange(count)[:, None] - np.arange(0, count + spacing - 1, spacing)
    return np.maximum(1 - np.abs(distance) / spacing, 0)


def _trait(values: np.ndarray) -> np.ndarray:
    """A centred column for each of the values that the symbols have. N, the last, has none."""
    columns = np.eye(values.max() + 1)[values]
    return np.vstack([columns - columns.mean(axis=0), 0 * columns[:1]])


def _terms(kind: Kind) -> tuple[np.ndarray, np.ndarray | None]:
    """For each symbol, its terms at one slot and its terms over a neighbourhood."""
    if kind in ("totals", "motifs"):
        return 0.5 * np.hstack(
            [0.5 * np.eye(SYMBOLS), _bumps(SYMBOLS, 3), _bumps(SYMBOLS, 9)]
        ), None
    if kind == "rungs":
        exact = 0.2 * _trait(np.where(_KNOWN < 32, _KNOWN % 16, 16))
        skips = 0.3 * _trait(_KNOWN // 16)
        return np.hstack([exact, skips]), np.hstack([0.5 * exact, 0.05 * _trait(_KNOWN)])
    paired = 2 * _trait((_KNOWN < 8).astype(int))[:, 1:]
    exact = 0.3 * np.hstack([_trait(_KNOWN % 4), _trait(_KNOWN // 4), paired])
    return exact, np.hstack([0.3 * exact, 0.1 * _trait(_KNOWN)])


class Layout:
    """The slots that a network reads, as runs of one kind, and the terms of their weights."""

    def __init__(self, *runs: tuple[Kind, int]) -> None:
        kinds = np.repeat(*zip(*runs, strict=True))
        self.slots = len(kinds)
        self.is_base, self.is_total, self.is_rung = (
            kinds == k for k in ("bases", "totals", "rungs")
        )
        self._blocks: list[tuple[slice, np.ndarray | None, np.ndarray, slice]] = []
        self.size = first = 0
        for kind, count in runs:
            exact, broad = _terms(kind)
            self._add(slice(first, first + count), None, exact)
            if broad is not None:
                self._add(slice(first, first + count), _bumps(count, 6).astype(np.float32), broad)
            first += count

    def _add(self, slots: slice, bumps: np.ndarray | None, symbols: np.ndarray) -> None:
        places = slots.stop - slots.start if bumps is None else bumps.shape[1]
        terms = slice(self.size, self.size + places * symbols.shape[1])
        self._blocks.append((slots, bumps, symbols.astype(np.float32), terms))
        self.size = terms.stop

    def expand(self, terms: np.ndarray) -> np.ndarray:
        """The weights, by slot, symbol and unit, from the terms, by term and unit."""
        width = terms.shape[1]
        weights = np.zeros((self.slots, SYMBOLS, width), np.float32)
        for slots, bumps, symbols, own in self._blocks:
            part = symbols @ terms[own].reshape(-1, symbols.shape[1], width)
            if bumps is not None:
                part = (bumps @ part.reshape(len(part), -1)).reshape(-1, SYMBOLS, width)
            weights[slots] += part
        return weights

    def collect(self, weights: np.ndarray) -> np.ndarray:
        """The transpose of `expand`."""
        width = weights.shape[2]

        def parts() -> Iterator[np.ndarray]:
            for slots, bumps, symbols, _ in self._blocks:
                part = weights[slots]
                if bumps is not None:
                    part = (bumps.T @ part.reshape(len(part), -1)).reshape(-1, SYMBOLS, width)
                yield (symbols.T @ part).reshape(-1, width)

        return np.concatenate(list(parts()))


def _bases(runs: list[int]) -> list[tuple[Kind, int]]:
    return [("bases", run) for run in runs]


_CUT: list[tuple[Kind, int]] = [*_bases(RUNS), ("totals", TOTALS - _MOTIFS), ("motifs", _MOTIFS)]
GATE = Layout(*_CUT)
PRECURSOR = Layout(*_CUT, ("rungs", RUNGS))
ARM_3P = Layout(*_bases(DICER_RUNS), ("totals", DICER_TOTALS))
