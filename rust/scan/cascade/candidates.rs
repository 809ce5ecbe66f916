//! The first stage: stem-loops that are locally best and stable for their composition.
//!
//! A [`Sieve`] marks the axes that have a good duplex, and only a narrow band about each is folded.
//! A model without one has the whole band folded.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::sieve::{Axes, Sieve};
use super::{InvalidScanner, is_peak};
use crate::fold::Band;
use crate::parallel::Workers;
use crate::precursor::{Stem, distinct_words};
use crate::sequence::{Base, N};
use crate::{Result, simd};

/// The longest span that a model may ask for.
const MAX_SPAN: usize = Band::MAX_SPAN;
/// A shorter stem-loop cannot hold a duplex and a loop.
pub const MIN_SPAN: usize = 46;
/// A candidate beats every stem-loop whose centre is this near to its own.
const RIVALRY: usize = 8;
/// Bases kept on either side of a candidate's outermost pair.
pub const MARGIN: usize = 36;
/// Centres examined for each filling of the band, which should stay in the second-level cache.
const TILE: usize = 3072;
/// And for each search with a sieve, which keeps only a byte for each axis.
const SIEVE_TILE: usize = 16_384;
/// A stem-loop with fewer different 4-mers is a simple repeat.
const MIN_WORDS: usize = 26;

/// Finds candidates. A stem-loop's *merit* is its folding energy, negated, less a toll for each
/// base that it spans; all in 0.01 kcal/mol.
#[derive(Clone, Debug)]
pub struct Finder {
    span: usize,
    max_loop: usize,
    tolls: [i16; 5],
    min_merit: i16,
    sieve: Option<Sieve>,
    pub(super) level: Level,
}

/// A stem-loop with its surroundings.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    /// Where the outermost pair opens in the scanned stretch: the position of `bases[MARGIN]`.
    pub start: usize,
    pub merit: i16,
    /// Padded with N past the ends of the stretch.
    pub bases: Vec<Base>,
    pub stem: Stem,
    /// For each pair, the energy of the stem-loop that it closes.
    pub energies: Vec<i16>,
}

/// What a stem-loop must enclose.
#[derive(Clone, Copy)]
pub(super) struct Holding {
    /// It may span this many bases, if the model's span is less.
    pub span: usize,
    /// Its outermost pair opens no later than the one, and closes no earlier than the other.
    pub opens_by: usize,
    pub closes_from: usize,
}

impl Holding {
    const ANYTHING: Self = Self {
        span: 0,
        opens_by: usize::MAX,
        closes_from: 0,
    };
}

pub struct FinderScratch {
    pub(super) axes: Axes,
    peaks: Vec<usize>,
    window: Vec<Base>,
    band: Band,
    /// Running sums of tolls. They wrap, and differences over a span do not.
    tolls: Vec<i16>,
    /// For each `i + j`, and then for each centre, the least energy plus toll.
    sums: Vec<i16>,
    costs: Vec<i16>,
    pairs: Vec<(usize, usize)>,
    pub(super) candidate: Candidate,
}

impl Finder {
    /// `tolls` are for A, C, G and U. N pays the highest of them.
    pub fn new(
        span: usize,
        max_loop: usize,
        tolls: [i16; 4],
        min_merit: i16,
        sieve: Option<Sieve>,
    ) -> Result<Self> {
        if !(MIN_SPAN..=MAX_SPAN).contains(&span)
            || !(2..=30).contains(&max_loop)
            || tolls.iter().any(|toll| !(-20..=80).contains(toll))
            || !(-5000..=5000).contains(&min_merit)
        {
            return Err(InvalidScanner::StemLoops.into());
        }
        if let Some(sieve) = &sieve
            && (sieve.min_score == 0 || sieve.bases_per_point == 0 || span < 2 * Band::NARROW)
        {
            return Err(InvalidScanner::Sieve.into());
        }
        let [a, c, g, u] = tolls;
        Ok(Self {
            span,
            max_loop,
            tolls: [a, c, g, u, a.max(c).max(g).max(u)],
            min_merit,
            sieve,
            level: simd::level()?,
        })
    }

