//! What the trees see of a candidate at its most likely cut.

use super::candidates::Candidate;
use super::readings::{Readings, SLOTS, TOTALS};
use crate::Result;
use crate::features::precursor::{self, DUPLEX, LOWER_STEM, geometry};
use crate::fold;
use crate::parallel::Workers;

const EXTRA: usize = 12;
pub const WIDTH: usize = precursor::COUNT + TOTALS + EXTRA;

/// The evidence for the reading at `index`.
pub fn evidence(
    candidate: &Candidate,
    readings: &Readings,
    index: usize,
    workers: &Workers,
) -> Result<[f32; WIDTH]> {
    let Candidate { bases, stem, .. } = candidate;
    let cut = readings.cuts[index];
    let end = stem.precursor(cut).end;
    let stability = |range| f32::from(readings.stability(range));
    let (own, whole) = (stability(cut..end), stability(0..end));
    let extended = stability(cut - LOWER_STEM..end);
    let spans = [
        &bases[cut..end],
        &bases[cut - LOWER_STEM..end + LOWER_STEM - 2],
        &bases[cut - 28..end + 26],
    ];
    let folded = fold::mfe(&spans, workers)?;
    let free = |k: usize| folded[k] as f32 / -10.0;
    let extra: [f32; EXTRA] = [
        own / spans[0].len() as f32,
        extended / spans[1].len() as f32,
        stability(cut..cut + 4),
        stability(cut + DUPLEX - 6..cut + DUPLEX - 2),
        stability(cut..cut + DUPLEX),
        whole - extended,
        f32::from(candidate.merit),
        candidate.hairpin().len() as f32,
        free(0) - own,
        free(1) - extended,
        free(2) - free(1),
        free(2) - whole,
    ];
    let totals = readings.symbols[index][SLOTS - TOTALS..].iter();
    let mut values = geometry(bases, stem, cut)
        .into_iter()
        .chain(totals.map(|&total| f32::from(total)))
        .chain(extra);
    Ok(std::array::from_fn(|_| {
        values.next().expect("WIDTH values")
    }))
}
