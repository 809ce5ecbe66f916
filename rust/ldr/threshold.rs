//! The cut with the best geometric mean of sensitivity and specificity.

use fearless_simd::{Level, dispatch, prelude::*};

use super::tile::VECTORS;

/// The scores from which each trial cut is chosen.
const SAMPLE: usize = 7;

/// A threshold that maximises Gm when scores above it are called positive: the midpoint of the
/// lowest such gap. Reorders the scores, which must be finite; neither class may be empty.
pub fn gm_threshold(level: Level, positives: &mut [f64], negatives: &mut [f64]) -> f64 {
    let mut best = Cut {
        level,
        product: 0,
        score: f64::INFINITY,
        spare: vec![0.0; positives.len().max(negatives.len())],
    };
    // A good classifier rejects most negatives, so all cuts below this one are soon ruled out.
    let first = sampled(negatives, SAMPLE * 2 / 3);
    best.try_cut(first, positives, negatives, (0, 0));
    let limit = best.score;
    let below = dispatch!(level, simd => {
        highest_below(simd, positives, limit).max(highest_below(simd, negatives, limit))
    });
    let middle = below / 2.0 + best.score / 2.0;
    if below.is_infinite() {
        best.score
    } else if middle < best.score {
        middle
    } else {
        below
    }
}

/// Scores from `score` up are called positive; `product` is true positives × true negatives.
struct Cut {
    level: Level,
    product: u64,
    score: f64,
    /// Room for `partition`.
    spare: Vec<f64>,
}

impl Cut {
    /// Branch and bound over the positives' scores, partitioning as quickselect does, in place of
    /// a sort. The trial cut has `rank` in a sample, and `outside` counts the positives above this range and the negatives below it.
    fn search(
        &mut self,
        positives: &mut [f64],
        negatives: &mut [f64],
        rank: usize,
        outside: (usize, usize),
    ) {
        let (above, below) = outside;
        let bound = (above + positives.len()) as u64 * (below + negatives.len()) as u64;
        if positives.is_empty() || bound < self.product {
            return;
        }
        self.try_cut(sampled(positives, rank), positives, negatives, outside);
    }

    /// Tries the cut at `score`, and searches either side of it.
    fn try_cut(
        &mut self,
        score: f64,
        positives: &mut [f64],
        negatives: &mut [f64],
        (above, below): (usize, usize),
    ) {
        let (missed, found) = self.partition(positives, score);
        let (rejected, accepted) = self.partition(negatives, score);
        let (found_count, rejected_count) = (above + found.len(), below + rejected.len());
        let product = found_count as u64 * rejected_count as u64;
        if product > self.product || (product == self.product && score < self.score) {
            (self.product, self.score) = (product, score);
        }
        let higher = self.partition(found, score.next_up()).1;
        self.search(higher, accepted, SAMPLE / 4, (above, rejected_count));
        self.search(missed, rejected, SAMPLE / 2, (found_count, below));
    }

    /// The values below `limit`, and the rest.
    fn partition<'a>(
        &mut self,
        values: &'a mut [f64],
        limit: f64,
    ) -> (&'a mut [f64], &'a mut [f64]) {
        let below = dispatch!(self.level, simd => split(simd, values, &mut self.spare, limit));
        let (below, rest) = values.split_at_mut(below);
        rest.copy_from_slice(&self.spare[..rest.len()]);
        (below, rest)
    }
}

/// The value that has `rank` in an evenly spaced sample.
fn sampled(values: &[f64], rank: usize) -> f64 {
    let mut sample: [f64; SAMPLE] = std::array::from_fn(|k| values[k * values.len() / SAMPLE]);
    // An odd-even sorting network, which has no branch to mispredict.
    for round in 0..SAMPLE {
        for k in (round % 2..SAMPLE - 1).step_by(2) {
            let (a, b) = (sample[k], sample[k + 1]);
            (sample[k], sample[k + 1]) = (if a < b { a } else { b }, if a > b { a } else { b });
        }
    }
    sample[rank]
}

/// Moves the values below `limit` to the front, copies the others to `spare`, and counts the first.
/// Writing each value to both sides needs no branch.
#[inline(always)]
fn split<S: Simd>(simd: S, values: &mut [f64], spare: &mut [f64], limit: f64) -> usize {
    let (lanes, mut below) = (S::f64s::LEN, 0);
    // A load would wait for the address of an earlier store, so several go ahead of their stores.
    let whole = values.len() - values.len() % (VECTORS * lanes);
    for start in (0..whole).step_by(VECTORS * lanes) {
        let mut sides = [(S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 0.0), 0); VECTORS];
        for (sides, some) in sides
            .iter_mut()
            .zip(values[start..][..VECTORS * lanes].chunks_exact(lanes))
        {
            let some = S::f64s::from_slice(simd, some);
            let low = some.simd_lt(limit);
            *sides = (
                some.compress(low),
                some.compress(!low),
                low.to_bitmask().count_ones() as usize,
            );
        }
        for (i, (low, high, count)) in sides.into_iter().enumerate() {
            low.store_slice(&mut values[below..below + lanes]);
            high.store_slice(&mut spare[start + i * lanes - below..][..lanes]);
            below += count;
        }
    }
    for i in whole..values.len() {
        let value = values[i];
        (values[below], spare[i - below]) = (value, value);
        below += usize::from(value < limit);
    }
    below
}

#[inline(always)]
fn highest_below<S: Simd>(simd: S, values: &[f64], limit: f64) -> f64 {
    let none = S::f64s::splat(simd, f64::NEG_INFINITY);
    let (mut highest, chunks) = (none, values.chunks_exact(S::f64s::LEN));
    let rest = chunks.remainder().iter().filter(|&&value| value < limit);
    for chunk in chunks {
        let some = S::f64s::from_slice(simd, chunk);
        highest = highest.max(some.simd_lt(limit).select(some, none));
    }
    rest.copied().fold(highest.reduce_max(), f64::max)
}
