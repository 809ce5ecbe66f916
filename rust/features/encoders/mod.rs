//! Encoders: one row of numbers for each sequence.
//!
//! A word that holds an ambiguous base is left out of every count and every mean.

mod correlation;
mod error;
mod status;
mod subsequence;
mod words;

use fearless_simd::Level;

pub use correlation::{Correlation, Statistic};
pub use error::Unencodable;
pub use status::{DistancePairs, StatusWords, Triplet};
pub use subsequence::Subsequence;
pub use words::{Sparse, Words, each_word};

use crate::fold::{self, Structure};
use crate::parallel::Workers;
use crate::sequence::{Base, N};
use crate::{Result, simd};

/// Sequences folded at a time, which bounds the memory that structures take.
const FOLD_BLOCK: usize = 1 << 14;
/// Output values in one item of parallel work.
const ITEM_VALUES: usize = 1 << 13;

/// Why a sequence has no row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    Empty,
    Short(usize),
    Long,
    Ambiguous,
}

impl Skip {
    fn by_length(encoder: &dyn Encoder, bases: &[Base], to_fold: bool) -> Option<Self> {
        match bases.len() {
            0 => Some(Self::Empty),
            length if length < encoder.shortest() => Some(Self::Short(encoder.shortest())),
            length => (to_fold && length > fold::MAX_LENGTH).then_some(Self::Long),
        }
    }
}

impl std::fmt::Display for Skip {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Empty => write!(f, "empty"),
            Self::Short(least) => write!(f, "too short: needs {least} nt"),
            Self::Long => write!(f, "too long: the limit is {} nt", fold::MAX_LENGTH),
            Self::Ambiguous => write!(f, "too ambiguous: nothing left to count"),
        }
    }
}

/// What one thread reuses from row to row.
pub struct Scratch<'a> {
    level: Level,
    workers: &'a Workers<'a>,
    codes: Vec<u8>,
    values: Vec<f64>,
}

impl<'a> Scratch<'a> {
    fn new(level: Level, workers: &'a Workers<'a>) -> Self {
        Self {
            level,
            workers,
            codes: Vec::new(),
            values: Vec::new(),
        }
    }
}

pub trait Encoder: Send + Sync {
    fn columns(&self) -> usize;

    /// The length of the shortest sequence that has a row.
    fn shortest(&self) -> usize;

    fn needs_structure(&self) -> bool {
        false
    }

    /// Fills `row`, which arrives as zeros. False if ambiguous bases left nothing to count.
    /// `structure` is present if the encoder needs it.
    fn fill(
        &self,
        scratch: &mut Scratch,
        bases: &[Base],
        structure: Option<&Structure>,
        row: &mut [f64],
    ) -> Result<bool>;
}

/// Fills `matrix`, and lists the rows that it set to NaN instead.
/// An encoder that needs structures folds the sequences unless they are `given`.
pub fn encode(
    encoder: &dyn Encoder,
    sequences: &[&[Base]],
    given: Option<&[Structure]>,
    matrix: &mut [f64],
    workers: &Workers,
) -> Result<Vec<(usize, Skip)>> {
    let columns = encoder.columns();
    if Some(matrix.len()) != sequences.len().checked_mul(columns) {
        return Err(Unencodable::OutputShape.into());
    }
    if let Some(structures) = given {
        status::check(sequences, structures)?;
    }
    if given.is_some() || !encoder.needs_structure() {
        return fill_rows(encoder, sequences, given, matrix, workers);
    }
    let mut skipped = Vec::new();
    let blocks = sequences
        .chunks(FOLD_BLOCK)
        .zip(matrix.chunks_mut(FOLD_BLOCK * columns));
    for (block, (sequences, matrix)) in blocks.enumerate() {
        let foldable: Vec<_> = sequences
            .iter()
            .map(|&bases| match Skip::by_length(encoder, bases, true) {
                None => bases,
                Some(_) => &[],
            })
            .collect();
        let folded = fold::fold(&foldable, workers)?;
        let structures: Vec<_> = folded.into_iter().map(|f| f.structure).collect();
        for (row, skip) in fill_rows(encoder, &foldable, Some(&structures), matrix, workers)? {
            let skip = Skip::by_length(encoder, sequences[row], true).unwrap_or(skip);
            skipped.push((block * FOLD_BLOCK + row, skip));
        }
    }
    Ok(skipped)
}

