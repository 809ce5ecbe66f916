//! A stem read from each place where Drosha could cut it, and scored by a profile.
//!
//! Motifs and the end of the lower stem lie at set distances from the cut, so the best of these
//! readings says what no guess at the cut can.

use crate::precursor::{Kind, OVERHANG, Stem};
use crate::sequence::{Base, N};

/// The distances from a cut to the terminal loop start at this, and there are `CUTS` of them.
pub const NEAREST: usize = 14;
pub const CUTS: usize = 26;
/// The bases read below and above the 5' cut, and above and below the 3' one.
const RUNS: [usize; 4] = [18, 28, 28, 22];
const FIVE: usize = RUNS[0] + RUNS[1];
const THREE: usize = RUNS[2] + RUNS[3];
/// How far apart the 3' ends of a stem's cuts can be.
const SPREAD: usize = 48;
/// A reading has its bases, its distance from the loop and its length.
pub const SLOTS: usize = FIVE + THREE + 2;
/// What a slot can hold. A base is `4 * role + base`.
pub const LETTERS: usize = 32;
/// An ambiguous base, or none.
const UNKNOWN: u8 = 24;

const THREE_AT: usize = FIVE + CUTS;
const ENDS_AT: usize = THREE_AT + THREE + SPREAD;
pub const RECORD: usize = ENDS_AT + CUTS + 1;

/// All that a stem's readings hold: its 5' side, its 3' side, where each cut's precursor ends on
/// that, and the length of the shortest precursor.
pub type Record = [u8; RECORD];

pub const NAMES: [&str; 7] = [
    "cut_score",
    "cut_score_of_all",
    "cut_distance",
    "cut_below_5p",
    "cut_arm_5p",
    "cut_arm_3p",
    "cut_below_3p",
];

pub fn record(bases: &[Base], stem: &Stem) -> Record {
    let letter = |at: isize| match bases.get(at as usize) {
        None | Some(&N) => UNKNOWN,
        Some(base) => match stem.kinds()[at as usize] {
            Kind::WatsonCrick => *base,
            Kind::Wobble => 4 + base,
            Kind::Mismatch | Kind::Symmetric => 8 + base,
            Kind::LongSide | Kind::ShortSide | Kind::Bulge => 12 + base,
            Kind::Loop => 16 + base,
            Kind::Exterior => 20 + base,
        },
    };
    let nearest = stem.terminal_loop().start as isize - NEAREST as isize;
    let end = |cut: isize| (stem.across(cut.max(0) as usize) + OVERHANG + 1) as isize - cut.min(0);
    let (five, shortest) = (nearest - (CUTS + RUNS[0]) as isize, end(nearest));
    std::array::from_fn(|at| match at {
        ..THREE_AT => letter(five + at as isize),
        THREE_AT..ENDS_AT => letter(shortest + (at - THREE_AT) as isize - RUNS[2] as isize),
        _ if at < RECORD - 1 => {
            let cut = nearest - (at - ENDS_AT) as isize;
            (end(cut) - shortest).clamp(0, SPREAD as isize) as u8
        }
        _ => (shortest - nearest).clamp(0, 255) as u8,
    })
}

/// The letters of the reading from the `nth` nearest cut.
pub fn reading(record: &Record, nth: usize) -> [u8; SLOTS] {
    let (mut slots, nth) = ([0; SLOTS], nth.min(CUTS - 1));
    let further = usize::from(record[ENDS_AT + nth]).min(SPREAD);
    let length = usize::from(record[RECORD - 1]) + nth + further;
    slots[..FIVE].copy_from_slice(&record[CUTS - nth..][..FIVE]);
    slots[FIVE..][..THREE].copy_from_slice(&record[THREE_AT + further..][..THREE]);
    slots[SLOTS - 2] = nth as u8;
    slots[SLOTS - 1] = (length.saturating_sub(40) / 2).min(LETTERS - 1) as u8;
    slots
}

/// The values named in [`NAMES`]. A reading scores the sum of its letters' weights in `profile`.
pub fn describe(record: &Record, profile: &[[f32; LETTERS]; SLOTS]) -> [f32; NAMES.len()] {
    let scored: [_; CUTS] = std::array::from_fn(|nth| {
        let slots = reading(record, nth);
        let mut weights = profile
            .iter()
            .zip(slots)
            .map(|(row, letter)| row[usize::from(letter) % LETTERS]);
        let runs = RUNS.map(|run| weights.by_ref().take(run).sum::<f32>());
        (runs.iter().sum::<f32>() + weights.sum::<f32>(), nth, runs)
    });
    let higher = |best: (f32, _, _), next: (f32, _, _)| if next.0 > best.0 { next } else { best };
    let (best, nth, [a, b, c, d]) = scored.into_iter().fold(scored[0], higher);
    let odds: f32 = scored.iter().map(|(score, ..)| (score - best).exp()).sum();
    [best, best + odds.ln(), (NEAREST + nth) as f32, a, b, c, d]
}
