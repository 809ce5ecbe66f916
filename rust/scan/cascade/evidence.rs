//! What the trees see of a candidate at its most likely cut.
//!
//! It comes from the band's own stem-loop: refolding with multiloops adds time and no recall.

use super::candidates::Candidate;
use super::readings::{Readings, TOTALS, TOTALS_AT};
use crate::precursor::{self, DUPLEX, Kind, LOWER_STEM, content, distinct_words, geometry};
use crate::sequence::{A, C, N};

const ENERGIES: usize = 8;
const SURROUNDINGS: usize = 49;
/// Trees may read fewer of the values than this: the first ones.
pub const WIDTH: usize = precursor::COUNT + TOTALS + ENERGIES + SURROUNDINGS;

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
    let totals = readings.symbols[index][TOTALS_AT..][..TOTALS].iter();
    let mut values = geometry(bases, stem, cut)
        .into_iter()
        .chain(totals.map(|&total| f32::from(total)))
        .chain(energies)
        .chain(surroundings(candidate, cut));
    std::array::from_fn(|_| values.next().expect("WIDTH values"))
}

/// The whole stem and what lies beside it, by which repeats give themselves away.
fn surroundings(candidate: &Candidate, cut: usize) -> [f32; SURROUNDINGS] {
    let Candidate { bases, stem, .. } = candidate;
    let (end, top) = (stem.precursor(cut).end, stem.terminal_loop().start);
    let side = &stem.kinds()[stem.pairs()[0].0..top];
    let share = |kind| side.iter().filter(|&&k| k == kind).count() as f32 / side.len() as f32;
    let runs = side.chunk_by(|a, b| a == b);
    let longest = runs
        .filter(|run| run[0] == Kind::WatsonCrick)
        .map(<[Kind]>::len)
        .max();
    let extended = cut - LOWER_STEM..end + LOWER_STEM - 2;
    // Across from a G-U pair, the other strand has an A-C mismatch.
    let is_ac = |&at: &usize| matches!((bases[at], bases[stem.across(at)]), (A, C) | (C, A));
    let mut unpaired = [0.0; 5];
    for at in extended.clone() {
        unpaired[usize::from(bases[at])] += f32::from(!stem.kinds()[at].is_paired());
    }
    let mut words = [0.0; 16];
    let around = &bases[extended.start - 16..bases.len().min(extended.end + 16)];
    for word in around.windows(2).filter(|word| !word.contains(&N)) {
        words[usize::from(4 * word[0] + word[1])] += 1.0 / around.len() as f32;
    }
    let parts: [&[f32]; _] = [
        &[
            stem.pairs().len() as f32,
            share(Kind::WatsonCrick),
            share(Kind::Wobble),
            share(Kind::Mismatch),
            longest.unwrap_or(0) as f32,
            (extended.start..top).filter(is_ac).count() as f32,
            distinct_words(around, 4) as f32 / around.len() as f32,
            distinct_words(around, 3) as f32,
            bases[cut].into(),
            bases[stem.arm_3p(cut)].into(),
            bases[cut + 1].into(),
        ],
        &unpaired[..4],
        &words,
        &content(&around[..16]),
        &content(&around[around.len() - 16..]),
        &content(&bases[extended.start..cut]),
    ];
    let mut values = parts.into_iter().flatten();
    std::array::from_fn(|_| *values.next().expect("SURROUNDINGS values"))
}