    pub fn span(&self) -> usize {
        self.span
    }

    /// A candidate depends on no base farther than this from any of its own.
    pub fn context(&self) -> usize {
        self.span + RIVALRY + 2 * MARGIN + self.sieve.as_ref().map_or(0, |_| Band::NARROW)
    }

    pub fn scratch(&self) -> FinderScratch {
        FinderScratch {
            axes: Axes::default(),
            peaks: Vec::new(),
            window: Vec::new(),
            band: Band::new(self.span, self.max_loop).expect("limits that `new` checked"),
            tolls: Vec::new(),
            costs: Vec::new(),
            sums: Vec::new(),
            pairs: Vec::new(),
            candidate: Candidate::default(),
        }
    }

    /// Visits the candidates of one strand in the order of their centres.
    pub fn each(
        &self,
        bases: &[Base],
        scratch: &mut FinderScratch,
        workers: &Workers,
        mut visit: impl FnMut(&Candidate),
    ) -> Result<()> {
        if bases.len() < MIN_SPAN {
            return Ok(());
        }
        let reach = self.span / 2 + RIVALRY + 1;
        let step = self.sieve.as_ref().map_or(TILE, |_| SIEVE_TILE);
        for first in (0..bases.len()).step_by(step) {
            workers.check()?;
            let tile = first.saturating_sub(reach)..bases.len().min(first + step + reach);
            let centres = first - tile.start..tile.len().min(first + step - tile.start);
            match &self.sieve {
                Some(sieve) => self.sift(sieve, bases, tile, centres, scratch, &mut visit),
                None => self.fold_all(bases, tile, centres, scratch, &mut visit),
            }
        }
        Ok(())
    }

    /// Visits the candidates on the axes that the sieve marks, among some `centres` of a `tile`.
    fn sift(
        &self,
        sieve: &Sieve,
        bases: &[Base],
        tile: Range<usize>,
        centres: Range<usize>,
        scratch: &mut FinderScratch,
        visit: &mut impl FnMut(&Candidate),
    ) {
        let axes = &mut scratch.axes;
        sieve.search(self.level, &bases[tile.clone()], self.span, axes);
        let peaks = axes.peaks(2 * centres.start..2 * centres.end);
        scratch.peaks.clear();
        scratch.peaks.extend(peaks.map(|peak| peak.0));
        for index in 0..scratch.peaks.len() {
            let axis = 2 * tile.start + scratch.peaks[index];
            // A microsatellite has many axes, and no part of it is worth folding.
            let first = axis.saturating_sub(self.span) / 2;
            let around = &bases[first..bases.len().min(first + self.span + 1)];
            if distinct_words(around, 4) < MIN_WORDS {
                continue;
            }
            let Some((offset, i, j, merit)) =
                self.best_about(bases, axis, Holding::ANYTHING, scratch)
            else {
                continue;
            };
            if merit >= self.min_merit && distinct_words(&scratch.window[i..=j], 4) >= MIN_WORDS {
                scratch.cut_out(bases, offset, (i, j), merit);
                visit(&scratch.candidate);
            }
        }
    }

    /// Makes the best stem-loop about `axis` the current candidate, if there is any.
    pub(super) fn fold_about(
        &self,
        bases: &[Base],
        axis: usize,
        holding: Holding,
        scratch: &mut FinderScratch,
    ) -> Option<()> {
        let (offset, i, j, merit) = self.best_about(bases, axis, holding, scratch)?;
        scratch.cut_out(bases, offset, (i, j), merit);
        Some(())
    }

