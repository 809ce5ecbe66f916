//! Sequences as Python sees them.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::sequence::{self, Batch};

/// Normalised sequences: the form in which every kernel takes them.
#[pyclass(frozen, name = "Batch", module = "mirsift._core.sequence")]
pub struct PyBatch(pub Batch);

#[pymethods]
impl PyBatch {
    #[new]
    fn new(sequences: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut batch = Batch::default();
        for item in sequences.try_iter()? {
            let item = item?;
            match item.cast::<PyString>() {
                Ok(text) => batch.push_text(text.to_str()?.as_bytes())?,
                Err(_) => batch.push_text(item.cast::<PyBytes>()?.as_bytes())?,
            }
        }
        Ok(Self(batch))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn lengths<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.0.slices().iter().map(|bases| bases.len() as i64))
    }

    fn strings(&self) -> Vec<String> {
        self.0
            .slices()
            .into_iter()
            .map(sequence::to_string)
            .collect()
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyBatch>()
}
