"""Sequences and structures for property tests."""

import numpy as np
from hypothesis import strategies as st

_COMPLEMENT = str.maketrans("ACGU", "UGCA")


def reverse_complement(sequence):
    return sequence.translate(_COMPLEMENT)[::-1]


def random_sequences(lengths, letters="ACGU", seed=0):
    rng = np.random.default_rng(seed)
    return ["".join(rng.choice(list(letters), length)) for length in lengths]


@st.composite
def sequences(draw, max_length):
    """Random, low-complexity and hairpin-forming sequences, some with N."""
    letters = draw(st.sampled_from(["ACGU", "ACGU", "ACGGUCN", "GC", "AU", "GU", "GGCCU", "A"]))
    length, seed = draw(st.integers(0, max_length)), draw(st.integers(0, 1 << 16))
    sequence = random_sequences([length], letters, seed)[0]
    if draw(st.booleans()):
        arm = max(length // 2 - 2, 0)
        bases = list(sequence[: length - arm] + reverse_complement(sequence[:arm]))
        for position in draw(st.lists(st.integers(0, max_length), max_size=4)):
            bases[position : position + 1] = draw(st.text("ACGU", max_size=2))
        sequence = "".join(bases[:max_length])
    return sequence


@st.composite
def structures(draw, depth=4):
    """Up to three branches between runs of unpaired bases, each with a hairpin loop at its tips."""
    gap = st.sampled_from(["", "", ".", ".", "..", "...."])
    text = draw(gap)
    for _ in range(draw(st.sampled_from([1, 1, 1, 2, 0, 3])) if depth else 0):
        pairs, inside = draw(st.integers(1, 3)), draw(structures(draw(st.integers(0, depth - 1))))
        text += "(" * pairs + inside.ljust(3, ".") + ")" * pairs + draw(gap)
    return text
