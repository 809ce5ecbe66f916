//! From the members of a family to its profiles: one for each group of similar members.

use std::collections::BTreeMap;

use fearless_simd::Level;

use super::align::Aligner;
use super::arms::Arms;
use super::profile::{MAX_LOOP, Profile, SEED, Scores, UNITS_PER_BIT, best_score};
use crate::Result;
use crate::parallel::Workers;
use crate::precursor::Arm;
use crate::sequence::Base;

/// A member joins a group if its mature has the same seed and at most this many mismatches,
const MAX_MISMATCHES: usize = 1;
/// and the rest of it scores at least this share of what the group's first member does.
const MIN_LIKENESS: f32 = 0.5;

/// How often a relative has another base than any that was seen.
fn divergence(column: usize, mature: usize, star_start: usize, plant: bool) -> f32 {
    match column {
        _ if column >= star_start => 0.22,
        _ if column >= mature => 0.4,
        0 => 0.12,
        _ if plant => {
            if column < 18 {
                0.04
            } else {
                0.15
            }
        }
        1..8 => 0.015,
        12..16 => 0.12,
        _ => 0.2,
    }
}

/// A precursor in the order of a [`Profile`]'s columns.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    arm: Arm,
    mature: Vec<Base>,
    rest: Vec<Base>,
    star_length: usize,
}

impl Member {
    /// None if the arms do not fit.
    pub fn new(bases: &[Base], arms: &Arms) -> Option<Self> {
        let Arms { mature, star } = arms.fit(bases.len()).then_some(arms)?;
        let (arm, rest) = match mature.start < star.start {
            true => (Arm::FivePrime, bases[mature.end..star.end].to_vec()),
            false => (
                Arm::ThreePrime,
                bases[star.start..mature.start]
                    .iter()
                    .rev()
                    .copied()
                    .collect(),
            ),
        };
        let mature = bases[mature.clone()].to_vec();
        Some(Self {
            arm,
            mature,
            rest,
            star_length: star.len(),
        })
    }
}

type Counts = [f32; 4];

struct Group<'a> {
    first: &'a Member,
    /// The profile of the first member alone, which the others are aligned to.
    guide: Profile,
    counts: Vec<Counts>,
}

/// The profiles of one family.
pub fn fit(
    family: usize,
    members: &[Member],
    plant: bool,
    level: Level,
    workers: &Workers,
) -> Result<Vec<Profile>> {
    let mut copies: BTreeMap<&Member, usize> = BTreeMap::new();
    let mut same_mature: BTreeMap<&[Base], usize> = BTreeMap::new();
    for member in members {
        *copies.entry(member).or_default() += 1;
        *same_mature.entry(&member.mature).or_default() += 1;
    }
    // The commonest forms found the groups, and so give them their ends.
    let mut distinct = Vec::from_iter(copies);
    distinct.sort_by_key(|&(member, n)| std::cmp::Reverse((same_mature[&member.mature[..]], n)));

    let (mut groups, mut aligner) = (Vec::<Group>::new(), Aligner::new(level));
    for (member, copies) in distinct {
        workers.check()?;
        let likeness = |group: &Group, aligner: &mut Aligner| {
            let (guide, mature) = (&group.guide, &group.first.mature);
            let mismatches = mature
                .iter()
                .zip(&member.mature)
                .filter(|(a, b)| a != b)
                .count();
            if !share_a_seed(group.first, member) || mismatches > MAX_MISMATCHES {
                return None;
            }
            let rest = realigned(member, mature.len());
            let score = aligner.score(guide.rest(), guide.star_length, &rest);
            Some(score as f32 / best_score(guide.rest()) as f32)
        };
        let alike = groups
            .iter()
            .enumerate()
            .filter_map(|(at, group)| Some((at, likeness(group, &mut aligner)?)));
        let best = alike
            .filter(|&(_, likeness)| likeness >= MIN_LIKENESS)
            .max_by(|a, b| a.1.total_cmp(&b.1));
        let weight = (copies as f32).sqrt();
        match best {
            Some((at, _)) => groups[at].add(member, weight, &mut aligner),
            None => groups.push(Group::new(family, member, weight, plant)),
        }
    }

    // What the family's other groups have at a position of the mature is likely in this one too.
    let profile = |group: &Group| {
        let mut kin = vec![Counts::default(); group.guide.mature_length];
        for other in groups
            .iter()
            .filter(|other| share_a_seed(other.first, group.first))
        {
            for (sums, counts) in kin
                .iter_mut()
                .zip(&other.counts[..other.guide.mature_length])
            {
                let shares = shares(counts);
                *sums = std::array::from_fn(|base| sums[base] + shares[base]);
            }
        }
        Profile {
            columns: columns(&group.counts, &kin, &group.guide, plant),
            ..group.guide.clone()
        }
    };
    Ok(groups.iter().map(profile).collect())
}

