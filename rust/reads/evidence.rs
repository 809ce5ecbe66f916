//! What the reads and the fold say of a stack.

use std::ops::Range;

use super::index::MIN_STACK;
use super::library::Library;
use super::pile::{Pile, Read, total};
use super::placed::Placed;
use super::tag::Tag;
use crate::precursor::{Arm, Kind, OVERHANG, Precursor};
use crate::scan::cascade::{Proposal, Scanner, Scratch, Verdict};
use crate::sequence::{Base, N};

/// A stack proposes a locus only if none that starts this near is higher.
const RIVALRY: usize = 12;
/// How far from its predicted 5' end a star is sought.
const STAR_SLACK: usize = 4;
/// The lower stem also yields reads, so the flanks begin this far from the cuts.
const OFFSET_READS: usize = 25;
const FLANK: usize = 120;
/// Most precursors, with their lower stem, lie this near to either arm.
const COMPACT: usize = 75;
/// By these log-odds a stem may be worse than another, if only it has reads of a star.
const STAR_WORTH: f64 = 2.0;

macro_rules! measures {
    ($($(#[$about:meta])* $name:ident,)*) => {
        /// Numbers of reads in all libraries together, unless they say otherwise.
        #[derive(Clone, Debug, Default)]
        pub struct Measures {
            $($(#[$about])* pub $name: u64,)*
        }

        impl Measures {
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            pub fn values(&self) -> impl Iterator<Item = u64> + use<> {
                [$(self.$name),*].into_iter()
            }
        }
    };
}

measures! {
    /// With the mature arm's 5' end.
    exact,
    /// Of those, the ones of 20 to 22 nt, and of 21 to 23.
    of_20_to_22,
    of_21_to_23,
    /// Of those, the ones with a mismatch, and the ones that fit better elsewhere.
    mismatched,
    foreign,
    /// The places of the most abundant of them.
    copies,
    /// Within one base of that end.
    mature,
    /// With their middle in the mature arm.
    over_mature,
    /// Within one base of the star's 5' end.
    star,
    over_star,
    /// From the first cut to the last.
    total,
    /// Of those, the ones of 26 nt or more, and the ones that span the loop from cut to cut.
    long,
    apical,
    /// On the other strand, and not also on this one.
    antisense,
    /// On either strand of the flanks, and the number of their different 5' ends.
    flanking,
    flanking_ends,
    /// The libraries that hold the mature arm, and the most reads of the duplex in one.
    libraries,
    best_library,
    /// Bases of the mature arm, less its overhang, that pair; and that lie in asymmetric loops.
    paired,
    bulged,
    /// By how many bases the overhang at each cut differs from two.
    drosha_error,
    dicer_error,
}

/// A precursor as the reads cut it.
#[derive(Clone, Debug)]
pub struct Hairpin {
    /// The judge's.
    pub log_odds: f64,
    pub mature_arm: Arm,
    pub star: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Evidence {
    pub mature: Range<usize>,
    /// `None` if no stem holds the stack.
    pub hairpin: Option<Hairpin>,
    pub measures: Measures,
}

impl Evidence {
    /// From the first cut to the last.
    pub fn span(&self) -> Range<usize> {
        let star = self.hairpin.as_ref().map_or(&self.mature, |h| &h.star);
        self.mature.start.min(star.start)..self.mature.end.max(star.end)
    }
}

/// All that a stack is weighed by.
pub struct Examiner<'a> {
    pub placed: &'a Placed,
    pub libraries: &'a [Library],
    pub scanner: &'a Scanner,
}

impl Examiner<'_> {
    /// The evidence for the stack at `at`, unless its reads alone rule out a miRNA.
    pub fn stack(&self, bases: &[Base], at: usize, scratch: &mut Scratch) -> Option<Evidence> {
        let near = Pile::new(
            self.placed,
            bases,
            around(&(at..at + 1), 2 * RIVALRY, bases),
        );
        let rivals = around(&(at..at + 1), RIVALRY, bases);
        let stack = near.highest(rivals).filter(|top| top.start == at)?;
        let height = total(near.near(at, 1).iter().filter(|read| read.is_mature()));
        let over = near.within(stack.clone());
        let is_hopeful = height >= MIN_STACK.max(self.copies(near.near(at, 0)))
            && height >= total(over.clone().filter(|read| read.is_long()))
            && 3 * height >= total(over);
        is_hopeful.then(|| self.weigh(bases, stack, scratch))
    }

    /// The places of the most abundant of some reads.
    fn copies(&self, reads: &[Read]) -> u64 {
        let lead = (reads.iter()).max_by_key(|read| (read.is_mature(), read.count));
        lead.map_or(0, |read| self.placed.copies(read.tag).into())
    }

    /// The evidence for the highest stack of a given locus.
    pub fn locus(
        &self,
        bases: &[Base],
        locus: Range<usize>,
        scratch: &mut Scratch,
    ) -> Option<Evidence> {
        let starts = around(&locus, STAR_SLACK, bases).start..locus.end.saturating_sub(RIVALRY);
        let pile = Pile::new(self.placed, bases, around(&locus, STAR_SLACK, bases));
        Some(self.weigh(bases, pile.highest(starts)?, scratch))
    }

    /// An arm may pair best with a neighbouring paralogue, so a long stem must beat any short one.
    fn judge(
        &self,
        bases: &[Base],
        stack: &Range<usize>,
        scratch: &mut Scratch,
    ) -> Option<Verdict> {
        let proposal = Proposal::Either(stack.clone());
        let verdict = self.scanner.judge(bases, &proposal, scratch)?;
        let (span, near) = (verdict.precursor.span(), around(stack, COMPACT, bases));
        if near.start <= span.start && span.end <= near.end {
            return Some(verdict);
        }
        let mut masked = vec![N; bases.len()];
        masked[near.clone()].copy_from_slice(&bases[near]);
        let short = self.scanner.judge(&masked, &proposal, scratch);
        Some((short.filter(|short| short.log_odds > verdict.log_odds)).unwrap_or(verdict))
    }

    /// The best stem between `stack` and another nearby, if few other reads lie on it. It finds a
    /// duplex that has too many bulges to stand out by its pairs.
    fn judge_pair(
        &self,
        bases: &[Base],
        stack: &Range<usize>,
        pile: &Pile,
        scratch: &mut Scratch,
    ) -> Option<Verdict> {
        let near = around(&(stack.start..stack.start), COMPACT, bases);
        let before = near.start..stack.start.saturating_sub(stack.len());
        let sides = [
            (Arm::ThreePrime, before),
            (Arm::FivePrime, stack.end..near.end),
        ];
        let verdicts = sides.into_iter().filter_map(|(arm, starts)| {
            let other = pile.highest(starts)?;
            let (five, three) = (stack.start.min(other.start), stack.start.max(other.start));
            let all = total(pile.within(five..stack.end.max(other.end)));
            if 10 * total(pile.near(five, 1).iter().chain(pile.near(three, 1))) < 9 * all {
                return None;
            }
            let verdict = (self.scanner).judge(bases, &Proposal::Both(five, three), scratch)?;
            Some(Verdict { arm, ..verdict })
        });
        verdicts.max_by(|a, b| a.log_odds.total_cmp(&b.log_odds))
    }

    fn weigh(&self, bases: &[Base], stack: Range<usize>, scratch: &mut Scratch) -> Evidence {
        let pile_of = |verdict: &Option<Verdict>| {
            let span = (verdict.as_ref()).map_or(stack.clone(), |verdict| verdict.precursor.span());
            let reach = OFFSET_READS + FLANK + Tag::MAX;
            Pile::new(self.placed, bases, around(&span, reach, bases))
        };
        let mut verdict = self.judge(bases, &stack, scratch);
        let mut pile = pile_of(&verdict);
        let has_star = |verdict: &Verdict| {
            let arms = [&verdict.precursor.arm_5p, &verdict.precursor.arm_3p];
            (arms.iter()).all(|arm| !pile.near(arm.start, STAR_SLACK).is_empty())
        };
        if !verdict.as_ref().is_some_and(has_star)
            && let Some(pair) = self.judge_pair(bases, &stack, &pile, scratch)
            && (verdict.as_ref()).is_none_or(|lone| pair.log_odds + STAR_WORTH > lone.log_odds)
        {
            verdict = Some(pair);
            pile = pile_of(&verdict);
        }
        let mut evidence = Evidence {
            mature: stack.clone(),
            hairpin: None,
            measures: Measures::default(),
        };
        if let Some(verdict) = verdict {
            let mut precursor = verdict.precursor;
            fix_arms(&mut precursor, verdict.arm, stack, &pile, bases);
            let height = |arm| total(pile.near(precursor.arm(arm).start, 1));
            let (mature_arm, star) = match height(Arm::FivePrime) >= height(Arm::ThreePrime) {
                true => (Arm::FivePrime, precursor.arm_3p.clone()),
                false => (Arm::ThreePrime, precursor.arm_5p.clone()),
            };
            evidence.mature = precursor.arm(mature_arm);
            evidence.hairpin = Some(Hairpin {
                log_odds: verdict.log_odds,
                mature_arm,
                star,
            });
            measure_duplex(&mut evidence.measures, &precursor, mature_arm, &pile);
        }
        self.measure_reads(&mut evidence, &pile, bases);
        evidence
    }

    fn measure_reads(&self, evidence: &mut Evidence, pile: &Pile, bases: &[Base]) {
        let (span, mature) = (evidence.span(), evidence.mature.clone());
        let m = &mut evidence.measures;
        let exact = pile.near(mature.start, 0);
        let those = |test: &dyn Fn(&Read) -> bool| total(exact.iter().filter(|read| test(read)));
        m.exact = total(exact);
        m.of_20_to_22 = those(&|read| (20..=22).contains(&read.length));
        m.of_21_to_23 = those(&|read| (21..=23).contains(&read.length));
        m.mismatched = those(&|read| read.fit.mismatch.is_some());
        m.foreign = those(&|read| !self.placed.is_best(read.tag, read.fit.rank()));
        m.copies = self.copies(exact);

        let matures = pile.near(mature.start, 1);
        m.mature = total(matures);
        m.over_mature = total(pile.within(mature)).max(m.mature);
        let star = evidence.hairpin.as_ref().map(|hairpin| &hairpin.star);
        let stars = star.map_or(&[][..], |star| pile.near(star.start, 1));
        m.star = total(stars);
        m.over_star = (star.map_or(0, |star| total(pile.within(star.clone())))).max(m.star);
        m.total = total(pile.within(span.clone())).max(m.mature + m.star);
        m.long = total(pile.within(span.clone()).filter(|read| read.is_long()));

        // A stem that is nearly a palindrome fits its own reads on both strands.
        let mut own: Vec<_> = pile.within(span.clone()).map(|read| read.tag).collect();
        own.sort_unstable();
        let is_other = |read: &&Read| own.binary_search(&read.tag).is_err();
        let antisense = pile.antisense.iter().filter(is_other);
        let middle = |read: &Read| read.at.saturating_sub(read.length / 2);
        m.antisense = total(antisense.clone().filter(|r| span.contains(&middle(r))));
        let inner = around(&span, OFFSET_READS, bases);
        let outer = around(&inner, FLANK, bases);
        let flanks = |read: &&Read| outer.contains(&read.at) && !inner.contains(&read.at);
        let sense = pile.sense.iter().filter(is_other);
        for strand in [Vec::from_iter(sense), Vec::from_iter(antisense)] {
            let reads = Vec::from_iter(strand.into_iter().filter(flanks));
            m.flanking_ends += reads.chunk_by(|a, b| a.at == b.at).count() as u64;
            m.flanking += total(reads);
        }

        for library in self.libraries {
            let count = |read: &Read| u64::from(library.count(self.placed.index.tags[read.tag]));
            let mature: u64 = matures.iter().map(count).sum();
            m.libraries += u64::from(mature > 0);
            m.best_library = (m.best_library).max(mature + stars.iter().map(count).sum::<u64>());
        }
    }
}

/// Makes `stack` one arm, and the highest stack near where the other should be, if any, the other.
fn fix_arms(precursor: &mut Precursor, arm: Arm, stack: Range<usize>, pile: &Pile, bases: &[Base]) {
    let Precursor { arm_5p, arm_3p, .. } = precursor;
    let (own, other) = match arm {
        Arm::FivePrime => (&mut *arm_5p, &mut *arm_3p),
        Arm::ThreePrime => (&mut *arm_3p, &mut *arm_5p),
    };
    let seen = pile.highest(around(&(other.start..other.start + 1), STAR_SLACK, bases));
    let is_apart = |star: &Range<usize>| star.end <= stack.start || stack.end <= star.start;
    if let Some(star) = seen.filter(is_apart) {
        *other = star;
    }
    *own = stack;
    match arm {
        Arm::FivePrime => arm_3p.start = arm_3p.start.max(arm_5p.end).min(arm_3p.end),
        Arm::ThreePrime => arm_5p.end = arm_5p.end.min(arm_3p.start).max(arm_5p.start),
    }
}

fn measure_duplex(m: &mut Measures, precursor: &Precursor, mature_arm: Arm, pile: &Pile) {
    let Precursor {
        stem,
        arm_5p,
        arm_3p,
    } = precursor;
    let mature = precursor.arm(mature_arm);
    let kinds = stem.kinds().iter().take(mature.end).skip(mature.start);
    let kinds = kinds.take(mature.len().saturating_sub(OVERHANG));
    m.paired = kinds.clone().filter(|kind| kind.is_paired()).count() as u64;
    m.bulged = (kinds.filter(|kind| matches!(kind, Kind::Bulge | Kind::LongSide))).count() as u64;
    let error = |end: usize, opposite: usize| end.abs_diff(opposite + OVERHANG + 1) as u64;
    m.drosha_error = error(arm_3p.end, stem.across(arm_5p.start));
    m.dicer_error = error(arm_5p.end, stem.facing(arm_3p.start));
    let is_loop = |read: &&Read| read.at + read.length <= arm_3p.start + OVERHANG;
    m.apical = total(pile.near(arm_5p.end, OVERHANG).iter().filter(is_loop));
}

fn around(range: &Range<usize>, margin: usize, bases: &[Base]) -> Range<usize> {
    let end = bases.len().min(range.end + margin);
    range.start.saturating_sub(margin).min(end)..end
}
