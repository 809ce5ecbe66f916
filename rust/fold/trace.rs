//! Traceback from the filled tables.
//!
//! Ties are broken the same way for every lane width. In the exterior loop and in multiloops, a
//! base stays unpaired if it can, and otherwise takes its nearest partner. Within a pair, a
//! hairpin loop comes first; then the interior loop with the shortest 5' side and, among those,
//! the shortest 3' side; then a multiloop.

use super::energy::MIN_SPAN;
use super::kernel::inside::Grid;
use super::kernel::memory::Memory;
use super::turner2004::{FREE, FREE_ENERGY, Params};
use crate::sequence::Base;

/// No interior loop or stem term is lower than this.
const LOWEST_TERM: i32 = -340;

/// The tables of one sequence.
pub struct Tracer<'a, T> {
    params: &'static Params,
    bases: &'a [Base],
    grid: Grid,
    lane: usize,
    max_loop: usize,
    paired: &'a [T],
    multi: &'a [T],
    suffix: &'a [T],
}

impl<'a, T: bytemuck::Pod + Into<i32>> Tracer<'a, T> {
    pub fn new(
        memory: &'a Memory,
        grid: Grid,
        lane: usize,
        bases: &'a [Base],
        max_loop: usize,
    ) -> Self {
        let (paired, multi, suffix) = (
            memory.paired.values(),
            memory.multi.values(),
            memory.suffix.values(),
        );
        Self {
            params: &FREE_ENERGY,
            bases,
            grid,
            lane,
            max_loop,
            paired,
            multi,
            suffix,
        }
    }

    #[inline(always)]
    fn cell(&self, table: &[T], i: usize, j: usize) -> i32 {
        table[self.grid.at(i * self.grid.interleaved + self.lane, j - i)].into()
    }

    fn suffix(&self, i: usize) -> i32 {
        self.suffix[i * self.grid.interleaved + self.lane].into()
    }

    /// The nearest partner `j` of `i` whose stem, with `rest(j)`, comes to `target`.
    #[inline(always)]
    fn partner(
        &self,
        i: usize,
        end: usize,
        target: i32,
        rest: impl Fn(usize) -> i32,
    ) -> Option<usize> {
        (i + MIN_SPAN..end).find(|&j| {
            let wanted = target - rest(j) - self.cell(self.paired, i, j);
            wanted >= LOWEST_TERM && wanted == self.params.stem_at(self.bases, i, j)
        })
    }

    /// The pairs of the whole sequence's best structure.
    pub fn structure(&self, pairs: &mut Vec<(usize, usize)>) {
        let (mut stems, mut i) = (Vec::new(), 0);
        while i < self.bases.len() {
            if self.suffix(i) != self.suffix(i + 1) {
                let j = self.partner(i, self.bases.len(), self.suffix(i), |j| self.suffix(j + 1));
                stems.push((i, j.expect("the tables hold a stem here")));
                i = j.unwrap_or(i);
            }
            i += 1;
        }
        while let Some((i, j)) = stems.pop() {
            if let Some((i, j)) = self.stem_loop(i, j, pairs) {
                self.multiloop(i, j, &mut stems);
            }
        }
    }

    /// Follows a stem inward. Returns its last pair if that does not close a hairpin loop.
    pub fn stem_loop(
        &self,
        mut i: usize,
        mut j: usize,
        pairs: &mut Vec<(usize, usize)>,
    ) -> Option<(usize, usize)> {
        loop {
            pairs.push((i, j));
            let target = self.cell(self.paired, i, j);
            // Hairpin loops cost energy.
            if target > 0 && target == self.params.hairpin(&self.bases[i..=j]) {
                return None;
            }
            match self.next_pair(i, j, target) {
                Some(next) => (i, j) = next,
                None => return Some((i, j)),
            }
        }
    }

    #[inline(always)]
    fn next_pair(&self, i: usize, j: usize, target: i32) -> Option<(usize, usize)> {
        let sizes = (j - i - 1).saturating_sub(MIN_SPAN).min(self.max_loop + 1);
        for left in 0..sizes {
            for right in 0..sizes - left {
                let (p, q) = (i + 1 + left, j - 1 - right);
                let wanted = target - self.cell(self.paired, p, q);
                // Larger loops gain at most two mismatch bonuses, less their size term.
                let lowest = if left + right > 4 { -100 } else { LOWEST_TERM };
                // Tables that saturated hold less than their parts add up to, hence not `==`.
                if wanted >= lowest
                    && super::energy::can_pair(self.bases[p], self.bases[q])
                    && wanted >= self.params.interior(&self.bases[i..=p], &self.bases[q..=j])
                {
                    return Some((p, q));
                }
            }
        }
        None
    }

    /// Finds the stems of the multiloop that `(i, j)` closes.
    fn multiloop(&self, i: usize, j: usize, stems: &mut Vec<(usize, usize)>) {
        let mut target = self.cell(self.paired, i, j) - self.params.multiloop(self.bases, i, j);
        let (mut start, mut may_end) = (i + 1, false);
        while start < j {
            let more = |k: usize| {
                if k + 1 + MIN_SPAN < j {
                    self.cell(self.multi, k + 1, j - 1)
                } else {
                    1 << 28
                }
            };
            let rest = |k| if may_end { more(k).min(0) } else { more(k) };
            // After the first stem, `multi` says how many bases can stay unpaired.
            let skip = may_end && more(start) == target;
            if !skip && let Some(k) = self.partner(start, j, target - FREE.multiloop_stem, rest) {
                stems.push((start, k));
                if may_end && more(k) >= 0 {
                    return;
                }
                (start, target, may_end) = (k, more(k), true);
            }
            start += 1;
        }
        unreachable!("the tables hold a multiloop here");
    }
}
