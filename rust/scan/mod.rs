//! Genome scanning: both strands of a piece of sequence, through the cascade, to merged hits.
//!
//! Every step looks a bounded distance either side. So pieces that overlap by [`margin`] can be
//! scanned in any order, anywhere, and give the hits of the whole sequence.

pub mod cascade;
mod merge;
mod piece;

use std::ops::Range;

use crate::Result;
use crate::fold::{self, Folded};
use crate::parallel::Workers;
use crate::sequence::Strand;
use cascade::{Call, Scanner, Scratch};
pub use piece::{Coverage, MIN_GAP, Piece};

/// A call on either strand. Positions count along the forward strand of its piece.
#[derive(Clone, Debug)]
pub struct Hit {
    pub span: Range<usize>,
    pub strand: Strand,
    pub score: f64,
    pub arm_5p: Range<usize>,
    pub arm_3p: Range<usize>,
}

impl Hit {
    /// Places a call that was made on one strand of `stretch`.
    fn new(call: &Call, stretch: &Range<usize>, strand: Strand) -> Self {
        let place = |range: &Range<usize>| strand.place(range, stretch);
        Self {
            span: place(&(call.start..call.end)),
            strand,
            score: call.score,
            arm_5p: place(&call.arm_5p),
            arm_3p: place(&call.arm_3p),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub min_score: f64,
    /// Keeps hits out of lower-case sequence.
    pub skip_masked: bool,
}

/// How far from its start a base can decide whether a hit is reported.
pub fn margin(scanner: &Scanner) -> usize {
    scanner.context() + (merge::REACH + 1) * scanner.max_span() + piece::MIN_GAP
}

/// The hits that a piece answers for, sorted, with their best folds.
pub fn scan(
    scanner: &Scanner,
    piece: &Piece,
    options: Options,
    scratch: &mut Scratch,
    workers: &Workers,
) -> Result<Vec<(Hit, Folded)>> {
    let mut hits = Vec::new();
    for stretch in piece.stretches(margin(scanner), options.skip_masked) {
        for strand in Strand::BOTH {
            let bases = strand.read(&piece.letters[stretch.clone()]);
            let calls = scanner.calls(&bases, options.min_score, scratch, workers)?;
            hits.extend(calls.iter().map(|call| Hit::new(call, &stretch, strand)));
        }
    }
    let mut hits = merge::merge(hits);
    hits.retain(|hit| piece.answers_for(&hit.span));
    if hits.is_empty() {
        return Ok(Vec::new());
    }
    let hairpins: Vec<_> = hits
        .iter()
        .map(|hit| hit.strand.read(&piece.letters[hit.span.clone()]))
        .collect();
    let hairpins: Vec<_> = hairpins.iter().map(Vec::as_slice).collect();
    let folds = fold::fold(&hairpins, workers)?;
    Ok(hits.into_iter().zip(folds).collect())
}
