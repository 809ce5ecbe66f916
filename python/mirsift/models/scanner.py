"""The stored form of a scanning model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirsift._core.cascade import Finder, Network, Scanner
from mirsift.models.steps import Floats, Step, check, check_array
from mirsift.models.trees import TreeSum


@dataclass(frozen=True, eq=False)
class ReadingNetwork(Step):
    """A network that scores a stem-loop as read from one cut, in 16-bit integers."""

    hidden: NDArray[np.int16]
    output: NDArray[np.int16]
    scale: float
    bias: float

    def kernel(self) -> Network:
        return Network(self.hidden, self.output, self.scale, self.bias)


@dataclass(frozen=True, eq=False)
class StemLoops(Step):
    """Which stem-loops become candidates. Energies are in 0.01 kcal/mol.

    Attributes:
        span: the most bases that one may cover.
        max_loop: the most unpaired bases in a bulge or interior loop.
        tolls: what each A, C, G and U that it covers costs.
        min_merit: the least by which its stabilising energy must exceed the tolls.
    """

    span: int
    max_loop: int
    tolls: tuple[int, int, int, int]
    min_merit: int

    def kernel(self) -> Finder:
        return Finder(self.span, self.max_loop, self.tolls, self.min_merit)


@dataclass(frozen=True, eq=False)
class Cascade(Step):
    """The stages of a genome scan.

    Attributes:
        stem_loops: proposes candidates.
        gate: drops those with no reading above 0.
        judge: places the cut and gives log-odds, which count by `judge_weight`.
        trees: their sum completes the log-odds.
        clusters: how far a precursor vouches for its neighbours, and by what gain in their odds.
        outline: the length of an arm, and the least and most flank that a call includes.
        log_odds: ascending knots of the calibration curve.
        false_per_mb: the expected false calls per Mb at each knot.
    """

    stem_loops: StemLoops
    gate: ReadingNetwork
    judge: ReadingNetwork
    judge_weight: float
    trees: TreeSum
    clusters: tuple[int, float]
    outline: tuple[int, int, int]
    log_odds: Floats
    false_per_mb: Floats

    def __post_init__(self) -> None:
        check_array(self.log_odds, (None,), "log_odds")
        check_array(self.false_per_mb, self.log_odds.shape, "false_per_mb")
        try:
            check(self.scanner, "the scanner is empty")
        except (OverflowError, TypeError) as error:
            raise ValueError(f"invalid scanner: {error}") from error

    @cached_property
    def scanner(self) -> Scanner:
        """The stages, compiled."""
        networks = self.gate.kernel(), self.judge.kernel()
        curve = self.log_odds.tolist(), self.false_per_mb.tolist()
        finder, trees = self.stem_loops.kernel(), self.trees.trees
        return Scanner(
            finder, networks, self.judge_weight, trees, self.clusters, self.outline, curve
        )

    def apply(self, X: Any, threads: int) -> Any:
        raise ValueError("a scanning model finds its own hairpins: pass it to mirsift.scan")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "scanner"}