fn share_a_seed(a: &Member, b: &Member) -> bool {
    a.arm == b.arm && a.mature[SEED] == b.mature[SEED]
}

/// What follows the mature, were that `length` long. Only a 5p mature ends towards the loop.
fn realigned(member: &Member, length: usize) -> Vec<Base> {
    match member.arm {
        Arm::FivePrime => member
            .mature
            .iter()
            .chain(&member.rest)
            .skip(length)
            .copied()
            .collect(),
        Arm::ThreePrime => member.rest.clone(),
    }
}

impl<'a> Group<'a> {
    fn new(family: usize, first: &'a Member, weight: f32, plant: bool) -> Self {
        let apex = first.rest.len() - first.star_length;
        let is_kept = |&(at, _): &(usize, &Base)| at < MAX_LOOP / 2 || at + MAX_LOOP / 2 >= apex;
        let rest = first
            .rest
            .iter()
            .enumerate()
            .filter(is_kept)
            .map(|(_, base)| base);
        let counted = |&base: &Base| {
            std::array::from_fn(|b| if b == usize::from(base) { weight } else { 0.0 })
        };
        let counts: Vec<Counts> = first.mature.iter().chain(rest).map(counted).collect();
        let mut guide = Profile {
            family,
            arm: first.arm,
            columns: Vec::new(),
            mature_length: first.mature.len(),
            star_length: first.star_length,
            span: first.mature.len() + first.rest.len(),
        };
        guide.columns = columns(&counts, &[], &guide, plant);
        Self {
            first,
            guide,
            counts,
        }
    }

    fn add(&mut self, member: &Member, weight: f32, aligner: &mut Aligner) {
        let guide = &mut self.guide;
        guide.span = guide.span.max(member.mature.len() + member.rest.len());
        let rest = realigned(member, guide.mature_length);
        let aligned = aligner.align(guide.rest(), guide.star_length, &rest);
        let mature = (0..guide.mature_length).map(|at| member.mature.get(at).copied());
        let places = aligned.into_iter().flat_map(|alignment| alignment.places);
        let bases = mature.chain(places.map(|place| place.map(|at| rest[at])));
        for (counts, base) in self.counts.iter_mut().zip(bases) {
            if let Some(count) = base.and_then(|base| counts.get_mut(usize::from(base))) {
                *count += weight;
            }
        }
    }
}

fn shares(counts: &Counts) -> Counts {
    let total: f32 = counts.iter().sum();
    counts.map(|count| if total > 0.0 { count / total } else { 0.25 })
}

/// Scores for `counts`, whose arms are as long as those of `shape`.
fn columns(counts: &[Counts], kin: &[Counts], shape: &Profile, plant: bool) -> Vec<Scores> {
    let scores = |(column, own): (usize, &Counts)| {
        let seen = shares(own);
        let change = divergence(
            column,
            shape.mature_length,
            counts.len() - shape.star_length,
            plant,
        );
        // Base `b ^ 2` is the transition of `b`, which is twice as likely as each transversion.
        let mutated: Counts = std::array::from_fn(|b| (1.0 - seen[b] + seen[b ^ 2]) / 4.0);
        let (related, trust) = kin.get(column).map_or((seen, 0.0), |sums| {
            let groups: f32 = sums.iter().sum();
            (shares(sums), 0.3 * (groups - 1.0) / (groups + 2.0))
        });
        std::array::from_fn(|b| {
            let known = (1.0 - trust) * seen[b] + trust * related[b];
            let chance = (1.0 - change) * known + change * mutated[b];
            (UNITS_PER_BIT * (4.0 * chance).log2()).round() as i8
        })
    };
    counts.iter().enumerate().map(scores).collect()
}
