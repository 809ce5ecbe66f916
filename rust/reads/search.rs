//! The reads' share of the pass over a genome.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::index::Index;
use super::tag::{REST_BITS, Tag};
use crate::sequence::chunks::Chunk;
use crate::sequence::{Base, N, Strand};

/// A read whose anchor has more places than this is a repeat.
pub const MAX_PLACES: usize = 50;
/// The bases kept on either side of a stack's 5' end: room for a plant's longest stem.
pub const FLANK: usize = 360;
/// The letters that a piece needs on either side of its own range.
pub const MARGIN: usize = FLANK + Tag::MAX;
/// Marks an anchor's tally as the number of a chunk.
const REPEAT: u32 = 1 << 31;

/// What a chunk of the genome holds.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Found {
    /// For each place of an anchor: the step from the anchor before, and the rest of its tag.
    pub sites: Vec<(u32, u32)>,
    pub stretches: Vec<Stretch>,
}

/// The sequence around one stack or more.
#[derive(Serialize, Deserialize)]
pub(super) struct Stretch {
    pub sequence: Vec<u8>,
    pub start: usize,
    length: usize,
    /// Two bases a byte.
    packed: Vec<u8>,
    pub stacks: Vec<Stack>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Stack {
    /// In its stretch, as [`Tag::of_place`] takes it.
    pub at: usize,
    pub reverse: bool,
    pub anchor: u32,
    /// One of its tags, and the rank of that tag's fit.
    pub tag: u32,
    pub rank: u8,
}

impl Stretch {
    pub fn around(&self, at: usize) -> (Range<usize>, Vec<Base>) {
        let range = around(at, self.length);
        let base = |at: usize| (self.packed.get(at / 2)).map_or(N, |two| two >> (at % 2 * 4) & 7);
        (range.clone(), range.map(base).collect())
    }
}

fn around(at: usize, length: usize) -> Range<usize> {
    at.saturating_sub(FLANK)..length.min(at + FLANK)
}

/// One pass over one genome.
///
/// It learns which anchors are repeats as it goes, and leaves them out of later chunks. A chunk
/// relies only on chunks with lower numbers, each counted once. So whichever runs of whichever
/// chunks are gathered, the first to leave an anchor out follows enough places to show it a repeat.
pub struct Search {
    pub index: Arc<Index>,
    /// For each anchor its places so far, or [`REPEAT`] and the last chunk that had been counted
    /// when they became too many.
    tallies: Vec<AtomicU32>,
    counted: Mutex<(HashSet<u32>, u32)>,
}

impl Search {
    pub fn new(index: Arc<Index>) -> Self {
        Self {
            tallies: Vec::from_iter((0..index.anchor_count()).map(|_| AtomicU32::new(0))),
            counted: Mutex::default(),
            index,
        }
    }

    /// What a chunk holds, for [`super::Placed::add`].
    pub fn scan(&self, chunk: &Chunk) -> Vec<u8> {
        let (index, number) = (&*self.index, chunk.number as u32);
        let (mut sites, mut sequences) = (Vec::new(), Vec::new());
        for (which, piece) in chunk.pieces().enumerate() {
            let bases = Strand::Forward.read(piece.letters);
            index.walk(&bases, piece.own, |anchor, at, strand| {
                let tally = self.tallies[anchor].load(Relaxed);
                if tally < REPEAT || tally - REPEAT >= number {
                    sites.push((anchor as u32, which as u32, at, strand));
                }
            });
            sequences.push(bases);
        }
        sites.sort_unstable();

        let (mut found, mut stacks, mut previous) = (Found::default(), Vec::new(), 0);
        for places in sites.chunk_by(|a, b| a.0 == b.0) {
            let anchor = places[0].0;
            for &(_, which, at, strand) in places.iter().take(MAX_PLACES + 1) {
                let place = Tag::of_place(&sequences[which as usize], at, strand);
                let rest = place.0 & ((1 << REST_BITS) - 1);
                found.sites.push((anchor - previous, rest as u32));
                previous = anchor;
                if places.len() <= MAX_PLACES
                    && let Some((tag, fit)) = index.stack(anchor as usize, place)
                {
                    let stack = Stack {
                        at,
                        reverse: strand == Strand::Reverse,
                        anchor,
                        tag: tag as u32,
                        rank: fit.rank(),
                    };
                    stacks.push((which as usize, stack));
                }
            }
        }
        self.tally(number, &sites);

        stacks.sort_unstable();
        for near in stacks.chunk_by(|a, b| a.0 == b.0 && b.1.at - a.1.at <= 2 * FLANK) {
            let (piece, bases) = (chunk.piece(near[0].0), &sequences[near[0].0]);
            let start = around(near[0].1.at, bases.len()).start;
            let bases = &bases[start..around(near[near.len() - 1].1.at, bases.len()).end];
            let pack = |two: &[Base]| two[0] | two.get(1).unwrap_or(&0) << 4;
            let shift = |&(_, stack): &(usize, Stack)| Stack {
                at: stack.at - start,
                ..stack
            };
            found.stretches.push(Stretch {
                sequence: piece.name.into(),
                start: piece.offset + start,
                length: bases.len(),
                packed: bases.chunks(2).map(pack).collect(),
                stacks: near.iter().map(shift).collect(),
            });
        }
        postcard::to_vec(&found).expect("memory takes any value")
    }

    fn tally(&self, number: u32, sites: &[(u32, u32, usize, Strand)]) {
        let (chunks, last) = &mut *self.counted.lock().unwrap_or_else(PoisonError::into_inner);
        if !chunks.insert(number) {
            return;
        }
        *last = number.max(*last);
        for places in sites.chunk_by(|a, b| a.0 == b.0) {
            let tally = &self.tallies[places[0].0 as usize];
            let before = tally.load(Relaxed);
            match before as usize + places.len() {
                _ if before >= REPEAT => {}
                total @ ..=MAX_PLACES => tally.store(total as u32, Relaxed),
                _ => tally.store(REPEAT | *last, Relaxed),
            }
        }
    }
}
