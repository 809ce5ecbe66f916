//! The matches of a library in one piece of a genome.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::index::{Index, Packed, Site};
use super::matching::{FARTHEST, Judges, Match, Matcher};
use crate::Result;
use crate::parallel::Workers;

/// Paralogues that keep only the seed are sought this far from a good match, on its strand.
const NEIGHBOURHOOD: usize = 1500;

/// How far from the 5' end of a mature a base can decide its match.
pub const MARGIN: usize = NEIGHBOURHOOD + FARTHEST + 32;

/// Memory that one thread reuses between pieces.
pub struct Searcher<'a> {
    index: &'a Index,
    level: Level,
    matcher: Matcher<'a>,
    packed: Packed,
    sites: Vec<Site>,
}

impl<'a> Searcher<'a> {
    pub fn new(index: &'a Index, judges: Judges<'a>, level: Level) -> Self {
        Self {
            index,
            level,
            matcher: Matcher::new(index, judges, level),
            packed: Packed::default(),
            sites: Vec::new(),
        }
    }

    /// The matches whose mature has its 5' end in `own`, by strand and place.
    pub fn search(
        &mut self,
        letters: &[u8],
        own: Range<usize>,
        workers: &Workers,
    ) -> Result<Vec<Match>> {
        self.sites.clear();
        dispatch!(self.level, _ => {
            self.packed.set(letters);
            self.matcher.load(letters);
            self.index.sites(&self.packed, &mut self.sites);
        });
        let mut matches = self.matches(false, workers)?;

        self.sites.clear();
        let mut searched = None;
        for gene in matches.iter().filter(|found| found.is_convincing()) {
            let (strand, at) = (gene.strand, gene.at);
            let first = match searched {
                Some((same, end)) if same == strand => at.saturating_sub(NEIGHBOURHOOD).max(end),
                _ => at.saturating_sub(NEIGHBOURHOOD),
            };
            let near = first..letters.len().min(at + NEIGHBOURHOOD + 1);
            searched = Some((strand, near.end));
            self.index
                .seeds(&self.packed, strand, near, &mut self.sites);
        }
        // Of two matches of a family at one place, the sort keeps the better first.
        matches.extend(self.matches(true, workers)?);
        matches.retain(|found| own.contains(&found.at));
        let key = |found: &Match| {
            let profile = &self.index.profiles[found.profile];
            (found.strand, found.at, profile.family, profile.arm)
        };
        matches.sort_by(|a, b| key(a).cmp(&key(b)).then(b.bits().total_cmp(&a.bits())));
        matches.dedup_by_key(|found| key(found));
        Ok(matches)
    }

    fn matches(&mut self, near_a_gene: bool, workers: &Workers) -> Result<Vec<Match>> {
        self.sites.sort_unstable();
        self.sites.dedup();
        let mut matches = Vec::new();
        for batch in self
            .sites
            .chunk_by(|a, b| (a.strand, a.at / 4096) == (b.strand, b.at / 4096))
        {
            workers.check()?;
            for same in batch.chunk_by(|a, b| a.at == b.at) {
                self.matcher.examine(same, near_a_gene, &mut matches);
            }
        }
        Ok(matches)
    }
}
