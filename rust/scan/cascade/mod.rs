//! From a stretch of sequence to scored hairpins.
//!
//! 1. Banded folding proposes stem-loops ([`Finder`]).
//! 2. Each is read from every plausible cut ([`Readings`]); a small network, the *gate*, drops
//!    those with no promising one.
//! 3. The log-odds of a wider network, the *judge*, and those of boosted trees over the
//!    [`evidence`] at its best cut add up to the hairpin's own score.
//! 4. Two more networks place the cuts of Drosha and Dicer ([`Cutters`]).
//! 5. A likely precursor raises the scores of its neighbours ([`Clusters`]).
//!
//! [`Scanner::judge`] takes an arm that other evidence proposes through steps 3 and 4 alone.

mod calibration;
mod candidates;
mod clusters;
mod evidence;
mod proposals;
mod readings;
mod sieve;

use std::ops::Range;

pub use calibration::Calibration;
pub use candidates::{Candidate, Finder, FinderScratch, MARGIN};
pub use clusters::Clusters;
pub use evidence::{WIDTH, evidence};
pub use proposals::Proposal;
pub use readings::{
    DICER_RUNS, DICER_TOTALS, RUNGS, RUNS, Reading, Readings, SLOTS, SYMBOLS, TOTALS,
};
pub use sieve::{Axes, Sieve};

use crate::fold::Band;
use crate::model::trees::Trees;
use crate::parallel::Workers;
use crate::precursor::{Arm, DUPLEX, MIN_ARM, Precursor, Stem};
use crate::sequence::Base;
use crate::{Refusal, Result};

#[derive(Debug, thiserror::Error)]
pub enum InvalidScanner {
    #[error(
        "invalid scanner: the span must be {} to {}, the loop limit 2 to 30, the tolls -20 to 80 \
         and the least merit -5000 to 5000",
        candidates::MIN_SPAN,
        Band::MAX_SPAN
    )]
    StemLoops,
    #[error(
        "invalid scanner: a sieve needs 16 by 16 steps, positive limits and a span of {} or more",
        2 * Band::NARROW
    )]
    Sieve,
    #[error("invalid scanner: its networks, trees, weight, clusters or outline do not fit")]
    Stages,
    #[error("invalid scanner: the false-call rate must fall as the score rises")]
    Calibration,
}

impl Refusal for InvalidScanner {}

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

/// What the scanner makes of a [`Proposal`], in the coordinates of the judged stretch.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// For the precursor as proposed, on the scale of a lone hit's score.
    pub log_odds: f64,
    /// Which arm the proposal is; the 5p arm if both were proposed.
    pub arm: Arm,
    /// It keeps the proposed 5' ends.
    pub precursor: Precursor,
    /// What a hit would span.
    pub outline: Range<usize>,
}

/// Networks that choose among the readings of a precursor, and among those of its 3p arm.
#[derive(Clone, Debug)]
pub struct Cutters {
    pub drosha: Network,
    pub dicer: Network,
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
    /// Its readings go with it unless their outputs are farther below zero than this.
    pub gate_margin: f64,
    pub judge: Network,
    /// The weight of the judge's log-odds beside the trees' sum.
    pub judge_weight: f64,
    pub trees: Trees,
    /// Without them the judge places the cut, and the arms have the outline's length.
    pub cutters: Option<Cutters>,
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
    reader: Reader,
}

#[derive(Default)]
struct Reader {
    readings: Readings,
    arms_3p: Vec<Reading>,
    outputs: Vec<f64>,
}

