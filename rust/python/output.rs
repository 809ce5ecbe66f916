//! Table rows from NumPy arrays and Python values.

use numpy::{Element, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyString};

use super::run;
use super::sequence::PyRecords;
use crate::output::table::{Block, Table, Value};

#[derive(FromPyObject)]
enum PyBlock<'py> {
    Ids(PyRef<'py, PyRecords>),
    Column(Column<'py>),
    Numbers(PyReadonlyArray2<'py, f64>),
    Integers(PyReadonlyArray2<'py, i64>),
}

/// A list or tuple, as objects that `value` can borrow from.
struct Column<'py>(Vec<Bound<'py, PyAny>>);

impl<'py> FromPyObject<'_, 'py> for Column<'py> {
    type Error = PyErr;

    fn extract(cells: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if cells.hasattr("dtype")? {
            return Err(PyValueError::new_err("an array is not a column of objects"));
        }
        let plain = cells.try_iter()?.map(|cell| plain(cell?));
        Ok(Self(plain.collect::<PyResult<_>>()?))
    }
}

/// A cell as `None`, a boolean, a number, bytes or valid Unicode.
fn plain(cell: Bound<'_, PyAny>) -> PyResult<Bound<'_, PyAny>> {
    if let Ok(text) = cell.cast::<PyString>() {
        return match text.to_str() {
            Ok(_) => Ok(cell),
            Err(_) => cell.call_method1("encode", ("utf-8", "surrogateescape")),
        };
    }
    if cell.is_none()
        || cell.is_instance_of::<PyInt>()
        || cell.is_instance_of::<PyFloat>()
        || cell.is_instance_of::<PyBytes>()
    {
        return Ok(cell);
    }
    // NumPy's scalars have `item`.
    match cell.getattr_opt("item")? {
        Some(item) => item.call0(),
        None => plain(cell.str()?.into_any()),
    }
}

fn value<'a>(cell: &'a Bound<'_, PyAny>) -> PyResult<Value<'a>> {
    Ok(if let Ok(text) = cell.cast::<PyString>() {
        Value::Text(text.to_str()?.as_bytes())
    } else if let Ok(flag) = cell.cast::<PyBool>() {
        Value::Text(if flag.is_true() { b"true" } else { b"false" })
    } else if cell.is_instance_of::<PyInt>() {
        Value::Integer(cell.extract()?)
    } else if let Ok(bytes) = cell.cast::<PyBytes>() {
        Value::Text(bytes.as_bytes())
    } else {
        Value::Number(cell.extract::<Option<f64>>()?.unwrap_or(f64::NAN))
    })
}

fn rows<'a, T: Element>(matrix: &'a PyReadonlyArray2<'_, T>) -> PyResult<(&'a [T], [usize; 2])> {
    let view = matrix.as_array();
    let shape = [view.nrows(), view.ncols()];
    let values = view.to_slice();
    let values = values.ok_or_else(|| PyValueError::new_err("the values must be in row order"))?;
    Ok((values, shape))
}

fn borrow<'a>(block: &'a PyBlock<'_>) -> PyResult<Block<'a>> {
    Ok(match block {
        PyBlock::Ids(records) => {
            let ids = (0..records.ids.count()).map(|index| Value::Text(records.ids.get(index)));
            Block::Column(ids.collect())
        }
        PyBlock::Column(cells) => {
            Block::Column(cells.0.iter().map(value).collect::<PyResult<_>>()?)
        }
        PyBlock::Numbers(matrix) => rows(matrix).map(|(all, shape)| Block::Numbers(all, shape))?,
        PyBlock::Integers(matrix) => {
            rows(matrix).map(|(all, shape)| Block::Integers(all, shape))?
        }
    })
}

/// Writes the blocks side by side.
#[pyfunction]
fn write_rows(
    py: Python<'_>,
    out: Py<PyAny>,
    blocks: Vec<PyBlock<'_>>,
    delimiter: u8,
    threads: usize,
) -> PyResult<()> {
    let blocks = blocks.iter().map(borrow).collect::<PyResult<_>>()?;
    let table = Table { blocks, delimiter };
    let sink = |text: &[u8]| {
        Python::attach(|py| out.call_method1(py, "write", (PyBytes::new(py, text),)))?;
        Ok(())
    };
    run(py, threads, |workers| table.write(workers, sink))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(write_rows, module)?)
}
