//! Table rows from NumPy arrays.

use std::collections::BTreeMap;

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::run;
use super::sequence::PyRecords;
use crate::output::table::{Block, Table};

#[derive(FromPyObject)]
enum PyBlock<'py> {
    Numbers(PyReadonlyArray2<'py, f64>),
    Flags(PyReadonlyArray1<'py, bool>),
    Text(Vec<String>),
}

fn borrow<'a>(block: &'a PyBlock<'_>) -> PyResult<Block<'a>> {
    Ok(match block {
        PyBlock::Numbers(values) if !values.is_c_contiguous() => {
            return Err(PyValueError::new_err("the values must be in row order"));
        }
        PyBlock::Numbers(values) => Block::Numbers {
            values: values.as_slice()?,
            width: values.shape()[1],
        },
        PyBlock::Flags(flags) => Block::Flags(flags.as_slice()?),
        PyBlock::Text(texts) => Block::Text(texts),
    })
}

/// Writes one row for each record. The blocks have rows only for records without a note.
#[pyfunction]
fn write_rows<'py>(
    py: Python<'py>,
    out: Py<PyAny>,
    records: &PyRecords,
    notes: BTreeMap<usize, String>,
    before_note: Vec<PyBlock<'py>>,
    after_note: Vec<PyBlock<'py>>,
    threads: usize,
) -> PyResult<()> {
    let table = Table {
        ids: &records.ids,
        notes: &Vec::from_iter(notes),
        before_note: &before_note
            .iter()
            .map(borrow)
            .collect::<PyResult<Vec<_>>>()?,
        after_note: &after_note
            .iter()
            .map(borrow)
            .collect::<PyResult<Vec<_>>>()?,
    };
    let sink = |text: &[u8]| {
        Python::attach(|py| out.call_method1(py, "write", (PyBytes::new(py, text),)))?;
        Ok(())
    };
    run(py, threads, |workers| table.write(workers, sink))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(write_rows, module)?)
}
