//! The microPred features and their parts.

use numpy::{IntoPyArray, PyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::sequence::PyBatch;
use crate::features::micropred::{self, Column, Shuffles, Topology};
use crate::fold::Structure;
use crate::sequence::{self, shuffle::Shuffler};

/// The 48 names in microPred's order, and then `zdF`.
#[pyfunction]
fn names() -> Vec<String> {
    Column::all().into_iter().map(|(name, _)| name).collect()
}

/// The named features of each sequence.
#[pyfunction]
fn table<'py>(
    py: Python<'py>,
    batch: &PyBatch,
    features: Vec<String>,
    n_shuffles: usize,
    seed: u64,
    threads: usize,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let known = Column::all();
    let find = |wanted: &String| {
        let found = known.iter().find(|(name, _)| name == wanted);
        let unknown = || PyValueError::new_err(format!("unknown feature '{wanted}'"));
        found.map(|&(_, column)| column).ok_or_else(unknown)
    };
    let columns = features.iter().map(find).collect::<PyResult<Vec<_>>>()?;
    let shuffles = Shuffles {
        count: n_shuffles,
        seed,
    };
    let table = super::run(py, threads, |workers| {
        micropred::table(&batch.0.slices(), &columns, shuffles, workers)
    })?;
    Ok(table.into_pyarray(py))
}

/// The first `n_shuffles` shuffles of each sequence: those behind its z-scores.
#[pyfunction]
fn shuffles(
    py: Python<'_>,
    batch: &PyBatch,
    n_shuffles: usize,
    seed: u64,
) -> PyResult<Vec<Vec<String>>> {
    super::run(py, 1, |workers| {
        workers.map(
            batch.0.slices().into_iter(),
            || (),
            |(), bases| {
                let mut shuffler = Shuffler::new(bases, seed);
                Ok((0..n_shuffles)
                    .map(|_| sequence::to_string(shuffler.draw()))
                    .collect())
            },
        )
    })
}

/// The number of stems and dF of a dot-bracket structure.
#[pyfunction]
fn topology(structure: &str) -> PyResult<(usize, f64)> {
    let topology = Topology::new(&Structure::parse(structure)?);
    Ok((topology.stems(), topology.connectivity()))
}

/// The tree edit distance from one dot-bracket structure to each of the others.
#[pyfunction]
fn tree_distances(py: Python<'_>, fixed: &str, others: Vec<String>) -> PyResult<Vec<usize>> {
    super::run(py, 1, |workers| {
        let others: Vec<_> = others
            .iter()
            .map(|text| Structure::parse(text))
            .collect::<crate::Result<_>>()?;
        micropred::tree_distances(&Structure::parse(fixed)?, &Vec::from_iter(&others), workers)
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(names, module)?)?;
    module.add_function(wrap_pyfunction!(table, module)?)?;
    module.add_function(wrap_pyfunction!(shuffles, module)?)?;
    module.add_function(wrap_pyfunction!(topology, module)?)?;
    module.add_function(wrap_pyfunction!(tree_distances, module)?)
}
