//! The features of the `hairpin` classifier.

use std::iter::repeat;

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::essential::WordTable;
use super::sequence::PyBatch;
use super::{Matrix, Vector};
use crate::features::hairpin::cuts::{self, LETTERS, SLOTS};
use crate::features::hairpin::{self, Background, Reader, TERMS, VOCABULARY};

/// Features, spans, the words of all stems end to end, the bounds between stems, and their cuts.
type Described<'py> = (
    Matrix<'py, f32>,
    Matrix<'py, usize>,
    Vector<'py, u16>,
    Vector<'py, usize>,
    Matrix<'py, u8>,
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

/// Folds each sequence and describes up to `stems` of its stems. A row of spans has the sequence's
/// index, the start and end of the stem and of its precursor, and the start of its loop.
#[pyfunction]
fn describe<'py>(
    py: Python<'py>,
    batch: &PyBatch,
    background: [f64; TERMS],
    repeats: &WordTable,
    stems: usize,
    threads: usize,
) -> PyResult<Described<'py>> {
    let (mut values, mut spans, mut words, mut bounds) = (vec![], vec![], vec![], vec![0]);
    let mut records = Vec::new();
    let reader = Reader {
        background: Background(background),
        repeats: &repeats.0,
        stems,
    };
    super::run(py, threads, |workers| {
        let described = reader
            .describe(&batch.0.slices(), workers)?
            .into_iter()
            .zip(0..);
        for (one, index) in described.flat_map(|(all, index)| all.into_iter().zip(repeat(index))) {
            values.extend(one.values);
            spans.extend([
                index,
                one.stem.start,
                one.stem.end,
                one.precursor.start,
                one.precursor.end,
                one.terminal_loop,
            ]);
            records.push(one.cuts);
            words.extend(one.words);
            bounds.push(words.len());
        }
        Ok(())
    })?;
    let count = bounds.len() - 1;
    Ok((
        values
            .into_pyarray(py)
            .reshape([count, hairpin::names().len()])?,
        spans.into_pyarray(py).reshape([count, 6])?,
        words.into_pyarray(py),
        bounds.into_pyarray(py),
        Array2::from(records).into_pyarray(py),
    ))
}

/// For each stem, the mean of its words' rows of `table`.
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

/// The letters of each stem's reading from its `nth` nearest cut.
#[pyfunction]
fn readings<'py>(
    py: Python<'py>,
    records: PyReadonlyArray2<u8>,
    nth: Vec<usize>,
) -> PyResult<Matrix<'py, u8>> {
    let records = records.as_slice()?.as_chunks().0.iter().zip(nth);
    let readings = Vec::from_iter(records.map(|(record, nth)| cuts::reading(record, nth)));
    Ok(Array2::from(readings).into_pyarray(py))
}

/// For each stem, the features named in `CUT_NAMES`.
#[pyfunction]
fn best_cuts<'py>(
    py: Python<'py>,
    records: PyReadonlyArray2<u8>,
    profile: [[f32; LETTERS]; SLOTS],
    threads: usize,
) -> PyResult<Matrix<'py, f32>> {
    let parts = records.as_slice()?.as_chunks().0.chunks(256);
    let rows = super::run(py, threads, |workers| {
        let describe = |record| cuts::describe(record, &profile);
        workers.map(
            parts,
            || (),
            |(), part| Ok(Vec::from_iter(part.iter().map(describe))),
        )
    })?;
    Ok(Array2::from(rows.concat()).into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("BACKGROUND_TERMS", TERMS)?;
    module.add("CUT_DISTANCES", (cuts::NEAREST, cuts::NEAREST + cuts::CUTS))?;
    module.add("CUT_NAMES", cuts::NAMES)?;
    module.add("PROFILE_SHAPE", (SLOTS, LETTERS))?;
    module.add_function(wrap_pyfunction!(best_cuts, module)?)?;
    module.add_function(wrap_pyfunction!(readings, module)?)?;
    module.add("VOCABULARY", VOCABULARY)?;
    module.add_function(wrap_pyfunction!(names, module)?)?;
    module.add_function(wrap_pyfunction!(background_terms, module)?)?;
    module.add_function(wrap_pyfunction!(describe, module)?)?;
    module.add_function(wrap_pyfunction!(mean_rows, module)?)
}
