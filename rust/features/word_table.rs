//! A table of words, of known miRNAs or of repeats, to be found in hairpins.

use std::cmp::Reverse;

use super::encoders::each_word;
use crate::Refusal;
use crate::sequence::Base;

/// The most bases in a word.
const LONGEST: usize = 16;
/// Two words this far apart cannot be variants of one mature miRNA.
const OTHER_ARM: usize = 20;
const FILTER_BITS: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
#[error("words must ascend, each with one strength, and have 1 to {LONGEST} bases")]
pub struct BadWords;

impl Refusal for BadWords {}

/// A word's row in the table, and where it starts in the hairpin.
#[derive(Clone, Copy)]
pub struct Hit {
    pub entry: usize,
    pub start: usize,
}

pub struct WordTable {
    length: usize,
    /// Two bits a base, ascending.
    words: Vec<u32>,
    strengths: Vec<u32>,
    /// One bit for the last ten bases of each word. It spares nearly every search.
    filter: Vec<u64>,
}

impl WordTable {
    /// For words of `length` bases.
    pub fn new(words: Vec<u32>, strengths: Vec<u32>, length: usize) -> Result<Self, BadWords> {
        let ascending = words.is_sorted_by(|a, b| a < b);
        if words.len() != strengths.len() || !ascending || !(1..=LONGEST).contains(&length) {
            return Err(BadWords);
        }
        let mut filter = vec![0; FILTER_BITS / 64];
        for bit in words.iter().map(|&word| word as usize % FILTER_BITS) {
            filter[bit / 64] |= 1 << (bit % 64);
        }
        Ok(Self {
            length,
            words,
            strengths,
            filter,
        })
    }

    fn find(&self, bases: &[Base], hits: &mut Vec<Hit>) {
        hits.clear();
        each_word(bases, self.length, |word, start| {
            let bit = word as usize % FILTER_BITS;
            if (self.filter[bit / 64] >> (bit % 64)) & 1 == 1
                && let Ok(entry) = self.words.binary_search(&(word as u32))
            {
                hits.push(Hit { entry, start });
            }
        });
    }

    /// The share of the words of `bases` that are in the table.
    pub fn share(&self, bases: &[Base], hits: &mut Vec<Hit>) -> f32 {
        self.find(bases, hits);
        hits.len() as f32 / (bases.len().saturating_sub(self.length) + 1) as f32
    }

    /// The strengths of a hairpin's different words, in falling order.
    pub fn strengths(&self, bases: &[Base], hits: &mut Vec<Hit>) -> Vec<u32> {
        self.find(bases, hits);
        let mut found: Vec<_> = hits
            .iter()
            .map(|hit| (u64::from(self.strengths[hit.entry]) << 32) | hit.entry as u64)
            .collect();
        found.sort_unstable();
        found.dedup();
        found.iter().rev().map(|key| (key >> 32) as u32).collect()
    }

    /// The strongest word of a hairpin, and the strongest on its other arm. The first wins a tie.
    pub fn arms(&self, bases: &[Base], hits: &mut Vec<Hit>) -> [Option<Hit>; 2] {
        self.find(bases, hits);
        let rank = |hit: &Hit| Reverse(self.strengths[hit.entry]);
        let best = hits.iter().copied().min_by_key(rank);
        let apart = |hit: &Hit| best.is_some_and(|b| b.start.abs_diff(hit.start) >= OTHER_ARM);
        [best, hits.iter().copied().filter(apart).min_by_key(rank)]
    }
}
