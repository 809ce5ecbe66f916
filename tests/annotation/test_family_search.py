"""The search's kernels against their oracle."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from genomes import as_rna, noise
from mirsift.annotation.families.search import FamilySearch, built_in
from mirsift.loci import Span
from mirsift.models.families import PLANT, Library
from mirsift.scanning.genome_pass import GenomePass
from oracle import families as oracle

LIBRARY = built_in()
ENDS = np.cumsum(LIBRARY.profiles[:, 2], dtype=int)


def columns_of(profile):
    return LIBRARY.scores[ENDS[profile] - LIBRARY.profiles[profile, 2] : ENDS[profile]]


def consensus_gene(profile):
    """The hairpin of a profile's likeliest bases, and where its mature starts."""
    _, is_3p, _, length, *_ = LIBRARY.profiles[profile].tolist()
    bases = "".join("ACGU"[at] for at in columns_of(profile).argmax(axis=1))
    mature, rest = bases[:length], bases[length:]
    return (rest[::-1] + mature, len(rest)) if is_3p else (mature + rest, 0)


def search(sequence):
    chunks = GenomePass({"s": sequence}, FamilySearch(LIBRARY)).stream()
    return [match for chunk in chunks for match in chunk]


def check(match, sequence):
    hairpin, columns = match.hairpin, columns_of(match.profile)
    family, is_3p, _, length, star_length, longest = LIBRARY.profiles[match.profile].tolist()
    strand, whole = hairpin.stretch.strand, Span(0, len(sequence))
    rna = as_rna(sequence.replace("U", "T"), strand)
    arms = [arm.within(whole, strand) for arm in (hairpin.arm_5p, hairpin.arm_3p)]
    mature, star = arms[::-1] if is_3p else arms
    before, after = rna[: mature.start][::-1], rna[mature.start :]
    reach = max(320 if LIBRARY.kingdoms[family] == PLANT else 110, longest + 50) - length
    rest = (before if is_3p else after[length:]).ljust(reach, "N")[:reach].partition("N" * 10)[0]
    assert 8 * match.mature_bits == oracle.score(columns[:length], after)
    assert 8 * match.rest_bits == oracle.align(columns[length:], star_length, rest)
    apart = mature.start - star.stop if is_3p else max(star.start - mature.start - 20, 0)
    partner = slice(max(apart - 4, 0), apart + star.stop - star.start + 4)
    arm, beyond = (after[:20], before) if is_3p else (after[:20][::-1], after[20:])
    assert match.pairing == pytest.approx(oracle.pairing(arm, beyond[partner]))


@settings(max_examples=25)
@given(st.integers(0, 1 << 30), st.sampled_from("+-"), st.sampled_from([0, 3, 400]))
def test_the_evidence_of_every_match_is_the_oracles(seed, strand, flank):
    rng = random.Random(seed)
    gene, start = consensus_gene(rng.randrange(len(ENDS)))
    bases = list(gene)
    for at in rng.sample([at for at in range(len(gene)) if not 0 <= at - start < 28], 5):
        bases[at] = rng.choice(["", "N", "A", "C", "GU", "UACG"])
    sequence = as_rna(noise(flank, seed) + "".join(bases).replace("U", "T") + noise(flank), strand)
    matches = search(sequence)
    assert matches
    for match in matches[:3]:
        check(match, sequence)


def test_the_index_leads_to_the_profiles_own_genes():
    profiles = range(0, len(ENDS), 23)
    genes = {str(at): noise(50) + consensus_gene(at)[0] + noise(50, 1) for at in profiles}
    chunks = GenomePass(genes, FamilySearch(LIBRARY)).stream()
    found = {(m.hairpin.stretch.seqid, m.family) for chunk in chunks for m in chunk}
    missed = [at for at in profiles if (str(at), LIBRARY.profiles[at, 0]) not in found]
    assert len(missed) <= len(profiles) // 100


@pytest.mark.parametrize(("column", "value"), [(0, 1 << 20), (3, 5), (4, 90), (5, 1 << 20)])
def test_a_library_that_does_not_fit_together_is_refused(column, value):
    profiles = LIBRARY.profiles.copy()
    profiles[7, column] = value
    fields = {name: getattr(LIBRARY, name) for name in Library.__dataclass_fields__}
    with pytest.raises(ValueError, match="profile"):
        FamilySearch(Library(**fields | {"profiles": profiles}))
