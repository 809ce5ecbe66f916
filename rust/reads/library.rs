//! A library: its files read, trimmed and collapsed.

use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::adapter::Adapter;
use super::collapsed::Naming;
use super::kit::{Kit, Trimming};
use super::records::{self, Fault};
use super::tag::{ANCHOR, Tag};
use crate::Result;
use crate::parallel::Workers;
use crate::sequence::{Base, N};

/// A longer insert is no small RNA.
pub const MAX_INSERT: usize = 50;
/// The first records of a file, which show its kit and whether it is collapsed.
const SAMPLE: usize = 30_000;
/// Tags that are counted together, so that their cache misses overlap.
const BATCH: usize = 512;
/// Bases past this are not looked at.
const MAX_READ: usize = 320;
/// No sequencer's read is this short, so one that is has been trimmed.
const TRIMMED: usize = 30;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub trimming: Trimming,
    pub umi_dedup: bool,
}

/// What one file held.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub kit: Kit,
    pub collapsed: bool,
    /// Whether the reads are long enough to hold the kit's UMI.
    pub has_umi: bool,
}

/// Every read is in one of the five numbers of lost reads, or in `counts`.
#[derive(Clone, Debug, Default)]
pub struct Library {
    pub runs: Vec<Run>,
    pub reads: u64,
    pub no_adapter: u64,
    pub too_short: u64,
    pub too_long: u64,
    pub ambiguous: u64,
    pub duplicates: u64,
    /// The reads by the length of their insert.
    pub lengths: Vec<u64>,
    /// Ascending.
    pub tags: Vec<Tag>,
    pub counts: Vec<u32>,
}

impl Library {
    /// `progress` is told each further number of bytes taken from the files.
    pub fn load(
        paths: &[PathBuf],
        options: &Options,
        workers: &Workers,
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Self> {
        let mut tally = Tally::default();
        tally.library.lengths.resize(MAX_INSERT + 1, 0);
        for path in paths {
            let add = |trimmer: &Trimmer, read: &[Base], count| tally.add(trimmer, read, count);
            let run = each(path, options, workers, progress, add)?;
            tally.library.runs.push(run);
        }
        Ok(tally.finish())
    }

    pub fn count(&self, tag: Tag) -> u32 {
        self.tags
            .binary_search(&tag)
            .map_or(0, |at| self.counts[at])
    }
}

/// The insert of each record of a file, if it has one, as [`Library::load`] cuts it.
pub fn inserts(
    path: &Path,
    options: &Options,
    workers: &Workers,
) -> Result<Vec<Option<Vec<Base>>>> {
    let mut inserts = Vec::new();
    each(path, options, workers, &|_| (), |trimmer, read, _| {
        inserts.push(trimmer.cut(read).map(|(insert, _)| read[insert].to_vec()));
        Ok(())
    })?;
    Ok(inserts)
}

/// Visits each read of a file with its count, and with the trimmer that its first reads call for.
fn each(
    path: &Path,
    options: &Options,
    workers: &Workers,
    progress: &(dyn Fn(u64) + Sync),
    mut visit: impl FnMut(&Trimmer, &[Base], u64) -> std::result::Result<(), Fault>,
) -> Result<Run> {
    let mut sample = Sample::new();
    let mut trimmer = None;
    // The last call, with no record, settles a file that is shorter than the sample.
    records::each(path, workers, progress, |record| {
        let read = record.map(|r| (r.name, &r.bases[..r.bases.len().min(MAX_READ)], r.weight));
        match (&trimmer, read) {
            (Some(trimmer), Some((name, read, weight))) => {
                return visit(trimmer, read, Trimmer::count(trimmer, name, weight)?);
            }
            (Some(_), None) => return Ok(()),
            (None, Some((name, read, weight))) => sample.push((name.into(), read.into(), weight)),
            (None, None) => {}
        }
        if read.is_none() || sample.len() == SAMPLE {
            let trimmer = trimmer.insert(Trimmer::new(&sample, options));
            for (name, read, weight) in sample.drain(..) {
                visit(trimmer, &read, trimmer.count(&name, weight)?)?;
            }
        }
        Ok(())
    })?;
    Ok(trimmer.map(|trimmer| trimmer.run).unwrap_or_default())
}

/// Names, reads and weights.
type Sample = Vec<(Box<[u8]>, Box<[Base]>, Option<u32>)>;

struct Trimmer {
    run: Run,
    adapter: Option<Adapter>,
    naming: Option<Naming>,
    dedup: bool,
}

impl Trimmer {
    fn new(sample: &Sample, options: &Options) -> Self {
        let naming = Naming::of(sample.iter().map(|(name, read, _)| (&name[..], &read[..])));
        let mut trimmer = Self {
            run: Run::default(),
            adapter: None,
            naming,
            dedup: false,
        };
        let counted: Vec<_> = (sample.iter())
            .map(|(name, read, weight)| (&read[..], trimmer.count(name, *weight).unwrap_or(1)))
            .collect();
        let kit = Kit::find(&counted, &options.trimming);
        trimmer.adapter = (!kit.adapter.is_empty()).then(|| Adapter::new(&kit.adapter));
        // The UMI of a miRNA of 23 nt must be whole.
        let needed = kit.random.iter().sum::<usize>() + 23 + kit.adapter.len() + kit.umi;
        let long = sample.iter().filter(|(_, read, _)| read.len() >= needed);
        trimmer.run = Run {
            has_umi: kit.umi > 0 && 2 * long.count() > sample.len(),
            collapsed: naming.is_some() || sample.iter().any(|(.., weight)| weight.is_some()),
            kit,
        };
        trimmer.dedup = options.umi_dedup && trimmer.run.has_umi;
        trimmer
    }

