//! What the `hairpin` classifier sees of a sequence.
//!
//! Entries are trimmed in many ways, so features are read from the best stem of the MFE structure
//! and from the precursor that this stem would release, wherever they lie in the sequence.

mod background;
mod stem;
mod words;

use std::ops::Range;

pub use background::{Background, TERMS, terms};
pub use words::{VOCABULARY, mean_rows};

use crate::Result;
use crate::fold::{self, Folded, Structure};
use crate::parallel::Workers;
use crate::precursor::{self, Stem};
use crate::sequence::{Base, LETTERS};

/// Sequences that a thread describes at a time.
const PART: usize = 128;
/// The extended precursor reaches one helical turn below the cut.
const TURN: usize = 11;

const REGIONS: [&str; 4] = ["whole", "stem", "extended", "precursor"];
const ENERGIES: [&str; 2] = ["energy_per_base", "energy_excess"];
const CONTEXT: [&str; 2] = ["outside_bases", "outside_energy_share"];

/// The names of [`Description::values`], in order.
pub fn names() -> Vec<String> {
    let letters = || {
        LETTERS[..4]
            .iter()
            .map(|letter| letter.to_ascii_lowercase() as char)
    };
    let energies = REGIONS
        .iter()
        .flat_map(|region| ENERGIES.map(|name| format!("{region}_{name}")));
    let words = letters().flat_map(|a| letters().map(move |b| format!("word_{a}{b}")));
    let listed = CONTEXT.iter().chain(&stem::NAMES).map(|&name| name.into());
    energies
        .chain(listed)
        .chain(words)
        .chain(precursor::names())
        .collect()
}

pub struct Description {
    pub values: Vec<f32>,
    pub words: Vec<u16>,
    /// From the outermost pair of the best stem to its partner.
    pub stem: Range<usize>,
    pub precursor: Range<usize>,
}

/// The energy, in kcal/mol, of the pairs that lie wholly in `region`.
fn energy_within(bases: &[Base], structure: &Structure, region: &Range<usize>) -> f32 {
    let inside = structure
        .pairs()
        .filter(|&(i, j)| region.start <= i && j < region.end);
    let shifted = inside.map(|(i, j)| (i - region.start, j - region.start));
    let part = Structure::from_pairs(region.len(), shifted);
    fold::evaluate(&bases[region.clone()], &part) as f32 / 100.0
}

fn describe_one(bases: &[Base], folded: &Folded, background: &Background) -> Description {
    let stem = Stem::new(bases, &stem::best(&folded.structure));
    let span = stem
        .pairs()
        .first()
        .map_or(0..bases.len(), |&(i, j)| i..j + 1);
    let cut = stem.likely_cut();
    let (precursor, extended) = (
        stem.precursor(cut),
        stem.precursor(cut.saturating_sub(TURN)),
    );
    let regions = [&(0..bases.len()), &span, &extended, &precursor];
    let energies = regions.map(|region| energy_within(bases, &folded.structure, region));
    let mut values = Vec::with_capacity(2 * precursor::COUNT);
    for (region, energy) in regions.into_iter().zip(energies) {
        values.push(energy / region.len().max(1) as f32);
        values.push(background.excess(&bases[region.clone()], energy));
    }
    let covered = span.start.min(extended.start)..span.end.max(extended.end);
    values.extend([
        (bases.len() - covered.len()) as f32,
        1.0 - energies[1] / energies[0].min(-1.0),
    ]);
    values.extend(stem::describe(bases, &stem, &folded.structure));
    values.extend(background::dinucleotides(&bases[covered.clone()]));
    values.extend(precursor::geometry(bases, &stem, cut));
    Description {
        values,
        words: words::words(bases, &folded.structure, covered),
        stem: span,
        precursor,
    }
}

/// Folds and describes each sequence.
pub fn describe(
    sequences: &[&[Base]],
    background: &Background,
    workers: &Workers,
) -> Result<Vec<Description>> {
    let folds = fold::fold(sequences, workers)?;
    let parts = sequences.chunks(PART).zip(folds.chunks(PART));
    let described = workers.map(
        parts,
        || (),
        |(), (sequences, folds)| {
            let both = sequences.iter().zip(folds);
            Ok(Vec::from_iter(both.map(|(bases, folded)| {
                describe_one(bases, folded, background)
            })))
        },
    )?;
    Ok(described.into_iter().flatten().collect())
}
