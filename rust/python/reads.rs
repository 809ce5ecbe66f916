//! Small-RNA reads: libraries, their search of a genome, and what it shows.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyType};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::cascade::PyScanner;
use super::chunks::{PyChunk, Span, span};
use super::sequence::PyBatch;
use super::{Matrix, run};
use crate::precursor::Arm;
use crate::precursor::DUPLEX;
use crate::reads::{
    self, ArmSite, Evidence, Examiner, Index, Library, Measures, Options, Pile, Placed, Search,
    Tag, Trimming,
};
use crate::sequence::{Base, Strand, to_string};

/// The bases on either side of a precursor that Python is given.
const CONTEXT: usize = 30;

fn options(adapter: Option<&str>, umi_dedup: bool) -> crate::Result<Options> {
    Ok(Options {
        trimming: adapter.map_or(Ok(Trimming::Find), Trimming::parse)?,
        umi_dedup,
    })
}

/// What one file held.
#[pyclass(frozen, get_all, module = "mirsift._core.reads")]
#[derive(Clone)]
struct Run {
    kit: &'static str,
    adapter: String,
    random_bases: (usize, usize),
    umi: usize,
    has_umi: bool,
    collapsed: bool,
}

/// What became of a library's reads before they were placed.
#[pyclass(frozen, get_all, module = "mirsift._core.reads")]
struct Summary {
    runs: Vec<Run>,
    reads: u64,
    no_adapter: u64,
    too_short: u64,
    too_long: u64,
    ambiguous: u64,
    duplicates: u64,
    distinct: usize,
    lengths: Vec<u64>,
}

/// The bytes of input read so far, for another thread to watch.
#[pyclass(frozen, module = "mirsift._core.reads")]
#[derive(Default)]
struct Meter(AtomicU64);

#[pymethods]
impl Meter {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    #[getter]
    fn done(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// Libraries, trimmed and collapsed, and the index of their distinct reads.
#[pyclass(frozen, module = "mirsift._core.reads")]
struct Pool {
    libraries: Arc<[Library]>,
    index: Arc<Index>,
}

#[pymethods]
impl Pool {
    #[new]
    fn new(
        py: Python<'_>,
        files: Vec<Vec<PathBuf>>,
        adapter: Option<&str>,
        umi_dedup: bool,
        threads: usize,
        meter: &Meter,
    ) -> PyResult<Self> {
        let options = options(adapter, umi_dedup)?;
        run(py, threads, |workers| {
            let progress = |bytes| _ = meter.0.fetch_add(bytes, Relaxed);
            let load =
                |_: &mut (), paths: &Vec<_>| Library::load(paths, &options, workers, &progress);
            let libraries = workers.map(files.iter(), || (), load)?;
            Ok(Self {
                index: Arc::new(Index::pool(&libraries, workers)?),
                libraries: libraries.into(),
            })
        })
    }

    fn summaries(&self) -> Vec<Summary> {
        let run = |run: &reads::Run| Run {
            kit: run.kit.name(),
            adapter: to_string(&run.kit.adapter).replace('U', "T"),
            random_bases: run.kit.random.into(),
            umi: run.kit.umi,
            has_umi: run.has_umi,
            collapsed: run.collapsed,
        };
        let summary = |library: &Library| Summary {
            runs: library.runs.iter().map(run).collect(),
            reads: library.reads,
            no_adapter: library.no_adapter,
            too_short: library.too_short,
            too_long: library.too_long,
            ambiguous: library.ambiguous,
            duplicates: library.duplicates,
            distinct: library.tags.len(),
            lengths: library.lengths.clone(),
        };
        self.libraries.iter().map(summary).collect()
    }

    /// A new pass over a genome.
    fn search(&self) -> PySearch {
        PySearch(Search::new(self.index.clone()))
    }

    /// Takes the result of each chunk of one pass, in order.
    fn gather(&self, py: Python<'_>, results: &Bound<'_, PyAny>) -> PyResult<PyPlaced> {
        let mut placed = Placed::new(self.index.clone());
        for result in results.try_iter()? {
            let result: PyBackedBytes = result?.extract()?;
            placed.add(&result)?;
            py.check_signals()?;
        }
        py.detach(|| placed.finish());
        Ok(PyPlaced {
            placed,
            libraries: self.libraries.clone(),
        })
    }
}

#[pyclass(frozen, name = "Search", module = "mirsift._core.reads")]
struct PySearch(Search);

#[pymethods]
impl PySearch {
    /// From the bytes of an index's tags and totals.
    #[new]
    fn new(py: Python<'_>, tags: &[u8], totals: &[u8]) -> PyResult<Self> {
        let tags: Vec<Tag> = bytemuck::pod_collect_to_vec(tags);
        let totals = bytemuck::pod_collect_to_vec(totals);
        if tags.len() != totals.len() || !tags.is_sorted() {
            return Err(PyValueError::new_err("these are not the tags of an index"));
        }
        Ok(py.detach(|| Self(Search::new(Arc::new(Index::new(tags, totals))))))
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> (
        Bound<'py, PyType>,
        (Bound<'py, PyBytes>, Bound<'py, PyBytes>),
    ) {
        let parts = self.parts().map(|bytes| PyBytes::new(py, bytes));
        (py.get_type::<Self>(), parts.into())
    }

    /// A hash of all that decides the results.
    fn digest(&self) -> String {
        let [tags, totals] = self.parts();
        format!("{:032x}", xxh3_128_with_seed(tags, xxh3_64(totals)))
    }

    fn scan<'py>(&self, py: Python<'py>, chunk: &PyChunk) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &py.detach(|| self.0.scan(&chunk.0)))
    }
}

