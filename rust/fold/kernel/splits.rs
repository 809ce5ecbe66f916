//! The cubic part of folding: sums over the places where a multiloop splits.

use std::slice::from_raw_parts;

use fearless_simd::Simd;

use super::ring::Ring;

/// Spans summed at once. Neither half of a split comes within five spans of the whole, so all
/// that these need is ready when the first is due, and they share their loads.
pub const BLOCK: usize = 4;

/// A straight path through a table.
#[derive(Clone, Copy)]
pub struct Walk<'a, T> {
    pub values: &'a [T],
    pub start: usize,
    pub step: isize,
}

impl<T> Walk<'_, T> {
    /// Where the walk is after `steps`, if it started `shift` further on.
    #[inline(always)]
    pub fn at(&self, steps: usize, shift: isize) -> usize {
        self.start
            .wrapping_add_signed(steps as isize * self.step + shift)
    }
}

/// Element `t` is the sum of `a * b` over `count` steps, with `b` moved by `t * shift`.
#[inline(always)]
pub fn sum_products<S: Simd, R: Ring<S>>(
    ring: R,
    count: usize,
    a: Walk<R::T>,
    b: Walk<R::T>,
    shift: isize,
) -> [R::V; BLOCK] {
    let mut sums = [ring.zero(); BLOCK];
    let Some(last) = count.checked_sub(1) else {
        return sums;
    };
    let widest = (BLOCK as isize - 1) * shift;
    let corners = b
        .start
        .max(b.at(last, 0))
        .max(b.at(0, widest))
        .max(b.at(last, widest));
    assert!(a.start.max(a.at(last, 0)) < a.values.len().saturating_sub(R::LANES));
    assert!(corners < b.values.len().saturating_sub(R::LANES));
    for step in 0..count {
        // SAFETY: every offset lies between the corners checked above. Checking each would double
        // the work of this loop.
        let left = unsafe { from_raw_parts(a.values.as_ptr().add(a.at(step, 0)), R::LANES) };
        for (t, sum) in sums.iter_mut().enumerate() {
            let at = b.at(step, t as isize * shift);
            // SAFETY: as above.
            let right = unsafe { from_raw_parts(b.values.as_ptr().add(at), R::LANES) };
            *sum = ring.times_plus(ring.load(left, 0), ring.load(right, 0), *sum);
        }
    }
    sums
}
