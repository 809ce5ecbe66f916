"""The encoders against other programs' output, the paper's tables and the oracle."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from training import sources

import mirsift
from mirsift import encoders as e
from mirsift._core import instruction_sets
from oracle import encoders as oracle
from references import golden

RAW = {"standardize": False}
#: Pse-in-One 2.0 rounds to so many decimals; the textbook files are iFeatureOmegaCLI 1.0.2's.
GOLDEN = {
    **{f"pseinone_kmer_k{k}": (e.Kmer(k), 8) for k in (2, 3, 4)},
    **{f"pseinone_mismatch_k{k}_m1": (e.Mismatch(k, 1), 9) for k in (2, 3, 4)},
    **{
        f"pseinone_subsequence_k{k}_delta{delta}": (e.Subsequence(k, delta), 4)
        for k, delta in [(2, 0.5), (2, 1), (3, 0.9), (3, 1)]
    },
    "pseinone_mac_lag1": (e.MAC(**RAW), 3),
    "pseinone_mac_lag3_all11": (e.MAC(3, indices="all", **RAW), 3),
    "pseinone_nmbac_lag1": (e.NMBAC(**RAW), 3),
    "pseinone_nmbac_lag3_all11": (e.NMBAC(3, indices="all", **RAW), 3),
    "pseinone_pcpsednc_lam2_w0.1": (e.PCPseDNC(**RAW), 8),
    "pseinone_scpsednc_lam2_w0.1": (e.SCPseDNC(**RAW), 8),
    "pseinone_triplet": (e.Triplet(), 3),
    "pseinone_psessc_n2_lam2_w0.1": (e.PseSSC(), 4),
    "pseinone_psessc_n2_lam13_w0.5": (e.PseSSC(2, 13, 0.5), 4),
    "pseinone_psedpc_d0_lam2_w0.1": (e.PseDPC(0, 2), 4),
    "pseinone_psedpc_d5_lam5_w0.1": (e.PseDPC(), 4),
    "textbook_dac_lag2": (e.DAC(**RAW), 12),
    "textbook_dcc_lag2": (e.DCC(**RAW), 12),
    "textbook_mismatch_k3_m2": (e.Mismatch(3, 2), 12),
}


@pytest.mark.parametrize("name", GOLDEN)
def test_golden_values_and_names(name):
    encoder, decimals = GOLDEN[name]
    table = pd.DataFrame(golden(name))
    structural = isinstance(encoder, e.Triplet | e.PseSSC | e.PseDPC)
    values = encoder.fit_transform(table.iloc[:, 1:3] if structural else table.sequence)
    assert_allclose(
        values, table.iloc[:, 3:].astype(float), rtol=0, atol=0.5 * 10.0**-decimals + 1e-9
    )
    assert list(encoder.get_feature_names_out()) == list(table.columns[3:])


@pytest.mark.parametrize(
    ("name", "encoder"), [("mismatch", e.Mismatch(2, 1)), ("subsequence", e.Subsequence(2, 0.9))]
)
def test_the_voting_papers_own_tables(data, name, encoder):
    files = "essential/ru2019_essential_85.fa", "essential/ru2019_nonessential_88.fa"
    sequences = dict(zip(*sources.fasta(*files), strict=True))
    table = sources.table(f"essential/ru2019_features_{name}.tsv", "id")
    assert len(table) == 173
    values = encoder.transform(table.id.map(sequences))
    assert_allclose(values, table.iloc[:, 2:], rtol=0, atol=6e-4)


def sequences(shortest, longest=70):
    alphabets = st.sampled_from(["ACGU", "ACGUACGUN", "AU", "G", "AN"])
    return alphabets.flatmap(lambda a: st.text(a, min_size=shortest, max_size=longest))


@st.composite
def folded(draw, shortest):
    """A sequence with any nested structure whose pairs can form."""
    bases, symbols, opened = list(draw(sequences(shortest))), [], []
    for j in range(len(bases)):
        move = "." if bases[j] == "N" else draw(st.sampled_from(".(()"))
        symbols.append(".")
        if move == "(":
            opened.append(j)
        elif move == ")" and opened:
            i = opened.pop()
            bases[j] = draw(st.sampled_from({"A": "U", "C": "G", "G": "CU", "U": "AG"}[bases[i]]))
            symbols[i], symbols[j] = "(", ")"
    return "".join(bases), "".join(symbols)


def agrees(encoder, item, definition):
    """The encoder gives the oracle's row, and refuses the sequence where that is undefined."""
    with np.errstate(all="ignore"):
        expected = definition()
    if np.isnan(expected).any():
        with pytest.raises(ValueError, match="too ambiguous"):
            encoder.transform([item])
        return
    rows = encoder.transform([item, item])
    rows = rows.toarray() if getattr(encoder, "sparse_output", False) else rows
    assert_allclose(rows, [expected, expected], rtol=1e-8, atol=1e-9)


