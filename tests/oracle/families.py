"""The evidence for a family's profile on a sequence, one cell at a time."""

import numpy as np

GAPS, JUMP = (0, 40, 52, 64), 72
BONDS = {"GC": 3, "CG": 3, "AU": 2, "UA": 2, "GU": 1, "UG": 1}


def score(columns, bases):
    return sum(
        int(column["ACGU".index(base)])
        for column, base in zip(columns, bases, strict=False)
        if base != "N"
    )


def align(columns, star, bases):
    """The best alignment that starts with both and ends with the last column."""
    landings = len(columns) - star, (len(columns) - star) // 2
    cells = np.full((len(columns) + 1, len(bases) + 1), -np.inf)
    cells[0, 0] = 0
    toll = (np.arange(len(bases) + 1) + 3) // 4
    for row in range(1, len(columns) + 1):
        for at in range(1, len(bases) + 1):
            steps = [(up, 0) for up in range(min(row, 4))] + [(0, n) for n in range(min(at, 4))]
            best = max(cells[row - 1 - up, at - 1 - left] - GAPS[up + left] for up, left in steps)
            if row - 1 in landings:
                best = max(best, (cells[:row, :at] + toll[:at]).max() - toll[at] - JUMP)
            cells[row, at] = best + score(columns[row - 1 : row], bases[at - 1])
    return cells[-1].max()


def pairing(arm, beyond):
    """The best duplex of 20 bases with any of 64 partners, as a share of a perfect one."""
    beyond, best = beyond[:84].ljust(84, "N"), [40] * 64

    def bond(at, offset):
        return BONDS.get(arm[at] + beyond[at + offset], 0)

    def step(at, offset):
        before, now = bond(at - 1, offset), bond(at, offset)
        straight = best[offset] + (before + now if before and now else 0 if now else -2)
        others = [(offset + shift, 4 + 2 * abs(shift)) for shift in (-2, -1, 1, 2)]
        return max(0, straight, *(best[other] - cost for other, cost in others if 0 <= other < 64))

    for at in range(1, 20):
        best = [step(at, offset) for offset in range(64)]
    weights = [3 if base in "CG" else 2 for base in arm]
    return (max(best) - 40) / (sum(weights[1:]) + sum(weights[:-1]))
