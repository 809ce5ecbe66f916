//! The features of the `hairpin` classifier.

use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::sequence::PyBatch;
use super::{Matrix, Vector};
use crate::features::hairpin::{self, Background, TERMS, VOCABULARY};

/// Features, spans, the words of all sequences end to end, and the bounds between sequences.
type Described<'py> = (
    Matrix<'py, f32>,
    Matrix<'py, usize>,
    Vector<'py, u16>,
    Vector<'py, usize>,
);

/// The names of the features of `describe`.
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

/// Folds and describes each sequence. Its spans are those of its best stem and its precursor.
#[pyfunction]
fn describe<'py>(
    py: Python<'py>,
    batch: &PyBatch,
    background: [f64; TERMS],
    threads: usize,
) -> PyResult<Described<'py>> {
    let (mut values, mut spans, mut words, mut bounds) = (vec![], vec![], vec![], vec![0]);
    super::run(py, threads, |workers| {
        for one in hairpin::describe(&batch.0.slices(), &Background(background), workers)? {
            values.extend(one.values);
            spans.extend([
                one.stem.start,
                one.stem.end,
                one.precursor.start,
                one.precursor.end,
            ]);
            words.extend(one.words);
            bounds.push(words.len());
        }
        Ok(())
    })?;
    let count = batch.0.len();
    Ok((
        values
            .into_pyarray(py)
            .reshape([count, hairpin::names().len()])?,
        spans.into_pyarray(py).reshape([count, 4])?,
        words.into_pyarray(py),
        bounds.into_pyarray(py),
    ))
}

/// For each sequence, the mean of its words' rows of `table`.
#[pyfunction]
fn mean_rows<'py>(
    py: Python<'py>,
    words: PyReadonlyArray1<u16>,
    bounds: PyReadonlyArray1<usize>,
    table: PyReadonlyArray2<f32>,
) -> PyResult<Matrix<'py, f32>> {
    let (words, bounds, table) = (words.as_slice()?, bounds.as_slice()?, table.as_array());
    Ok(py
        .detach(|| hairpin::mean_rows(words, bounds, table))?
        .into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("BACKGROUND_TERMS", TERMS)?;
    module.add("VOCABULARY", VOCABULARY)?;
    module.add_function(wrap_pyfunction!(names, module)?)?;
    module.add_function(wrap_pyfunction!(background_terms, module)?)?;
    module.add_function(wrap_pyfunction!(describe, module)?)?;
    module.add_function(wrap_pyfunction!(mean_rows, module)?)
}
