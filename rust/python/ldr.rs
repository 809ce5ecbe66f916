//! Discriminants, and the groups that cross-validation keeps together.

use numpy::{
    Element, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArrayDyn, PyReadwriteArray2,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::sequence::PyBatch;
use super::{Vector, run};
use crate::ldr::{
    self, Basis, Boundary, Criterion, Discriminant, Fold, Map, Model, Moments, Rule, Scaling,
    Settings, Table,
};
use crate::sequence::similarity;
use crate::simd;

type Values<'py> = PyReadonlyArrayDyn<'py, f64>;
/// A name, and the weights and offsets that only `rbf` has.
type MapParts<'py> = (String, Values<'py>, Values<'py>);
/// The difference of the class means, their covariances and the first class's prior.
type Classes<'py> = (Values<'py>, Values<'py>, Values<'py>, f64);

fn row_major<'a, T: Element, D: numpy::ndarray::Dimension>(
    array: &'a numpy::PyReadonlyArray<'_, T, D>,
) -> PyResult<&'a [T]> {
    if !array.is_c_contiguous() {
        return Err(PyValueError::new_err("the array is not C-contiguous"));
    }
    Ok(array.as_slice()?)
}

fn values(array: &Values) -> Vec<f64> {
    array.as_array().iter().copied().collect()
}

fn unknown<T>(what: &str, name: &str, known: &str) -> PyResult<T> {
    Err(PyValueError::new_err(format!(
        "{what} must be {known}, not '{name}'"
    )))
}

fn to_map((name, weights, offsets): &MapParts) -> PyResult<Map> {
    match name.as_str() {
        "none" => Ok(Map::Identity),
        "polynomial" => Ok(Map::Polynomial),
        "rbf" => Ok(Map::fourier(&values(weights), &values(offsets))?),
        name => unknown("mapping", name, "'rbf', 'polynomial' or 'none'"),
    }
}

fn to_criterion(name: &str) -> PyResult<Criterion> {
    match name {
        "fda" => Ok(Criterion::Fda),
        "hda" => Ok(Criterion::Hda),
        "cda" => Ok(Criterion::Cda),
        name => unknown("criterion", name, "'fda', 'hda' or 'cda'"),
    }
}

fn to_moments((difference, first, second, prior): &Classes) -> PyResult<Moments> {
    let (difference, covariances) = (values(difference), [values(first), values(second)]);
    let n = difference.len();
    if n == 0
        || covariances
            .iter()
            .any(|covariance| covariance.len() != n * n)
    {
        return Err(PyValueError::new_err(
            "the covariances do not match the means",
        ));
    }
    Ok(Moments {
        priors: [*prior, 1.0 - prior],
        means: [difference, vec![0.0; n]],
        covariances,
    })
}

/// How to fit a discriminant.
#[pyclass(frozen, name = "Settings", module = "mirsift._core.ldr")]
struct PySettings(Settings);

#[pymethods]
impl PySettings {
    #[new]
    fn new(
        map: MapParts,
        criterion: &str,
        rule: &str,
        components: usize,
        ridge: f64,
        threshold: Option<f64>,
    ) -> PyResult<Self> {
        let rule = match rule {
            "linear" => Rule::Linear,
            "quadratic" => Rule::Quadratic,
            name => return unknown("rule", name, "'linear' or 'quadratic'"),
        };
        let (map, criterion) = (to_map(&map)?, to_criterion(criterion)?);
        Ok(Self(Settings {
            map,
            criterion,
            rule,
            components,
            ridge,
            threshold,
        }))
    }
}

/// Raises if `x` holds NaN or infinity.
#[pyfunction]
fn check_finite(py: Python<'_>, x: PyReadonlyArray2<f64>) -> PyResult<()> {
    let (values, width) = (row_major(&x)?, x.shape()[1]);
    run(py, 1, |_| {
        Table::new(simd::level()?, values, width).map(drop)
    })
}

