//! Stem-loops of limited span along a sequence of any length: folding without multiloops.

use fearless_simd::{Level, dispatch};

use super::energy::MIN_SPAN;
use super::kernel::inside::Grid;
use super::kernel::memory::Lease;
use super::kernel::rows;
use super::trace::Tracer;
use super::turner2004::MAX_LOOP;
use crate::sequence::Base;
use crate::{Error, Result, simd};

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

    /// For stem-loops of up to `max_span` bases, with up to `max_loop` unpaired bases in a bulge
    /// or interior loop.
    pub fn new(max_span: usize, max_loop: usize) -> Result<Self> {
        if max_span > Self::MAX_SPAN || max_loop > MAX_LOOP {
            return Err(Error::Invalid(format!(
                "stem-loops are limited to {} nt, and their loops to {MAX_LOOP}",
                Self::MAX_SPAN
            )));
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
        bases.clone_into(&mut self.bases);
        let memory = &mut *self.memory;
        self.grid = dispatch!(self.level, simd => {
            memory.strands.load(&[bases], 1);
            rows::fill(simd, memory, self.max_span, self.max_loop)
        });
    }

    /// The energies of the pairs `(i, i + shortest)` and on, through the band and a little past.
    #[inline(always)]
    pub fn row(&self, i: usize, shortest: usize) -> &[i16] {
        let first = |i: usize, span| self.grid.at(i * self.grid.interleaved, span);
        &self.memory.paired.values()[first(i, shortest)..first(i + 1, MIN_SPAN)]
    }

    /// Replaces `pairs` with those of the stem-loop that `(i, j)` closes, outermost first.
    pub fn trace(&self, i: usize, j: usize, pairs: &mut Vec<(usize, usize)>) {
        pairs.clear();
        if self.row(i, j - i)[0] != Self::UNPAIRED {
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
            (110, 8, 4),
            (300, 8, 5),
            (46, 2, 5),
            (70, 30, 4),
            (400, 5, 4),
        ];
        for (_, level) in simd::available() {
            for (max_span, max_loop, letters) in cases {
                let mut bases: Vec<Base> = (0..max_span + 40)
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
                band.fill(&bases);
                let cell = |i: usize, j: usize| band.row(i, j - i)[0];
                let pairs = |i: usize, j: usize| can_pair(bases[i], bases[j]);
                for i in 0..bases.len() {
                    for j in i + MIN_SPAN..bases.len().min(i + max_span) {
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
