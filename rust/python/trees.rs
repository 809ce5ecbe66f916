//! Tree ensembles as Python sees them.

use ndarray::{Array2, ArrayView2, Axis};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::Result;
use crate::model::trees::TreeError;
use crate::model::trees::{Arrays, Trees};
use crate::parallel::Workers;

const ROWS_PER_TASK: usize = 256;

/// A sum of decision trees, checked once and then read-only.
#[pyclass(frozen, name = "Trees", module = "mirsift._core.trees")]
pub struct PyTrees(pub Trees);

impl PyTrees {
    /// `width` values for each row, row after row.
    fn map_rows(
        &self,
        rows: ArrayView2<f32>,
        width: usize,
        workers: &Workers,
        fill: impl Fn(&[f32], &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let (wanted, given) = (self.0.n_features(), rows.ncols());
        if given != wanted {
            return Err(TreeError::OtherWidth { wanted, given }.into());
        }
        let blocks = rows.axis_chunks_iter(Axis(0), ROWS_PER_TASK);
        let parts = workers.map(blocks, Vec::new, |values, block| {
            values.clear();
            block.iter().for_each(|&value| values.push(value));
            if values.iter().any(|value| value.is_nan()) {
                return Err(TreeError::NotANumber.into());
            }
            let mut part = vec![0.0; block.nrows() * width];
            for (row, out) in values.chunks(wanted).zip(part.chunks_mut(width)) {
                fill(row, out);
            }
            Ok(part)
        })?;
        Ok(parts.concat())
    }
}

#[pymethods]
impl PyTrees {
    #[new]
    fn new(
        roots: PyReadonlyArray1<i32>,
        feature: PyReadonlyArray1<i32>,
        threshold: PyReadonlyArray1<f32>,
        left: PyReadonlyArray1<i32>,
        right: PyReadonlyArray1<i32>,
        value: PyReadonlyArray1<f64>,
        n_features: usize,
    ) -> PyResult<Self> {
        let arrays = Arrays {
            roots: &roots.as_array().to_vec(),
            feature: &feature.as_array().to_vec(),
            threshold: &threshold.as_array().to_vec(),
            left: &left.as_array().to_vec(),
            right: &right.as_array().to_vec(),
            value: &value.as_array().to_vec(),
        };
        Ok(Self(Trees::new(&arrays, n_features)?))
    }

    /// The prediction before any feature is read.
    #[getter]
    fn baseline(&self) -> f64 {
        self.0.baseline()
    }

    /// The sum of the leaves that each row reaches.
    #[pyo3(signature = (rows, threads=1))]
    fn predict<'py>(
        &self,
        py: Python<'py>,
        rows: PyReadonlyArray2<f32>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let rows = rows.as_array();
        let sums = super::run(py, threads, |workers| {
            self.map_rows(rows, 1, workers, |row, out| out[0] = self.0.predict(row))
        })?;
        Ok(sums.into_pyarray(py))
    }

    /// Each feature's share of each row's prediction, less the baseline.
    #[pyo3(signature = (rows, threads=1))]
    fn contributions<'py>(
        &self,
        py: Python<'py>,
        rows: PyReadonlyArray2<f32>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let rows = rows.as_array();
        let shares = super::run(py, threads, |workers| {
            let explain = |row: &[f32], out: &mut [f64]| self.0.contributions(row, out);
            self.map_rows(rows, rows.ncols(), workers, explain)
        })?;
        let shares = Array2::from_shape_vec(rows.dim(), shares).expect("one share for each value");
        Ok(shares.into_pyarray(py))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyTrees>()
}
