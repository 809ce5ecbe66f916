//! The stem-loop that holds an arm which other evidence proposes.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use super::candidates::{Candidate, Finder, FinderScratch, Holding, MARGIN};
use super::readings::MAX_OVERSHOOT;
use super::sieve::Sieve;
use crate::precursor::{Arm, DUPLEX, MIN_ARM, OVERHANG};
use crate::sequence::Base;

/// The farthest that an arm's partner is sought.
const REACH: usize = 300;
/// A stem is followed at least this far below its duplex, whatever the model's span.
const LEAST_FLANK: usize = 25;
/// A second partner is tried if its duplex scores this many hundredths of the best one's.
const RUNNER_UP: usize = 85;
/// A partner loses a point for each so many bases by which it lies beyond the model's span.
const BASES_PER_POINT: usize = 6;

static PLAIN: LazyLock<Sieve> = LazyLock::new(Sieve::plain);

/// Where evidence other than structure puts an arm.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proposal {
    /// The 5' end of a 5p arm.
    FivePrime(usize),
    /// The 5' end of a 3p arm.
    ThreePrime(usize),
    /// An arm that may be either.
    Either(Range<usize>),
    /// The 5' ends of the 5p and the 3p arm.
    Both(usize, usize),
}

/// A stem-loop that holds a proposed arm.
pub struct Held<'a> {
    pub candidate: &'a Candidate,
    pub arm: Arm,
    /// The cuts that agree with the proposal, as positions in the candidate.
    pub cuts: Range<usize>,
    /// The proposed 5' end of the 3p arm, likewise.
    pub arm_3p: Option<usize>,
}

impl Finder {
    /// Visits the few stem-loops that could hold the proposed arm, however poor they are.
    /// `arm_length` is the usual one.
    pub fn holding(
        &self,
        bases: &[Base],
        proposal: &Proposal,
        arm_length: usize,
        scratch: &mut FinderScratch,
        mut visit: impl FnMut(Held),
    ) {
        // From one arm's 5' end to the base that faces the other's.
        let paired = arm_length - OVERHANG - 1;
        let ends: &[_] = match *proposal {
            Proposal::FivePrime(at) => &[(Some(at), None)],
            Proposal::ThreePrime(at) => &[(None, Some(at))],
            Proposal::Either(ref arm) => &[(Some(arm.start), None), (None, Some(arm.start))],
            Proposal::Both(five, three) => &[(Some(five), Some(three))],
        };
        for &(five, three) in ends {
            if five.max(three) > bases.len().checked_sub(MIN_ARM) {
                continue;
            }
            let axes = match (five, three) {
                (Some(five), Some(three)) => {
                    let apart = (five + MIN_ARM..=five + REACH).contains(&three);
                    [apart.then_some(five + paired + three), None]
                }
                (Some(at), None) => self.partners(bases, at, Arm::FivePrime, scratch),
                (_, at) => self.partners(bases, at.unwrap_or(0), Arm::ThreePrime, scratch),
            };
            for axis in axes.into_iter().flatten() {
                let outermost = five.or(three.map(|at| at + paired)).unwrap_or(0);
                let holding = Holding {
                    span: axis.abs_diff(2 * outermost) + 2 * LEAST_FLANK,
                    opens_by: five.map_or(usize::MAX, |at| at + MAX_OVERSHOOT),
                    closes_from: three.map_or(0, |at| at + paired - MAX_OVERSHOOT),
                };
                if self.fold_about(bases, axis, holding, scratch).is_some()
                    && let Some(held) = hold(&scratch.candidate, five, three, arm_length)
                {
                    visit(held);
                }
            }
        }
    }

    /// The axes of the best duplex of the arm that begins at `at`, and of a close second.
    fn partners(
        &self,
        bases: &[Base],
        at: usize,
        arm: Arm,
        scratch: &mut FinderScratch,
    ) -> [Option<usize>; 2] {
        let own = at..bases.len().min(at + DUPLEX - OVERHANG);
        let others = match arm {
            Arm::FivePrime => own.end..bases.len().min(at + REACH),
            Arm::ThreePrime => own.end.saturating_sub(REACH)..at,
        };
        if others.len() < MIN_ARM {
            return [None; 2];
        }
        let (partners, axes) = (&bases[others.clone()], &mut scratch.axes);
        PLAIN.search_with(self.level, &bases[own.clone()], partners, axes);
        // The partner of the arm's middle must lie well within the others.
        let whole = MIN_ARM - 1..partners.len() + own.len() - MIN_ARM + OVERHANG;
        let mut best = [None; 2];
        for (axis, score) in axes.peaks(whole) {
            let axis = axis + own.start + others.start;
            let span = axis.abs_diff(own.start + own.end) + DUPLEX + LEAST_FLANK;
            let far = span.saturating_sub(self.span()) / BASES_PER_POINT;
            let found = Some((usize::from(score).saturating_sub(far), Reverse(span), axis));
            best = [best[0].max(found), best[1].max(best[0].min(found))];
        }
        let least = best[0].map_or(0, |(score, ..)| score * RUNNER_UP);
        best.map(|found| found.filter(|f| 100 * f.0 >= least).map(|f| f.2))
    }
}

/// The proposed 5' ends in the candidate, unless its loop swallows them.
fn hold(
    candidate: &Candidate,
    five: Option<usize>,
    three: Option<usize>,
    arm_length: usize,
) -> Option<Held<'_>> {
    let stem = &candidate.stem;
    let local = |at: usize| (at + MARGIN).saturating_sub(candidate.start);
    let arm_3p = three.map(local);
    let (arm, first, last) = match (five, arm_3p) {
        (Some(at), _) => (Arm::FivePrime, local(at), local(at)),
        (None, at) => {
            let facing = stem.facing(at?) + OVERHANG + 1;
            let usual = facing.checked_sub(arm_length)?;
            let usual = usual.max(MARGIN - MAX_OVERSHOOT);
            (Arm::ThreePrime, usual - 1, usual + 1)
        }
    };
    let has_room = |cut: &usize| {
        let (span, top) = (stem.precursor(*cut), stem.terminal_loop().start);
        let inside = |at| span.start + MIN_ARM <= at && at + MIN_ARM / 2 <= span.end;
        *cut < top
            && span.len() >= 2 * MIN_ARM
            && candidate.position(*cut) + MARGIN == candidate.start + cut
            && arm_3p.is_none_or(inside)
    };
    let first = (first..=last).find(has_room)?;
    let count = (first..=last).take_while(has_room).count();
    Some(Held {
        candidate,
        arm,
        cuts: first..first + count,
        arm_3p,
    })
}
