//! The encoders' kernels.

use numpy::{PyArray1, PyReadwriteArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::sequence::PyBatch;
use super::{Vector, run};
use crate::Result;
use crate::features::encoders::{
    self, Correlation, DistancePairs, Encoder, Skip, Statistic, StatusWords, Subsequence, Triplet,
    Words,
};
use crate::fold::Structure;

/// Each skipped row, with the reason.
type Notes = Vec<(usize, String)>;

fn notes(skipped: Vec<(usize, Skip)>) -> Notes {
    let note = |(row, skip): (usize, Skip)| (row, skip.to_string());
    skipped.into_iter().map(note).collect()
}

fn parse(structures: &[String]) -> Result<Vec<Structure>> {
    let parse = |(index, text): (usize, &String)| {
        Structure::parse(text.trim())
            .map_err(|e| encoders::Unencodable::BadStructure(index, e.to_string()).into())
    };
    structures.iter().enumerate().map(parse).collect()
}

/// An encoder with checked parameters.
#[pyclass(frozen, module = "mirsift._core.encoders")]
struct Kernel(Box<dyn Encoder>);

fn kernel(encoder: Result<impl Encoder + 'static>) -> PyResult<Kernel> {
    Ok(Kernel(Box::new(encoder?)))
}

#[pymethods]
impl Kernel {
    #[staticmethod]
    fn words(k: i64, m: i64, normalize: bool) -> PyResult<Self> {
        kernel(Words::new(k, m, normalize))
    }

    #[staticmethod]
    fn subsequence(k: i64, delta: f64, normalize: bool) -> PyResult<Self> {
        kernel(Subsequence::new(k, delta, normalize))
    }

    #[staticmethod]
    fn correlation(
        name: &str,
        lag: i64,
        weight: f64,
        indices: Vec<[f64; 16]>,
        standardize: bool,
    ) -> PyResult<Self> {
        let statistic = match name {
            "dac" | "dcc" | "dacc" => Statistic::Covariance {
                auto: name != "dcc",
                cross: name != "dac",
            },
            "mac" => Statistic::Moran,
            "gac" => Statistic::Geary,
            "nmbac" => Statistic::MoreauBroto,
            "pcpsednc" => Statistic::Parallel(weight),
            "scpsednc" => Statistic::Series(weight),
            _ => {
                return Err(PyValueError::new_err(format!(
                    "no statistic is called '{name}'"
                )));
            }
        };
        kernel(Correlation::new(statistic, lag, &indices, standardize))
    }

    #[staticmethod]
    fn triplet(normalize: bool) -> PyResult<Self> {
        kernel(Ok(Triplet { normalize }))
    }

    #[staticmethod]
    fn status_words(n: i64, lam: i64, weight: f64) -> PyResult<Self> {
        kernel(StatusWords::new(n, lam, weight))
    }

    #[staticmethod]
    fn distance_pairs(d: i64, lam: i64, weight: f64, normalize: bool) -> PyResult<Self> {
        kernel(DistancePairs::new(d, lam, weight, normalize))
    }

    #[getter]
    fn columns(&self) -> usize {
        self.0.columns()
    }

    /// The rows that `fill` would skip.
    fn notes(&self, py: Python<'_>, batch: &PyBatch) -> PyResult<Notes> {
        run(py, 1, |workers| {
            encoders::skips(&*self.0, &batch.0.slices(), workers).map(notes)
        })
    }

    /// Fills `out`, a C-ordered matrix with a row for each sequence.
    fn fill(
        &self,
        py: Python<'_>,
        batch: &PyBatch,
        structures: Option<Vec<String>>,
        mut out: PyReadwriteArray2<'_, f64>,
        threads: usize,
    ) -> PyResult<Notes> {
        let matrix = out.as_slice_mut()?;
        run(py, threads, |workers| {
            let given = structures.as_deref().map(parse).transpose()?;
            let sequences = batch.0.slices();
            encoders::encode(&*self.0, &sequences, given.as_deref(), matrix, workers).map(notes)
        })
    }
}

/// Values, their columns, the number of values in each row, and notes.
type Sparse<'py> = (Vector<'py, f64>, Vector<'py, i64>, Vector<'py, i64>, Notes);

#[pyfunction]
fn sparse_words<'py>(
    py: Python<'py>,
    batch: &PyBatch,
    k: i64,
    m: i64,
    normalize: bool,
    threads: usize,
) -> PyResult<Sparse<'py>> {
    let sparse = run(py, threads, |workers| {
        Words::new(k, m, normalize)?.sparse(&batch.0.slices(), workers)
    })?;
    Ok((
        PyArray1::from_vec(py, sparse.values),
        PyArray1::from_vec(py, sparse.columns),
        PyArray1::from_vec(py, sparse.row_lengths),
        notes(sparse.skipped),
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Kernel>()?;
    module.add_function(wrap_pyfunction!(sparse_words, module)?)
}
