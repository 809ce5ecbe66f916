"""The stored form of a scanning model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirsift._core.cascade import Finder, Network, Scanner, Sieve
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
class Duplexes(Step):
    """A quick search that tells where to fold: a local alignment of a strand with itself.

    Attributes:
        steps: the score of two neighbours on the 5' side, by row, across from two on the 3' side.
            Both are read 5' to 3', and numbered AA, AC, AG, AU, CA and so on.
        bulges: what skipping one base costs, and two.
        bases_per_point: a duplex loses a point for each so many bases that it spans.
        min_score: the least that a duplex must score.
    """

    steps: NDArray[np.int8]
    bulges: tuple[int, int]
    bases_per_point: int
    min_score: int

    def kernel(self) -> Sieve:
        return Sieve(self.steps, self.bulges, self.bases_per_point, self.min_score)


@dataclass(frozen=True, eq=False)
class StemLoops(Step):
    """Which stem-loops become candidates. Energies are in 0.01 kcal/mol.

    Attributes:
        span: the most bases that one may cover.
        max_loop: the most unpaired bases in a bulge or interior loop.
        tolls: what each A, C, G and U that it covers costs.
        min_merit: the least by which its stabilising energy must exceed the tolls.
        sieve: where to fold; with none, everywhere.
    """

    span: int
    max_loop: int
    tolls: tuple[int, int, int, int]
    min_merit: int
    sieve: Duplexes | None = None

    def kernel(self) -> Finder:
        sieve = self.sieve.kernel() if self.sieve else None
        return Finder(self.span, self.max_loop, self.tolls, self.min_merit, sieve)


@dataclass(frozen=True, eq=False)
class Cascade(Step):
    """The stages of a genome scan.

    Attributes:
        stem_loops: proposes candidates.
        gate: drops those with no reading above 0.
        judge: gives log-odds, which count by `judge_weight`.
        trees: their sum completes the log-odds.
        clusters: how far a precursor vouches for its neighbours, and by what gain in their odds.
        outline: the length of an arm, and the least and most flank that a call includes.
        log_odds: ascending knots of the calibration curve.
        false_per_mb: the expected false calls per Mb at each knot.
        cutters: place Drosha's cut and Dicer's. With none, the judge places the first, and the
            arms have the outline's length.
        gate_margin: later stages see only the readings that the gate puts no farther below 0.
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
    cutters: tuple[ReadingNetwork, ReadingNetwork] | None = None
    gate_margin: float = 1e9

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
        cutters = [network.kernel() for network in self.cutters] if self.cutters else None
        networks = self.gate.kernel(), self.judge.kernel(), cutters
        curve = self.log_odds.tolist(), self.false_per_mb.tolist()
        finder, trees = self.stem_loops.kernel(), self.trees.trees
        return Scanner(
            finder,
            networks,
            (self.gate_margin, self.judge_weight),
            trees,
            self.clusters,
            self.outline,
            curve,
        )

    def apply(self, X: Any, threads: int) -> Any:
        raise ValueError("a scanning model finds its own hairpins: pass it to mirsift.scan")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "scanner"}
