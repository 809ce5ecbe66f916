"""The scanner's network, and the symbols that it reads."""

import numpy as np

ROLES = "pair wobble mismatch symmetric long short bulge loop exterior".split()  # noqa: SIM905


def network(hidden, output, scale, bias, symbols):
    units = hidden[np.arange(len(hidden)), symbols].sum(axis=1, dtype=np.int64)
    return bias + scale * (np.maximum(units, 0) @ output.astype(np.int64))


def symbols(sequence, structure):
    """A symbol for each base of an unbranched stem-loop: four times its role, plus its letter."""
    opening = [i for i, mark in enumerate(structure) if mark == "("]
    closing = [i for i, mark in enumerate(structure) if mark == ")"][::-1]
    roles = ["exterior"] * len(sequence)
    for k, (i, j) in enumerate(zip(opening, closing, strict=True)):
        roles[i] = roles[j] = "wobble" if {sequence[i], sequence[j]} == {"G", "U"} else "pair"
        if k + 1 == len(opening):
            roles[i + 1 : j] = ["loop"] * (j - i - 1)
            break
        sides = range(i + 1, opening[k + 1]), range(closing[k + 1] + 1, j)
        for own, other in (sides, sides[::-1]):
            if len(own) == len(other):
                role = "mismatch" if len(own) == 1 else "symmetric"
            elif not other:
                role = "bulge"
            else:
                role = "long" if len(own) > len(other) else "short"
            roles[own.start : own.stop] = [role] * len(own)
    return np.array(
        [
            4 * len(ROLES) if base == "N" else 4 * ROLES.index(role) + "ACGU".index(base)
            for base, role in zip(sequence, roles, strict=True)
        ]
    )


def rungs(sequence, structure):
    """For each paired base of the 5' side: it and its partner, and whether the next rung is far."""
    opening = [i for i, mark in enumerate(structure) if mark == "("]
    closing = [i for i, mark in enumerate(structure) if mark == ")"][::-1]
    return {
        i: 16 * (j - q > 1) + 4 * "ACGU".index(sequence[i]) + "ACGU".index(sequence[j])
        for i, j, p, q in zip(opening, closing, opening[1:], closing[1:], strict=False)
        if p == i + 1
    }


def duplex_peaks(sequence, steps, bulges, bases_per_point, min_score, span):
    """The axes whose best duplex beats those of the 12 on either side, each with its score."""
    codes = ["ACGU".index(base) for base in sequence.replace("N", "A") + "A" * span]
    score, best = {}, [0] * (2 * len(codes))
    for i in reversed(range(len(sequence) - 1)):
        for j in range(i + 8, i + span):
            inner = [score.get((i + 1, j - 1), 0)]
            for skipped, cost in enumerate(bulges, 1):
                inner.append(score.get((i + 1 + skipped, j - 1), 0) - cost)
                inner.append(score.get((i + 1, j - 1 - skipped), 0) - cost)
            three = 4 * codes[j - 1] + codes[j] if j < len(sequence) else 0
            step = int(steps[4 * codes[i] + codes[i + 1], three])
            score[i, j] = min(max(max(inner) + step, 0), 255)
            net = score[i, j] - (j - i + 1) // bases_per_point
            if j - i + 1 >= 46 and net >= min_score:
                best[i + j] = max(best[i + j], net)
    return [
        [axis, own]
        for axis, own in enumerate(best[: 2 * len(sequence)])
        if own > max(best[max(axis - 12, 0) : axis], default=0)
        and own >= max(best[axis : axis + 13])
    ]
