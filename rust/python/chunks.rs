//! A genome's chunks, and the intervals that label or exclude parts of it.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict, PyString, PyType};

use super::run;
use super::sequence::unlocked;
use crate::sequence::chunks::{Chunk, Cutter, Piece, Targets};
use crate::sequence::intervals::Intervals;
use crate::sequence::{Source, fasta};

pub type Span = (usize, usize);
type PieceState<Bytes> = (Bytes, usize, Bytes, Span, Vec<Span>);
type ChunkState<'a> = (usize, Vec<PieceState<&'a [u8]>>);

pub fn span(range: &Range<usize>) -> Span {
    (range.start, range.end)
}

fn ranges(spans: Vec<Span>) -> Vec<Range<usize>> {
    spans.into_iter().map(|(start, end)| start..end).collect()
}

/// A user's text. Bytes that are not UTF-8 become surrogate escapes.
fn text<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyString>> {
    match str::from_utf8(bytes) {
        Ok(text) => Ok(PyString::new(py, text)),
        Err(_) => PyString::from_encoded_object(
            &PyBytes::new(py, bytes),
            Some(c"utf-8"),
            Some(c"surrogateescape"),
        ),
    }
}

/// The bytes that [`text`] was made from.
#[derive(PartialEq, Eq, Hash)]
struct Name(Vec<u8>);

impl FromPyObject<'_, '_> for Name {
    type Error = PyErr;

    fn extract(name: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let bytes = name.call_method1("encode", ("utf-8", "surrogateescape"))?;
        Ok(Self(bytes.extract()?))
    }
}

/// A part of a chromosome or many small contigs, as a sequence of pieces.
#[pyclass(frozen, sequence, name = "Chunk", module = "mirsift._core.chunks")]
pub struct PyChunk(pub Chunk);

#[pymethods]
impl PyChunk {
    /// From each piece's name, offset, letters, own range and wanted ranges.
    #[new]
    fn new(number: usize, pieces: Vec<PieceState<PyBackedBytes>>) -> Self {
        let mut chunk = Chunk::default();
        chunk.number = number;
        for (name, offset, letters, own, wanted) in pieces {
            chunk.push(&Piece {
                name: &name,
                offset,
                letters: &letters,
                own: own.0..own.1,
                wanted: &ranges(wanted),
            });
        }
        Self(chunk)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, ChunkState<'_>) {
        let pieces = self.0.pieces().map(|piece| {
            let (own, wanted) = (span(&piece.own), piece.wanted.iter().map(span).collect());
            (piece.name, piece.offset, piece.letters, own, wanted)
        });
        (py.get_type::<Self>(), (self.0.number, pieces.collect()))
    }

    fn __len__(&self) -> usize {
        self.0.pieces().len()
    }

    fn __getitem__(chunk: Py<Self>, index: usize) -> PyResult<PyPiece> {
        if index >= chunk.get().__len__() {
            return Err(PyIndexError::new_err("no such piece"));
        }
        Ok(PyPiece { chunk, index })
    }

    /// Its place among the chunks of a pass, from 0.
    #[getter]
    fn number(&self) -> usize {
        self.0.number
    }

    /// The number of letters, with an allowance for each piece.
    #[getter]
    fn cost(&self) -> usize {
        self.0.cost()
    }

    /// A hash of all that a search can see.
    fn digest(&self, py: Python<'_>) -> String {
        format!("{:032x}", py.detach(|| self.0.digest()))
    }
}

/// Part of one sequence, with a margin on either side. `letters` begins at `offset`.
///
/// It answers for what starts in `own` and lies within one of `wanted`; both count from the first
/// of `letters`.
#[pyclass(frozen, name = "Piece", module = "mirsift._core.chunks")]
struct PyPiece {
    chunk: Py<PyChunk>,
    index: usize,
}

impl PyPiece {
    fn piece(&self) -> Piece<'_> {
        self.chunk.get().0.piece(self.index)
    }
}

#[pymethods]
impl PyPiece {
    #[getter]
    fn name<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        text(py, self.piece().name)
    }

    #[getter]
    fn offset(&self) -> usize {
        self.piece().offset
    }

    #[getter]
    fn own(&self) -> Span {
        span(&self.piece().own)
    }

    #[getter]
    fn wanted(&self) -> Vec<Span> {
        self.piece().wanted.iter().map(span).collect()
    }

    #[getter]
    fn letters(&self) -> &[u8] {
        self.piece().letters
    }

    /// `letters[start:end]`, without a copy of the rest.
    fn cut(&self, start: usize, end: usize) -> &[u8] {
        let letters = self.piece().letters;
        let end = end.min(letters.len());
        &letters[start.min(end)..end]
    }
}

/// Makes chunks of FASTA files, or of sequences given a block at a time.
#[pyclass(name = "Cutter", module = "mirsift._core.chunks")]
struct PyCutter {
    cutter: Cutter,
    reader: Mutex<Option<fasta::Reader>>,
}

