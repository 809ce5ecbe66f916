//! The words of the library's matures, in both orientations, and the pass that looks them up.
//!
//! Bases are packed four to a byte, the first lowest, so that any 28 of them are one load and a
//! shift, and counting mismatches is a few instructions. An ambiguity code is packed as some base.

use std::array::from_fn;
use std::collections::BTreeMap;
use std::ops::Range;

use super::profile::{ARM_LENGTHS, InvalidProfile, Profile, SEED, Scores, consensus};
use crate::Result;
use crate::precursor::{Arm, distinct_words};
use crate::sequence::{Base, Strand, complement, encode_valid};

/// The leading bases of a mature that are compared.
const COMPARED: usize = 20;
const SEED_WORD: usize = SEED.end - SEED.start;
const LONG_WORD: usize = 10;
/// Bases of padding before the first, and after the last.
const PAD: usize = 32;
/// Bytes whose words are looked up before any is followed.
const BLOCK: usize = 512;

#[derive(Clone, Copy, Debug)]
pub struct Family {
    pub plant: bool,
    /// Its members differ so much that distant ones are worth a search.
    pub varied: bool,
}

impl Family {
    fn max_mismatches(self) -> u8 {
        match (self.plant, self.varied) {
            (false, true) => 6,
            (false, false) => 4,
            (true, true) => 4,
            (true, false) => 3,
        }
    }

    /// Where its long words start. A varied animal family is found by its seed too.
    fn long_words(self) -> &'static [usize] {
        match (self.plant, self.varied) {
            (false, true) => &[8],
            (false, false) => &[1, 5, 10],
            (true, true) => &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10],
            (true, false) => &[0, 10],
        }
    }
}

/// A mature in one orientation, as one of its words leads to it.
#[derive(Clone, Copy, Debug)]
struct Entry {
    packed: u64,
    mature: u32,
    /// How far before the word `packed` starts.
    offset: u8,
    length: u8,
    max_mismatches: u8,
    strand: Strand,
}

/// Entries by their word of `K` bases, behind a bit for each word that has any.
struct Words<const K: usize> {
    present: Vec<u64>,
    /// The words present before each 64, and where the entries of each present word start.
    ranks: Vec<u32>,
    starts: Vec<u32>,
    entries: Vec<Entry>,
}

/// A place where a mature may start. `at` is its 5' base, counted along the forward strand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub strand: Strand,
    pub at: usize,
    pub mature: u32,
}

/// The profiles of one family and arm that share a consensus mature.
pub struct Mature {
    pub family: Family,
    pub arm: Arm,
    /// The most that any of them scores for each base, which rules most sites out in one step.
    pub ceiling: [Scores; *ARM_LENGTHS.end()],
    pub profiles: Vec<usize>,
}

pub struct Index {
    pub(super) profiles: Vec<Profile>,
    pub(super) families: Vec<Family>,
    pub(super) matures: Vec<Mature>,
    seeds: Words<SEED_WORD>,
    /// Of animal families that vary little, which are sought by seed only beside a gene.
    other_seeds: Words<SEED_WORD>,
    long: Words<LONG_WORD>,
}

#[derive(Default)]
pub struct Packed {
    bytes: Vec<u8>,
    length: usize,
}

impl Packed {
    #[inline(always)]
    pub fn set(&mut self, letters: &[u8]) {
        let (fours, last) = letters.as_chunks::<4>();
        let mut four = [b'A'; 4];
        four[..last.len()].copy_from_slice(last);
        let byte = |four: &[u8; 4]| {
            // Bits 1 and 2 of the letters A, C, G and T or U are 0, 1, 3 and 2, in either case.
            let gray = u32::from_le_bytes(*four) >> 1;
            let bases = (gray & 0x0303_0303) ^ (gray >> 1 & 0x0101_0101);
            (bases.wrapping_mul(0x0104_1040) >> 24) as u8
        };
        debug_assert!(
            b"ACGTUacgtu"
                .iter()
                .all(|&l| byte(&[l; 4]) & 3 == encode_valid(l))
        );
        self.length = letters.len();
        self.bytes.clear();
        self.bytes.resize(PAD / 4, 0);
        self.bytes.extend(fours.iter().map(byte));
        self.bytes.push(byte(&four));
        self.bytes.extend([0; PAD / 4]);
    }

    /// The bases from `at` on, counted from the start of the padding.
    #[inline(always)]
    fn from(&self, at: usize) -> u64 {
        let bytes = self.bytes[at / 4..].first_chunk().expect("padding follows");
        u64::from_le_bytes(*bytes) >> (2 * (at % 4))
    }
}

fn pack(bases: &[Base]) -> u64 {
    bases
        .iter()
        .rev()
        .fold(0, |packed, &base| packed << 2 | u64::from(base))
}

impl<const K: usize> Words<K> {
    const MASK: usize = (1 << (2 * K)) - 1;

    fn new(mut entries: Vec<Entry>) -> Self {
        let word = |entry: &Entry| (entry.packed >> (2 * entry.offset)) as usize & Self::MASK;
        entries.sort_by_key(word);
        let (mut present, mut starts) = (vec![0u64; (Self::MASK + 1) / 64], vec![0]);
        for same in entries.chunk_by(|a, b| word(a) == word(b)) {
            present[word(&same[0]) / 64] |= 1 << (word(&same[0]) % 64);
            starts.push(starts[starts.len() - 1] + same.len() as u32);
        }
        let ranks = present.iter().scan(0, |sum, bits| {
            Some(std::mem::replace(sum, *sum + bits.count_ones()))
        });
        Self {
            ranks: ranks.collect(),
            present,
            starts,
            entries,
        }
    }

