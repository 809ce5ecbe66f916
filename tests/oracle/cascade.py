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
