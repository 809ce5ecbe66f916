//! What the essentiality model reads in a hairpin: words of known miRNAs, and its core.

use std::cmp::Reverse;

use super::encoders::each_word;
use crate::parallel::Workers;
use crate::precursor::{CORE, Stem, geometry, main_stem};
use crate::sequence::Base;
use crate::{Error, Result, fold};

/// The bases in a word.
const WORD: usize = 12;
/// Two words this far apart cannot be variants of one mature miRNA.
const OTHER_ARM: usize = 20;
const FILTER_BITS: usize = 1 << 20;

/// A word's row in the table, and where it starts in the hairpin.
#[derive(Clone, Copy)]
pub struct Hit {
    pub entry: usize,
    pub start: usize,
}

pub struct WordTable {
    /// Two bits a base, ascending.
    words: Vec<u32>,
    strengths: Vec<u32>,
    /// One bit for the last ten bases of each word. It spares nearly every search.
    filter: Vec<u64>,
}

impl WordTable {
    pub fn new(words: Vec<u32>, strengths: Vec<u32>) -> Result<Self> {
        if words.len() != strengths.len() || !words.is_sorted_by(|a, b| a < b) {
            return Err(Error::Invalid(
                "conserved words must ascend, each with one strength".into(),
            ));
        }
        let mut filter = vec![0; FILTER_BITS / 64];
        for bit in words.iter().map(|&word| word as usize % FILTER_BITS) {
            filter[bit / 64] |= 1 << (bit % 64);
        }
        Ok(Self {
            words,
            strengths,
            filter,
        })
    }

    fn find(&self, bases: &[Base], hits: &mut Vec<Hit>) {
        hits.clear();
        each_word(bases, WORD, |word, start| {
            let bit = word as usize % FILTER_BITS;
            if (self.filter[bit / 64] >> (bit % 64)) & 1 == 1
                && let Ok(entry) = self.words.binary_search(&(word as u32))
            {
                hits.push(Hit { entry, start });
            }
        });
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

/// The geometry and content of each hairpin above its likely Drosha cut. Flanks do not enter.
pub fn cores(sequences: &[&[Base]], workers: &Workers) -> Result<Vec<[f32; CORE]>> {
    let mut rows = Vec::with_capacity(sequences.len());
    for block in sequences.chunks(1 << 14) {
        let folded = fold::fold(block, workers)?;
        let items = block.chunks(64).zip(folded.chunks(64));
        let parts = workers.map(items, Stem::default, |stem, (sequences, folded)| {
            let describe = |(bases, folded): (&&[Base], &fold::Folded)| {
                stem.set(bases, main_stem(&folded.structure).into_iter());
                let values = geometry(bases, stem, stem.likely_cut());
                std::array::from_fn(|index| values[index])
            };
            let pairs = sequences.iter().zip(folded);
            Ok(pairs.map(describe).collect::<Vec<[f32; CORE]>>())
        })?;
        rows.extend(parts.into_iter().flatten());
    }
    Ok(rows)
}
