//! A candidate read from each plausible cut, as symbols for the networks.
//!
//! A reading has one symbol for each base near the duplex (what the base is, and what it does in
//! the stem), then some binned totals, and then one for each rung of the stem. A 3p arm is read in
//! the same way from each base that it may begin at.

use std::ops::Range;

use super::candidates::{Candidate, MARGIN};
use crate::precursor::{DUPLEX, Kind, LOWER_STEM, MIN_ARM, OVERHANG, Stem, distinct_words};
use crate::sequence::{A, C, G, N, U};

/// Bases read on the 5' side, on the 3' side, and around the start of the 3p arm.
pub const RUNS: [usize; 3] = [56, 54, 6];
pub const TOTALS: usize = 28;
pub const TOTALS_AT: usize = RUNS[0] + RUNS[1] + RUNS[2];
/// Bases of the 5' side that are read again together with the base that they face.
pub const RUNGS: usize = 38;
pub const SLOTS: usize = TOTALS_AT + TOTALS + RUNGS;
/// For a 3p arm: the bases read around its start and across from it, and the totals after them.
pub const DICER_RUNS: [usize; 2] = [20, 20];
pub const DICER_TOTALS: usize = 8;
/// The lengths that a 3p arm may have.
const ARM_LENGTHS: Range<usize> = MIN_ARM..28;
/// Four bases for each [`Kind`], and N.
pub const SYMBOLS: usize = 4 * (Kind::Exterior as usize + 1) + 1;
/// Of the runs on the two sides, the bases that lie below the cut.
const BELOW: [usize; 2] = [21, 25];
/// Of the rungs, those that lie below it.
const RUNGS_BELOW: usize = 14;

/// How far outside the outermost pair a cut may lie.
pub const MAX_OVERSHOOT: usize = 5;
const MIN_CUT_TO_LOOP: usize = 16;
const MIN_DUPLEX_PAIRS: i16 = 13;
/// The most by which the two sides of a duplex may differ in length.
const MAX_SKEW: isize = 7;
const MAX_UNKNOWN: i16 = 2;
/// A stem with this many Watson-Crick pairs in a row is an inverted repeat, and has no reading.
const PALINDROME: usize = 40;

pub type Reading = [u8; SLOTS];

/// Counts of bases (the first five columns) and of what the stem's 5' side holds.
type Tally = [i16; 16];
const CPG: usize = 5;
const PAIRS: usize = 6;
const WOBBLES: usize = 7;
const LOOPS: usize = 8;
const ASYMMETRY: usize = 9;
const STABILITY: usize = 10;

/// The readings of one candidate. One value can be reused for many.
#[derive(Default)]
pub struct Readings {
    /// Positions in the candidate's bases, ascending.
    pub cuts: Vec<usize>,
    pub symbols: Vec<Reading>,
    by_base: Vec<u8>,
    by_rung: Vec<u8>,
    /// `tallies[k]` covers the bases before `k`.
    tallies: Vec<Tally>,
}

impl Readings {
    /// Reads the candidate from the cuts that leave a fair duplex.
    pub fn read(&mut self, candidate: &Candidate) {
        self.tally(candidate);
        self.cuts.clear();
        let stem = &candidate.stem;
        if !is_palindrome(stem) {
            for cut in MARGIN - MAX_OVERSHOOT..=stem.terminal_loop().start - MIN_CUT_TO_LOOP {
                if self.sum(PAIRS, cut..cut + DUPLEX) >= MIN_DUPLEX_PAIRS
                    && skew(candidate, cut..cut + MIN_CUT_TO_LOOP + 2).abs() <= MAX_SKEW
                    && self.sum(N.into(), stem.precursor(cut)) <= MAX_UNKNOWN
                {
                    self.cuts.push(cut);
                }
            }
        }
        self.spell(candidate);
    }

    /// Reads the candidate from `cuts`, which lie before its loop and no more than a base or two
    /// past [`MAX_OVERSHOOT`] outside it.
    pub fn read_at(&mut self, candidate: &Candidate, cuts: impl IntoIterator<Item = usize>) {
        self.tally(candidate);
        self.cuts.clear();
        self.cuts.extend(cuts);
        self.spell(candidate);
    }

    /// Keeps the readings at the indices that pass.
    pub fn retain(&mut self, passes: impl Fn(usize) -> bool) {
        let (mut first, mut second) = (0.., 0..);
        self.cuts.retain(|_| first.next().is_some_and(&passes));
        self.symbols.retain(|_| second.next().is_some_and(&passes));
    }

