//! Folding.

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::sequence::PyBatch;
use super::{Matrix, Vector, run};
use crate::fold::{self as kernel, Detail, Ensemble};

type Matrices<'py> = Vec<Matrix<'py, f32>>;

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

/// Energies, diversity, entropy, and matrices if `probabilities`.
#[pyfunction]
fn ensemble<'py>(
    py: Python<'py>,
    batch: &PyBatch,
    probabilities: bool,
    threads: usize,
) -> PyResult<(Vector<'py>, Vector<'py>, Vector<'py>, Matrices<'py>)> {
    let detail = if probabilities {
        Detail::Probabilities
    } else {
        Detail::Summary
    };
    let ensembles = run(py, threads, |workers| {
        let sequences = batch.0.slices();
        kernel::ensemble(
            &sequences,
            &kernel::mfe(&sequences, workers)?,
            detail,
            workers,
        )
    })?;
    let column = |value: fn(&Ensemble) -> f64| PyArray1::from_iter(py, ensembles.iter().map(value));
    let (energy, diversity, entropy) = (
        column(|e| e.energy),
        column(|e| e.diversity),
        column(|e| e.entropy),
    );
    let matrix = |Ensemble { probabilities, .. }| {
        let len = probabilities.len().isqrt();
        Array2::from_shape_vec((len, len), probabilities)
            .expect("it is square")
            .into_pyarray(py)
    };
    Ok((
        energy,
        diversity,
        entropy,
        ensembles
            .into_iter()
            .filter(|_| probabilities)
            .map(matrix)
            .collect(),
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_LENGTH", kernel::MAX_LENGTH)?;
    module.add_function(wrap_pyfunction!(mfe, module)?)?;
    module.add_function(wrap_pyfunction!(fold, module)?)?;
    module.add_function(wrap_pyfunction!(ensemble, module)?)
}
