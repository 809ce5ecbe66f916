//! Folding.

use numpy::{PyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use super::sequence::PyBatch;
use super::{Vector, run};
use crate::fold::{self as kernel, Ensemble};

fn kcal(py: Python<'_>, energies: impl Iterator<Item = i32>) -> Vector<'_> {
    PyArray1::from_iter(py, energies.map(|energy| f64::from(energy) / 100.0))
}

#[pyfunction]
fn mfe<'py>(py: Python<'py>, batch: &PyBatch, threads: usize) -> PyResult<Vector<'py>> {
    let energies = run(py, threads, |workers| {
        kernel::mfe(&batch.0.slices(), workers)
    })?;
    Ok(kcal(py, energies.into_iter()))
}

#[pyfunction]
fn fold<'py>(
    py: Python<'py>,
    batch: &PyBatch,
    threads: usize,
) -> PyResult<(Vec<String>, Vector<'py>)> {
    let (structures, energies): (_, Vec<_>) = run(py, threads, |workers| {
        let folded = kernel::fold(&batch.0.slices(), workers)?.into_iter();
        Ok(folded
            .map(|folded| (folded.structure.to_string(), folded.energy))
            .unzip())
    })?;
    Ok((structures, kcal(py, energies.into_iter())))
}

/// Energies, diversity and entropy. Unless it is empty, `matrices` gets the pair probabilities.
#[pyfunction]
fn ensemble<'py>(
    py: Python<'py>,
    batch: &PyBatch,
    mut matrices: PyReadwriteArray1<f32>,
    threads: usize,
) -> PyResult<(Vector<'py>, Vector<'py>, Vector<'py>)> {
    let matrices = matrices.as_slice_mut()?;
    let ensembles = run(py, threads, |workers| {
        kernel::pair_probabilities(&batch.0.slices(), matrices, workers)
    })?;
    let column = |value: fn(&Ensemble) -> f64| PyArray1::from_iter(py, ensembles.iter().map(value));
    Ok((
        column(|e| e.energy),
        column(|e| e.diversity),
        column(|e| e.entropy),
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_LENGTH", kernel::MAX_LENGTH)?;
    module.add_function(wrap_pyfunction!(mfe, module)?)?;
    module.add_function(wrap_pyfunction!(fold, module)?)?;
    module.add_function(wrap_pyfunction!(ensemble, module)?)
}
