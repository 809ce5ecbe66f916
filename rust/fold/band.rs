//! Stem-loops of limited span along a sequence of any length: folding without multiloops.

use fearless_simd::{Level, dispatch};

use super::energy::MIN_SPAN;
use super::kernel::inside::Grid;
use super::kernel::memory::Lease;
use super::kernel::rows;
use super::trace::Tracer;
use super::turner2004::MAX_LOOP;
use crate::sequence::Base;
use crate::{Refusal, Result, simd};

#[derive(Debug, thiserror::Error)]
#[error(
    "stem-loops are limited to {} nt, and their loops to {MAX_LOOP}",
    Band::MAX_SPAN
)]
pub struct BandTooWide;

impl Refusal for BandTooWide {}

/// The lowest energy of the stem-loop that each pair closes, in 0.01 kcal/mol, without the term
/// for the loop around it. Energies stop falling at `i16::MIN`.
pub struct Band {
    level: Level,
    max_span: usize,
    max_loop: usize,
    memory: Lease,
    grid: Grid,
    bases: Vec<Base>,
}

impl Band {
    /// The energy of two bases that cannot pair.
    pub const UNPAIRED: i16 = i16::MAX;

    /// The distance between the bases of a row's first pair.
    pub const SHORTEST: usize = MIN_SPAN;

    /// The widest band.
    pub const MAX_SPAN: usize = rows::MAX_SPAN;

    /// The pairs of one base in a narrow band.
    pub const NARROW: usize = rows::NARROW_ROW;

    /// For stem-loops of up to `max_span` bases, with up to `max_loop` unpaired bases in a bulge
    /// or interior loop.
    pub fn new(max_span: usize, max_loop: usize) -> Result<Self> {
        if max_span > Self::MAX_SPAN || max_loop > MAX_LOOP {
            return Err(BandTooWide.into());
        }
        Ok(Self {
            level: simd::level()?,
            max_span,
            max_loop,
            memory: Lease::default(),
            grid: Grid::default(),
            bases: Vec::new(),
        })
    }

    /// Replaces the band with that of `bases`. It takes two bytes a cell.
    pub fn fill(&mut self, bases: &[Base]) {
        self.fill_rows::<false>(bases);
    }

    /// Replaces the band with a narrow one: that of the stem-loops whose pairs all have an `i + j`
    /// within half of [`Self::NARROW`] of the length of `bases`. That length, which must be from
    /// twice `NARROW` to [`Self::MAX_SPAN`], is the only limit on their span.
    pub fn fill_narrow(&mut self, bases: &[Base]) {
        assert!((2 * Self::NARROW..=Self::MAX_SPAN).contains(&bases.len()));
        self.fill_rows::<true>(bases);
    }

    fn fill_rows<const NARROW: bool>(&mut self, bases: &[Base]) {
        bases.clone_into(&mut self.bases);
        let memory = &mut *self.memory;
        self.grid = dispatch!(self.level, simd => {
            memory.strands.load(&[bases], 1);
            rows::fill::<_, NARROW>(simd, memory, self.max_span, self.max_loop)
        });
    }

    /// The energy of a pair within the band.
    #[inline(always)]
    pub fn energy(&self, i: usize, j: usize) -> i16 {
        self.memory.paired.values()[self.grid.at(i * self.grid.interleaved, j - i)]
    }

    /// In a narrow band, the first partner of `i` and the energies from there on. That partner must
    /// lie after `i`.
    #[inline(always)]
    pub fn narrow_row(&self, i: usize) -> (usize, &[i16; Self::NARROW]) {
        let j = rows::least_sum(self.bases.len()) - i;
        let first = self.grid.at(i * self.grid.interleaved, j - i);
        let row = self.memory.paired.values()[first..].first_chunk();
        (j, row.expect("rows are padded"))
    }

    /// In a whole band, the energies of the pairs `(i, i + shortest)` and on, through the band and a little past.
    #[inline(always)]
    pub fn row(&self, i: usize, shortest: usize) -> &[i16] {
        let first = |i: usize, span| self.grid.at(i * self.grid.interleaved, span);
        &self.memory.paired.values()[first(i, shortest)..first(i + 1, MIN_SPAN)]
    }

    /// Replaces `pairs` with those of the stem-loop that `(i, j)` closes, outermost first.
    pub fn trace(&self, i: usize, j: usize, pairs: &mut Vec<(usize, usize)>) {
        pairs.clear();
        if self.energy(i, j) != Self::UNPAIRED {
            Tracer::<i16>::new(&self.memory, self.grid, 0, &self.bases, self.max_loop)
                .stem_loop(i, j, pairs);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::fold::energy::can_pair;
    use crate::fold::turner2004::FREE_ENERGY;

    /// Each cell is the best of its hairpin loop and of a loop around each cell within it.
    #[test]
    fn every_cell_follows_from_the_energy_model() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let cases = [
            (110, 8, 4, false),
            (300, 8, 5, false),
            (46, 2, 5, false),
            (70, 30, 4, false),
            (400, 5, 4, false),
            (64, 8, 4, true),
            (137, 8, 5, true),
            (90, 30, 4, true),
            (400, 8, 4, true),
        ];
        for (_, level) in simd::available() {
            for (max_span, max_loop, letters, narrow) in cases {
                let mut bases: Vec<Base> = (0..max_span + if narrow { 0 } else { 40 })
                    .map(|_| rng.random_range(0..letters))
                    .collect();
                for (at, (special, _)) in FREE_ENERGY.special_hairpins.iter().enumerate() {
                    if let Some(place) = bases.get_mut(9 * at..9 * at + special.len()) {
                        place.copy_from_slice(special);
                    }
                }
                let mut band = Band {
                    level,
                    ..Band::new(max_span, max_loop).unwrap()
                };
                let axis = bases.len();
                let within = |i: usize, j: usize| {
                    !narrow || (axis - Band::NARROW / 2..axis + Band::NARROW / 2).contains(&(i + j))
                };
                match narrow {
                    true => band.fill_narrow(&bases),
                    false => band.fill(&bases),
                }
                let cell = |i: usize, j: usize| band.energy(i, j);
                let pairs = |i: usize, j: usize| within(i, j) && can_pair(bases[i], bases[j]);
                for i in 0..bases.len() {
                    for j in i + MIN_SPAN..bases.len().min(i + max_span) {
                        if !within(i, j) {
                            continue;
                        }
                        if !pairs(i, j) {
                            assert_eq!(cell(i, j), Band::UNPAIRED);
                            continue;
                        }
                        let mut best = FREE_ENERGY.hairpin(&bases[i..=j]);
                        for p in i + 1..j.min(i + 2 + max_loop) {
                            let fits = |q: &usize| p - i + j - q - 2 <= max_loop;
                            for q in (p + MIN_SPAN..j).rev().take_while(fits) {
                                if pairs(p, q) {
                                    let ring = FREE_ENERGY.interior(&bases[i..=p], &bases[q..=j]);
                                    best = best.min(ring + i32::from(cell(p, q)));
                                }
                            }
                        }
                        assert_eq!(i32::from(cell(i, j)), best, "{max_span} {i} {j}");
                    }
                }
            }
        }
    }
}
