//! The scan of a chunk.

use pyo3::prelude::*;

use super::cascade::PyScanner;
use super::chunks::{PyChunk, Span, span};
use super::run;
use crate::scan::{self, Coverage, Options, Piece};
use crate::sequence::Strand;

/// A hit of the piece at index `piece`, in that piece's coordinates.
#[pyclass(frozen, get_all, module = "mirsift._core.scan")]
struct Found {
    piece: usize,
    span: Span,
    reverse: bool,
    score: f64,
    false_per_mb: f64,
    arm_5p: Span,
    arm_3p: Span,
    structure: String,
    mfe: f64,
}

/// The letters that a piece needs on either side of its own range.
#[pyfunction]
fn margin(scanner: PyRef<'_, PyScanner>) -> usize {
    scan::margin(&scanner.0)
}

/// Scans a chunk on the calling thread.
/// Returns the hits, the bases searched and how many of those are masked.
#[pyfunction]
fn scan_chunk(
    py: Python<'_>,
    scanner: PyRef<'_, PyScanner>,
    chunk: &PyChunk,
    min_score: f64,
    skip_masked: bool,
) -> PyResult<(Vec<Found>, usize, usize)> {
    let scanner = &scanner.0;
    let options = Options {
        min_score,
        skip_masked,
    };
    run(py, 1, |workers| {
        let (mut found, mut coverage) = (Vec::new(), Coverage::default());
        let mut scratch = scanner.scratch();
        for (index, piece) in chunk.0.pieces().enumerate() {
            let piece = Piece::new(piece.letters, piece.own, piece.wanted.to_vec())?;
            coverage += piece.coverage();
            let hits = scan::scan(scanner, &piece, options, &mut scratch, workers)?;
            found.extend(hits.into_iter().map(|(hit, folded)| Found {
                piece: index,
                span: span(&hit.span),
                reverse: hit.strand == Strand::Reverse,
                score: hit.score,
                false_per_mb: scanner.false_per_mb(hit.score),
                arm_5p: span(&hit.arm_5p),
                arm_3p: span(&hit.arm_3p),
                structure: folded.structure.to_string(),
                mfe: f64::from(folded.energy) / 100.0,
            }));
        }
        Ok((found, coverage.bases, coverage.masked))
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(margin, module)?)?;
    module.add_function(wrap_pyfunction!(scan_chunk, module)?)?;
    module.add_class::<Found>()
}
