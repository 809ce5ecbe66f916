//! What the `hairpin` classifier sees of a sequence.
//!
//! Entries are trimmed in many ways, so features are read from each good stem of the MFE
//! structure and from the precursor that it would release, wherever they lie in the sequence.

mod background;
pub mod cuts;
mod stem;
mod words;

use std::ops::Range;

pub use background::{Background, TERMS, terms};
pub use words::{VOCABULARY, mean_rows};

use super::word_table::WordTable;
use crate::Result;
use crate::fold::{self, Folded, Structure};
use crate::parallel::Workers;
use crate::precursor::{self, DUPLEX, Precursor, Stem};
use crate::sequence::{Base, LETTERS};

/// Sequences that a thread describes at a time.
const PART: usize = 128;
/// The extended precursor reaches one helical turn below the cut.
const TURN: usize = 11;

const REGIONS: [&str; 4] = ["whole", "stem", "extended", "precursor"];
const ENERGIES: [&str; 2] = ["energy_per_base", "energy_excess"];
const CONTEXT: [&str; 5] = [
    "outside_bases",
    "outside_energy_share",
    "outside_better_stems",
    "repeat_share",
    "stem_distinct_6mers",
];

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
    let listed = CONTEXT
        .iter()
        .chain(&stem::NAMES)
        .chain(&stem::MIRROR)
        .map(|&name| name.into());
    energies
        .chain(listed)
        .chain(words)
        .chain(precursor::names())
        .collect()
}

/// One stem of a sequence.
pub struct Description {
    pub values: Vec<f32>,
    pub words: Vec<u16>,
    pub cuts: cuts::Record,
    /// Where the terminal loop starts.
    pub terminal_loop: usize,
    /// From the outermost pair of the stem to its partner.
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

/// What a model brings to the reading of a sequence.
pub struct Reader<'a> {
    pub background: Background,
    /// Words that genomes hold many times over.
    pub repeats: &'a WordTable,
    /// The most stems that are described for one sequence.
    pub stems: usize,
}

impl Reader<'_> {
    fn describe_stem(
        &self,
        bases: &[Base],
        folded: &Folded,
        stem: Stem,
        rank: usize,
    ) -> Description {
        let structure = &folded.structure;
        let span = stem
            .pairs()
            .first()
            .map_or(0..bases.len(), |&(i, j)| i..j + 1);
        let cut = stem.likely_cut();
        let extended = stem.precursor(cut.saturating_sub(TURN));
        let precursor = Precursor::cut_at(stem, cut, DUPLEX);
        let (stem, released) = (&precursor.stem, precursor.span());
        let whole = (&(0..bases.len()), folded.energy as f32 / 100.0);
        let [of_stem, of_extended, of_precursor] = [&span, &extended, &released]
            .map(|region| (region, energy_within(bases, structure, region)));
        let mut values = Vec::with_capacity(2 * precursor::COUNT);
        for (region, energy) in [whole, of_stem, of_extended, of_precursor] {
            values.push(energy / region.len().max(1) as f32);
            values.push(self.background.excess(&bases[region.clone()], energy));
        }
        let covered = span.start.min(extended.start)..span.end.max(extended.end);
        let hits = &mut Vec::new();
        values.extend([
            (bases.len() - covered.len()) as f32,
            1.0 - of_stem.1 / whole.1.min(-1.0),
            rank as f32,
            self.repeats.share(&bases[span.clone()], hits),
            words::variety(&bases[span.clone()]),
        ]);
        values.extend(stem::describe(bases, stem, structure));
        values.extend(stem::mirror(stem, cut));
        values.extend(background::dinucleotides(&bases[covered.clone()]));
        values.extend(precursor.geometry(bases));
        Description {
            values,
            words: words::words(bases, structure, covered),
            cuts: cuts::record(bases, stem),
            terminal_loop: stem.terminal_loop().start,
            stem: span,
            precursor: released,
        }
    }

    /// Folds each sequence and describes its best stems, of which there is at least one.
    pub fn describe(
        &self,
        sequences: &[&[Base]],
        workers: &Workers,
    ) -> Result<Vec<Vec<Description>>> {
        let folds = fold::fold(sequences, workers)?;
        let describe = |(bases, folded): (&&[Base], &Folded)| {
            let stems = stem::best(&folded.structure).take(self.stems.max(1));
            let one = |(pairs, rank): (Vec<_>, _)| {
                self.describe_stem(bases, folded, Stem::new(bases, &pairs), rank)
            };
            Vec::from_iter(stems.zip(0..).map(one))
        };
        let described = workers.map(
            sequences.chunks(PART).zip(folds.chunks(PART)),
            || (),
            |(), (sequences, folds)| Ok(Vec::from_iter(sequences.iter().zip(folds).map(describe))),
        )?;
        Ok(described.into_iter().flatten().collect())
    }
}