impl PySearch {
    fn parts(&self) -> [&[u8]; 2] {
        let Index { tags, totals, .. } = &*self.0.index;
        [bytemuck::cast_slice(tags), bytemuck::cast_slice(totals)]
    }
}

/// A stack's hairpin. Positions count along its window, 5' to 3'.
#[pyclass(frozen, get_all, module = "mirsift._core.reads")]
struct Examined {
    mature: Span,
    star: Option<Span>,
    is_5p: bool,
    log_odds: Option<f64>,
    /// From the first cut to the last, with [`CONTEXT`] bases a side.
    context: String,
    measures: Vec<u64>,
}

impl Examined {
    fn new(evidence: &Evidence, bases: &[Base]) -> Self {
        let (cuts, hairpin) = (evidence.span(), evidence.hairpin.as_ref());
        let known = cuts.start.saturating_sub(CONTEXT)..bases.len().min(cuts.end + CONTEXT);
        let before = "N".repeat(known.start + CONTEXT - cuts.start);
        let after = "N".repeat(cuts.end + CONTEXT - known.end);
        Self {
            mature: span(&evidence.mature),
            star: hairpin.map(|hairpin| span(&hairpin.star)),
            is_5p: hairpin.is_none_or(|hairpin| hairpin.mature_arm == Arm::FivePrime),
            log_odds: hairpin.map(|hairpin| hairpin.log_odds),
            context: before + &to_string(&bases[known]) + &after,
            measures: evidence.measures.values().collect(),
        }
    }
}

/// A stack's sequence by name, its window along the forward strand, and whether it is reversed.
type Proposed = (Vec<u8>, Span, bool, Examined);
/// A read's row and sequence, the shifts of its two ends, its tail and its mismatch.
type Variant = (usize, String, isize, isize, u8, Option<u8>);
/// Unplaced, repeats, placed elsewhere and counted reads, and the distinct ones with a place.
type Fates = (u64, u64, u64, u64, u64);
/// A read's 5' end, its sequence and its count.
type Stacked = (usize, String, u64);

#[pyclass(frozen, name = "Placed", module = "mirsift._core.reads")]
struct PyPlaced {
    placed: Placed,
    libraries: Arc<[Library]>,
}

#[pymethods]
impl PyPlaced {
    /// Each stack that could be a miRNA.
    fn stacks(
        &self,
        py: Python<'_>,
        scanner: &PyScanner,
        threads: usize,
    ) -> PyResult<Vec<Proposed>> {
        let examiner = self.examiner(scanner);
        let found = run(py, threads, |workers| {
            let scratch = || scanner.0.scratch();
            workers.map(self.placed.windows(), scratch, |scratch, window| {
                let evidence = examiner.stack(&window.bases, window.at, scratch);
                Ok(evidence.map(|evidence| {
                    let extent = (window.start, window.start + window.bases.len());
                    let examined = Examined::new(&evidence, &window.bases);
                    let reverse = window.strand == Strand::Reverse;
                    Box::new((window.sequence.to_vec(), extent, reverse, examined))
                }))
            })
        })?;
        Ok(found.into_iter().flatten().map(|found| *found).collect())
    }

    /// The highest stack, if any, of the locus in each window.
    fn loci(
        &self,
        py: Python<'_>,
        scanner: &PyScanner,
        windows: &PyBatch,
        loci: Vec<Span>,
        threads: usize,
    ) -> PyResult<Vec<Option<Examined>>> {
        let examiner = self.examiner(scanner);
        run(py, threads, |workers| {
            let items = windows.0.slices().into_iter().zip(loci);
            let scratch = || scanner.0.scratch();
            workers.map(items, scratch, |scratch, (bases, (start, end))| {
                let evidence = examiner.locus(bases, start..end, scratch);
                Ok(evidence.map(|evidence| Examined::new(&evidence, bases)))
            })
        })
    }

    /// For the locus in each window, its reads in all and the `most` abundant on each half of it.
    fn piles(
        &self,
        py: Python<'_>,
        windows: &PyBatch,
        loci: Vec<Span>,
        most: usize,
    ) -> PyResult<Vec<(u64, Vec<Stacked>)>> {
        run(py, 1, |workers| {
            let items = windows.0.slices().into_iter().zip(loci);
            workers.map(
                items,
                || (),
                |(), (bases, (start, end))| {
                    let pile = Pile::new(&self.placed, bases, 0..bases.len());
                    let mut reads = Vec::from_iter(pile.within(start..end));
                    let total = reads.iter().map(|read| read.count).sum();
                    reads.sort_by_key(|read| Reverse(read.count));
                    // A star must show, however few its reads are beside the mature's.
                    let mut taken = [0; 2];
                    let shown = reads.iter().filter(|read| {
                        let half = &mut taken[usize::from(2 * read.at + DUPLEX > start + end)];
                        *half += 1;
                        *half <= most
                    });
                    let shown = shown.map(|read| (read.at, self.sequence(read.tag), read.count));
                    Ok((total, shown.collect()))
                },
            )
        })
    }

