//! From a place where a mature may start to the evidence that a gene of its family lies there.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::align::{Aligner, Alignment};
use super::duplex::{self, ARM, REACH};
use super::index::{Family, Index, Mature, Site};
use super::profile::{
    ARM_LENGTHS, MAX_SPAN, Profile, SEED, UNITS_PER_BIT, best_score, consensus, score,
};
use crate::precursor::{Arm, OVERHANG, distinct_words};
use crate::scan::MIN_GAP;
use crate::scan::cascade::{Proposal, Scanner, Scratch, Verdict};
use crate::sequence::{Base, LETTERS, N, Strand, complement, encode_valid};

/// A match of this many bits is kept whatever its structure, if only to say why it is no gene.
const TELLING_BITS: f32 = 32.0;
/// Of a thousand lone animal genes, one aligns with fewer bits than this. Most chance matches do.
const JUDGED_BITS: f32 = 19.0;
/// Profiles whose mature scores within this many bits of the best at a site are aligned.
const RIVAL_BITS: f32 = 8.0;
/// A star that scores this many bits is placed by the profile, and a weaker one by the judge.
const PLACING_BITS: f32 = 12.0;
/// The bases by which a precursor may be longer than its profile's longest member.
const GROWTH: usize = 50;
/// The least that is searched for a star, in animals and in plants.
const SPANS: [usize; 2] = [110, 320];
/// The fewest bases between two arms.
const MIN_APEX: usize = 5;
/// With fewer different words of three bases, a mature is a simple repeat.
const MIN_WORDS: usize = 7;
/// The bases beyond a precursor that the judge reads.
const CONTEXT: usize = 40;
/// The farthest from a mature's 5' end that a base is read.
pub const FARTHEST: usize = MAX_SPAN + GROWTH + CONTEXT + MIN_GAP;

/// The scanning models whose judges see animal and plant precursors.
#[derive(Clone, Copy)]
pub struct Judges<'a> {
    pub animal: &'a Scanner,
    pub plant: &'a Scanner,
}

/// A profile on a genome. Positions count along the forward strand.
#[derive(Clone, Debug)]
pub struct Match {
    pub profile: usize,
    pub strand: Strand,
    /// The mature's 5' base.
    pub at: usize,
    pub arm_5p: Range<usize>,
    pub arm_3p: Range<usize>,
    pub mature_bits: f32,
    /// Of the loop and the star, with the cost of their gaps.
    pub rest_bits: f32,
    /// The bits as a share of those of the profile's own consensus.
    pub likeness: f32,
    /// The bits that the mature gains from the make-up of the sequence around it.
    pub bias: f32,
    pub seed_mismatches: usize,
    /// How well the mature pairs with the star, from 0 to 1.
    pub pairing: f32,
    /// The judge's log-odds, if there is a stem.
    pub structure: Option<f64>,
    /// For each base from the start of one arm to the end of the other, the profile's consensus, or `-`.
    pub consensus: Vec<u8>,
}

impl Match {
    pub fn bits(&self) -> f32 {
        self.mature_bits + self.rest_bits.max(0.0)
    }

    /// Log-odds of a kind, to within a few. The fitted ones need the whole genome.
    fn promise(&self) -> f64 {
        self.structure.unwrap_or(f64::NEG_INFINITY).max(-20.0) + 0.6 * f64::from(self.bits())
    }

    /// Whether its neighbourhood is worth a closer search.
    pub fn is_convincing(&self) -> bool {
        self.promise() > 8.0 && self.pairing > 0.35
    }
}

pub struct Matcher<'a> {
    index: &'a Index,
    judges: [(&'a Scanner, Option<Scratch>); 2],
    level: Level,
    aligner: Aligner,
    /// Profiles, each with the bits of its mature.
    rivals: Vec<(usize, f32)>,
    /// Each strand of the piece, 5' to 3', between `FARTHEST` of N on either side.
    strands: [Vec<Base>; 2],
}

/// A strand, with enough N beyond its ends, at a place where a mature may start.
#[derive(Clone, Copy)]
struct View<'a> {
    bases: &'a [Base],
    start: usize,
}

