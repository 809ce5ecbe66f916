//! Scanning, and the streaming readers that feed it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::cascade::PyScanner;
use super::run;
use crate::scan::{self, Coverage, Options, Piece};
use crate::sequence::{Source, Strand, fasta};

type Interval = (usize, usize);

/// A hit of the piece at index `piece`, in that piece's coordinates.
#[pyclass(frozen, get_all, module = "mirsift._core.scan")]
struct Found {
    piece: usize,
    span: Interval,
    reverse: bool,
    score: f64,
    false_per_mb: f64,
    arm_5p: Interval,
    arm_3p: Interval,
    structure: String,
    mfe: f64,
}

/// The letters that a piece needs on either side of its own range.
#[pyfunction]
fn margin(scanner: PyRef<'_, PyScanner>) -> usize {
    scan::margin(&scanner.0)
}

/// Scans pieces, each given as letters, own range and wanted ranges, on the calling thread.
/// Returns the hits, the bases searched and how many of those are masked.
#[pyfunction]
fn scan_pieces(
    py: Python<'_>,
    scanner: PyRef<'_, PyScanner>,
    pieces: Vec<(PyBackedBytes, Interval, Vec<Interval>)>,
    min_score: f64,
    skip_masked: bool,
) -> PyResult<(Vec<Found>, usize, usize)> {
    let scanner = &scanner.0;
    let options = Options {
        min_score,
        skip_masked,
    };
    let range = |&(start, end): &Interval| start..end;
    let interval = |range: Range<usize>| (range.start, range.end);
    run(py, 1, |workers| {
        let (mut found, mut coverage) = (Vec::new(), Coverage::default());
        let mut scratch = scanner.scratch();
        for (index, (letters, own, wanted)) in pieces.iter().enumerate() {
            let piece = Piece::new(letters, range(own), wanted.iter().map(range).collect())?;
            coverage += piece.coverage();
            let hits = scan::scan(scanner, &piece, options, &mut scratch, workers)?;
            found.extend(hits.into_iter().map(|(hit, folded)| Found {
                piece: index,
                span: interval(hit.span),
                reverse: hit.strand == Strand::Reverse,
                score: hit.score,
                false_per_mb: scanner.false_per_mb(hit.score),
                arm_5p: interval(hit.arm_5p),
                arm_3p: interval(hit.arm_3p),
                structure: folded.structure.to_string(),
                mfe: f64::from(folded.energy) / 100.0,
            }));
        }
        Ok((found, coverage.bases, coverage.masked))
    })
}

/// The mutex only makes a reader `Sync`; PyO3's borrow check does the locking.
fn unlocked<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
}

/// A FASTA file, read a block of letters at a time.
#[pyclass(module = "mirsift._core.scan")]
struct GenomeReader(Mutex<fasta::Reader>);

#[pymethods]
impl GenomeReader {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        let reader = run(py, 1, |workers| fasta::Reader::open(&path, workers))?;
        Ok(Self(reader.into()))
    }

    /// The next record's id, and its file and line.
    fn next_record(&mut self, py: Python<'_>) -> PyResult<Option<(Vec<u8>, String)>> {
        let reader = unlocked(&mut self.0);
        let id = run(py, 1, |workers| reader.next_id(workers))?;
        Ok(id.map(|id| (id, reader.location())))
    }

    /// The record's next letters, as written. Fewer than `limit` are its last.
    fn read(&mut self, py: Python<'_>, limit: usize) -> PyResult<Vec<u8>> {
        let (reader, mut letters) = (unlocked(&mut self.0), Vec::new());
        run(py, 1, |workers| {
            reader.read_letters(&mut letters, limit, workers)
        })?;
        Ok(letters)
    }

    /// Bytes taken from the file so far, before decompression.
    fn position(&mut self) -> u64 {
        unlocked(&mut self.0).position()
    }
}

/// Any text file, compressed or not, as UTF-8.
#[pyclass(module = "mirsift._core.scan")]
struct TextReader(Mutex<Source>);

#[pymethods]
impl TextReader {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        let source = run(py, 1, |workers| Source::open(&path, workers))?;
        Ok(Self(source.into()))
    }

    /// Up to `limit` bytes; none at the end. `line` locates an error.
    fn read(&mut self, py: Python<'_>, limit: usize, line: u64) -> PyResult<Vec<u8>> {
        let source = unlocked(&mut self.0);
        run(py, 1, |workers| {
            let text = source.peek(line, workers)?;
            let text = text[..limit.min(text.len())].to_vec();
            source.consume(text.len());
            Ok(text)
        })
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(margin, module)?)?;
    module.add_function(wrap_pyfunction!(scan_pieces, module)?)?;
    module.add_class::<Found>()?;
    module.add_class::<GenomeReader>()?;
    module.add_class::<TextReader>()
}
