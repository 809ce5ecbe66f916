//! The first stage, and the views of its candidates that training needs.

use std::ops::Range;

use ndarray::Array2;
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::{missing, proposals};
use crate::precursor::DUPLEX;
use crate::python::sequence::PyBatch;
use crate::python::{Matrix, run};
use crate::scan::cascade::{self, Axes, Candidate, Finder, InvalidScanner, Readings, Sieve};
use crate::{Error, Result, simd};

/// A quick search for duplexes.
#[pyclass(frozen, name = "Sieve", module = "mirsift._core.cascade")]
pub struct PySieve(Sieve);

#[pymethods]
impl PySieve {
    #[new]
    fn new(
        steps: PyReadonlyArray2<i8>,
        bulges: [u8; 2],
        bases_per_point: u16,
        min_score: u8,
    ) -> PyResult<Self> {
        let steps = steps.as_array();
        if steps.dim() != (16, 16) {
            return Err(Error::from(InvalidScanner::Sieve).into());
        }
        Ok(Self(Sieve {
            steps: std::array::from_fn(|x| std::array::from_fn(|y| steps[[x, y]])),
            bulges,
            bases_per_point,
            min_score,
        }))
    }

    /// Rows of sequence index, axis and score, for the best duplexes of up to `span` bases.
    fn peaks<'py>(
        &self,
        py: Python<'py>,
        batch: &PyBatch,
        span: usize,
    ) -> PyResult<Matrix<'py, i64>> {
        // For its checks of the settings.
        Finder::new(span, 8, [0; 4], 0, Some(self.0.clone()))?;
        let rows = run(py, 1, |workers| {
            let (level, mut axes, mut rows) = (simd::level()?, Axes::default(), Vec::new());
            for (record, bases) in batch.0.slices().into_iter().enumerate() {
                workers.check()?;
                self.0.search(level, bases, span, &mut axes);
                let peaks = axes.peaks(0..2 * bases.len());
                rows.extend(peaks.map(|(axis, score)| [record as i64, axis as i64, score.into()]));
            }
            Ok(rows)
        })?;
        Ok(Array2::from(rows).into_pyarray(py))
    }
}

/// The first stage: stem-loops that are locally best and stable for their composition.
#[pyclass(frozen, name = "Finder", module = "mirsift._core.cascade")]
pub struct PyFinder(pub Finder);

#[pymethods]
impl PyFinder {
    #[new]
    #[pyo3(signature = (span, max_loop, tolls, min_merit, sieve=None))]
    fn new(
        span: usize,
        max_loop: usize,
        tolls: [i16; 4],
        min_merit: i16,
        sieve: Option<&PySieve>,
    ) -> PyResult<Self> {
        let sieve = sieve.map(|sieve| sieve.0.clone());
        Ok(Self(Finder::new(span, max_loop, tolls, min_merit, sieve)?))
    }

    /// The stem-loops that the judge would weigh for each sequence's proposed arms.
    fn holding(
        &self,
        py: Python<'_>,
        batch: &PyBatch,
        arm_5p: PyReadonlyArray1<i64>,
        arm_3p: PyReadonlyArray1<i64>,
    ) -> PyResult<PyCandidates> {
        let proposals = proposals(batch, [arm_5p, arm_3p], false)?;
        run(py, 1, |workers| {
            let (mut scratch, mut found) = (self.0.scratch(), Vec::new());
            for (record, proposal) in proposals.iter().enumerate() {
                workers.check()?;
                self.0.holding(
                    batch.0.get(record),
                    proposal,
                    DUPLEX,
                    &mut scratch,
                    |held| {
                        found.push(Found {
                            record,
                            candidate: held.candidate.clone(),
                            proposed: held.cuts,
                        });
                    },
                );
            }
            Ok(PyCandidates(found))
        })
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
                        found.push(Found {
                            record,
                            candidate: candidate.clone(),
                            proposed: 0..0,
                        });
                    }
                })?;
            }
            Ok(PyCandidates(found))
        })
    }
}

#[derive(Clone)]
struct Found {
    record: usize,
    candidate: Candidate,
    /// Cuts that are read even if the scan would pass over them.
    proposed: Range<usize>,
}

impl Found {
    fn read(&self, readings: &mut Readings) {
        readings.read(&self.candidate);
        if !self.proposed.is_empty() {
            let mut cuts = Vec::from_iter(self.proposed.clone().chain(readings.cuts.drain(..)));
            cuts.sort_unstable();
            cuts.dedup();
            readings.read_at(&self.candidate, cuts);
        }
    }

    /// Reads the candidate, and checks that `chosen` numbers one of its readings.
    fn choose(&self, readings: &mut Readings, chosen: Option<&i64>) -> Result<usize> {
        self.read(readings);
        let index = chosen.and_then(|&index| index.try_into().ok());
        let index = index.filter(|&index| index < readings.cuts.len());
        index.ok_or_else(|| missing("reading"))
    }
}

/// Candidates, each with the index of the sequence that it came from.
#[pyclass(frozen, name = "Candidates", module = "mirsift._core.cascade")]
pub struct PyCandidates(Vec<Found>);

#[pymethods]
impl PyCandidates {
    /// Rows of sequence index, start, end and merit.
    fn places<'py>(&self, py: Python<'py>) -> Matrix<'py, i64> {
        let place = |Found {
                         record, candidate, ..
                     }: &Found| {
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

    fn joined(&self, other: &Self) -> Self {
        Self([&self.0[..], &other.0].concat())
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
            for (index, found) in self.0.iter().enumerate() {
                workers.check()?;
                let candidate = &found.candidate;
                found.read(&mut readings);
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
                let index = found.choose(readings, chosen.get(at))?;
                Ok(cascade::evidence(&found.candidate, readings, index))
            })
        })?;
        Ok(Array2::from(rows).into_pyarray(py))
    }

    /// For each place where a 3p arm may begin, after the cut that `chosen` numbers: a row of its
    /// candidate's index and that place, and a row of symbols.
    fn readings_3p<'py>(
        &self,
        py: Python<'py>,
        chosen: PyReadonlyArray1<i64>,
    ) -> PyResult<(Matrix<'py, i64>, Matrix<'py, u8>)> {
        let chosen = chosen.as_array();
        let (places, symbols) = run(py, 1, |workers| {
            let (mut readings, mut own) = (Readings::default(), Vec::new());
            let (mut places, mut symbols) = (Vec::new(), Vec::new());
            for (at, found) in self.0.iter().enumerate() {
                workers.check()?;
                let index = found.choose(&mut readings, chosen.get(at))?;
                let starts =
                    readings.read_3p(&found.candidate.stem, readings.cuts[index], &mut own);
                places.extend(
                    starts.map(|start| [at as i64, found.candidate.position(start) as i64]),
                );
                symbols.extend_from_slice(&own);
            }
            Ok((Array2::from(places), Array2::from(symbols)))
        })?;
        Ok((places.into_pyarray(py), symbols.into_pyarray(py)))
    }
}