    #[inline]
    fn count(&self, name: &[u8], weight: Option<u32>) -> std::result::Result<u64, Fault> {
        match (weight, self.naming) {
            (Some(weight), _) => Ok(weight.into()),
            (None, None) => Ok(1),
            (None, Some(naming)) => naming.count(name).ok_or_else(|| {
                "its name holds no count, as those before it do; give files of different kinds \
                 one by one"
                    .into()
            }),
        }
    }

    /// Where a read's insert lies, and where its UMI would.
    #[inline]
    fn cut(&self, read: &[Base]) -> Option<(Range<usize>, Range<usize>)> {
        let Kit { random, umi, .. } = self.run.kit;
        let (end, after) = match self.adapter.as_ref().map(|a| (a.find(read), a.length())) {
            Some((Some(start), length)) => (start, start + length),
            Some((None, _)) if read.len() > TRIMMED => return None,
            _ => (read.len(), read.len()),
        };
        let end = end.saturating_sub(random[1]);
        Some((random[0].min(end)..end, after..after + umi))
    }
}

#[derive(Default)]
struct Tally {
    library: Library,
    counts: HashMap<Tag, u32>,
    waiting: Vec<(Tag, u32)>,
    /// Each insert with each of its UMIs, once after `settle`.
    molecules: Vec<(Tag, Tag)>,
}

impl Tally {
    #[inline]
    fn add(
        &mut self,
        trimmer: &Trimmer,
        read: &[Base],
        count: u64,
    ) -> std::result::Result<(), Fault> {
        let library = &mut self.library;
        library.reads = library.reads.saturating_add(count);
        if library.reads > u32::MAX.into() {
            return Err("a library may hold at most 4 billion reads".into());
        }
        let Some((insert, umi)) = trimmer.cut(read) else {
            library.no_adapter += count;
            return Ok(());
        };
        let insert = &read[insert];
        if let Some(reads) = library.lengths.get_mut(insert.len()) {
            *reads += count;
        }
        let umi = read.get(umi).filter(|_| trimmer.dedup);
        match insert.len() {
            ..ANCHOR => library.too_short += count,
            length if length > MAX_INSERT => library.too_long += count,
            _ if has_n(insert) || umi.is_some_and(has_n) => library.ambiguous += count,
            _ if count == 0 => {}
            _ => match umi {
                None => {
                    self.waiting.push((Tag::new(insert), count as u32));
                    if self.waiting.len() == BATCH {
                        self.flush();
                    }
                }
                Some(umi) => {
                    library.duplicates += count;
                    if self.molecules.len() == self.molecules.capacity() {
                        self.settle();
                        self.molecules
                            .reserve_exact(self.molecules.len() / 2 + 1024);
                    }
                    self.molecules.push((Tag::new(insert), Tag::new(umi)));
                }
            },
        }
        Ok(())
    }

    fn flush(&mut self) {
        for (tag, count) in self.waiting.drain(..) {
            *self.counts.entry(tag).or_default() += count;
        }
    }

    fn settle(&mut self) {
        self.molecules.sort_unstable();
        self.molecules.dedup();
    }

    fn finish(mut self) -> Library {
        self.flush();
        self.settle();
        self.library.duplicates -= self.molecules.len() as u64;
        for (tag, _) in self.molecules {
            *self.counts.entry(tag).or_default() += 1;
        }
        let mut counts = Vec::from_iter(self.counts);
        counts.sort_unstable_by_key(|&(tag, _)| tag);
        (self.library.tags, self.library.counts) = counts.into_iter().unzip();
        self.library
    }
}

#[inline]
fn has_n(bases: &[Base]) -> bool {
    bases.iter().fold(0, |all, base| all | base) >= N
}
