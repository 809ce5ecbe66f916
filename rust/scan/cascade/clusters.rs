//! Animal miRNAs often share a transcript, so a likely precursor vouches for its neighbours.

use std::ops::Range;

use super::calibration::logistic;
use crate::sequence::Base;

/// A hairpin vouches for others only by as much as its own score exceeds this.
const LEAST_SCORE: f64 = 0.05;
/// Hairpins that share a word of this length may be copies in a tandem repeat, and so are no
/// evidence for each other.
const SHARED_WORD: usize = 12;
/// Neighbours may overlap by this much, as the flanks of tightly packed precursors do.
const OVERLAP: usize = SHARED_WORD - 1;
/// A hairpin is compared with at most this many neighbours, the best first.
const MOST_NEIGHBOURS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Clusters {
    /// The farthest apart that two neighbours may start.
    pub reach: usize,
    /// The factor by which a certain neighbour raises a hairpin's odds, less 1.
    pub gain: f64,
}

impl Clusters {
    pub const MAX_REACH: usize = 10_000;

    /// Whether a hairpin with these log-odds of its own can reach `min_score` or help another to.
    pub fn matters(&self, log_odds: f64, min_score: f64) -> bool {
        logistic(log_odds) > LEAST_SCORE || logistic(log_odds + self.gain.ln_1p()) >= min_score
    }

    /// The log-odds that each hairpin gains from the best unrelated neighbour on its strand.
    /// `hairpins` are spans of `bases`, sorted by start, with their own scores.
    pub fn support(&self, bases: &[Base], hairpins: &[(Range<usize>, f64)]) -> Vec<f64> {
        let likely: Vec<_> = hairpins.iter().filter(|h| h.1 > LEAST_SCORE).collect();
        let mut near = Vec::new();
        let gained = |(own, _): &(Range<usize>, f64)| {
            let first = likely.partition_point(|h| h.0.start + self.reach < own.start);
            let last = likely.partition_point(|h| h.0.start <= own.start + self.reach);
            let apart = |h: &&&(Range<usize>, f64)| {
                h.0.end <= own.start + OVERLAP || own.end <= h.0.start + OVERLAP
            };
            near.clear();
            near.extend(likely[first..last].iter().filter(apart).copied());
            near.sort_by(|a, b| b.1.total_cmp(&a.1));
            let mut best = near.iter().take(MOST_NEIGHBOURS);
            best.find(|other| !share_a_word(&bases[own.clone()], &bases[other.0.clone()]))
                .map_or(0.0, |other| (self.gain * (other.1 - LEAST_SCORE)).ln_1p())
        };
        hairpins.iter().map(gained).collect()
    }
}

fn share_a_word(first: &[Base], second: &[Base]) -> bool {
    let mut words = first.windows(SHARED_WORD);
    words.any(|word| second.windows(SHARED_WORD).any(|other| other == word))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn only_a_near_separate_and_unrelated_hairpin_vouches() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut bases: Vec<Base> = (0..2000).map(|_| rng.random_range(0..4)).collect();
        bases.copy_within(500..520, 820);
        let clusters = Clusters {
            reach: 400,
            gain: 10.0,
        };
        let support = |start: usize| {
            let hairpins = [(500..580, 0.55), (start..start + 80, 0.01)];
            clusters.support(&bases, &hairpins)
        };
        assert_eq!(support(900), [0.0, 5f64.ln_1p()]);
        for start in [568, 800, 901] {
            assert_eq!(support(start), [0.0; 2]);
        }
    }
}
