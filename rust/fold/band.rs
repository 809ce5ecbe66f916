//! Stem-loops of limited span along a sequence of any length: folding without multiloops.

use fearless_simd::{Level, dispatch};

use super::energy::MIN_SPAN;
use super::kernel::inside::{self, Grid, Job, Keep};
use super::kernel::memory::Lease;
use super::kernel::ring::Energy16;
use super::trace::Tracer;
use super::turner2004::MAX_LOOP;
use crate::parallel::Workers;
use crate::sequence::Base;
use crate::{Error, Result, simd};

/// The lowest energy of the stem-loop that each pair closes, in 0.01 kcal/mol, without the term
/// for the loop around it. Energies stop falling at `i16::MIN`.
pub struct Band {
    level: Level,
    job: Job,
    memory: Lease,
    grid: Grid,
    bases: Vec<Base>,
}

impl Band {
    /// The energy of two bases that cannot pair.
    pub const UNPAIRED: i16 = i16::MAX;

    /// The widest band.
    pub const MAX_SPAN: usize = 1000;

    /// For stem-loops of up to `max_span` bases, with up to `max_loop` unpaired bases in a bulge
    /// or interior loop.
    pub fn new(max_span: usize, max_loop: usize) -> Result<Self> {
        if max_span > Self::MAX_SPAN || max_loop > MAX_LOOP {
            return Err(Error::Invalid(format!(
                "stem-loops are limited to {} nt, and their loops to {MAX_LOOP}",
                Self::MAX_SPAN
            )));
        }
        let job = Job {
            keep: Keep::Paired,
            spans: max_span,
            max_loop,
        };
        Ok(Self {
            level: simd::level()?,
            job,
            memory: Lease::default(),
            grid: Grid::default(),
            bases: Vec::new(),
        })
    }

    /// Replaces the band with that of `bases`. It takes two bytes a cell.
    pub fn fill(&mut self, bases: &[Base]) {
        bases.clone_into(&mut self.bases);
        let (memory, job) = (&mut *self.memory, self.job);
        self.grid = dispatch!(self.level, simd => {
            memory.strands.load(&[bases], 1);
            inside::fill::<_, _, false, false>(Energy16(simd), memory, job, &Workers::new(1))
        })
        .expect("nothing interrupts a band");
    }

    /// The energies of the pairs `(i, i + distance)`, by `i`. Empty outside the band.
    pub fn diagonal(&self, distance: usize) -> &[i16] {
        if !(MIN_SPAN..self.job.spans.min(self.bases.len())).contains(&distance) {
            return &[];
        }
        &self.memory.paired.values()[self.grid.at(0, distance)..][..self.bases.len() - distance]
    }

    /// Replaces `pairs` with those of the stem-loop that `(i, j)` closes, outermost first.
    pub fn trace(&self, i: usize, j: usize, pairs: &mut Vec<(usize, usize)>) {
        pairs.clear();
        if self
            .diagonal(j - i)
            .get(i)
            .is_some_and(|&energy| energy != Self::UNPAIRED)
        {
            Tracer::<i16>::new(&self.memory, self.grid, 0, &self.bases, self.job.max_loop)
                .stem_loop(i, j, pairs);
        }
    }
}