    /// Counts the reads of arms, each given as its row, its window and its place there.
    /// Returns the distinct reads, their counts in each library, and each library's fates.
    fn count<'py>(
        &self,
        py: Python<'py>,
        windows: &PyBatch,
        arms: Vec<(usize, usize, Span)>,
    ) -> PyResult<(Vec<Variant>, Matrix<'py, u32>, Vec<Fates>)> {
        let (placed, windows) = (&self.placed, windows.0.slices());
        let site = |&(row, window, (start, end)): &(usize, usize, Span)| ArmSite {
            row,
            bases: windows.get(window).copied().unwrap_or_default(),
            arm: start..end,
        };
        let (variants, counts, fates) = run(py, 1, |workers| {
            let isomirs = reads::count(placed, &Vec::from_iter(arms.iter().map(site)), workers)?;
            let mut counts = Array2::zeros((isomirs.len(), self.libraries.len()));
            let mut fates = Vec::new();
            for (library, mut column) in self.libraries.iter().zip(counts.columns_mut()) {
                workers.check()?;
                let f = reads::fates(placed, library, &isomirs, |at, count| column[at] = count);
                fates.push((f.unplaced, f.repeats, f.elsewhere, f.mirna, f.placed_tags));
            }
            let variants = isomirs.iter().map(|isomir| {
                let ([start, end], fit) = (isomir.shifts, isomir.fit);
                let sequence = self.sequence(isomir.tag);
                (isomir.row, sequence, start, end, fit.tail, fit.mismatch)
            });
            Ok((variants.collect(), counts, fates))
        })?;
        Ok((variants, counts.into_pyarray(py), fates))
    }

    /// The exact places of all but repeats along a sequence: each read, its first base along the
    /// forward strand, and whether it is on the reverse one.
    fn exact_places(&self, sequences: &PyBatch) -> Vec<Vec<(String, usize, bool)>> {
        let places = |bases: &[Base]| {
            let pile = Pile::new(&self.placed, bases, 0..bases.len());
            let sense = pile.sense.into_iter().map(|read| (read, read.at, false));
            let antisense = (pile.antisense.into_iter())
                .map(|read| (read, read.at.saturating_sub(read.length), true));
            (sense.chain(antisense))
                .filter(|(read, ..)| read.fit.rank() == 0 && !self.placed.is_repeat(read.tag))
                .map(|(read, start, reverse)| (self.sequence(read.tag), start, reverse))
                .collect()
        };
        sequences.0.slices().into_iter().map(places).collect()
    }

    /// The distinct reads that the pass found exactly, and at how many places.
    fn exact_copies<'py>(&self, py: Python<'py>) -> (Vec<String>, Bound<'py, PyArray1<u8>>) {
        let tags = (0..self.placed.index.tags.len()).filter(|&tag| self.placed.is_exact(tag));
        let copies = tags.clone().map(|tag| self.placed.copies(tag));
        (
            tags.map(|tag| self.sequence(tag)).collect(),
            PyArray1::from_iter(py, copies),
        )
    }
}

impl PyPlaced {
    fn examiner<'a>(&'a self, scanner: &'a PyScanner) -> Examiner<'a> {
        Examiner {
            placed: &self.placed,
            libraries: &self.libraries,
            scanner: &scanner.0,
        }
    }

    fn sequence(&self, tag: usize) -> String {
        to_string(&self.placed.index.tags[tag].bases())
    }
}

/// The insert of each record of a file, or `None` where it has no adapter.
#[pyfunction]
fn inserts(py: Python<'_>, path: PathBuf, adapter: Option<&str>) -> PyResult<Vec<Option<String>>> {
    let options = options(adapter, false)?;
    let inserts = run(py, 1, |workers| reads::inserts(&path, &options, workers))?;
    let text = |insert: Option<Vec<Base>>| insert.as_deref().map(to_string);
    Ok(inserts.into_iter().map(text).collect())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("CONTEXT", CONTEXT)?;
    module.add("MARGIN", reads::MARGIN)?;
    module.add("MAX_PLACES", reads::MAX_PLACES)?;
    module.add("MEASURES", Measures::NAMES)?;
    module.add_class::<Examined>()?;
    module.add_class::<Meter>()?;
    module.add_class::<Pool>()?;
    module.add_class::<PyPlaced>()?;
    module.add_class::<PySearch>()?;
    module.add_class::<Run>()?;
    module.add_class::<Summary>()?;
    module.add_function(wrap_pyfunction!(inserts, module)?)
}
