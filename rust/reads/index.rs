//! The distinct reads of all libraries, and the look-up of their anchors along a sequence.

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

use foldhash::HashMap;

use super::library::Library;
use super::tag::{ANCHOR, Fit, REST_BITS, Tag, neighbours};
use crate::parallel::Workers;
use crate::sequence::{Base, N, Strand};
use crate::{Refusal, Result};

/// The lengths of the reads that make a stack.
pub const MATURE: RangeInclusive<usize> = 20..=25;
/// The fewest such reads with one anchor that propose a locus.
pub const MIN_STACK: u64 = 3;
/// Only so many of the highest stacks propose a locus, which bounds the sequence that is kept.
const MAX_STACKS: usize = 250_000;
/// So many of the highest are also sought with a mismatch in the anchor.
const MAX_VARIED: usize = 10_000;
const MIN_VARIED: u64 = 5;
const MAX_TAGS: usize = 250_000_000;
const ANCHOR_BITS: u32 = 2 * ANCHOR as u32;
/// Positions that are filtered before any is looked up, so that the filter's loads overlap.
const BLOCK: usize = u64::BITS as usize;

#[derive(Debug, thiserror::Error)]
#[error("the libraries hold over 250 million distinct sequences; annotate fewer at a time")]
pub struct TooManyTags;

impl Refusal for TooManyTags {}

pub struct Index {
    /// Ascending.
    pub tags: Vec<Tag>,
    /// The reads of each tag in all libraries.
    pub totals: Vec<u32>,
    /// Ascending: a word to seek, above the index of the first tag that it stands for.
    anchors: Vec<u64>,
    /// Where the anchors with each value of their top bits begin.
    directory: Vec<u32>,
    directory_shift: u32,
    /// A blocked Bloom filter of the words, in which a word and its reverse complement are one.
    filter: Vec<u64>,
    /// From the first tag of each stack to its most abundant one.
    leads: HashMap<u32, u32>,
}

impl Index {
    pub fn pool(libraries: &[Library], workers: &Workers) -> Result<Self> {
        let (mut tags, mut totals) = (Vec::new(), Vec::new());
        for library in libraries {
            workers.check()?;
            merge(&mut tags, &mut totals, library);
            if tags.len() > MAX_TAGS {
                Err(TooManyTags)?;
            }
        }
        Ok(Self::new(tags, totals))
    }

    /// From the fields of another index.
    pub fn new(tags: Vec<Tag>, totals: Vec<u32>) -> Self {
        let (mut anchors, mut stacks, mut first) = (Vec::new(), Vec::new(), 0);
        for group in tags.chunk_by(|a, b| a.anchor() == b.anchor()) {
            anchors.push(group[0].anchor() << REST_BITS | first as u64);
            let mature =
                (first..first + group.len()).filter(|&at| MATURE.contains(&tags[at].length()));
            let height: u64 = mature.clone().map(|at| u64::from(totals[at])).sum();
            if height >= MIN_STACK
                && let Some(lead) = mature.max_by_key(|&at| totals[at])
            {
                stacks.push((Reverse(height), first as u32, lead as u32));
            }
            first += group.len();
        }
        stacks.sort_unstable();
        // Stacks of equal height stay or go together.
        let above = |limit: usize| match stacks.get(limit) {
            Some(&(cut, ..)) => &stacks[..stacks.partition_point(|stack| stack.0 < cut)],
            None => &stacks[..],
        };
        for &(_, first, _) in above(MAX_VARIED).iter().filter(|s| s.0.0 >= MIN_VARIED) {
            let variants = neighbours(tags[first as usize].anchor()).skip(1);
            anchors.extend(variants.map(|word| word << REST_BITS | u64::from(first)));
        }
        anchors.sort_unstable();
        anchors.shrink_to_fit();

        let bits = (anchors.len() / 2).max(2).ilog2();
        let mut index = Self {
            leads: HashMap::from_iter(above(MAX_STACKS).iter().map(|s| (s.1, s.2))),
            directory: vec![0; (1 << bits) + 1],
            directory_shift: ANCHOR_BITS - bits,
            filter: vec![0; (anchors.len() / 5).next_power_of_two()],
            tags,
            totals,
            anchors: Vec::new(),
        };
        for word in anchors.iter().map(|anchor| anchor >> REST_BITS) {
            index.directory[(word >> index.directory_shift) as usize + 1] += 1;
            let (slot, bits) = probe(word, reverse_complement(word), index.filter.len());
            index.filter[slot] |= bits;
        }
        for slot in 1..index.directory.len() {
            index.directory[slot] += index.directory[slot - 1];
        }
        Self { anchors, ..index }
    }

    pub fn anchor_count(&self) -> usize {
        self.anchors.len()
    }

    pub fn word(&self, anchor: usize) -> u64 {
        self.anchors[anchor] >> REST_BITS
    }

    /// The first of the tags that an anchor stands for.
    pub fn first(&self, anchor: usize) -> usize {
        (self.anchors[anchor] & ((1 << REST_BITS) - 1)) as usize
    }

    /// Whether the anchor's tags start with its word, and not with a neighbour of it.
    pub fn is_exact(&self, anchor: usize) -> bool {
        self.tags[self.first(anchor)].anchor() == self.word(anchor)
    }