def scaled(counts, normalize):
    return counts / counts.sum() * (1 if normalize else counts.sum())


@given(sequences(5), st.integers(1, 5), st.integers(0, 4), st.booleans(), st.booleans())
def test_word_counts(sequence, k, m, normalize, sparse):
    m, options = m % k, {"normalize": normalize, "sparse_output": sparse}
    encoder = e.Mismatch(k, m, **options) if m else e.Kmer(k, **options)
    agrees(encoder, sequence, lambda: scaled(oracle.mismatch(sequence, k, m), normalize))


@given(sequences(5, 16), st.integers(1, 5), st.sampled_from([0, 0.3, 0.9, 1]), st.booleans())
def test_subsequence_equals_enumeration(sequence, k, delta, normalize):
    encoder = e.Subsequence(k, delta, normalize=normalize)
    agrees(encoder, sequence, lambda: scaled(oracle.subsequence(sequence, k, delta), normalize))


def test_subsequence_carries_its_state_through_a_long_sequence():
    sequence = "".join(np.random.default_rng(0).choice(list("ACGU"), 3000))
    row = e.Subsequence(3, 1).transform([sequence])[0]
    assert row.sum() == 3000 * 2999 * 2998 // 6


@pytest.mark.parametrize("name", ["DAC", "DCC", "DACC", "MAC", "GAC", "NMBAC"])
@given(sequences(6), st.integers(1, 4), st.integers(2, 18), st.booleans())
def test_correlations(name, sequence, lag, count, standardize):
    table = np.random.default_rng(count).normal(3, 2, (count, 16)).round(1)
    own = dict(enumerate(table))
    encoder = getattr(e, name)(lag, index_table=own, standardize=standardize)
    x = oracle.profile(sequence, table, standardize)
    agrees(encoder, sequence, lambda: getattr(oracle, name.lower())(x, lag))


@pytest.mark.parametrize("name", ["PCPseDNC", "SCPseDNC"])
@given(sequences(6), st.integers(0, 4), st.sampled_from([0, 0.1, 1]), st.integers(1, 18))
def test_pseudo_compositions(name, sequence, lam, w, count):
    table = np.random.default_rng(count).normal(3, 2, (count, 16))
    encoder = getattr(e, name)(lam, w, index_table=dict(enumerate(table)))
    x = oracle.profile(sequence, table, standardize=True)
    agrees(encoder, sequence, lambda: getattr(oracle, name.lower())(sequence, x, lam, w))


def test_series_correlation_keeps_frequencies_positive_where_its_divisor_is_not():
    row = e.SCPseDNC(lam=1, w=1).transform(["CG" * 20])[0]
    assert row[16:].sum() < 0
    assert row[:16].min() >= 0
    assert abs(row).sum() == pytest.approx(1)


@given(folded(5), st.integers(1, 3), st.integers(0, 4), st.integers(0, 4), st.booleans())
def test_structure_encoders(pair, n, d, lam, normalize):
    agrees(e.Triplet(), pair, lambda: oracle.triplet(*pair))
    agrees(e.PseSSC(n, lam, 0.3), pair, lambda: oracle.psessc(*pair, n, lam, 0.3))
    encoder = e.PseDPC(d, lam, 0.3, normalize=normalize)
    agrees(encoder, pair, lambda: oracle.psedpc(*pair, d, lam, 0.3, normalize))


@pytest.mark.parametrize("encoder", [e.Triplet(), e.PseSSC(), e.PseDPC()], ids=repr)
def test_structure_encoders_fold_for_themselves(encoder):
    rng = np.random.default_rng(0)
    batch = ["".join(rng.choice(list("ACGU"), size)) for size in rng.integers(20, 120, 50)]
    expected = encoder.transform(batch, structures=mirsift.fold(batch).structures)
    assert_array_equal(encoder.transform(batch), expected)


def test_every_instruction_set_gives_the_same_bits():
    script = (
        "import hashlib, mirsift._encoding as e, mirsift._inputs as i\n"
        "batch = i.as_batch(['UGGGAUGAGGUAGUAGGUUGNAUAGUUUUAGGGUCACACCCACCACUGGGAGAUAACUAUA'])\n"
        "rows = [cls().compute(batch, 1)[0].tobytes() for cls in e.ENCODERS.values()]\n"
        "print(hashlib.sha1(b''.join(rows)).hexdigest())"
    )
    digests = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"MIRSIFT_SIMD": n}
        )
        for n in instruction_sets()
    }
    assert len(digests) == 1
