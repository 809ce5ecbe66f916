//! Bindings: they convert, release the GIL, call a kernel and translate its error.

mod cascade;
mod chunks;
mod encoders;
mod essential;
mod families;
mod features;
mod fold;
mod hairpin;
mod ldr;
mod output;
mod reads;
mod scan;
mod sequence;
mod trees;

use std::sync::OnceLock;

use numpy::{PyArray1, PyArray2};
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;

use crate::parallel::Workers;
use crate::{Error, Result, simd};

type Vector<'py, T = f64> = Bound<'py, PyArray1<T>>;
type Matrix<'py, T> = Bound<'py, PyArray2<T>>;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(error) => PyValueError::new_err(error.to_string()),
            Error::Io(error) => error.into(),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        }
    }
}

/// Runs `job` without the GIL, and stops it if a signal handler raises.
fn run<T: Send>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce(&Workers) -> Result<T> + Send,
) -> PyResult<T> {
    let raised = OnceLock::new();
    let signalled = || {
        Python::attach(|py| py.check_signals())
            .map_err(|e| raised.set(e))
            .is_err()
    };
    let result = py.detach(|| job(&Workers::interruptible(threads, &signalled)));
    raised.into_inner().map_or_else(|| Ok(result?), Err)
}

/// The name of the instruction set in use.
#[pyfunction]
fn instruction_set() -> PyResult<&'static str> {
    Ok(simd::chosen()?.0)
}

/// The instruction sets of this processor, widest first.
#[pyfunction]
fn instruction_sets() -> Vec<&'static str> {
    simd::available().iter().map(|&(name, _)| name).collect()
}

type Register = fn(&Bound<'_, PyModule>) -> PyResult<()>;

#[pymodule]
fn _core(core: &Bound<'_, PyModule>) -> PyResult<()> {
    let parts: [(&str, Register); _] = [
        ("cascade", cascade::register),
        ("chunks", chunks::register),
        ("encoders", encoders::register),
        ("essential", essential::register),
        ("families", families::register),
        ("features", features::register),
        ("fold", fold::register),
        ("hairpin", hairpin::register),
        ("ldr", ldr::register),
        ("output", output::register),
        ("reads", reads::register),
        ("scan", scan::register),
        ("sequence", sequence::register),
        ("trees", trees::register),
    ];
    let imported = core.py().import("sys")?.getattr("modules")?;
    for (name, register) in parts {
        let path = format!("mirsift._core.{name}");
        let module = PyModule::new(core.py(), &path)?;
        register(&module)?;
        imported.set_item(path, &module)?;
        core.add(name, module)?;
    }
    core.add("__version__", env!("CARGO_PKG_VERSION"))?;
    core.add_function(wrap_pyfunction!(instruction_set, core)?)?;
    core.add_function(wrap_pyfunction!(instruction_sets, core)?)
}
