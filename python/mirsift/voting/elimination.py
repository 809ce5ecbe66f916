"""Who votes: decided from the candidates' out-of-fold errors alone.

Errors are weighted so that the two classes count equally. With classes of one size, as in the
paper, that is the plain number of errors.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Round:
    """The rows of `calls` that vote, and the balanced accuracy of their majority."""

    members: list[int]
    accuracy: float


def _weights(y: Flags) -> NDArray[np.int64]:
    """Whole numbers, so that ties are exact."""
    return np.asarray(np.where(y, (~y).sum(), y.sum()))


def accuracies(calls: Flags, y: Flags) -> NDArray[np.float64]:
    """The balanced accuracy of each row of `calls`."""
    return np.asarray((calls == y) @ _weights(y) / _weights(y).sum())


def best_of_each(seats: Sequence[str], calls: Flags, y: Flags) -> list[int]:
    """The most accurate candidate for each seat, and the first of equals."""
    accuracy = accuracies(calls, y)
    return [
        max((row for row, own in enumerate(seats) if own == seat), key=accuracy.__getitem__)
        for seat in dict.fromkeys(seats)
    ]


def _shared_errors(errors: Flags) -> NDArray[np.float64]:
    """For each member, the sum of the correlations of its errors with those of each other one."""
    counts, size = errors.sum(axis=1), errors.shape[1]
    covariance = size * (errors.astype(np.int64) @ errors.T) - np.outer(counts, counts)
    # A member that never errs has no variance, and shares nothing.
    spread = np.sqrt(np.diag(covariance).clip(1))
    correlation = covariance / np.outer(spread, spread)
    np.fill_diagonal(correlation, 0)
    return np.asarray(correlation.sum(axis=1).round(12))


def rounds(seats: Sequence[str], calls: Flags, y: Flags, eliminate: bool = True) -> list[Round]:
    """The rounds of the vote, from each seat's best candidate down to three members.

    `calls` has a row for each candidate. An even number of members first loses the one that errs
    most on the tied samples. Each later round loses the two whose errors correlate most with the
    rest's. Of equals, the less accurate goes, and then the later.
    """
    errors, weights = calls != y, _weights(y)
    costs = errors @ weights

    def without(members: list[int], faults: NDArray[np.number], count: int) -> list[int]:
        leaving = np.lexsort((costs[members], faults))[-count:]
        return [member for place, member in enumerate(members) if place not in leaving]

    members = best_of_each(seats, calls, y)
    if len(members) % 2 == 0:
        tied = 2 * errors[members].sum(axis=0) == len(members)
        members = without(members, errors[members] @ (weights * tied), 1)
    history = []
    while True:
        majority = 2 * calls[members].sum(axis=0) > len(members)
        history.append(Round(members, float(accuracies(majority, y))))
        if len(members) <= 3 or not eliminate:
            return history
        members = without(members, _shared_errors(errors[members]), 2)


def best_round(history: Sequence[Round]) -> Round:
    """The most accurate round, and the smallest of equals."""
    return max(reversed(history), key=lambda one: one.accuracy)


def elect(seats: Sequence[str], calls: Flags, y: Flags, eliminate: bool = True) -> list[int]:
    """The members of the best round."""
    return best_round(rounds(seats, calls, y, eliminate)).members
