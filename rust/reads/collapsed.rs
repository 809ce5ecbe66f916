//! The counts that collapsers write into names.

use foldhash::HashSet;

use crate::sequence::Base;

/// A way to write a count into a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// `seq_1_x146`: miRDeep2 and seqcluster.
    Times,
    /// `ACGT(3)`: the UEA Workbench.
    Brackets,
    /// `name;size=41`: USEARCH and VSEARCH.
    Size,
    /// `seq1_41024` and `1-41024`: miRge and fastx_collapser.
    Ranked,
}

impl Naming {
    /// How the names of a file's first records hold counts, if the file is collapsed.
    pub fn of<'a>(records: impl Iterator<Item = (&'a [u8], &'a [Base])> + Clone) -> Option<Self> {
        let fits = |naming: &Self| {
            records
                .clone()
                .all(|(name, _)| naming.split(name).is_some())
        };
        let all = [Self::Times, Self::Brackets, Self::Size, Self::Ranked];
        let naming = all.into_iter().find(fits)?;
        let total = records.clone().count();
        let parts = records.filter_map(|(name, bases)| Some((naming.split(name)?, bases)));
        let collapsed = match naming {
            // Serial numbers look the same, as in `lane1_7`, but their stems or sequences repeat.
            Self::Ranked => {
                let stems: HashSet<_> = parts.clone().map(|((stem, _), _)| stem).collect();
                let sequences: HashSet<_> = parts.map(|(_, bases)| bases).collect();
                stems.len() == total && sequences.len() == total
            }
            // Joined collapsed files repeat a sequence now and then, but hardly with one count.
            _ => {
                let mut seen = HashSet::default();
                let copies = parts.filter(|&((_, n), bases)| n > 3 && !seen.insert((n, bases)));
                10 * copies.count() <= total
            }
        };
        (total > 0 && collapsed).then_some(naming)
    }

    pub fn count(self, name: &[u8]) -> Option<u64> {
        self.split(name).map(|(_, count)| count)
    }

    /// What comes before the count, and the count.
    fn split(self, name: &[u8]) -> Option<(&str, u64)> {
        let id = str::from_utf8(name.split(u8::is_ascii_whitespace).next()?).ok()?;
        let (stem, digits) = match self {
            Self::Times => id.rsplit_once("_x")?,
            Self::Brackets => id.strip_suffix(')')?.rsplit_once('(')?,
            Self::Size => {
                let (stem, rest) = id.split_once(";size=")?;
                (stem, rest.split(';').next()?)
            }
            Self::Ranked => {
                let ranked = |(rank, _): &(&str, &str)| rank.parse::<u64>().is_ok();
                let mirge = || id.strip_prefix("seq")?.split_once('_');
                id.split_once('-').or_else(mirge).filter(ranked)?
            }
        };
        let is_number = !digits.is_empty() && digits.bytes().all(|c| c.is_ascii_digit());
        is_number.then(|| (stem, digits.parse().unwrap_or(u64::MAX)))
    }
}