    /// Adds the sites that the words which start in `range` lead to. With `any_tail`, a word is
    /// enough.
    #[inline(always)]
    fn sites(&self, packed: &Packed, range: Range<usize>, any_tail: bool, sites: &mut Vec<Site>) {
        let present = &self.present[..(Self::MASK + 1) / 64];
        let range = range.start + PAD..range.end + PAD;
        let mut found = [0u16; 4 * BLOCK];
        for first in (range.start / 4..range.end.div_ceil(4)).step_by(BLOCK) {
            // Gathering the hits without a branch saves a misprediction for each.
            let mut count = 0;
            for byte in 0..BLOCK.min(range.end.div_ceil(4) - first) {
                let bases = packed.from(4 * (first + byte)) as usize;
                for shift in 0..4 {
                    let word = bases >> (2 * shift) & Self::MASK;
                    found[count % found.len()] = (4 * byte + shift) as u16;
                    count += (present[word / 64] >> (word % 64) & 1) as usize;
                }
            }
            for &hit in &found[..count] {
                let at = 4 * first + usize::from(hit);
                let word = packed.from(at) as usize & Self::MASK;
                let below = present[word / 64] & ((1 << (word % 64)) - 1);
                let rank = (self.ranks[word / 64] + below.count_ones()) as usize;
                for entry in
                    &self.entries[self.starts[rank] as usize..self.starts[rank + 1] as usize]
                {
                    let (start, length) =
                        (at - usize::from(entry.offset), usize::from(entry.length));
                    let differ = (packed.from(start) ^ entry.packed) << (64 - 2 * length);
                    let mismatches = ((differ | differ >> 1) & (u64::MAX / 3)).count_ones();
                    if (mismatches <= entry.max_mismatches.into() || any_tail)
                        && range.contains(&at)
                        && (PAD..=PAD + packed.length).contains(&start)
                        && start + length <= PAD + packed.length
                    {
                        let at = match entry.strand {
                            Strand::Forward => start - PAD,
                            Strand::Reverse => start - PAD + length - 1,
                        };
                        sites.push(Site {
                            strand: entry.strand,
                            at,
                            mature: entry.mature,
                        });
                    }
                }
            }
        }
    }
}

impl Index {
    pub fn new(profiles: Vec<Profile>, families: Vec<Family>) -> Result<Self> {
        let mut sharing: BTreeMap<(Vec<Base>, usize, Arm), Vec<usize>> = BTreeMap::new();
        for (at, profile) in profiles.iter().enumerate() {
            if !profile.is_valid() || profile.family >= families.len() {
                return Err(InvalidProfile(at).into());
            }
            let bases = profile
                .mature()
                .iter()
                .take(COMPARED)
                .map(consensus)
                .collect();
            sharing
                .entry((bases, profile.family, profile.arm))
                .or_default()
                .push(at);
        }
        let (mut seeds, mut other_seeds, mut long) = (Vec::new(), Vec::new(), Vec::new());
        for (mature, (bases, family, _)) in sharing.keys().enumerate() {
            let family = families[*family];
            let other: Vec<_> = bases.iter().rev().copied().map(complement).collect();
            let entries = |word: Range<usize>| {
                let entry = |strand, bases: &[Base], offset: usize| Entry {
                    packed: pack(bases),
                    mature: mature as u32,
                    offset: offset as u8,
                    length: bases.len() as u8,
                    max_mismatches: family.max_mismatches(),
                    strand,
                };
                [
                    entry(Strand::Forward, bases, word.start),
                    entry(Strand::Reverse, &other, bases.len() - word.end),
                ]
            };
            match family {
                Family { plant: true, .. } => {}
                Family { varied: true, .. } => seeds.extend(entries(SEED)),
                Family { varied: false, .. } => other_seeds.extend(entries(SEED)),
            }
            for &start in family.long_words() {
                let start = start.min(bases.len() - LONG_WORD);
                // A word of a microsatellite would be hit all along one.
                if distinct_words(&bases[start..start + LONG_WORD], 3) > 2 {
                    long.extend(entries(start..start + LONG_WORD));
                }
            }
        }
        let mature = |((_, family, arm), sharing): ((_, usize, Arm), Vec<usize>)| {
            let highest = |column: usize, base: usize| {
                let score = |&at: &usize| profiles[at].mature().get(column).map_or(0, |c| c[base]);
                sharing.iter().map(score).max().unwrap_or(0)
            };
            let ceiling = from_fn(|column| from_fn(|base| highest(column, base)));
            Mature {
                family: families[family],
                arm,
                ceiling,
                profiles: sharing,
            }
        };
        Ok(Self {
            matures: sharing.into_iter().map(mature).collect(),
            profiles,
            families,
            seeds: Words::new(seeds),
            other_seeds: Words::new(other_seeds),
            long: Words::new(long),
        })
    }

    /// Adds every site that has few mismatches to a mature. One may come twice.
    #[inline(always)]
    pub(super) fn sites(&self, packed: &Packed, sites: &mut Vec<Site>) {
        self.seeds.sites(packed, 0..packed.length, false, sites);
        self.long.sites(packed, 0..packed.length, false, sites);
    }

    /// Adds the sites in `range` of a strand that have the seed of an animal mature.
    pub(super) fn seeds(
        &self,
        packed: &Packed,
        strand: Strand,
        range: Range<usize>,
        sites: &mut Vec<Site>,
    ) {
        let words = range.start.saturating_sub(SEED.end)..packed.length.min(range.end + SEED.start);
        let mut found = Vec::new();
        for table in [&self.seeds, &self.other_seeds] {
            table.sites(packed, words.clone(), true, &mut found);
        }
        sites.extend(
            found
                .iter()
                .filter(|site| site.strand == strand && range.contains(&site.at)),
        );
    }
}
