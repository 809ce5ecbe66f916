//! Counts of words, exact (Kmer) or with mismatches (Mismatch), dense or sparse.

use fearless_simd::dispatch;

use super::{Encoder, Scratch, Skip, Unencodable, divide, within};
use crate::Result;
use crate::fold::Structure;
use crate::parallel::Workers;
use crate::sequence::{Base, N};

/// Two bits a base leave a column number inside an `i64`.
const MAX_K: i64 = 31;
/// The most words within `m` mismatches of one word.
pub(super) const MAX_NEIGHBOURS: u128 = 1 << 24;
/// The most entries that a sparse result may need, at 16 bytes each.
pub(super) const MAX_ENTRIES: u128 = 1 << 29;

pub struct Words {
    k: usize,
    /// XOR with these turns a word into each word within `m` mismatches, itself included.
    changes: Vec<u64>,
    normalize: bool,
}

/// Compressed sparse rows. A skipped row is empty.
#[derive(Default)]
pub struct Sparse {
    pub values: Vec<f64>,
    pub columns: Vec<i64>,
    pub row_lengths: Vec<i64>,
    pub skipped: Vec<(usize, Skip)>,
}

/// Calls `visit` with the number and start of each unambiguous word, and returns their count.
#[inline(always)]
pub fn each_word(bases: &[Base], k: usize, mut visit: impl FnMut(u64, usize)) -> usize {
    let mask = (1u64 << (2 * k)) - 1;
    let (mut word, mut run, mut total) = (0u64, 0, 0);
    for (at, &base) in bases.iter().enumerate() {
        word = (word << 2) | u64::from(base & 3);
        run = if base < N { run + 1 } else { 0 };
        if run >= k {
            visit(word & mask, at + 1 - k);
            total += 1;
        }
    }
    total
}

/// Adds each word's occurrences to `counts`, and returns their total.
#[inline(always)]
pub(super) fn count(bases: &[Base], k: usize, weight: f64, counts: &mut [f64]) -> usize {
    each_word(bases, k, |word, _| counts[word as usize] += weight)
}

impl Words {
    pub fn new(k: i64, m: i64, normalize: bool) -> Result<Self> {
        let k = within("k", k, 1..=MAX_K)?;
        let m = within("m", m, 0..=k - 1)?;
        let (mut shell, mut neighbours) = (1u128, 1u128);
        for j in 1..=m as u128 {
            shell = shell * 3 * (k as u128 + 1 - j) / j;
            neighbours += shell;
        }
        if neighbours > MAX_NEIGHBOURS {
            return Err(Unencodable::Neighbours { k, m, neighbours }.into());
        }
        let mismatches = |change: u64| ((change | (change >> 1)) & (u64::MAX / 3)).count_ones();
        let mut changes = vec![0];
        for shift in (0..2 * k).step_by(2) {
            for index in 0..changes.len() {
                let change = changes[index];
                if i64::from(mismatches(change)) < m {
                    changes.extend([1, 2, 3].map(|step| change | (step << shift)));
                }
            }
        }
        Ok(Self {
            k: k as usize,
            changes,
            normalize,
        })
    }

    fn divisor(&self, words: usize) -> f64 {
        if self.normalize {
            words as f64 * self.changes.len() as f64
        } else {
            1.0
        }
    }

    pub fn sparse(&self, sequences: &[&[Base]], workers: &Workers) -> Result<Sparse> {
        let columns = self.columns() as u128;
        let listed = |bases: &&[Base]| {
            let distinct = columns.min((bases.len() + 1).saturating_sub(self.k) as u128);
            distinct * self.changes.len() as u128
        };
        let kept: u128 = sequences.iter().map(|s| listed(s).min(columns)).sum();
        let entries = kept.max(sequences.iter().map(listed).max().unwrap_or(0));
        if entries > MAX_ENTRIES {
            return Err(Unencodable::Entries(entries).into());
        }
        let mut whole = Sparse::default();
        // A round at a time, so that only a small part of the result is ever held twice.
        for round in sequences.chunks(4096) {
            let rows = workers.map(round.iter(), Vec::new, |words, bases| {
                Ok(self.sparse_row(bases, words))
            })?;
            for (bases, row) in round.iter().zip(rows) {
                if row.is_empty() {
                    let skip = Skip::by_length(self, bases, false).unwrap_or(Skip::Ambiguous);
                    whole.skipped.push((whole.row_lengths.len(), skip));
                }
                whole.row_lengths.push(row.len() as i64);
                whole.columns.extend(row.iter().map(|&(w, _)| w as i64));
                whole.values.extend(row.iter().map(|&(_, value)| value));
            }
        }
        Ok(whole)
    }

    fn sparse_row(&self, bases: &[Base], words: &mut Vec<u64>) -> Vec<(u64, f64)> {
        words.clear();
        let divisor = self.divisor(each_word(bases, self.k, |word, _| words.push(word)));
        words.sort_unstable();
        let mut row = Vec::with_capacity(words.len().min(self.columns()) * self.changes.len());
        for same in words.chunk_by(u64::eq) {
            let (word, count) = (same[0], same.len() as f64);
            row.extend(self.changes.iter().map(|change| (word ^ change, count)));
        }
        row.sort_unstable_by_key(|&(word, _)| word);
        row.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
            next.0 == kept.0
        });
        row.iter_mut().for_each(|(_, value)| *value /= divisor);
        row.shrink_to_fit();
        row
    }
}

impl Encoder for Words {
    fn columns(&self) -> usize {
        1 << (2 * self.k)
    }

    fn shortest(&self) -> usize {
        self.k
    }

    fn fill(
        &self,
        scratch: &mut Scratch,
        bases: &[Base],
        _: Option<&Structure>,
        row: &mut [f64],
    ) -> Result<bool> {
        let words = if self.changes.len() == 1 {
            count(bases, self.k, 1.0, row)
        } else {
            // The counts go back to zero as they are read.
            scratch.values.resize(row.len(), 0.0);
            let words = count(bases, self.k, 1.0, &mut scratch.values);
            for (word, count) in scratch.values.iter_mut().enumerate() {
                let count = std::mem::take(count);
                if count > 0.0 {
                    if self.changes.len() > 1024 {
                        scratch.workers.check()?;
                    }
                    for &change in &self.changes {
                        row[word ^ change as usize] += count;
                    }
                }
            }
            words
        };
        if self.normalize {
            dispatch!(scratch.level, _ => divide(row, self.divisor(words)));
        }
        Ok(words > 0)
    }
}
