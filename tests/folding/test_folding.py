"""The folding engine against enumeration and against ViennaRNA."""

import numpy as np
import pytest
import RNA
from hypothesis import given, settings
from hypothesis import strategies as st

import mirsift
import strategies
from oracle.folding import enumerate_folds
from strategies import random_sequences, reverse_complement

ENERGY_TOLERANCE, PROBABILITY_TOLERANCE = 0.01, 0.002


def assert_minima_match_vienna(sequences):
    folds = mirsift.fold(sequences)
    np.testing.assert_array_equal(mirsift.mfe(sequences), folds.energies)
    for sequence, structure, energy in zip(
        sequences, folds.structures, folds.energies, strict=True
    ):
        assert len(structure) == len(sequence)
        compound = RNA.fold_compound(sequence or "N")
        assert energy == round(compound.mfe()[1], 2), sequence
        assert energy == round(compound.eval_structure(structure or "."), 2), sequence


def assert_ensembles_match_vienna(sequences):
    found = mirsift.ensemble(sequences, probabilities=True)
    for index, (sequence, minimum) in enumerate(
        zip(sequences, mirsift.mfe(sequences), strict=True)
    ):
        compound = RNA.fold_compound(sequence)
        compound.exp_params_rescale(float(minimum))
        assert found.energies[index] == pytest.approx(compound.pf()[1], abs=ENERGY_TOLERANCE)
        expected = np.array(compound.bpp())[1:, 1:]
        assert np.abs(found.probabilities[index] - expected).max() <= PROBABILITY_TOLERANCE
        p = expected[expected > 0]
        close = {"rel": 2e-3, "abs": 0.01}
        assert found.diversity[index] == pytest.approx(compound.mean_bp_distance(), **close)
        assert found.entropy[index] == pytest.approx(-(p * np.log2(p)).sum(), **close)


@settings(max_examples=40)
@given(st.lists(strategies.sequences(17), max_size=4))
def test_short_sequences_match_enumeration(sequences):
    folds, ensembles = mirsift.fold(sequences), mirsift.ensemble(sequences, probabilities=True)
    for index, expected in enumerate(map(enumerate_folds, sequences)):
        assert folds.energies[index] == expected.mfe
        assert folds.structures[index] in expected.optimal
        # The partition function smooths dangles that are near 0, and a structure's energy does not.
        assert ensembles.energies[index] == pytest.approx(expected.efe, abs=0.03)
        np.testing.assert_allclose(
            ensembles.probabilities[index], expected.probabilities, atol=0.015
        )


def test_a_multiloop_matches_enumeration():
    sequence = "GGGAGCCAAAAGGCGCGAAACGCACCC"
    expected = enumerate_folds(sequence)
    assert mirsift.fold([sequence]).structures[0] in expected.optimal
    found = mirsift.ensemble([sequence], probabilities=True)
    np.testing.assert_allclose(found.probabilities[0], expected.probabilities, atol=0.015)


@settings(max_examples=25)
@given(st.lists(strategies.sequences(90), max_size=6))
def test_minima_match_vienna(sequences):
    assert_minima_match_vienna(sequences)


@settings(max_examples=15)
@given(st.lists(strategies.sequences(80).filter(bool), max_size=5))
def test_ensembles_match_vienna(sequences):
    assert_ensembles_match_vienna(sequences)


def test_lengths_from_zero_and_sequences_that_cannot_pair():
    short = [s for letters in ("GC", "ACGUN") for s in random_sequences([*range(11)] * 4, letters)]
    sequences = [*short, "A" * 100, "N" * 40, "GGGGNNNNCCCC", "GGGNGGAAAACCNCCC"]
    assert_minima_match_vienna(sequences)
    assert_ensembles_match_vienna([sequence for sequence in sequences if sequence])


def test_loops_at_the_size_limit():
    def looped(left, right, tip=4):
        return f"GGCGCCGGCC{'A' * left}GCCGCGGCGG{'A' * tip}CCGCCGCGGC{'A' * right}GGCCGGCGCC"

    sides = [(0, 30), (0, 31), (30, 0), (1, 29), (1, 30), (29, 1), (2, 28), (15, 15), (15, 16)]
    sequences = [looped(*pair) for pair in sides] + [looped(0, 0, tip) for tip in (30, 31, 90)]
    assert_minima_match_vienna(sequences)
    assert_ensembles_match_vienna(sequences)


def test_stems_past_the_range_of_16_bits():
    arms = ["G" * n for n in (98, 101, 103)] + random_sequences([125], "GC")
    stems = [arm + "GAAA" + reverse_complement(arm) for arm in arms]
    energies = mirsift.mfe(stems)
    assert energies.min() < -327.68 < energies.max()
    assert_minima_match_vienna([*stems, *random_sequences([200])])
    assert_ensembles_match_vienna(stems[2:])


def test_ensembles_far_from_the_usual_stability():
    """Weights are first scaled for a usual hairpin. These must fall back, or stay in range."""
    stems = [arm + "GAAA" + reverse_complement(arm) for arm in ("G" * 48, "GC" * 36, "AU" * 24)]
    weak = ["A" * 150, "A" * 130 + "GGGGAAAACCCC", *random_sequences([100, 150], "AAAAACU")]
    sequences = [*stems, *weak, "GGGGAAAACCCC"]
    assert_ensembles_match_vienna(sequences)
    assert (mirsift.ensemble(sequences * 8).energies <= mirsift.mfe(sequences * 8)).all()
    assert not mirsift.ensemble(["A" * length for length in range(40)]).energies.any()


def test_a_long_sequence():
    sequences = random_sequences([520])
    assert_minima_match_vienna(sequences)
    assert_ensembles_match_vienna(sequences)


@pytest.mark.parametrize("lengths", [[47] * 70, [*range(5, 75)]], ids=["equal", "mixed"])
def test_results_depend_on_neither_batch_nor_threads(lengths):
    def results(sequences, n_jobs):
        folds, ensembles = mirsift.fold(sequences, n_jobs), mirsift.ensemble(sequences, n_jobs)
        columns = folds.structures, folds.energies, mirsift.mfe(sequences, n_jobs)
        return list(zip(*columns, ensembles.energies, ensembles.entropy, strict=True))

    sequences = random_sequences(lengths, seed=1)
    alone = [results([sequence], 1)[0] for sequence in sequences]
    for count in (2, 3, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65):
        assert results(sequences[:count], 1) == alone[:count]
    assert results(sequences[::-1], 3) == alone[::-1]


def test_the_length_limit():
    for function in (mirsift.mfe, mirsift.fold, mirsift.ensemble):
        with pytest.raises(ValueError, match=r"5,?000"):
            function(["ACGU", "A" * 5001])


def test_a_sample_of_real_hairpins(data):
    files = [*sorted(data.glob("micropred/*.fa")), data / "mirbase/hairpin_22.fa.gz"]
    sequences = mirsift.read_fasta(files).sequences
    ambiguous = [sequence for sequence in sequences if "N" in sequence][:5]
    assert_minima_match_vienna(sequences[::600] + ambiguous)
    assert_ensembles_match_vienna(sequences[::2500] + ambiguous[:2])
