"""Fits a network over readings.

For a true precursor the loss asks that a right reading beat the wrong ones and, if there are
negatives, "no precursor"; for a negative, that every reading lose to "no precursor". Readings are
drawn in proportion to their present loss and weighted back, so that the few hard negatives get the
effort.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from mirsift._core import cascade
from mirsift._core.cascade import SYMBOLS
from mirsift.models.scanner import ReadingNetwork
from training.scanner.terms import Layout

_UNIT = 1024
"""The integer that stands for 1 in the hidden layer."""
_WIDTH = 32
_POSITIVES, _READINGS = 128, 6
_LIFT = 12
_NOISE_ROWS = 20_000
_NEVER = -1e3


@dataclass(frozen=True)
class Schedule:
    steps: int = 1000
    rate: float = 0.01
    decay: float = 0.3
    dropout: float = 0.1
    mutation: float = 0.1
    """The share of letters that are changed, so that no family can be learnt by heart."""
    hidden_bases: float = 0.1
    hidden_rungs: float = 0.3
    """The shares of bases and of rungs that are hidden, to the same end."""
    jitter: float = 1.2
    """The standard deviation of the noise on a binned total, likewise."""
    odds: float = 100
    """The total weight of the negatives over that of the positives."""
    placing: float = 0.5
    """The weight of choosing the right reading beside that of calling the precursor."""
    strictness: float = 2.0
    """What a reading loses, in log-odds of being right, for each base that it is off."""
    tolerance: int = 2
    """A reading that is farther off is wrong."""


@dataclass(frozen=True)
class Choices:
    """The readings of true precursors, one precursor after another."""

    symbols: np.ndarray
    owners: np.ndarray
    errors: np.ndarray
    """By how many bases each reading is off."""
    weights: np.ndarray
    """One for each owner."""


@dataclass(frozen=True)
class Negatives:
    symbols: np.ndarray
    weights: np.ndarray
    """One for each reading: its candidate's share of the weight of all candidates."""


def quantise(hidden: np.ndarray, output: np.ndarray, bias: float) -> ReadingNetwork:
    step = np.abs(output).max() / 32_000
    hidden = np.rint(_UNIT * hidden).astype(np.int16)
    return ReadingNetwork(
        hidden, np.rint(output / step).astype(np.int16), float(step / _UNIT), bias
    )


def averaged(networks: list[ReadingNetwork]) -> ReadingNetwork:
    """One network whose output is the mean of theirs."""
    hidden = np.concatenate([network.hidden for network in networks], axis=2) / _UNIT
    output = np.concatenate([_UNIT * network.scale * network.output for network in networks])
    return quantise(hidden, output / len(networks), float(np.mean([n.bias for n in networks])))


