//! The features of the `hairpin` classifier.

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use super::sequence::PyBatch;
use crate::features::hairpin::{self, Background, TERMS};

type Matrix<'py, T> = Bound<'py, PyArray2<T>>;

/// The names of the columns of `describe`.
#[pyfunction]
fn names() -> Vec<String> {
    hairpin::names()
}

/// The terms from which the energy of each sequence's shuffles is estimated.
#[pyfunction]
fn background_terms<'py>(py: Python<'py>, batch: &PyBatch) -> PyResult<Matrix<'py, f64>> {
    let terms = batch.0.slices().into_iter().flat_map(hairpin::terms);
    PyArray1::from_iter(py, terms).reshape([batch.0.len(), TERMS])
}

/// Each sequence's features, and the start and end of its best stem and of its precursor.
#[pyfunction]
fn describe<'py>(
    py: Python<'py>,
    batch: &PyBatch,
    background: [f64; TERMS],
    threads: usize,
) -> PyResult<(Matrix<'py, f32>, Matrix<'py, i64>)> {
    let described = super::run(py, threads, |workers| {
        hairpin::describe(&batch.0.slices(), &Background(background), workers)
    })?;
    let values = described.iter().flat_map(|one| one.values.iter().copied());
    let spans = described.iter().flat_map(|one| [&one.stem, &one.precursor]);
    let spans = spans.flat_map(|span| [span.start as i64, span.end as i64]);
    Ok((
        PyArray1::from_iter(py, values).reshape([described.len(), hairpin::names().len()])?,
        PyArray1::from_iter(py, spans).reshape([described.len(), 4])?,
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("BACKGROUND_TERMS", TERMS)?;
    module.add_function(wrap_pyfunction!(names, module)?)?;
    module.add_function(wrap_pyfunction!(background_terms, module)?)?;
    module.add_function(wrap_pyfunction!(describe, module)?)
}