/// The rows that [`encode`] would skip if no structures were given, found without folding.
pub fn skips(
    encoder: &dyn Encoder,
    sequences: &[&[Base]],
    workers: &Workers,
) -> Result<Vec<(usize, Skip)>> {
    let mut scratch = Scratch::new(simd::level()?, workers);
    let mut skipped = Vec::new();
    for (index, &bases) in sequences.iter().enumerate() {
        if let Some(skip) = Skip::by_length(encoder, bases, encoder.needs_structure()) {
            skipped.push((index, skip));
        } else if memchr::memchr(N, bases).is_some() {
            workers.check()?;
            // What can be counted does not depend on the structure.
            let open = Structure::from_pairs(bases.len(), []);
            let row = &mut vec![0.0; encoder.columns()];
            if !encoder.fill(&mut scratch, bases, Some(&open), row)? {
                skipped.push((index, Skip::Ambiguous));
            }
        }
    }
    Ok(skipped)
}

fn fill_rows(
    encoder: &dyn Encoder,
    sequences: &[&[Base]],
    structures: Option<&[Structure]>,
    matrix: &mut [f64],
    workers: &Workers,
) -> Result<Vec<(usize, Skip)>> {
    let (columns, level) = (encoder.columns(), simd::level()?);
    let rows = ITEM_VALUES.div_ceil(columns);
    let scratch = || Scratch::new(level, workers);
    let items = matrix.chunks_mut(rows * columns).enumerate();
    let skipped = workers.map(items, scratch, |scratch, (item, values)| {
        // Zeroing here, not by the allocator, faults each page in once and leaves it in the cache.
        values.fill(0.0);
        let mut skipped = Vec::new();
        for (index, row) in (item * rows..).zip(values.chunks_exact_mut(columns)) {
            let (bases, structure) = (sequences[index], structures.map(|all| &all[index]));
            if bases.len() > ITEM_VALUES {
                workers.check()?;
            }
            let skip = match Skip::by_length(encoder, bases, false) {
                None if encoder.fill(scratch, bases, structure, row)? => continue,
                None => Skip::Ambiguous,
                Some(skip) => skip,
            };
            row.fill(f64::NAN);
            skipped.push((index, skip));
        }
        Ok(skipped)
    })?;
    Ok(skipped.concat())
}

/// Fails unless the parameter `name` lies in `range`.
fn within<T>(name: &str, value: T, range: std::ops::RangeInclusive<T>) -> Result<T>
where
    T: PartialOrd + std::fmt::Display,
{
    if range.contains(&value) {
        return Ok(value);
    }
    let [low, high, value] = [range.start(), range.end(), &value].map(T::to_string);
    let name = name.to_owned();
    Err(Unencodable::OutOfRange {
        name,
        low,
        high,
        value,
    }
    .into())
}

/// The largest lag or distance.
const MAX_LAG: i64 = 10_000;
/// The largest weight of the correlation terms.
const MAX_WEIGHT: f64 = 1e6;

#[inline(always)]
fn divide(values: &mut [f64], divisor: f64) {
    values.iter_mut().for_each(|value| *value /= divisor);
}

/// Turns `row`, whose last values from `first` on are θ, into (f, wθ) / (1 + wΣθ).
///
/// A θ that is a product can be negative. Where that leaves the divisor below 10⁻⁶, Σ|θ| stands
/// in for Σθ, so that frequencies stay finite and positive.
#[inline(always)]
fn pseudo_composition(row: &mut [f64], first: usize, weight: f64) {
    let thetas = &mut row[first..];
    thetas.iter_mut().for_each(|theta| *theta *= weight);
    let mut divisor = 1.0 + thetas.iter().sum::<f64>();
    if divisor < 1e-6 {
        divisor = 1.0 + thetas.iter().map(|theta| theta.abs()).sum::<f64>();
    }
    divide(row, divisor);
}
