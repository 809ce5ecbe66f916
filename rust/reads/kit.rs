//! What a library's kit added to its inserts, found from the reads themselves.

use foldhash::{HashMap, HashSet};
use memchr::memmem;

use super::adapter::Adapter;
use crate::Refusal;
use crate::sequence::{Base, G, N, Strand, encode};

const QIASEQ: &str = "QIAseq miRNA";
const TRUSEQ: &str = "TruSeq small RNA or NEXTflex v4";
const POLY_A: &str = "SMARTer or CATS";
const LISTED: [(&str, &[u8]); 7] = [
    (TRUSEQ, b"TGGAATTCTCGGGTGCCAAGG"),
    ("NEBNext", b"AGATCGGAAGAGCACACGTCT"),
    (QIASEQ, b"AACTGTAGGCACCATCAAT"),
    ("Illumina v1.5", b"ATCTCGTATGCCGTCTTCTGCTTG"),
    ("Illumina v1", b"TCGTATGCCGTCTTCTGCTTG"),
    ("BGI or MGI", b"AGTCGGAGGCCAAGCGGTCTTAGG"),
    (POLY_A, b"AAAAAAAAAA"),
];
/// An adapter is recognised by this many of its first bases.
const WORD: usize = 10;
/// The bases that are kept of an adapter in no list.
const UNLISTED_LENGTH: usize = 21;
/// Reads vote on the adapter only if they differ in this many first bases, so that the bases of
/// one abundant miRNA are never taken for it.
const PREFIX: usize = 12;
const VOTERS: usize = 2000;
/// The most random bases at either end of an insert.
const MAX_RANDOM: usize = 8;
/// The bases that template switching adds to a 5' end.
const SWITCH: usize = 3;
pub const MAX_UMI: usize = 16;

#[derive(Debug, thiserror::Error)]
#[error("an adapter is 6 or more of the letters A, C, G and T, or none; not {0:?}")]
pub struct BadAdapter(String);

impl Refusal for BadAdapter {}

/// What the user says about adapters.
#[derive(Clone, Debug, Default)]
pub enum Trimming {
    #[default]
    Find,
    Given(Vec<Base>),
    Done,
}

impl Trimming {
    pub fn parse(text: &str) -> Result<Self, BadAdapter> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(Self::Done);
        }
        let bases = text.trim().bytes().map(|c| encode(c).filter(|&b| b < N));
        match bases.collect::<Option<Vec<_>>>() {
            Some(mut bases) if bases.len() >= 6 => {
                bases.truncate(Adapter::MAX_LENGTH);
                Ok(Self::Given(bases))
            }
            _ => Err(BadAdapter(text.into())),
        }
    }
}

/// A read is `random[0]` bases, the insert, `random[1]` bases, the adapter and `umi` bases.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kit {
    /// Empty if the reads hold none.
    pub adapter: Vec<Base>,
    pub random: [usize; 2],
    pub umi: usize,
}

impl Kit {
    /// From reads and how often each occurs.
    pub fn find(sample: &[(&[Base], u64)], trimming: &Trimming) -> Self {
        let mut prefixes = HashSet::default();
        let voters: Vec<_> = (sample.iter().map(|&(read, _)| &read[..read.len().min(100)]))
            .filter(|read| read.len() >= PREFIX)
            .filter(|read| prefixes.insert(&read[..PREFIX]))
            .take(VOTERS)
            .collect();
        let trimmed = looks_trimmed(&voters);
        let mut adapter = match trimming {
            Trimming::Done => return Self::default(),
            Trimming::Given(given) if trimmed && share(&voters, given) < 0.05 => Vec::new(),
            Trimming::Given(given) => given.clone(),
            Trimming::Find if trimmed => leftmost_listed(&voters, 0.3).unwrap_or_default(),
            Trimming::Find => adapter_of(&voters).unwrap_or_default(),
        };
        let mut kit = Self::default();
        match listed(&adapter) {
            // A user may give more of it, or less, but the UMI starts where it ends.
            Some((QIASEQ, whole)) => (adapter, kit.umi) = (whole, 12),
            None if !adapter.is_empty() => {
                if let Some((start, length)) = umi_after(&voters, &adapter) {
                    (adapter, kit.umi) = (start, length);
                }
            }
            _ => {}
        }
        let finder = (!adapter.is_empty()).then(|| Adapter::new(&adapter));
        let cut = |&(read, count): &(&'_ [Base], u64)| {
            let end = finder.as_ref().map_or(Some(read.len()), |a| a.find(read));
            end.map(|end| (end, count))
        };
        let inserts: Vec<_> = (sample.iter())
            .filter_map(|read| cut(read).map(|(end, count)| (&read.0[..end], count)))
            .filter(|(insert, _)| (MAX_RANDOM + PREFIX..=45).contains(&insert.len()))
            .collect();
        let random = [false, true].map(|from_3p| random_bases(&inserts, from_3p));
        // One variable base at an end is the RNA's own: a tail, or a loose cut.
        kit.random = random.map(|found| found.filter(|&bases| bases > 1).unwrap_or(0));
        if matches!(listed(&adapter), Some((POLY_A, _))) {
            let with_g = inserts.iter().filter(|(insert, _)| insert[SWITCH - 1] == G);
            let switched = random[0] != Some(0) || 2 * with_g.count() > inserts.len();
            kit.random = [if switched { SWITCH } else { 0 }, 0];
        }
        Self { adapter, ..kit }
    }