impl View<'_> {
    /// How well the mature pairs with a partner that lies, on the side of the loop, at a distance
    /// in `partner` from the bases that are paired. No more than `REACH` of them are tried.
    #[inline(always)]
    fn pairing(self, arm: Arm, partner: Range<usize>) -> f32 {
        let mut own: [Base; ARM] = *self.bases[self.start..].first_chunk().expect("padding");
        let (mut beyond, count) = ([N; REACH], partner.len().min(REACH));
        if arm == Arm::FivePrime {
            own.reverse();
            beyond[..count]
                .copy_from_slice(&self.bases[self.start + ARM + partner.start..][..count]);
        } else {
            let upstream = &self.bases[self.start - partner.start - count..][..count];
            beyond[REACH - count..].copy_from_slice(upstream);
            beyond.reverse();
        }
        duplex::pairing(&own, &beyond)
    }

    /// The bases that follow the mature towards the loop, as far as a star may lie.
    fn rest(self, profile: &Profile, plant: bool) -> Vec<Base> {
        let reach = SPANS[usize::from(plant)].max(profile.span + GROWTH) - profile.mature_length;
        let mut rest = match profile.arm {
            Arm::FivePrime => self.bases[self.start + profile.mature_length..][..reach].to_vec(),
            Arm::ThreePrime => self.bases[self.start - reach..self.start]
                .iter()
                .rev()
                .copied()
                .collect(),
        };
        let gap = rest
            .windows(MIN_GAP)
            .position(|run| run.iter().all(|&base| base == N));
        rest.truncate(gap.unwrap_or(reach));
        rest
    }
}

/// How well a mature of these bits must pair to be worth the judge's time. Chance matches grow
/// twofold with each bit less, and are likelier to be real in a family that varies much.
fn needed_pairing(bits: f32, family: Family, near_a_gene: bool) -> f32 {
    match (family.plant, family.varied) {
        _ if bits >= TELLING_BITS => f32::MIN,
        (false, true) if near_a_gene && bits > -4.0 => 0.44,
        (false, false) if near_a_gene && bits > 12.0 => 0.44,
        (false, true) if bits >= 26.0 => 0.3,
        (false, true) if bits > 11.0 => 0.57 - 0.007 * bits,
        (false, false) if bits > 20.0 => 0.76 - 0.013 * bits,
        (true, true) if bits > 18.0 => 0.82 - 0.015 * bits,
        (true, false) if bits > 26.0 => 0.5,
        _ => f32::MAX,
    }
}

fn bits(units: i32) -> f32 {
    units as f32 / UNITS_PER_BIT
}

impl<'a> Matcher<'a> {
    pub fn new(index: &'a Index, judges: Judges<'a>, level: Level) -> Self {
        Self {
            index,
            judges: [(judges.animal, None), (judges.plant, None)],
            level,
            aligner: Aligner::new(level),
            rivals: Vec::new(),
            strands: Default::default(),
        }
    }

    /// Takes the piece that sites will refer to.
    #[inline(always)]
    pub fn load(&mut self, letters: &[u8]) {
        let [forward, reverse] = &mut self.strands;
        forward.clear();
        forward.resize(FARTHEST, N);
        forward.extend(letters.iter().map(|&letter| encode_valid(letter)));
        forward.resize(letters.len() + 2 * FARTHEST, N);
        reverse.clear();
        reverse.extend(forward.iter().rev().map(|&base| complement(base)));
    }

