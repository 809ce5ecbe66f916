//! Where the mature and the star lie in the hairpins of a family, where the database does not say.
//!
//! A mature is better conserved than the rest of its hairpin, tends to start with U, and has the
//! same seed throughout its family.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::profile::{ARM_LENGTHS, MAX_SPAN, SEED};
use crate::Result;
use crate::fold::{self, Structure};
use crate::parallel::Workers;
use crate::precursor::{DUPLEX, OVERHANG};
use crate::sequence::{Base, U};

/// The words by which conservation is measured.
const WORD: usize = 8;
/// A mature must have this many pairs with one other arm.
const MIN_PAIRS: usize = 12;
/// And this many if nothing says where it lies.
const MIN_GUESSED_PAIRS: usize = 15;
/// The usual distance between the arms in animals.
const APEX: usize = 15;
/// The weight of the chance that the only arm listed for a plant hairpin is its star.
const LISTED_STAR: f64 = 1e-3;

/// A hairpin as a database gives it.
#[derive(Clone, Debug)]
pub struct Reference<'a> {
    pub bases: &'a [Base],
    /// The arms that are listed as mature, or with no word on which is.
    pub matures: Vec<Range<usize>>,
    pub stars: Vec<Range<usize>>,
    /// Whether it starts and ends at Drosha's cuts.
    pub trimmed: bool,
    pub plant: bool,
}

#[derive(Clone, Debug)]
pub struct Arms {
    pub mature: Range<usize>,
    pub star: Range<usize>,
}

impl Arms {
    /// Whether these can be the arms of a hairpin of this length.
    pub fn fit(&self, length: usize) -> bool {
        let (mature, star) = (&self.mature, &self.star);
        [mature, star]
            .iter()
            .all(|arm| ARM_LENGTHS.contains(&arm.len()) && arm.end <= length)
            && (mature.end <= star.start || star.end <= mature.start)
            && self.span().len() <= MAX_SPAN
    }

    pub fn span(&self) -> Range<usize> {
        self.mature.start.min(self.star.start)..self.mature.end.max(self.star.end)
    }
}

/// The arms of each hairpin of one family; none for one that has no duplex.
pub fn find_arms(family: &[Reference], workers: &Workers) -> Result<Vec<Option<Arms>>> {
    let foldable = family.iter().map(|one| {
        if one.bases.len() > 2 * MAX_SPAN {
            &[]
        } else {
            one.bases
        }
    });
    let folds = fold::fold(&Vec::from_iter(foldable), workers)?;
    let mut holders: HashMap<&[Base], f64> = HashMap::new();
    for bases in BTreeSet::from_iter(family.iter().map(|one| one.bases)) {
        for word in BTreeSet::from_iter(bases.windows(WORD)) {
            *holders.entry(word).or_default() += 1.0;
        }
    }
    let mut votes: HashMap<&[Base], f64> = HashMap::new();
    let mut ballots = Vec::new();
    for (one, folded) in family.iter().zip(&folds) {
        let mut choices = choices(one, &folded.structure);
        for (arms, weight) in &mut choices {
            let words = one.bases[arms.mature.clone()].windows(WORD);
            let count = words.len() as f64;
            *weight *= (words.map(|word| holders[word]).sum::<f64>() / count).powi(6);
            *weight *= if one.bases[arms.mature.start] == U {
                4.0
            } else {
                1.0
            };
        }
        let total: f64 = choices.iter().map(|choice| choice.1).sum();
        for (arms, weight) in &choices {
            *votes
                .entry(&one.bases[arms.mature.clone()][SEED])
                .or_default() += weight / total;
        }
        ballots.push(choices);
    }
    let chosen = family.iter().zip(ballots).map(|(one, choices)| {
        let support =
            |(arms, weight): &(Arms, f64)| weight * votes[&one.bases[arms.mature.clone()][SEED]];
        let best = choices
            .into_iter()
            .rev()
            .max_by(|a, b| support(a).total_cmp(&support(b)));
        best.map(|(arms, _)| arms)
    });
    Ok(chosen.collect())
}

/// The places that the arms may have, each with its weight before conservation is known.
fn choices(one: &Reference, structure: &Structure) -> Vec<(Arms, f64)> {
    let length = structure.len();
    if length < 2 * DUPLEX - 4 {
        return Vec::new();
    }
    let with_star = |mature: Range<usize>, min_pairs| {
        let facing = facing(structure, &mature, min_pairs).or_else(|| {
            let far_end = if 2 * mature.start < length - mature.len() {
                length - DUPLEX
            } else {
                0
            };
            one.trimmed.then_some(far_end..far_end + DUPLEX)
        })?;
        let meets = |arm: &&Range<usize>| {
            **arm != mature && (one.trimmed || arm.start < facing.end && facing.start < arm.end)
        };
        let listed = one.stars.iter().chain(&one.matures).find(meets).cloned();
        let arms = [listed, Some(facing)]
            .into_iter()
            .flatten()
            .map(|star| Arms {
                mature: mature.clone(),
                star,
            });
        arms.into_iter().find(|arms| arms.fit(length))
    };
    if !one.matures.is_empty() {
        let listed = one.matures.iter().filter(|mature| mature.end <= length);
        let mut choices: Vec<_> = listed
            .filter_map(|mature| Some((with_star(mature.clone(), MIN_PAIRS)?, 1.0)))
            .collect();
        if let ([(Arms { mature, star }, _)], true) = (&choices[..], one.plant) {
            let (mature, star) = (star.clone(), mature.clone());
            choices.push((Arms { mature, star }, LISTED_STAR));
        }
        return choices;
    }
    if one.trimmed {
        let first = (0..DUPLEX, 1.5);
        let last = [(21, 0.3), (22, 1.0), (23, 0.5), (24, 0.1)]
            .map(|(n, weight)| (length - n..length, weight));
        let ends = last.into_iter().chain([first]);
        return ends
            .filter_map(|(mature, weight)| Some((with_star(mature, MIN_PAIRS)?, weight)))
            .collect();
    }
    let arm = DUPLEX - usize::from(one.plant);
    let anywhere = (0..=length - arm).filter_map(|at| with_star(at..at + arm, MIN_GUESSED_PAIRS));
    let weighed = anywhere.map(|arms| {
        let apex = arms.span().len() - arms.mature.len() - arms.star.len();
        let weight = if one.plant {
            1.0
        } else {
            0.8f64.powi(apex.abs_diff(APEX) as i32)
        };
        (arms, weight)
    });
    weighed.collect()
}

/// The arm that pairs with `arm` and leaves overhangs at both 3' ends.
fn facing(structure: &Structure, arm: &Range<usize>, min_pairs: usize) -> Option<Range<usize>> {
    let last = arm.end.checked_sub(OVERHANG + 1)?;
    let outside = |&(_, partner): &(usize, usize)| !arm.contains(&partner);
    let pairs = (arm.start..=last).filter_map(|at| Some((at, structure.partner(at)?)));
    let mut pairs: Vec<_> = pairs.filter(outside).collect();
    // The ends of an arm may stray into another helix.
    let (middle, across) = *pairs.get(pairs.len() / 2)?;
    pairs.retain(|(at, partner)| (at + partner).abs_diff(middle + across) <= 8);
    let (&(i, j), &(p, q)) = (pairs.first()?, pairs.last()?);
    let (start, end) = (
        (p + q).saturating_sub(last),
        i + j - arm.start + OVERHANG + 1,
    );
    let star = match across > middle {
        true => start.max(arm.end)..end.min(structure.len()),
        false => start..end.min(arm.start),
    };
    (pairs.len() >= min_pairs).then_some(star)
}