impl Scanner {
    pub fn new(stages: Stages, outline: Outline, calibration: Calibration) -> Result<Self> {
        let reads_totals = |network: &Network| network.slots() >= SLOTS - RUNGS;
        if stages.trees.n_features() > WIDTH
            || !(reads_totals(&stages.gate) && reads_totals(&stages.judge))
            || !(0.0..).contains(&stages.gate_margin)
            || !(0.0..=1.0).contains(&stages.judge_weight)
            || stages.clusters.reach > Clusters::MAX_REACH
            || !(0.0..=1e4).contains(&stages.clusters.gain)
            || !(MIN_ARM..=DUPLEX).contains(&outline.arm_length)
            || outline.min_flank > outline.max_flank.min(MARGIN / 2)
        {
            return Err(InvalidScanner::Stages.into());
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
            reader: Reader::default(),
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
        let Scratch { finder, reader } = scratch;
        let stages = &self.stages;
        let mut calls = Vec::new();
        stages.finder.each(bases, finder, workers, |candidate| {
            reader.readings.read(candidate);
            if !self
                .outputs(&stages.gate, reader)
                .iter()
                .any(|&output| output > 0.0)
            {
                return;
            }
            let near = |index: usize| reader.outputs[index] >= -stages.gate_margin;
            reader.readings.retain(near);
            let (best, pooled) = pool(self.outputs(&stages.judge, reader));
            let log_odds = self.weigh(candidate, reader, best, pooled);
            if !stages.clusters.matters(log_odds, min_score) {
                return;
            }
            let precursor = self.cut(candidate, reader, best, None);
            let place = |range: &Range<usize>| candidate.place(range, bases.len());
            let Range { start, end } = place(&self.outline(&precursor));
            let call = Call {
                start,
                end,
                score: calibration::logistic(log_odds),
                arm_5p: place(&precursor.arm_5p),
                arm_3p: place(&precursor.arm_3p),
            };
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

    /// The best stem-loop of `bases`, one strand, that holds the proposed arm. No gate, least merit
    /// or rival stands in its way, so there is none only if the arm has no partner at all.
    pub fn judge(
        &self,
        bases: &[Base],
        proposal: &Proposal,
        scratch: &mut Scratch,
    ) -> Option<Verdict> {
        let Scratch { finder, reader } = scratch;
        let (stages, arm_length) = (&self.stages, self.outline.arm_length);
        let mut verdict: Option<Verdict> = None;
        stages
            .finder
            .holding(bases, proposal, arm_length, finder, |held| {
                let candidate = held.candidate;
                reader.readings.read_at(candidate, held.cuts);
                let outputs = self.outputs(&stages.judge, reader);
                let best = pool(outputs).0;
                let output = outputs[best];
                let log_odds = self.weigh(candidate, reader, best, output);
                if verdict
                    .as_ref()
                    .is_some_and(|other| other.log_odds >= log_odds)
                {
                    return;
                }
                let precursor = self.cut(candidate, reader, best, held.arm_3p);
                let place = |range: &Range<usize>| candidate.place(range, bases.len());
                let placed =
                    |&(i, j): &(usize, usize)| (candidate.position(i), candidate.position(j));
                let pairs = Vec::from_iter(precursor.pairs().iter().map(placed));
                verdict = Some(Verdict {
                    log_odds,
                    arm: held.arm,
                    outline: place(&self.outline(&precursor)),
                    precursor: Precursor {
                        stem: Stem::new(bases, &pairs),
                        arm_5p: place(&precursor.arm_5p),
                        arm_3p: place(&precursor.arm_3p),
                    },
                });
            });
        verdict
    }

    fn outputs<'a>(&self, network: &Network, reader: &'a mut Reader) -> &'a [f64] {
        let level = self.stages.finder.level;
        network.predict(level, &reader.readings.symbols, &mut reader.outputs);
        &reader.outputs
    }

    /// A candidate's own log-odds, from the judge's and the trees' at the reading at `index`.
    fn weigh(&self, candidate: &Candidate, reader: &Reader, index: usize, judged: f64) -> f64 {
        let evidence = evidence(candidate, &reader.readings, index);
        self.stages.judge_weight * judged + self.stages.trees.predict(&evidence)
    }

    /// Places both cuts. `best` is the judge's reading, and `arm_3p` that arm's start, if known.
    fn cut(
        &self,
        candidate: &Candidate,
        reader: &mut Reader,
        best: usize,
        arm_3p: Option<usize>,
    ) -> Precursor {
        let (stem, cutters) = (&candidate.stem, self.stages.cutters.as_ref());
        let best = cutters.map_or(best, |cutters| {
            pool(self.outputs(&cutters.drosha, reader)).0
        });
        let cut = reader.readings.cuts[best];
        let mut precursor = Precursor::cut_at(stem.clone(), cut, self.outline.arm_length);
        let predicted = || {
            let dicer = &cutters?.dicer;
            let mut starts = reader.readings.read_3p(stem, cut, &mut reader.arms_3p);
            dicer.predict(
                self.stages.finder.level,
                &reader.arms_3p,
                &mut reader.outputs,
            );
            starts.nth(pool(&reader.outputs).0)
        };
        if let Some(start) = arm_3p.or_else(predicted) {
            precursor.dice_at(start);
        }
        precursor
    }

    /// What a call spans: the precursor, and as much of its lower stem as the outline asks for.
    fn outline(&self, precursor: &Precursor) -> Range<usize> {
        let Range { start, end } = precursor.span();
        let below = start.saturating_sub(MARGIN);
        let first = start - below.clamp(self.outline.min_flank, self.outline.max_flank);
        first..end.max(precursor.stem.across(first) + 1)
    }
}

/// Whether the value at `at` beats all within `reach`. Of equal rivals the first wins, so that a
/// tandem repeat has one peak.
#[inline(always)]
fn is_peak<T>(values: &[T], at: usize, reach: usize, beats: impl Fn(&T, &T) -> bool) -> bool {
    let mut before = values[at.saturating_sub(reach)..at].iter().rev();
    let mut after = values[at + 1..].iter().take(reach);
    before.all(|rival| beats(&values[at], rival)) && !after.any(|rival| beats(rival, &values[at]))
}

/// The first reading with the highest output, and the log-odds that any of them is right.
fn pool(outputs: &[f64]) -> (usize, f64) {
    let top = outputs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let odds: f64 = outputs.iter().map(|output| (output - top).exp()).sum();
    let best = outputs.iter().position(|&output| output == top);
    (best.unwrap_or(0), top + odds.ln())
}
