//! Aligns the rest of a profile to the bases that follow a mature.
//!
//! Loops change freely in length, so beside short gaps there is a *jump*: at a small cost, the
//! alignment may resume anywhere, at the middle of the loop or at the start of the star. Gaps are
//! short so that a cell needs only earlier rows, and a row is then plain vector arithmetic.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::profile::{Scores, score as score_of};
use crate::sequence::Base;

/// The cost of a gap of 0 to 3 bases or columns, in eighths of a bit.
const GAPS: [i16; 4] = [0, 40, 52, 64];
const JUMP: i16 = 72;
/// Rows and columns before the first, so that no gap needs a check.
const PAD: usize = GAPS.len();
/// Low enough never to win, and high enough never to overflow.
const NEVER: i16 = -12_000;
/// Rows are a whole number of the widest vectors.
const LANES: usize = 32;

pub struct Aligner {
    level: Level,
    /// The best score with a column on a base. The start is at row and column `PAD - 1`.
    cells: Vec<i16>,
    /// For each base, the best of the rows so far.
    highest: Vec<i16>,
    bases: Vec<i16>,
    stride: usize,
}

#[derive(Clone, Debug)]
pub struct Alignment {
    pub score: i32,
    /// For each column, the base that it lies on.
    pub places: Vec<Option<usize>>,
    pub star: Range<usize>,
}

impl Aligner {
    pub fn new(level: Level) -> Self {
        Self {
            level,
            cells: Vec::new(),
            highest: Vec::new(),
            bases: Vec::new(),
            stride: 0,
        }
    }

    /// The best score of an alignment that starts with `bases` and ends with `columns`, the last
    /// `star` of which are the star.
    pub fn score(&mut self, columns: &[Scores], star: usize, bases: &[Base]) -> i32 {
        dispatch!(self.level, _ => self.fill(columns, star, bases));
        i32::from(self.end(columns.len(), bases.len()).1)
    }

    /// That alignment, if there are bases enough for one.
    pub fn align(&mut self, columns: &[Scores], star: usize, bases: &[Base]) -> Option<Alignment> {
        let score = self.score(columns, star, bases);
        if score < i32::from(NEVER / 2) {
            return None;
        }
        let mut places = vec![None; columns.len()];
        let (mut row, mut at) = (
            PAD + columns.len() - 1,
            self.end(columns.len(), bases.len()).0,
        );
        while row >= PAD {
            places[row - PAD] = Some(at - PAD);
            let gapped = (0..PAD).flat_map(|gap| {
                [(row - 1, at - 1 - gap), (row - 1 - gap, at - 1)].map(|from| (from, GAPS[gap]))
            });
            let jumped = (0..row)
                .rev()
                .flat_map(|r| (0..at).map(move |a| ((r, a), JUMP + toll(at) - toll(a))));
            let before = i32::from(self.row(row)[at])
                - score_of(&columns[row - PAD..], &bases[at - PAD..][..1]);
            let leads_here = |&((r, a), cost): &((usize, usize), i16)| {
                i32::from(self.row(r)[a] - cost) == before
            };
            ((row, at), _) = gapped.chain(jumped).find(leads_here)?;
        }
        let mut placed = places[columns.len() - star..].iter().flatten();
        let first = *placed.next()?;
        let star = first..placed.last().unwrap_or(&first) + 1;
        Some(Alignment {
            score,
            places,
            star,
        })
    }

    fn row(&self, row: usize) -> &[i16] {
        &self.cells[row * self.stride..][..self.stride]
    }

    /// Where the last row is highest, first, and its score there.
    fn end(&self, columns: usize, bases: usize) -> (usize, i16) {
        let last = &self.row(PAD + columns - 1)[..PAD + bases];
        let best = last.iter().copied().fold(NEVER, i16::max);
        (
            last.iter().position(|&cell| cell == best).unwrap_or(0),
            best,
        )
    }

    #[inline(always)]
    fn fill(&mut self, columns: &[Scores], star: usize, bases: &[Base]) {
        let width = bases.len().next_multiple_of(LANES);
        let stride = PAD + width;
        self.stride = stride;
        self.cells.clear();
        self.cells.resize((PAD + columns.len()) * stride, NEVER);
        self.cells[(PAD - 1) * stride + PAD - 1] = 0;
        self.highest.clear();
        self.highest.resize(width, NEVER);
        self.bases.clear();
        self.bases.extend(bases.iter().map(|&base| i16::from(base)));
        self.bases.resize(width, 0);
        for (column, scores) in columns.iter().enumerate() {
            let (done, row) = self.cells.split_at_mut((PAD + column) * stride);
            let row = &mut row[PAD..][..width];
            if is_landing(column, columns.len(), star) {
                let mut before = toll(PAD - 1);
                for (at, (cell, &highest)) in (PAD..).zip(row.iter_mut().zip(&self.highest)) {
                    *cell = before - JUMP - toll(at);
                    before = before.max(highest + toll(at));
                }
            }
            let from = |up: usize, left: usize| {
                &done[(PAD + column - 1 - up) * stride + PAD - 1 - left..][..width]
            };
            let (straight, bases) = (from(0, 0), &self.bases[..width]);
            let inserted = [from(0, 1), from(0, 2), from(0, 3)];
            let deleted = [from(1, 0), from(2, 0), from(3, 0)];
            let (highest, scores) = (&mut self.highest[..width], scores.map(i16::from));
            for at in 0..width {
                let mut best = row[at].max(straight[at]);
                for gap in 0..PAD - 1 {
                    best = best.max(inserted[gap][at].max(deleted[gap][at]) - GAPS[gap + 1]);
                }
                for (base, score) in (0..).zip(scores) {
                    best += if bases[at] == base { score } else { 0 };
                }
                row[at] = best;
                highest[at] = highest[at].max(best);
            }
        }
    }
}

/// A jump also pays the difference in this, so that of two stars in tandem the nearer wins.
fn toll(at: usize) -> i16 {
    (at / 4) as i16
}

/// Whether a jump may end on this column.
fn is_landing(column: usize, columns: usize, star: usize) -> bool {
    column == columns - star || column == (columns - star) / 2
}