    pub fn name(&self) -> &'static str {
        match listed(&self.adapter) {
            Some((TRUSEQ, _)) if self.random == [4, 4] => "NEXTflex v3 or earlier",
            Some((name, _)) => name,
            None if self.adapter.is_empty() => "",
            None => "unlisted",
        }
    }
}

fn kits() -> impl Iterator<Item = (&'static str, Vec<Base>)> {
    (LISTED.into_iter()).map(|(name, letters)| (name, Strand::Forward.read(letters)))
}

fn listed(adapter: &[Base]) -> Option<(&'static str, Vec<Base>)> {
    kits().find(|(_, bases)| adapter.starts_with(&bases[..WORD]))
}

/// Untrimmed reads are as long as the run had cycles, which is more than a small RNA's length.
fn looks_trimmed(reads: &[&[Base]]) -> bool {
    let mut lengths: Vec<_> = reads.iter().map(|read| read.len()).collect();
    lengths.sort_unstable();
    let median = lengths.get(lengths.len() / 2).copied().unwrap_or(0);
    let usual = lengths.iter().filter(|&&length| length == median).count();
    median <= 30 || 2 * usual < lengths.len()
}

/// The reads that hold the start of an adapter, and where.
fn holders<'a>(reads: &[&'a [Base]], adapter: &[Base]) -> Vec<(&'a [Base], usize)> {
    let word = memmem::Finder::new(&adapter[..adapter.len().min(WORD)]);
    let held = reads.iter().map(|&read| Some((read, word.find(read)?)));
    held.flatten().collect()
}

fn share(reads: &[&[Base]], adapter: &[Base]) -> f64 {
    holders(reads, adapter).len() as f64 / reads.len().max(1) as f64
}

/// Of the listed adapters that are common, the first in the read: others follow it in the construct.
fn leftmost_listed(reads: &[&[Base]], least: f64) -> Option<Vec<Base>> {
    let top = (kits().map(|(_, bases)| share(reads, &bases))).fold(0.0, f64::max);
    let common = kits().filter(|(name, bases)| {
        let least = if *name == POLY_A { 0.3 } else { least };
        share(reads, bases) >= least.max(0.6 * top)
    });
    let position = |bases: &Vec<Base>| {
        let held = holders(reads, bases);
        10 * held.iter().map(|&(_, at)| at).sum::<usize>() / held.len()
    };
    common.map(|(_, bases)| bases).min_by_key(position)
}

fn adapter_of(reads: &[&[Base]]) -> Option<Vec<Base>> {
    let known = leftmost_listed(reads, 0.03);
    let Some(shared) = shared_sequence(reads) else {
        return known;
    };
    let overlaps = |known: &Vec<Base>| {
        memmem::find(&shared, &known[..WORD]).is_some_and(|extra| extra <= MAX_RANDOM)
    };
    match listed(&shared) {
        Some((_, whole)) => Some(whole),
        // A few kinds of insert may share their last bases by chance.
        None if reads.len() < 200 && known.as_ref().is_some_and(overlaps) => known,
        None => Some(shared[..shared.len().min(UNLISTED_LENGTH)].to_vec()),
    }
}

