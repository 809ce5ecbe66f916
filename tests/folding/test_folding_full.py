"""Every microPred and miRBase hairpin against ViennaRNA. Set `MIRSIFT_FULL=1` to run it.

ViennaRNA takes several minutes, so its energies are kept in pytest's cache for the next run, which
may set `MIRSIFT_SIMD`.
"""

import hashlib
import os

import numpy as np
import pytest
import RNA

import mirsift

pytestmark = pytest.mark.skipif(
    not os.environ.get("MIRSIFT_FULL"), reason="MIRSIFT_FULL is not set"
)


@pytest.mark.parametrize(
    "files", ["micropred/*.fa", "mirbase/*.fa.gz"], ids=["micropred", "mirbase"]
)
def test_every_minimum_matches_vienna(data, cache, files):
    sequences = mirsift.read_fasta(sorted(data.glob(files))).sequences
    key = "vienna/" + hashlib.sha256(repr([RNA.__version__, sequences]).encode()).hexdigest()
    if (expected := cache.get(key, None)) is None:
        known = {sequence: round(RNA.fold(sequence)[1], 2) for sequence in set(sequences)}
        cache.set(key, expected := [known[sequence] for sequence in sequences])
    folds = mirsift.fold(sequences)
    evaluated = list(map(RNA.eval_structure_simple, sequences, folds.structures, strict=False))
    assert len(expected) > 9000
    for energies in (mirsift.mfe(sequences), folds.energies, np.round(evaluated, 2)):
        np.testing.assert_array_equal(energies, expected)
