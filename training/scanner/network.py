"""Fits a network over readings.

For a true precursor the loss asks that a right reading beat both "no precursor" and the wrong
readings; for a negative, that every reading lose to "no precursor". Readings are drawn in
proportion to their present loss and weighted back, so that the few hard negatives get the effort.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from mirsift._core.cascade import RUNS, SLOTS, SYMBOLS
from mirsift.models.scanner import ReadingNetwork
from training.scanner.pools import MAX_ERROR, Pool

_UNIT = 1024
"""The integer that stands for 1 in the hidden layer."""
_POSITIVES, _READINGS, _NEGATIVES = 128, 6, 512
_STEPS_PER_DRAW = 100
_LIFT = 12


@dataclass(frozen=True)
class Schedule:
    width: int = 32
    steps: int = 1000
    rate: float = 0.01
    decay: float = 0.3
    dropout: float = 0.1
    mutation: float = 0.05
    odds: float = 100
    """The total weight of the negatives over that of the positives."""
    placing: float = 0.5
    """The weight of choosing the right reading beside that of calling the precursor."""
    scales: tuple[float, ...] = (0.3, 0.3, 0.3, 0.1, 0.3, 0.5)


def _basis(scales: tuple[float, ...]) -> sparse.csr_array:
    """Expresses the first layer's weights in shared, smooth terms, which generalise better.

    A base's weights are the sum of terms for its letter, its role and whether it is paired, at its
    own position and over broad neighbourhoods. A binned total's weights vary smoothly with it.
    """
    known = np.arange(SYMBOLS - 1)
    letter, role = np.eye(4)[known % 4], np.eye(len(known) // 4)[known // 4]
    paired = role[:, :2].sum(axis=1, keepdims=True)
    traits = [letter, role, 2 * paired - 1, np.eye(len(known))]
    centred = [np.vstack([trait - trait.mean(axis=0), 0 * trait[:1]]) for trait in traits]
    exact = np.hstack([scale * trait for scale, trait in zip(scales[:3], centred, strict=False)])
    broad = np.hstack([scales[4] * exact, scales[3] * np.vstack([traits[3], 0 * known])])

    def bumps(count: int, spacing: int) -> np.ndarray:
        distance = np.arange(count)[:, None] - np.arange(0, count + spacing - 1, spacing)
        return np.maximum(1 - np.abs(distance) / spacing, 0)

    runs = [np.hstack([np.kron(np.eye(n), exact), np.kron(bumps(n, 6), broad)]) for n in RUNS]
    total = scales[5] * np.hstack([0.5 * np.eye(SYMBOLS), bumps(SYMBOLS, 3), bumps(SYMBOLS, 9)])
    blocks = [sparse.csr_array(block) for block in runs + [total] * (SLOTS - sum(RUNS))]
    return sparse.block_diag(blocks, format="csr", dtype=np.float32)


def quantise(hidden: np.ndarray, output: np.ndarray, bias: float) -> ReadingNetwork:
    step = np.abs(output).max() / 32_000
    hidden = np.rint(_UNIT * hidden).astype(np.int16).reshape(SLOTS, SYMBOLS, -1)
    return ReadingNetwork(
        hidden, np.rint(output / step).astype(np.int16), float(step / _UNIT), bias
    )


def averaged(networks: list[ReadingNetwork]) -> ReadingNetwork:
    """One network whose output is the mean of theirs."""
    hidden = np.concatenate([network.hidden for network in networks], axis=2) / _UNIT
    output = np.concatenate([_UNIT * network.scale * network.output for network in networks])
    return quantise(hidden, output / len(networks), float(np.mean([n.bias for n in networks])))


class _Fit:
    def __init__(self, positives: Pool, negatives: Pool, schedule: Schedule, seed: int) -> None:
        self.positives, self.negatives, self.schedule = positives, negatives, schedule
        self.rng = np.random.default_rng(seed)
        self.basis = _basis(schedule.scales)
        self.transposed = self.basis.T.tocsr()
        terms = self.rng.normal(0, 0.05, (self.basis.shape[1], schedule.width))
        # Units that vote for a precursor get pushed to zero by the negatives and never recover.
        # So there is one, lifted clear of zero to act as a linear term, and the rest can only veto.
        output, lift = np.full(schedule.width, -0.1), np.zeros(schedule.width)
        output[0], lift[0] = 0.5, _LIFT
        start = [terms, lift, output, np.array([-4 - output @ lift])]
        self.values = [value.astype(np.float32) for value in start]
        self.means = [np.zeros_like(value) for value in self.values]
        self.squares = [np.zeros_like(value) for value in self.values]

        counts = np.diff(positives.firsts, append=len(positives.owners))
        columns = np.arange(max(counts.max(), _READINGS + 1))
        self.present = columns < counts[:, None]
        self.rows = np.where(self.present, positives.firsts[:, None] + columns, 0)
        errors = positives.errors()[self.rows]
        self.rightness = np.where(self.present & (errors <= MAX_ERROR), -2.0 * errors, -1e3)
        self.rightness -= self.rightness.max(axis=1, keepdims=True)
        weight = negatives.table["weight"].to_numpy()
        self.negative_weight = (schedule.odds * weight / weight.sum())[negatives.owners]

    def hidden(self) -> np.ndarray:
        hidden = self.basis @ self.values[0]
        hidden[:SYMBOLS] += self.values[1]
        return hidden

    def network(self) -> ReadingNetwork:
        return quantise(self.hidden(), self.values[2], float(self.values[3][0]))

    def draw(self) -> zip:
        """The next batches: readings, the positives' rightness and presence, negatives' weights."""
        rng, kernel = self.rng, self.network().kernel()
        weight = self.positives.table["weight"].to_numpy()
        drawn = rng.choice(len(weight), _STEPS_PER_DRAW * _POSITIVES, p=weight / weight.sum())
        outputs = kernel.predict(self.positives.symbols)[self.rows[drawn]]
        appeal = outputs + rng.gumbel(size=outputs.shape) + 1e3 * (self.rightness[drawn] == 0)
        appeal[~self.present[drawn]] = -np.inf
        chosen = drawn[:, None], np.argpartition(-appeal, _READINGS)[:, :_READINGS]

        chance = self.negative_weight * (expit(kernel.predict(self.negatives.symbols) + 1) + 1e-4)
        chance /= chance.sum()
        hard = rng.choice(len(chance), (_STEPS_PER_DRAW, _NEGATIVES), p=chance)
        shape = (_STEPS_PER_DRAW, _POSITIVES, _READINGS)
        symbols = self.positives.symbols[self.rows[chosen].reshape(_STEPS_PER_DRAW, -1)]
        return zip(
            np.concatenate([symbols, self.negatives.symbols[hard]], axis=1),
            self.rightness[chosen].reshape(shape),
            self.present[chosen].reshape(shape),
            self.negative_weight[hard] / chance[hard] / _NEGATIVES,
            strict=True,
        )

    def one_hot(self, symbols: np.ndarray) -> sparse.csr_array:
        """With some letters changed, so that no family can be learnt by heart."""
        letters = symbols[:, : sum(RUNS)]
        count = int(self.schedule.mutation * letters.size)
        at = tuple(self.rng.integers(size, size=count) for size in letters.shape)
        changed = letters[at] ^ self.rng.integers(1, 4, count, dtype=np.uint8)
        letters[at] = np.minimum(changed, SYMBOLS - 1)
        columns = (symbols + np.arange(SLOTS, dtype=np.int32) * SYMBOLS).ravel()
        starts = np.arange(len(symbols) + 1, dtype=np.int32) * SLOTS
        ones = np.ones(len(columns), np.float32)
        return sparse.csr_array((ones, columns, starts), (len(symbols), SLOTS * SYMBOLS))

    def gradients(
        self, symbols: np.ndarray, rightness: np.ndarray, present: np.ndarray, weight: np.ndarray
    ) -> list[np.ndarray]:
        inputs, (_, _, output, bias) = self.one_hot(symbols), self.values
        before = inputs @ self.hidden()
        keep = np.where(np.arange(len(output)), 1 - self.schedule.dropout, 1).astype(np.float32)
        kept = self.rng.random((_POSITIVES + _NEGATIVES, len(output)), np.float32) < keep
        kept = kept.repeat([_READINGS] * _POSITIVES + [1] * _NEGATIVES, axis=0)
        slope = (kept & (before > 0)) / keep
        active = before * slope
        scores = active @ output + bias
        true = np.where(present, scores[: present.size].reshape(present.shape), -1e3)
        right = softmax(true + rightness, axis=1)
        missed = expit(-np.logaddexp.reduce(true + rightness, axis=1, keepdims=True))
        pull = self.schedule.placing * (softmax(true, axis=1) - right) - missed * right
        push = weight * expit(scores[present.size :])
        by_score = np.concatenate([pull.ravel() / _POSITIVES, push], dtype=np.float32)
        by_unit = by_score[:, None] * output * slope
        by_term = self.transposed @ (inputs.T @ by_unit)
        return [by_term, by_unit.sum(axis=0), by_score @ active, by_score.sum(keepdims=True)]

    def update(self, gradients: list[np.ndarray], step: int) -> None:
        """AdamW, with a rate that rises briefly and then falls to zero."""
        rate = self.schedule.rate * min((step + 1) / 30, 1 - step / self.schedule.steps)
        self.values[0] *= 1 - rate * self.schedule.decay
        for value, mean, square, gradient in zip(
            self.values, self.means, self.squares, gradients, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += max(0.01, 1 / (step + 1)) * (gradient * gradient - square)
            value -= rate * mean / (np.sqrt(square) + 1e-5)


def fit_network(positives: Pool, negatives: Pool, schedule: Schedule, seed: int) -> ReadingNetwork:
    """Both pools' tables need a `weight`."""
    fit = _Fit(positives, negatives, schedule, seed)
    for first in range(0, schedule.steps, _STEPS_PER_DRAW):
        for step, batch in enumerate(fit.draw(), first):
            fit.update(fit.gradients(*batch), step)
    return fit.network()
