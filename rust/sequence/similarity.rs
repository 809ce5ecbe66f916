//! Single-linkage groups of similar sequences.
//!
//! Two sequences are linked if they share a 20-mer, as relatives with one mature miRNA do, or if
//! the shorter aligns within the longer at 80% identity. Pairs are aligned only where they share a
//! few 10-mers. Words of low complexity count for neither, or repeats would chain everything.

use super::{Base, N};
use crate::Result;
use crate::parallel::Workers;

const LINK: usize = 20;
const SEED: usize = 10;
/// Of the longer sequences that hold a seed, only this many, the nearest in length, are looked
/// at. That keeps the time linear, and a large family still joins up through its neighbours.
const NEIGHBOURS: usize = 64;

/// Disjoint sets.
struct Sets(Vec<usize>);

impl Sets {
    fn root(&mut self, mut item: usize) -> usize {
        while self.0[item] != item {
            self.0[item] = self.0[self.0[item]];
            item = self.0[item];
        }
        item
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}

/// The words of `size` bases, two bits each, without N and with at least `size / 2` different
/// trinucleotides.
fn words(bases: &[Base], size: usize) -> impl Iterator<Item = u64> {
    let (mut word, mut run) = (0u64, 0);
    bases.iter().filter_map(move |&base| {
        word = (word << 2 | u64::from(base & 3)) & ((1 << (2 * size)) - 1);
        run = if base < N { run + 1 } else { 0 };
        let triplets = (0..size - 2).fold(0u64, |seen, i| seen | 1 << (word >> (2 * i) & 63));
        (run >= size && triplets.count_ones() as usize >= size / 2).then_some(word)
    })
}

/// A sequence prepared for Myers's bit-vector alignment (1999), 64 bases a block.
struct Pattern {
    len: usize,
    matches: Vec<[u64; 5]>,
}

impl Pattern {
    fn new(bases: &[Base]) -> Self {
        let mut matches = vec![[0; 5]; bases.len().div_ceil(64)];
        for (i, &base) in bases.iter().enumerate().filter(|&(_, &base)| base < N) {
            matches[i / 64][base as usize] |= 1 << (i % 64);
        }
        Self {
            len: bases.len(),
            matches,
        }
    }

    /// Whether some stretch of `text` is within `limit` edits of the whole pattern.
    fn occurs_in(&self, text: &[Base], limit: usize) -> bool {
        let mut vertical = vec![(u64::MAX, 0u64); self.matches.len()];
        let (mut distance, last) = (self.len, (self.len - 1) % 64);
        text.iter().any(|&base| {
            let (mut rise, mut fall) = (0u64, 0u64);
            for ((plus, minus), matches) in vertical.iter_mut().zip(&self.matches) {
                let (rose, fell) = (rise >> 63, fall >> 63);
                let equal = matches[base as usize];
                let (down, equal) = (equal | *minus, equal | fell);
                let across = ((equal & *plus).wrapping_add(*plus) ^ *plus) | equal;
                (rise, fall) = (*minus | !(across | *plus), *plus & across);
                let (risen, fallen) = (rise << 1 | rose, fall << 1 | fell);
                (*plus, *minus) = (fallen | !(down | risen), risen & down);
            }
            distance = distance + (rise >> last & 1) as usize - (fall >> last & 1) as usize;
            distance <= limit
        })
    }
}

/// For each sequence, the index of the first one in its group.
pub fn groups(sequences: &[&[Base]], workers: &Workers) -> Result<Vec<usize>> {
    let mut sets = Sets((0..sequences.len()).collect());
    // Longest first, then by content, so that the order of the input changes nothing.
    let mut order: Vec<usize> = (0..sequences.len()).collect();
    order.sort_unstable_by_key(|&i| (std::cmp::Reverse(sequences[i].len()), sequences[i]));
    order.dedup_by(|a, b| {
        let same = sequences[*a] == sequences[*b];
        if same {
            sets.join(*a, *b);
        }
        same
    });
    link_shared_words(sequences, &order, &mut sets, workers)?;
    link_aligned(sequences, &order, &mut sets, workers)?;
    Ok((0..sequences.len()).map(|i| sets.root(i)).collect())
}

fn link_shared_words(
    sequences: &[&[Base]],
    order: &[usize],
    sets: &mut Sets,
    workers: &Workers,
) -> Result<()> {
    // Sorted in parts, between which the job can be stopped.
    let mut parts = vec![Vec::new(); 256];
    for &i in order {
        workers.check()?;
        words(sequences[i], LINK)
            .for_each(|word| parts[word as usize & 255].push(((word >> 8) as u32, i as u32)));
    }
    for mut part in parts {
        workers.check()?;
        part.sort_unstable_by_key(|&(word, _)| word);
        for pair in part.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            sets.join(pair[0].1 as usize, pair[1].1 as usize);
        }
    }
    Ok(())
}

fn link_aligned(
    sequences: &[&[Base]],
    order: &[usize],
    sets: &mut Sets,
    workers: &Workers,
) -> Result<()> {
    // For each seed, a range of `holders` that fills as the sequences go by.
    let mut ranges = vec![(0usize, 0usize); 1 << (2 * SEED)];
    for word in order.iter().flat_map(|&i| words(sequences[i], SEED)) {
        ranges[word as usize].1 += 1;
    }
    let mut total = 0;
    for range in &mut ranges {
        (*range, total) = ((total, total), total + range.1);
    }
    let mut holders = vec![0u32; total];
    let (mut shared, mut met) = (vec![0u32; sequences.len()], Vec::new());
    for &i in order {
        workers.check()?;
        let bases = sequences[i];
        for word in words(bases, SEED) {
            let (start, end) = &mut ranges[word as usize];
            if *end > *start && holders[*end - 1] == i as u32 {
                continue;
            }
            for &other in &holders[end.saturating_sub(NEIGHBOURS).max(*start)..*end] {
                if shared[other as usize] == 0 {
                    met.push(other as usize);
                }
                shared[other as usize] += 1;
            }
            holders[*end] = i as u32;
            *end += 1;
        }
        let (pattern, enough) = (Pattern::new(bases), (bases.len() / 40).max(3));
        for other in met.drain(..) {
            if std::mem::take(&mut shared[other]) as usize >= enough
                && sets.root(other) != sets.root(i)
                && pattern.occurs_in(sequences[other], bases.len() / 5)
            {
                sets.join(i, other);
            }
        }
    }
    Ok(())
}