    /// Fills a narrow band over a window about `axis`. Returns where the window begins, and the
    /// outermost pair and merit of its best stem-loop. Of equals the innermost wins.
    fn best_about(
        &self,
        bases: &[Base],
        axis: usize,
        holding: Holding,
        scratch: &mut FinderScratch,
    ) -> Option<(isize, usize, usize, i16)> {
        let len = holding
            .span
            .max(self.span)
            .clamp(2 * Band::NARROW, MAX_SPAN);
        let offset = (axis as isize + 1 - len as isize) >> 1;
        copy_padded(bases, offset, len, &mut scratch.window);
        scratch.band.fill_narrow(&scratch.window);
        self.sum_tolls(&scratch.window, &mut scratch.tolls);
        let local = |at: usize| at.saturating_add_signed(-offset);
        let rows = ((len + Band::NARROW / 2 - MIN_SPAN) / 2).min(local(holding.opens_by));
        let closes_from = local(holding.closes_from);
        let FinderScratch { band, tolls, .. } = &*scratch;
        // A key orders pairs by their cost, and then by row and lane.
        let mut keys = [i32::MAX; Band::NARROW];
        dispatch!(self.level, _simd => for i in 0..=rows {
            let (first, energies) = band.narrow_row(i);
            let least = closes_from.max(i + MIN_SPAN - 1).saturating_sub(first) as i32;
            let (sums, before) = (&tolls[first + 1..][..Band::NARROW], tolls[i]);
            let row = ((rows - i) * Band::NARROW) as i32;
            for lane in 0..Band::NARROW {
                let cost = energies[lane].saturating_add(sums[lane].wrapping_sub(before));
                let key = i32::from(cost) << 16 | (row + lane as i32);
                let counts = (energies[lane] != Band::UNPAIRED) & (lane as i32 >= least);
                keys[lane] = keys[lane].min(if counts { key } else { i32::MAX });
            }
        });
        let key = keys.into_iter().min().filter(|&key| key < i32::MAX)?;
        let place = usize::from(key as u16);
        let i = rows - place / Band::NARROW;
        let j = band.narrow_row(i).0 + place % Band::NARROW;
        Some((offset, i, j, ((key >> 16) as i16).saturating_neg()))
    }

    /// Visits the locally best stem-loops among some `centres` of a `tile`, from its whole band.
    fn fold_all(
        &self,
        bases: &[Base],
        tile: Range<usize>,
        centres: Range<usize>,
        scratch: &mut FinderScratch,
        visit: &mut impl FnMut(&Candidate),
    ) {
        let (offset, tile) = (tile.start as isize, &bases[tile]);
        scratch.band.fill(tile);
        dispatch!(self.level, simd => self.rank_centres(simd, tile, scratch));
        for centre in centres {
            let merit = scratch.costs[centre].saturating_neg();
            if merit < self.min_merit || !is_peak(&scratch.costs, centre, RIVALRY, i16::lt) {
                continue;
            }
            let width = self.narrowest(centre, scratch);
            let i = centre - width / 2;
            if distinct_words(&tile[i..=i + width], 4) >= MIN_WORDS {
                scratch.cut_out(bases, offset, (i, i + width), merit);
                visit(&scratch.candidate);
            }
        }
    }

    /// Replaces `tolls` with their running sums, and pads those for vectors that run on.
    #[inline(always)]
    fn sum_tolls(&self, bases: &[Base], tolls: &mut Vec<i16>) {
        tolls.clear();
        tolls.push(0);
        let mut sum = 0i16;
        tolls.extend(bases.iter().map(|&base| {
            sum = sum.wrapping_add(self.tolls[usize::from(base)]);
            sum
        }));
        tolls.resize(bases.len() + self.span + 2 * Band::NARROW, sum);
    }

    /// The least distance between the bases of a pair that gives a centre its cost.
    fn narrowest(&self, centre: usize, scratch: &FinderScratch) -> usize {
        let cost = |width: usize| {
            let i = centre - width / 2;
            let toll = scratch.tolls[i + width + 1].wrapping_sub(scratch.tolls[i]);
            scratch.band.energy(i, i + width).saturating_add(toll)
        };
        (MIN_SPAN - 1..self.span)
            .find(|&width| cost(width) == scratch.costs[centre])
            .expect("a pair gave this cost")
    }

