//! The cut with the best geometric mean of sensitivity and specificity.

/// A threshold that maximises Gm when scores above it are called positive: the midpoint of the
/// lowest such gap. Reorders the scores, which must be finite; neither class may be empty.
pub fn gm_threshold(positives: &mut [f64], negatives: &mut [f64]) -> f64 {
    let mut best = Cut {
        product: 0,
        score: f64::INFINITY,
        spare: vec![0.0; positives.len().max(negatives.len())],
    };
    // Good classifiers lose about a tenth of the positives, and a good first cut prunes the most.
    let first = positives.len() / 10;
    best.search(positives, negatives, first, (0, 0));
    let below = highest_below(positives, best.score).max(highest_below(negatives, best.score));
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
    product: u64,
    score: f64,
    /// Room for `partition`.
    spare: Vec<f64>,
}

impl Cut {
    /// Branch and bound over the positives' scores, partitioning as quickselect does, in place of
    /// a sort. `outside` counts the positives above this range and the negatives below it.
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
        let score = *positives.select_nth_unstable_by(rank, f64::total_cmp).1;
        let (missed, found) = partition(positives, &mut self.spare, |value| value < score);
        let (rejected, accepted) = partition(negatives, &mut self.spare, |value| value < score);
        let (found_count, rejected_count) = (above + found.len(), below + rejected.len());
        let product = found_count as u64 * rejected_count as u64;
        if product > self.product || (product == self.product && score < self.score) {
            (self.product, self.score) = (product, score);
        }
        let higher = partition(found, &mut self.spare, |value| value <= score).1;
        self.search(missed, rejected, missed.len() / 2, (found_count, below));
        self.search(higher, accepted, higher.len() / 4, (above, rejected_count));
    }
}

/// Those that pass the test, and the rest. Writing each value to both sides needs no branch and,
/// unlike swapping, never waits for an earlier store.
fn partition<'a>(
    values: &'a mut [f64],
    spare: &mut [f64],
    test: impl Fn(f64) -> bool,
) -> (&'a mut [f64], &'a mut [f64]) {
    let mut passed = 0;
    for i in 0..values.len() {
        let value = values[i];
        (values[passed], spare[i - passed]) = (value, value);
        passed += usize::from(test(value));
    }
    let (passed, rest) = values.split_at_mut(passed);
    rest.copy_from_slice(&spare[..rest.len()]);
    (passed, rest)
}

fn highest_below(values: &[f64], limit: f64) -> f64 {
    let mut lanes = [f64::NEG_INFINITY; 8];
    for chunk in values.chunks(lanes.len()) {
        for (highest, &value) in lanes.iter_mut().zip(chunk) {
            *highest = if value < limit && value > *highest {
                value
            } else {
                *highest
            };
        }
    }
    lanes.into_iter().fold(f64::NEG_INFINITY, f64::max)
}
