//! Reads given to the arms of genes, each read to one sequence.

use std::cmp::Reverse;
use std::ops::Range;

use super::library::Library;
use super::placed::Placed;
use super::tag::{ANCHOR, Fit, Tag, neighbours};
use crate::Result;
use crate::parallel::Workers;
use crate::sequence::{Base, Strand};

/// How far a read's 5' end may lie from its arm's.
const MAX_SHIFT: isize = 2;
const MAX_LENGTH: usize = 28;

/// An arm in its gene's sequence. Arms with one sequence have one `row`.
pub struct ArmSite<'a> {
    pub row: usize,
    pub bases: &'a [Base],
    pub arm: Range<usize>,
}

/// A distinct read and the arm that it counts for.
#[derive(Clone, Copy, Debug)]
pub struct Isomir {
    pub row: usize,
    pub tag: usize,
    /// How far downstream of the arm's own its two templated ends lie.
    pub shifts: [isize; 2],
    pub fit: Fit,
}

impl Isomir {
    /// Lower is a better claim on the read.
    fn distance(&self) -> (u8, usize, bool) {
        let [start, end] = self.shifts;
        (self.fit.rank(), start.unsigned_abs(), end != 0)
    }
}

/// The reads of the arms, by tag. One that fits several rows equally goes to the row with the most
/// reads that fit no other so well.
pub fn count(placed: &Placed, arms: &[ArmSite], workers: &Workers) -> Result<Vec<Isomir>> {
    let claims = workers.map(arms.iter(), || (), |(), arm| Ok(claims(placed, arm)))?;
    let mut claims = claims.concat();
    claims.sort_by_key(|claim| (claim.tag, claim.distance(), claim.row, claim.shifts));
    let rivals = || {
        claims
            .chunk_by(|a, b| a.tag == b.tag)
            .map(|all| &all[..all.partition_point(|claim| claim.distance() == all[0].distance())])
    };
    let mut own = vec![0u64; arms.iter().map(|arm| arm.row + 1).max().unwrap_or(0)];
    for best in rivals().filter(|best| best.iter().all(|claim| claim.row == best[0].row)) {
        own[best[0].row] += u64::from(placed.index.totals[best[0].tag]);
    }
    let winner = |best: &[Isomir]| (best.iter().copied()).min_by_key(|c| Reverse(own[c.row]));
    Ok(rivals().filter_map(winner).collect())
}

fn claims(placed: &Placed, site: &ArmSite) -> Vec<Isomir> {
    let (index, mut claims) = (&*placed.index, Vec::new());
    for shift in -MAX_SHIFT..=MAX_SHIFT {
        let start = site.arm.start.checked_add_signed(shift);
        let Some(start) = start.filter(|start| start + ANCHOR <= site.bases.len()) else {
            continue;
        };
        let place = Tag::of_place(site.bases, start, Strand::Forward);
        let anchors = neighbours(place.anchor()).flat_map(|word| index.find(word));
        let tags = (anchors.filter(|&a| index.is_exact(a))).flat_map(|a| index.group(a));
        claims.extend(tags.filter_map(|tag| {
            let (fit, length) = (index.tags[tag].fit(place)?, index.tags[tag].length());
            let end = (start + length - usize::from(fit.tail)) as isize;
            (length <= MAX_LENGTH && placed.allows(tag, fit.rank())).then_some(Isomir {
                row: site.row,
                tag,
                shifts: [shift, end - site.arm.end as isize],
                fit,
            })
        }));
    }
    claims
}

/// Where the usable reads of a library went.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fates {
    pub unplaced: u64,
    pub repeats: u64,
    pub elsewhere: u64,
    pub mirna: u64,
    /// The distinct sequences that have a place.
    pub placed_tags: u64,
}

/// `isomirs` are as [`count`] gives them; `found` is told the index and count of each that is here.
pub fn fates(
    placed: &Placed,
    library: &Library,
    isomirs: &[Isomir],
    mut found: impl FnMut(usize, u32),
) -> Fates {
    let (mut fates, mut at) = (Fates::default(), 0);
    let mut counted = isomirs.iter().enumerate().peekable();
    for (&tag, &count) in library.tags.iter().zip(&library.counts) {
        while placed.index.tags[at] < tag {
            at += 1;
        }
        while counted.next_if(|(_, isomir)| isomir.tag < at).is_some() {}
        let isomir = counted.next_if(|(_, isomir)| isomir.tag == at);
        let is_mirna = isomir.inspect(|&(index, _)| found(index, count)).is_some();
        fates.placed_tags += u64::from(is_mirna || placed.is_placed(at));
        *match () {
            () if is_mirna => &mut fates.mirna,
            () if placed.is_repeat(at) => &mut fates.repeats,
            () if placed.is_placed(at) => &mut fates.elsewhere,
            () => &mut fates.unplaced,
        } += u64::from(count);
    }
    fates
}