/// Writes the mapped rows of `x` to `out`.
#[pyfunction]
fn transform(
    py: Python<'_>,
    x: PyReadonlyArray2<f64>,
    map: MapParts,
    mut out: PyReadwriteArray2<f64>,
) -> PyResult<()> {
    let (values, width, level) = (row_major(&x)?, x.shape()[1], simd::level()?);
    let (map, out) = (to_map(&map)?, out.as_slice_mut()?);
    run(py, 1, |workers| {
        map.transform(level, Table::new(level, values, width)?, out, workers)
    })
}

/// The fitted arrays, flat, by name.
#[pyfunction]
fn fit<'py>(
    py: Python<'py>,
    x: PyReadonlyArray2<f64>,
    y: PyReadonlyArray1<bool>,
    settings: &PySettings,
) -> PyResult<Bound<'py, PyDict>> {
    let (values, width, labels, level) =
        (row_major(&x)?, x.shape()[1], row_major(&y)?, simd::level()?);
    let Model {
        scaling,
        discriminant: fitted,
        threshold,
    } = run(py, 1, |workers| {
        Model::fit(
            level,
            Table::new(level, values, width)?,
            labels,
            &settings.0,
            workers,
        )
    })?;
    let arrays = PyDict::new(py);
    for (name, values) in [
        ("low", scaling.low),
        ("factor", scaling.factor),
        ("projection", fitted.rows),
        ("shift", fitted.offsets),
        ("quadratic", fitted.boundary.quadratic),
        ("linear", fitted.boundary.linear),
        ("constant", vec![fitted.boundary.constant]),
        ("threshold", vec![threshold]),
    ] {
        arrays.set_item(name, PyArray1::from_vec(py, values))?;
    }
    Ok(arrays)
}

/// With the arrays of `fit`: each row's projection, flat, or its decision value.
#[pyfunction]
fn apply<'py>(
    x: PyReadonlyArray2<'py, f64>,
    map: MapParts,
    arrays: &Bound<'py, PyDict>,
    decide: bool,
) -> PyResult<Vector<'py>> {
    let array = |name: &'static str| -> PyResult<Vec<f64>> {
        let item = arrays
            .get_item(name)?
            .ok_or_else(|| PyKeyError::new_err(name))?;
        Ok(values(&item.extract::<Values>()?))
    };
    let number = |name| match array(name)?[..] {
        [value] => Ok(value),
        _ => Err(PyValueError::new_err(format!(
            "the model's {name} is not one number"
        ))),
    };
    let model = Model {
        scaling: Scaling {
            low: array("low")?,
            factor: array("factor")?,
        },
        discriminant: Discriminant {
            rows: array("projection")?,
            offsets: array("shift")?,
            boundary: Boundary {
                quadratic: array("quadratic")?,
                linear: array("linear")?,
                constant: number("constant")?,
            },
        },
        threshold: number("threshold")?,
    };
    let (values, width, level, map) = (row_major(&x)?, x.shape()[1], simd::level()?, to_map(&map)?);
    let out = run(arrays.py(), 1, |workers| {
        model.apply(
            level,
            Table::new(level, values, width)?,
            &map,
            decide,
            workers,
        )
    })?;
    Ok(PyArray1::from_vec(arrays.py(), out))
}

/// Sensitivity and specificity, flat, by fold and then by job.
#[pyfunction]
fn cross_validate<'py>(
    py: Python<'py>,
    x: PyReadonlyArray2<f64>,
    y: PyReadonlyArray1<bool>,
    folds: Vec<(PyReadonlyArray1<usize>, PyReadonlyArray1<usize>)>,
    jobs: Vec<(Vec<usize>, Bound<'py, PySettings>)>,
    threads: usize,
) -> PyResult<Vector<'py>> {
    let (values, width, labels, level) =
        (row_major(&x)?, x.shape()[1], row_major(&y)?, simd::level()?);
    let folds = folds.iter().map(|(train, test)| {
        Ok(Fold {
            train: row_major(train)?,
            test: row_major(test)?,
        })
    });
    let folds = folds.collect::<PyResult<Vec<_>>>()?;
    let jobs: Vec<_> = jobs
        .iter()
        .map(|(columns, settings)| (&columns[..], &settings.get().0))
        .collect();
    let rates = run(py, threads, |workers| {
        ldr::cross_validate(
            level,
            (Table::new(level, values, width)?, labels),
            &folds,
            &jobs,
            workers,
        )
    })?;
    Ok(PyArray1::from_vec(py, rates.into_flattened()))
}

