//! Kernels of the essentiality model and of the vote's random forest.

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::sequence::PyBatch;
use super::{Vector, run};
use crate::features::conservation;
use crate::features::word_table::{self, Hit};
use crate::model::forest;
use crate::precursor;

/// Words of known miRNAs or of repeats, to be found in hairpins.
#[pyclass(frozen, module = "mirsift._core.essential")]
pub struct WordTable(pub word_table::WordTable);

#[pymethods]
impl WordTable {
    #[new]
    fn new(
        words: PyReadonlyArray1<u32>,
        strengths: PyReadonlyArray1<u32>,
        length: usize,
    ) -> PyResult<Self> {
        let [words, strengths] = [words, strengths].map(|array| array.as_array().to_vec());
        let table = word_table::WordTable::new(words, strengths, length);
        Ok(Self(table.map_err(crate::Error::from)?))
    }

    /// For each hairpin: the strongest word's entry, its start and the other arm's entry, or -1.
    fn arms<'py>(
        &self,
        py: Python<'py>,
        batch: &PyBatch,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<i64>>> {
        let rows = run(py, threads, |workers| {
            workers.map(batch.0.slices().chunks(256), Vec::new, |hits, sequences| {
                let entry = |hit: Option<Hit>| hit.map_or(-1, |hit| hit.entry as i64);
                let arms = sequences.iter().map(|bases| self.0.arms(bases, hits));
                let row = |[best, other]: [Option<Hit>; 2]| {
                    let start = best.map_or(-1, |hit| hit.start as i64);
                    [entry(best), start, entry(other)]
                };
                Ok(arms.map(row).collect::<Vec<_>>())
            })
        })?;
        Ok(Array2::from(rows.concat()).into_pyarray(py))
    }

    /// For each hairpin in turn: the strengths of its words at `ranks`, from 0 for the strongest.
    fn ranked<'py>(
        &self,
        py: Python<'py>,
        batch: &PyBatch,
        ranks: Vec<usize>,
        threads: usize,
    ) -> PyResult<Vector<'py, u32>> {
        let rows = run(py, threads, |workers| {
            workers.map(batch.0.slices().chunks(256), Vec::new, |hits, sequences| {
                let mut values = Vec::new();
                for bases in sequences {
                    let strengths = self.0.strengths(bases, hits);
                    values.extend(ranks.iter().map(|&r| strengths.get(r).map_or(0, |&s| s)));
                }
                Ok(values)
            })
        })?;
        Ok(rows.concat().into_pyarray(py))
    }
}

/// The names of the columns of `cores`.
#[pyfunction]
fn core_names() -> Vec<String> {
    precursor::names()[..precursor::CORE].to_vec()
}

#[pyfunction]
fn cores<'py>(
    py: Python<'py>,
    batch: &PyBatch,
    threads: usize,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let rows = run(py, threads, |workers| {
        conservation::cores(&batch.0.slices(), workers)
    })?;
    Ok(Array2::from(rows).into_pyarray(py))
}

/// Each tree's size, then each node's feature, threshold, left child within its tree, and value.
type Forest<'py> = (
    Vec<usize>,
    Vector<'py, i32>,
    Vector<'py, f32>,
    Vector<'py, i32>,
    Vector<'py, f64>,
);

#[pyfunction]
fn grow_forest<'py>(
    py: Python<'py>,
    x: PyReadonlyArray2<f32>,
    positive: Vec<bool>,
    trees: usize,
    seed: u32,
    threads: usize,
) -> PyResult<Forest<'py>> {
    let x = x.as_array();
    let trees = run(py, threads, |workers| {
        forest::grow(x, &positive, trees, seed, workers)
    })?;
    let nodes = || trees.iter().flatten();
    Ok((
        trees.iter().map(Vec::len).collect(),
        PyArray1::from_iter(py, nodes().map(|node| node.feature)),
        PyArray1::from_iter(py, nodes().map(|node| node.threshold)),
        PyArray1::from_iter(py, nodes().map(|node| node.left)),
        PyArray1::from_iter(py, nodes().map(|node| node.value)),
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<WordTable>()?;
    module.add_function(wrap_pyfunction!(core_names, module)?)?;
    module.add_function(wrap_pyfunction!(cores, module)?)?;
    module.add_function(wrap_pyfunction!(grow_forest, module)?)
}