    /// The tags that an anchor stands for.
    #[inline]
    pub fn group(&self, anchor: usize) -> Range<usize> {
        let first = self.first(anchor);
        let word = self.tags[first].anchor();
        let same = self.tags[first..].iter().take_while(|t| t.anchor() == word);
        first..first + same.count()
    }

    /// If an anchor's tags make a stack at `place`, one that stands for them, and its fit.
    pub fn stack(&self, anchor: usize, place: Tag) -> Option<(usize, Fit)> {
        let lead = *self.leads.get(&(self.first(anchor) as u32))? as usize;
        let fit = |tag: usize| Some((tag, self.tags[tag].fit(place)?));
        let own = fit(lead);
        if own.is_some_and(|(_, fit)| fit.mismatch.is_none()) || !self.is_exact(anchor) {
            return own;
        }
        // Paralogues may share an anchor, so the most abundant tag may be another gene's.
        let mature = (self.group(anchor)).filter(|&tag| MATURE.contains(&self.tags[tag].length()));
        let mut others = mature
            .filter_map(fit)
            .filter(|(_, fit)| fit.mismatch.is_none());
        let mut height = 0;
        let enough = others.find(|&(tag, _)| {
            height += u64::from(self.totals[tag]);
            height >= MIN_STACK
        });
        enough.or(own)
    }

    /// The anchors of a word.
    #[inline]
    pub fn find(&self, word: u64) -> Range<usize> {
        let slot = (word >> self.directory_shift) as usize;
        let (from, to) = (
            self.directory[slot] as usize,
            self.directory[slot + 1] as usize,
        );
        let near = &self.anchors[from..to];
        let start = near.partition_point(|anchor| anchor >> REST_BITS < word);
        let same = near[start..].iter().take_while(|&a| a >> REST_BITS == word);
        from + start..from + start + same.count()
    }

    /// Visits each anchor whose word, on either strand, begins within `starts` of the forward one.
    /// The position is as [`Tag::of_place`] takes it.
    pub fn walk(
        &self,
        bases: &[Base],
        starts: Range<usize>,
        mut visit: impl FnMut(usize, usize, Strand),
    ) {
        let stretch = &bases[starts.start..bases.len().min(starts.end + ANCHOR - 1)];
        let (mut forward, mut reverse, mut run) = (0u64, 0u64, 0);
        let mut words = [0; BLOCK];
        for (number, block) in stretch.chunks(BLOCK).enumerate() {
            let mut passed = 0u64;
            for (at, (&base, word)) in block.iter().zip(&mut words).enumerate() {
                let code = u64::from(base & 3);
                forward = (forward << 2 | code) & ((1 << ANCHOR_BITS) - 1);
                reverse = reverse >> 2 | (code ^ 3) << (ANCHOR_BITS - 2);
                run = if base < N { run + 1 } else { 0 };
                let (slot, bits) = probe(forward, reverse, self.filter.len());
                *word = forward;
                passed |= u64::from((self.filter[slot] & bits == bits) & (run >= ANCHOR)) << at;
            }
            while let Some(at) = passed.lowest_one() {
                passed &= passed - 1;
                let (word, end) = (
                    words[at as usize],
                    starts.start + number * BLOCK + at as usize + 1,
                );
                (self.find(word)).for_each(|anchor| visit(anchor, end - ANCHOR, Strand::Forward));
                (self.find(reverse_complement(word)))
                    .for_each(|anchor| visit(anchor, end, Strand::Reverse));
            }
        }
    }
}

/// A word's slot in a filter whose length is a power of two, and its three bits there.
#[inline(always)]
fn probe(forward: u64, reverse: u64, slots: usize) -> (usize, u64) {
    let hash = forward.min(reverse).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = 1 << (hash >> 58) | 1 << (hash >> 52 & 63) | 1 << (hash >> 46 & 63);
    ((hash >> 20) as usize & (slots - 1), bits)
}

#[inline]
fn reverse_complement(word: u64) -> u64 {
    const LOW: u64 = 0x5555_5555_5555_5555;
    let mirrored = (!word).reverse_bits();
    (mirrored >> 1 & LOW | (mirrored & LOW) << 1) >> REST_BITS
}

/// Adds a library to ascending tags in place, from the top down.
fn merge(tags: &mut Vec<Tag>, totals: &mut Vec<u32>, library: &Library) {
    let mut old = tags.len();
    let mut free = old + library.tags.len();
    tags.reserve_exact(library.tags.len());
    totals.reserve_exact(library.tags.len());
    tags.resize(free, Tag(0));
    totals.resize(free, 0);
    for (&tag, &count) in library.tags.iter().zip(&library.counts).rev() {
        let mut total = count;
        while old > 0 && tags[old - 1] >= tag {
            old -= 1;
            if tags[old] == tag {
                total = total.saturating_add(totals[old]);
            } else {
                free -= 1;
                (tags[free], totals[free]) = (tags[old], totals[old]);
            }
        }
        free -= 1;
        (tags[free], totals[free]) = (tag, total);
    }
    tags.drain(old..free);
    totals.drain(old..free);
}
