"""The built-in `hairpin` classifier, and its kernels against plain Python."""

from random import Random

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import mirsift
from mirsift._core import hairpin as kernels
from mirsift._inputs import as_batch
from mirsift.models.hairpin import Description
from pins import EXAMPLES
from strategies import random_sequences, reverse_complement

PRECURSORS = mirsift.read_fasta(EXAMPLES / "hairpins.fa").sequences[:8]
#: The first 120 bases of the consensus of human Alu elements (Jurka and Smith 1988).
ALU = (
    "GGCCGGGCGCGGUGGCUCACGCCUGUAAUCCCAGCACUUUGGGAGGCCGAGGCGGGCGGA"
    "UCACCUGAGGUCAGGAGUUCGAGACCAGCCUGGCCAACAUGGUGAAACCCCGUCUCUACU"
)


@pytest.fixture(scope="module")
def model():
    return mirsift.load_model("hairpin")


def describe(sequences, repeats=()):
    background = np.zeros(kernels.BACKGROUND_TERMS)
    return Description.of(as_batch(sequences), background, np.array(repeats, np.uint32), 4, 1)


def mutated(sequence, share, seed):
    random = Random(seed)
    return "".join(random.choice("ACGU") if random.random() < share else b for b in sequence)


def flanked(sequences, size):
    flanks = iter(random_sequences([size] * 2 * len(sequences), seed=size))
    return [next(flanks) + sequence + next(flanks) for sequence in sequences]


@pytest.mark.parametrize("flank", [0, 50])
def test_perfect_inverted_repeats_are_rejected(model, flank):
    arms = random_sequences([*range(22, 122)] * 2, seed=5)
    loops = random_sequences([4 + n % 17 for n in range(200)], seed=6)
    repeats = [arm + loop + reverse_complement(arm) for arm, loop in zip(arms, loops, strict=True)]
    assert model.predict(flanked(repeats, flank)).mean() <= 0.02


def test_inverted_alu_pairs_are_rejected(model):
    arms = [ALU[start:end] for start in (0, 10, 25) for end in range(75, 121, 3)]
    pairs = [
        mutated(arm, 0.1, n) + "AUUCAAGA" + reverse_complement(mutated(arm, 0.1, 100 + n))
        for n, arm in enumerate(arms)
    ]
    assert model.predict(pairs).mean() <= 0.1


def test_simple_sequence_is_rejected(model):
    units = ["GU", "AU", "GC", "AG", "CAG", "CUG", "GGU", "AAU", "GAUA", "UUAGGG", "G", "A"]
    runs = [unit * (size // len(unit)) for unit in units for size in (30, 40, 60)]
    sequences = [run + tail for run in runs for tail in (run, reverse_complement(run))]
    assert not model.predict(sequences).any()


@pytest.mark.parametrize(("flank", "least"), [(0, 0.85), (50, 0.75), (100, 0.7), (200, 0.6)])
def test_flanks_do_not_hide_a_precursor(model, flank, least):
    assert model.predict(flanked(PRECURSORS * 5, flank)).mean() >= least


@pytest.mark.parametrize(("length", "count"), [(80, 300), (200, 300), (450, 150), (1200, 12)])
def test_random_sequence_is_rejected_at_any_length(model, length, count):
    assert model.predict(random_sequences([length] * count, seed=7)).mean() <= 0.05


def test_a_better_stem_nearby_does_not_hide_a_precursor(model):
    arm = random_sequences([45], seed=8)[0]
    repeat = arm + "GAAA" + reverse_complement(arm)
    found = model.predict([repeat, *(repeat + "A" * 12 + one for one in PRECURSORS)])
    assert not found[0]
    assert found[1:].mean() >= 0.5


def test_the_features_of_repeats_on_a_known_fold():
    five, three = "GGCAUCGGACCUGC" + "A" + "GCCGUAG", "CUACGGC" + "A" + "GCAGGUCCGAUGCC"
    sequence = five + "GAAA" + three
    assert mirsift.fold([sequence]).structures == ["(" * 14 + ".(((((((....)))))))." + ")" * 14]
    word = int(five[:12].translate(str.maketrans("ACGU", "0123")), 4)
    values = dict(zip(kernels.names(), describe([sequence], [word]).values[0], strict=True))
    expected = {"longest": 14, "in_stem": 21 / 22, "faults": 1, "reach": 22}
    assert {name: values[f"mirror_{name}"] for name in expected} == pytest.approx(expected)
    assert values["repeat_share"] == pytest.approx(1 / 37)


def test_the_best_cut_is_that_of_the_best_reading():
    sequences = [*flanked(PRECURSORS, 60), "A" * 30, "GGGAAACCC"]
    found, distances = describe(sequences), range(*kernels.CUT_DISTANCES)
    profile = np.random.default_rng(0).normal(size=kernels.PROFILE_SHAPE)
    cuts = kernels.best_cuts(found.cuts, profile.tolist(), 2)
    for stem, (owner, *_, loop) in enumerate(found.spans.tolist()):
        letters = kernels.readings(found.cuts[[stem] * len(distances)], [*range(len(distances))])
        scores = np.take_along_axis(profile, letters.T, axis=1).sum(axis=0)
        expected = scores.max(), logsumexp(scores), distances[scores.argmax()]
        assert_allclose(cuts[stem, :3], expected, atol=1e-3)
        # A reading's 19th letter is the first base of the precursor.
        for distance, letter in zip(distances, letters[:, 18], strict=True):
            if distance <= loop:
                assert "ACGU"[letter % 4] == sequences[owner][loop - distance]
