//! The scanner's model, and the views of its stages that training needs.

use std::ops::Range;

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3};
use pyo3::prelude::*;

use super::sequence::PyBatch;
use super::trees::PyTrees;
use super::{Matrix, run};
use crate::scan::cascade::{
    self, Calibration, Candidate, Clusters, Finder, Network, Outline, Readings, Scanner, Stages,
};
use crate::{Error, simd};

/// The first stage: stem-loops that are locally best and stable for their composition.
#[pyclass(frozen, name = "Finder", module = "mirsift._core.cascade")]
pub struct PyFinder(Finder);

#[pymethods]
impl PyFinder {
    #[new]
    fn new(span: usize, max_loop: usize, tolls: [i16; 4], min_merit: i16) -> PyResult<Self> {
        Ok(Self(Finder::new(span, max_loop, tolls, min_merit)?))
    }

    /// The candidates on the given strand of each sequence that have a reading.
    fn candidates(&self, py: Python<'_>, batch: &PyBatch) -> PyResult<PyCandidates> {
        run(py, 1, |workers| {
            let (mut scratch, mut readings) = (self.0.scratch(), Readings::default());
            let mut found = Vec::new();
            for (record, bases) in batch.0.slices().into_iter().enumerate() {
                self.0.each(bases, &mut scratch, workers, |candidate| {
                    readings.read(candidate);
                    if !readings.cuts.is_empty() {
                        found.push((record, candidate.clone()));
                    }
                })?;
            }
            Ok(PyCandidates(found))
        })
    }
}

/// Candidates, each with the index of the sequence that it came from.
#[pyclass(frozen, name = "Candidates", module = "mirsift._core.cascade")]
pub struct PyCandidates(Vec<(usize, Candidate)>);

#[pymethods]
impl PyCandidates {
    /// Rows of sequence index, start, end and merit.
    fn places<'py>(&self, py: Python<'py>) -> Matrix<'py, i64> {
        let place = |(record, candidate): &(usize, Candidate)| {
            let (start, length) = (candidate.start as i64, candidate.hairpin().len() as i64);
            [
                *record as i64,
                start,
                start + length,
                candidate.merit.into(),
            ]
        };
        Array2::from(Vec::from_iter(self.0.iter().map(place))).into_pyarray(py)
    }

    fn take(&self, indices: PyReadonlyArray1<i64>) -> PyResult<Self> {
        let pick = |&index: &i64| self.0.get(usize::try_from(index).ok()?).cloned();
        let taken: Option<_> = indices.as_array().iter().map(pick).collect();
        Ok(Self(taken.ok_or_else(|| missing("candidate"))?))
    }

    /// For every reading, a row of its candidate's index and its precursor's start, 3p arm's start
    /// and end; and a row of symbols.
    fn readings<'py>(&self, py: Python<'py>) -> PyResult<(Matrix<'py, i64>, Matrix<'py, u8>)> {
        let (places, symbols) = run(py, 1, |workers| {
            let (mut readings, mut places, mut symbols) = (Readings::default(), vec![], vec![]);
            for (index, (_, candidate)) in self.0.iter().enumerate() {
                workers.check()?;
                readings.read(candidate);
                symbols.extend_from_slice(&readings.symbols);
                places.extend(readings.cuts.iter().map(|&cut| {
                    let Range { start, end } = candidate.stem.precursor(cut);
                    let at = [start, candidate.stem.arm_3p(cut), end];
                    let [start, arm, end] = at.map(|at| candidate.position(at) as i64);
                    [index as i64, start, arm, end]
                }));
            }
            Ok((Array2::from(places), Array2::from(symbols)))
        })?;
        Ok((places.into_pyarray(py), symbols.into_pyarray(py)))
    }

    /// What the trees see of each candidate, at the one of its readings that `chosen` numbers.
    fn evidence<'py>(
        &self,
        py: Python<'py>,
        chosen: PyReadonlyArray1<i64>,
    ) -> PyResult<Matrix<'py, f32>> {
        let chosen = chosen.as_array();
        let rows = run(py, 1, |workers| {
            let candidates = self.0.iter().enumerate();
            workers.map(candidates, Readings::default, |readings, (at, found)| {
                readings.read(&found.1);
                let index = chosen.get(at).and_then(|&index| index.try_into().ok());
                let index = index.filter(|&index| index < readings.cuts.len());
                let index = index.ok_or_else(|| missing("reading"))?;
                Ok(cascade::evidence(&found.1, readings, index))
            })
        })?;
        Ok(Array2::from(rows).into_pyarray(py))
    }
}

fn missing(what: &str) -> Error {
    Error::Invalid(format!("no such {what}"))
}

/// A network over readings.
#[pyclass(frozen, name = "Network", module = "mirsift._core.cascade")]
pub struct PyNetwork(Network);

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
        let symbols = symbols.as_array();
        let outputs = run(py, 1, |workers| {
            let flat = symbols.as_standard_layout();
            let flat = flat.as_slice().expect("a standard layout");
            let highest = flat.iter().copied().fold(0, u8::max);
            if symbols.ncols() != cascade::SLOTS || usize::from(highest) >= cascade::SYMBOLS {
                return Err(missing("reading"));
            }
            let (level, blocks) = (simd::level()?, flat.as_chunks().0.chunks(1024));
            workers.map(blocks, Vec::new, |outputs, block| {
                self.0.predict(level, block, outputs);
                Ok(outputs.clone())
            })
        })?;
        Ok(outputs.concat().into_pyarray(py))
    }
}

/// A whole scanning model.
#[pyclass(frozen, name = "Scanner", module = "mirsift._core.cascade")]
pub struct PyScanner(pub Scanner);

#[pymethods]
impl PyScanner {
    /// `networks` are the gate and the judge; `outline` is the arm's length and the least and most
    /// flank; `clusters` is a reach and a gain; `curve` is log-odds and the false calls per Mb at each.
    #[new]
    fn new(
        finder: &PyFinder,
        networks: (PyRef<PyNetwork>, PyRef<PyNetwork>),
        judge_weight: f64,
        trees: &PyTrees,
        clusters: (usize, f64),
        outline: [usize; 3],
        curve: (Vec<f64>, Vec<f64>),
    ) -> PyResult<Self> {
        let stages = Stages {
            finder: finder.0.clone(),
            gate: networks.0.0.clone(),
            judge: networks.1.0.clone(),
            judge_weight,
            trees: trees.0.clone(),
            clusters: Clusters {
                reach: clusters.0,
                gain: clusters.1,
            },
        };
        let [arm_length, min_flank, max_flank] = outline;
        let outline = Outline {
            arm_length,
            min_flank,
            max_flank,
        };
        let calibration = Calibration::new(&curve.0, &curve.1)?;
        Ok(Self(Scanner::new(stages, outline, calibration)?))
    }

    /// A call depends on no base farther than this from its start.
    #[getter]
    fn context(&self) -> usize {
        self.0.context()
    }

    /// The expected false calls per Mb that score at least `score`.
    fn false_per_mb(&self, score: f64) -> f64 {
        self.0.false_per_mb(score)
    }

    /// The lowest score whose expected false calls per Mb are at most `false_per_mb`.
    fn score_at(&self, false_per_mb: f64) -> f64 {
        self.0.score_at(false_per_mb)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("RUNS", cascade::RUNS)?;
    module.add("SLOTS", cascade::SLOTS)?;
    module.add("SYMBOLS", cascade::SYMBOLS)?;
    module.add_class::<PyCandidates>()?;
    module.add_class::<PyFinder>()?;
    module.add_class::<PyNetwork>()?;
    module.add_class::<PyScanner>()
}
