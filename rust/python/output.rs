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
    Sparse(
        PyReadonlyArray1<'py, f64>,
        PyReadonlyArray1<'py, i64>,
        PyReadonlyArray1<'py, i64>,
        usize,
    ),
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
        PyBlock::Sparse(values, columns, starts, width) => Block::Sparse {
            values: values.as_slice()?,
            columns: columns.as_slice()?,
            starts: starts.as_slice()?,
            width: *width,
        },
        PyBlock::Text(texts) => Block::Text(texts),
    })
}

/// One row for each record, in pieces. The blocks have rows only for records without a note.
#[pyfunction]
fn format_rows<'py>(
    py: Python<'py>,
    records: &PyRecords,
    notes: BTreeMap<usize, String>,
    before_note: Vec<PyBlock<'py>>,
    after_note: Vec<PyBlock<'py>>,
    threads: usize,
) -> PyResult<Vec<Bound<'py, PyBytes>>> {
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
    let pieces = run(py, threads, |workers| table.format(workers))?;
    Ok(pieces
        .into_iter()
        .map(|piece| PyBytes::new(py, &piece))
        .collect())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(format_rows, module)?)
}