/// The first sequence that follows many different inserts.
fn shared_sequence(reads: &[&[Base]]) -> Option<Vec<Base>> {
    // For each word: its reads, the sum of its first positions in them, and the last such read.
    let mut words = HashMap::<&[Base; WORD], (usize, usize, usize)>::default();
    for (number, read) in reads.iter().enumerate() {
        for (at, word) in read.array_windows().enumerate() {
            let (count, positions, last) = words.entry(word).or_insert((0, 0, usize::MAX));
            if *last != number {
                (*count, *positions, *last) = (*count + 1, *positions + at, number);
            }
        }
    }
    words.retain(|word, (count, positions, _)| *positions >= 15 * *count && !word.contains(&N));
    let top = words.values().map(|&(count, ..)| count).max()?;
    if top < 5 || 10 * top < 3 * reads.len() {
        return None;
    }
    let common = words.iter().filter(|(_, votes)| 10 * votes.0 >= 7 * top);
    let (word, _) = common.min_by_key(|&(word, votes)| (100 * votes.1 / votes.0, *word))?;
    let held = holders(reads, &word[..]);
    let agreed = |offset| consensus(&held, offset).filter(|&(_, share)| share >= 0.8);
    let back = (1..).take_while(|&back| agreed(-back).is_some()).count() as isize;
    let shared: Vec<_> = (-back..).map_while(agreed).map(|(base, _)| base).collect();
    // What begins near the start of the reads is an insert that most of them have.
    let inserts = held.iter().filter(|&&(_, at)| at as isize - back >= 10);
    (shared.len() >= WORD && 2 * inserts.count() >= held.len()).then_some(shared)
}

/// The commonest base at `offset` from the given positions, and its share, if many reads reach it.
fn consensus(held: &[(&[Base], usize)], offset: isize) -> Option<(Base, f64)> {
    let mut votes = [0; N as usize + 1];
    for &(read, at) in held {
        if let Some(&base) = at.checked_add_signed(offset).and_then(|at| read.get(at)) {
            votes[usize::from(base)] += 1;
        }
    }
    let total: usize = votes.iter().sum();
    let base = (0..N).max_by_key(|&base| votes[usize::from(base)])?;
    let share = votes[usize::from(base)] as f64 / total as f64;
    (total >= 3 && 4 * total >= held.len()).then_some((base, share))
}

/// If the adapter is followed by a run of random bases and then by fixed ones again: the adapter
/// up to that run, and the run's length.
fn umi_after(reads: &[&[Base]], adapter: &[Base]) -> Option<(Vec<Base>, usize)> {
    let held = holders(reads, adapter);
    let columns: Vec<_> = (0..).map_while(|at| consensus(&held, at)).collect();
    let start = columns.iter().position(|&(_, share)| share < 0.6)?;
    let length = columns[start..].iter().position(|c| c.1 >= 0.8)?;
    // A sample's barcode lies farther on.
    let is_umi = held.len() >= 30 && start <= 25 && (8..=MAX_UMI).contains(&length);
    is_umi.then(|| (columns[..start].iter().map(|c| c.0).collect(), length))
}

/// The number of bases at one end in which copies of one RNA differ as often as chance has it.
/// `None` if too few RNAs have several copies to tell.
fn random_bases(inserts: &[(&[Base], u64)], from_3p: bool) -> Option<usize> {
    let mut copies = HashMap::<_, [[u64; N as usize + 1]; MAX_RANDOM + 1]>::default();
    for &(insert, count) in inserts {
        let last = insert.len() - 1;
        let core = match from_3p {
            true => &insert[last + 1 - MAX_RANDOM - PREFIX..=last - MAX_RANDOM],
            false => &insert[MAX_RANDOM..MAX_RANDOM + PREFIX],
        };
        for (at, votes) in copies.entry(core).or_default().iter_mut().enumerate() {
            votes[usize::from(insert[if from_3p { last - at } else { at }])] += count.min(1 << 20);
        }
    }
    // In thousandths, so that the sum does not depend on the order of the map.
    let agreement = |votes: &[u64; N as usize + 1]| {
        let pairs = |n: u64| u128::from(n) * u128::from(n.saturating_sub(1));
        let called = &votes[..usize::from(N)];
        1000 * called.iter().map(|&n| pairs(n)).sum::<u128>() / pairs(called.iter().sum()).max(1)
    };
    copies.retain(|_, votes| votes[0].iter().sum::<u64>() >= 4);
    let is_random = |&at: &usize| {
        let total: u128 = copies.values().map(|votes| agreement(&votes[at])).sum();
        total < 500 * copies.len() as u128
    };
    (!copies.is_empty()).then(|| (0..MAX_RANDOM).take_while(is_random).count())
}
