//! What the whole genome says of each read.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;

use super::index::Index;
use super::search::{Found, MAX_PLACES, Stack, Stretch};
use super::tag::{Fit, REST_BITS, Tag};
use crate::sequence::{Base, Strand, complement};
use crate::{Refusal, Result};

/// The best rank of a tag that has no place.
const UNPLACED: u8 = u8::MAX;
/// The same for a repeat, of whose places only some are known.
const REPEAT: u8 = u8::MAX - 1;
/// A transposon's anchor may have thousands of tags. So many of them are laid on a sequence.
const MAX_LAID: usize = 32;

#[derive(Debug, thiserror::Error)]
#[error("the saved places are not those of these reads; run again without --resume")]
pub struct ForeignResult;

impl Refusal for ForeignResult {}

pub struct Placed {
    pub index: Arc<Index>,
    /// The places of each anchor, until they are too many.
    places: Vec<u8>,
    /// For each tag, the rank of its best fit and the number of places with that rank.
    best: Vec<(u8, u8)>,
    /// The sites of anchors that are neighbours of their tags' own.
    varied: Vec<(u32, u32)>,
    stretches: Vec<Stretch>,
    /// The most abundant tags of each repeat that has over [`MAX_LAID`], by its first tag.
    abridged: HashMap<usize, Vec<usize>>,
}

/// The sequence around a stack, 5' to 3' on its strand.
pub struct Window<'a> {
    pub sequence: &'a [u8],
    /// Where the window begins along the forward strand.
    pub start: usize,
    pub strand: Strand,
    pub bases: Vec<Base>,
    /// The 5' end of the stack in `bases`.
    pub at: usize,
}

impl Placed {
    pub fn new(index: Arc<Index>) -> Self {
        Self {
            places: vec![0; index.anchor_count()],
            best: vec![(UNPLACED, 0); index.tags.len()],
            varied: Vec::new(),
            stretches: Vec::new(),
            abridged: HashMap::default(),
            index,
        }
    }

    /// Takes the result of each chunk once, in the genome's order.
    pub fn add(&mut self, result: &[u8]) -> Result<()> {
        let found: Found = postcard::from_bytes(result).map_err(|_| ForeignResult)?;
        let (index, mut anchor) = (&*self.index, 0);
        for (step, rest) in found.sites {
            anchor += step as usize;
            let places = self.places.get_mut(anchor).ok_or(ForeignResult)?;
            if usize::from(*places) > MAX_PLACES {
                continue;
            }
            *places += 1;
            let place = Tag(index.word(anchor) << REST_BITS | u64::from(rest));
            // The places of a neighbour may be many, and are then not all known: see `finish`.
            if index.is_exact(anchor) {
                record(&mut self.best, index, anchor, place);
            } else {
                self.varied.push((anchor as u32, rest));
            }
        }
        for mut stretch in found.stretches {
            stretch
                .stacks
                .retain(|stack| self.is_rare(stack.anchor as usize));
            if !stretch.stacks.is_empty() {
                self.stretches.push(stretch);
            }
        }
        Ok(())
    }

    /// Settles what needs every chunk.
    pub fn finish(&mut self) {
        let index = &*self.index;
        for (anchor, rest) in std::mem::take(&mut self.varied) {
            let anchor = anchor as usize;
            if self.is_rare(anchor) {
                let place = Tag(index.word(anchor) << REST_BITS | u64::from(rest));
                record(&mut self.best, index, anchor, place);
            }
        }
        for anchor in 0..self.places.len() {
            if !self.is_rare(anchor) && index.is_exact(anchor) {
                let group = index.group(anchor);
                self.best[group.clone()].fill((REPEAT, u8::MAX));
                if group.len() > MAX_LAID {
                    let mut tags = Vec::from_iter(group.clone());
                    tags.sort_by_key(|&tag| Reverse(index.totals[tag]));
                    self.abridged.insert(group.start, tags[..MAX_LAID].to_vec());
                }
            }
        }
    }

    /// The tags that are worth trying at a place of an anchor.
    pub fn laid(&self, anchor: usize) -> impl Iterator<Item = usize> {
        let first = self.index.first(anchor);
        let abridged = self.is_repeat(first).then(|| self.abridged.get(&first));
        let (all, some) = match abridged {
            // A repeat is allowed no mismatch.
            Some(_) if !self.index.is_exact(anchor) => (0..0, &[][..]),
            Some(Some(tags)) => (0..0, &tags[..]),
            _ => (self.index.group(anchor), &[][..]),
        };
        all.chain(some.iter().copied())
    }

    fn is_rare(&self, anchor: usize) -> bool {
        (self.places.get(anchor)).is_some_and(|&places| usize::from(places) <= MAX_PLACES)
    }

    pub fn is_repeat(&self, tag: usize) -> bool {
        self.best[tag].0 == REPEAT
    }

    pub fn is_placed(&self, tag: usize) -> bool {
        self.best[tag].0 != UNPLACED
    }

    pub fn is_exact(&self, tag: usize) -> bool {
        self.best[tag].0 == 0
    }

    /// The places where a tag fits best; more than [`MAX_PLACES`] for a repeat.
    pub fn copies(&self, tag: usize) -> u8 {
        self.best[tag].1
    }

    /// Whether no place in the genome is known to fit the tag better.
    pub fn is_best(&self, tag: usize, rank: u8) -> bool {
        rank <= self.best[tag].0
    }

    /// Whether a read may come from a place that it fits so. A tail may match the genome
    /// elsewhere by chance, but a read with a mismatch belongs where it has none.
    pub fn allows(&self, tag: usize, rank: u8) -> bool {
        rank < Fit::MISMATCHED || (self.best[tag].0 >= Fit::MISMATCHED && !self.is_repeat(tag))
    }

    /// The stacks that may propose a locus, in the genome's order.
    pub fn windows(&self) -> impl Iterator<Item = Window<'_>> + Send {
        let stacks = (self.stretches.iter())
            .flat_map(|stretch| stretch.stacks.iter().map(move |stack| (stretch, stack)));
        let proposes = |(_, stack): &(_, &Stack)| {
            self.is_rare(stack.anchor as usize) && self.allows(stack.tag as usize, stack.rank)
        };
        // A stack's sequencing errors are stacks too, with anchors of their own.
        let mut last = None;
        let is_new = move |&(stretch, stack): &(&Stretch, &Stack)| {
            let place = Some((std::ptr::from_ref(stretch).addr(), stack.at, stack.reverse));
            std::mem::replace(&mut last, place) != place
        };
        stacks
            .filter(proposes)
            .filter(is_new)
            .map(|(stretch, stack)| {
                let (range, mut bases) = stretch.around(stack.at);
                let (strand, at) = match stack.reverse {
                    false => (Strand::Forward, stack.at - range.start),
                    true => {
                        bases.reverse();
                        bases.iter_mut().for_each(|base| *base = complement(*base));
                        (Strand::Reverse, range.end - stack.at)
                    }
                };
                Window {
                    sequence: &stretch.sequence,
                    start: stretch.start + range.start,
                    strand,
                    bases,
                    at,
                }
            })
    }
}

fn record(best: &mut [(u8, u8)], index: &Index, anchor: usize, place: Tag) {
    for tag in index.group(anchor) {
        let (lowest, copies) = &mut best[tag];
        match index.tags[tag].fit(place).map(Fit::rank) {
            Some(rank) if rank < *lowest => (*lowest, *copies) = (rank, 1),
            Some(rank) if rank == *lowest => *copies = copies.saturating_add(1),
            _ => {}
        }
    }
}
