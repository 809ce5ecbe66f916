//! The first stage: stem-loops that are locally best and stable for their composition.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use crate::fold::Band;
use crate::parallel::Workers;
use crate::precursor::{Stem, distinct_words};
use crate::sequence::{Base, N};
use crate::{Error, Result, simd};

/// The longest span that a model may ask for.
const MAX_SPAN: usize = Band::MAX_SPAN;
/// A shorter stem-loop cannot hold a duplex and a loop.
const MIN_SPAN: usize = 46;
/// A candidate beats every stem-loop whose centre is this near to its own.
const RIVALRY: usize = 8;
/// Bases kept on either side of a candidate's outermost pair.
pub const MARGIN: usize = 36;
/// Centres examined for each filling of the band, which should stay in the second-level cache.
const TILE: usize = 3072;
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

pub struct FinderScratch {
    band: Band,
    /// Running sums of tolls. They wrap, and differences over a span do not.
    tolls: Vec<i16>,
    /// For each `i + j`, and then for each centre, the least energy plus toll.
    sums: Vec<i16>,
    costs: Vec<i16>,
    pairs: Vec<(usize, usize)>,
    candidate: Candidate,
}

impl Finder {
    /// `tolls` are for A, C, G and U. N pays the highest of them.
    pub fn new(span: usize, max_loop: usize, tolls: [i16; 4], min_merit: i16) -> Result<Self> {
        if !(MIN_SPAN..=MAX_SPAN).contains(&span)
            || !(2..=30).contains(&max_loop)
            || tolls.iter().any(|toll| !(-20..=80).contains(toll))
            || !(-5000..=5000).contains(&min_merit)
        {
            return Err(Error::Invalid(format!(
                "invalid scanner: the span must be {MIN_SPAN} to {MAX_SPAN}, the loop limit 2 to \
                 30, the tolls -20 to 80 and the least merit -5000 to 5000"
            )));
        }
        let [a, c, g, u] = tolls;
        Ok(Self {
            span,
            max_loop,
            tolls: [a, c, g, u, a.max(c).max(g).max(u)],
            min_merit,
            level: simd::level()?,
        })
    }

    pub fn span(&self) -> usize {
        self.span
    }

    /// A candidate depends on no base farther than this from any of its own.
    pub fn context(&self) -> usize {
        self.span + RIVALRY + 2 * MARGIN
    }

    pub fn scratch(&self) -> FinderScratch {
        FinderScratch {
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
        for first in (0..bases.len()).step_by(TILE) {
            workers.check()?;
            let offset = first.saturating_sub(reach);
            let tile = &bases[offset..bases.len().min(first + TILE + reach)];
            scratch.band.fill(tile);
            dispatch!(self.level, simd => self.rank_centres(simd, tile, scratch));
            for centre in first - offset..tile.len().min(first + TILE - offset) {
                if scratch.costs[centre] > -self.min_merit || !is_lowest(&scratch.costs, centre) {
                    continue;
                }
                let width = self.narrowest(centre, scratch);
                let i = centre - width / 2;
                if distinct_words(&tile[i..=i + width], 4) >= MIN_WORDS {
                    scratch.candidate.merit = scratch.costs[centre].saturating_neg();
                    scratch.cut_out(bases, offset, i, i + width);
                    visit(&scratch.candidate);
                }
            }
        }
        Ok(())
    }

    /// The least distance between the bases of a pair that gives a centre its cost.
    fn narrowest(&self, centre: usize, scratch: &FinderScratch) -> usize {
        let cost = |width: usize| {
            let i = centre - width / 2;
            let toll = scratch.tolls[i + width + 1].wrapping_sub(scratch.tolls[i]);
            scratch.band.row(i, width)[0].saturating_add(toll)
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
        tolls.clear();
        tolls.push(0);
        let mut sum = 0i16;
        tolls.extend(tile.iter().map(|&base| {
            sum = sum.wrapping_add(self.tolls[usize::from(base)]);
            sum
        }));
        let w = S::i16s::LEN;
        tolls.resize(tile.len() + self.span + 2 * w, sum);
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
    /// Makes the stem-loop closed by `(i, j)` in the tile at `offset` the current candidate.
    fn cut_out(&mut self, bases: &[Base], offset: usize, i: usize, j: usize) {
        let candidate = &mut self.candidate;
        let (start, end) = (offset + i, offset + j + 1);
        let known = start.saturating_sub(MARGIN)..bases.len().min(end + MARGIN);
        candidate.start = start;
        candidate.bases.clear();
        candidate.bases.resize(MARGIN.saturating_sub(start), N);
        candidate.bases.extend_from_slice(&bases[known]);
        candidate.bases.resize(end - start + 2 * MARGIN, N);
        self.pairs.clear();
        self.band.trace(i, j, &mut self.pairs);
        let pairs = self.pairs.iter();
        candidate.energies.clear();
        let energies = pairs.clone().map(|&(p, q)| self.band.row(p, q - p)[0]);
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

    /// The bases within the outermost pair, and that pair.
    pub fn hairpin(&self) -> &[Base] {
        &self.bases[MARGIN..self.bases.len() - MARGIN]
    }
}

/// Of equal rivals the first wins, so that a tandem repeat yields one candidate.
fn is_lowest(costs: &[i16], centre: usize) -> bool {
    let before = &costs[centre.saturating_sub(RIVALRY)..centre];
    let mut after = costs[centre + 1..].iter().take(RIVALRY);
    before.iter().rev().all(|&cost| cost > costs[centre]) && after.all(|&c| c >= costs[centre])
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[i16], at: usize) -> S::i16s {
    S::i16s::from_slice(simd, &values[at..][..S::i16s::LEN])
}
