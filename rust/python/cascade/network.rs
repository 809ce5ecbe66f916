//! A network over readings, and the two sums by which one is fitted.

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3};
use pyo3::prelude::*;

use super::missing;
use crate::model::network::{self, BLOCK};
use crate::python::{Matrix, run};
use crate::scan::cascade::{Network, SLOTS, SYMBOLS};
use crate::{Result, simd};

/// The symbols of rows that have `slots` of them, one after another.
fn flat<'a>(symbols: &'a PyReadonlyArray2<u8>, slots: usize) -> Result<&'a [u8]> {
    let rows = symbols.as_array();
    let valid = |flat: &&[u8]| usize::from(flat.iter().copied().fold(0, u8::max)) < SYMBOLS;
    let flat = rows
        .to_slice()
        .filter(|_| slots > 0 && rows.ncols() == slots);
    flat.filter(valid).ok_or_else(|| missing("reading"))
}

/// Rows of as many numbers as a block of hidden units.
fn blocks<'a>(rows: &'a PyReadonlyArray2<f32>) -> Result<&'a [[f32; BLOCK]]> {
    let rows = rows.as_array();
    let flat = rows.to_slice().filter(|_| rows.ncols() == BLOCK);
    Ok(flat.ok_or_else(|| missing("block of units"))?.as_chunks().0)
}

/// For fitting a network: each row of symbols' sum of the `weights` that it selects.
#[pyfunction]
pub fn sum_rows<'py>(
    py: Python<'py>,
    weights: PyReadonlyArray2<f32>,
    symbols: PyReadonlyArray2<u8>,
) -> PyResult<Matrix<'py, f32>> {
    let weights = blocks(&weights)?;
    let inputs = flat(&symbols, weights.len() / SYMBOLS)?;
    let sums = network::sum_rows(simd::level()?, weights, SYMBOLS, inputs);
    Ok(Array2::from(sums).into_pyarray(py))
}

/// The transpose of `sum_rows`: for each weight, the sum of the `values` of the rows that select it.
#[pyfunction]
pub fn spread_rows<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<f32>,
    symbols: PyReadonlyArray2<u8>,
) -> PyResult<Matrix<'py, f32>> {
    let slots = symbols.as_array().ncols();
    let (inputs, mut rows) = (flat(&symbols, slots)?, vec![[0.0; BLOCK]; slots * SYMBOLS]);
    network::spread_rows(simd::level()?, &mut rows, SYMBOLS, inputs, blocks(&values)?);
    Ok(Array2::from(rows).into_pyarray(py))
}

/// A network over readings.
#[pyclass(frozen, name = "Network", module = "mirsift._core.cascade")]
pub struct PyNetwork(pub Network);

#[pymethods]
impl PyNetwork {
    #[new]
    fn new(
        hidden: PyReadonlyArray3<i16>,
        output: PyReadonlyArray1<i16>,
        scale: f64,
        bias: f64,
    ) -> PyResult<Self> {
        let output = output.as_array().to_vec();
        Ok(Self(Network::new(hidden.as_array(), &output, scale, bias)?))
    }

    /// The output for each row of symbols.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        symbols: PyReadonlyArray2<u8>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let flat = flat(&symbols, SLOTS)?;
        let outputs = run(py, 1, |workers| {
            let (level, blocks) = (simd::level()?, flat.as_chunks().0.chunks(1024));
            workers.map(blocks, Vec::new, |outputs, block| {
                self.0.predict(level, block, outputs);
                Ok(outputs.clone())
            })
        })?;
        Ok(outputs.concat().into_pyarray(py))
    }
}