/// The means and the covariances, flat, of the positive rows and of the others.
#[pyfunction]
fn scatter<'py>(
    py: Python<'py>,
    x: PyReadonlyArray2<f64>,
    y: PyReadonlyArray1<bool>,
) -> PyResult<(Vector<'py>, Vector<'py>)> {
    let (values, width, labels, level) =
        (row_major(&x)?, x.shape()[1], row_major(&y)?, simd::level()?);
    let moments = run(py, 1, |workers| {
        Moments::of(level, Table::new(level, values, width)?, labels, workers)
    })?;
    Ok((
        PyArray1::from_vec(py, moments.means.concat()),
        PyArray1::from_vec(py, moments.covariances.concat()),
    ))
}

/// The projection that a criterion chooses for two Gaussian classes, flat.
#[pyfunction]
fn project<'py>(
    py: Python<'py>,
    classes: Classes,
    criterion: &str,
    components: usize,
) -> PyResult<Vector<'py>> {
    let (moments, criterion) = (to_moments(&classes)?, to_criterion(criterion)?);
    let rows = run(py, 1, |workers| {
        criterion.project(simd::level()?, &[moments], components, workers)
    })?;
    Ok(PyArray1::from_vec(py, rows.concat()))
}

/// The Chernoff criterion of a projection, and its gradient, flat.
#[pyfunction]
fn chernoff<'py>(
    py: Python<'py>,
    classes: Classes,
    projection: Values,
) -> PyResult<(f64, Vector<'py>)> {
    let (moments, rows) = (to_moments(&classes)?, values(&projection));
    let (value, gradient) = run(py, 1, |_| Basis::criterion(simd::level()?, &moments, &rows))?;
    Ok((value, PyArray1::from_vec(py, gradient)))
}

/// The threshold above which calling scores positive gives the best Gm.
#[pyfunction]
fn gm_threshold(py: Python<'_>, positives: Values, negatives: Values) -> PyResult<f64> {
    let (mut positives, mut negatives) = (values(&positives), values(&negatives));
    let usable =
        |scores: &[f64]| !scores.is_empty() && scores.iter().all(|score| score.is_finite());
    if !usable(&positives) || !usable(&negatives) {
        return Err(PyValueError::new_err(
            "a threshold needs finite scores of both classes",
        ));
    }
    let level = simd::level()?;
    Ok(py.detach(|| ldr::gm_threshold(level, &mut positives, &mut negatives)))
}

/// For each sequence, the index of the first one in its group of similar sequences.
#[pyfunction]
fn similarity_groups<'py>(py: Python<'py>, batch: &PyBatch) -> PyResult<Vector<'py, i64>> {
    let groups = run(py, 1, |workers| {
        similarity::groups(&batch.0.slices(), workers)
    })?;
    Ok(PyArray1::from_iter(
        py,
        groups.into_iter().map(|group| group as i64),
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PySettings>()?;
    module.add("MAX_WIDTH", ldr::MAX_WIDTH)?;
    module.add_function(wrap_pyfunction!(apply, module)?)?;
    module.add_function(wrap_pyfunction!(check_finite, module)?)?;
    module.add_function(wrap_pyfunction!(chernoff, module)?)?;
    module.add_function(wrap_pyfunction!(cross_validate, module)?)?;
    module.add_function(wrap_pyfunction!(fit, module)?)?;
    module.add_function(wrap_pyfunction!(gm_threshold, module)?)?;
    module.add_function(wrap_pyfunction!(project, module)?)?;
    module.add_function(wrap_pyfunction!(scatter, module)?)?;
    module.add_function(wrap_pyfunction!(similarity_groups, module)?)?;
    module.add_function(wrap_pyfunction!(transform, module)?)
}