    /// Reads the 3p arm of the precursor at `cut` of the candidate last read. Returns where it may
    /// begin, and replaces `readings` with one for each such place.
    pub fn read_3p(&self, stem: &Stem, cut: usize, readings: &mut Vec<Reading>) -> Range<usize> {
        let (end, terminal) = (stem.precursor(cut).end, stem.terminal_loop());
        let first = (end + 1 - ARM_LENGTHS.end).max(cut + MIN_ARM);
        let starts = first..end + 1 - ARM_LENGTHS.start;
        readings.clear();
        readings.extend(starts.clone().map(|start| {
            let facing = stem.facing(start).max(cut);
            let mut reading = [0; SLOTS];
            let runs = [start, facing].into_iter().zip(DICER_RUNS);
            let slot = self.copy_runs(runs.map(|(at, run)| (at - run / 2, run)), &mut reading);
            let apart = |from: usize, to: usize| to as isize - from as isize;
            let totals: [isize; DICER_TOTALS] = [
                apart(start, end),
                apart(cut, facing),
                apart(start, end) - apart(cut, facing) + 10,
                apart(terminal.end, start) + 12,
                apart(facing, terminal.start) + 12,
                compress(apart(facing, start)),
                self.sum(PAIRS, facing..end.max(facing)).into(),
                isize::from(self.sum(STABILITY, facing.saturating_sub(3)..facing)) / 5 + 12,
            ];
            bin(&mut reading[slot..], totals);
            reading
        }));
        starts
    }

    /// Fills `symbols` for `cuts`.
    fn spell(&mut self, candidate: &Candidate) {
        self.symbols.clear();
        if self.cuts.is_empty() {
            return;
        }
        let Candidate { bases, stem, .. } = candidate;
        self.by_base.clear();
        let symbols = bases
            .iter()
            .zip(stem.kinds())
            .map(|(&base, &kind)| match base {
                N => SYMBOLS as u8 - 1,
                _ => 4 * kind as u8 + base,
            });
        self.by_base.extend(symbols);
        self.by_rung.clear();
        let last = self.cuts[self.cuts.len() - 1] + RUNGS - RUNGS_BELOW;
        self.by_rung.extend((0..last).map(|at| rung(candidate, at)));
        let hairpin = candidate.hairpin();
        let variety = (40 * distinct_words(hairpin, 4) / hairpin.len()) as isize;
        for &cut in &self.cuts {
            self.symbols.push(self.reading(candidate, cut, variety));
        }
    }

    fn tally(&mut self, candidate: &Candidate) {
        let (bases, pairs) = (&candidate.bases, candidate.stem.pairs());
        self.tallies.clear();
        self.tallies.resize(bases.len() + 1, Tally::default());
        let steps = &mut self.tallies[1..];
        let mut previous = N;
        for (step, &base) in steps.iter_mut().zip(bases) {
            step[usize::from(base)] = 1;
            step[CPG] = i16::from((previous, base) == (C, G));
            previous = base;
        }
        for (index, &(i, j)) in pairs.iter().enumerate() {
            let (p, q) = pairs.get(index + 1).copied().unwrap_or((i + 1, j - 1));
            let inside = candidate.energies.get(index + 1).unwrap_or(&0);
            steps[i][PAIRS] = 1;
            steps[i][WOBBLES] = i16::from(bases[i] + bases[j] == G + U);
            steps[i][LOOPS] = i16::from(p - i + j - q > 2);
            steps[i][ASYMMETRY] = (p - i).abs_diff(j - q) as i16;
            steps[i][STABILITY] = inside.saturating_sub(candidate.energies[index]) / 10;
        }
        let mut sum = Tally::default();
        for step in steps {
            for column in 0..sum.len() {
                sum[column] = sum[column].wrapping_add(step[column]);
            }
            *step = sum;
        }
    }

    fn sum(&self, column: usize, range: Range<usize>) -> i16 {
        self.tallies[range.end][column].wrapping_sub(self.tallies[range.start][column])
    }

    /// The stabilising energy, in 0.1 kcal/mol, of the pairs that open in `range`.
    pub fn stability(&self, range: Range<usize>) -> i16 {
        self.sum(STABILITY, range)
    }