    /// Adds the best match of each family and arm among `sites`, which are all at one place.
    pub fn examine(&mut self, sites: &[Site], near_a_gene: bool, matches: &mut Vec<Match>) {
        let Site { strand, at, .. } = sites[0];
        let strands = std::mem::take(&mut self.strands);
        let bases = &strands[usize::from(strand == Strand::Reverse)][..];
        let start = strand
            .place(&(FARTHEST + at..FARTHEST + at + 1), &(0..bases.len()))
            .start;
        let view = View { bases, start };
        dispatch!(self.level, _ => self.shortlist(view, sites, near_a_gene));
        let Index {
            profiles, families, ..
        } = self.index;
        let mut rivals = std::mem::take(&mut self.rivals);
        let kind = |&(at, _): &(usize, f32)| (profiles[at].family, profiles[at].arm);
        rivals.sort_by_key(|rival| (kind(rival), rival.0));
        for family in rivals.chunk_by(|a, b| kind(a) == kind(b)) {
            let plant = families[profiles[family[0].0].family].plant;
            let aligned = family.iter().rev().map(|&(at, mature)| {
                let (profile, aligner) = (&profiles[at], &mut self.aligner);
                let rest = view.rest(profile, plant);
                let units = aligner.score(profile.rest(), profile.star_length, &rest);
                (at, mature + bits(units).max(0.0), mature + bits(units))
            });
            let best = aligned.max_by(|a, b| a.1.total_cmp(&b.1));
            let found = best
                .filter(|&(_, kept, all)| {
                    plant || near_a_gene || kept >= TELLING_BITS || all >= JUDGED_BITS
                })
                .and_then(|(profile, ..)| self.describe(view, sites[0], profile));
            let least = if near_a_gene { -4.0 } else { 1.0 };
            matches.extend(
                found.filter(|found| found.bits() >= TELLING_BITS || found.promise() > least),
            );
        }
        (self.rivals, self.strands) = (rivals, strands);
    }

    /// Fills `rivals` with the profiles that are worth aligning.
    #[inline(always)]
    fn shortlist(&mut self, view: View, sites: &[Site], near_a_gene: bool) {
        let (index, mature) = (self.index, &view.bases[view.start..]);
        let mut pairings = [[f32::NAN; 2]; 2];
        self.rivals.clear();
        for site in sites {
            let Mature {
                family,
                arm,
                ceiling,
                profiles,
            } = &index.matures[site.mature as usize];
            let needed =
                |columns| needed_pairing(bits(score(columns, mature)), *family, near_a_gene);
            let least = needed(ceiling);
            if least == f32::MAX {
                continue;
            }
            let pairing =
                &mut pairings[usize::from(family.plant)][usize::from(*arm == Arm::ThreePrime)];
            if pairing.is_nan() {
                let last = if family.plant {
                    SPANS[1] - REACH
                } else {
                    MIN_APEX
                };
                for first in (MIN_APEX..=last).step_by(REACH - ARM - MIN_APEX) {
                    *pairing = view.pairing(*arm, first..first + REACH).max(*pairing);
                }
            }
            // A microsatellite pairs well, and has a place to examine at every repeat.
            if *pairing < least || distinct_words(&mature[..ARM], 3) < MIN_WORDS {
                continue;
            }
            for &at in profiles {
                let columns = index.profiles[at].mature();
                if *pairing >= needed(columns) {
                    self.rivals.push((at, bits(score(columns, mature))));
                }
            }
        }
        let best = self
            .rivals
            .iter()
            .fold(f32::MIN, |best, rival| best.max(rival.1));
        self.rivals.retain(|rival| rival.1 >= best - RIVAL_BITS);
    }