    /// Fills `costs`, from the stem-loops that have the least merit or more.
    #[inline(always)]
    fn rank_centres<S: Simd>(&self, simd: S, tile: &[Base], scratch: &mut FinderScratch) {
        let FinderScratch {
            band,
            tolls,
            costs,
            sums,
            ..
        } = scratch;
        self.sum_tolls(tile, tolls);
        let w = S::i16s::LEN;
        sums.clear();
        sums.resize(2 * tile.len() + self.span + w, i16::MAX);
        let (tolls, sums) = (&tolls[..], &mut sums[..]);
        for width in (Band::SHORTEST..self.span).step_by(w) {
            let limits = S::i16s::from_fn(simd, |lane| match width + lane + 1 {
                span if (MIN_SPAN..=self.span).contains(&span) => 1 - self.min_merit,
                _ => i16::MIN,
            });
            if width + w < MIN_SPAN {
                continue;
            }
            for i in 0..tile.len().saturating_sub(width) {
                let toll = load(simd, tolls, i + width + 1) - tolls[i];
                let cost = load(simd, band.row(i, width), 0).saturating_add(toll);
                let stable = cost.simd_lt(limits);
                if stable.any_true() {
                    let least = load(simd, sums, 2 * i + width);
                    let least = stable.select(least.min(cost), least);
                    least.store_slice(&mut sums[2 * i + width..][..w]);
                }
            }
        }
        costs.resize(tile.len(), 0);
        for (cost, both) in costs.iter_mut().zip(sums.as_chunks::<2>().0) {
            *cost = both[0].min(both[1]);
        }
    }
}

impl FinderScratch {
    /// Makes the stem-loop that a pair closes, in the band at `offset`, the current candidate.
    fn cut_out(&mut self, bases: &[Base], offset: isize, (i, j): (usize, usize), merit: i16) {
        let candidate = &mut self.candidate;
        (candidate.start, candidate.merit) = (i.saturating_add_signed(offset), merit);
        let first = candidate.start as isize - MARGIN as isize;
        copy_padded(bases, first, j + 1 - i + 2 * MARGIN, &mut candidate.bases);
        self.pairs.clear();
        self.band.trace(i, j, &mut self.pairs);
        let pairs = self.pairs.iter();
        candidate.energies.clear();
        let energies = pairs.clone().map(|&(p, q)| self.band.energy(p, q));
        candidate.energies.extend(energies);
        let local = pairs.map(|&(p, q)| (p + MARGIN - i, q + MARGIN - i));
        candidate.stem.set(&candidate.bases, local);
    }
}

impl Candidate {
    /// The place in the scanned stretch of `bases[at]`; 0 for the padding before it.
    pub fn position(&self, at: usize) -> usize {
        (self.start + at).saturating_sub(MARGIN)
    }

    /// The same for a range, in a stretch of `length` bases.
    pub fn place(&self, range: &Range<usize>, length: usize) -> Range<usize> {
        self.position(range.start).min(length)..self.position(range.end).min(length)
    }

    /// The bases within the outermost pair, and that pair.
    pub fn hairpin(&self) -> &[Base] {
        &self.bases[MARGIN..self.bases.len() - MARGIN]
    }
}

/// Replaces `copy` with `len` bases from `first` on, and N for those outside `bases`.
fn copy_padded(bases: &[Base], first: isize, len: usize, copy: &mut Vec<Base>) {
    let within = |at: isize| at.clamp(0, bases.len() as isize) as usize;
    copy.clear();
    copy.resize(first.min(0).unsigned_abs(), N);
    copy.extend_from_slice(&bases[within(first)..within(first + len as isize)]);
    copy.resize(len, N);
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[i16], at: usize) -> S::i16s {
    S::i16s::from_slice(simd, &values[at..][..S::i16s::LEN])
}