    fn reading(&self, candidate: &Candidate, cut: usize, variety: isize) -> Reading {
        let Candidate { bases, stem, .. } = candidate;
        let (precursor, terminal) = (stem.precursor(cut), stem.terminal_loop());
        let end = precursor.end;
        let firsts = [
            cut - BELOW[0],
            end - OVERHANG + BELOW[1] - RUNS[1],
            stem.arm_3p(cut) - RUNS[2] / 2,
        ];
        let mut reading = [0; SLOTS];
        self.copy_runs(firsts.into_iter().zip(RUNS), &mut reading);
        reading[SLOTS - RUNGS..].copy_from_slice(&self.by_rung[cut - RUNGS_BELOW..][..RUNGS]);
        let sum = |column, range: &Range<usize>| isize::from(self.sum(column, range.clone()));
        let (duplex, lower) = (cut..cut + DUPLEX, cut - LOWER_STEM..cut);
        let (upper, flank) = (duplex.end..end.max(duplex.end), 0..lower.start);
        let per_base = 65536 / precursor.len() as isize;
        let share = |column: u8, steps| (sum(column.into(), &precursor) * steps * per_base) >> 16;
        let cnnc = |at: usize| isize::from((bases[end + at] == C) & (bases[end + at + 3] == C));
        let ugu = |at: usize| isize::from(bases[cut + at..][..3] == [U, G, U]);
        let totals: [isize; TOTALS] = [
            compress(terminal.len() as isize),
            compress((terminal.start - cut) as isize - MIN_CUT_TO_LOOP as isize),
            compress(precursor.len() as isize - 48),
            compress(cut as isize - (MARGIN - MAX_OVERSHOOT) as isize),
            sum(PAIRS, &duplex),
            sum(WOBBLES, &duplex),
            sum(LOOPS, &duplex),
            sum(ASYMMETRY, &duplex),
            sum(STABILITY, &duplex) / 15,
            skew(candidate, cut..duplex.end - OVERHANG) + 10,
            sum(PAIRS, &lower),
            sum(ASYMMETRY, &lower),
            sum(STABILITY, &lower) / 10 + 4,
            sum(PAIRS, &upper),
            sum(STABILITY, &upper) / 15 + 6,
            sum(PAIRS, &flank),
            sum(STABILITY, &(lower.start..duplex.end)) / 20,
            isize::from(candidate.merit) / 150,
            variety,
            share(A, 64),
            share(C, 64),
            share(G, 64),
            share(U, 64),
            share(C, 40) + share(G, 40),
            share(CPG as u8, 128),
            2 * (cnnc(16) | cnnc(17)) + (cnnc(15) | cnnc(18)),
            isize::from(bases[cut - 14..cut - 12] == [U, G]),
            ugu(21) | ugu(22) | ugu(23) | ugu(24),
        ];
        bin(&mut reading[TOTALS_AT..], totals);
        reading
    }

    /// Copies runs of bases, each given by its first and its length. Returns the slot after them.
    #[inline(always)]
    fn copy_runs(
        &self,
        runs: impl Iterator<Item = (usize, usize)>,
        reading: &mut Reading,
    ) -> usize {
        runs.fold(0, |slot, (first, run)| {
            reading[slot..slot + run].copy_from_slice(&self.by_base[first..first + run]);
            slot + run
        })
    }
}

#[inline(always)]
fn bin<const COUNT: usize>(symbols: &mut [u8], totals: [isize; COUNT]) {
    for (symbol, total) in symbols.iter_mut().zip(totals) {
        *symbol = total.clamp(0, SYMBOLS as isize - 1) as u8;
    }
}

/// A base of the 5' side with the one that it faces: 16 symbols, 16 more where the 3' side then
/// skips a base, and 4 for a base that faces none.
#[inline(always)]
fn rung(candidate: &Candidate, at: usize) -> u8 {
    let Candidate { bases, stem, .. } = candidate;
    let (own, other) = (bases[at], bases[stem.across(at)]);
    match stem.kinds()[at] {
        _ if own == N || other == N => SYMBOLS as u8 - 1,
        Kind::Bulge | Kind::Loop => 32 + own,
        _ => 16 * u8::from(stem.across(at) > stem.across(at + 1) + 1) + 4 * own + other,
    }
}

fn is_palindrome(stem: &Stem) -> bool {
    stem.pairs().windows(PALINDROME).any(|run| {
        let ((i, j), (p, q)) = (run[0], run[PALINDROME - 1]);
        p - i + j - q == 2 * (PALINDROME - 1) && !stem.kinds()[i..=p].contains(&Kind::Wobble)
    })
}

/// By how many bases the 3' side is longer than `range` of the 5' side.
fn skew(candidate: &Candidate, range: Range<usize>) -> isize {
    let facing = candidate.stem.across(range.start) - candidate.stem.across(range.end - 1);
    facing as isize + 1 - range.len() as isize
}

/// Bins of width 1 up to 20, of 4 up to 52, and of 16 beyond.
fn compress(length: isize) -> isize {
    length.min(15 + length / 4).min(25 + length / 16)
}
