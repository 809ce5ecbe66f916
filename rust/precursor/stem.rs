//! One unbranched stem-loop, base by base.

use std::ops::Range;

use crate::fold::Structure;
use crate::sequence::{Base, G, U};

/// The usual length of a mature miRNA.
pub const DUPLEX: usize = 22;
/// Each RNase III cut leaves this many bases overhanging at the 3' end.
pub const OVERHANG: usize = 2;
/// The helical turn below the cut that Microprocessor measures.
pub const LOWER_STEM: usize = 13;

/// What a base does in a stem-loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    WatsonCrick,
    Wobble,
    /// In a 1x1 loop.
    Mismatch,
    /// In a larger symmetric loop.
    Symmetric,
    /// On the longer side of an asymmetric loop.
    LongSide,
    ShortSide,
    Bulge,
    /// Inside the innermost pair.
    Loop,
    /// Outside the outermost pair.
    Exterior,
}

/// The pairs, outermost first, on the way to the hairpin loop that has the most pairs around it.
/// Side branches count as unpaired bases. Of equal ways, the 5'-most wins.
pub fn main_stem(structure: &Structure) -> Vec<(usize, usize)> {
    let (mut open, mut best) = (Vec::new(), Vec::new());
    for at in 0..structure.len() {
        match structure.partner(at) {
            Some(partner) if partner > at => open.push((at, partner)),
            Some(_) => {
                if open.len() > best.len() {
                    best.clone_from(&open);
                }
                open.pop();
            }
            None => {}
        }
    }
    best
}

/// A stem-loop laid over a sequence. One value can be reused for many.
#[derive(Clone, Debug, Default)]
pub struct Stem {
    pairs: Vec<(usize, usize)>,
    kinds: Vec<Kind>,
    /// For each base before the loop's middle, the position across the stem.
    across: Vec<usize>,
}

impl Stem {
    /// `pairs` are nested, outermost first. With none, the whole sequence is a loop.
    pub fn new(bases: &[Base], pairs: &[(usize, usize)]) -> Self {
        let mut stem = Self::default();
        stem.set(bases, pairs.iter().copied());
        stem
    }

    pub fn set(&mut self, bases: &[Base], pairs: impl Iterator<Item = (usize, usize)>) {
        self.pairs.clear();
        self.pairs.extend(pairs);
        self.kinds.clear();
        self.kinds.resize(bases.len(), Kind::Exterior);
        self.across.clear();
        let last = bases.len().saturating_sub(1);
        let mut outer: Option<(usize, usize)> = None;
        for &(i, j) in &self.pairs {
            match outer {
                None => self.across.extend((0..i).map(|k| (i + j - k).min(last))),
                Some((p, q)) if i - p > 1 || q - j > 1 => {
                    let (left, right) = (i - p - 1, q - j - 1);
                    self.kinds[p + 1..i].fill(side(left, right));
                    self.kinds[j + 1..q].fill(side(right, left));
                    let spread = |k| q - (k * (right + 1) + left.div_ceil(2)) / (left + 1);
                    self.across.extend((1..=left).map(spread));
                }
                Some(_) => {}
            }
            let kind = match bases[i] + bases[j] == G + U {
                true => Kind::Wobble,
                false => Kind::WatsonCrick,
            };
            (self.kinds[i], self.kinds[j]) = (kind, kind);
            self.across.push(j);
            outer = Some((i, j));
        }
        let Range { start, end } = self.terminal_loop();
        self.kinds[start..end].fill(Kind::Loop);
        let half = (end - start).div_ceil(2);
        self.across.extend((1..=half).map(|k| end - k));
    }

    pub fn pairs(&self) -> &[(usize, usize)] {
        &self.pairs
    }

    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    pub fn terminal_loop(&self) -> Range<usize> {
        let inner = self.pairs.last();
        inner.map_or(0..self.kinds.len(), |&(i, j)| i + 1..j)
    }

    /// The partner of a base on the 5' side, or for an unpaired one the position that faces it.
    /// Past the middle of the loop it is that middle.
    #[inline]
    pub fn across(&self, at: usize) -> usize {
        let facing = self.across.get(at).or(self.across.last());
        facing.copied().unwrap_or(0)
    }

    /// The reverse of [`Self::across`]: the position on the 5' side that faces one on the 3' side.
    pub fn facing(&self, at: usize) -> usize {
        let beyond = self.across.partition_point(|&across| across >= at);
        beyond.saturating_sub(1)
    }

    /// The precursor that a cut at `cut` releases, with its 3' overhang.
    #[inline]
    pub fn precursor(&self, cut: usize) -> Range<usize> {
        let end = (self.across(cut) + OVERHANG + 1).min(self.kinds.len());
        cut.min(end)..end
    }

    /// Where the 3p arm begins if the 5p arm, from `cut`, has the usual length.
    #[inline]
    pub fn arm_3p(&self, cut: usize) -> usize {
        self.across(cut + DUPLEX - OVERHANG - 1)
    }

    /// A guess at the cut when no model places it: the start of the duplex with the most pairs
    /// and the least asymmetry, drawn towards the loop.
    pub fn likely_cut(&self) -> usize {
        let top = self.terminal_loop().start;
        let merit = |&cut: &usize| {
            let last = (cut + DUPLEX).min(top).saturating_sub(1).max(cut);
            let kinds = self.kinds.iter().take(last + 1).skip(cut);
            let paired = kinds.filter(|kind| kind.is_paired()).count();
            let skew = (self.across(cut) - self.across(last)).abs_diff(last - cut);
            8 * paired as isize - 4 * skew as isize - (top - last).abs_diff(3) as isize
        };
        let cuts = 0..=top.saturating_sub(DUPLEX - OVERHANG);
        cuts.max_by_key(merit).unwrap_or(0)
    }
}

impl Kind {
    #[inline]
    pub fn is_paired(self) -> bool {
        matches!(self, Self::WatsonCrick | Self::Wobble)
    }
}

/// The kind of the `own` unpaired bases that face `other` ones.
fn side(own: usize, other: usize) -> Kind {
    match (own, other) {
        (1, 1) => Kind::Mismatch,
        (_, 0) => Kind::Bulge,
        _ if own == other => Kind::Symmetric,
        _ if own > other => Kind::LongSide,
        _ => Kind::ShortSide,
    }
}