#[pymethods]
impl PyCutter {
    #[new]
    fn new(
        margin: usize,
        size: usize,
        regions: Option<HashMap<Name, Vec<Span>>>,
        excluded: Vec<PyRef<'_, PyIntervals>>,
    ) -> Self {
        let convert = |(name, spans): (Name, _)| (name.0, ranges(spans));
        let targets = Targets {
            regions: regions.map(|regions| regions.into_iter().map(convert).collect()),
            excluded: excluded.iter().map(|file| file.0.clone()).collect(),
        };
        Self {
            cutter: Cutter::new(margin, size, targets),
            reader: None.into(),
        }
    }

    /// Turns to a file.
    fn open(&mut self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let reader = run(py, 1, |workers| fasta::Reader::open(&path, workers))?;
        self.reader = Some(reader).into();
        Ok(())
    }

    /// The next chunk that the file completes.
    fn read(&mut self, py: Python<'_>) -> PyResult<Option<PyChunk>> {
        let (cutter, Some(reader)) = (&mut self.cutter, unlocked(&mut self.reader)) else {
            return Ok(None);
        };
        run(py, 1, |workers| {
            loop {
                if !cutter.in_sequence() {
                    let Some(name) = reader.next_id(workers)? else {
                        return Ok(None);
                    };
                    cutter.begin(name).map_err(|fault| reader.error(fault))?;
                }
                let read = |out: &mut _, room| Ok(reader.read_letters(out, room, workers)? < room);
                if let Some(chunk) = cutter.fill(read)? {
                    return Ok(Some(PyChunk(chunk)));
                }
            }
        })
    }

    /// Bytes taken from the file so far, before decompression.
    fn position(&mut self) -> u64 {
        let reader = unlocked(&mut self.reader).as_ref();
        reader.map_or(0, fasta::Reader::position)
    }

    /// Turns to a sequence in memory.
    fn begin(&mut self, name: Name) -> PyResult<()> {
        Ok(self.cutter.begin(name.0).map_err(crate::Error::from)?)
    }

    /// The chunks that its next letters complete. They must be valid; none ends the sequence.
    fn extend(&mut self, mut letters: &[u8]) -> PyResult<Vec<PyChunk>> {
        let (over, mut chunks) = (letters.is_empty(), Vec::new());
        while self.cutter.in_sequence() && (over || !letters.is_empty()) {
            let chunk = self.cutter.fill(|out, room| {
                let (taken, rest) = letters.split_at(room.min(letters.len()));
                out.extend_from_slice(taken);
                letters = rest;
                Ok(over)
            })?;
            chunks.extend(chunk.map(PyChunk));
        }
        Ok(chunks)
    }

    /// What is left after the last sequence.
    fn finish(&mut self) -> Option<PyChunk> {
        self.cutter.finish().map(PyChunk)
    }

    /// The length of each sequence, in order.
    fn lengths<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let lengths = PyDict::new(py);
        for (name, length) in &self.cutter.lengths {
            lengths.set_item(text(py, name)?, length)?;
        }
        Ok(lengths)
    }

    /// The bases that lie in a region but are excluded.
    #[getter]
    fn excluded(&self) -> usize {
        self.cutter.excluded
    }
}

/// The features of a BED, GFF3, GTF or RepeatMasker file.
#[pyclass(frozen, name = "Intervals", module = "mirsift._core.chunks")]
struct PyIntervals(Arc<Intervals>);

#[pymethods]
impl PyIntervals {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, labelled: bool) -> PyResult<Self> {
        run(py, 1, |workers| {
            let source = Source::open(&path, workers)?;
            Ok(Self(Intervals::read(source, labelled, workers)?.into()))
        })
    }

    /// The sequences that have features.
    fn names<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyString>>> {
        self.0.names().map(|name| text(py, name)).collect()
    }

    /// How many features of a sequence end beyond its length.
    fn past(&self, name: Name, length: usize) -> usize {
        let spans = self.0.spans(&name.0);
        spans.filter(|span| span.end > length).count()
    }

    /// The kind and name of the features that share a base with `span`, each once, by start.
    fn touching<'py>(
        &self,
        py: Python<'py>,
        name: Name,
        span: Span,
    ) -> PyResult<Vec<(Bound<'py, PyString>, Bound<'py, PyString>)>> {
        (self.0.touching(&name.0, span.0..span.1).into_iter())
            .map(|(kind, name)| Ok((text(py, kind)?, text(py, name)?)))
            .collect()
    }

    /// A hash of the features' places.
    fn digest(&self, py: Python<'_>) -> u64 {
        py.detach(|| self.0.digest())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyChunk>()?;
    module.add_class::<PyCutter>()?;
    module.add_class::<PyIntervals>()?;
    module.add_class::<PyPiece>()
}
