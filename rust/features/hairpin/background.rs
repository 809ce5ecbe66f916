//! The folding energy to expect of a sequence's dinucleotide shuffles, without folding any.

use crate::sequence::{Base, N};

const WORDS: usize = 16;
/// Two terms for each dinucleotide and one for each pair of them.
pub const TERMS: usize = 2 * WORDS + WORDS * (WORDS + 1) / 2;

/// The share of each dinucleotide, from AA to UU, among neighbouring bases.
pub fn dinucleotides(bases: &[Base]) -> [f32; WORDS] {
    let mut counts = [0u16; WORDS];
    for step in bases.windows(2).filter(|step| step[0] < N && step[1] < N) {
        counts[usize::from(4 * step[0] + step[1])] += 1;
    }
    let total = bases.len().max(2) - 1;
    counts.map(|count| f32::from(count) / total as f32)
}

/// The terms of a linear model of the energy. A stack needs two dinucleotides to meet, so the part
/// that grows with length is quadratic in their shares.
pub fn terms(bases: &[Base]) -> [f64; TERMS] {
    let shares = dinucleotides(bases).map(f64::from);
    let length = bases.len() as f64;
    let (mut terms, mut at) = ([0.0; TERMS], 2 * WORDS);
    for (index, share) in shares.iter().enumerate() {
        terms[index] = *share;
        terms[WORDS + index] = share * length.sqrt();
        for other in &shares[index..] {
            terms[at] = share * other * length;
            at += 1;
        }
    }
    terms
}

/// Weights of [`terms`], fitted to the energies of shuffles in kcal/mol.
pub struct Background(pub [f64; TERMS]);

impl Background {
    /// How far `energy` lies from that of the shuffles. Their spread grows as the root of the
    /// length, so this is about three times smaller than zG at any length.
    pub fn excess(&self, bases: &[Base], energy: f32) -> f32 {
        let expected: f64 = terms(bases).iter().zip(&self.0).map(|(t, w)| t * w).sum();
        (energy - expected.min(0.0) as f32) / (bases.len().max(1) as f32).sqrt()
    }
}