def _softmax(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's shares, and the logarithm of its sum of exponentials."""
    top = values.max(axis=1, keepdims=True)
    odds = np.exp(values - top)
    total = odds.sum(axis=1, keepdims=True)
    return odds / total, top + np.log(total)


type _Batch = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""Readings; the positives' rightness and presence; the negatives' weights."""


class _Fit:
    def __init__(
        self, layout: Layout, true: Choices, false: Negatives | None, schedule: Schedule, seed: int
    ) -> None:
        self.layout, self.true, self.false, self.schedule = layout, true, false, schedule
        self.rng = rng = np.random.default_rng(seed)
        # Units that vote for a precursor get pushed to zero by the negatives and never recover.
        # So there is one, lifted clear of zero to act as a linear term, and the rest can only veto.
        output, lift = np.full(_WIDTH, -0.1), np.zeros(_WIDTH)
        output[0], lift[0] = 0.5, _LIFT
        start = [rng.normal(0, 0.05, (layout.size, _WIDTH)), lift, output, [-4 - output @ lift]]
        self.values = [np.array(value, np.float32) for value in start]
        self.means = [np.zeros_like(value) for value in self.values]
        self.squares = [np.zeros_like(value) for value in self.values]

        counts = np.bincount(true.owners, minlength=len(true.weights))
        columns = np.arange(max(counts.max(), _READINGS + 1))
        self.present = columns < counts[:, None]
        self.rows = np.where(self.present, (counts.cumsum() - counts)[:, None] + columns, 0)
        errors = true.errors[self.rows]
        near = self.present & (errors <= schedule.tolerance)
        self.rightness = np.where(near, -schedule.strictness * errors, _NEVER).astype(np.float32)
        self.rightness -= self.rightness.max(axis=1, keepdims=True)
        self.chances = true.weights * near.any(axis=1)
        self.chances /= self.chances.sum()

        shape = _NOISE_ROWS, layout.slots
        changed = rng.random(shape, np.float32) < schedule.mutation * layout.is_base
        self.changes = changed * rng.integers(1, 4, shape, np.uint8)
        share = schedule.hidden_bases * layout.is_base + schedule.hidden_rungs * layout.is_rung
        self.blanks = (rng.random(shape, np.float32) < share) * np.uint8(SYMBOLS - 1)
        noise = schedule.jitter * layout.is_total * rng.standard_normal(shape, np.float32)
        self.shifts = np.rint(noise).astype(np.int8)
        self.keep = np.where(np.arange(_WIDTH), 1 - schedule.dropout, 1).astype(np.float32)

    def hidden(self) -> np.ndarray:
        hidden = self.layout.expand(self.values[0])
        hidden[0] += self.values[1]
        return hidden

    def network(self) -> ReadingNetwork:
        return quantise(self.hidden(), self.values[2], float(self.values[3][0]))

    def draw(self, steps: int) -> Iterator[_Batch]:
        rng, kernel, slots = self.rng, self.network().kernel(), self.layout.slots
        drawn = rng.choice(len(self.chances), (steps, _POSITIVES), p=self.chances)
        outputs = kernel.predict(self.true.symbols).astype(np.float32)[self.rows]
        outputs = np.where(self.present, outputs + 1e3 * (self.rightness == 0), -np.inf)
        if self.false:
            chance = self.false.weights * (expit(kernel.predict(self.false.symbols) + 1) + 1e-4)
            count = 4 * _POSITIVES
            hard = np.repeat(
                np.arange(len(chance)), rng.multinomial(steps * count, chance / chance.sum())
            )
            hard = rng.permutation(hard).reshape(steps, count)
            worth = self.schedule.odds * self.false.weights * chance.sum() / chance / count
        for step, owners in enumerate(drawn):
            appeal = outputs[owners]
            appeal -= np.log(rng.standard_exponential(appeal.shape, np.float32) + 1e-9)
            chosen = owners[:, None], np.argpartition(-appeal, _READINGS)[:, :_READINGS]
            symbols, weights = self.true.symbols[self.rows[chosen].ravel(), :slots], np.empty(0)
            if self.false:
                symbols = np.concatenate([symbols, self.false.symbols[hard[step], :slots]])
                weights = worth[hard[step]]
            yield self.blurred(symbols), self.rightness[chosen], self.present[chosen], weights

    def blurred(self, symbols: np.ndarray) -> np.ndarray:
        first = self.rng.integers(_NOISE_ROWS - len(symbols))
        rows = slice(first, first + len(symbols))
        changed = (symbols ^ self.changes[rows]).view(np.int8) + self.shifts[rows]
        return np.maximum(changed.clip(0, SYMBOLS - 1).view(np.uint8), self.blanks[rows])

    def gradients(
        self, symbols: np.ndarray, rightness: np.ndarray, present: np.ndarray, weight: np.ndarray
    ) -> list[np.ndarray]:
        _, _, output, bias = self.values
        before = cascade.sum_rows(self.hidden().reshape(-1, _WIDTH), symbols)
        kept = self.rng.random((_POSITIVES + len(weight), _WIDTH), np.float32) < self.keep
        kept = np.concatenate([kept[:_POSITIVES].repeat(_READINGS, axis=0), kept[_POSITIVES:]])
        slope = (kept & (before > 0)) / self.keep
        active = before * slope
        scores = active @ output + bias
        true = np.where(present, scores[: present.size].reshape(present.shape), _NEVER)
        right, log_odds = _softmax(true + rightness)
        pull = self.schedule.placing * (_softmax(true)[0] - right)
        if self.false:
            pull -= expit(-log_odds) * right
        push = weight * expit(scores[present.size :])
        by_score = np.concatenate([pull.ravel() / _POSITIVES, push], dtype=np.float32)
        # Numbers too small for a normal float would slow every sum that they enter.
        by_score[np.abs(by_score) < 1e-12] = 0
        by_unit = by_score[:, None] * output * slope
        by_weight = cascade.spread_rows(by_unit, symbols).reshape(-1, SYMBOLS, _WIDTH)
        by_term = self.layout.collect(by_weight)
        return [by_term, by_unit.sum(axis=0), by_score @ active, by_score.sum(keepdims=True)]

    def update(self, gradients: list[np.ndarray], step: int) -> None:
        """AdamW, with a rate that rises briefly and then falls to zero."""
        rate = self.schedule.rate * min((step + 1) / 30, 1 - step / self.schedule.steps)
        self.values[0] *= 1 - rate * self.schedule.decay
        memory = max(0.01, 1 / (step + 1))
        for value, mean, square, gradient in zip(
            self.values, self.means, self.squares, gradients, strict=True
        ):
            gradient += 1e-15
            mean *= 0.9
            mean += gradient
            square *= 1 - memory
            gradient *= gradient
            gradient *= memory
            square += gradient
            change = np.sqrt(square, out=gradient)
            change += 1e-5
            np.divide(mean, change, out=change)
            change *= 0.1 * rate
            value -= change


def fit_network(
    layout: Layout, true: Choices, false: Negatives | None, schedule: Schedule, seed: int
) -> ReadingNetwork:
    """With no negatives, the network only chooses among a precursor's readings."""
    fit, first = _Fit(layout, true, false, schedule, seed), 0
    while first < schedule.steps:
        # Which readings are hard changes quickly at first.
        steps = min(max(first, 50), 200, schedule.steps - first)
        for step, batch in enumerate(fit.draw(steps), first):
            fit.update(fit.gradients(*batch), step)
        first += steps
    return fit.network()