    /// None if the piece ends before the precursor could.
    fn describe(&mut self, view: View, site: Site, at: usize) -> Option<Match> {
        let profile = &self.index.profiles[at];
        let plant = self.index.families[profile.family].plant;
        let rest = view.rest(profile, plant);
        let (before, after) = match profile.arm {
            Arm::FivePrime => (CONTEXT, rest.len() + CONTEXT),
            Arm::ThreePrime => (rest.len() + CONTEXT, CONTEXT),
        };
        let stretch = view.start - before..view.start + profile.mature_length + after;
        let (bases, start) = (&view.bases[stretch.clone()], before);
        let mature = start..start + profile.mature_length;
        if bases[mature.end - 1] == N {
            return None;
        }
        let mature_units = score(profile.mature(), &bases[start..]);
        let Alignment {
            score: rest_units,
            places,
            star,
        } = self
            .aligner
            .align(profile.rest(), profile.star_length, &rest)?;
        let along = |k: usize| match profile.arm {
            Arm::FivePrime => mature.end + k,
            Arm::ThreePrime => mature.start - 1 - k,
        };
        let star_columns = profile
            .rest()
            .iter()
            .zip(&places)
            .rev()
            .take(profile.star_length);
        let star_units = star_columns
            .filter_map(|(column, k)| Some(score(&[*column], &[rest[(*k)?]])))
            .sum();
        let ends = [along(star.start), along(star.end - 1)];
        let aligned = ends[0].min(ends[1])..ends[0].max(ends[1]) + 1;
        let is_placed = bits(star_units) >= PLACING_BITS && ARM_LENGTHS.contains(&aligned.len());

        let verdict = self.judge(
            plant,
            bases,
            profile.arm,
            start,
            is_placed.then_some(aligned.start),
        );
        let other = if profile.arm == Arm::FivePrime {
            Arm::ThreePrime
        } else {
            Arm::FivePrime
        };
        let judged = verdict
            .as_ref()
            .filter(|_| !is_placed)
            .map(|verdict| verdict.precursor.arm(other).clone());
        let within = |star: &Range<usize>| match profile.arm {
            Arm::FivePrime => mature.end <= star.start && star.end <= mature.end + rest.len(),
            Arm::ThreePrime => mature.start - rest.len() <= star.start && star.end <= mature.start,
        };
        let star = judged.filter(within).unwrap_or(aligned);
        let (arm_5p, arm_3p, apart) = match profile.arm {
            Arm::FivePrime => (
                &mature,
                &star,
                (star.start - mature.start).saturating_sub(ARM),
            ),
            Arm::ThreePrime => (&star, &mature, mature.start - star.end),
        };
        let span = arm_5p.start..arm_3p.end;
        let mut shown = vec![b'-'; span.len()];
        let placed = mature
            .clone()
            .map(Some)
            .chain(places.iter().map(|k| k.map(along)));
        for (column, place) in profile.columns.iter().zip(placed) {
            if let Some(place) = place.filter(|place| span.contains(place)) {
                shown[place - span.start] = LETTERS[usize::from(consensus(column))];
            }
        }
        let differs = |&k: &usize| consensus(&profile.columns[k]) != bases[start + k];
        let place = |range: &Range<usize>| {
            let padded = stretch.start + range.start..stretch.start + range.end;
            let padded = site.strand.place(&padded, &(0..view.bases.len()));
            padded.start - FARTHEST..padded.end - FARTHEST
        };
        Some(Match {
            profile: at,
            strand: site.strand,
            at: site.at,
            arm_5p: place(arm_5p),
            arm_3p: place(arm_3p),
            mature_bits: bits(mature_units),
            rest_bits: bits(rest_units),
            likeness: (mature_units + rest_units) as f32
                / best_score(&profile.columns).max(1) as f32,
            bias: bias(bases, mature.clone()),
            seed_mismatches: SEED.filter(differs).count(),
            pairing: view.pairing(
                profile.arm,
                apart.saturating_sub(2 * OVERHANG)..apart + star.len() + 2 * OVERHANG,
            ),
            structure: verdict.map(|verdict| verdict.log_odds),
            consensus: shown,
        })
    }

    fn judge(
        &mut self,
        plant: bool,
        bases: &[Base],
        arm: Arm,
        mature: usize,
        star: Option<usize>,
    ) -> Option<Verdict> {
        let (scanner, scratch) = &mut self.judges[usize::from(plant)];
        let scratch = scratch.get_or_insert_with(|| scanner.scratch());
        let both = star.map(|star| Proposal::Both(mature.min(star), mature.max(star)));
        let alone = match arm {
            Arm::FivePrime => Proposal::FivePrime(mature),
            Arm::ThreePrime => Proposal::ThreePrime(mature),
        };
        both.into_iter()
            .chain([alone])
            .find_map(|proposal| scanner.judge(bases, &proposal, scratch))
    }
}

/// By how many bits `mature` is likelier under the make-up of `bases` than under an even one.
fn bias(bases: &[Base], mature: Range<usize>) -> f32 {
    let mut counts = [8.0f32; N as usize + 1];
    for &base in bases {
        counts[usize::from(base)] += 1.0;
    }
    let total: f32 = counts[..4].iter().sum();
    let gains = counts.map(|count| (4.0 * count / total).log2());
    bases[mature]
        .iter()
        .filter(|&&base| base != N)
        .map(|&base| gains[usize::from(base)])
        .sum()
}
