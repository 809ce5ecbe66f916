//! What the trees see of a candidate at its most likely cut.
//!
//! It comes from the band's own stem-loop: refolding with multiloops adds time and no recall.

use super::candidates::Candidate;
use super::readings::{Readings, SLOTS, TOTALS};
use crate::precursor::{self, DUPLEX, LOWER_STEM, geometry};

const ENERGIES: usize = 8;
pub const WIDTH: usize = precursor::COUNT + TOTALS + ENERGIES;

/// The evidence for the reading at `index`.
pub fn evidence(candidate: &Candidate, readings: &Readings, index: usize) -> [f32; WIDTH] {
    let Candidate { bases, stem, .. } = candidate;
    let cut = readings.cuts[index];
    let end = stem.precursor(cut).end;
    let stability = |range| f32::from(readings.stability(range));
    let energies: [f32; ENERGIES] = [
        stability(cut..end) / (end - cut) as f32,
        stability(cut - LOWER_STEM..end) / (end - cut + 2 * LOWER_STEM) as f32,
        stability(cut..cut + 4),
        stability(cut + DUPLEX - 6..cut + DUPLEX - 2),
        stability(cut..cut + DUPLEX),
        stability(0..cut - LOWER_STEM),
        f32::from(candidate.merit),
        candidate.hairpin().len() as f32,
    ];
    let totals = readings.symbols[index][SLOTS - TOTALS..].iter();
    let mut values = geometry(bases, stem, cut)
        .into_iter()
        .chain(totals.map(|&total| f32::from(total)))
        .chain(energies);
    std::array::from_fn(|_| values.next().expect("WIDTH values"))
}
