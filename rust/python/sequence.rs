//! Sequences as Python sees them.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, PoisonError};

use noodles_bgzf::io::writer as bgzf;
use numpy::PyArray1;
use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyType};

use super::run;
use crate::sequence::{self, Base, Batch, N, Source, fasta};

/// Normalised sequences: the form in which every kernel takes them.
#[pyclass(frozen, sequence, name = "Batch", module = "mirsift._core.sequence")]
pub struct PyBatch(pub Batch);

/// Appends a `str`, `bytes`, or a Biopython `Seq` or `SeqRecord`.
fn push(batch: &mut Batch, item: &Bound<'_, PyAny>) -> PyResult<()> {
    if let Ok(text) = item.cast::<PyString>() {
        return Ok(batch.push_text(text.to_string_lossy().as_bytes())?);
    }
    if let Ok(bytes) = item.cast::<PyBytes>() {
        return Ok(batch.push_text(bytes.as_bytes())?);
    }
    let item = item.getattr_opt("seq")?.unwrap_or_else(|| item.clone());
    if item.is_instance_of::<PyString>() || item.hasattr("__bytes__")? {
        return Ok(batch.push_text(item.str()?.to_string_lossy().as_bytes())?);
    }
    let (index, kind) = (batch.len(), item.get_type().name()?);
    Err(PyTypeError::new_err(format!(
        "sequence {index}: expected str or bytes, not {kind}"
    )))
}

fn too_long(length: u64, limit: usize) -> String {
    // No table takes more, and their readers stop there without knowing the model's own limit.
    if length > 1_000_000 {
        return format!("too long: {length} nt; to search a genome, use `mirsift scan`");
    }
    format!("too long: {length} nt (at most {limit})")
}

impl PyBatch {
    fn get(&self, index: usize) -> PyResult<&[Base]> {
        (index < self.0.len())
            .then(|| self.0.get(index))
            .ok_or_else(|| PyIndexError::new_err("no such sequence"))
    }
}

#[pymethods]
impl PyBatch {
    #[new]
    fn new(sequences: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut batch = Batch::default();
        for item in sequences.try_iter()? {
            push(&mut batch, &item?)?;
            if batch.len().is_multiple_of(1 << 14) {
                sequences.py().check_signals()?;
            }
        }
        Ok(Self(batch))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __getitem__(&self, index: usize) -> PyResult<String> {
        self.get(index).map(sequence::to_string)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Vec<String>,)) {
        (py.get_type::<Self>(), (self.strings(),))
    }

    fn lengths<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.0.slices().iter().map(|bases| bases.len() as i64))
    }

    /// The sequences in upper-case RNA letters, with N for every ambiguity code.
    fn strings(&self) -> Vec<String> {
        self.0
            .slices()
            .into_iter()
            .map(sequence::to_string)
            .collect()
    }

    /// The sequences at `indices`.
    fn take(&self, indices: Vec<usize>) -> PyResult<Self> {
        let mut taken = Batch::default();
        for index in indices {
            taken.push(self.get(index)?);
        }
        Ok(Self(taken))
    }

    /// The reason, by index, for each sequence that is empty or outside the limits.
    #[pyo3(signature = (*, min_length=1, max_length=None, max_ambiguous=1.0))]
    fn notes(
        &self,
        min_length: usize,
        max_length: Option<usize>,
        max_ambiguous: f64,
    ) -> BTreeMap<usize, String> {
        let note = |bases: &[Base]| {
            let (length, limit) = (bases.len(), max_length.unwrap_or(usize::MAX));
            if length == 0 {
                return Some("empty sequence".into());
            } else if length < min_length {
                return Some(format!("too short: {length} nt (at least {min_length})"));
            } else if length > limit {
                return Some(too_long(length as u64, limit));
            }
            let ambiguous = memchr::memchr_iter(N, bases).count();
            (ambiguous as f64 / length as f64 > max_ambiguous).then(|| {
                let percent = 100.0 * max_ambiguous;
                format!("too ambiguous: {ambiguous} of {length} bases (at most {percent:.0}%)")
            })
        };
        (0..self.0.len())
            .filter_map(|index| Some((index, note(self.0.get(index))?)))
            .collect()
    }
}

/// Consecutive records of a FASTA file.
#[pyclass(frozen, name = "Records", module = "mirsift._core.sequence")]
pub struct PyRecords {
    pub ids: fasta::Ids,
    #[pyo3(get)]
    sequences: Py<PyBatch>,
    /// The note, by index, for each record over the limit. Its sequence is left empty.
    #[pyo3(get)]
    too_long: BTreeMap<usize, String>,
}

#[pymethods]
impl PyRecords {
    fn __len__(&self) -> usize {
        self.ids.count()
    }

    #[getter]
    fn ids(&self) -> Vec<&[u8]> {
        (0..self.ids.count()).map(|i| self.ids.get(i)).collect()
    }
}

#[pyclass(name = "FastaReader", module = "mirsift._core.sequence")]
struct PyReader(Mutex<fasta::Reader>);

/// The mutex only makes a reader `Sync`; PyO3's borrow check does the locking.
pub fn unlocked<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
}

#[pymethods]
impl PyReader {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        let reader = run(py, 1, |workers| fasta::Reader::open(&path, workers))?;
        Ok(Self(reader.into()))
    }

    /// The next records; none at the end of the file.
    fn read(
        &mut self,
        py: Python<'_>,
        max_records: usize,
        max_bytes: usize,
        max_length: usize,
    ) -> PyResult<PyRecords> {
        let reader = unlocked(&mut self.0);
        let records = run(py, 1, |workers| {
            reader.read_records(max_records, max_bytes, max_length, workers)
        })?;
        let note = |(index, length)| (index, too_long(length, max_length));
        Ok(PyRecords {
            ids: records.ids,
            sequences: Py::new(py, PyBatch(records.sequences))?,
            too_long: records.too_long.into_iter().map(note).collect(),
        })
    }

    /// Bytes taken from the file so far, before decompression.
    fn position(&mut self) -> u64 {
        unlocked(&mut self.0).position()
    }
}

/// The cores that this process may use, given its affinity and its cgroup's quota.
#[pyfunction]
fn available_cores() -> usize {
    // Reading the quota takes longer than folding a hairpin.
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Any text file, compressed or not, as UTF-8.
#[pyclass(module = "mirsift._core.sequence")]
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

/// `data` as BGZF blocks. No data gives the block that ends a file.
#[pyfunction]
fn bgzf_blocks(py: Python<'_>, data: &[u8]) -> PyResult<Vec<u8>> {
    py.detach(|| {
        let mut writer = bgzf::Builder::default()
            .set_compression_level(bgzf::CompressionLevel::FAST)
            .build_from_writer(Vec::new());
        if data.is_empty() {
            return Ok(writer.finish()?);
        }
        writer.write_all(data)?;
        writer.flush()?;
        Ok(writer.into_inner())
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(bgzf_blocks, module)?)?;
    module.add_class::<TextReader>()?;
    module.add_function(wrap_pyfunction!(available_cores, module)?)?;
    module.add_class::<PyBatch>()?;
    module.add_class::<PyRecords>()?;
    module.add_class::<PyReader>()
}
