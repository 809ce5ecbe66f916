//! From a stretch of sequence to scored hairpins.
//!
//! 1. Banded folding proposes stem-loops ([`Finder`]).
//! 2. Each is read from every plausible cut ([`Readings`]); a small network, the *gate*, drops
//!    those with no promising one.
//! 3. A wider network, the *judge*, places the cut. Its log-odds and those of boosted trees over
//!    the [`evidence`] at that cut add up to the hairpin's own score.
//! 4. A likely precursor raises the scores of its neighbours ([`Clusters`]).

mod calibration;
mod candidates;
mod clusters;
mod evidence;
mod readings;

use std::ops::Range;

pub use calibration::Calibration;
pub use candidates::{Candidate, Finder, FinderScratch, MARGIN};
pub use clusters::Clusters;
pub use evidence::{WIDTH, evidence};
pub use readings::{RUNS, Readings, SLOTS, SYMBOLS};

use crate::model::trees::Trees;
use crate::parallel::Workers;
use crate::precursor::DUPLEX;
use crate::sequence::Base;
use crate::{Error, Result};

const MIN_ARM: usize = 18;

pub type Network = crate::model::network::Network<SLOTS, SYMBOLS>;

/// A scored hairpin, in the coordinates of the scanned stretch.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub start: usize,
    pub end: usize,
    pub score: f64,
    pub arm_5p: Range<usize>,
    pub arm_3p: Range<usize>,
}

/// How a call is drawn around its cut.
#[derive(Clone, Copy, Debug)]
pub struct Outline {
    pub arm_length: usize,
    /// A call follows its stem below the cut for at least `min_flank` bases, at most `max_flank`.
    pub min_flank: usize,
    pub max_flank: usize,
}

/// The parts of a scanning model.
#[derive(Clone, Debug)]
pub struct Stages {
    pub finder: Finder,
    /// A candidate goes on if a reading's output is positive.
    pub gate: Network,
    pub judge: Network,
    /// The weight of the judge's log-odds beside the trees' sum.
    pub judge_weight: f64,
    pub trees: Trees,
    pub clusters: Clusters,
}

#[derive(Clone, Debug)]
pub struct Scanner {
    stages: Stages,
    outline: Outline,
    calibration: Calibration,
}

/// Memory that one thread reuses between stretches.
pub struct Scratch {
    finder: FinderScratch,
    readings: Readings,
    outputs: Vec<f64>,
}

impl Scanner {
    pub fn new(stages: Stages, outline: Outline, calibration: Calibration) -> Result<Self> {
        if stages.trees.n_features() != WIDTH
            || !(0.0..=1.0).contains(&stages.judge_weight)
            || stages.clusters.reach > Clusters::MAX_REACH
            || !(0.0..=1e4).contains(&stages.clusters.gain)
            || !(MIN_ARM..=DUPLEX).contains(&outline.arm_length)
            || outline.min_flank > outline.max_flank.min(MARGIN / 2)
        {
            let message = "invalid scanner: its trees, weight, clusters or outline do not fit";
            return Err(Error::Invalid(message.into()));
        }
        Ok(Self {
            stages,
            outline,
            calibration,
        })
    }

    /// A call depends on no base farther than this from its start.
    pub fn context(&self) -> usize {
        self.stages.finder.context() + self.stages.clusters.reach
    }

    /// No call is longer than this.
    pub fn max_span(&self) -> usize {
        self.stages.finder.span() + 2 * MARGIN
    }

    pub fn false_per_mb(&self, score: f64) -> f64 {
        self.calibration.false_per_mb(score)
    }

    pub fn score_at(&self, false_per_mb: f64) -> f64 {
        self.calibration.score_at(false_per_mb)
    }

    pub fn scratch(&self) -> Scratch {
        Scratch {
            finder: self.stages.finder.scratch(),
            readings: Readings::default(),
            outputs: Vec::new(),
        }
    }

    /// The calls on one strand that score at least `min_score`, by start. They may overlap.
    pub fn calls(
        &self,
        bases: &[Base],
        min_score: f64,
        scratch: &mut Scratch,
        workers: &Workers,
    ) -> Result<Vec<Call>> {
        let Scratch {
            finder,
            readings,
            outputs,
        } = scratch;
        let stages = &self.stages;
        let level = stages.finder.level;
        let mut calls = Vec::new();
        stages.finder.each(bases, finder, workers, |candidate| {
            readings.read(candidate);
            stages.gate.predict(level, &readings.symbols, outputs);
            if !outputs.iter().any(|&output| output > 0.0) {
                return;
            }
            stages.judge.predict(level, &readings.symbols, outputs);
            let (best, log_odds) = pool(outputs);
            let evidence = evidence(candidate, readings, best);
            let log_odds = stages.judge_weight * log_odds + stages.trees.predict(&evidence);
            let call = self.draw(candidate, readings.cuts[best], log_odds, bases.len());
            calls.push((call, log_odds));
        })?;
        calls.sort_by_key(|(call, _)| (call.start, call.end));

        let own = |(call, _): &(Call, f64)| (call.start..call.end, call.score);
        let support = (stages.clusters).support(bases, &Vec::from_iter(calls.iter().map(own)));
        let supported = calls
            .into_iter()
            .zip(support)
            .map(|((call, own), gained)| Call {
                score: calibration::logistic(own + gained),
                ..call
            });
        Ok(supported.filter(|call| call.score >= min_score).collect())
    }

    fn draw(&self, candidate: &Candidate, cut: usize, log_odds: f64, length: usize) -> Call {
        let Outline {
            arm_length,
            min_flank,
            max_flank,
        } = self.outline;
        let stem = &candidate.stem;
        let end = stem.precursor(cut).end;
        let first = cut - cut.saturating_sub(MARGIN).clamp(min_flank, max_flank);
        let dicer_5p = cut + arm_length;
        let dicer_3p = stem.arm_3p(cut) + DUPLEX - arm_length;
        let dicer_3p = dicer_3p.min(end - MIN_ARM).max(dicer_5p);
        let place = |at| candidate.position(at).min(length);
        Call {
            start: place(first),
            end: place(end.max(stem.across(first) + 1)),
            score: calibration::logistic(log_odds),
            arm_5p: place(cut)..place(dicer_5p),
            arm_3p: place(dicer_3p)..place(end),
        }
    }
}

/// The first reading with the highest output, and the log-odds that any of them is right.
fn pool(outputs: &[f64]) -> (usize, f64) {
    let top = outputs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let odds: f64 = outputs.iter().map(|output| (output - top).exp()).sum();
    let best = outputs.iter().position(|&output| output == top);
    (best.unwrap_or(0), top + odds.ln())
}
